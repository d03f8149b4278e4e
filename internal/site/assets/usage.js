// The page of usage, cost and job durations.
"use strict";

const dateOf = (time) => time.slice(0, 10);
const minuteOf = (time) => time.slice(0, 16).replace("T", " ");
const readsText = (used) => `${used.reads_at_most ? "at most " : ""}${count(used.reads, "read")}`;

function usageText(used) {
  if (used.reads === null) return `Unknown: ${used.doubt}`;
  const last = used.last_read && `, the last ${used.last_read_from ? "by" : "on"} ${dateOf(used.last_read)}${used.last_reader ? ` (${used.last_reader})` : ""}`;
  return [readsText(used), last, used.doubt && faint(` (some may be missing: ${used.doubt})`)];
}

// costByDay has every day of the period. One from before the evidence starts is unknown, not zero.
function costByDay(live) {
  const { cost, evidence } = live.usage;
  const known = new Map(cost.by_day.map((day) => [day.name, day.bytes]));
  const days = [];
  for (const day = new Date(dateOf(live.since)); day <= new Date(live.until); day.setUTCDate(day.getUTCDate() + 1)) {
    const label = dateOf(day.toISOString());
    const isUnknown = !known.has(label) && !(label >= evidence.bytes.since?.slice(0, 10));
    days.push({ label, value: known.get(label) ?? 0, ...(isUnknown && { text: "unknown", tone: "no-evidence" }) });
  }
  return days;
}

function usagePanels(live) {
  const { objects, cost, evidence } = live.usage;
  const having = (status) => objects.filter((used) => used.status === status);
  const mostRead = objects.filter((used) => used.reads > 0).sort((a, b) => b.reads - a.reads);
  const shares = (list, label) => list.map((share) => ({ label: () => label(share.name), value: share.bytes }));
  const days = costByDay(live);
  const hasCost = cost.total_bytes > 0;
  return [
    tiles(
      [hasCost || evidence.bytes.since ? bytes(cost.total_bytes) : "Unknown", "cost"],
      [number(having("read").length), "objects read"],
      [number(having("unused").length), "not read"],
      [number(having("unknown").length), "of unknown use"],
    ),
    hasCost && panel("Cost by day", el("p", { class: "faint" }, `In ${cost.measure}.`, days.some((day) => day.tone) && " There is no evidence for the hatched days."), timeChart(["Day", "Bytes"], days, bytes)),
    el("div", { class: "panels" },
      panel("Most read", rankChart(["Object", "Reads"], mostRead.map((used) => ({ label: () => nameLink(used.object), value: used.reads, text: (used.reads_at_most ? "≤ " : "") + number(used.reads) }))),
        el("p", { class: "faint" }, "The evidence below says what counts as a read.")),
      hasCost && panel("Cost by object", rankChart(["Object", "Bytes"], shares(cost.by_object, nameLink), bytes)),
      hasCost && panel("Cost by person", rankChart(["Person", "Bytes"], shares(cost.by_person, String), bytes)),
      !hasCost && panel("Cost", el("p", { class: "faint" }, evidence.bytes.since ? "None is recorded." : "It is unknown. The evidence below says why."))),
    having("unused").length > 0 && panel("Not read", few(having("unused"), (used) => nameLink(used.object), 20)),
  ];
}

function evidenceSection({ tables, views, bytes, gaps }) {
  const reach = (label, { source, since }) => `${label}: ${since ? `${source}, since ${dateOf(since)}` : "no evidence"}`;
  return section("Evidence", list([reach("Tables", tables), reach("Views", views), reach("Bytes", bytes), ...(gaps ?? [])]));
}

function jobPanel(job) {
  const runs = job.runs.map((run) => {
    const [tone, note] = !run.finished ? ["no-evidence"] : run.exitCode ? ["failed", `, exit ${run.exitCode}`] : run.seconds > job.maxSeconds ? ["slow", ", over its limit"] : [];
    return { label: minuteOf(run.started), value: run.seconds, tone, text: run.finished ? duration(run.seconds) + (note ?? "") : "not finished" };
  });
  const having = (tone, text) => runs.some((run) => run.tone === tone) && el("span", {}, el("i", { class: tone }), `${runs.filter((run) => run.tone === tone).length} ${text}`);
  return panel(
    job.name,
    job.description && el("p", { class: "description" }, job.description),
    job.overdue && el("p", { class: "bad" }, `Overdue: ${job.overdue}`),
    runs.length > 0 && el("p", { class: "legend" }, el("span", {}, count(runs.length, "run"), job.maxSeconds && `, limit ${duration(job.maxSeconds)}`), having("failed", "failed"), having("slow", "too slow"), having("no-evidence", "not finished")),
    runs.length ? timeChart(["Started", "Duration"], runs, duration, job.maxSeconds) : el("p", { class: "faint" }, "It has not run in this period."),
  );
}

async function usagePage() {
  const heading = el("h1", {}, "Usage");
  if (!site.connected) {
    const how = notice("This site was written without reading the warehouse. For charts of usage, cost and job durations, run ", el("code", {}, "dpctl docs --out DIR --connect"), ".");
    return { title: "Usage", content: [heading, how] };
  }
  const live = await load("live");
  return {
    title: "Usage",
    content: [
      heading,
      el("p", { class: "description" }, `From ${minuteOf(live.since)} to ${minuteOf(live.until)}, UTC.`),
      live.missing.map((reason) => notice(reason)),
      live.usage && usagePanels(live),
      live.jobs.length > 0 && section("Job durations", el("div", { class: "panels jobs" }, live.jobs.map(jobPanel))),
      live.usage && evidenceSection(live.usage.evidence),
    ],
  };
}
