// What the page leads with: the causes of a verdict, or the findings of a listing.
// @ts-check

const ADVICE_SHOWN = 5;
const WINDOWS_NAMED = 3;

/**
 * Shows a window with the advice's function found in the graph, and its site open.
 * @param {Advice} advice @param {number} index @param {string} cause The new value of view.cause.
 */
function followAdvice(advice, index, cause = "") {
  const at = cause ? "list" : "window";
  showWindow(index, { weight: WEIGHTS[advice.weight].key, search: nameOf(places[advice.chain[0]]), table: "", filter: "", order: "", cause });
  const place = places[advice.allocator ?? advice.chain[0]];
  const site = (!isComparison && findSite(siteKey(place))) || findSite(functionKeys[place.functionId]);
  changeView({ site: site?.key ?? "", at });
  goTo(element(cause ? "main" : "window"), element(cause ? "windows" : "window"));
}

/** @param {Element} parent @param {Advice} advice @param {number} position */
function addAdviceWindows(parent, advice, position) {
  if (advice.windows.length === 0) return;
  const line = add(parent, "p", "In ", "advice-windows");
  advice.windows.slice(0, WINDOWS_NAMED).forEach(([index, amount], nth) => {
    if (nth > 0) line.append(", ");
    addButton(line, report.windows[index].name, "link", () => followAdvice(advice, index));
    if (advice.windows.length > 1) line.append(` ${report.kind === "listing" ? `(${number(amount)})` : signed(amount)}`);
  });
  if (advice.windows.length <= WINDOWS_NAMED) return;
  line.append(" and ");
  addButton(line, `${number(advice.windows.length - WINDOWS_NAMED)} more`, "link", () => followAdvice(advice, advice.windows[0][0], String(position + 1)));
}

/** @param {Element} parent @param {number[]} indexes Of places. @param {string} label @param {string} caption */
function addChain(parent, indexes, label, caption) {
  const chain = indexes.map((index) => places[index]);
  addSourceAndCallers(parent, chain, "Called from", (source) => addSource(source, [{ place: chain[0], label }], caption));
}

/** @param {Element} parent @param {Edit} edit */
function addEdit(parent, edit) {
  const line = add(parent, "p", `${edit.isRemoved ? "Removed" : "Edited"} at ${edit.path}:${edit.line} `);
  add(line, "code", edit.text.trim(), "edit");
}

/** @param {Element} parent @param {string} kind */
const addKind = (parent, kind) => add(parent, "span", kind, "badge kind");

/** @param {Element} body @param {Advice} advice @param {number} position */
function fillAdvice(body, advice, position) {
  for (const text of advice.evidence ?? []) add(body, "p", text);
  if (advice.allocator !== undefined || advice.operation) {
    const line = add(body, "p", "Allocates ");
    if (advice.allocator !== undefined) {
      line.append("in ");
      addPlace(line, places[advice.allocator]);
    }
    if (advice.operation) line.append(` through ${advice.operation}`);
  }
  if (advice.edit && advice.edit.line !== places[advice.chain[0]].line) addEdit(body, advice.edit);
  if (advice.declaration) addEdit(body, advice.declaration);
  const sources = add(body, "div", "", "side-by-side");
  addChain(sources, advice.chain, advice.mark ?? (advice.original ? "the copy" : ""), advice.isInBase ? "in base" : "");
  if (advice.original) addChain(sources, advice.original, "the original", "");
  addAdviceWindows(body, advice, position);
}

/** @param {Element} parent @param {string} amount */
function addAmount(parent, amount) {
  add(parent, "span", amount, `amount ${report.kind === "listing" ? "" : toneOf(amount.startsWith("-") ? -1 : 1)}`);
}

/** The row for what the causes leave of the change. */
function drawRest() {
  const [amount, ...otherAmounts] = report.rest ?? [];
  element("rest").hidden = !amount;
  if (!amount) return;
  addAmount(element("rest"), amount);
  add(element("rest"), "span", "the rest");
  add(element("rest"), "span", otherAmounts.join(" \u00b7 "), "hint");
}

/** @param {Advice} advice @param {number} position */
function addAdvice(advice, position) {
  const entry = /** @type {HTMLDetailsElement} */ (add(element("advice-list"), "details", "", "advice"));
  entry.id = `advice-${position + 1}`;
  const summary = add(entry, "summary");
  const [amount, ...otherAmounts] = advice.amounts;
  const place = places[advice.chain[0]];
  addAmount(summary, amount);
  const subject = add(summary, "span", "", "subject");
  if (advice.kind) addKind(subject, advice.kind);
  addPlace(subject, place);
  if (advice.mark) add(subject, "span", advice.mark, "badge doubt");
  const spread = advice.windows.length > 1 ? [`in ${counted(advice.windows.length, "window")}`] : [];
  add(summary, "span", [...otherAmounts, ...spread].join(" \u00b7 "), "hint");
  const gist = add(summary, "span", "", "gist");
  if (place.line in place.file.lines) add(gist, "code", place.file.lines[place.line].trim());
  if (advice.cure) add(gist, "span", advice.cure, "cure");
  if (advice.outcome) add(gist, "strong", advice.outcome, "good");
  add(entry, "div", "", "advice-body");
  summary.onclick = (event) => {
    event.preventDefault();
    if (entry.open) entry.open = false;
    else openAdvice(position);
    changeView({ advice: entry.open ? String(position + 1) : "" });
  };
}

function addAllAdvice() {
  const drawn = element("advice-list").childElementCount;
  report.advice.slice(drawn).forEach((advice, nth) => addAdvice(advice, drawn + nth));
  element("more-advice").hidden = true;
}

/** Does nothing if there is no advice at that position. @param {number} position */
function openAdvice(position) {
  if (!report.advice[position]) return;
  if (position >= ADVICE_SHOWN) addAllAdvice();
  const body = select(`#advice-${position + 1} .advice-body`);
  if (body.childElementCount === 0) fillAdvice(body, report.advice[position], position);
  element(`advice-${position + 1}`).setAttribute("open", "");
}

function startAdvice() {
  const { advice } = report;
  element("advice").hidden = advice.length === 0 && !report.caveat;
  element("advice-title").textContent = report.kind === "listing" ? "What to fix first" : counted(advice.length, "cause");
  setText("advice-caveat", report.caveat ?? "");
  advice.slice(0, ADVICE_SHOWN).forEach(addAdvice);
  drawRest();
  setText("more-advice", advice.length > ADVICE_SHOWN ? `Show ${number(advice.length - ADVICE_SHOWN)} more` : "");
  element("more-advice").onclick = () => {
    addAllAdvice();
    select(`#advice-${ADVICE_SHOWN + 1} summary`).focus();
  };
  // The first cause of a verdict is what the reader came for.
  if (report.kind !== "listing") openAdvice(0);
  watch(["advice"], () => openAdvice(Number(view.advice) - 1));
}
