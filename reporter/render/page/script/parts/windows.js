// The list of windows, and the figures of the one that is shown. Only the rows in sight are drawn.
// @ts-check

const ROW_HEIGHT = 30;
const ROWS_DRAWN = 80;
const COLUMNS = ["window", ...report.columns];
const NAME_ORDER = new Intl.Collator("en", { numeric: true });

const orderColumn = () => COLUMNS.indexOf(view.order.replace(/^-/, ""));

/** The cause or finding to whose windows the list is narrowed, if there is one. */
const listedAdvice = () => report.advice[Number(view.cause) - 1];

/** @param {number} index */
function passesSearch(index) {
  const { name, status } = report.windows[index];
  const text = `${name} ${status}`.toLowerCase();
  return view.filter.toLowerCase().split(/\s+/).every((word) => text.includes(word));
}

/** The indexes of the windows that pass the search, in the order that was chosen. */
const listedWindows = derived(["filter", "cause", "order"], () => {
  const all = report.windows;
  const found = (listedAdvice()?.windows.map(([index]) => index) ?? [...all.keys()]).filter(passesSearch);
  const column = orderColumn();
  const sign = view.order.startsWith("-") ? -1 : 1;
  if (column === 0) found.sort((a, b) => sign * NAME_ORDER.compare(all[a].name, all[b].name));
  if (column > 0) found.sort((a, b) => sign * (all[a].cells[column - 1][1] - all[b].cells[column - 1][1]));
  return report.hasTotal && found.includes(0) ? [0, ...found.filter((index) => index !== 0)] : found;
});

/** The sum of all the windows is listed first, but is not counted as one. @param {number[]} indexes */
const countWindows = (indexes) => indexes.length - Number(report.hasTotal === true && indexes.includes(0));

/** Splits "40 -> 85  (+45)" into its figures and its change. @param {Cell} cell */
function partsOf([text]) {
  const [figures, change = ""] = text.replace("->", "\u2192").split(/ +\(|\)/);
  return { figures, change };
}

/** @param {Element} body @param {number} index @param {number} position */
function addWindowRow(body, index, position) {
  const { name, status, tone, cells } = report.windows[index];
  const row = add(body, "tr");
  row.id = `window-${index}`;
  row.title = [name, status].filter(Boolean).join(": ");
  row.setAttribute("aria-rowindex", String(position + 2));
  row.setAttribute("aria-selected", String(index === shownWindow()));
  row.onclick = () => showWindow(index, { table: "" });
  add(add(row, "td", "", `name dot-${tone}`), "bdi", name);
  // Beside the graphs there is room for one figure: the one that orders the list, or else the allocations.
  const shown = view.table ? cells : [cells[orderColumn() > 0 ? orderColumn() - 1 : 1]];
  for (const cell of shown) {
    const { figures, change } = partsOf(cell);
    const target = add(row, "td", view.table || !change ? `${figures} `.trimEnd() : "", "figure");
    // Among changes, a figure that is the same on both sides must not be taken for one.
    if (!view.table && !change && report.kind !== "listing") target.classList.add("zero");
    if (change) add(target, "span", view.table ? ` (${change})` : change, cell[2]);
  }
  if (view.table && report.kind !== "listing") add(row, "td", status, tone);
}

function drawWindowRows() {
  const listed = listedWindows();
  const body = select("#windows tbody");
  const inSight = Math.floor(element("window-scroller").scrollTop / ROW_HEIGHT);
  const first = Math.max(0, Math.min(inSight - ROWS_DRAWN / 8, listed.length - ROWS_DRAWN));
  const drawn = listed.slice(first, first + ROWS_DRAWN);
  body.replaceChildren();
  body.style.setProperty("--above", `${first * ROW_HEIGHT}px`);
  body.style.setProperty("--below", `${(listed.length - first - drawn.length) * ROW_HEIGHT}px`);
  drawn.forEach((index, nth) => addWindowRow(body, index, first + nth));
  element("windows").setAttribute("aria-rowcount", String(listed.length + 1));
  element("windows").setAttribute("aria-activedescendant", `window-${shownWindow()}`);
}

function drawWindowHeadings() {
  const row = select("#windows thead tr");
  refill(row, () => {
    COLUMNS.forEach((name, column) => {
      const heading = add(row, "th", "", column > 0 ? "figure" : "");
      const [first, second] = column === 0 ? [name, `-${name}`] : [`-${name}`, name];
      addButton(heading, name, "plain", () => changeView({ order: view.order === first ? second : first })).dataset.key = name;
      if (column === orderColumn()) heading.setAttribute("aria-sort", view.order === name ? "ascending" : "descending");
    });
    if (report.kind !== "listing") add(row, "th", "status");
  });
}

/** Scrolls just far enough to have the shown window in sight, or to the top if it is not listed. */
function revealShownWindow() {
  const scroller = element("window-scroller");
  drawWindowRows();
  const top = listedWindows().indexOf(shownWindow()) * ROW_HEIGHT;
  const room = scroller.clientHeight - select("#windows thead").offsetHeight - ROW_HEIGHT;
  scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top - room));
  drawWindowRows();
}

/** Says what narrows the list, and what it hides from a search. */
function drawListScope() {
  const advice = listedAdvice();
  const listed = listedWindows().length;
  const hidden = advice ? countWindows([...report.windows.keys()].filter(passesSearch)) - listed : 0;
  const scope = advice ? `Only the windows of ${nameOf(places[advice.chain[0]])} are listed.` : "";
  const outcome = view.filter && hidden ? `The search finds ${counted(hidden, "other")}.` : listed === 0 ? "No window matches the search." : "";
  setText("list-scope", `${scope} ${outcome}`.trim());
  if (!advice) return;
  element("list-scope").append(" ");
  addButton(element("list-scope"), "List all", "link", () => {
    changeView({ cause: "" });
    element("windows").focus({ preventScroll: true });
  });
}

function drawWindowList() {
  const [listed, all] = [listedWindows(), [...report.windows.keys()]].map(countWindows);
  element("main").classList.toggle("as-table", Boolean(view.table));
  element("all-figures").setAttribute("aria-pressed", String(Boolean(view.table)));
  element("window-count").textContent = `${listed < all ? `${number(listed)} of ` : ""}${counted(all, "window")}`;
  drawListScope();
  field("window-filter").value = view.filter;
  /** @type {HTMLSelectElement} */ (element("window-order")).selectedIndex = orderColumn() + 1;
  drawWindowHeadings();
  element("window-scroller").scrollTop = 0;
  drawWindowRows();
}

/** Shows the window so many rows further down the list. This is no step for the Back button. @param {number} rows */
function moveInList(rows) {
  const listed = listedWindows();
  const position = listed.indexOf(shownWindow());
  if (listed.length > 0) showWindow(listed[position < 0 ? 0 : Math.max(0, Math.min(listed.length - 1, position + rows))], {}, false);
}

/** The window that the search names in full, with or without a prefix such as "test:", or else the first listed. */
function bestMatch() {
  const typed = view.filter.trim();
  /** @type {((name: string) => boolean)[]} */
  const tests = [
    (name) => name === typed,
    (name) => name.replace(/^\w+:/, "") === typed,
    (name) => [name, name.replace(/^\w+:/, "")].some((each) => each.toLowerCase() === typed.toLowerCase()),
  ];
  const named = tests.map((test) => report.windows.findIndex(({ name }) => test(name))).find((index) => index >= 0);
  return named ?? listedWindows()[0];
}

/** @param {KeyboardEvent} event */
function onSearchKey(event) {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  const index = event.key === "Enter" ? bestMatch() : listedWindows()[0];
  if (index === undefined) return;
  showWindow(index, listedWindows().includes(index) ? {} : { cause: "" });
  element("windows").focus({ preventScroll: true });
}

/** @param {KeyboardEvent} event */
function onListKey(event) {
  const rows = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity }[event.key];
  if (event.key === "Enter" && event.target === element("windows")) changeView({ table: "" });
  if (!rows) return;
  event.preventDefault();
  moveInList(rows);
}

function drawFigures() {
  element("window-panel").hidden = shownWindow() < 0;
  element("no-window").hidden = shownWindow() >= 0;
  element("no-window-name").textContent = view.window;
  if (shownWindow() < 0) return;
  const { name, status, tone, cells, details, processes } = report.windows[shownWindow()];
  const peakScope = report.columns.includes("peak") ? " The peak is not a sum, but the highest that one of them reached." : "";
  setText("window-caveat", processes > 1 ? `These figures are summed over ${number(processes)} processes.${peakScope}` : "");
  element("window-name").textContent = name;
  setText("window-status", status);
  element("window-status").className = `badge ${tone}`;
  element("figures").replaceChildren();
  cells.forEach((cell, column) => {
    if (showsTotal() && (cell[0] === "-" || report.columns[column] === "ops")) return;
    const { figures, change } = partsOf(cell);
    const tile = add(element("figures"), "div");
    add(tile, "dt", report.columns[column]);
    add(tile, "dd", change || figures, `large ${cell[2] ?? ""}`);
    if (change) add(tile, "dd", figures, "hint");
  });
  element("details").textContent = details.replace(/^ {2}/gm, "");
  element("explanation").hidden = !details;
  if (status === "not measured") element("explanation").setAttribute("open", "");
  setText("missing", status === "not measured" ? "" : whatIsMissing(shownProfile()));
}

/** @param {?Profile} profile */
function whatIsMissing(profile) {
  if (!profile) return "This window has no stacks. Record with --stacks=live to see its heap over time, its flame graph and its sites.";
  if (profile.isReduced) return "To keep the page small, this window's callers and heap were left out. Write the page with --filter to see them.";
  if (!profile.hasWeight[TEMPORARY]) return "Record again with --stacks=live to see the heap over time, the peak by site and temporary blocks.";
  return profile.hasWeight[PEAK] || showsTotal() ? "" : "This window has no peak by site, and so no heap over time.";
}

function startWindows() {
  element("main").hidden = false;
  element("list").hidden = report.windows.length === 1;
  select("#explanation summary").textContent = report.kind === "listing" ? "Processes and threads" : "What changed, as in the text report";
  element("explanation").toggleAttribute("open", report.advice.length === 0 && report.kind !== "listing");
  add(element("window-order"), "option", report.kind === "listing" ? "as listed" : "worst first").setAttribute("value", "");
  for (const name of COLUMNS) {
    const isName = name === COLUMNS[0];
    add(element("window-order"), "option", `by ${isName ? "name" : name}`).setAttribute("value", isName ? name : `-${name}`);
  }
  element("window-order").onchange = () => changeView({ order: field("window-order").value });
  element("window-filter").oninput = () => changeView({ filter: field("window-filter").value });
  element("window-filter").onkeydown = onSearchKey;
  element("all-figures").onclick = () => changeView({ table: view.table || report.windows.length === 1 ? "" : "1" });
  element("first-window").textContent = `Show ${report.windows[FIRST_WINDOW].name}`;
  element("first-window").onclick = () => {
    showWindow(FIRST_WINDOW);
    goTo(element("window"));
  };
  element("windows").onkeydown = onListKey;
  element("window-scroller").onscroll = drawWindowRows;
  watch(["filter", "cause", "order", "table"], drawWindowList);
  watch(["window", "table", "cause"], revealShownWindow);
  watch(["window"], drawFigures);
}
