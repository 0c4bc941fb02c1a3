// One function through one compile.

import { Fate, Listing, applyDelta, keepsText } from "./listing.js";
import { index, unpack } from "./store.js";

/** @import { Entry, Stage, Summary } from "./data.js" */

/**
 * @typedef {object} Stop A place in the pipeline.
 * @property {string} name
 * @property {import("./data.js").Pass} pass
 * @property {number} stage The stage that the function is at, or -1 if it does not exist yet.
 * @property {Stage | undefined} own That stage, if it was made here.
 */

/** How many histories stay unpacked. */
const KEPT = 6;

/** @type {Map<Summary, Promise<History>>} */
const recent = new Map();

/** @param {Entry} entry @param {number} compile */
export function historyOf(entry, compile) {
  const summary = entry.summaries[compile];
  if (!summary) return undefined;
  const load = async () =>
    new History(entry, compile, (await Promise.all(summary.chunks.map(unpack))).flat());
  const history = recent.get(summary) ?? load();
  recent.delete(summary);
  recent.set(summary, history);
  for (const old of [...recent.keys()].slice(0, -KEPT)) recent.delete(old);
  return history;
}

export class History {
  /** @type {{listing: Listing, descent: import("./listing.js").Descent, located: Int32Array}[]} */
  #unpacked = [];
  /** @type {Map<number, Set<number>>} */
  #slotAccesses = new Map();

  /** @param {Entry} entry @param {number} compile @param {Stage[]} stages */
  constructor(entry, compile, stages) {
    this.entry = entry;
    this.compile = compile;
    this.stages = stages;
    /** Each is a source line, and then the calls that inlined it. */
    this.locations = stages.flatMap((stage) => stage.locations);
    /** @type {Stop[]} */
    this.stops = [];
    let stage = -1;
    for (const [at, pass] of index.compiles[compile].passes.entries()) {
      for (const isBefore of [true, false]) {
        const next = stages[stage + 1];
        const own = next && next.pass <= at && next.isBefore === isBefore ? stages[++stage] : undefined;
        const name = isBefore ? `before ${pass.name}` : pass.name;
        if (own || !isBefore) this.stops.push({ name, pass, stage, own });
      }
    }
    /** For each stage, the stop that made it. */
    this.makers = this.stops.filter((stop) => stop.own);
  }

  /** @param {number} stage */
  #unpack(stage) {
    while (this.#unpacked.length <= stage) {
      const [earlier, next] = [this.#unpacked.at(-1), this.stages[this.#unpacked.length]];
      const { lines, ...descent } = applyDelta(earlier?.listing.lines ?? [], next.delta);
      const located = new Int32Array(this.locations.length > 0 ? lines.length : 0).map((_, line) =>
        earlier && keepsText(descent.fates[line]) ? earlier.located[descent.sources[line]] : -1,
      );
      for (const [line, location] of next.located) located[line] = location;
      this.#unpacked.push({ listing: new Listing(lines), descent, located });
    }
    return this.#unpacked[stage];
  }

  /** @param {number} stage */
  listing(stage) {
    return stage < 0 ? NOTHING : this.#unpack(stage).listing;
  }

  /** @param {number} stage */
  descent(stage) {
    return this.#unpack(stage).descent;
  }

  /** The source line of an instruction, and then the calls that inlined it. @param {number} stage @param {number} line */
  location(stage, line) {
    return (stage >= 0 && this.locations[this.#unpack(stage).located[line]]) || [];
  }

  /** Whether a line reads or writes a spill slot. @param {number} stage @param {number} line */
  accessesSlot(stage, line) {
    const { counts, spills, reloads } = this.stages[stage];
    // A dump does not say which stack objects are spill slots.
    if (counts.spills === null) return /(?:from|into) %stack\./.test(this.listing(stage).lines[line]);
    if (!this.#slotAccesses.has(stage)) this.#slotAccesses.set(stage, new Set([...spills, ...reloads]));
    return Boolean(this.#slotAccesses.get(stage)?.has(line));
  }

  /** Whether a stage's pass folded a spill or a reload into an existing line. @param {number} stage @param {number} line */
  isFolded(stage, line) {
    const { fates, sources } = this.descent(stage);
    const isRewritten = fates[line] === Fate.rewritten || fates[line] === Fate.reworked;
    return isRewritten && this.accessesSlot(stage, line) && !this.accessesSlot(stage - 1, sources[line]);
  }

  /** @param {number} stage */
  graph(stage) {
    return this.stages.findLast((it, at) => at <= stage && it.graph)?.graph ?? undefined;
  }

  /** How many lines a stage's pass added and removed. @param {number} stage */
  tally(stage) {
    const [listing, { fates }] = [this.listing(stage), this.descent(stage)];
    let added = 0;
    for (let line = 0; line < fates.length; line++) {
      if (fates[line] > Fate.renumbered && listing.shows(line)) added++;
    }
    return { added, removed: this.listing(stage - 1).size - (listing.size - added) };
  }

  /** Where a line was made. A folded spill is the allocator's. @param {number} stage @param {number} line */
  origin(stage, line) {
    while (this.descent(stage).sources[line] >= 0 && !this.isFolded(stage, line)) {
      line = this.descent(stage--).sources[line];
    }
    return { stage, line };
  }

  /** The same line at another stage, or -1. @param {number} from @param {number} line @param {number} to */
  follow(from, line, to) {
    for (; line >= 0 && from > to; from--) line = this.descent(from).sources[line] ?? -1;
    while (line >= 0 && from < to) line = this.descent(++from).sources.indexOf(line);
    return line;
  }

  /**
   * All that happens to a line, before this stage and after. A `line` of -1 is its removal.
   * @param {number} stage @param {number} line
   */
  life(stage, line) {
    while (this.descent(stage).sources[line] >= 0) line = this.descent(stage--).sources[line];
    const events = [{ stage, line, fate: Fate.made }];
    while (line >= 0 && ++stage < this.stages.length) {
      line = this.follow(stage - 1, line, stage);
      const fate = this.descent(stage).fates[line];
      if (line < 0 || fate > Fate.renumbered) events.push({ stage, line, fate });
    }
    return events;
  }

  /** The stage that stands as the first version of a finding, or -1. @param {import("./data.js").Finding} finding */
  baseline({ replay }) {
    const [pass, isBefore] = replay?.baseline ?? [];
    return this.stages.findIndex((it) => it.pass === pass && it.isBefore === isBefore);
  }

  /** The stop that matches one of another compile: its namesake, or that of the last before it. */
  counterpart(/** @type {History} */ other, /** @type {Stop} */ stop) {
    const earlier = other.stops.slice(0, other.stops.indexOf(stop) + 1).reverse();
    const named = new Map(this.stops.map((it) => [it.name, it]));
    return earlier.map(({ name }) => named.get(name)).find(Boolean) ?? this.stops[0];
  }
}

const NOTHING = new Listing([]);
