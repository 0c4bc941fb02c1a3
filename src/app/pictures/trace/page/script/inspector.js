// Below the code: what is selected, such as a register or a line, or what a search found.

import { address, go } from "./address.js";
import { counted, make, part, watcher } from "./dom.js";
import { LISTED, entry } from "./entry.js";
import { drawLine } from "./line.js";
import { Fate } from "./listing.js";
import { nameOf } from "./source.js";
import { liveValues, spillsByLoop } from "./spills.js";
import { lineKey, toLine } from "./view.js";

/** @import { Contents } from "./entry.js" */
/** @import { Scene } from "./main.js" */

const isOtherTitle = watcher();

const VERBS = {
  [Fate.made]: "made by",
  [Fate.rewritten]: "changed by",
  [Fate.moved]: "moved by",
  [Fate.reworked]: "moved and changed by",
};

/** @param {Scene} scene */
export function drawInspector(scene) {
  const shown = contentsOf(scene);
  part("inspector").hidden = !shown;
  if (!shown) return;
  const { title, entries, count = entries.length, isCompact = false } = shown;
  part("entries").classList.toggle("compact", isCompact);
  part("inspected").textContent = title;
  part("entries").replaceChildren(...entries);
  if (isOtherTitle(title)) part("entries").scrollTop = 0;
  if (count > entries.length) part("entries").append(make("p", "", `and ${count - entries.length} more`));
}

/** @param {Scene} scene */
function contentsOf(scene) {
  const { marks, found, line, compiled } = scene;
  if (marks) return register(scene, marks);
  if (address.panel === "spills") return spillsByLoop(scene);
  if (address.panel === "live") return liveValues(scene);
  if (line >= 0) return life(scene);
  if (compiled?.place[1]) return instructionsOf(scene, compiled);
  return found && matches(scene, found);
}

/** @param {Scene} scene @param {import("./source.js").Compiled} compiled @returns {Contents} */
function instructionsOf({ history, listing }, { place, lines }) {
  const entries = lines.slice(0, LISTED).map((line) =>
    entry({ line: lineKey(line) }, "in", listing.label(listing.blockOf(line)), drawLine(listing.lines[line], true, {})),
  );
  return { title: `${nameOf(history.compile, place)}: ${counted(lines.length, "instruction")}`, entries, count: lines.length };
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
    let verb = event.line < 0 ? "removed by" : VERBS[event.fate];
    if (event.line >= 0 && history.isFolded(event.stage, event.line)) verb = "spill folded in by";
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
  const key = /** @type {const} */ (["register", "panel", "line", "at", "search"]).find((it) => address[it]);
  if (key) go({ [key]: "" });
}

part("deselect").addEventListener("click", () => go({ register: "", panel: "", line: "", at: "", search: "" }));
