// A replayed range of commits: a chart of each total, and a list of the commits with their causes.
// @ts-check

const HISTORY_CHART = { height: 180, top: 12, right: 14, bottom: 22, left: 76 };

/** @type {{key: "allocs" | "bytes", title: string, unit: string}[]} */
const TOTALS = [
  { key: "allocs", title: "Allocations", unit: "allocs" },
  { key: "bytes", title: "Bytes", unit: "B" },
];

/** @param {HistoryCommit} commit @param {"allocs" | "bytes"} key */
const changeIn = (commit, key) => (commit.baseline && commit.current ? difference(commit.baseline[key], commit.current[key]) : 0);

/** @param {HistoryCommit} commit */
function outcomeOf(commit) {
  if (commit.error) return { status: "not judged", tone: "doubt" };
  if (commit.regressed) return { status: "regressed", tone: "bad" };
  return commit.accepted ? { status: "accepted", tone: "doubt" } : { status: "", tone: "" };
}

/** @param {HistoryCommit} commit */
const commitChanges = (commit) => TOTALS.filter(({ key }) => changeIn(commit, key)).map(({ key, unit }) => `${signed(changeIn(commit, key))} ${unit}`);

/** @param {HistoryCommit} commit */
function openCommit({ commit }) {
  changeView({ commit: shortCommit(commit) });
  goTo(element(`commit-${view.commit}`), select(`#commit-${view.commit} summary`));
}

/** The scale need not start at zero, since a change is usually a small part of a total.
 * @param {Element} chart @param {number[]} totals @returns {(total: number) => number} */
function addTotalAxis(chart, totals) {
  const { height, top, right, bottom, left } = HISTORY_CHART;
  const [least, most] = [Math.min(...totals), Math.max(...totals)];
  const step = tickStep(most - least, 3);
  const [low, high] = [Math.floor(least / step) * step, (Math.floor(most / step) + 1) * step];
  /** @param {number} total */
  const y = (total) => top + ((height - top - bottom) * (high - total)) / (high - low);
  for (let tick = low; tick <= high; tick += step) {
    addShape(chart, "line", { class: "grid", x1: left, x2: chart.clientWidth - right, y1: y(tick), y2: y(tick) });
    addShape(chart, "text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, number(tick));
  }
  return y;
}

/**
 * Each commit is a line from its parent's total to its own. Both are sums over the windows that the two share, so
 * where tests were added or removed a line starts at another height than the last one ended, and a dashed line joins them.
 * @param {Element} chart @param {HistoryCommit[]} commits @param {"allocs" | "bytes"} key
 */
function addTotals(chart, commits, key) {
  const { height, top, right, bottom, left } = HISTORY_CHART;
  const judged = commits.flatMap((commit, at) => (commit.baseline && commit.current ? [{ commit, at, from: commit.baseline[key], to: commit.current[key] }] : []));
  const y = addTotalAxis(chart, judged.flatMap(({ from, to }) => [from, to]));
  const width = (chart.clientWidth - left - right) / commits.length;
  /** @param {number} at */
  const x = (at) => left + at * width;
  judged.forEach(({ commit, at, from, to }, nth) => {
    const last = judged[nth - 1];
    if (last) addShape(chart, "line", { class: "gap", x1: x(last.at + 1), y1: y(last.to), x2: x(at), y2: y(from) });
    addShape(chart, "line", { class: `step ${outcomeOf(commit).tone}`, x1: x(at), y1: y(from), x2: x(at + 1), y2: y(to) });
  });
  for (const { commit, at, to } of judged) if (commit.regressed) addShape(chart, "circle", { class: "failure", cx: x(at + 1), cy: y(to), r: 3.5 });
  commits.forEach((commit, at) => {
    const column = addShape(chart, "rect", { class: "column", x: x(at), y: top, width, height: height - top - bottom });
    addShape(column, "title", {}, [`${shortCommit(commit.commit)} ${commit.subject}`, ...commitChanges(commit)].join("\n"));
    column.addEventListener("click", () => openCommit(commit));
  });
  addShape(chart, "text", { x: left, y: height - 5 }, "oldest");
  addShape(chart, "text", { x: x(commits.length), y: height - 5, "text-anchor": "end" }, "newest");
}

/** @param {HistoryCommit[]} commits */
function drawTotals(commits) {
  element("totals").hidden = commits.every(({ error }) => error);
  element("total-charts").replaceChildren();
  if (element("totals").hidden) return;
  const charts = TOTALS.map(({ title }) => {
    const figure = add(element("total-charts"), "figure");
    add(figure, "figcaption", title);
    return addShape(figure, "svg", { class: "chart", height: HISTORY_CHART.height, role: "img", "aria-label": `${title} at each commit` });
  });
  charts.forEach((chart, nth) => addTotals(chart, commits, TOTALS[nth].key));
}

/** @param {Element} parent @param {HistoryCause} cause */
function addCommitCause(parent, cause) {
  const line = add(parent, "p", "", "commit-cause");
  /** @type {[amount: number | undefined, unit: string][]} */
  const amounts = [[cause.allocsDelta, "allocs"], [cause.bytesDelta, "B"], [cause.netBytesDelta, "B held"]];
  add(line, "span", amounts.flatMap(([amount, unit]) => (amount ? [`${signed(amount)} ${unit}`] : [])).join(" \u00b7 "), "amount");
  if (cause.kind) addKind(line, cause.kind);
  add(line, "span", cause.function, "function");
  if (cause.file) add(line, "span", `${cause.file}:${cause.line}`, "where");
  // The other kinds are no waste, and their cure is only to accept them.
  if (cause.cure && cause.kind !== "more" && cause.kind !== "larger") add(line, "span", cause.cure);
}

/** @param {HistoryCommit} commit */
function addCommit(commit) {
  const { status, tone } = outcomeOf(commit);
  const id = shortCommit(commit.commit);
  const entry = /** @type {HTMLDetailsElement} */ (add(element("commit-list"), "details", "", "advice"));
  entry.id = `commit-${id}`;
  const summary = add(entry, "summary");
  add(summary, "code", id);
  const subject = add(summary, "span", commit.subject, "subject");
  if (status) add(subject, "span", status, `badge ${tone}`);
  add(summary, "span", commitChanges(commit).join(" \u00b7 "), commit.regressed ? "bad" : "hint");
  summary.onclick = (event) => {
    event.preventDefault();
    entry.open = !entry.open;
    changeView({ commit: entry.open ? id : "" });
  };
  const body = add(entry, "div", "", "advice-body");
  if (commit.error) add(body, "p", commit.error);
  const { baseline, current } = commit;
  if (baseline && current) add(body, "p", TOTALS.map(({ key, unit }) => `${number(baseline[key])} \u2192 ${number(current[key])} ${unit}`).join(" \u00b7 "), "hint");
  for (const cause of commit.causes) addCommitCause(body, cause);
  for (const note of commit.notes) add(body, "p", note, "hint");
}

function showLinkedCommit() {
  const entry = element(`commit-${view.commit}`);
  entry?.setAttribute("open", "");
  setText("commit-caveat", view.commit && !entry ? `This report has no commit ${view.commit}.` : "");
}

/** @param {HistoryCommit[]} commits */
function startHistory(commits) {
  element("history").hidden = false;
  element("commit-title").textContent = `${counted(commits.length, "commit")}, oldest first`;
  commits.forEach(addCommit);
  drawTotals(commits);
  onResize(element("history"), () => drawTotals(commits));
  watch(["commit"], showLinkedCommit);
}
