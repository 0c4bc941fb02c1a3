// The rows of a diff, with what is far from any change folded away.

import { compare } from "./compare.js";
import { Fate } from "./listing.js";
import { isDebug } from "./words.js";

/**
 * @typedef {object} Row
 * @property {"same" | "added" | "removed" | "finding" | "fold"} kind
 * @property {number} line In the base if it was removed, and else in the stage on show.
 * @property {number} partner Its other form, on the other side, or -1.
 * @property {boolean} [isDebug] It is a debug instruction.
 * @property {import("./data.js").Finding} [finding]
 * @property {Row[]} [folded]
 */

/** How many unchanged lines stay in view around a change. */
const CONTEXT = 3;

/** @param {import("./view.js").View} view @returns {import("./listing.js").Descent | undefined} */
function descentOf({ history, stop, listing, base }) {
  const isOneCompile = base.history === history;
  if (stop.stage < 0 || (isOneCompile && base.stage === stop.stage)) return undefined;
  if (isOneCompile && base.stage === stop.stage - 1) return history.descent(stop.stage);
  return compare(base.history.listing(base.stage), listing, isOneCompile);
}

/** @param {import("./view.js").View} view */
export function rowsOf(view) {
  const { listing, base, stop } = view;
  // The first stage is all new, which needs no colour.
  const descent = base.stage < 0 ? undefined : descentOf(view);
  const old = base.history.listing(base.stage);
  const findings = Map.groupBy(stop.own?.findings ?? [], (finding) => finding.line);
  const successors = new Int32Array(old.lines.length).fill(-1);
  descent?.sources.forEach((source, line) => (successors[source] = line));

  /** @type {Row[]} */
  const rows = [];
  /** @type {Row[]} The added rows that wait for the removed ones of the same place. */
  let waiting = [];
  let next = 0;
  const removeUpTo = (/** @type {number} */ end) => {
    for (; next < end; next++) {
      if (old.shows(next)) rows.push({ kind: "removed", line: next, partner: successors[next], isDebug: isDebug(old.lines[next]) });
    }
  };
  const flush = () => {
    for (const row of waiting) rows.push(row);
    waiting = [];
  };
  for (let line = 0; line < listing.lines.length; line++) {
    if (!listing.shows(line)) continue;
    const [fate, partner] = [descent?.fates[line] ?? Fate.kept, descent?.sources[line] ?? -1];
    const isInPlace = fate <= Fate.rewritten;
    if (isInPlace) {
      removeUpTo(partner);
      if (waiting.length > 0) flush();
      if (fate === Fate.rewritten) removeUpTo(partner + 1);
      next = partner + 1;
    }
    const list = isInPlace ? rows : waiting;
    list.push({ kind: fate <= Fate.renumbered ? "same" : "added", line, partner, isDebug: isDebug(listing.lines[line]) });
    for (const finding of findings.get(line) ?? []) list.push({ kind: "finding", line, partner: -1, finding });
  }
  if (descent) removeUpTo(old.lines.length);
  flush();
  return rows;
}

/**
 * @param {Row[]} rows
 * @param {number} body The first line of the body. The keys above it are folded apart from it.
 * @param {boolean} isWhole Whether all of the body shows.
 * @param {(row: Row) => boolean} matters
 * @param {Set<Row>} opened
 */
export function fold(rows, body, isWhole, matters, opened) {
  const shows = new Uint8Array(rows.length);
  const start = rows.findIndex((row) => row.kind !== "removed" && row.line >= body);
  // Changed keys, such as hundreds of spill slots, must not push changed code out of view.
  const first = rows.findLastIndex((row) => row.kind !== "same") >= start ? start : 0;
  rows.forEach((row, at) => {
    const isChange = row.kind === "finding" || (row.kind !== "same" && at >= first);
    if (isChange || (row.kind !== "removed" && matters(row))) shows.fill(1, Math.max(at < start ? 0 : start, at - CONTEXT), at + CONTEXT + 1);
    else if ((isWhole && at >= start) || opened.has(row)) shows[at] = 1;
  });
  /** @type {Row[]} */
  const result = [];
  for (let from = 0, end; from < rows.length; from = end) {
    end = from + 1;
    while (end < rows.length && shows[end] === shows[from] && end !== start) end++;
    const run = rows.slice(from, end);
    if (shows[from] || run.length < CONTEXT) for (const row of run) result.push(row);
    else result.push({ kind: "fold", line: from < start ? -1 : rows[end - 1].line, partner: -1, folded: run });
  }
  return result;
}
