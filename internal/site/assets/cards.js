// Turning objects and a column's path into the cards and lines of a graph.
//
// A scene is {centre, drawn, lit, keep, mostRows, chosen, addressWith}: the objects drawn, the paths that are lit in each,
// the item that was chosen, and a way to link to the same page with another query.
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

function rowOf(scene, object, column) {
  if (column.isNote) return { text: column.path, isNote: true, href: scene.addressWith({ open: object.name }) };
  const isChosen = object === scene.chosen?.object && column.path === scene.chosen.path;
  const href = scene.addressWith({ of: !isChosen && object !== scene.centre && object.name, column: !isChosen && column.path });
  return { text: column.path, href, privacy: column.privacy, lit: scene.lit.get(object)?.has(column.path), isChosen };
}

function cardOf(scene, object, columns) {
  const litPaths = scene.lit.get(object) ?? new Set();
  const listed = columns.filter((column) => scene.keep(column) || litPaths.has(column.path));
  const hidden = (others) => others.filter((other) => isDrawn(other) && scene.keep(other) && !scene.drawn.has(other)).length;
  return {
    key: object.name,
    title: object.dataset ? object.name.slice(object.dataset.length + 1) : object.name,
    note: [object.kind, object.dataset, object.incomplete && object.kind !== "undeclared" && "incomplete"].filter(Boolean).join(" · "),
    href: objectAddress(object),
    kind: object.kind,
    rows: rowsOf(listed, litPaths, scene.mostRows(object)).map((column) => rowOf(scene, object, column)),
    lit: scene.lit.has(object),
    isFocus: object === scene.centre,
    hiddenUp: hidden(object.reads),
    hiddenDown: hidden(object.readers),
  };
}

// linesOf takes the cards by object, and the edges of a path.
function linesOf(cards, edges) {
  const rowAt = (item) => cards.get(item.object).rows.findIndex((row) => row.text === item.path);
  const reads = [...cards].flatMap(([object, to]) => object.reads.map((read) => ({ from: cards.get(read), to })));
  const path = edges
    .filter(({ from, to }) => cards.has(from.object) && cards.has(to.object))
    .map(({ from, to }) => ({ from: cards.get(from.object), to: cards.get(to.object), fromRow: rowAt(from), toRow: rowAt(to), lit: true, dashed: !to.path && to.object.kind !== "dashboard" }));
  return [...reads, ...path].filter((line) => line.from && line.from !== line.to);
}
