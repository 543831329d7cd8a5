// Fills the page: health, what needs attention, and the list of entries.
"use strict";

const searchable = data.entries.map((entry) =>
  [entry.id, entry.title, entry.rule, entry.implication, entry.content, entry.situations, entry.source, entry.tags]
    .flat()
    .join("\n")
    .toLowerCase(),
);
const entryLink = (id) => button("link", byId.get(id)?.title ?? id, () => openEntry(id));
const quoted = (value) => shorten(JSON.stringify(value) ?? "nothing", 300);

function showHealth() {
  const live = data.entries.filter((entry) => entry.state === "live");
  const doubted = new Set(data.evidence.map((found) => found.id)).size;
  const conflicts = data.conflicts.length + data.contradictions.length;
  const tiles = [
    ["Health (mean confidence)", data.health.score?.toFixed(2) ?? "none"],
    ["Live entries", number(live.length)],
    ["Hard rules", number(live.filter((entry) => entry.hard).length)],
    ["Evidence in doubt", number(doubted), doubted && "bad"],
    ["Conflicts", number(conflicts), conflicts && "bad"],
    ["Drafts to review", number(data.drafts.length), data.drafts.length && "warn"],
  ];
  part("project").textContent = document.title = `Memory of ${data.project}`;
  part("generated").textContent = `As of ${data.generated.slice(0, 16).replace("T", " ")} UTC`;
  part("tiles").append(
    ...tiles.map(([name, value, tone]) =>
      element("div", "", element("dt", "", name), element("dd", tone, value)),
    ),
  );
  part("growth").append(growthChart(data.growth));
}

function showFindings() {
  const card = (...children) => element("div", "card", children);
  const groups = [
    [
      "Evidence that has changed or gone",
      data.evidence,
      (found) =>
        card(
          element("span", "badge bad", found.state),
          entryLink(found.id),
          row(
            "Source",
            found.source + (found.now && found.now !== found.source ? `, now ${found.now}` : ""),
            "code",
          ),
          found.detail && diff(found.detail),
          row(
            "If it still holds",
            found.state === "gone" ? `efm update ${found.id} --source …` : `efm verify ${found.id} --confirm`,
            "code",
          ),
        ),
    ],
    [
      "Merge conflicts",
      data.conflicts,
      (conflict) =>
        card(
          entryLink(conflict.id),
          row(`Kept ${conflict.field}`, quoted(conflict.kept)),
          row("Another branch has", quoted(conflict.other)),
          row("Settle it", `efm update ${conflict.id}`, "code"),
        ),
    ],
    [
      "Contradictions",
      data.contradictions,
      (pair) =>
        card(
          ...pair.ids.map((id, side) => element("p", "", entryLink(id), `: ${pair.rules[side]}`)),
          row("Why", pair.reason),
          row("To keep the newer", pair.command, "code"),
        ),
    ],
    ["Drafts, for efm review", data.drafts, entryView],
  ].filter(([, items]) => items.length);
  part("findings").append(
    ...groups.flatMap(([name, items, render]) => [
      element("h3", "", `${name} (${number(items.length)})`),
      paged(items, render, 3),
    ]),
  );
  if (!groups.length)
    part("findings").append(element("p", "good", "Nothing: no evidence in doubt, no conflict, no draft."));
}

function entryView(entry) {
  const tone = entry.hard ? (entry.severity === "S1" ? "bad" : "warn") : "muted";
  const badges = [
    entry.hard ? `hard ${entry.severity ?? ""}` : entry.type,
    entry.state !== "live" && entry.state,
    entry.scope !== "project" && entry.scope,
  ];
  const view = element(
    "details",
    "",
    element(
      "summary",
      "",
      badges.map((text) => text && element("span", `badge ${tone}`, text)),
      entry.title,
    ),
  );
  view.addEventListener("toggle", () => {
    if (view.children.length === 1) view.append(entryBody(entry));
    if (view.open && entry.history) drawEntry(entry);
  });
  return view;
}

function entryBody(entry) {
  return element(
    "div",
    "",
    row("Rule", entry.rule, "strong"),
    element(
      "ul",
      "",
      (entry.content || []).map((bullet) => element("li", "", bullet)),
    ),
    row("Implication", entry.implication),
    row("Quote", entry.quote),
    row("Source", entry.source, "code"),
    row("Paths", entry.paths, "code"),
    entry.situations.map((situation) => row("Situation", situation)),
    row("Guard", entry.guard?.forbid, "code"),
    row("Tags", entry.tags),
    row("Confidence", entry.confidence?.toFixed(2)),
    row("Id", entry.id, "code"),
    (entry.links || []).map(([id, via]) =>
      element("p", "", element("span", "muted", `It ${via} `), entryLink(id)),
    ),
    entry.history && [element("h3", "", "History"), element("ol", "", entry.history.map(versionView))],
  );
}

function versionView(version, position) {
  const changes = Object.entries(version.changes).map(([field, change]) =>
    row(field, `${quoted(change.from)} → ${quoted(change.to)}`),
  );
  const when = version.at?.slice(0, 16).replace("T", " ") ?? "Undated";
  return element(
    "li",
    "",
    `${when}${version.by ? `, ${version.by}` : ""}${position ? "" : ": created"}`,
    changes,
  );
}

function showList() {
  const words = part("query").value.toLowerCase().split(/\s+/).filter(Boolean);
  const state = part("state").value;
  const chosen = (entry) =>
    state === "all" || (state === "hard" ? entry.hard && entry.state === "live" : entry.state === state);
  const found = data.entries.filter(
    (entry, at) => chosen(entry) && words.every((word) => searchable[at].includes(word)),
  );
  part("matched").textContent = `${number(found.length)} of ${number(data.entries.length)}`;
  part("list").replaceChildren(paged(found, entryView, 30));
}

function openEntry(id) {
  part("query").value = id;
  part("state").value = "all";
  showList();
  const view = part("list").querySelector("details");
  view.open = true;
  view.firstChild.focus();
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => redraw());
part("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  style.colorScheme = (style.colorScheme ? style.colorScheme === "dark" : prefersDark.matches)
    ? "light"
    : "dark";
  redraw();
});
part("overview").addEventListener("click", drawOverview);
part("filters").addEventListener("input", showList);
part("filters").addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== part("query")) {
    event.preventDefault();
    part("query").focus();
  }
});

showHealth();
showFindings();
showList();
drawOverview();
