// Below the code: the selected register, the life of the selected line, or what a search found.

import { address, go, href } from "./address.js";
import { counted, make, part } from "./dom.js";
import { drawLine } from "./line.js";
import { Fate } from "./listing.js";
import { lineKey, toLine } from "./view.js";

/** @import { Scene } from "./main.js" */

/** The most entries of a list. */
const LISTED = 60;

const VERBS = {
  [Fate.made]: "made by",
  [Fate.rewritten]: "changed by",
  [Fate.moved]: "moved by",
  [Fate.reworked]: "moved and changed by",
};

/** @param {Scene} scene */
export function drawInspector(scene) {
  const { marks, found, line } = scene;
  const shown = (marks && register(scene, marks)) ?? (line >= 0 ? life(scene) : found && matches(scene, found));
  part("inspector").hidden = !shown;
  if (!shown) return;
  const { title, entries, count = entries.length } = shown;
  part("inspected").textContent = title;
  part("entries").replaceChildren(...entries);
  if (count > entries.length) part("entries").append(make("p", "", `and ${count - entries.length} more`));
}

/** @typedef {{title: string, entries: HTMLElement[], count?: number}} Contents */

/**
 * @param {Partial<import("./address.js").Address>} target
 * @param {string} verb @param {string} place @param {HTMLElement} code
 */
function entry(target, verb, place, code, isCurrent = false) {
  const link = make("a", "", make("span", "verb", verb), make("span", "place", place), code);
  link.setAttribute("aria-current", `${isCurrent}`);
  return Object.assign(link, { href: href(target) });
}

/** @param {Scene} scene @param {import("./register.js").Marks} marks @returns {Contents} */
function register({ listing, line: selected, stage }, { names, defs, uses, live }) {
  const lines = [...new Set([...defs, ...uses])].sort((one, other) => one - other);
  const blocks = new Set(live?.reduce((all, is, line) => {
    if (is) all.push(listing.blockOf(line));
    return all;
  }, /** @type {number[]} */ ([])));
  const unknown = stage?.live === null ? `liveness unknown: ${stage.counts.unknown}` : "no live range";
  const range = live ? `live in ${counted(blocks.size, "block")}` : unknown;
  const entries = lines.slice(0, LISTED).map((line) => {
    const verb = [defs.includes(line) && "def", uses.includes(line) && "use"].filter(Boolean).join(", ");
    const code = drawLine(listing.lines[line], true, { registers: names });
    return entry({ line: lineKey(line) }, verb, listing.label(listing.blockOf(line)), code, line === selected);
  });
  const title = `${address.register}: ${counted(defs.length, "def")}, ${counted(uses.length, "use")}, ${range}`;
  return { title, entries, count: lines.length };
}

/** @param {Scene} scene @returns {Contents} */
function life({ history, stop, line, listing }) {
  const events = history.life(stop.stage, line);
  const texts = events.map((event) => history.listing(event.stage).lines[event.line] ?? "");
  const current = events.findLast((event) => event.stage <= stop.stage);
  const entries = events.map((event, at) => {
    const code = drawLine(texts[at], line >= listing.body, { other: texts[at - 1] });
    const verb = event.line < 0 ? "removed by" : VERBS[event.fate];
    return entry(toLine(history, event), verb, history.makers[event.stage].name, code, event === current);
  });
  return { title: "This line, pass by pass", entries };
}

/** @param {Scene} scene @param {import("./search.js").Found} found @returns {Contents} */
function matches({ history }, { lines, pattern }) {
  const arrivals = lines.flatMap((found, stage) => {
    const [earlier, { sources }] = [new Set(lines[stage - 1]), history.descent(stage)];
    return found.filter((line) => !earlier.has(sources[line])).map((line) => ({ stage, line }));
  });
  const entries = arrivals.slice(0, LISTED).map((place) => {
    const listing = history.listing(place.stage);
    const code = drawLine(listing.lines[place.line], place.line >= listing.body, { pattern });
    return entry(toLine(history, place), "first in", history.makers[place.stage].name, code);
  });
  const title = `“${address.search}”: ${counted(arrivals.length, "line")} in all passes`;
  return { title, entries, count: arrivals.length };
}

/** Drops the innermost selection. */
export function deselect() {
  const key = /** @type {const} */ (["register", "line", "search"]).find((it) => address[it]);
  if (key) go({ [key]: "" });
}

part("deselect").addEventListener("click", () => go({ register: "", line: "", search: "" }));
