// The state of the view. All of it is kept in the address, so that a link opens the same view.
// @ts-check

/** Every value is a string, and is left out of the address while it is empty. */
const view = {
  advice: "", // the number, from 1, of the cause or finding that was opened last
  commit: "", // in a history, the commit that was opened last
  window: "", // the name of the window that is shown
  filter: "", // words that the listed windows must have
  cause: "", // the number, from 1, of the cause whose windows are listed
  order: "", // the column that orders the list, after a "-" if it descends
  table: "", // set while the list shows all its columns
  weight: "",
  direction: "", // "up" for bottom-up
  width: "", // "change" if a box is as wide as its change
  zoom: "", // the keys of the functions on the way to the box that fills the graph, with dots between
  search: "", // text to find in the names of functions
  site: "", // the key of the site that is open, or of its function
  at: "", // the part of the page that the reader changed last, which a link scrolls to
};

/** @typedef {keyof typeof view} ViewKey */
const VIEW_KEYS = /** @type {ViewKey[]} */ (Object.keys(view));

/**
 * The parts that view.at can name, most specific first: the keys that each shows, and where it is on the page.
 * @type {{name: string, keys: ViewKey[], find: () => ?HTMLElement}[]}
 */
const PARTS = [
  { name: "sites", keys: ["site"], find: () => select(".site.open") ?? element("site-list") },
  { name: "graph", keys: ["zoom", "search", "weight", "direction", "width"], find: () => element("graph") },
  { name: "list", keys: ["cause", "filter", "order", "table"], find: () => element("list") },
  { name: "window", keys: ["window"], find: () => element("window") },
  { name: "advice", keys: ["advice"], find: () => element(`advice-${view.advice}`) },
  { name: "commit", keys: ["commit"], find: () => element(`commit-${view.commit}`) ?? element("commit-caveat") },
];

/** The first part that shows one of these keys, among those that have a value. @param {ViewKey[]} keys */
const partWith = (keys) => PARTS.find((part) => part.keys.some((key) => keys.includes(key) && view[key]));

/** A change to one of these keys is a step that the Back button undoes. @type {ViewKey[]} */
const STEP_KEYS = ["window", "zoom", "cause", "table"];

/** @type {{keys: ViewKey[], draw: () => void}[]} */
const watchers = [];

/** Calls `draw` at the start, and whenever one of the keys changes. @param {ViewKey[]} keys @param {() => void} draw */
function watch(keys, draw) {
  watchers.push({ keys, draw });
}

/** Returns the keys that changed. @param {Partial<typeof view>} changes */
function applyChanges(changes) {
  const changed = VIEW_KEYS.filter((key) => key in changes && changes[key] !== view[key]);
  Object.assign(view, changes);
  for (const { keys, draw } of watchers) if (keys.some((key) => changed.includes(key))) draw();
  return changed;
}

/** Changes the view and the address. @param {Partial<typeof view>} changes @param {boolean} mayBeStep */
function changeView(changes, mayBeStep = true) {
  const changed = applyChanges(changes);
  if (changed.length === 0) return;
  view.at = changes.at ?? partWith(changed)?.name ?? view.at;
  const address = `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
  const isStep = mayBeStep && STEP_KEYS.some((key) => changed.includes(key));
  try {
    history[isStep ? "pushState" : "replaceState"]("visited", "", address);
  } catch {
    // A sandboxed frame refuses, and so does Safari after many changes. The view itself has changed.
  }
}

function viewInAddress() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(VIEW_KEYS.map((key) => [key, parameters.get(key) ?? ""]));
}

/** Scrolls to what a link is about. If the window lacks that part, the window's own panel says why. */
function revealView() {
  const part = PARTS.find(({ name }) => name === view.at) ?? partWith(VIEW_KEYS);
  if (!part) return;
  const target = part.find();
  const fallback = element(view.table ? "list" : "window");
  (target?.offsetParent && shownWindow() >= 0 ? target : fallback).scrollIntoView();
}

function startView() {
  Object.assign(view, viewInAddress());
  for (const { draw } of watchers) draw();
  revealView();
  addEventListener("hashchange", () => {
    applyChanges(viewInAddress());
    // Back and Forward restore the scroll position by themselves.
    if (history.state !== "visited") revealView();
  });
}

/** Remembers the result of `compute` until one of the keys changes.
 * @template T @param {ViewKey[]} keys @param {() => T} compute @returns {() => T} */
function derived(keys, compute) {
  /** @type {?{inputs: string, result: T}} */
  let last = null;
  return () => {
    const inputs = JSON.stringify(keys.map((key) => view[key]));
    if (last?.inputs !== inputs) last = { inputs, result: compute() };
    return last.result;
  };
}

/** The index of the window that the page opens with: the sum of all, or else that of the first cause or finding. */
const FIRST_WINDOW = report.hasTotal ? 0 : (report.advice[0]?.windows[0]?.[0] ?? 0);

/** The index of the window that is shown, or -1 if the address names one that the report lacks. */
const shownWindow = derived(["window"], () => (view.window ? report.windows.findIndex(({ name }) => name === view.window) : FIRST_WINDOW));

const showsTotal = () => report.hasTotal === true && shownWindow() === 0;

const shownProfile = derived(["window"], () => (shownWindow() < 0 ? null : decodeProfile(shownWindow())));

/** The weight that was chosen, or allocations if the window lacks it. */
function shownWeight() {
  const weight = view.weight ? WEIGHTS.findIndex(({ key }) => key === view.weight) : report.weight;
  return shownProfile()?.hasWeight[weight] ? weight : ALLOCS;
}

/** @param {number} index @param {Partial<typeof view>} changes @param {boolean} mayBeStep */
function showWindow(index, changes = {}, mayBeStep = true) {
  changeView({ window: report.windows[index].name, zoom: "", site: "", at: "window", ...changes }, mayBeStep);
}
