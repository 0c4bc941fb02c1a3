// The code: a diff, with each line's origin, source, pressure and liveness beside it.

import { address, go, href, visit } from "./address.js";
import { counted, make, part, watcher, wording } from "./dom.js";
import { drawLine } from "./line.js";
import { demandAt, describe } from "./pressure.js";
import { drawValues } from "./replay.js";
import { fold, rowsOf } from "./rows.js";
import { Scroller } from "./scroller.js";
import { fileName, nameOf, placeKey, tint } from "./source.js";
import { lineKey, toLine } from "./view.js";

/** @import { Row } from "./rows.js" */
/** @import { Scene } from "./main.js" */

/** @type {Scene} */
let scene;
/** @type {Row[]} */
let all = [];
/** @type {Row[]} Those that are not folded away. */
let rows = [];
/** @type {Set<Row>} */
let opened = new Set();

const port = part("code");
export const scroller = new Scroller(port, (at) => drawRow(rows[at]));
const [isOtherDiff, isOtherLine, isOtherPlace] = [watcher(), watcher(), watcher()];

/** @type {Map<number, {top: number, left: number, opened: number[]}>} How each entry of the history was left. */
const visits = new Map();
let drawnVisit = visit;

/** Draws the diff, and returns all of its rows. @param {Scene} next */
export function drawCode(next) {
  const [previous, anchor] = [scene, anchorRow()];
  const offset = rows.indexOf(anchor) - scroller.top;
  const left = port.scrollLeft;
  const resumed = visit === drawnVisit ? undefined : visits.get(visit);
  if (visit !== drawnVisit) {
    visits.set(drawnVisit, { top: scroller.top, left, opened: [...all.keys()].filter((at) => opened.has(all[at])) });
  }
  [scene, drawnVisit] = [next, visit];
  const { history, stop, base, listing, line, marks, found, compiled } = scene;
  const isNew = isOtherDiff(history, stop, base.history, base.stage);
  if (isNew) [all, opened] = [rowsOf(scene), new Set()];
  if (resumed) opened = new Set(resumed.opened.map((at) => all[at]));

  const sought = new Set([line, marks?.defs, marks?.uses, compiled?.lines, found?.lines[stop.stage]].flat());
  const faulty = new Set(stop.own?.findings.map((it) => it.line));
  const shown = all.filter((row) => address.debug || !row.isDebug || (row.kind !== "removed" && (sought.has(row.line) || faulty.has(row.line))));
  // A click in the code must not move it, so a selected line gets context only where it was hidden.
  if (resumed ? [...opened].some((row) => row?.line === line) : !isNew && rowOfLine(line) >= 0) {
    for (const row of rows) if (row.line === line) opened.add(row);
    sought.delete(line);
  }
  const isWhole = Boolean(address.whole) || stop.own?.findings.some((it) => it.replay) || shown.every((row) => row.kind === "same");
  rows = fold(shown, listing.body, isWhole, (row) => sought.has(row.line), opened);

  let place = -1;
  if (anchor && !isNew) place = rows.findIndex((row) => row === anchor || row.folded?.includes(anchor));
  else if (anchor && previous.history === history && (isWhole || line >= 0)) {
    place = rowOfLine(line >= 0 ? line : history.follow(previous.stop.stage, anchor.line, stop.stage));
  }
  scroller.reset(rows.length, resumed?.top ?? (place < 0 ? 0 : place - offset));
  scroller.holdLeft(resumed?.left ?? (previous?.history.entry === history.entry ? left : 0));
  const [isNewLine, isNewPlace] = [isOtherLine(history, stop, line), isOtherPlace(history, stop, address.at)];
  if (resumed) return all;
  if (isNewLine && line >= 0) scroller.reveal(rowOfLine(line));
  else if (isNewPlace && line < 0 && compiled?.lines.length) scroller.reveal(rowOfLine(compiled.lines[0]));
  return all;
}

/** The row that should stay where it is: the one clicked or selected if in view, or else the first. */
function anchorRow() {
  const inView = rows.slice(scroller.top, scroller.top + scroller.height);
  const lines = inView.filter((row) => (row.kind === "same" || row.kind === "added") && (!row.isDebug || row.line === scene.line));
  const selected = lines.find((row) => lineKey(row.line) === address.line);
  return selected ?? lines.find((row) => row.line === scene.line) ?? lines[0];
}

/** @param {number} line */
const rowOfLine = (line) =>
  rows.findIndex((row) => row.line === line && (row.kind === "same" || row.kind === "added"));

/** Selects the next line in view, or the previous. @param {number} direction */
export function moveLine(direction) {
  const from = scene.line < 0 ? scroller.top - direction : rowOfLine(scene.line);
  for (let at = from + direction; at in rows; at += direction) {
    if (rows[at].kind === "same" || rows[at].kind === "added") return go({ line: lineKey(rows[at].line), at: "" });
  }
}

/** Which stage a row's line is of. @param {Row} row */
function sideOf({ kind }) {
  const { history, stage } = kind === "removed" ? scene.base : { ...scene.stop, history: scene.history };
  return { history, stage, listing: history.listing(stage) };
}

/** @param {Row} row */
function drawRow(row) {
  const { kind, line, partner, finding, folded } = row;
  if (folded) return drawFold(row, folded);
  if (finding) {
    const text = make("span", "", ...wording(finding));
    return make("div", `row finding ${finding.isDoubt ? "doubt" : ""}`, text);
  }
  const { listing } = sideOf(row);
  const across = kind === "removed" ? scene.listing : scene.base.history.listing(scene.base.stage);
  const [text, other] = [listing.lines[line], kind === "same" ? undefined : across.lines[partner]];
  const isCode = line >= listing.body;
  const code = drawLine(text, isCode, { other, registers: scene.marks?.names, pattern: scene.found?.pattern });
  const element = make("div", `row ${kind}`);
  const location = scene.history.locations.length > 0 ? drawLocation(row, element) : "";
  const gutter = make("span", "gutter", drawOrigin(row), location, drawPressure(row), make("span", "sign"));
  element.append(gutter, code, drawValues(scene, row) ?? "");
  element.classList.toggle("compiled", kind !== "removed" && Boolean(scene.compiled?.lines.includes(line)));
  element.classList.toggle("moved", other === text);
  element.classList.toggle("header", isCode && text.startsWith("  bb."));
  element.classList.toggle("selected", kind !== "removed" && line === scene.line);
  element.classList.toggle("live", kind !== "removed" && scene.marks?.live?.[line] === 1);
  return element;
}

/** @param {Row} row @param {Row[]} folded */
function drawFold({ line }, folded) {
  const { listing } = scene;
  const label = listing.label(listing.blockOf(line));
  const what = label ? `${counted(folded.length, "unchanged line")}, as far as ${label}` : "keys";
  const changed = new Set(folded.filter((row) => row.kind !== "same").map(keyOf));
  const button = make("button", "", `⋯ ${what}`);
  if (changed.size > 0) button.append(", with changes to ", make("b", "", [...changed].join(", ")));
  return make("div", "row fold", button);
}

/** The top-level key that a line above the body belongs to. @param {Row} row */
function keyOf(row) {
  const { lines } = sideOf(row).listing;
  let { line } = row;
  while (line > 0 && lines[line].startsWith(" ")) line--;
  return lines[line].split(":")[0];
}

/** A link to the pass that made the line. @param {Row} row */
function drawOrigin(row) {
  const { history, stage, listing } = sideOf(row);
  if (row.line < listing.body) return make("span", "origin");
  const origin = history.origin(stage, row.line);
  const { name } = history.makers[origin.stage];
  const link = make("a", origin.stage === 0 ? "origin first" : "origin", name.replace(/,0$/, ""));
  return Object.assign(link, { href: href(toLine(history, origin)), title: `Made by ${name}`, tabIndex: -1 });
}

/** @param {Row} row */
function drawPressure(row) {
  const { history, stage, listing } = sideOf(row);
  const demand = demandAt(history.stages[stage], listing, scene.set, row.line);
  if (!demand) return make("span", "pressure");
  const { registers, limit } = demand;
  const peak = history.stages[stage].counts.peaks.find(({ set }) => set === scene.set);
  const cell = make("span", registers > (limit ?? Infinity) ? "pressure over" : "pressure", `${registers}`);
  cell.style.setProperty("--share", `${(100 * registers) / Math.max(peak?.registers ?? 1, peak?.limit ?? 1)}%`);
  cell.title = `${describe(demand)}. Click to list them`;
  return cell;
}

/**
 * The number of the source line, in that line's colour. Code that was inlined from another file than
 * the one on show stands for its call.
 * @param {Row} row @param {HTMLElement} element
 */
function drawLocation(row, element) {
  const { history, stage } = sideOf(row);
  const location = history.location(stage, row.line);
  const file = scene.sourceFile;
  const place = location.find((it) => fileName(history.compile, it[0]) === fileName(scene.history.compile, file));
  const cell = make("span", "location", `${(place ?? location.at(-1))?.[1] ?? ""}`);
  if (location.length === 0) return cell;
  if (place) tint(cell, [file, place[1]]);
  cell.title = location.map((it) => `${nameOf(history.compile, it)}:${it[2]}`).join(", inlined at ");
  if (history === scene.history) element.dataset.places = location.map(placeKey).join(" ");
  return cell;
}

port.addEventListener("click", ({ target }) => {
  const row = rows[scroller.rowOf(target)];
  if (!row || !(target instanceof Element) || target.closest("a") || !getSelection()?.isCollapsed) return;
  if (row.folded) {
    for (const hidden of row.folded) opened.add(hidden);
    const { top } = scroller;
    rows = rows.flatMap((it) => (it === row ? (row.folded ?? []) : it));
    return scroller.reset(rows.length, top);
  }
  const register = target.matches(".virtual, .physical") ? target.textContent : "";
  const isCount = target.matches(".pressure:not(:empty)");
  const selection = { register, at: "", panel: isCount || address.panel === "live" ? "live" : "" };
  if (row.kind !== "removed") go({ ...selection, line: lineKey(row.line) });
  else if ((row.partner >= 0 && !isCount) || register) go({ ...selection, line: lineKey(row.partner) });
  else go({ ...selection, ...toLine(scene.base.history, { stage: scene.base.stage, line: row.line }) });
});

// Selected lines are copied from one side only: the old one if the selection starts on a removed line.
document.addEventListener("copy", (event) => {
  const selection = getSelection();
  const [from, to] = [selection?.anchorNode, selection?.focusNode].map((it) => scroller.rowOf(it ?? null));
  if (from < 0 || to < 0 || from === to) return;
  const isOld = rows[from].kind === "removed";
  const { lines } = sideOf(rows[from]).listing;
  const chosen = rows.slice(Math.min(from, to), Math.max(from, to) + 1).flatMap((row) => row.folded ?? row);
  const own = chosen.filter(({ kind }) => kind === "same" || kind === (isOld ? "removed" : "added"));
  const text = own.map((row) => `${lines[isOld && row.kind === "same" ? row.partner : row.line]}\n`);
  event.clipboardData?.setData("text/plain", text.join(""));
  event.preventDefault();
});
