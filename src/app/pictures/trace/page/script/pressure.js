// Reading a stage's pressure and live ranges, whose formats data.rs explains.

/** @import { Graph, Stage } from "./data.js" */
/** @import { Listing } from "./listing.js" */

/** What stands for a pressure of zero. */
const ZERO = "#".charCodeAt(0);

/**
 * @typedef {object} Range
 * @property {string} key A virtual register, or the number of a unit.
 * @property {number[]} weights How many registers it takes in each pressure set.
 * @property {string} register The virtual register, or the whole physical one that has the unit.
 * @property {number[]} bounds In half lines: where it starts and ends, in turn.
 */

/** @type {WeakMap<Stage, Range[]>} */
const parsed = new WeakMap();

/** @param {Stage} stage */
export function rangesOf(stage) {
  let start = 0;
  /** @param {string} text @returns {Range} */
  const parse = (text) => {
    const [head, first, ...steps] = text.split(" ");
    const [key, weights, register = key] = head.split(":");
    let end = (start += Number(first));
    const bounds = [start, ...steps.map((step) => (end += Number(step)))];
    return { key, weights: weights.split(",").map(Number), register, bounds };
  };
  const ranges = parsed.get(stage) ?? (stage.live ? stage.live.split(";").map(parse) : []);
  parsed.set(stage, ranges);
  return ranges;
}

/**
 * @typedef {object} Demand How many registers a line needs.
 * @property {number} line
 * @property {string} set
 * @property {number} registers
 * @property {number | null} limit How many there are or, at a call, how many it preserves.
 * @property {boolean} isCall More is live across this call than it preserves.
 */

/** @param {Stage} stage @param {Listing} listing @param {string} set @param {number} line @returns {Demand | undefined} */
export function demandAt({ counts, pressure }, listing, set, line) {
  const at = counts.peaks.findIndex((peak) => peak.set === set);
  const registers = (pressure[at]?.counts.charCodeAt(line - listing.body) ?? NaN) - ZERO;
  if (!(registers >= 0)) return undefined;
  const call = pressure[at].calls.find(([it]) => it === line);
  if (call) return { line, set, registers: call[1], limit: call[2], isCall: true };
  return { line, set, registers, limit: counts.peaks[at].limit, isCall: false };
}

/** Such as `17 GR16 live, of 15`. @param {Demand} demand */
export function describe({ set, registers, limit, isCall }) {
  if (isCall) return `${registers} ${set} live across a call that preserves ${limit}`;
  return `${registers} ${set} live${limit === null ? "" : `, of ${limit}`}`;
}

/**
 * The first line of these blocks that `measure` rates highest.
 * @param {Stage} stage @param {Listing} listing @param {string} set @param {Iterable<number>} blocks
 * @param {(demand: Demand) => number} measure
 */
export function highest(stage, listing, set, blocks, measure) {
  /** @type {Demand | undefined} */
  let best;
  for (const block of blocks) {
    for (let [line, end] = listing.extent(block); line < end; line++) {
      const demand = demandAt(stage, listing, set, line);
      if (demand && (!best || measure(demand) > measure(best))) best = demand;
    }
  }
  return best;
}

/** The values that make up a demand, each with how many registers it takes. @param {Stage} stage @param {Demand} demand */
export function valuesAt(stage, { line, set, isCall }) {
  const at = stage.counts.peaks.findIndex((peak) => peak.set === set);
  const isAllocated = stage.pressure[at].isAllocated;
  const [reading, writing] = [2 * line, 2 * line + 1].map((half) => {
    const isLive = (/** @type {Range} */ it) => it.bounds.findLastIndex((bound) => bound <= half) % 2 === 0;
    const live = rangesOf(stage).filter((it) => it.weights[at] > 0 && it.key.startsWith("%") !== isAllocated && isLive(it));
    return [...new Map(live.map((it) => [it.register, { ...it, registers: it.weights[at] }])).values()];
  });
  const total = (/** @type {typeof reading} */ values) => values.reduce((sum, it) => sum + it.registers, 0);
  return isCall || total(writing) > total(reading) ? writing : reading;
}

/** The blocks of a loop, and of those within it. `null` stands for the function. @param {Graph} graph @param {number | null} loop */
export function blocksOf({ innermost, loops }, loop) {
  /** @param {number | null} inner @returns {boolean} */
  const isWithin = (inner) => inner === loop || (inner !== null && isWithin(loops[inner].parent));
  return [...innermost.keys()].filter((block) => isWithin(innermost[block]));
}
