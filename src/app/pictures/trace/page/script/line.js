// One line of code, in colour.

import { address } from "./address.js";
import { make } from "./dom.js";
import { differingWords, isRegister, wordsOf } from "./words.js";

const DEBUG_CLAUSE = /,? debug-(?:instr-number \d+|location !\d+)/g;

/** A line without the debug clauses that its other form has too. @param {string} text @param {string} other */
function withoutDebug(text, other) {
  const shared = new Set(other.match(DEBUG_CLAUSE));
  return text.replace(DEBUG_CLAUSE, (clause) => (shared.has(clause) ? "" : clause));
}

/**
 * @param {string} text
 * @param {boolean} isCode Whether it is a line of the body.
 * @param {{other?: string, registers?: Set<string>, pattern?: RegExp}} marked Its other form, the
 *   selected registers, and what is searched for.
 */
export function drawLine(text, isCode, { other, registers, pattern }) {
  if (isCode && !address.debug && !pattern?.test(text)) {
    [text, other] = [withoutDebug(text, other || text), other && withoutDebug(other, text)];
  }
  const words = wordsOf(text, isCode);
  const differing = other === undefined ? undefined : differingWords(words, wordsOf(other, isCode));
  const matches = pattern ? [...text.matchAll(new RegExp(pattern, `${pattern.flags}g`))] : [];
  const line = make("code");
  let end = 0;
  for (const [at, word] of words.entries()) {
    const start = end;
    end += word.text.length;
    const classes = [
      word.style,
      differing?.has(at) && "differs",
      isRegister(word) && registers?.has(word.text) && (word.isDef ? "def" : "use"),
      matches.some((it) => it.index < end && it.index + it[0].length > start) && "match",
    ].filter(Boolean);
    line.append(classes.length > 0 ? make("span", classes.join(" "), word.text) : word.text);
  }
  line.normalize();
  return line;
}
