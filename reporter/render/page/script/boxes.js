// The boxes of the flame graph. A box's children are worked out only when it is wide enough to be drawn.
// @ts-check

/**
 * @typedef {{functions: number[], stacks: Stack[]}} Path The stacks that pass through the same functions.
 * @typedef {{path: Path, base: number, head: number, width: number}} WeighedPath
 * @typedef {{functionId: number, parent: ?Box, depth: number, paths: WeighedPath[], base: number, head: number,
 *   width: number, children?: Box[]}} Box The root has depth 0, and no function.
 */

/** The nodes of a stack in the order in which the graph goes through them. @param {Stack} stack */
function nodesOf(stack) {
  const isBottomUp = view.direction === "up";
  const nodes = [isBottomUp ? blamedNode(stack.node) : stack.node];
  for (let node = parentOf(nodes[0]); node; node = parentOf(node)) nodes.push(node);
  return isBottomUp ? nodes : nodes.reverse();
}

/** For each node, a number that is the same if the functions from the root to it are. 0 means not yet known. */
const pathNumbers = new Uint32Array(code.nodes.length / 2);

/** @type {Map<number, number>} */
const pathNumbersByStep = new Map();

/** @param {number} node @returns {number} */
function pathNumber(node) {
  if (node === 0 || pathNumbers[node]) return pathNumbers[node];
  const step = pathNumber(parentOf(node)) * code.functions.length + placeOf(node).functionId;
  return (pathNumbers[node] = entryOf(pathNumbersByStep, step, () => pathNumbersByStep.size + 1));
}

/** Stacks that differ only in their lines, or in their side, share a path. */
const shownPaths = derived(["window", "direction"], () => {
  /** @type {Map<number, Path>} */
  const paths = new Map();
  for (const stack of shownProfile()?.stacks ?? []) {
    const make = () => ({ functions: nodesOf(stack).map((node) => placeOf(node).functionId), stacks: [] });
    entryOf(paths, pathNumber(view.direction === "up" ? blamedNode(stack.node) : stack.node), make).stacks.push(stack);
  }
  return [...paths.values()];
});

/** @param {?Box} parent @param {number} functionId @returns {Box} */
const newBox = (parent, functionId) => ({ functionId, parent, depth: parent ? parent.depth + 1 : 0, paths: [], base: 0, head: 0, width: 0 });

/** @param {Box} box @param {WeighedPath} weighed */
function addToBox(box, weighed) {
  box.paths.push(weighed);
  box.base += weighed.base;
  box.head += weighed.head;
  box.width += weighed.width;
}

/** A path is as wide as its larger side, so that what has gone is still drawn. A negative figure has no width. */
const rootBox = derived(["window", "direction", "weight", "width"], () => {
  const root = newBox(null, -1);
  const weight = shownWeight();
  const showsChange = isComparison && view.width === "change";
  for (const path of shownPaths()) {
    const [base, head] = sumBySide(path.stacks, weight);
    addToBox(root, { path, base, head, width: showsChange ? Math.abs(difference(base, head)) : Math.max(0, base, head) });
  }
  return root;
});

/** Widest first. @param {Box} box */
function childrenOf(box) {
  if (box.children) return box.children;
  /** @type {Map<number, Box>} */
  const children = new Map();
  for (const weighed of box.paths) {
    const functionId = weighed.path.functions[box.depth];
    if (functionId !== undefined) addToBox(entryOf(children, functionId, () => newBox(box, functionId)), weighed);
  }
  return (box.children = [...children.values()].sort((a, b) => b.width - a.width));
}

/** The box that fills the graph: as far along view.zoom as there is anything to draw. */
function zoomedBox() {
  let box = rootBox();
  for (const step of view.zoom.split(".")) {
    const child = childrenOf(box).find((each) => functionKeys[each.functionId] === step && each.width > 0);
    if (!child) break;
    box = child;
  }
  return box;
}

/** The value of view.zoom for a box. @param {Box} box @returns {string} */
const zoomOf = (box) => (box.parent ? `${zoomOf(box.parent)}${box.depth > 1 ? "." : ""}${functionKeys[box.functionId]}` : "");

/** @param {Box} box */
const stacksOf = (box) => box.paths.flatMap(({ path }) => path.stacks);

/** @param {Box} box */
const boxName = (box) => code.functions[box.functionId] ?? "all";

/** The node of one of a box's stacks that the box stands for. @param {Box} box @param {Stack} stack */
const nodeIn = (box, stack) => nodesOf(stack)[box.depth - 1];

/** For each function, whether the search finds it. */
const foundFunctions = derived(["search"], () => {
  const wanted = view.search.toLowerCase();
  return code.functions.map((name) => wanted !== "" && name.toLowerCase().includes(wanted));
});
