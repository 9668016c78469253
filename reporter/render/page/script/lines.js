// Groups stacks by a line of source. In a comparison, each line of base is paired with the same line of head,
// although its number may differ, so that a change is shown beside the line that made it.
// @ts-check

/**
 * @typedef {{place: Place, side: number, stacks: Stack[]}} Line
 *   The stacks of both sides at one line. The place is head's, unless only base has the line.
 * @typedef {Line & {sums: number[], rank: number}} WeighedLine Its sums are of the shown weight, by side.
 */

/** @param {Line} line @param {number} figure */
const figureAt = ({ stacks, side }, figure) => sumBySide(stacks, figure)[side];

/**
 * Ways to recognise a line that was edited, or whose function was, with the surest first. Two lines are paired if
 * one of these gives the same value for both.
 * @type {((line: Line) => unknown)[]}
 */
const LIKENESSES = [
  ({ place }) => place.file.lines[place.line]?.trim(),
  (line) => `${figureAt(line, ALLOCS)} ${figureAt(line, BYTES)} ${line.place.line}`,
  (line) => `${figureAt(line, ALLOCS)} ${figureAt(line, BYTES)}`,
  (line) => figureAt(line, BYTES) / figureAt(line, ALLOCS),
];

/**
 * Moves the stacks of base's lines to the lines of head that are like them, in order. Returns the other lines.
 * @param {Line[]} lines @param {(line: Line) => unknown} likeness
 */
function pairLines(lines, likeness) {
  const [bases, heads] = [BASE, HEAD].map((side) => lines.filter((line) => line.side === side));
  if (bases.length === 0 || heads.length === 0) return lines;
  const candidates = groupBy(heads, likeness);
  candidates.delete(undefined);
  const paired = new Set();
  for (const base of bases) {
    const head = candidates.get(likeness(base))?.shift();
    if (!head) continue;
    head.stacks = head.stacks.concat(base.stacks);
    base.stacks = [];
    paired.add(base).add(head);
  }
  return lines.filter((line) => !paired.has(line));
}

/** @param {Line[]} lines Those of one function. */
function pairLinesOfFunction(lines) {
  /** @param {Line} line */
  const lineInHead = ({ place, side }) => place.linesInHead[side] || undefined;
  lines.sort((a, b) => a.place.line - b.place.line);
  const edited = pairLines(lines, lineInHead).filter((line) => !lineInHead(line));
  const left = new Set(LIKENESSES.reduce(pairLines, edited));
  // What is left is paired only with a line that lies between the same two settled lines.
  const settled = lines.filter((line) => !left.has(line));
  pairLines([...left], ({ place, side }) => settled.filter((line) => line.side === side && line.place.line < place.line).length);
}

/** A comparison ranks by the size of the change, and one run by the amount. @param {number[]} sums */
const rankOf = ([base, head]) => (isComparison ? Math.abs(difference(base, head)) : head);

/**
 * The lines that some stacks pass through, with the highest rank first.
 * @param {Stack[]} stacks @param {(stack: Stack) => Place} placeIn @returns {WeighedLine[]}
 */
function linesOf(stacks, placeIn) {
  const lines = [...groupBy(stacks, ({ side }) => side)].flatMap(([side, ofSide]) =>
    [...groupBy(ofSide, placeIn)].map(([place, own]) => ({ place, side, stacks: own })),
  );
  if (isComparison) groupBy(lines, ({ place }) => place.functionId).forEach(pairLinesOfFunction);
  const weight = shownWeight();
  const weighed = lines.filter((line) => line.stacks.length > 0).map((line) => {
    const sums = sumBySide(line.stacks, weight);
    return { ...line, sums, rank: rankOf(sums), rankInBytes: rankOf(sumBySide(line.stacks, BYTES)) };
  });
  return weighed.sort((a, b) => b.rank - a.rank || b.rankInBytes - a.rankInBytes || b.sums[HEAD] - a.sums[HEAD]);
}

/** The stack that stands for a line: the heaviest, or in a comparison the one that changed most. @param {Line} line */
function leadingStack({ stacks, side }) {
  const weight = shownWeight();
  /** @param {Stack} stack */
  const callers = (stack) => chainOf(blamedNode(stack.node)).slice(1).map((place) => `${place.functionId}:${place.linesInHead[stack.side]}`).join();
  const groups = [...groupBy(stacks, isComparison ? callers : () => "").values()].filter((group) => group.some((stack) => stack.side === side));
  const group = largestOf(groups, (each) => rankOf(sumBySide(each, weight)));
  return largestOf(group.filter((stack) => stack.side === side), (stack) => stack.figures[weight]);
}
