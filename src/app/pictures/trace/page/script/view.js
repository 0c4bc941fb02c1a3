// What an address stands for, and the moves from there.

import { OTHER_COMPILE, address, go } from "./address.js";
import { historyOf } from "./history.js";
import { index } from "./store.js";

/** @import { History, Stop } from "./history.js" */

/**
 * @typedef {object} View
 * @property {History} history
 * @property {History | undefined} other The same function in the other compile.
 * @property {Stop} stop
 * @property {import("./data.js").Stage | undefined} stage
 * @property {import("./listing.js").Listing} listing
 * @property {{history: History, stage: number, name: string}} base What it is compared with.
 * @property {number} line The selected line, or -1.
 * @property {string} set The pressure set on show.
 */

/** What means nothing in another function. */
const UNSELECTED = { line: "", register: "", at: "" };

/** The address names something that the page does not have. */
export class Missing extends Error {}

/** What an address without a function or a pass leads to: a finding, a divergence, or the start. */
export async function opening() {
  const hasFindings = (/** @type {import("./data.js").Entry} */ it) =>
    it.summaries.some((summary) => summary?.findings);
  const entry = address.function
    ? entryNamed(address.function)
    : (index.functions.find((it) => it.divergence) ?? index.functions.find(hasFindings) ?? index.functions[0]);
  const compile = address.compile ? Number(address.compile) - 1 : entry.summaries.findLastIndex(Boolean);
  const { makers } = await demandHistory(entry, compile);
  const divergence = entry.divergence?.passes[compile];
  const broken = makers.find(({ own }) => own?.findings.some((it) => !it.isDoubt));
  return {
    function: entry.symbol,
    compile: index.compiles.length > 1 ? `${compile + 1}` : "",
    pass: address.pass || (divergence ?? (broken ?? makers[0]).name),
    against: address.against || (divergence && !address.pass ? OTHER_COMPILE : ""),
  };
}

/** @param {string} name */
function entryNamed(name) {
  const { functions } = index;
  const entry = functions.find((it) => it.symbol === name) ?? functions.find((it) => it.name === name);
  if (!entry) throw new Missing(`This trace has no function “${name}”.`);
  return entry;
}

/** @param {import("./data.js").Entry} entry @param {number} compile */
function demandHistory(entry, compile) {
  if (!index.compiles[compile]) throw new Missing(`This trace has no compile “${address.compile}”.`);
  const history = historyOf(entry, compile);
  if (!history) throw new Missing(`Compile ${compile + 1} has no function “${entry.name}”.`);
  return history;
}

/** @param {History} history @param {string} name */
function stopNamed({ stops }, name) {
  const stop = stops.find((it) => it.name === name || it.name === `${name},0`);
  if (!stop) throw new Missing(`This compile has no pass “${name}”.`);
  return stop;
}

/** @param {import("./address.js").Address} wanted @returns {Promise<View>} */
export async function resolve(wanted) {
  const [entry, compile] = [entryNamed(wanted.function), Number(wanted.compile || 1) - 1];
  const history = await demandHistory(entry, compile);
  const other = await historyOf(entry, 1 - compile);
  const stop = stopNamed(history, wanted.pass);
  let base = { history, stage: stop.stage - (stop.own ? 1 : 0), name: "" };
  if (wanted.against === OTHER_COMPILE) {
    if (!other) throw new Missing(`No other compile has “${entry.name}”.`);
    const { stage, name } = other.counterpart(history, stop);
    base = { history: other, stage, name: `${name} of compile ${other.compile + 1}` };
  } else if (wanted.against) {
    const { stage, name } = stopNamed(history, wanted.against);
    base = { history, stage, name };
  }
  const listing = history.listing(stop.stage);
  const line = Number(wanted.line) - 1 in listing.lines ? Number(wanted.line) - 1 : -1;
  const sets = setsOf(history);
  const set = sets.includes(wanted.set) ? wanted.set : (sets[0] ?? "");
  return { history, other, stop, stage: history.stages[stop.stage], listing, base, line, set };
}

/** The function's pressure sets, the fullest first. @param {History} history */
export function setsOf({ stages }) {
  const peaks = stages.flatMap((stage) => stage.counts.peaks);
  peaks.sort((one, other) => other.registers - one.registers);
  return [...new Set(peaks.map((peak) => peak.set))];
}

/** The value of the address's `line`. @param {number} line */
export const lineKey = (line) => (line < 0 ? "" : `${line + 1}`);

/** The changes that lead to another pass, with the selected line followed there. */
export function toStop(/** @type {View} */ view, /** @type {Stop} */ stop) {
  return { pass: stop.name, line: lineKey(view.history.follow(view.stop.stage, view.line, stop.stage)) };
}

/** The changes that lead to a line, at the pass that made its stage. */
export function toLine(/** @type {History} */ history, /** @type {{stage: number, line: number}} */ place) {
  const compile = address.compile && `${history.compile + 1}`;
  return { compile, pass: history.makers[place.stage].name, against: "", line: lineKey(place.line) };
}

/** The changes that lead to where a function's compiles part. @param {import("./data.js").Entry} entry */
export const toDivergence = ({ symbol }) => ({ ...UNSELECTED, function: symbol, compile: "", pass: "", against: "" });

/** Goes to the same pass of another function, where it has that. @param {import("./data.js").Entry} entry */
export function goToFunction(entry, canUndo = true) {
  const hasThisCompile = entry.summaries[Number(address.compile || 1) - 1];
  const isInBoth = entry.summaries.every(Boolean);
  const isShared = (/** @type {string} */ name) =>
    hasThisCompile && index.compiles[Number(address.compile || 1) - 1].passes.some((it) => it.name === name);
  const keepsBase = address.against === OTHER_COMPILE ? isInBoth : isShared(address.against);
  go(
    {
      function: entry.symbol,
      compile: hasThisCompile ? address.compile : "",
      pass: isShared(address.pass) ? address.pass : "",
      against: keepsBase ? address.against : "",
      ...UNSELECTED,
    },
    canUndo,
  );
}

/** @param {View} view */
export function goToOtherCompile({ history, other, stop }) {
  if (!other) return;
  const against = address.against === OTHER_COMPILE ? OTHER_COMPILE : "";
  const pass = other.counterpart(history, stop).name;
  go({ compile: `${other.compile + 1}`, pass, against, ...UNSELECTED });
}
