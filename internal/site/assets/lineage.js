// The lineage graph of some objects, in which a column's path can be lit.
"use strict";

// rowsOf returns the first columns, and any others that are lit.
function rowsOf(columns, litPaths, most) {
  const known = new Set(columns.map((column) => column.path));
  const room = columns.length === most + 1 ? most + 1 : most;
  const shown = columns.filter((column, i) => i < room || litPaths.has(column.path));
  const rest = columns.length - shown.length;
  const undeclared = [...litPaths].filter((path) => path && !known.has(path)).map((path) => ({ path }));
  return [...shown, ...undeclared, ...(rest && most ? [{ path: count(rest, "more column"), isNote: true }] : [])];
}

function pathSummary(trace, drawn) {
  const [sources, dashboards] = [sourcesOf(trace), dashboardsOf(trace)];
  const objects = new Set([trace.start, ...trace.up, ...trace.down].map((item) => item.object).filter(isDrawn));
  const hidden = [...objects].filter((object) => !drawn.has(object));
  const unsure = [...new Set([trace.start, ...trace.up, ...trace.down].filter((item) => item.incomplete).map((item) => item.object))];
  const link = (item) => columnLink(item.object, item.path);
  const line = (label, content) => el("div", {}, el("dt", {}, label), el("dd", {}, content));
  return el(
    "dl",
    { class: "path" },
    line("Column", el("b", {}, `${trace.start.object.name}.${trace.start.path}`)),
    line("Sources", sources.length ? few(sources, link, 3) : faint(trace.start.incomplete ? "Unknown" : "It is made from no other column")),
    line("Dashboards", dashboards.length ? few(dashboards, link, 3) : faint(unsure.length ? "None that is known" : "None")),
    unsure.length > 0 && line("Incomplete", [few(unsure, objectLink, 3), ", so the path may have more to it"]),
    hidden.length > 0 && line("Not drawn", few(hidden, objectLink, 1)),
  );
}

const legend = () =>
  el("p", { class: "legend" },
    el("span", {}, el("i", { class: "line" }), "made from"),
    el("span", {}, el("i", { class: "line dashed" }), "only needed, as by a filter or a join"),
    el("span", {}, el("i", { class: "personal" }), "personal"),
    el("span", { class: "keys" }, el("kbd", {}, "←↑↓→"), " move ", el("kbd", {}, "Enter"), " choose ", el("kbd", {}, "Esc"), " clear"));

// newLineage shows the neighbourhood of a centre, or else the objects given. `keep` chooses the columns to list
// and the hidden neighbours to count. More objects than `crowd` are drawn without their columns.
function newLineage({ title = "Lineage", path, centre, objects, keep = () => true, crowd = centre ? 10 : 20 }) {
  const graph = newGraph(`${title} graph`, Boolean(centre));
  const hopLinks = el("div", { class: "segments" });
  const summary = el("div", { class: "summary", "aria-live": "polite" });
  const element = el("section", { class: "lineage" }, el("div", { class: "bar" }, el("h2", {}, title), centre && hopLinks, graph.controls), summary, graph.element, legend());
  let latest;

  element.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && latest.column) location.hash = address(path, { hops: latest.hops, open: latest.open });
  });

  async function update(query) {
    latest = query;
    const hops = ["1", "2", "3", "all"].includes(query.hops) ? query.hops : "2";
    const owner = query.of ? site.byName.get(query.of) : centre;
    const trace = owner && query.column ? await traceColumn(owner, query.column) : undefined;
    const around = objects ?? neighbourhood(centre, Number(hops) || Infinity);
    // The order decides the layout, which should not change because a column was clicked.
    const shown = (trace ? withPath(around, trace, centre, crowd) : around).toSorted((a, b) => a.id - b.id);
    const lit = new Map();
    for (const item of trace ? [trace.start, ...trace.up, ...trace.down] : []) lit.set(item.object, (lit.get(item.object) ?? new Set()).add(item.path));
    const mostRows = (object) => (object.name === query.open ? Infinity : object === centre ? 24 : shown.length > crowd ? 0 : 8);
    const [flows, ownerFlows] = await Promise.all([Promise.all(shown.map((object) => (mostRows(object) || lit.has(object) ? flowsOf(object) : {}))), trace && flowsOf(owner)]);
    if (query !== latest) return;
    if (trace && !owner.incomplete && !columnAround(ownerFlows, query.column) && !trace.down.some((item) => item.path)) {
      await update({ hops: query.hops });
      return void replaceContent(summary, el("span", { class: "bad" }, `${owner.name} has no column ${query.column}.`));
    }

    const drawn = new Set(shown);
    const cards = new Map(shown.map((object, i) => [object, cardOf(object, flows[i].columns ?? [])]));

    function cardOf(object, columns) {
      const litPaths = lit.get(object) ?? new Set();
      const rows = rowsOf(columns.filter((column) => keep(column) || litPaths.has(column.path)), litPaths, mostRows(object)).map((column) => {
        if (column.isNote) return { ...column, text: column.path, href: address(path, { ...query, open: object.name }) };
        const isChosen = object === owner && column.path === query.column;
        const choice = isChosen ? {} : { of: object === centre ? undefined : object.name, column: column.path };
        return { href: address(path, { ...choice, hops: query.hops, open: query.open }), ...column, text: column.path, lit: litPaths.has(column.path), isChosen };
      });
      const hidden = (others) => others.filter((other) => isDrawn(other) && keep(other) && !drawn.has(other)).length;
      return {
        key: object.name, href: objectAddress(object), kind: object.kind, rows, lit: lit.has(object), isFocus: object === centre,
        title: object.dataset ? object.name.slice(object.dataset.length + 1) : object.name,
        note: [object.kind, object.dataset, object.incomplete && object.kind !== "undeclared" && "incomplete"].filter(Boolean).join(" · "),
        hiddenUp: hidden(object.reads), hiddenDown: hidden(object.readers),
      };
    }

    const lines = shown.flatMap((object) => object.reads.filter((read) => read !== object && drawn.has(read)).map((read) => ({ from: cards.get(read), to: cards.get(object) })));
    for (const { from, to } of trace?.edges ?? []) {
      const [a, b] = [cards.get(from.object), cards.get(to.object)];
      const rowOf = (card, item) => card.rows.findIndex((row) => row.text === item.path);
      if (a && b && a !== b) lines.push({ from: a, to: b, fromRow: rowOf(a, from), toRow: rowOf(b, to), lit: true, dashed: !to.path && to.object.kind !== "dashboard" });
    }
    graph.draw([...cards.values()], lines, () => replaceContent(summary, trace ? pathSummary(trace, drawn) : faint("Click a column to light its path to sources and dashboards.")));
    const hopLink = (n, i) => {
      const link = hopLinks.children[i] ?? hopLinks.appendChild(el("a"));
      fill(link, { href: address(path, { ...query, hops: n }), "aria-current": String(n === hops) }, [n === "all" ? "All" : count(Number(n), "hop")]);
    };
    ["1", "2", "3", "all"].forEach(hopLink);
  }
  return { element, update };
}
