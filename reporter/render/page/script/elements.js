// Making elements, and writing numbers.
// @ts-check

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
const field = (id) => /** @type {HTMLInputElement} */ (element(id));

/** @param {string} selector */
const select = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/**
 * All of the report's text is set as textContent, here or elsewhere, and so is never read as markup.
 * @param {Element} parent @param {string} tag @param {string} text @param {string} className
 */
function add(parent, tag, text = "", className = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  if (className) child.className = className;
  return child;
}

/** @param {Element} parent @param {string} text @param {string} className @param {() => void} action */
function addButton(parent, text, className, action) {
  const button = /** @type {HTMLButtonElement} */ (add(parent, "button", text, className));
  button.type = "button";
  button.onclick = action;
  return button;
}

/** @param {Element} parent @param {string} tag @param {Record<string, string | number>} attributes */
function addShape(parent, tag, attributes, text = "") {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, String(value));
  shape.textContent = text;
  return shape;
}

/** Sets an element's text, and hides the element if there is none. @param {string} id @param {string} text */
function setText(id, text) {
  element(id).textContent = text;
  element(id).hidden = !text;
}

/**
 * Empties and refills a container. If it held the focus, that goes to the new element with the same data-key.
 * @param {Element} container @param {() => void} fill
 */
function refill(container, fill) {
  const focused = /** @type {?HTMLElement} */ (container.querySelector(":focus"));
  container.replaceChildren();
  fill();
  if (!focused) return;
  const keyed = [.../** @type {NodeListOf<HTMLElement>} */ (container.querySelectorAll("[data-key]"))];
  const next = keyed.find((each) => each.dataset.key === focused.dataset.key) ?? keyed[0];
  next?.focus({ preventScroll: true });
}

/**
 * Brings a part of the page to the top of the screen, and puts the focus in it. An action that leads elsewhere on the
 * page ends with this, so that the focus is never left out of sight.
 * @param {HTMLElement} part @param {HTMLElement} target
 */
function goTo(part, target = part) {
  part.scrollIntoView();
  target.focus({ preventScroll: true });
}

/** Calls `draw` whenever an element's width changes, which a scroll bar can cause as well as the browser's window.
 * @param {Element} target @param {() => void} draw */
function onResize(target, draw) {
  let width = target.clientWidth;
  new ResizeObserver(() => {
    if (width === target.clientWidth) return;
    width = target.clientWidth;
    requestAnimationFrame(draw);
  }).observe(target);
}

/**
 * Draws a row of buttons, of which one is pressed.
 * @param {string} id @param {{label: string, hint: string, isDisabled?: boolean}[]} choices
 * @param {number} chosen @param {(index: number) => void} choose
 */
function drawChoices(id, choices, chosen, choose) {
  refill(element(id), () =>
    choices.forEach((choice, index) => {
      const button = addButton(element(id), choice.label, "", () => choose(index));
      button.title = choice.hint;
      button.disabled = Boolean(choice.isDisabled);
      button.dataset.key = choice.label;
      button.setAttribute("aria-pressed", String(index === chosen));
    }),
  );
}

const WHOLE_FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const FRACTION_FORMAT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

/** @param {number} value */
const number = (value) => (Math.abs(value) < 1 ? FRACTION_FORMAT : WHOLE_FORMAT).format(value || 0);

/** @param {number} value */
const signed = (value) => `${value > 0 ? "+" : ""}${number(value)}`;

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} part @param {number} whole */
const percentage = (part, whole) => `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;

/** @param {string} commit */
const shortCommit = (commit) => commit.replace(/^([0-9a-f]{12})[0-9a-f]+/, "$1");

/** A round distance that divides a range into about `count` parts. @param {number} range @param {number} count */
function tickStep(range, count) {
  const least = Math.max(1, range / count);
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** Rounded, for the axes of a chart. @param {number} bytes */
function roundBytes(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, Math.abs(bytes))) / 3));
  return `${FRACTION_FORMAT.format(bytes / 1000 ** power || 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** Figures that are scaled to head's ops leave rounding errors. @param {number} base @param {number} head */
function difference(base, head) {
  return Math.abs(head - base) <= 1e-12 * Math.max(Math.abs(base), Math.abs(head)) ? 0 : head - base;
}

/** @param {number} change */
const toneOf = (change) => (change > 0 ? "bad" : change < 0 ? "good" : "");

/** The entry of a map, which is made if it is missing.
 * @template K, V @param {Map<K, V>} map @param {K} key @param {() => V} make */
function entryOf(map, key, make) {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

/** @template T, K @param {T[]} items @param {(item: T) => K} keyOf */
function groupBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) entryOf(groups, keyOf(item), () => []).push(item);
  return groups;
}

/** The first of the items with the largest size. There must be one. @template T @param {T[]} items @param {(item: T) => number} sizeOf */
function largestOf(items, sizeOf) {
  const sizes = items.map(sizeOf);
  return items[sizes.indexOf(sizes.reduce((most, size) => Math.max(most, size)))];
}

/** A hash of 32 bits (FNV-1a). @param {string} text */
function hashOf(text) {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}
