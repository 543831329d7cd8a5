// The data, and the pieces that the page is built from. Strings only ever become text nodes.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const byId = new Map(data.entries.map((entry) => [entry.id, entry]));
const part = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const minute = (stamp) => stamp.slice(0, 16).replace("T", " ");
const isLive = (entry) => entry.state === "live";
const liveEntries = data.entries.filter(isLive);
const badge = (tone, text) => element("span", `badge ${tone}`, text);

// A map from each key that `keysOf` gives to the items that have it.
function grouped(items, keysOf) {
  const groups = new Map();
  for (const item of items) {
    for (const key of keysOf(item)) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(item);
    }
  }
  return groups;
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.flat(2).filter(Boolean));
  return made;
}

function button(className, text, action) {
  const made = element("button", className, text);
  made.type = "button";
  made.addEventListener("click", action);
  return made;
}

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.textContent = text;
  return made;
}

function row(label, value, tag = "span") {
  const text = Array.isArray(value) ? value.join(", ") : value;
  return text && element("p", "", element("span", "muted", label + ": "), element(tag, "", String(text)));
}

function diff(text) {
  const colours = { "+": "good", "-": "bad" };
  return element(
    "pre",
    "",
    text.split("\n").map((line) => element("span", colours[line[0]], line || " ")),
  );
}

function growthChart(points) {
  if (!points.length) return element("p", "muted", "None so far.");
  const today = data.generated.slice(0, 10);
  const lastDay = [today, points.at(-1)[0]].sort()[1];
  const [start, end] = [points[0][0], lastDay].map(Date.parse);
  const top = points.reduce((most, [, count]) => Math.max(most, count), 1);
  const x = (day) => 48 + (400 * (Date.parse(day) - start)) / (end - start || 1);
  const steps = points.map(([day, count]) => `H${x(day)}V${105 - (95 * count) / top}`).join("");
  const label = `From ${points[0][1]} on ${points[0][0]} to ${points.at(-1)[1]} now`;
  const chart = shape("svg", { viewBox: "0 0 460 125", role: "img", "aria-label": label });
  chart.append(
    shape("line", { x1: 48, x2: 455, y1: 105, y2: 105 }),
    shape("path", { d: `M48,105${steps}H455` }),
    shape("text", { x: 42, y: 14, "text-anchor": "end" }, number(top)),
    shape("text", { x: 42, y: 108, "text-anchor": "end" }, "0"),
    shape("text", { x: 48, y: 121 }, points[0][0]),
    shape("text", { x: 455, y: 121, "text-anchor": "end" }, lastDay),
  );
  return chart;
}
