// Showing the page that the address names. All state is in the address, so that any link can be shared.
"use strict";

const main = document.querySelector("main");
const pages = new Map([["", homePage], ["object", objectPage], ["dataset", datasetPage], ["personal-data", privacyPage], ["usage", usagePage], ["search", searchPage]]);

let shown; // the page, with its path
let navigations = 0;

function showFailure(error) {
  shown = undefined;
  replaceContent(main, el("h1", {}, "This page cannot be shown"), el("p", { class: "notice", role: "alert" }, error.message));
}

async function navigate(isStale) {
  await loadIndex();
  const [, path, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  const [kind, name = ""] = path.split("/").map(decodeURIComponent);
  const query = Object.fromEntries(new URLSearchParams(search));
  // A page that can update itself stays, and so do the scroll position and the keyboard's place.
  if (shown?.path !== path || !shown.update) {
    const page = await (pages.get(kind) ?? (() => notFoundPage(path)))(name, query);
    if (isStale()) return;
    replaceContent(main, page.content);
    document.title = [page.title, site.warehouse].filter(Boolean).join(" · ");
    const sectionAddress = address([["personal-data", "usage"].includes(kind) ? kind : ""]);
    for (const link of document.querySelectorAll("nav a")) link.setAttribute("aria-current", link.hash === sectionAddress);
    if (shown) main.focus({ preventScroll: true });
    scrollTo(0, 0);
    shown = { ...page, path };
  }
  await shown.update?.(query);
}

async function route() {
  const turn = ++navigations;
  const isStale = () => turn !== navigations;
  main.setAttribute("aria-busy", true);
  await navigate(isStale).catch((error) => isStale() || showFailure(error));
  if (isStale()) return;
  main.setAttribute("aria-busy", false);
  main.dataset.address = location.hash;
}

addEventListener("hashchange", route);
document.getElementById("skip").addEventListener("click", () => main.focus());
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input")) return;
  [...main.querySelectorAll("[data-shortcut]")].find((control) => control.dataset.shortcut === event.key.replace("=", "+"))?.click();
});
startSearchBox();
route();
