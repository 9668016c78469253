// The data that allocdiff writes into the page, and how it is decoded.
// @ts-check

/**
 * The report, from summary.c and advice.c.
 * @typedef {[text: string, order: number, tone?: string]} Cell
 * @typedef {{name: string, status: string, tone: string, cells: Cell[], details: string, processes: number}} ReportWindow
 * @typedef {{path: string, line: number, text: string, isRemoved: boolean}} Edit
 * @typedef {{amounts: string[], chain: number[], windows: [window: number, amount: number][], weight: number,
 *   kind?: string, evidence?: string[], cure?: string, original?: number[], mark?: string, edit?: ?Edit,
 *   declaration?: ?Edit, outcome?: ?string, operation?: ?string, allocator?: number, isInBase?: boolean}} Advice
 *   A cause or a finding. Its chain is its place, and then those of its callers. A copy has its original's chain too.
 * @typedef {{kind: "comparison" | "budget" | "listing" | "history" | "error", title: string, subtitle: string,
 *   tone: string, notes: string[], columns: string[], advice: Advice[], weight: number, windows: ReportWindow[],
 *   hasTotal?: boolean, caveat?: string, rest?: string[], totals?: string, accepted?: string,
 *   accepting?: {how: string, lines: string},
 *   heldFiles?: string[], output?: string, commits?: string[], firstRise?: {commit: string, subject: string},
 *   history?: HistoryCommit[]}} Summary With hasTotal, the first window is the sum of the selected ones.
 */

/**
 * A replayed commit, as the JSON report has it. One that was not judged has an error, and no totals.
 * @typedef {{function: string, file: ?string, line: ?number, kind?: string, cure?: string, allocsDelta: number,
 *   bytesDelta: number, netBytesDelta?: number}} HistoryCause
 * @typedef {{allocs: number, bytes: number}} Totals
 * @typedef {{commit: string, subject: string, regressed: boolean, accepted: boolean, error: ?string,
 *   baseline: ?Totals, current: ?Totals, causes: HistoryCause[], notes: string[]}} HistoryCommit
 */

/**
 * The code, from code.c. Node 0 is the root of the tree of calls.
 * @typedef {{path: string, lines: Record<number, string>}} SourceFile
 * @typedef {{nodes: number[], places: number[][], files: SourceFile[], functions: string[],
 *   operations: Record<number, string>}} CodeData
 * @typedef {{functionId: number, file: SourceFile, line: number, isWrapper: boolean, linesInHead: number[]}} Place
 *   For each side, linesInHead has the number that the line has in head, or 0 unless both sides surely have it.
 */

/**
 * One window, from profiles.c. Each string is a list of numbers.
 * @typedef {{process: string, peak: string, places: string, points: string}} HeapData
 * @typedef {{ops: string, weights: string, stacks: string, heap?: HeapData}} SideData
 * @typedef {{isReduced?: boolean, sides: (?SideData)[]}} ProfileData
 */

/**
 * The same, decoded. Base's figures are scaled to head's ops, except for those at the peak.
 * @typedef {{side: number, node: number, site: Place, figures: number[], smallest: number, largest: number}} Stack
 * @typedef {{side: number, process: string, peak: number, places: Place[], points: number[][]}} Heap
 *   A point has the bytes allocated, the bytes held, and then each place's share of those.
 * @typedef {{stacks: Stack[], heaps: Heap[], hasWeight: boolean[], isReduced: boolean, isScaled: boolean}} Profile
 */

const [BASE, HEAD] = [0, 1];
const SIDE_NAMES = ["base", "head"];

/** A stack's figures are these weights, and then its reallocs. The keys are those of --weight. */
const WEIGHTS = [
  { key: "allocs", label: "Allocations", unit: "allocations", hint: "Calls that allocated" },
  { key: "bytes", label: "Bytes", unit: "bytes", hint: "Bytes asked for" },
  { key: "net", label: "Held", unit: "bytes held", hint: "Bytes still held when the window ended" },
  { key: "peak", label: "Peak", unit: "bytes at the peak", hint: "Bytes held at the window's peak" },
  { key: "temporary", label: "Temporary", unit: "temporary blocks", hint: "Blocks freed before the next allocation" },
];
const [ALLOCS, BYTES, PEAK, TEMPORARY, REALLOCS] = [0, 1, 3, 4, 5];
const NUMBERS_IN_A_STACK = 9;

/** @type {Summary} */
const report = JSON.parse(element("report-data").textContent ?? "");
const isComparison = report.kind === "comparison";

/** @type {CodeData} */
const code = JSON.parse(element("code-data").textContent ?? "");
const profileLines = (element("profile-data").textContent ?? "").split("\n");

/** @type {Place[]} */
const places = code.places.map(([functionId, file, line, isWrapper, ...linesInHead]) => ({
  functionId,
  file: code.files[file],
  line,
  isWrapper: isWrapper === 1,
  linesInHead,
}));

/** @type {Place} */
const UNKNOWN_PLACE = {
  functionId: code.functions.push("(no stack)") - 1,
  file: { path: "", lines: {} },
  line: 0,
  isWrapper: false,
  linesInHead: [],
};

/** @type {Map<number, number>} */
const timesHashed = new Map();

/** What an address calls each function. It comes from the name, so a link means the same in a later report. */
const functionKeys = code.functions.map(hashOf).map((hash) => {
  const earlier = timesHashed.get(hash) ?? 0;
  timesHashed.set(hash, earlier + 1);
  return hash.toString(36) + (earlier ? `-${earlier}` : "");
});

/** @param {number} node */
const parentOf = (node) => node - code.nodes[2 * node];

/** @param {number} node */
const placeOf = (node) => (node ? places[code.nodes[2 * node + 1]] : UNKNOWN_PLACE);

/** @param {Place} place */
const nameOf = (place) => code.functions[place.functionId];

/** @param {Place} place */
const whereIs = (place) => (place.line ? `${place.file.path}:${place.line}` : place.file.path);

/** The node that a stack is blamed on: its first that is no wrapper, or else its innermost. @param {number} node */
function blamedNode(node) {
  let at = node;
  while (at && placeOf(at).isWrapper) at = parentOf(at);
  return at || node;
}

/** A node's place, and then those of its callers. @param {number} node */
function chainOf(node) {
  const chain = [placeOf(node)];
  while ((node = parentOf(node))) chain.push(placeOf(node));
  return chain;
}

/** What an address calls a site. The number of a line that only base has is negative. @param {Place} place */
const siteKey = (place, side = HEAD) => `${functionKeys[place.functionId]}_${side === HEAD ? place.line : -place.line}`;

/** @param {string} list */
const numbersOf = (list) => list.split(",").slice(0, -1).map(Number);

/** @param {SideData} data @param {number} side @param {number} scale @param {Stack[]} stacks */
function decodeStacks(data, side, scale, stacks) {
  const numbers = numbersOf(data.stacks);
  for (let at = 0; at < numbers.length; at += NUMBERS_IN_A_STACK) {
    const node = numbers[at];
    const figures = numbers.slice(at + 1, at + 7).map((figure, index) => (index === PEAK ? figure : figure * scale));
    const smallest = numbers[at + 7];
    stacks.push({ side, node, site: placeOf(blamedNode(node)), figures, smallest, largest: smallest + numbers[at + 8] });
  }
}

/** @param {HeapData} data @param {number} side @returns {Heap} */
function decodeHeap(data, side) {
  const sites = numbersOf(data.places).map((index) => places[index]);
  const numbers = numbersOf(data.points);
  const width = 2 + sites.length;
  for (let at = width; at < numbers.length; at++) numbers[at] += numbers[at - width];
  const points = Array.from({ length: numbers.length / width }, (_, i) => numbers.slice(i * width, (i + 1) * width));
  return { side, process: data.process, peak: numbersOf(data.peak)[0], places: sites, points };
}

/** Null if the window has no stacks. @param {number} index @returns {?Profile} */
function decodeProfile(index) {
  /** @type {ProfileData} */
  const { sides, isReduced = false } = JSON.parse(profileLines[index]);
  if (!sides[BASE] && !sides[HEAD]) return null;
  const ops = sides.map((data) => (data ? numbersOf(data.ops)[0] : 0));
  const scale = ops[BASE] > 0 && ops[HEAD] > 0 ? ops[HEAD] / ops[BASE] : 1;
  /** @type {Profile} */
  const profile = { stacks: [], heaps: [], hasWeight: WEIGHTS.map(() => true), isReduced, isScaled: scale !== 1 };
  sides.forEach((data, side) => {
    if (!data) return;
    decodeStacks(data, side, side === BASE ? scale : 1, profile.stacks);
    if (data.heap) profile.heaps.push(decodeHeap(data.heap, side));
    numbersOf(data.weights).forEach((has, weight) => (profile.hasWeight[weight] &&= has === 1));
  });
  return profile;
}

/** One figure of some stacks, summed for each side. @param {Stack[]} stacks @param {number} figure */
function sumBySide(stacks, figure) {
  const sums = [0, 0];
  for (const stack of stacks) sums[stack.side] += stack.figures[figure];
  return sums;
}
