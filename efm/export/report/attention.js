// What needs a person: a card for each matter, with the commands that settle it.
"use strict";

const TONES = { fail: "bad", warn: "warn", draft: "muted" };
const LEVELS = { fail: "Mend", warn: "Check", draft: "Draft" };
const cardsOf = grouped(data.cards, (card) => card.ids);
const kindsOf = (card) => card.findings.map(([kind]) => kind);
const hasKind = (card, ...kinds) => kindsOf(card).some((kind) => kinds.includes(kind));
const isInDoubt = (entry) =>
  cardsOf.get(entry.id)?.some((card) => hasKind(card, "evidence changed", "evidence gone"));

// Each word is a box of its own, or a line would break at the hyphen of a flag or an id.
function step([purpose, command]) {
  const words = command.split(/( +)/).map((word) => (word.trim() ? element("span", "", word) : word));
  return element("p", "", element("span", "muted", purpose + ": "), element("code", "command", words));
}

function cardBody(card) {
  const findings = card.findings.flatMap(([kind, text, difference]) => [
    element("p", "", badge(TONES[card.level], kind), text),
    difference && diff(difference),
  ]);
  return [...findings, ...card.steps.map(step)];
}

function cardView(card) {
  const about = card.ids.flatMap((id, at) => [at && " and ", strengthBadge(byId.get(id)), entryLink(id)]);
  const level = element("span", TONES[card.level], `${LEVELS[card.level]}: `);
  return element("div", "card", element("h3", "", level, card.title, about), cardBody(card));
}

function startFindings() {
  if (!data.cards.length) {
    const checked = "The log, the guards, the links and the evidence were checked, and no draft waits.";
    return part("findings").before(element("p", "good", `Nothing. ${checked}`));
  }
  part("attention").firstElementChild.append(` (${number(data.cards.length)})`);
  part("findings").before(
    step(["To go through drafts, evidence and conflicts with one key each", "efm review"]),
    step(["To see how to change an entry's evidence, paths or guard", "efm update --help"]),
  );
}

const showFindings = () => fill(part("findings"), data.cards, cardView, "cards", 100);
