// Bar charts, made of plain elements so that they follow the page's width and theme.
"use strict";

// bytes has the units of `dpctl usage`.
function bytes(n) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const power = n < 1024 ? 0 : Math.floor(Math.log2(n) / 10);
  return `${Number((n / 1024 ** power).toPrecision(3))} ${units[power]}`;
}

function duration(seconds) {
  const [size, unit] = seconds >= 5400 ? [3600, "h"] : seconds >= 90 ? [60, "min"] : seconds >= 1 || !seconds ? [1, "s"] : [0.001, "ms"];
  return `${Number((seconds / size).toPrecision(2))} ${unit}`;
}

const share = (value, most) => `${(100 * value) / most}%`;
const mostBars = 10;
const allFigures = (...tableArguments) => el("details", {}, el("summary", {}, "All the figures"), table(...tableArguments));

// rankChart shows the first of some {label(), value}, largest first.
function rankChart(headings, items, format) {
  if (!items.length) return el("p", {}, faint("None is recorded."));
  const bar = (item) => [el("span", {}, item.label()), el("span", { class: "track" }, el("i", { style: { width: share(item.value, items[0].value) } })), el("b", {}, item.text ?? format(item.value))];
  return [
    el("div", { class: "ranks" }, items.slice(0, mostBars).map(bar)),
    items.length > mostBars && allFigures(headings, items, (item) => [item.label(), item.text ?? format(item.value)]),
  ];
}

// timeChart shows some {label, value, text, tone}, oldest first, with a line at a limit.
function timeChart(headings, items, format, limit) {
  const highest = items.reduce((most, item) => Math.max(most, item.value), 0);
  const showsLimit = limit <= 3 * highest; // one that is far above would flatten the bars
  const most = Math.max(highest, showsLimit ? limit : 0) || 1;
  const textOf = (item) => item.text ?? format(item.value);
  const bar = (item) => el("span", { title: `${item.label}: ${textOf(item)}` }, el("i", { class: item.tone, style: { height: share(item.value, most) } }));
  const described = `${headings[1]}, from ${items[0].label} to ${items.at(-1).label}. The figures follow.`;
  return [
    el("div", { class: "timeline", role: "img", "aria-label": described },
      el("div", { class: "scale" }, [most, most / 2, 0].map((value) => el("span", {}, format(value)))),
      el("div", { class: "bars" }, items.map(bar), showsLimit && el("div", { class: "limit", style: { bottom: share(limit, most) } })),
      el("div", { class: "dates" }, el("span", {}, items[0].label), items.length > 1 && el("span", {}, items.at(-1).label))),
    allFigures(headings, items, (item) => [item.label, textOf(item)]),
  ];
}
