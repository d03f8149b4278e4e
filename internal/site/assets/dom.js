// Building elements. Text only ever becomes a text node, so nothing that a project says can become markup.
"use strict";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "style") Object.assign(element.style, value);
    else if (name === "class") element.setAttribute(name, [value].flat().filter(Boolean).join(" "));
    else if (value !== undefined && value !== false) element.setAttribute(name, value);
  }
  return replaceContent(element, children);
}

// replaceContent skips what is empty or false, so that a part can be left out with &&.
function replaceContent(element, ...children) {
  const content = new DocumentFragment();
  for (const child of children.flat(Infinity)) if (child) content.append(child);
  element.replaceChildren(content);
  return element;
}

const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const number = (n) => n.toLocaleString("en");
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const separated = (items, separator = ", ") => items.flatMap((item, i) => (i ? [separator, item] : [item]));
const faint = (...text) => el("span", { class: "faint" }, text);
const tag = (text, tone) => el("span", { class: ["tag", tone] }, text);
const notice = (...text) => el("p", { class: "notice" }, text);
const list = (items) => el("ul", {}, items.map((item) => el("li", {}, item)));
const section = (title, ...content) => el("section", {}, el("h2", {}, title), content);
const panel = (title, ...content) => el("section", { class: "panel" }, el("h2", {}, title), content);
const tiles = (...all) => el("div", { class: "tiles" }, all.filter(Boolean).map(([figure, label, href]) => el(href ? "a" : "div", { href }, el("b", {}, figure), label)));

// webLink leaves any other kind of address, such as javascript:, as text.
const webLink = (url, text = url) => (/^https?:\/\//i.test(url ?? "") ? el("a", { href: url, rel: "noopener noreferrer" }, text) : text);

// few shows the first items, and the rest on request.
function few(items, show, most = 8) {
  const shown = el("span", {}, separated(items.slice(0, most).map(show)));
  if (items.length > most) {
    const click = () => replaceContent(shown, separated(items.map(show))).children[most]?.focus();
    shown.append(" ", el("button", { type: "button", class: "plain", click }, `and ${number(items.length - most)} more`));
  }
  return shown;
}

const rowsPerPage = 200;

// table makes its rows a page at a time, since there can be tens of thousands.
function table(headings, items, cellsOf) {
  const body = el("tbody");
  const more = el("button", { type: "button", class: "more", click: showMore });
  function showMore() {
    const from = body.children.length;
    body.append(...items.slice(from, from + rowsPerPage).map((item, i) => el("tr", {}, cellsOf(item, from + i).map((cell) => el("td", {}, cell)))));
    more.textContent = `Show more of the other ${number(items.length - body.children.length)}`;
    more.hidden = body.children.length === items.length;
  }
  showMore();
  return el("div", { class: "table" }, el("table", {}, el("thead", {}, el("tr", {}, headings.map((text) => el("th", { scope: "col" }, text)))), body), more);
}
