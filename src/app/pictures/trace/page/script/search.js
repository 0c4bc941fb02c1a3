// Searching every stage of a function for text.

import { Fate } from "./listing.js";
import { literal } from "./register.js";

/** @import { History } from "./history.js" */

/**
 * @typedef {object} Found
 * @property {RegExp} pattern
 * @property {number[][]} lines For each stage, those that match.
 */

/**
 * Case counts only if the text has a capital, and `%1` does not find `%12`.
 * @param {History} history @param {string} text @returns {Found}
 */
export function search(history, text) {
  const ending = /(?:%|bb\.|stack\.)\d+$/.test(text) ? "(?!\\d)" : "";
  const pattern = new RegExp(literal(text) + ending, /[A-Z]/.test(text) ? "" : "i");
  let earlier = new Uint8Array();
  const lines = history.stages.map((_, stage) => {
    const [listing, { fates, sources }] = [history.listing(stage), history.descent(stage)];
    const [matches, found] = [new Uint8Array(fates.length), /** @type {number[]} */ ([])];
    for (let line = 0; line < fates.length; line++) {
      const isKept = fates[line] === Fate.kept;
      matches[line] = isKept ? earlier[sources[line]] : Number(pattern.test(listing.lines[line]));
      if (matches[line] && listing.shows(line)) found.push(line);
    }
    earlier = matches;
    return found;
  });
  return { pattern, lines };
}

/**
 * The next match at this stage or, if it has none, the first that any stage has.
 * @param {Found} found @param {number} stage @param {number} line @param {boolean} isBackward
 */
export function nextMatch({ lines }, stage, line, isBackward) {
  const here = lines[stage] ?? [];
  const next = isBackward
    ? (here.findLast((it) => it < line) ?? here.at(-1))
    : (here.find((it) => it > line) ?? here[0]);
  if (next !== undefined) return { stage, line: next };
  const first = lines.findIndex((it) => it.length > 0);
  return first < 0 ? undefined : { stage: first, line: lines[first][0] };
}
