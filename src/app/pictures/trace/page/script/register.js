// A selected register: where it is written, read and live.

import { index } from "./store.js";
import { isRegister, wordsOf } from "./words.js";

/**
 * @typedef {object} Marks
 * @property {Set<string>} names It, and the registers that overlap it.
 * @property {number[]} defs
 * @property {number[]} uses
 * @property {Uint8Array | undefined} live For each line, if mirkit followed the register.
 */

/** @param {import("./view.js").View} view @param {string} name @returns {Marks} */
export function marksOf({ history, stage, listing }, name) {
  const { units } = index.compiles[history.compile];
  const own = Object.hasOwn(units, name) ? units[name] : [];
  const overlapping = Object.keys(units).filter((it) => units[it].some((unit) => own.includes(unit)));
  const names = new Set([name, ...overlapping]);
  const mention = new RegExp(`(?:${[...names].map(literal).join("|")})\\b`);
  /** @type {Marks} */
  const marks = { names, defs: [], uses: [], live: undefined };
  for (let line = listing.body; line < listing.lines.length; line++) {
    const text = listing.lines[line];
    if (!mention.test(text) || text.startsWith("    liveins:")) continue;
    const words = wordsOf(text, true).filter((word) => isRegister(word) && names.has(word.text));
    if (words.some((word) => word.isDef)) marks.defs.push(line);
    if (words.some((word) => !word.isDef)) marks.uses.push(line);
  }
  const keys = [name, ...own.map(String)];
  let start = 0;
  // data.rs has the format.
  for (const range of stage?.live?.split(";") ?? []) {
    const [key, first] = range.split(" ", 2);
    start += Number(first);
    if (!keys.includes(key)) continue;
    marks.live ??= new Uint8Array(listing.lines.length);
    const steps = range.split(" ").slice(2).map(Number);
    for (let at = 0, line = start; at < steps.length; line += steps[at++]) {
      if (at % 2 === 0) marks.live.fill(1, line, line + steps[at]);
    }
  }
  return marks;
}

/** A pattern that matches just this text. @param {string} text */
export const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
