// Loading the parts of the data, and linking to what is in them.
"use strict";

const { folder, build } = document.body.dataset;
const parts = new Map();

// receive is what each part's script calls.
function receive(partBuild, name, value) {
  const part = parts.get(name);
  if (partBuild === build) part.resolve(value);
  else part.reject(new Error("The site has been written again since this page was opened. Reload it."));
}

function load(name) {
  if (!parts.has(name)) {
    const part = {};
    part.value = new Promise((resolve, reject) => Object.assign(part, { resolve, reject }));
    parts.set(name, part);
    const path = `${folder}/data/${name}.js`;
    // A script that was cut short loads, and calls nothing.
    const fail = () => part.reject(new Error(`${path} is missing or damaged. Keep the folder ${folder} beside this page, or run dpctl docs again.`));
    document.head.append(el("script", { src: `${path}?${build}`, load: fail, error: fail }));
  }
  return parts.get(name).value;
}

const site = {};

async function loadIndex() {
  if (site.objects) return;
  Object.assign(site, await load("index"));
  site.objects.forEach((object, id) => Object.assign(object, { id, reads: (object.reads ?? []).map((read) => site.objects[read]), readers: [] }));
  for (const object of site.objects) for (const read of object.reads) if (read !== object) read.readers.push(object);
  site.mayReadAnything = site.objects.filter((object) => object.readsUnknown && isDrawn(object));
  site.byName = new Map(site.objects.map((object) => [object.name, object]));
}

const partOf = async (kind, object) => (await load(`${kind}-${Math.floor(object.id / site.objectsPerPart)}`))[object.id % site.objectsPerPart];
const pageOf = (object) => partOf("pages", object);
const flowsOf = (object) => partOf("flows", object);

// Checks would crowd a graph, and are listed on the page of what they check.
const isDrawn = (object) => object.kind !== "check";

function address(path, query = {}) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${path.map(encodeURIComponent).join("/")}${text && "?"}${text}`;
}

const objectAddress = (object, column) => address(["object", object.name], { column });
const objectLink = (object) => el("a", { href: objectAddress(object) }, object.name);
const columnLink = (object, path) => (path ? el("a", { href: objectAddress(object, path) }, `${object.name}.${path}`) : objectLink(object));
const nameLink = (name) => (site.byName.has(name) ? objectLink(site.byName.get(name)) : name);
const datasetLink = (name) => el("a", { href: address(["dataset", name]) }, name);
const kindTag = (kind) => tag(kind, `kind-${kind.split(" ").at(-1)}`);
const privacyText = { personal: "personal", unknown: "may be personal" };
const privacyTag = (privacy) => privacy && tag(privacyText[privacy], privacy);
