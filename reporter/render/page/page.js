// @ts-check
"use strict";

/** @typedef {[number, string, number, number, number, number]} NodeRow */
/** @typedef {{name: string, tone: string, cells: [string, number][], details: string, flame: ?NodeRow[]}} Row */
/** @typedef {{name: string, parent: ?Box, children: Box[], depth: number, base: number, head: number, width: number}} Box */

const ROWS_SHOWN = 1000;
const BOX_HEIGHT = 20;
const LEAST_LABELLED_WIDTH = 30;
const HINT = "Click a box to zoom in, and press Escape to zoom out.";

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {{title: string, subtitle: string, tone: string, output?: string, notes: string[], columns: string[], differential?: boolean, rows: Row[]}} */
const report = JSON.parse(element("data").textContent ?? "");

/** @type {{row: ?Row, boxes: Box[], zoom: ?Box}} */
const view = { row: null, boxes: [], zoom: null };

/**
 * Every piece of the report's text goes through here, and so is never read as markup.
 * @param {Element} parent @param {string} tag @param {string} text @param {string} className
 */
function add(parent, tag, text = "", className = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  child.className = className;
  return child;
}

/** @param {HTMLElement} target @param {() => void} action */
function onActivate(target, action) {
  target.tabIndex = 0;
  target.onclick = action;
  target.addEventListener("keydown", (event) => event.key === "Enter" && action());
}

/** @param {number} value */
const number = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: Number.isInteger(value) ? 21 : 9 });

/** Figures scaled to head's ops are not whole, and leave rounding errors. @param {Box} box */
const changeOf = (box) => (Math.abs(box.head - box.base) < 1e-9 ? 0 : box.head - box.base);

/** @param {number} value */
const signed = (value) => `${value > 0 ? "+" : ""}${number(value)}`;

/** @param {Box} box */
function describe(box) {
  const unit = element("weight").value === "bytes" ? "bytes" : "allocations";
  const change = changeOf(box);
  if (!report.differential || change === 0) return `${box.name}: ${number(box.head)} ${unit}`;
  return `${box.name}: ${number(box.base)} \u2192 ${number(box.head)} ${unit} (${signed(change)})`;
}

/** Each box is as wide as its callees and its own share, so that what has gone is still drawn. @param {NodeRow[]} rows */
function buildBoxes(rows) {
  const at = element("weight").value === "bytes" ? 4 : 2;
  /** @type {Box[]} */
  const boxes = [];
  for (const row of rows) {
    const parent = boxes[row[0]] ?? null;
    const depth = parent ? parent.depth + 1 : 0;
    const box = { name: row[1], parent, children: [], depth, base: Number(row[at]), head: Number(row[at + 1]), width: 0 };
    parent?.children.push(box);
    boxes.push(box);
  }
  for (const box of [...boxes].reverse()) {
    box.children.sort((a, b) => a.name.localeCompare(b.name));
    const base = box.children.reduce((rest, child) => rest - child.base, box.base);
    const head = box.children.reduce((rest, child) => rest - child.head, box.head);
    const own = element("width").value === "change" ? Math.abs(head - base) : Math.max(base, head);
    box.width = box.children.reduce((sum, child) => sum + child.width, own);
  }
  return boxes;
}

/** @param {Box} box @param {number} largestChange */
function tint(box, largestChange) {
  if (!report.differential) {
    const hash = [...box.name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 9973, 0);
    return `hsl(${12 + (hash % 40)} 80% var(--warm))`;
  }
  const change = changeOf(box);
  const strength = change === 0 ? 0 : 0.3 + (0.7 * Math.abs(change)) / largestChange;
  return `hsl(var(${change > 0 ? "--more" : "--less"}) / ${strength})`;
}

/** @param {Box} box */
function isFound(box) {
  const wanted = element("search").value.toLowerCase();
  return wanted !== "" && box.name.toLowerCase().includes(wanted);
}

/** @param {Box} box @returns {number} */
const foundWidth = (box) => (isFound(box) ? box.width : box.children.reduce((sum, child) => sum + foundWidth(child), 0));

/** @param {Box} zoom */
function drawFlame(zoom) {
  const flame = element("flame");
  const root = view.boxes[0];
  const largestChange = view.boxes.reduce((most, box) => Math.max(most, Math.abs(box.head - box.base)), 0);
  const pixels = flame.clientWidth;
  const hadFocus = flame.contains(document.activeElement);
  let deepest = zoom.depth;
  view.zoom = zoom;
  flame.replaceChildren();
  element("hover").textContent = HINT;

  /** @param {Box} box @param {number} left @param {number} share */
  function draw(box, left, share) {
    const drawn = add(flame, "div", box.name, "box");
    drawn.classList.toggle("above", box.depth < zoom.depth);
    drawn.classList.toggle("found", isFound(box));
    drawn.classList.toggle("narrow", share * pixels < LEAST_LABELLED_WIDTH);
    if (report.differential && changeOf(box) !== 0) drawn.dataset.change = signed(changeOf(box));
    Object.assign(drawn.style, { left: `${100 * left}%`, width: `${100 * share}%`, top: `${box.depth * BOX_HEIGHT}px` });
    drawn.style.setProperty("--tint", tint(box, largestChange));
    drawn.title = describe(box);
    drawn.onmouseenter = drawn.onfocus = () => (element("hover").textContent = drawn.title);
    onActivate(drawn, () => drawFlame(box));
    if (box === zoom && hadFocus) drawn.focus({ preventScroll: true });
    deepest = Math.max(deepest, box.depth);
  }
  /** @param {Box} box @param {number} left */
  function drawTree(box, left) {
    draw(box, left, zoom.width > 0 ? box.width / zoom.width : 1);
    for (const child of box.children) {
      if (child.width > zoom.width / 2000) drawTree(child, left);
      left += child.width / zoom.width;
    }
  }
  /** @param {?Box} box */
  function drawCallers(box) {
    if (!box) return;
    drawCallers(box.parent);
    draw(box, 0, 1);
  }
  drawCallers(zoom.parent);
  drawTree(zoom, 0);
  flame.style.height = `${(deepest + 1) * BOX_HEIGHT}px`;
  element("reset").disabled = zoom === root;
  const share = root.width > 0 ? (100 * foundWidth(root)) / root.width : 0;
  element("matched").textContent = element("search").value ? `${share.toFixed(1)}% matched` : "";
}

/** @param {Row} row */
function showWindow(row) {
  view.row = row;
  element("window").hidden = false;
  element("window-name").textContent = row.name;
  element("details").textContent = row.details;
  element("details").hidden = !row.details;
  element("graph").hidden = !row.flame;
  element("no-stacks").hidden = Boolean(row.flame);
  if (row.flame) {
    view.boxes = buildBoxes(row.flame);
    drawFlame(view.boxes[0]);
  }
}

function drawTable() {
  const body = /** @type {Element} */ (document.querySelector("#windows tbody"));
  const wanted = element("window-filter").value.toLowerCase();
  const rows = report.rows.filter((row) => row.name.toLowerCase().includes(wanted));
  body.replaceChildren();
  for (const row of rows.slice(0, ROWS_SHOWN)) {
    const line = add(body, "tr", "", row.tone);
    for (const text of [row.name, ...row.cells.map((cell) => cell[0].replace("->", "\u2192"))]) add(line, "td", text);
    if (row === view.row) line.setAttribute("aria-current", "true");
    onActivate(line, () => {
      body.querySelector("[aria-current]")?.removeAttribute("aria-current");
      line.setAttribute("aria-current", "true");
      showWindow(row);
    });
  }
  const more = rows.length - ROWS_SHOWN;
  element("more").textContent = more > 0 ? `${number(more)} more windows: sort or filter to reach them.` : "";
}

/** @param {HTMLElement} heading @param {number} column */
function sortBy(heading, column) {
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : column === 0;
  document.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const names = new Intl.Collator("en", { numeric: true });
  /** @type {(a: Row, b: Row) => number} */
  const order = (a, b) => (column === 0 ? names.compare(a.name, b.name) : a.cells[column - 1][1] - b.cells[column - 1][1]);
  report.rows.sort((a, b) => (ascending ? order(a, b) : order(b, a)));
  drawTable();
}

function start() {
  const settings = document.documentElement.dataset;
  settings.theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  element("theme").onclick = () => (settings.theme = settings.theme === "dark" ? "light" : "dark");

  document.title = `${report.title}: ${report.subtitle}`;
  element("title").textContent = report.title;
  element("title").className = report.tone;
  element("subtitle").textContent = report.subtitle;
  element("output").textContent = report.output ?? "";
  element("output").hidden = !report.output;
  for (const note of report.notes) add(element("notes"), "li", note);
  if (report.rows.length === 0) return;

  report.columns.forEach((name, column) => {
    const heading = add(/** @type {Element} */ (document.querySelector("#windows thead tr")), "th");
    add(heading, "button", name);
    heading.onclick = () => sortBy(heading, column);
  });
  element("list").hidden = false;
  element("window-filter").hidden = report.rows.length <= 12;
  element("width-choice").hidden = element("legend").hidden = !report.differential;
  element("window-filter").oninput = drawTable;
  element("weight").onchange = element("width").onchange = () => view.row && showWindow(view.row);
  element("search").oninput = () => view.zoom && drawFlame(view.zoom);
  window.onresize = () => view.zoom && drawFlame(view.zoom);
  element("flame").addEventListener("keydown", (event) => event.key === "Escape" && drawFlame(view.boxes[0]));
  element("reset").onclick = () => drawFlame(view.boxes[0]);
  showWindow(report.rows[0]);
  drawTable();
}

start();
