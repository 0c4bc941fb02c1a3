// One entry of the list below the code.

import { href } from "./address.js";
import { make } from "./dom.js";

/** The most entries of a list whose length has no other bound. */
export const LISTED = 60;

/**
 * @typedef {object} Contents
 * @property {string} title
 * @property {HTMLElement[]} entries
 * @property {number} [count] How many there would be if all were listed.
 * @property {boolean} [isCompact] Long lines are cut, and not wrapped.
 */

/**
 * @param {Partial<import("./address.js").Address>} target
 * @param {string} verb @param {string} place @param {HTMLElement} code
 */
export function entry(target, verb, place, code, isCurrent = false) {
  const link = make("a", "", make("span", "verb", verb), make("span", "place", place), code);
  link.setAttribute("aria-current", `${isCurrent}`);
  return Object.assign(link, { href: href(target) });
}
