// Starts the page: its totals, its controls, and the view that the address names.
"use strict";

function showHealth() {
  const count = (filter) => data.entries.filter(FILTERS.get(filter)[2]).length;
  const conflicts = data.cards.filter((card) => hasKind(card, "merge conflict", "contradiction")).length;
  const drafts = data.cards.filter((card) => card.level === "draft").length;
  const retired = `+ ${number(count("archived"))} archived, ${number(count("deprecated"))} deprecated`;
  const tiles = [
    ["Live entries", count("live"), "", retired],
    ["Hard rules", count("hard")],
    ["Mean confidence", data.health?.toFixed(2) ?? "none"],
    ["Evidence in doubt", count("doubt"), "bad"],
    ["Conflicts", conflicts, "bad"],
    ["Drafts to review", drafts, "warn"],
  ];
  part("project").textContent = document.title = `Memory of ${data.project}`;
  part("generated").textContent = `As of ${minute(data.generated)} UTC`;
  for (const [name, value, tone, note] of tiles) {
    const figures = [element("dd", value && tone, number(value)), note && element("dd", "muted", note)];
    part("tiles").append(element("div", "", element("dt", "", name), figures));
  }
  part("growth").append(growthChart(data.growth));
  document.body.classList.toggle("empty", !data.entries.length);
  part("begin").hidden = data.entries.length > 0 || data.cards.some((card) => card.level === "fail");
  part("begin").append(
    step(["To draft entries from the project's documents", "efm scan"]),
    step(["To see how to save one yourself", "efm add --help"]),
  );
}

function showView() {
  const before = view;
  readAddress();
  const changed = (...keys) => before === START || keys.some((key) => before[key] !== view[key]);
  if (changed("cards")) showFindings();
  if (changed("q", "show", "listed", "entry")) showList();
  if (changed("entry")) showEntry();
  if (changed("entry", "topic", "page")) showGraph();
  if (changed("entry", "topic")) part("side").scrollTop = 0;
}

function startTheme() {
  const { style } = document.documentElement;
  // A browser may forbid storage. The choice then lasts until the page is closed.
  const stored = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  };
  style.colorScheme = stored((storage) => storage.getItem("efm-theme")) ?? "";
  part("theme").addEventListener("click", () => {
    const now = style.colorScheme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    style.colorScheme = now === "dark" ? "light" : "dark";
    stored((storage) => storage.setItem("efm-theme", style.colorScheme));
  });
}

function startControls() {
  FILTERS.forEach(([name], key) => part("state").append(new Option(name, key)));
  part("state").addEventListener("change", () => go({ show: part("state").value, listed: "" }));
  part("query").addEventListener("input", () => go({ q: part("query").value, listed: "" }, { replace: true }));
  part("filters").addEventListener("submit", (event) => event.preventDefault());
  for (const jump of document.querySelectorAll("[data-section]")) {
    jump.addEventListener("click", () => reveal(jump.dataset.section));
  }
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== part("query")) {
      event.preventDefault();
      part("query").focus();
    }
  });
  addEventListener("popstate", showView);
}

startTheme();
startControls();
showHealth();
startFindings();
showView();
new ResizeObserver(drawLines).observe(part("graph"));
if (view.entry || view.topic || view.q) reveal(view.entry ? "entry" : view.topic ? "connections" : "entries");
