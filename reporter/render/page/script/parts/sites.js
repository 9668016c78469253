// The table of sites. It follows the flame graph's weight and zoom, and a site opens to show its source.
// @ts-check

const SITES_AT_FIRST = 15;
const SITES_ADDED = 200;
const HEAVIEST_SHOWN = 5;
const FIGURE_LABELS = [...WEIGHTS.map(({ label }) => label), "Reallocs"];

/** @typedef {WeighedLine & {key: string}} Site */

/** @param {Stack[]} stacks @returns {Site[]} */
const sitesOf = (stacks) => linesOf(stacks, ({ site }) => site).map((line) => ({ ...line, key: siteKey(line.place, line.side) }));

const shownSites = derived(["window", "weight", "direction", "width", "zoom"], () => (shownProfile() ? sitesOf(stacksOf(zoomedBox())) : []));

/** The key of a function stands for the first of its sites. @param {string} wanted */
const findSite = (wanted) => shownSites().find(({ key }) => key === wanted || key.startsWith(`${wanted}_`));

/** @param {Stack[]} stacks */
function sizesText(stacks) {
  const allocating = stacks.filter(({ figures }) => figures[ALLOCS] > 0);
  if (allocating.length === 0 || allocating[0].node === 0) return "";
  const smallest = allocating.reduce((least, stack) => Math.min(least, stack.smallest), Infinity);
  const largest = allocating.reduce((most, stack) => Math.max(most, stack.largest), 0);
  return smallest === largest ? `Each block is ${number(largest)} B.` : `Blocks are ${number(smallest)} to ${number(largest)} B.`;
}

/** The figures that the window has, as indexes into a stack's. */
function shownFigures() {
  const { hasWeight } = /** @type {Profile} */ (shownProfile());
  return [...FIGURE_LABELS.keys()].filter((figure) => hasWeight[figure === REALLOCS ? TEMPORARY : figure]);
}

/** @param {Element} parent @param {Site} site @param {number} figure */
function addSiteFigure(parent, site, figure) {
  const [base, head] = sumBySide(site.stacks, figure);
  const change = isComparison ? difference(base, head) : 0;
  add(parent, "span", number(head), head ? "" : "zero");
  if (change) add(parent, "span", ` ${signed(change)}`, `change ${toneOf(change)}`);
}

/** @param {Element} body @param {Site} site */
function addSiteDetails(body, site) {
  const stack = leadingStack(site);
  const cell = add(add(body, "tr", "", "site-details"), "td");
  cell.setAttribute("colspan", String(1 + shownFigures().length));
  // A narrow screen has only one column of figures, so the others are given here.
  const figures = add(cell, "p", "", "narrow-only");
  for (const figure of shownFigures()) addSiteFigure(add(figures, "span", `${FIGURE_LABELS[figure]} `), site, figure);
  const own = site.stacks.filter(({ side }) => side === stack.side);
  const operation = code.operations[stack.node];
  const line = add(cell, "p", `${sizesText(own)} ${operation ? `The stack below allocates through ${operation}. ` : ""}`);
  addButton(line, "Show all callers in the graph", "link", () => {
    changeView({ direction: "up", zoom: functionKeys[site.place.functionId], at: "graph" });
    goTo(element("graph"), select('.box[data-key="zoom"]') ?? element("search"));
  }).dataset.key = "callers";
  const leader = isComparison && site.rank > 0 ? "most changed" : "heaviest";
  const heading = own.length > 1 ? `The ${leader} of ${number(own.length)} stacks` : "The stack";
  addSourceAndCallers(cell, chainOf(blamedNode(stack.node)), heading, (parent) => addWeighedSource(parent, [site]));
}

/** @param {Element} body @param {Site} site @param {number} largest @param {boolean} isOpen */
function addSiteRow(body, site, largest, isOpen) {
  const row = add(body, "tr", "", isOpen ? "site open" : "site");
  row.onclick = () => changeView({ site: isOpen ? "" : site.key });
  const button = add(add(row, "td", "", "name"), "button", "", "plain place");
  button.dataset.key = site.key;
  button.title = `${nameOf(site.place)} ${whereIs(site.place)}`;
  button.setAttribute("aria-expanded", String(isOpen));
  addPlace(button, site.place);
  if (site.side === BASE) add(button, "span", " in base", "hint");
  for (const figure of shownFigures()) {
    const cell = add(row, "td", "", figure === shownWeight() ? "figure chosen" : "figure");
    if (figure === shownWeight()) cell.style.setProperty("--share", percentage(Math.max(0, site.rank), largest));
    addSiteFigure(cell, site, figure);
  }
  if (isOpen) addSiteDetails(body, site);
}

function drawSiteHeadings() {
  const head = select("#sites thead");
  refill(head, () => {
    const row = add(head, "tr");
    add(row, "th", "Site");
    for (const figure of shownFigures()) {
      const heading = add(row, "th", figure === REALLOCS ? FIGURE_LABELS[figure] : "", "figure");
      if (figure === REALLOCS) continue;
      const { key, label, hint } = WEIGHTS[figure];
      const button = addButton(heading, label, "plain", () => changeView({ weight: key, at: "sites" }));
      Object.assign(button, { title: hint }).dataset.key = key;
      if (figure !== shownWeight()) continue;
      heading.setAttribute("aria-sort", "descending");
      heading.classList.add("chosen");
    }
  });
}

function siteScope() {
  const zoom = zoomedBox();
  const scope = zoom.parent ? [`only stacks through ${boxName(zoom)}`] : [];
  if (isComparison) scope.push(`head's figures, and the change from base${shownProfile()?.isScaled ? " at head's ops" : ""}`);
  if (heapScope()) scope.push("the peaks are those of the heap chart above, which covers only part of the window");
  return scope.join("; ");
}

let siteLimit = SITES_AT_FIRST;

function drawSites() {
  const sites = shownSites();
  element("site-list").hidden = sites.length === 0;
  if (sites.length === 0) return;
  element("site-scope").textContent = siteScope();
  drawSiteHeadings();
  const open = findSite(view.site);
  setText("site-caveat", view.site && !open ? "The site that the link names is not in this list." : "");
  const drawn = sites.filter((site, position) => position < siteLimit || site === open);
  const body = select("#sites tbody");
  refill(body, () => drawn.forEach((site) => addSiteRow(body, site, sites[0].rank, site === open)));
  const left = sites.length - drawn.length;
  setText("more-sites", left > 0 ? `Show ${left > SITES_ADDED ? `${SITES_ADDED} of ` : ""}${counted(left, "more site")}` : "");
}

/** Opens a site from elsewhere on the page, and brings it into sight. @param {string} key */
function openSite(key) {
  changeView({ site: key, zoom: "" });
  if (findSite(key)) goTo(select(".site.open"), select(".site.open button"));
}

/** The sum of all the windows opens with its heaviest lines, which the table would have below the screen. */
function drawHeaviestLines() {
  const profile = showsTotal() ? shownProfile() : null;
  const sites = profile ? sitesOf(profile.stacks).filter(({ rank }) => rank > 0) : [];
  const total = sumBySide(profile?.stacks ?? [], shownWeight())[HEAD];
  const body = select("#heaviest tbody");
  element("heaviest").hidden = sites.length === 0;
  select("#heaviest th.figure").textContent = WEIGHTS[shownWeight()].label;
  body.replaceChildren();
  for (const { key, place, rank } of sites.slice(0, HEAVIEST_SHOWN)) {
    const row = add(body, "tr");
    addPlace(addButton(add(row, "td", "", "name"), "", "plain place", () => openSite(key)), place);
    add(row, "td", number(rank), "figure");
    add(row, "td", percentage(rank, total), "figure hint");
  }
}

function startSites() {
  element("more-sites").onclick = () => {
    const firstAdded = siteLimit;
    siteLimit += SITES_ADDED;
    drawSites();
    /** @type {HTMLElement} */ (document.querySelectorAll(".site button")[firstAdded]).focus();
  };
  watch(["window", "weight"], drawHeaviestLines);
  watch(["window"], () => (siteLimit = SITES_AT_FIRST));
  watch(["window", "weight", "direction", "width", "zoom", "site"], drawSites);
}
