// Instructions, peak pressure, spills, copies and occupancy, by pass.

import { go } from "./address.js";
import { find, make, number, part, shape, watcher } from "./dom.js";
import { setsOf, toStop } from "./view.js";

/** @import { Counts, Stage } from "./data.js" */
/** @import { Scene } from "./main.js" */

/** @type {Scene} */
let scene;
const [sets, isOther] = [find("set", HTMLSelectElement), watcher()];

/** @param {Counts} counts */
const peakOf = (counts) => counts.peaks.find((peak) => peak.set === scene.set);

/** @type {Record<string, (stage: Stage) => number | null>} */
const MEASURES = {
  instructions: ({ counts }) => counts.instructions,
  pressure: ({ counts }) => (counts.unknown ? null : (peakOf(counts)?.registers ?? 0)),
  spills: ({ counts }) => (counts.spills === null ? null : counts.spills + (counts.reloads ?? 0)),
  copies: ({ counts }) => counts.copies,
  waves: ({ waves }) => waves?.count ?? null,
};

/** @type {Record<string, (stage: Stage) => number | null | undefined>} */
const LIMITS = { pressure: ({ counts }) => peakOf(counts)?.limit, waves: ({ waves }) => waves?.max };

const charts = Object.entries(MEASURES).map(([name, measure]) => {
  const plot = shape("svg", { preserveAspectRatio: "none", "aria-hidden": "true" });
  const reading = make("output");
  part(`chart-${name}`).append(plot);
  part(`chart-${name}`).firstElementChild?.append(reading);
  const stopUnder = (/** @type {MouseEvent} */ event) => {
    const [{ left, width }, { stops }] = [plot.getBoundingClientRect(), scene.history];
    return stops[Math.floor(((event.clientX - left) / width) * stops.length)] ?? scene.stop;
  };
  plot.addEventListener("click", (event) => go(toStop(scene, stopUnder(event))));
  plot.addEventListener("mousemove", (event) => showReadings(stopUnder(event)));
  plot.addEventListener("mouseleave", () => showReadings(scene.stop));
  return { name, measure, plot, reading, cursor: shape("rect", { class: "cursor", width: 1, height: 100 }) };
});

/** @param {Scene} next */
export function drawCharts(next) {
  scene = next;
  if (isOther(scene.history, scene.set)) {
    sets.replaceChildren(...setsOf(scene.history).map((set) => make("option", "", set)));
    sets.value = scene.set;
    sets.hidden = !scene.set;
    part("chart-waves").hidden = !scene.history.stages.some((it) => it.waves);
    charts.forEach(drawPlot);
  }
  showReadings(scene.stop);
}

/** @param {typeof charts[number]} chart */
function drawPlot({ name, measure, plot, cursor }) {
  const { history, other } = scene;
  const valueOf = (/** @type {Stage | undefined} */ stage) => (stage ? measure(stage) : null);
  const own = history.stops.map((stop) => valueOf(history.stages[stop.stage]));
  const theirs = other ? history.stops.map((it) => valueOf(other.stages[other.counterpart(history, it).stage])) : [];
  const limit = history.stages.map((it) => LIMITS[name]?.(it)).find(Boolean);
  const top = Math.max(1, limit ?? 0, ...[...own, ...theirs].map((value) => value ?? 0));
  const y = (/** @type {number} */ value) => 98 - (94 * value) / top;
  /** A count that is not known leaves a gap, since it is not zero. @param {(number | null)[]} values */
  const steps = (values) =>
    values
      .map((value, at) => {
        if (value === null) return "";
        return `${typeof values[at - 1] === "number" ? "V" : `M${at} `}${y(value)}H${at + 1}`;
      })
      .join("");
  plot.setAttribute("viewBox", `0 0 ${own.length} 100`);
  plot.replaceChildren(
    shape("path", { class: "area", d: `${steps(own.map((value) => value ?? 0))}V100H0Z` }),
    cursor,
    shape("path", { class: "limit", d: limit ? `M0 ${y(limit)}H${own.length}` : "" }),
    shape("path", { class: "theirs", d: steps(theirs) }),
    shape("path", { class: "own", d: steps(own) }),
  );
}

/** @param {import("./history.js").Stop} stop */
function showReadings(stop) {
  const { stages, stops } = scene.history;
  const [before, after] = [stop.own && stages[stop.stage - 1], stages[stop.stage]];
  for (const { name, measure, reading, cursor } of charts) {
    cursor.setAttribute("x", `${stops.indexOf(stop)}`);
    const [old, value] = [before && measure(before), after && measure(after)];
    const change = typeof old === "number" && typeof value === "number" ? value - old : 0;
    const limit = after && LIMITS[name]?.(after);
    reading.replaceChildren(make("b", "", number(value)), limit ? ` of ${limit}` : "");
    if (change) reading.append(make("span", "change", `${change > 0 ? "+" : "−"}${number(Math.abs(change))}`));
    if (name === "pressure") reading.title = after?.counts.unknown ?? "";
    if (name === "spills") reading.title = `${number(after?.counts.spills)} spills, ${number(after?.counts.reloads)} reloads`;
  }
  part("hovered").textContent = stop === scene.stop ? "" : stop.name;
}

sets.addEventListener("change", () => {
  go({ set: sets.value });
  sets.blur();
});
