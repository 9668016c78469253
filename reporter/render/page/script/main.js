// The head of the page, the theme and the keys that work everywhere. This file starts the others.
// @ts-check

function drawHeader() {
  document.title = `${report.title}: ${report.subtitle}`;
  element("title").textContent = report.title;
  element("title").className = report.tone;
  element("subtitle").textContent = report.subtitle;
  setText("total-change", report.totals ?? "");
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
  const { heldFiles = [] } = report;
  element("held").hidden = heldFiles.length === 0;
  select("#held summary").textContent = `List the ${counted(heldFiles.length, "held test file")}`;
  select("#held pre").textContent = heldFiles.join("\n");
}

/** Shows what has been accepted, and the lines that would accept the rest. */
function drawAcceptance() {
  const { accepted = "", accepting } = report;
  setText("accepted", accepted.trimEnd());
  element("accepting").hidden = !accepting;
  if (!accepting) return;
  element("accept-how").textContent = accepting.how;
  element("accept-lines").textContent = accepting.lines;
  element("copy").onclick = () => {
    // Where the browser refuses the clipboard, the lines are left selected for the reader to copy.
    getSelection()?.selectAllChildren(element("accept-lines"));
    navigator.clipboard?.writeText(accepting.lines).then(() => setText("copy", "Copied"), () => {});
  };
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

function startProfile() {
  startAdvice();
  startWindows();
  watch(["window", "table"], drawHeap);
  startFlame();
  startSites();
  document.onkeydown = onKey;
  onResize(element("window"), () => [drawHeap, drawFlame].forEach((draw) => draw()));
}

function start() {
  startTheme();
  drawHeader();
  drawAcceptance();
  element("show-keys").hidden = report.windows.length === 0;
  if (report.history) startHistory(report.history);
  if (report.windows.length > 0) startProfile();
  startView();
}

start();
