// The head of the page, the theme and the keys that work everywhere. This file starts the others.
// @ts-check

/** @param {string} commit */
const shortCommit = (commit) => commit.replace(/^([0-9a-f]{12})[0-9a-f]+/, "$1");

function drawHeader() {
  document.title = `${report.title}: ${report.subtitle}`;
  element("title").textContent = report.title;
  element("title").className = report.tone;
  element("subtitle").textContent = report.subtitle;
  setText("output", report.output ?? "");
  setText("commits", report.commits?.map((commit, side) => `${SIDE_NAMES[side]} ${shortCommit(commit)}`).join(" \u2192 ") ?? "");
  if (report.firstRise) {
    setText("first-rise", "The first rise is at ");
    add(element("first-rise"), "code", shortCommit(report.firstRise.commit)).title = report.firstRise.commit;
    element("first-rise").append(" ");
    add(element("first-rise"), "strong", report.firstRise.subject);
  }
  element("notes").hidden = report.notes.length === 0;
  for (const note of report.notes) add(element("notes"), "li", note);
}

function startTheme() {
  const settings = document.documentElement.dataset;
  const preference = matchMedia("(prefers-color-scheme: dark)");
  preference.onchange = () => (settings.theme = preference.matches ? "dark" : "light");
  settings.theme = preference.matches ? "dark" : "light";
  element("theme").onclick = () => (settings.theme = settings.theme === "dark" ? "light" : "dark");
}

/** @type {Record<string, () => void>} */
const KEY_ACTIONS = {
  "/": () => element("window-filter").focus(),
  j: () => moveInList(1),
  k: () => moveInList(-1),
  f: () => element("search").focus(),
  b: () => changeView({ direction: view.direction ? "" : "up", zoom: "" }),
  t: () => element("theme").click(),
  Escape: resetZoom,
  "?": () => element("show-keys").click(),
  ...Object.fromEntries(WEIGHTS.map(({ key }, index) => [index + 1, () => changeView({ weight: key })])),
};

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = /** @type {HTMLInputElement} */ (event.target);
  // The browser itself uses Escape to close the list of keys.
  const isTaken = event.key === "Escape" ? element("keys").matches(":popover-open") : target.matches("input, select");
  if (isTaken || event.ctrlKey || event.metaKey || event.altKey || !(event.key in KEY_ACTIONS)) return;
  if (event.key !== "Escape") event.preventDefault();
  KEY_ACTIONS[event.key]();
}

function start() {
  startTheme();
  drawHeader();
  element("show-keys").hidden = report.windows.length === 0;
  if (report.windows.length === 0) return;
  startAdvice();
  startWindows();
  watch(["window", "table"], drawHeap);
  startFlame();
  startSites();
  startView();
  document.onkeydown = onKey;

  // The charts are drawn for their width, which a scroll bar can change as well as the browser's window.
  let width = element("window").clientWidth;
  new ResizeObserver(() => {
    if (width === element("window").clientWidth) return;
    width = element("window").clientWidth;
    requestAnimationFrame(() => [drawHeap, drawFlame].forEach((draw) => draw()));
  }).observe(element("window"));
}

start();
