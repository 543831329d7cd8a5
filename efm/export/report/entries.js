// The list of entries with its search, and the entry that is open.
"use strict";

// Each filter's name in the menu, what the count calls its entries, and its test.
const FILTERS = new Map([
  ["live", ["Live", "live entries", isLive]],
  ["hard", ["Hard rules", "hard rules", (entry) => isLive(entry) && entry.hard]],
  ["doubt", ["Evidence changed or gone", "with evidence changed or gone", isInDoubt]],
  ["attention", ["Needs attention", "that need attention", (entry) => cardsOf.has(entry.id)]],
  ["unused", ["Never used", "never used in this clone", (entry) => isLive(entry) && !entry.use]],
  ["noisy", ["Noisy", "noisy", (entry) => isLive(entry) && entry.use?.is_noisy]],
  ["archived", ["Archived", "archived", (entry) => entry.state === "archived"]],
  ["deprecated", ["Deprecated", "deprecated", (entry) => entry.state === "deprecated"]],
  ["all", ["All", "live, archived or deprecated", () => true]],
]);
const SEARCHED = "id title rule implication content situations triggers source paths guard".split(" ");
const fold = (text) => text.normalize("NFKC").toLowerCase();
const tagsOf = (entry) => entry.topics.map((topic) => fold("#" + topic));
const allTags = new Set(data.entries.flatMap(tagsOf));
const texts = new Map(
  data.entries.map((entry) => [entry, fold([...SEARCHED.flatMap((key) => entry[key]), ...tagsOf(entry)].join("\n"))]),
);

// A whole tag finds that tag alone. A pasted path or error also finds the entries that it would recall.
function matcher(typed) {
  const query = fold(typed).trim();
  const words = allTags.has(query) ? [query] : query.split(/\s+/).map((word) => word.replace(/^\.\/(?=.)/, ""));
  const path = typed.trim().replaceAll("\\", "/").replace(/^\.\//, "") + "/";
  const covering = new Set(data.globs.filter(([, pattern]) => new RegExp(pattern).test(path)).map(([glob]) => glob));
  const has = (entry, word) => (allTags.has(word) ? tagsOf(entry).includes(word) : texts.get(entry).includes(word));
  return (entry) =>
    words.every((word) => has(entry, word)) ||
    entry.triggers.some((trigger) => query.includes(fold(trigger))) ||
    (/[/\\.]/.test(query) && entry.paths.some((glob) => covering.has(glob)));
}

function strengthBadge(entry) {
  const tone = entry.hard ? (entry.severity === "S1" ? "bad" : "warn") : "muted";
  return badge(tone, [entry.hard ? "hard" : entry.type, entry.severity].join(" ").trim());
}

function badges(entry) {
  const troubles = new Map(
    (cardsOf.get(entry.id) ?? []).flatMap((card) => kindsOf(card).map((kind) => [kind, TONES[card.level]])),
  );
  return [
    strengthBadge(entry),
    !isLive(entry) && badge("muted", entry.state),
    entry.scope !== "project" && badge("muted", entry.scope),
    entry.use?.is_noisy && badge("warn", "noisy"),
    ...[...troubles].map(([kind, tone]) => badge(tone, kind)),
  ];
}

function timesUsed(use) {
  const counted = ["delivered", "denied", "waived"].filter((what) => use[what]);
  return counted.map((what) => `${what} ${number(use[what])}×`).join(", ");
}

function listedView(entry) {
  const use = entry.use && element("small", "muted", timesUsed(entry.use));
  const made = link("listed", toEntry(entry.id), "entry", use, badges(entry), entry.title);
  made.ariaCurrent = entry.id === view.entry;
  return made;
}

function showList() {
  const show = FILTERS.has(view.show) ? view.show : START.show;
  const [, called, test] = FILTERS.get(show);
  const chosen = data.entries.filter(test);
  const found = view.q.trim() ? chosen.filter(matcher(view.q)) : chosen;
  if (part("query").value !== view.q) part("query").value = view.q;
  part("state").value = show;
  part("matched").textContent = `${number(found.length)} of ${number(chosen.length)} ${called}`;
  fill(part("list"), found, listedView, "listed", 30);
}

function showEntry() {
  const entry = byId.get(view.entry);
  part("entry").hidden = !view.entry;
  part("entry").replaceChildren(
    element(
      "div",
      "card",
      link("close", toEntry(""), "entries", "Close"),
      entry ? entryBody(entry) : element("p", "warn", `This report has no entry ${view.entry}.`),
    ),
  );
}

function entryBody(entry) {
  const list = (tag, items) => element(tag, "", ...items.map((item) => element("li", "", item)));
  const tags = entry.topics.flatMap((topic) => [link("", toTopic("#" + topic), "connections", "#" + topic), " "]);
  const { use } = entry;
  return [
    element("h2", "", entry.title),
    element("p", "", badges(entry)),
    row("Rule", entry.rule, "strong"),
    list("ul", entry.content),
    row("Implication", entry.implication),
    (cardsOf.get(entry.id) ?? []).map((card) => element("div", "card", cardBody(card))),
    row("Quote", entry.quote),
    row("Source", entry.source, "code"),
    row("Paths", entry.paths, "code"),
    row("Triggers", entry.triggers, "code"),
    entry.situations.map((situation) => row("Situation", situation)),
    row("Guard", entry.guard, "code"),
    tags.length && element("p", "", element("span", "muted", "Tags: "), tags),
    row("Use in this clone", use ? `${timesUsed(use)}; last on ${minute(use.last)} UTC` : "never"),
    row("Confidence", entry.confidence?.toFixed(2)),
    row("Id", entry.id, "code"),
    entry.links.map(([id, via]) => element("p", "", element("span", "muted", `It ${via} `), entryLink(id))),
    element("h3", "", "History"),
    list("ol", entry.history.map(historyStep)),
  ];
}

function historyStep({ at, by, merge, said }) {
  const when = merge ? "When branches were merged" : [at ? minute(at) : "Undated", by].filter(Boolean).join(", ");
  return [element("span", "muted", when), said.map((sentence) => element("p", "", sentence))];
}
