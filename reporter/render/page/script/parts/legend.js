// The legend of the heap chart: what each site holds at the peak, or at the point that the reader has chosen.
// @ts-check

/** @typedef {{place: Place, held: number[]}} Holding What a site holds in each heap. */

/** The stacks know what every site holds at the peak, and not only the sites that have a band. @param {Heap[]} heaps */
function holdingsAtPeak(heaps) {
  const holding = (shownProfile()?.stacks ?? []).filter(({ node, figures }) => node !== 0 && figures[PEAK] !== 0);
  return [...groupBy(holding, ({ site }) => bandKey(site)).values()].map((stacks) => {
    const sums = sumBySide(stacks, PEAK);
    return { place: stacks[0].site, held: heaps.map(({ side }) => sums[side]) };
  });
}

/** @param {number[]} moments @returns {Holding[]} */
const holdingsAt = (moments) => shownBands().flatMap(({ place, held }) => (place ? [{ place, held: moments.map((at, nth) => held[nth][at]) }] : []));

/** @param {Heap[]} heaps @param {?number[]} moments */
function drawLegendHeadings(heaps, moments) {
  const head = select("#heap-legend thead");
  head.replaceChildren();
  const row = add(head, "tr");
  const last = heaps.length - 1;
  add(row, "th", moments ? `After ${number(heaps[last].points[moments[last]][0])} B` : "At the peak");
  for (const { side } of heaps) add(row, "th", isComparison ? SIDE_NAMES[side] : "bytes", "figure");
  if (heaps.length > 1) add(row, "th", "change", "figure");
}

/** Returns the cell for the row's name. @param {Element} body @param {number[]} held */
function addLegendRow(body, held, className = "") {
  const row = add(body, "tr", "", className);
  const name = add(row, "td", "", "name");
  for (const bytes of held) add(row, "td", number(bytes), "figure");
  const change = held[HEAD] - held[BASE];
  if (held.length > 1) add(row, "td", change ? signed(change) : "", `figure ${toneOf(change)}`);
  return name;
}

/** @param {Element} body @param {Holding} holding */
function addHolding(body, { place, held }) {
  const key = bandKey(place);
  const cell = addLegendRow(body, held);
  const band = shownBands().find((each) => each.place && bandKey(each.place) === key);
  add(cell, "i", "", "swatch").style.background = band?.colour ?? REST_COLOUR;
  const button = addButton(cell, "", "plain place", () => openSite(key));
  add(button, "span", nameOf(place), "function");
  if (place.line && !isComparison) add(button, "span", `:${place.line}`, "where");
  button.title = `${nameOf(place)} ${isComparison ? place.file.path : whereIs(place)}`;
  button.dataset.key = key;
}

/** @param {Heap[]} heaps @param {?number[]} moments A point of each heap, or null for their peaks. */
function drawHeapLegend(heaps, moments) {
  /** @param {Holding} holding */
  const size = ({ held }) => Math.max(...held.map(Math.abs));
  const all = moments ? holdingsAt(moments) : holdingsAtPeak(heaps);
  const listed = all.filter(size).sort((a, b) => size(b) - size(a)).slice(0, COLOURS);
  const totals = heaps.map(({ points, peak }, nth) => points[moments?.[nth] ?? peak][1]);
  const rest = totals.map((total, nth) => listed.reduce((left, { held }) => left - held[nth], total));
  const body = select("#heap-legend tbody");
  drawLegendHeadings(heaps, moments);
  refill(body, () => {
    for (const holding of listed) addHolding(body, holding);
    if (rest.some(Boolean)) {
      const cell = addLegendRow(body, rest);
      add(cell, "i", "", "swatch").style.background = REST_COLOUR;
      cell.append("other sites");
    }
    addLegendRow(body, totals, "sum").append("held");
  });
}
