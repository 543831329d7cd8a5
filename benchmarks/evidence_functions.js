// Ground truth for benchmarks/evidence_replay.py: each function of some JavaScript files, as acorn parses it.
// Usage: node evidence_functions.js ACORN_FOLDER FILE...   Prints one JSON list for each file.
const fs = require("fs");
const acorn = require(process.argv[2]);

const LAYOUT = new Set(["start", "end", "loc", "raw"]);
const isFunction = (node) => Boolean(node) && /Function/.test(node.type);

function nameOf(node, text) {
  const spelled = (part) => text.slice(part.start, part.end);
  if (node.type === "FunctionDeclaration") return node.id.name;
  if (/^(MethodDefinition|Property)$/.test(node.type) && isFunction(node.value)) return spelled(node.key);
  if (node.type === "VariableDeclarator" && isFunction(node.init)) return spelled(node.id);
  if (node.type === "AssignmentExpression" && isFunction(node.right)) return spelled(node.left);
  return null;
}

function collect(node, outer, text, found) {
  const name = nameOf(node, text);
  const own = name || (node.type === "ClassDeclaration" ? node.id.name : null);
  const names = own ? [...outer, own] : outer;
  if (name) {
    const tree = JSON.stringify(node, (key, value) => (LAYOUT.has(key) ? undefined : value));
    found.push([names.join("."), node.loc.start.line, node.loc.end.line, tree]);
  }
  for (const child of Object.values(node).flat()) {
    if (child && typeof child.type === "string") collect(child, names, text, found);
  }
  return found;
}

for (const file of process.argv.slice(3)) {
  const text = fs.readFileSync(file, "utf8");
  const tree = acorn.parse(text, { ecmaVersion: "latest", locations: true });
  console.log(JSON.stringify(collect(tree, [], text, [])));
}
