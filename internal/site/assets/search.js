// Search: the box with its suggestions, and the page of all results.
"use strict";

let searchIndex;

// traitsOf returns what the term is:TRAIT finds.
const traitsOf = (object) => [object.kind, object.privacy === "personal" && "personal", object.incomplete && "incomplete"];

// Columns can number a million, so they are loaded only for a search.
async function searchables() {
  await loadIndex();
  const columns = await load("columns");
  searchIndex ??= site.objects.flatMap((object) => [
    { object, description: object.description, name: object.name.toLowerCase(), words: [object.description, ...traitsOf(object).filter(Boolean), ...(object.owners ?? [])].join("\n").toLowerCase() },
    ...columns[object.id].map(([path, description]) => ({ object, path, description, name: `${object.name}.${path}`.toLowerCase(), words: description.toLowerCase() })),
  ]);
  return searchIndex;
}

// rank is lower for a better match, and undefined for none.
function rank(entry, terms) {
  // A column is found by something of its own, or every column of a matching object would be.
  const ownFrom = entry.path ? entry.object.name.length + 1 : 0;
  let [sum, byItself] = [entry.path ? 0.5 : 0, false];
  for (const term of terms) {
    const [, filter, value] = term.match(/^(is|in):(.+)/) ?? [];
    if (filter) {
      if (filter === "is" ? entry.path || !traitsOf(entry.object).includes(value) : entry.object.dataset?.toLowerCase() !== value) return undefined;
      byItself ||= !entry.path;
      continue;
    }
    const at = entry.name.lastIndexOf(term);
    const inWords = entry.words.includes(term);
    if (at < 0 && !inWords) return undefined;
    byItself ||= inWords || at + term.length > ownFrom;
    const startsPart = at === 0 || entry.name[at - 1] === ".";
    sum += at < 0 ? 4 : startsPart && at + term.length === entry.name.length ? 0 : startsPart ? 1 : 2;
  }
  return byItself ? sum : undefined;
}

async function search(text) {
  const terms = text.toLowerCase().split(/\s+/).filter(Boolean);
  const found = [];
  for (const entry of terms.length ? await searchables() : []) {
    const order = rank(entry, terms);
    if (order !== undefined) found.push({ entry, order });
  }
  return found.sort((a, b) => a.order - b.order).map(({ entry }) => entry);
}

const resultKind = (entry) => (entry.path ? tag("column") : kindTag(entry.object.kind));

async function searchPage(_, query) {
  const found = await search(query.q ?? "");
  return {
    title: "Search",
    content: [
      el("h1", {}, `${count(found.length, "result")} for “${query.q ?? ""}”`),
      found.length > 0 && table(["Name", "Kind", "Description"], found, (entry) => [columnLink(entry.object, entry.path), resultKind(entry), entry.description]),
    ],
  };
}

function startSearchBox() {
  const [box, suggestions] = [document.getElementById("search"), document.getElementById("suggestions")];
  let selected = 0;

  function select(index) {
    const options = [...suggestions.children];
    selected = (index + options.length) % options.length;
    options.forEach((option, i) => option.setAttribute("aria-selected", i === selected));
    box.setAttribute("aria-activedescendant", options[selected].id);
  }
  function setOpen(open) {
    suggestions.hidden = !open;
    box.setAttribute("aria-expanded", open);
    if (!open) box.removeAttribute("aria-activedescendant");
  }
  async function suggest() {
    const text = box.value;
    if (!text.trim()) return setOpen(false);
    const found = await search(text);
    if (text !== box.value || document.activeElement !== box) return;
    const option = (i, href, ...content) => el("a", { id: `suggestion-${i}`, role: "option", href, tabindex: -1 }, content);
    replaceContent(
      suggestions,
      found.slice(0, 8).map((entry, i) =>
        option(i, objectAddress(entry.object, entry.path), el("b", {}, entry.object.name, entry.path && `.${entry.path}`), resultKind(entry), entry.description && el("small", {}, entry.description))),
      option("all", address(["search"], { q: text }), faint(found.length ? `See ${found.length > 1 ? "all " : ""}${count(found.length, "result")}` : "Nothing matches")),
    );
    setOpen(true);
    select(0);
  }

  let suggested;
  const refresh = () => (suggested = suggest().catch(showFailure));
  box.addEventListener("input", refresh);
  box.addEventListener("focus", refresh);
  box.addEventListener("blur", () => setOpen(false));
  box.addEventListener("keydown", async (event) => {
    if (event.key === "Escape") return box.blur();
    if (event.isComposing || !["ArrowDown", "ArrowUp", "Enter"].includes(event.key)) return;
    event.preventDefault();
    await suggested; // a quick typist is ahead of the first load
    if (suggestions.hidden) return;
    if (event.key === "Enter") suggestions.children[selected].click();
    else select(selected + (event.key === "ArrowDown" ? 1 : -1));
  });
  suggestions.addEventListener("mousedown", (event) => event.preventDefault()); // a blur would close them before the click
  suggestions.addEventListener("click", () => {
    box.value = "";
    box.blur();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === box || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    box.select();
    box.focus();
  });
}
