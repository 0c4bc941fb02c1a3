// Finding and making elements. Text from the input reaches the document only as text nodes.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 */
export function find(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} id */
export const part = (id) => find(id, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {(Node | string)[]} children
 */
export function make(tag, className = "", ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/** A finding's source and message, with what that has in backquotes set as code. @param {import("./data.js").Finding} finding */
export const wording = ({ source, message }) => [
  make("b", "", source),
  " ",
  ...message.split(/`([^`]*)`/).map((text, at) => (at % 2 ? make("samp", "", text) : text)),
];

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
export function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

const NUMBERS = new Intl.NumberFormat("en");

/** @param {number | null | undefined} count */
export const number = (count) => (typeof count === "number" ? NUMBERS.format(count) : "–");

/** @param {number} count @param {string} noun */
export const counted = (count, noun, plural = `${noun}s`) =>
  `${number(count)} ${count === 1 ? noun : plural}`;

/** Gives a test of whether its arguments differ from those of its last call. */
export function watcher() {
  /** @type {unknown[] | undefined} */
  let last;
  return (/** @type {unknown[]} */ ...values) => {
    const differs = !last || values.some((value, at) => value !== last?.[at]);
    last = values;
    return differs;
  };
}

/** @type {ReturnType<typeof setTimeout> | undefined} */
let fading;

/** Shows a message for a moment. @param {string} message */
export function say(message) {
  part("toast").textContent = message;
  clearTimeout(fading);
  fading = setTimeout(() => part("toast").replaceChildren(), 4000);
}
