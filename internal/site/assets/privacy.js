// The map of personal data.
"use strict";

// personalObjects returns as many as can be drawn: each table with what it passes personal data to, before the next.
function personalObjects(all) {
  const chosen = new Set();
  const add = (object) => {
    if (!object.privacy || chosen.has(object) || chosen.size === mostCards) return;
    chosen.add(object);
    object.readers.forEach(add);
  };
  [...all.filter((object) => !object.reads.some((read) => read.privacy)), ...all].forEach(add);
  return [...chosen];
}

async function privacyPage() {
  const report = await load("privacy");
  const all = site.objects.filter((object) => object.privacy);
  const objects = personalObjects(all);
  const graph = objects.length > 0 && newLineage({ title: "Where it flows", path: ["personal-data"], objects, keep: (item) => item.privacy, crowd: mostCards });
  const stored = report.tables.flatMap((stored) => stored.columns.map((column) => ({ stored, column })));
  const maybe = (column) => column.unknown && [" ", privacyTag("unknown")];
  const origin = (column) => column.path?.length > 1 && el("small", { class: "chain" }, column.path.join(" → "));
  return {
    title: "Personal data",
    content: [
      el("h1", {}, "Personal data"),
      el("p", { class: "description" }, report.summary),
      report.findings.length > 0 && el("div", { class: "notice" }, table(["Place", "What stops an erasure"], report.findings, (finding) => [`${finding.file}:${finding.line}`, finding.message])),
      graph.element,
      all.length > objects.length && notice(`The graph has ${objects.length} of the ${count(all.length, "object")}. The tables have them all.`),
      stored.length > 0 && section("Where it is stored", table(["Column", "On erasure", "Retention", "Owners"], stored, ({ stored, column }) => [
        [columnLink(site.byName.get(stored.object), column.name), maybe(column), origin(column)],
        el("span", { class: !column.covered && "bad" }, column.erasure),
        stored.retention,
        stored.owners.join(", "),
      ])),
      stored.length > 0 && report.readers.length === 0 && section("Where it is shown", el("p", { class: "faint" }, "No view or dashboard of this project shows it.")),
      report.readers.length > 0 && section("Where it is shown", table(["Name", "Kind", "Columns", "Owners"], report.readers, (reader) => [
        nameLink(reader.object),
        kindTag(reader.kind),
        few(reader.columns, (column) => [column.name, maybe(column)]),
        reader.owners.join(", "),
      ])),
    ],
    update: graph.update,
  };
}
