// Cutting a line, as llc prints it, into words that each have a style.

import { align } from "./align.js";

/**
 * @typedef {object} Word
 * @property {string} text
 * @property {string} style A class in code.css.
 * @property {boolean} [isDef] Of a register: it is written.
 */

const NAME = String.raw`(?:"[^"]*"|[-\w.$]+)`;
const STYLES = Object.entries({
  comment: String.raw`;.*|/\*.*?\*/`,
  block: String.raw`%bb\.\d+`,
  label: String.raw`(?<=^  )bb\.\d+(?:\.${NAME})?`,
  symbol: String.raw`%(?:ir|ir-block|stack|fixed-stack|const|jump-table)\.${NAME}|[@&!]${NAME}|"[^"]*"|\x60[^\x60]*\x60`,
  class: String.raw`%subreg\.\w+|(?<=[%$]\w+(?:\.\w+)?:)[a-z_]\w*|(?<=%\w+)\.\w+`,
  virtual: String.raw`%\w+`,
  physical: String.raw`\$\w+`,
  word: String.raw`[a-z_][-\w.]*`,
  "": String.raw`-?\d[\w.]*|\s+|[^]`,
});
const WORD = new RegExp(STYLES.map(([, pattern]) => `(${pattern})`).join("|"), "gi");

/** What may stand before an opcode: the flags of registers, and those of instructions. */
const FLAG =
  /^(?:implicit|implicit-def|def|dead|killed|undef|internal|early-clobber|debug-use|renamable|frame-setup|frame-destroy|nnan|ninf|nsz|arcp|contract|afn|reassoc|nuw|nsw|nusw|exact|nofpexcept|nomerge|unpredictable|noconvergent|nneg|disjoint|samesign|inbounds)$/;

/** @param {string} line @param {boolean} isCode Whether it is a line of the body. */
export function wordsOf(line, isCode) {
  let awaitsOpcode = isCode && !/^ +(?:bb\.|liveins:|successors:)/.test(line);
  let [depth, followsDef] = [0, false];
  return [...line.matchAll(WORD)].map((match) => {
    const [text] = match;
    /** @type {Word} */
    const word = { text, style: STYLES[match.indexOf(text, 1) - 1][0] };
    depth += Number(text === "(") - Number(text === ")");
    followsDef = text === "def" || text === "implicit-def" || (followsDef && text !== ",");
    if (word.style === "word") {
      const isKey = line[match.index + text.length] === ":";
      if (awaitsOpcode && depth === 0 && !FLAG.test(text)) [word.style, awaitsOpcode] = ["opcode", false];
      else word.style = isKey || FLAG.test(text) || depth > 0 ? "keyword" : "";
    }
    if (text === "$noreg") word.style = "keyword";
    if (isRegister(word)) word.isDef = awaitsOpcode || followsDef;
    return word;
  });
}

/** @param {Word} word */
export const isRegister = ({ style }) => style === "virtual" || style === "physical";

/** @param {string} line */
export const isDebug = (line) => /^ +DBG_/.test(line);

/** Roughly the opcode, or else the key, at a fraction of the cost of `wordsOf`. @param {string} line */
export function opcodeOf(line) {
  const words = line.slice(line.indexOf(" = ") + 1).match(/[a-z_][-\w]*/gi);
  return words?.find((word) => !FLAG.test(word)) ?? "";
}

/** The indices of the words that another form of the line lacks. */
export function differingWords(/** @type {Word[]} */ own, /** @type {Word[]} */ other) {
  const [ours, theirs] = [own, other].map((words) =>
    [...words.entries()].filter(([, { text }]) => /\w/.test(text)),
  );
  const differing = new Set(ours.map(([at]) => at));
  const pairs = align(ours.map(([, it]) => it.text), theirs.map(([, it]) => it.text));
  for (const [at] of pairs) differing.delete(ours[at][0]);
  return differing;
}
