// Why a function spills: the loops that do, the line where each needs most, and what is live there.

import { go } from "./address.js";
import { counted, make, say } from "./dom.js";
import { entry } from "./entry.js";
import { drawLine } from "./line.js";
import { blocksOf, demandAt, describe, highest, valuesAt } from "./pressure.js";
import { mentionsOf, overlapping } from "./register.js";
import { nameOf } from "./source.js";
import { lineKey, toLine } from "./view.js";
import { wordsOf } from "./words.js";

/** @import { Contents } from "./entry.js" */
/** @import { Scene } from "./main.js" */
/** @import { Demand } from "./pressure.js" */

/** How far a demand is over its limit. A set whose limit is unknown comes after any that is over. @param {Demand} demand */
const excess = ({ registers, limit }) => (limit === null ? -1 / (registers + 1) : registers - limit);

/** Selects the line with the highest pressure, and lists what is live there. @param {Scene} scene */
export function goToPeak({ stage, listing, set }) {
  const peak = stage && highest(stage, listing, set, listing.headers.keys(), (it) => it.registers);
  if (peak) go({ line: lineKey(peak.line), register: "", panel: "live" });
  else say(stage?.counts.unknown ? `The pressure is unknown: ${stage.counts.unknown}` : "No register is live at this pass");
}

/** The stage that the allocator's spills first show in. Of several rounds, the latest so far. @param {Scene} scene */
function allocation({ history, stop }) {
  const accesses = history.stages.map(({ spills, reloads }) => spills.length + reloads.length);
  const allocates = (/** @type {number} */ at) =>
    accesses[at] > accesses[at - 1] && history.stages[at - 1].pressure.some((it) => !it.isAllocated);
  const rounds = [...accesses.keys()].filter(allocates);
  return rounds.findLast((at) => at <= stop.stage) ?? rounds.at(0);
}

/** @param {Scene} scene @returns {Contents} */
export function spillsByLoop(scene) {
  const [{ history }, after] = [scene, allocation(scene)];
  const [graph, inputGraph] = after ? [history.graph(after), history.graph(after - 1)] : [];
  if (!after || !graph || !inputGraph) {
    const isUnknown = history.stages.some(({ counts }) => counts.spills === null || (counts.spills > 0 && counts.unknown));
    return { title: isUnknown ? "This trace does not show what the allocator spills" : "The allocator spills nothing in this function", entries: [] };
  }
  const [stage, listing] = [history.stages[after], history.listing(after)];
  const [input, inputListing] = [history.stages[after - 1], history.listing(after - 1)];
  const sets = input.counts.peaks.filter((_, at) => !input.pressure[at].isAllocated).map(({ set }) => set);
  const loopOf = (/** @type {number} */ line) => graph.innermost[listing.blockOf(line)];
  const [spills, reloads] = [stage.spills, stage.reloads].map((lines) => Map.groupBy(lines, loopOf));
  /** @param {number | null} loop @returns {number} */
  const depth = (loop) => (loop === null ? 0 : 1 + depth(graph.loops[loop].parent));
  const loops = [...new Set([...spills.keys(), ...reloads.keys()])].sort((one, other) => depth(other) - depth(one));
  const entries = loops.flatMap((loop) => {
    const header = loop === null ? "" : listing.label(graph.loops[loop].header);
    // An allocator keeps the numbers of blocks.
    const same = inputGraph.loops.findIndex((it) => inputListing.label(it.header) === header);
    const blocks = blocksOf(inputGraph, same < 0 ? null : same);
    const demands = sets.flatMap((set) => highest(input, inputListing, set, blocks, excess) ?? []);
    demands.sort((one, other) => excess(other) - excess(one));
    const name = loop === null ? "outside loops" : `loop ${header}, depth ${depth(loop)}`;
    const counts = `${counted(spills.get(loop)?.length ?? 0, "spill")}, ${counted(reloads.get(loop)?.length ?? 0, "reload")}`;
    // Integers and floats, say, can both be short.
    return demands.filter((it, at) => at === 0 || excess(it) > 0).map((demand, at) => {
      const [location] = history.location(after - 1, demand.line);
      const where = `, in ${inputListing.label(inputListing.blockOf(demand.line))}${location ? ` at ${nameOf(history.compile, location)}` : ""}`;
      return entry(
        { ...toLine(history, { stage: after - 1, line: demand.line }), set: demand.set, register: "", at: "", panel: "live", whole: "1" },
        at === 0 ? name : "",
        at === 0 ? counts : "",
        make("span", excess(demand) > 0 ? "over" : "", describe(demand) + where),
      );
    });
  });
  return { title: `What ${history.makers[after].name} spilled, and the most that was live before it`, entries };
}

/** The values at the selected line. Those that its loop never uses come first. @param {Scene} scene @returns {Contents} */
export function liveValues(scene) {
  const { history, stop, stage, listing, set, line } = scene;
  const demand = stage && demandAt(stage, listing, set, line);
  if (!demand) return { title: "Select an instruction to see what is live there", entries: [] };
  const values = valuesAt(stage, demand);
  const graph = history.graph(stop.stage);
  const loop = graph?.innermost[listing.blockOf(line)] ?? null;
  const blocks = new Set(graph && blocksOf(graph, loop));
  const mentions = Map.groupBy(mentionsOf(listing, new Set(values.map(({ key }) => key))), ({ name }) => name);
  const listed = values.map(({ key, register, registers }) => {
    const own = mentions.get(key) ?? [];
    const lines = new Set(own.filter((it) => !it.isDef && blocks.has(listing.blockOf(it.line))).map((it) => it.line));
    const def = own.find((it) => it.isDef);
    return { registers, uses: own.length > 0 ? lines.size : undefined, ...(def ?? lastWrite(scene, key, register)) };
  });
  listed.sort((one, other) => (one.uses ?? 0) - (other.uses ?? 0));
  // The allocator takes the debug instructions out while it works.
  const named = history.stages.findLast((it, at) => at <= stop.stage && Object.keys(it.variables).length > 0)?.variables;
  const entries = listed.map(({ name, line, registers, uses }) => {
    const variables = named?.[name] ? ` ${named[name]}` : "";
    return entry(
      { register: name },
      uses === undefined ? "" : `${counted(uses, "use")}${loop === null ? "" : " in this loop"}`,
      `${name}${registers > 1 ? ` ×${registers}` : ""}${variables}`,
      drawLine(listing.lines[line] ?? "", true, { registers: new Set([name]) }),
    );
  });
  const place = graph && loop !== null ? `, in loop ${listing.label(graph.loops[loop].header)}` : "";
  return { title: describe(demand) + place, entries, isCompact: true };
}

/**
 * The line of the selected block that last wrote a unit, or lists it as live-in, and the name that it has there.
 * @param {Scene} scene @param {string} unit @param {string} whole
 */
function lastWrite({ history, listing, line: selected }, unit, whole) {
  const names = overlapping(history.compile, [Number(unit)]);
  for (let line = selected; line > listing.headers[listing.blockOf(selected)]; line--) {
    const text = listing.lines[line];
    const written = text.startsWith("    liveins:") ? text.match(/\$\w+/g) : wordsOf(text, true).filter((it) => it.isDef).map((it) => it.text);
    const name = written?.find((it) => names.includes(it));
    if (name) return { name, line };
  }
  return { name: names.at(-1) ?? whole, line: -1 };
}
