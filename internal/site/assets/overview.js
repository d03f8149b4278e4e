// The first page, and the page of a dataset.
"use strict";

const objectTable = (objects) =>
  table(["Name", "Kind", "Description", "Owners"], objects, (object) => [objectLink(object), [kindTag(object.kind), " ", privacyTag(object.privacy)], object.description, object.owners?.join(", ")]);

// kindTiles count some objects, and each leads to a search for them.
function kindTiles(objects, scope) {
  const tile = (trait, noun = trait) => {
    const n = objects.filter((object) => traitsOf(object).includes(trait)).length;
    return n > 0 && [number(n), n === 1 ? noun : noun.replace(/(object|$)/, "$1s"), address(["search"], { q: [`is:${trait}`, scope].filter(Boolean).join(" ") })];
  };
  return tiles(
    ...["source", "table", "view", "dashboard", "check"].map((kind) => tile(kind)),
    tile("personal", "object with personal data"),
    tile("incomplete", "object with incomplete lineage"),
  );
}

// datasets are those that are declared, and those that only hold something.
function datasets() {
  const byName = new Map(site.datasets.map((dataset) => [dataset.name, { ...dataset, objects: [] }]));
  for (const object of site.objects.filter((object) => object.dataset)) {
    if (!byName.has(object.dataset)) byName.set(object.dataset, { name: object.dataset, objects: [] });
    byName.get(object.dataset).objects.push(object);
  }
  return [...byName.values()].sort((a, b) => a.name.localeCompare(b.name, "en"));
}

// datasetGraph stands in for the lineage graph where the objects are too many to draw.
function datasetGraph(all) {
  const largest = all.toSorted((a, b) => b.objects.length - a.objects.length).slice(0, mostCards);
  const cards = new Map(largest.map(({ name, objects }) => [name, { key: name, title: name, href: address(["dataset", name]), kind: "dataset", note: count(objects.length, "object"), rows: [] }]));
  // Only a dataset's main inputs are drawn, since in a large warehouse nearly each reads nearly every other.
  const [inputs, inWords] = largest.length > 12 ? [1, "one"] : [3, "three"];
  const lines = largest.flatMap(({ name, objects }) => {
    const reads = new Map();
    for (const object of objects) for (const { dataset } of object.reads) if (dataset !== name && cards.has(dataset)) reads.set(dataset, (reads.get(dataset) ?? 0) + 1);
    return [...reads].sort((a, b) => b[1] - a[1]).slice(0, inputs).map(([read]) => ({ from: cards.get(read), to: cards.get(name) }));
  });
  const graph = newGraph("Graph of datasets");
  const note = `${all.length > largest.length ? `The ${largest.length} largest datasets, each` : "Each dataset"} with the ${inWords} that it reads most. Search for an object to see its columns.`;
  return {
    element: el("section", { class: "lineage" }, el("div", { class: "bar" }, el("h2", {}, "Lineage"), graph.controls), graph.element, el("p", { class: "legend" }, note)),
    update: () => graph.draw([...cards.values()], lines),
  };
}

function homePage() {
  const [objects, all] = [site.objects.filter(isDrawn), datasets()];
  const graph = objects.length > mostCards ? datasetGraph(all) : objects.length > 0 && newLineage({ path: [], objects });
  return {
    content: [
      el("h1", {}, site.warehouse, " ", tag(site.dialect)),
      kindTiles(site.objects),
      graph ? graph.element : notice("The project declares no objects yet."),
      all.length > 0 && section("Datasets", table(["Name", "Objects", "Description"], all, (dataset) => [datasetLink(dataset.name), number(dataset.objects.length), dataset.description])),
      site.objects.length > 0 && section("Objects", objectTable(site.objects)),
    ],
    update: graph.update,
  };
}

function datasetPage(name) {
  const dataset = datasets().find((dataset) => dataset.name === name);
  if (!dataset) return notFoundPage(name);
  const { objects } = dataset;
  const graph = objects.length <= mostCards && objects.some((object) => object.reads.some((read) => read.dataset === name)) && newLineage({ path: ["dataset", name], objects });
  return {
    title: name,
    content: [
      el("h1", {}, name, " ", tag("dataset")),
      dataset.description && el("p", { class: "description" }, dataset.description),
      dataset.defaultExpiration && el("p", {}, `A new table here expires after ${dataset.defaultExpiration}.`),
      kindTiles(objects, `in:${name}`),
      graph.element,
      objects.length > 0 && section("Objects", objectTable(objects)),
    ],
    update: graph.update,
  };
}

function notFoundPage(name) {
  const words = name.split(".").at(-1);
  return {
    title: "Not found",
    content: [el("h1", {}, "Not found"), el("p", {}, `This site has nothing named ${name}. It may have been renamed or retired. `, el("a", { href: address(["search"], { q: words }) }, `Search for ${words}`), ".")],
  };
}
