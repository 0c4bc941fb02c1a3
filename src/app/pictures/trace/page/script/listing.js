// A function's text at one stage, and how each of its lines comes from an earlier text.

/** What became of a line. The numbers are those of `LineChange` in lineage.rs. */
export const Fate = { kept: 0, renumbered: 1, rewritten: 2, moved: 3, reworked: 4, made: 5 };

/** @param {number} fate */
export const keepsText = (fate) => fate === Fate.kept || fate === Fate.moved;

/**
 * @typedef {object} Descent
 * @property {Uint8Array} fates For each line.
 * @property {Int32Array} sources For each line, the earlier line that it comes from, or -1.
 */

/**
 * @param {string[]} earlier
 * @param {import("./data.js").Delta} delta
 */
export function applyDelta(earlier, { runs, text }) {
  let length = 0;
  for (let at = 1; at < runs.length; at += 3) length += runs[at];
  /** @type {string[]} */
  const lines = new Array(length);
  const [fates, sources, fresh] = [new Uint8Array(length), new Int32Array(length), text.split("\n")];
  for (let at = 0, line = 0, source = 0, taken = 0; at < runs.length; at += 3) {
    const fate = runs[at];
    source += runs[at + 2];
    for (const end = line + runs[at + 1]; line < end; line++) {
      lines[line] = keepsText(fate) ? earlier[source] : fresh[taken++];
      fates[line] = fate;
      sources[line] = fate === Fate.made ? -1 : source++;
    }
  }
  return { lines, fates, sources };
}

export class Listing {
  /** @type {number[] | undefined} */
  #headers;
  /** @type {number | undefined} */
  #size;

  /** @param {string[]} lines */
  constructor(lines) {
    this.lines = lines;
    /** The first line of the body. */
    this.body = lines.findIndex((line) => line.startsWith("body:")) + 1;
    const start = lines.findIndex((line) => line.startsWith("registers:"));
    let end = start + 1;
    while (lines[end]?.startsWith(" ")) end++;
    this.declarations = start < 0 ? [0, 0] : [start, end];
  }

  /** Blank lines and the long list of registers are saved, but not shown. @param {number} line */
  shows(line) {
    const text = this.lines[line];
    if (line >= this.declarations[0] && line < this.declarations[1]) return false;
    return text.length > 4 || !["", "---", "..."].includes(text.trim());
  }

  /** How many lines it shows. */
  get size() {
    return (this.#size ??= this.lines.reduce((count, _, line) => count + Number(this.shows(line)), 0));
  }

  /** The line of each block's label. */
  get headers() {
    if (!this.#headers) {
      const headers = (this.#headers = /** @type {number[]} */ ([]));
      this.lines.forEach((text, line) => {
        if (line >= this.body && text.startsWith("  bb.")) headers.push(line);
      });
    }
    return this.#headers;
  }

  /** The position of the block that has this line, or -1. @param {number} line */
  blockOf(line) {
    const { headers } = this;
    let [low, high] = [0, headers.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (headers[middle] <= line) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  }

  /** A block's first line, and the one after its last. @param {number} block */
  extent(block) {
    return [this.headers[block], this.headers[block + 1] ?? this.lines.length];
  }

  /** Such as `bb.3`. @param {number} block */
  label(block) {
    return this.lines[this.headers[block]]?.match(/bb\.\d+/)?.[0] ?? "";
  }
}
