// The diff of two stages that are not neighbours. That of neighbours comes ready from mirkit.
//
// Lines are aligned with their numbers left out, and the pairs vote on a renaming. A pair is equal
// only under that one renaming, so a poor guess makes a longer diff but hides nothing.

import { align } from "./align.js";
import { Fate } from "./listing.js";
import { opcodeOf } from "./words.js";

/** @import { Listing } from "./listing.js" */

/** Within one compile a virtual register keeps its number. */
const RENAMED_BY_PASSES = /\bbb\.\d+/g;
const RENAMED_BY_COMPILES = /\bbb\.\d+|%\d+/g;

/**
 * @param {Listing} old @param {Listing} fresh @param {boolean} isOneCompile
 * @returns {import("./listing.js").Descent}
 */
export function compare(old, fresh, isOneCompile) {
  const renamed = isOneCompile ? RENAMED_BY_PASSES : RENAMED_BY_COMPILES;
  const [a, b] = [old, fresh].map((it) => [...it.lines.keys()].filter((line) => it.shows(line)));
  const [oldText, freshText] = [a.map((line) => old.lines[line]), b.map((line) => fresh.lines[line])];
  const blank = (/** @type {string} */ text) => text.replace(renamed, "\0");
  const pairs = align(oldText.map(blank), freshText.map(blank));

  const renamings = pairs.map(([x, y]) => {
    const names = freshText[y].match(renamed);
    return names ? (oldText[x].match(renamed) ?? []).map((name, at) => `${name} ${names[at]}`) : [];
  });
  const elected = elect(renamings.flat());
  const fates = new Uint8Array(fresh.lines.length).fill(Fate.made);
  const sources = new Int32Array(fresh.lines.length).fill(-1);
  let [nextX, nextY] = [0, 0];
  for (const [at, [x, y]] of [...pairs, [a.length, b.length]].entries()) {
    if (nextX < x && nextY < y) {
      const gap = align(oldText.slice(nextX, x).map(opcodeOf), freshText.slice(nextY, y).map(opcodeOf));
      for (const [dx, dy] of gap) {
        [fates[b[nextY + dy]], sources[b[nextY + dy]]] = [Fate.rewritten, a[nextX + dx]];
      }
    }
    if (at === pairs.length) break;
    const isEqual = renamings[at].every((renaming) => elected.has(renaming));
    [fates[b[y]], sources[b[y]]] = [isEqual ? Fate.kept : Fate.rewritten, a[x]];
    [nextX, nextY] = [x + 1, y + 1];
  }
  return { fates, sources };
}

/** The most common of the votes `OLD NEW` that make a one-to-one map. @param {string[]} votes */
function elect(votes) {
  /** @type {Map<string, number>} */
  const tally = new Map();
  for (const vote of votes) tally.set(vote, (tally.get(vote) ?? 0) + 1);
  const [elected, taken, given] = [new Set(), new Set(), new Set()];
  for (const [vote] of [...tally].sort((one, other) => other[1] - one[1])) {
    const [from, to] = vote.split(" ");
    if (taken.has(from) || given.has(to)) continue;
    taken.add(from);
    given.add(to);
    elected.add(vote);
  }
  return elected;
}
