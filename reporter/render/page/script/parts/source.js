// Excerpts of source files, and the callers of a place.
// @ts-check

const LINES_AROUND = 4;

/** @typedef {{place: Place, label: string}} Mark A line to highlight, and the text to put beside it. */

/** @param {Element} parent @param {SourceFile} file @param {Mark[]} marks */
function addExcerpt(parent, file, marks) {
  const near = marks.flatMap(({ place }) => Array.from({ length: 2 * LINES_AROUND + 1 }, (_, i) => place.line - LINES_AROUND + i));
  const lines = [...new Set(near)].filter((line) => line in file.lines).sort((a, b) => a - b);
  const indent = Math.min(...lines.map((line) => file.lines[line].search(/\S/)).filter((column) => column >= 0));
  const excerpt = add(parent, "div", "", "excerpt");
  lines.forEach((line, index) => {
    const mark = marks.find(({ place }) => place.line === line);
    const row = add(excerpt, "div", "", mark ? "line marked" : "line");
    row.classList.toggle("after-gap", index > 0 && lines[index - 1] !== line - 1);
    add(row, "span", String(line), "line-number");
    add(row, "code", file.lines[line].slice(indent));
    if (mark?.label) add(row, "span", mark.label, "line-label");
  });
}

/** Shows the lines around some places, file by file. @param {Element} parent @param {Mark[]} marks */
function addSource(parent, marks, caption = "") {
  for (const file of new Set(marks.map(({ place }) => place.file))) {
    const own = marks.filter(({ place }) => place.file === file);
    const figure = add(parent, "figure", "", "source");
    add(figure, "figcaption", [file.path || nameOf(own[0].place), caption].filter(Boolean).join(" "));
    if (own.some(({ place }) => place.line in file.lines)) addExcerpt(figure, file, own);
    else if (own[0].place.line) add(figure, "p", "This file was missing, outside the project, or newer than the program.", "hint");
    else add(figure, "p", "This code has no debug information. Build it with -g to see its lines.", "hint");
  }
}

/**
 * Shows source beside a chain of callers. Choosing a caller shows its source instead.
 * @param {Element} parent @param {Place[]} chain @param {string} heading
 * @param {(parent: Element) => void} addOwnSource Draws the source of the chain's first place.
 */
function addSourceAndCallers(parent, chain, heading, addOwnSource) {
  const both = add(parent, "div", "", "source-and-callers");
  const source = add(both, "div");
  addOwnSource(source);
  if (chain.length < 2) return;
  const callers = add(both, "div", "", "callers");
  add(callers, "p", heading, "hint");
  const list = add(callers, "ol");
  const buttons = chain.map((place, index) => {
    const button = addButton(add(list, "li"), "", place.isWrapper ? "place wrapper" : "place", () => {
      buttons.forEach((each) => each.setAttribute("aria-pressed", String(each === button)));
      source.replaceChildren();
      if (index === 0) addOwnSource(source);
      else addSource(source, [{ place, label: "" }]);
    });
    button.setAttribute("aria-pressed", String(index === 0));
    button.title = `${nameOf(place)} ${whereIs(place)}`;
    addPlace(button, place);
    return button;
  });
}

/** @param {Element} parent @param {Place} place */
function addPlace(parent, place) {
  add(parent, "span", nameOf(place), "function");
  parent.append(" ");
  add(parent, "span", whereIs(place), "where");
}

const LINES_MARKED = 4;

/** A line's figure, and in a comparison its change. @param {WeighedLine} line */
function lineLabel({ side, sums: [base, head] }) {
  if (side === BASE) return `${amountText(base, shownWeight())}, none in head`;
  const change = isComparison ? difference(base, head) : 0;
  return `${amountText(head, shownWeight())}${change ? ` (${signed(change)})` : ""}`;
}

/** Shows the first few of some lines, each with its figure. @param {Element} parent @param {WeighedLine[]} lines */
function addWeighedSource(parent, lines) {
  const weighty = lines.filter(({ sums }, index) => sums.some(Boolean) || index === 0);
  for (const [side, own] of groupBy(weighty.slice(0, LINES_MARKED), (line) => line.side)) {
    const marks = own.map((line) => ({ place: line.place, label: lineLabel(line) }));
    addSource(parent, marks, isComparison ? `in ${SIDE_NAMES[side]}` : "");
  }
  if (weighty.length > LINES_MARKED) add(parent, "p", `and ${counted(weighty.length - LINES_MARKED, "more line")}`, "hint");
}

/** @param {number} amount @param {number} weight */
function amountText(amount, weight) {
  const { unit } = WEIGHTS[weight];
  return `${number(amount)} ${amount === 1 ? unit.replace(/s\b/, "") : unit}`;
}
