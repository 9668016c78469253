// Draws the flame graph and its controls.
// @ts-check

const BOX_HEIGHT = 20;
const LEAST_BOX_WIDTH = 2;
const LEAST_LABELLED_WIDTH = 28;
const FLAME_HINT = "Choose a box to zoom in and see its source.";

/** @type {Map<Element, Box>} */
const drawnBoxes = new Map();

/** @param {Box} box */
function describeBox(box) {
  const weight = shownWeight();
  const change = difference(box.base, box.head);
  const amount = amountText(box.head, weight);
  if (!isComparison) return `${boxName(box)}: ${amount} (${percentage(box.width, rootBox().width)})`;
  return `${boxName(box)}: ${change ? `${number(box.base)} \u2192 ${amount} (${signed(change)})` : amount}`;
}

/** A comparison is tinted by change. Otherwise a function keeps one hue, and library code is grey.
 * @param {Box} box @param {number} largestChange */
function tintOf(box, largestChange) {
  if (isComparison) {
    const change = difference(box.base, box.head);
    const strength = change === 0 ? 0 : 0.25 + 0.75 * Math.sqrt(Math.abs(change) / largestChange);
    return `hsl(var(${change > 0 ? "--more" : "--less"}) / ${strength})`;
  }
  if (!box.parent || placeOf(nodeIn(box, box.paths[0].path.stacks[0])).isWrapper) return "transparent";
  return `hsl(${14 + (hashOf(boxName(box)) % 34)} var(--warm))`;
}

/** The boxes to draw, callers first, with their left edges and widths as shares of the graph. @param {Box} zoom @param {number} pixels */
function layOutBoxes(zoom, pixels) {
  /** @type {{box: Box, left: number, share: number}[]} */
  const laidOut = [];
  for (let box = zoom.parent; box; box = box.parent) laidOut.unshift({ box, left: 0, share: 1 });
  /** @param {Box} box @param {number} left */
  function layOut(box, left) {
    laidOut.push({ box, left, share: box.width / zoom.width });
    for (const child of childrenOf(box)) {
      if ((child.width / zoom.width) * pixels < LEAST_BOX_WIDTH) break;
      layOut(child, left);
      left += child.width / zoom.width;
    }
  }
  if (zoom.width > 0) layOut(zoom, 0);
  return laidOut;
}

/** @param {Box} zoom */
function drawBoxes(zoom) {
  const flame = element("flame");
  const pixels = element("flame-scroller").clientWidth;
  const laidOut = layOutBoxes(zoom, pixels);
  const largestChange = laidOut.reduce((most, { box }) => Math.max(most, Math.abs(box.head - box.base)), 0);
  drawnBoxes.clear();
  refill(flame, () => {
    for (const { box, left, share } of laidOut) {
      const drawn = add(flame, "div", share * pixels < LEAST_LABELLED_WIDTH ? "" : boxName(box), "box");
      drawn.classList.toggle("above", box.depth < zoom.depth);
      drawn.classList.toggle("found", foundFunctions()[box.functionId] === true);
      const change = isComparison ? difference(box.base, box.head) : 0;
      if (change && drawn.textContent) drawn.dataset.change = signed(change);
      drawn.style.cssText = `left: ${100 * left}%; width: ${100 * share}%; top: ${box.depth * BOX_HEIGHT}px; --tint: ${tintOf(box, largestChange)}`;
      drawn.tabIndex = box === zoom ? 0 : -1;
      drawn.role = "button";
      drawn.dataset.key = box === zoom ? "zoom" : "";
      drawnBoxes.set(drawn, box);
    }
  });
  const depth = laidOut.reduce((most, { box }) => Math.max(most, box.depth), 0);
  flame.style.height = `${(depth + 1) * BOX_HEIGHT}px`;
  if (laidOut.length > 0) return;
  const { unit } = WEIGHTS[shownWeight()];
  add(flame, "span", isComparison && view.width ? `No stack changed in ${unit}.` : `This window has no ${unit}.`, "hint");
}

function drawFlameControls() {
  const { hasWeight } = /** @type {Profile} */ (shownProfile());
  const weights = WEIGHTS.map(({ label, hint }, weight) => ({
    label,
    hint: hasWeight[weight] ? hint : `${hint}: not recorded for this window`,
    isDisabled: !hasWeight[weight],
  }));
  drawChoices("weight", weights, shownWeight(), (weight) => changeView({ weight: WEIGHTS[weight].key }));
  const directions = [
    { label: "Top-down", hint: "From main to the functions that allocate" },
    { label: "Bottom-up", hint: "From the functions that allocate to their callers" },
  ];
  drawChoices("direction", directions, Number(view.direction === "up"), (up) => changeView({ direction: up ? "up" : "", zoom: "" }));
  const widths = [
    { label: "All", hint: "A box is as wide as the larger of base and head" },
    { label: "Changes", hint: "A box is as wide as its change" },
  ];
  drawChoices("width", widths, Number(view.width === "change"), (change) => changeView({ width: change ? "change" : "" }));
  field("search").value = view.search;
}

/** @param {Box} zoom */
function matchedText(zoom) {
  if (!view.search) return "";
  const found = foundFunctions();
  const matched = zoom.paths.filter(({ path }) => path.functions.some((functionId) => found[functionId]));
  const share = percentage(matched.reduce((sum, { width }) => sum + width, 0), zoom.width);
  return `${share} ${zoom.parent ? "of the zoomed box " : ""}matched`;
}

/** Says where the graph is not what the reader would take it for. @param {Box} zoom */
function flameCaveat(zoom) {
  const { unit } = WEIGHTS[shownWeight()];
  const lack = isComparison && view.width ? `no change in ${unit}` : `no ${unit}`;
  if (zoomOf(zoom) !== view.zoom) return `The function that was zoomed to has ${lack} here, so the zoom stops short of it.`;
  return shownWeight() === PEAK ? heapScope() : "";
}

/** A deep box can be beyond the end of the graph's own scroll area. @param {Box} zoom */
function revealZoomedBox(zoom) {
  const scroller = element("flame-scroller");
  const top = zoom.depth * BOX_HEIGHT;
  if (top < scroller.scrollTop || top + 2 * BOX_HEIGHT > scroller.scrollTop + scroller.clientHeight) scroller.scrollTop = top - 2 * BOX_HEIGHT;
}

function drawFlame() {
  element("graph").hidden = !shownProfile();
  if (!shownProfile() || view.table) return;
  const zoom = zoomedBox();
  drawFlameControls();
  drawBoxes(zoom);
  revealZoomedBox(zoom);
  setText("flame-caveat", flameCaveat(zoom));
  field("reset").disabled = !view.zoom;
  element("matched").textContent = matchedText(zoom);
  element("hover").textContent = zoom.parent ? describeBox(zoom) : FLAME_HINT;
  element("zoom-source").replaceChildren();
  const hasSource = zoom.parent && placeOf(nodeIn(zoom, zoom.paths[0].path.stacks[0])).line > 0;
  if (hasSource) addWeighedSource(element("zoom-source"), linesOf(stacksOf(zoom), (stack) => placeOf(nodeIn(zoom, stack))));
}

/** The box that an arrow key leads to. @param {Box} from @param {string} key */
function neighbourOf(from, key) {
  const level = [...drawnBoxes.values()].filter(({ depth }) => depth === from.depth);
  const position = level.indexOf(from);
  const below = [...drawnBoxes.values()].find(({ parent }) => parent === from);
  return { ArrowUp: from.parent, ArrowDown: below, ArrowLeft: level[position - 1], ArrowRight: level[position + 1] }[key];
}

/** The open site is closed, because it may lie outside the box. @param {Box} box */
function zoomTo(box) {
  changeView({ zoom: zoomOf(box), site: "", at: "graph" });
  select('.box[data-key="zoom"]')?.focus();
}

/** The focus stays where it is, unless it was on the button that this disables. */
function resetZoom() {
  if (!view.zoom) return;
  if (document.activeElement === element("reset")) zoomTo(rootBox());
  else changeView({ zoom: "" });
}

function startFlame() {
  const flame = element("flame");
  /** @param {Event} event */
  const boxAt = (event) => drawnBoxes.get(/** @type {Element} */ (event.target));
  /** @param {Event} event */
  function describe(event) {
    const box = boxAt(event);
    if (box) element("hover").textContent = /** @type {HTMLElement} */ (event.target).title = describeBox(box);
  }
  flame.addEventListener("mouseover", describe);
  flame.addEventListener("focusin", describe);
  flame.onclick = (event) => {
    const box = boxAt(event);
    if (box) zoomTo(box);
  };
  flame.onkeydown = (event) => {
    const box = boxAt(event);
    if (!box || !/^(Arrow|Enter| )/.test(event.key)) return;
    event.preventDefault();
    if (!event.key.startsWith("Arrow")) return zoomTo(box);
    const next = neighbourOf(box, event.key);
    for (const [drawn, each] of drawnBoxes) if (each === next) /** @type {HTMLElement} */ (drawn).focus();
  };
  element("width").hidden = element("legend").hidden = !isComparison;
  element("search").oninput = () => changeView({ search: field("search").value });
  element("reset").onclick = resetZoom;
  watch(["window", "weight", "direction", "width", "zoom", "search", "table"], drawFlame);
}
