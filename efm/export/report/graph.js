// The graph shows one neighbourhood at a time: all topics, one topic, or one entry.
"use strict";

const MOST_NODES = 10;
const FORCE_LAYOUT = {
  name: "cose",
  animate: false,
  padding: 16,
  nodeDimensionsIncludeLabels: true,
  componentSpacing: 24,
  idealEdgeLength: () => 40,
  nodeRepulsion: () => 12000,
};
const tagsOf = (entry) => [...new Set((entry.tags || []).map((tag) => tag.toLowerCase()))];
const filesOf = (entry) =>
  (entry.source || [])
    .filter((source) => !/^(commit |PR ?#|conversation:|\w+:\/\/)/.test(source))
    .map((source) => source.split(/::|#|:L/)[0]);
const liveEntries = data.entries.filter((entry) => entry.state !== "deprecated");
let drawing = null;
let redraw = drawOverview;

const topicNode = (name, size = 16) => ({
  id: "topic " + name,
  label: "#" + name,
  size,
  kind: "topic",
  open: () => drawTopic(name),
});
const entryNode = (entry) => ({
  id: entry.id,
  label: shorten(entry.title, 44),
  size: 13,
  kind: entry.hard ? "hard" : "soft",
  open: () => openEntry(entry.id),
});

function drawOverview() {
  redraw = drawOverview;
  if (!data.topics.length) {
    const linked = liveEntries.flatMap((entry) => entry.links.map(([target]) => [entry.id, target]));
    return draw("No entry has a tag yet.", liveEntries.slice(0, MOST_NODES).map(entryNode), linked);
  }
  const topics = data.topics.slice(0, 24);
  const nodes = topics.map((topic) =>
    topicNode(topic.name, 10 + 22 * Math.sqrt(topic.entries / topics[0].entries)),
  );
  const edges = topics.flatMap((topic) =>
    topic.connected.map(([other]) => ["topic " + topic.name, "topic " + other].sort()),
  );
  draw("The main topics. Choose one, or open an entry.", nodes, edges);
}

function drawTopic(name) {
  redraw = () => drawTopic(name);
  const members = liveEntries.filter((entry) => tagsOf(entry).includes(name));
  const shown = members.slice(0, MOST_NODES);
  const edges = shown.flatMap((entry) => [
    ["topic " + name, entry.id],
    ...entry.links.map(([target]) => [entry.id, target]),
  ]);
  draw(
    `#${name}: ${shown.length} of ${number(members.length)} entries.`,
    [topicNode(name, 26), ...shown.map(entryNode)],
    edges,
  );
}

function drawEntry(entry) {
  redraw = () => drawEntry(entry);
  const files = filesOf(entry);
  const near = [
    ...entry.links.map(([target, via]) => [byId.get(target), via]),
    ...data.entries
      .filter((other) => other.links.some(([target]) => target === entry.id))
      .map((other) => [other, "backlink"]),
    ...liveEntries
      .filter((other) => other !== entry && filesOf(other).some((file) => files.includes(file)))
      .map((other) => [other, "same file"]),
  ].slice(0, MOST_NODES - 3);
  const topics = tagsOf(entry)
    .slice(0, 4)
    .map((tag) => topicNode(tag));
  const edges = [
    ...near.map(([other, via]) => [entry.id, other.id, via]),
    ...topics.map((topic) => [entry.id, topic.id]),
  ];
  draw(
    "Around the open entry.",
    [{ ...entryNode(entry), size: 24 }, ...near.map(([other]) => entryNode(other)), ...topics],
    edges,
  );
}

function colour(name) {
  const probe = document.body.appendChild(element("span"));
  probe.style.color = `var(--${name})`;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved;
}

// One node in the middle and the others on an ellipse that fills the box, so that labels keep their size.
function ringLayout(ids, centre) {
  const { clientWidth: width, clientHeight: height } = part("graph");
  const ring = ids.filter((id) => id !== centre);
  const positions = (node) => {
    if (node.id() === centre) return { x: 0, y: 0 };
    const angle = (2 * Math.PI * ring.indexOf(node.id())) / ring.length;
    return { x: (width / 2 - 60) * Math.sin(angle), y: (40 - height / 2) * Math.cos(angle) };
  };
  return { name: "preset", positions, padding: 12 };
}

function draw(caption, listed, edges) {
  const nodes = new Map(listed.toReversed().map((node) => [node.id, node]));
  const drawn = new Map(
    edges
      .toReversed()
      .filter(([a, b]) => nodes.has(a) && nodes.has(b))
      .map((edge) => [edge.slice(0, 2).join("\n"), edge]),
  );
  const chipHadFocus = part("connections").contains(document.activeElement);
  part("focus").textContent = caption;
  part("overview").hidden = redraw === drawOverview;
  part("nodes").replaceChildren(
    ...[...nodes.values()].reverse().map((node) => button("", node.label, node.open)),
  );
  if (chipHadFocus) part("nodes").firstChild?.focus();
  drawing?.destroy();
  drawing = cytoscape({
    container: part("graph"),
    elements: [
      ...[...nodes.values()].map((node) => ({ data: { ...node }, classes: node.kind })),
      ...[...drawn.values()].map(([source, target, via = ""]) => ({ data: { source, target, via } })),
    ],
    layout: redraw === drawOverview ? FORCE_LAYOUT : ringLayout([...nodes.keys()], listed[0].id),
    maxZoom: 1.3,
    userZoomingEnabled: false,
    style: [
      {
        selector: "node",
        style: {
          label: "data(label)",
          width: "data(size)",
          height: "data(size)",
          color: colour("text"),
          "background-color": colour("muted"),
          "font-size": 12,
          "text-wrap": "wrap",
          "text-max-width": 110,
          "text-valign": "bottom",
          "text-margin-y": 3,
        },
      },
      { selector: ".topic", style: { "background-color": colour("accent") } },
      { selector: ".hard", style: { "background-color": colour("bad") } },
      {
        selector: "edge",
        style: {
          label: "data(via)",
          width: 1.5,
          color: colour("muted"),
          "line-color": colour("line"),
          "font-size": 10,
          "text-rotation": "autorotate",
        },
      },
    ],
  });
  if (drawing.zoom() < 1) {
    // The layout was shrunk to fit the box, and the labels must stay readable.
    drawing.nodes().style("font-size", 12 / drawing.zoom());
    drawing.fit(12);
  }
  drawing.on("tap", "node", (event) => setTimeout(nodes.get(event.target.id()).open));
}
