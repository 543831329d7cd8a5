// The view is kept in the page's address, so that Back, a reload and a copied address all show the same.
"use strict";

const START = { q: "", show: "live", entry: "", topic: "", page: "", listed: "", cards: "" };
let view = START;

function readAddress() {
  view = { ...START, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

function addressOf(changes) {
  const differing = Object.entries(changes).filter(([key, value]) => value !== START[key]);
  return "#" + new URLSearchParams(differing);
}

// `replace` is for changes, such as typing, that Back should not go through one by one.
function go(changes, { replace = false } = {}) {
  const address = addressOf({ ...view, ...changes });
  history[replace || address === (location.hash || "#") ? "replaceState" : "pushState"](null, "", address);
  showView();
}

function reveal(section) {
  part(section).focus({ preventScroll: true });
  const { top } = part(section).getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) part(section).scrollIntoView();
}

// A click changes the view and keeps the rest of it. In a new tab, the link shows its target alone.
function link(className, changes, section, ...children) {
  const made = element("a", className, ...children);
  made.href = addressOf(changes);
  made.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
    reveal(section);
  });
  return made;
}

const toEntry = (id) => ({ entry: id, topic: "", page: "" });
const toTopic = (name) => ({ entry: "", topic: name, page: "" });
const entryLink = (id) => link("", toEntry(id), "entry", byId.get(id).title);

// Only the first items are in the document, which keeps 10,000 quick. The view's `key` says how many.
function fill(box, items, render, key, size) {
  const shown = Math.max(Number(view[key]) || 0, size);
  box.replaceChildren(...items.slice(0, shown).map(render));
  if (shown >= items.length) return;
  const showMore = () => {
    go({ [key]: shown + size }, { replace: true });
    const next = box.children[shown];
    (next.querySelector("a") ?? next).focus();
  };
  box.append(button("", `Show more (${number(items.length - shown)} left)`, showMore));
}
