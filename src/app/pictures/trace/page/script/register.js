// A selected register: where it is written, read and live.

import { rangesOf } from "./pressure.js";
import { index } from "./store.js";
import { isDebug, isRegister, wordsOf } from "./words.js";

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
  const names = new Set([name, ...overlapping(history.compile, own)]);
  const mentions = mentionsOf(listing, names);
  const lines = (/** @type {boolean} */ isDef) => [...new Set(mentions.filter((it) => it.isDef === isDef).map((it) => it.line))];
  /** @type {Marks} */
  const marks = { names, defs: lines(true), uses: lines(false), live: undefined };
  const keys = [name, ...own.map(String)];
  for (const { key, bounds } of stage ? rangesOf(stage) : []) {
    if (!keys.includes(key)) continue;
    marks.live ??= new Uint8Array(listing.lines.length);
    for (let at = 0; at < bounds.length; at += 2) marks.live.fill(1, bounds[at] >> 1, (bounds[at + 1] + 1) >> 1);
  }
  return marks;
}

/** The physical registers that the code names, and that have one of these units. @param {number} compile @param {number[]} wanted */
export function overlapping(compile, wanted) {
  const { units } = index.compiles[compile];
  return Object.keys(units).filter((it) => units[it].some((unit) => wanted.includes(unit)));
}

/** Each def and use of these registers, debug instructions aside. @param {import("./listing.js").Listing} listing @param {Set<string>} names */
export function mentionsOf({ lines, body }, names) {
  const mentions = [];
  for (let line = body; line < lines.length; line++) {
    const text = lines[line];
    if (!text.match(/[%$]\w+/g)?.some((it) => names.has(it)) || text.startsWith("    liveins:") || isDebug(text)) continue;
    for (const word of wordsOf(text, true)) {
      if (isRegister(word) && names.has(word.text)) mentions.push({ line, name: word.text, isDef: Boolean(word.isDef) });
    }
  }
  return mentions;
}

/** A pattern that matches just this text. @param {string} text */
export const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
