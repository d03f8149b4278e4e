// Placing cards and routing the lines between them. The sizes are those in graph.css.
"use strict";

const cardWidth = 204;
const headerHeight = 46;
const rowHeight = 22;
const cardPadding = 4;

const arrowhead = "m-5,-3.5l5,3.5l-5,3.5";

const heightOf = (card) => headerHeight + (card.rows.length ? card.rows.length * rowHeight + 2 * cardPadding : 0);

// layOut gives each card an x and a y, and returns the size of the whole with a way to draw a line.
function layOut(cards, lines) {
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", ranksep: 76, nodesep: 20, edgesep: 8, marginx: 32, marginy: 24 });
  const ids = new Map(cards.map((card, i) => [card, `n${i}`]));
  for (const card of cards) graph.setNode(ids.get(card), { width: cardWidth, height: heightOf(card) });
  for (const line of lines) graph.setEdge(ids.get(line.from), ids.get(line.to), {});
  dagre.layout(graph);
  for (const card of cards) {
    const { x, y, height } = graph.node(ids.get(card));
    Object.assign(card, { x: x - cardWidth / 2, y: y - height / 2 });
  }
  const ranks = new Set(cards.map((card) => card.x + cardWidth / 2));

  function pathOf(line) {
    const anchor = (card, row) => card.y + (row >= 0 ? headerHeight + cardPadding + (row + 0.5) * rowHeight : headerHeight / 2);
    const start = { x: line.from.x + cardWidth, y: anchor(line.from, line.fromRow) };
    const end = { x: line.to.x, y: anchor(line.to, line.toRow) };
    const tip = line.dashed ? "" : arrowhead;
    if (end.x < start.x) {
      // It closes a cycle, and would be hidden behind the cards.
      const above = Math.min(line.from.y, line.to.y) - 10;
      return `M${start.x},${start.y}C${start.x + 30},${start.y} ${start.x + 30},${above} ${start.x},${above}H${end.x}C${end.x - 30},${above} ${end.x - 30},${end.y} ${end.x},${end.y}${tip}`;
    }
    // A long line runs level through the gap that dagre keeps for it in each rank that it crosses.
    const gaps = graph.edge(ids.get(line.from), ids.get(line.to)).points.filter((point) => ranks.has(point.x) && point.x > start.x && point.x < end.x);
    let at = start;
    const curveTo = (x, y) => {
      const bend = Math.max((x - at.x) / 2, 30);
      const curve = `C${at.x + bend},${at.y} ${x - bend},${y} ${x},${y}`;
      at = { x: x + cardWidth, y };
      return curve;
    };
    return `M${start.x},${start.y}${gaps.map(({ x, y }) => `${curveTo(x - cardWidth / 2, y)}h${cardWidth}`).join("")}${curveTo(end.x, end.y)}${tip}`;
  }
  const { width, height } = graph.graph();
  return { width, height, pathOf };
}
