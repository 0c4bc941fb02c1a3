// The code: a diff, with each line's origin, pressure and liveness beside it.

import { address, go, href } from "./address.js";
import { counted, make, part, watcher, wording } from "./dom.js";
import { drawLine } from "./line.js";
import { fold, rowsOf } from "./rows.js";
import { Scroller } from "./scroller.js";
import { lineKey, toLine } from "./view.js";

/** @import { Row } from "./rows.js" */
/** @import { Scene } from "./main.js" */

/** What stands for a pressure of zero; see data.rs. */
const ZERO = "#".charCodeAt(0);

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
const [isOtherDiff, isOtherLine] = [watcher(), watcher()];

/** Draws the diff, and returns all of its rows. @param {Scene} next */
export function drawCode(next) {
  const [previous, anchor] = [scene, anchorRow()];
  const offset = rows.indexOf(anchor) - scroller.top;
  scene = next;
  const { history, stop, base, listing, line, marks, found } = scene;
  const isNew = isOtherDiff(history, stop, base.history, base.stage);
  if (isNew) [all, opened] = [rowsOf(scene), new Set()];

  const sought = new Set([line, marks?.defs, marks?.uses, found?.lines[stop.stage]].flat());
  // A click in the code must not move it, so a selected line gets context only where it was hidden.
  if (!isNew && rowOfLine(line) >= 0) {
    for (const row of rows) if (row.line === line) opened.add(row);
    sought.delete(line);
  }
  const isWhole = Boolean(address.whole) || all.every((row) => row.kind === "same");
  rows = fold(all, listing.body, isWhole, (row) => sought.has(row.line), opened);

  let place = -1;
  if (anchor && !isNew) place = rows.findIndex((row) => row === anchor || row.folded?.includes(anchor));
  else if (anchor && previous.history === history && (isWhole || line >= 0)) {
    place = rowOfLine(line >= 0 ? line : history.follow(previous.stop.stage, anchor.line, stop.stage));
  }
  scroller.reset(rows.length, place < 0 ? 0 : place - offset);
  if (isOtherLine(history, stop, line) && line >= 0) scroller.reveal(rowOfLine(line));
  return all;
}

/** The row that should stay where it is: the one clicked or selected if in view, or else the first. */
function anchorRow() {
  const inView = rows.slice(scroller.top, scroller.top + scroller.height);
  const lines = inView.filter((row) => row.kind === "same" || row.kind === "added");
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
    if (rows[at].kind === "same" || rows[at].kind === "added") return go({ line: lineKey(rows[at].line) });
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
  const gutter = make("span", "gutter", drawOrigin(row), drawPressure(row), make("span", "sign"));
  const element = make("div", `row ${kind}`, gutter, code);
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
  const { counts, pressure } = history.stages[stage];
  const at = counts.peaks.findIndex((peak) => peak.set === scene.set);
  const registers = (pressure[at]?.charCodeAt(row.line - listing.body) ?? NaN) - ZERO;
  if (!(registers >= 0)) return make("span", "pressure");
  const { limit, registers: peak } = counts.peaks[at];
  const cell = make("span", registers > (limit ?? Infinity) ? "pressure over" : "pressure", `${registers}`);
  cell.style.setProperty("--share", `${(100 * registers) / Math.max(peak, limit ?? 1)}%`);
  cell.title = `${registers} ${limit === null ? "" : `of ${limit} `}${scene.set} registers`;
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
  if (row.kind !== "removed") go({ line: lineKey(row.line), register });
  else if (row.partner >= 0 || register) go({ line: lineKey(row.partner), register });
  else go(toLine(scene.base.history, { stage: scene.base.stage, line: row.line }));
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
