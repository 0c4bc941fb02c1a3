// A long common subsequence of two lists: unique keys anchor it, as in a patience diff.
//
// mirkit aligns each pass with the one before it. This is for the pairs that the reader picks, which
// are too many to store: any two passes, and the words of any two lines.

/** @typedef {[old: number, fresh: number]} Pair */

/** The most cells that the exact, quadratic search gets. */
const EXACT_CELLS = 40_000;

/** The indices of equal keys, in order. @param {string[]} old @param {string[]} fresh */
export function align(old, fresh) {
  /** @type {Pair[]} */
  const pairs = [];
  /** @param {number} a @param {number} aEnd @param {number} b @param {number} bEnd */
  const within = (a, aEnd, b, bEnd) => {
    while (a < aEnd && b < bEnd && old[a] === fresh[b]) pairs.push([a++, b++]);
    if (a === aEnd || b === bEnd) return;
    const sides = /** @type {const} */ ([old.slice(a, aEnd), fresh.slice(b, bEnd)]);
    if ((aEnd - a) * (bEnd - b) <= EXACT_CELLS) {
      for (const [x, y] of longest(...sides)) pairs.push([a + x, b + y]);
      return;
    }
    const found = anchors(...sides).map(([x, y]) => [a + x, b + y]);
    if (found.length === 0) {
      const [x, y] = [(a + aEnd) >> 1, (b + bEnd) >> 1];
      within(a, x, b, y);
      [a, b] = [x, y];
    }
    for (const [x, y] of found) {
      within(a, x, b, y);
      pairs.push([x, y]);
      [a, b] = [x + 1, y + 1];
    }
    within(a, aEnd, b, bEnd);
  };
  within(0, old.length, 0, fresh.length);
  return pairs;
}

/** @param {string[]} old @param {string[]} fresh */
function longest(old, fresh) {
  const width = fresh.length + 1;
  const rest = new Uint16Array((old.length + 1) * width);
  for (let a = old.length - 1; a >= 0; a--) {
    for (let b = fresh.length - 1, cell = a * width + b; b >= 0; b--, cell--) {
      rest[cell] =
        old[a] === fresh[b] ? rest[cell + width + 1] + 1 : Math.max(rest[cell + width], rest[cell + 1]);
    }
  }
  /** @type {Pair[]} */
  const pairs = [];
  for (let a = 0, b = 0; a < old.length && b < fresh.length; ) {
    if (old[a] === fresh[b]) pairs.push([a++, b++]);
    else if (rest[(a + 1) * width + b] >= rest[a * width + b + 1]) a++;
    else b++;
  }
  return pairs;
}

/** The most keys that occur once on each side and in the same order. */
function anchors(/** @type {string[]} */ old, /** @type {string[]} */ fresh) {
  const [inOld, inFresh] = [old, fresh].map((keys) => {
    /** @type {Map<string, number>} */
    const places = new Map();
    keys.forEach((key, at) => places.set(key, places.has(key) ? -1 : at));
    return places;
  });
  /** @typedef {{pair: Pair, previous: Chain | undefined}} Chain */
  /** @type {Chain[]} The chain of each length that ends soonest. */
  const best = [];
  for (const [key, a] of inOld) {
    const b = inFresh.get(key) ?? -1;
    if (a < 0 || b < 0) continue;
    let length = best.length;
    while (length > 0 && best[length - 1].pair[1] > b) length--;
    best[length] = { pair: [a, b], previous: best[length - 1] };
  }
  const pairs = [];
  for (let chain = best.at(-1); chain; chain = chain.previous) pairs.push(chain.pair);
  return pairs.reverse();
}
