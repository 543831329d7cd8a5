// The graph shows one neighbourhood at a time: all topics, one topic, or one entry.
// Nodes are links in rows that the browser lays out, so no label can cover another. Only the lines are drawn.
"use strict";

const PAGE = 16;
const UNTAGGED = "No tag";
const topicsOf = (entry) => (entry.topics.length ? entry.topics.map((topic) => "#" + topic) : [UNTAGGED]);
const members = grouped(liveEntries, topicsOf);
const citing = grouped(liveEntries, (entry) => entry.files);
const linkingTo = grouped(data.entries, (entry) => entry.links.map(([id]) => id));
const connected = new Map(data.connected.map(([tag, others]) => ["#" + tag, others.map((other) => "#" + other)]));
const sizeOf = (topic) => members.get(topic)?.length ?? 0;
const topics = [...members.keys()].sort((a, b) => sizeOf(b) - sizeOf(a) || a.localeCompare(b));
const liveCount = (topic) => `${number(sizeOf(topic))} live ${sizeOf(topic) === 1 ? "entry" : "entries"}`;
let lines = [];

// `joins` are the keys of other nodes to which it has a line, if they are on the page.
const topicNode = (topic) => ({
  key: "topic " + topic,
  label: topic,
  note: liveCount(topic),
  kind: "topic",
  size: 10 + 14 * Math.sqrt(sizeOf(topic) / (sizeOf(topics[0]) || 1)),
  target: [toTopic(topic), "connections"],
  joins: (connected.get(topic) ?? []).slice(0, 3).map((other) => "topic " + other),
});
const entryNode = (entry, note) => ({
  key: "entry " + entry.id,
  label: entry.title,
  note: [note, !isLive(entry) && entry.state].filter(Boolean).join(", "),
  kind: entry.hard ? "hard" : "soft",
  size: 12,
  target: [toEntry(entry.id), "entry"],
  joins: entry.links.map(([id]) => "entry " + id),
});

function aroundEntry(entry) {
  const near = [
    ...entry.links.map(([id, via]) => entryNode(byId.get(id), `it ${via} this`)),
    ...(linkingTo.get(entry.id) ?? []).map((other) => entryNode(other, "links to it")),
    ...topicsOf(entry).map(topicNode),
    ...entry.files.flatMap((file) => (citing.get(file) ?? []).map((other) => entryNode(other, "same file"))),
  ];
  const hub = entryNode(entry);
  const distinct = [...grouped(near, (node) => [node.key]).values()].map(([first]) => first);
  return { caption: "Around the open entry.", hub, nodes: distinct.filter((node) => node.key !== hub.key) };
}

function aroundTopic(topic) {
  const hub = topicNode(topic);
  if (topic !== UNTAGGED) hub.target = [{ q: topic, show: "live", listed: "" }, "entries"];
  else hub.target = [toTopic(""), "connections"];
  const entries = (members.get(topic) ?? []).map((entry) => entryNode(entry));
  const others = (connected.get(topic) ?? []).filter(sizeOf).map(topicNode);
  return { caption: "A topic's entries, then its connected topics.", hub, nodes: [...entries, ...others] };
}

function neighbourhood() {
  if (byId.has(view.entry)) return aroundEntry(byId.get(view.entry));
  if (view.topic) return aroundTopic(view.topic);
  return { caption: topics.length ? "All topics, the largest first." : "No entry is live.", nodes: topics.map(topicNode) };
}

function nodeView(node) {
  const dot = element("i", `dot ${node.kind}`);
  dot.style.width = `${node.size}px`;
  const label = element("span", "label", node.label, node.note && element("small", "muted", node.note));
  return link("node", ...node.target, dot, label);
}

// Two nodes a row, furthest apart in the middle rows, so that they form a ring with the lines inside it.
function ring(views, widest) {
  const rows = Math.ceil(views.length / 2);
  return Array.from({ length: rows }, (_, at) => {
    const pair = element("div", "pair", views.slice(2 * at, 2 * at + 2));
    pair.style.columnGap = `${widest * Math.sin((Math.PI * (at + 1)) / (rows + 1))}%`;
    return pair;
  });
}

function showGraph() {
  const { caption, hub, nodes } = neighbourhood();
  const pages = Math.ceil(nodes.length / PAGE);
  const page = Math.max(1, Math.min(parseInt(view.page) || 1, pages));
  const shown = nodes.slice((page - 1) * PAGE, page * PAGE);
  const turn = (by, text) =>
    link("", { entry: view.entry, topic: view.topic, page: page + by }, "connections", text);
  const controls = [
    element("span", "", caption, pages > 1 && ` Page ${page} of ${number(pages)}.`),
    page > 1 && turn(-1, "Previous"),
    page < pages && turn(1, "Next"),
    hub && link("", toTopic(""), "connections", "All topics"),
  ];
  part("focus").replaceChildren(...controls.filter(Boolean));

  const views = new Map(shown.map((node) => [node.key, nodeView(node)]));
  const top = hub ? [nodeView(hub)] : [];
  const between = shown.flatMap((node) =>
    node.joins.filter((key) => views.has(key)).map((key) => [views.get(node.key), views.get(key)]),
  );
  lines = [...between, ...top.flatMap((from) => [...views.values()].map((to) => [from, to]))];
  const drawing = shape("svg", { "aria-hidden": true });
  part("graph").replaceChildren(drawing, ...top, ...ring([...views.values()], hub ? 16 : 40));
  drawLines();
}

function drawLines() {
  const box = part("graph").firstChild.getBoundingClientRect();
  const centre = (node) => {
    const dot = node.firstChild.getBoundingClientRect();
    return [dot.x + dot.width / 2 - box.x, dot.y + dot.height / 2 - box.y];
  };
  const paths = lines.map((ends) => {
    const [from, to] = ends.map(centre);
    return shape("path", { d: `M${from}C${box.width / 2},${from[1]} ${box.width / 2},${to[1]} ${to}` });
  });
  part("graph").firstChild.replaceChildren(...paths);
}
