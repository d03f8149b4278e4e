// Following a column up to its sources and down to its readers, by the rules of `dpctl lineage`.
"use strict";

const within = (path, outer) => path === outer || (site.hasFields && path.startsWith(`${outer}.`));
const itemKey = (item) => `${item.object.id} ${item.path}`;
const itemAt = (end) => ({ object: site.objects[end.id], path: end.path ?? "" });

// A field that has no lineage of its own has that of the nearest column around it.
const columnAround = (flows, path) => flows.columns?.findLast((column) => within(path, column.path));

const stepsUp = (flows, path) => (columnAround(flows, path)?.from ?? []).map(itemAt);

// A step with no path leads to a reader that needs the column, and makes nothing from it.
function stepsDown(flows, path) {
  const pathsByReader = new Map();
  for (const edge of flows.down ?? []) {
    if (edge.path && !within(edge.path, path) && !within(path, edge.path)) continue;
    if (!pathsByReader.has(edge.to.id)) pathsByReader.set(edge.to.id, new Set());
    if (edge.to.path) pathsByReader.get(edge.to.id).add(edge.to.path);
  }
  return [...pathsByReader].flatMap(([id, paths]) => {
    const innermost = new Set(paths);
    for (const inner of paths) if (site.hasFields && inner.includes(".")) innermost.delete(inner.slice(0, inner.lastIndexOf(".")));
    return paths.size ? [...innermost].map((path) => itemAt({ id, path })) : [itemAt({ id })];
  });
}

// walk goes breadth first, so each item's `via` leads back to the start by a shortest route.
async function walk(start, stepsFrom) {
  const seen = new Map([[itemKey(start), { ...start }]]);
  const steps = [];
  for (let level = [...seen.values()]; level.length; ) {
    const flows = await Promise.all(level.map((item) => flowsOf(item.object)));
    const next = [];
    level.forEach((item, i) => {
      const found = stepsFrom(flows[i], item.path);
      item.isEnd = !found.length;
      item.incomplete = columnAround(flows[i], item.path)?.incomplete ?? item.object.incomplete;
      for (const step of found) {
        if (!seen.has(itemKey(step))) {
          seen.set(itemKey(step), Object.assign(step, { via: item }));
          if (step.path) next.push(step);
          else step.incomplete = step.object.incomplete;
        }
        steps.push([item, step]);
      }
    });
    level = next;
  }
  return { items: [...seen.values()], steps };
}

async function traceColumn(object, path) {
  const [up, down] = await Promise.all([walk({ object, path }, stepsUp), walk({ object, path }, stepsDown)]);
  return {
    start: up.items[0],
    up: up.items.slice(1),
    down: down.items.slice(1),
    edges: [...up.steps.map(([to, from]) => ({ from, to })), ...down.steps.map(([from, to]) => ({ from, to }))],
  };
}

// dashboardsBeyond returns those that a path does not reach, and that still depend on a reader at which it stops.
function dashboardsBeyond(trace) {
  const beyond = new Set(trace.down.filter((item) => !item.path).map((item) => item.object));
  for (const object of beyond) for (const reader of object.readers) beyond.add(reader);
  for (const item of trace.down) beyond.delete(item.object);
  return [...beyond].filter((object) => object.kind === "dashboard");
}
