// The heap over time: a stacked chart for each side, on the same scales, and a cursor for the legend to read.
// @ts-check

const CHART = { height: 210, top: 22, right: 10, bottom: 22, left: 56 };
const COLOURS = 8;
const REST_COLOUR = "var(--band-rest)";
const PEAK_REACH = 8; // in pixels: a pointer this near the peak chooses it

/** @typedef {{place: ?Place, colour: string, held: number[][]}} Band What a site holds, by heap and by point. */

/** In a comparison a band is a whole function, which both sides have. @param {Place} place */
const bandKey = (place) => (isComparison ? functionKeys[place.functionId] : siteKey(place));

/** The largest sites of all the heaps, and then a band for the rest. */
const shownBands = derived(["window"], () => {
  const heaps = shownProfile()?.heaps ?? [];
  /** @type {Map<string, Band>} */
  const bySite = new Map();
  heaps.forEach((heap, nth) =>
    heap.places.forEach((place, column) => {
      const band = entryOf(bySite, bandKey(place), () => ({ place, colour: "", held: heaps.map(({ points }) => points.map(() => 0)) }));
      heap.points.forEach((point, at) => (band.held[nth][at] += point[2 + column]));
    }),
  );
  /** @param {Band} band */
  const most = (band) => Math.max(...band.held.flat());
  const bands = [...bySite.values()].sort((a, b) => most(b) - most(a)).slice(0, COLOURS);
  bands.forEach((band, index) => (band.colour = `var(--band-${index})`));
  const rest = heaps.map(({ points }, nth) => points.map((point, at) => bands.reduce((left, { held }) => left - held[nth][at], point[1])));
  return rest.flat().some(Boolean) ? [...bands, { place: null, colour: REST_COLOUR, held: rest }] : bands;
});

/** Round values from 0 up to `most`. @param {number} most @param {number} count */
function ticksUpTo(most, count) {
  const step = tickStep(most, count);
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, index) => index * step);
}

/** @typedef {{x: (bytes: number) => number, y: (held: number) => number, width: number, last: number, high: number}} Scales */

/** @param {Heap[]} heaps @param {number} width @returns {Scales} */
function scalesFor(heaps, width) {
  /** The sum of the bands on one side of zero, at every point. @param {(a: number, b: number) => number} clamp */
  const sums = (clamp) =>
    heaps.flatMap(({ points }, nth) => points.map((_, at) => shownBands().reduce((sum, { held }) => sum + clamp(0, held[nth][at]), 0)));
  const [high, low] = [Math.max(1, ...sums(Math.max)), Math.min(...sums(Math.min))];
  const last = Math.max(1, ...heaps.map(({ points }) => points[points.length - 1][0]));
  return {
    x: (bytes) => CHART.left + ((width - CHART.left - CHART.right) * bytes) / last,
    y: (held) => CHART.top + ((CHART.height - CHART.top - CHART.bottom) * (high - held)) / (high - low),
    width,
    last,
    high,
  };
}

/** @param {Element} chart @param {Scales} scales */
function addAxes(chart, { x, y, width, last, high }) {
  for (const held of ticksUpTo(high, 4)) {
    addShape(chart, "line", { class: "grid", x1: CHART.left, x2: width - CHART.right, y1: y(held), y2: y(held) });
    addShape(chart, "text", { x: CHART.left - 6, y: y(held) + 4, "text-anchor": "end" }, roundBytes(held));
  }
  for (const bytes of ticksUpTo(last, Math.floor(width / 90))) {
    const anchor = x(bytes) > width - 30 ? "end" : "middle";
    addShape(chart, "text", { x: x(bytes), y: CHART.height - 5, "text-anchor": anchor }, roundBytes(bytes));
  }
}

/** A site that has freed older blocks holds less than nothing, and is stacked downwards.
 * @param {Element} chart @param {Heap} heap @param {number} nth @param {Scales} scales */
function addBands(chart, { points }, nth, { x, y }) {
  /** @param {number[]} values */
  const outline = (values) => values.map((held, at) => `${x(points[at][0]).toFixed(1)},${y(held).toFixed(1)}`);
  for (const clamp of [Math.max, Math.min]) {
    let floor = points.map(() => 0);
    for (const { held, colour } of shownBands()) {
      const own = held[nth].map((bytes) => clamp(0, bytes));
      if (!own.some(Boolean)) continue;
      const ceiling = floor.map((below, at) => below + own[at]);
      addShape(chart, "polygon", { points: [...outline(ceiling), ...outline(floor).reverse()].join(" "), fill: colour });
      floor = ceiling;
    }
  }
  addShape(chart, "polyline", { class: "total", points: outline(points.map((point) => point[1])).join(" ") });
}

/** @param {Element} chart @param {Heap} heap @param {Scales} scales */
function addPeak(chart, heap, { x, y, width }) {
  const [bytes, held] = heap.points[heap.peak];
  const label = `${isComparison ? `${SIDE_NAMES[heap.side]} ` : ""}peak ${number(held)} B`;
  const halfLabel = 3.8 * label.length;
  const middle = Math.max(CHART.left + halfLabel, Math.min(width - halfLabel, x(bytes)));
  addShape(chart, "line", { class: "peak-line", x1: x(bytes), x2: x(bytes), y1: y(held), y2: y(0) });
  addShape(chart, "circle", { class: "peak-dot", cx: x(bytes), cy: y(held), r: 3.5 });
  addShape(chart, "text", { class: "peak", x: middle, y: y(held) - 8, "text-anchor": "middle" }, label);
}

/** The index of the point nearest to so many bytes allocated. @param {Heap} heap @param {number} bytes */
function nearestPoint({ points }, bytes) {
  return points.reduce((best, point, at) => (Math.abs(point[0] - bytes) < Math.abs(points[best][0] - bytes) ? at : best), 0);
}

/** Lets the pointer and the arrow keys choose the point that the legend reads. @param {Heap[]} heaps @param {Scales} scales */
function followCursor(heaps, { x, last }) {
  const charts = element("charts");
  const cursors = [...charts.children].map((chart) =>
    addShape(chart, "line", { class: "cursor", y1: CHART.top, y2: CHART.height - CHART.bottom, visibility: "hidden" }),
  );
  const leader = heaps[heaps.length - 1];
  let position = leader.peak;
  /** @param {?number[]} moments */
  function moveTo(moments) {
    position = moments ? moments[heaps.length - 1] : leader.peak;
    cursors.forEach((cursor, nth) => {
      cursor.setAttribute("visibility", moments ? "visible" : "hidden");
      if (moments) cursor.setAttribute("transform", `translate(${x(heaps[nth].points[moments[nth]][0])})`);
    });
    field("to-peak").disabled = !moments;
    drawHeapLegend(heaps, moments);
  }
  moveTo(null);
  element("to-peak").onclick = () => {
    moveTo(null);
    charts.focus();
  };
  charts.onpointermove = charts.onpointerdown = (event) => {
    const chart = /** @type {Element} */ (event.target).closest("svg");
    if (!chart) return;
    const left = event.clientX - chart.getBoundingClientRect().left;
    const { points, peak } = heaps[[...charts.children].indexOf(chart)];
    const bytes = (last * (left - x(0))) / (x(last) - x(0));
    moveTo(Math.abs(left - x(points[peak][0])) <= PEAK_REACH ? null : heaps.map((heap) => nearestPoint(heap, bytes)));
  };
  charts.onpointerleave = (event) => event.pointerType === "mouse" && moveTo(null);
  // The browser cancels a touch that turns out to scroll the page.
  charts.onpointercancel = () => moveTo(null);
  charts.onkeydown = (event) => {
    if (event.key === "Escape" && !field("to-peak").disabled) {
      event.stopPropagation();
      moveTo(null);
    }
    const step = { ArrowLeft: -1, ArrowRight: 1, PageUp: -20, PageDown: 20, Home: -Infinity, End: Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    const at = Math.max(0, Math.min(leader.points.length - 1, position + step));
    moveTo(heaps.map((heap) => (heap === leader ? at : nearestPoint(heap, leader.points[at][0]))));
  };
}

/** A peak belongs to one entry of a window, in one process. This says so where the other figures cover more. */
function heapScope() {
  const { heaps, stacks } = /** @type {Profile} */ (shownProfile());
  const heap = heaps.at(-1);
  if (!heap) return "";
  const { processes } = report.windows[shownWindow()];
  if (processes > 1) return `This is only the process with the highest peak, ${heap.process}, of the window's ${number(processes)}.`;
  const isPartial = heap.points[heap.points.length - 1][0] < sumBySide(stacks, BYTES)[heap.side];
  return isPartial ? "The window was entered more than once. This is only the entry with the highest peak." : "";
}

function drawHeap() {
  const heaps = shownProfile()?.heaps ?? [];
  const charts = element("charts");
  element("heap").hidden = heaps.length === 0;
  if (heaps.length === 0 || view.table) return;
  element("heap").classList.toggle("two-sides", heaps.length > 1);
  charts.replaceChildren();
  setText("heap-caveat", heapScope());
  const drawn = heaps.map(({ side }) => addShape(charts, "svg", { class: "chart", height: CHART.height, role: "img", "aria-label": `The heap in ${SIDE_NAMES[side]}` }));
  const scales = scalesFor(heaps, drawn[0].clientWidth);
  heaps.forEach((heap, nth) => {
    addAxes(drawn[nth], scales);
    addBands(drawn[nth], heap, nth, scales);
    addPeak(drawn[nth], heap, scales);
  });
  followCursor(heaps, scales);
}
