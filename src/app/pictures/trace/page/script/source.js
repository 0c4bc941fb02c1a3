// The source beside the code. A source line and its instructions have one colour, and lead to each other.

import { address, go } from "./address.js";
import { find, make, part, watcher } from "./dom.js";
import { Scroller } from "./scroller.js";
import { index, unpack } from "./store.js";

/** @import { SourceLine } from "./data.js" */
/** @import { Scene } from "./main.js" */
/** @import { View } from "./view.js" */

/** @typedef {[file: number, line: number, ...unknown[]]} Place */
/** @typedef {{place: Place, lines: number[]}} Compiled The selected source line, and its instructions. */

const [checkbox, files, port] = [find("show-source", HTMLInputElement), find("source-file", HTMLSelectElement), part("source")];
const [isOtherFunction, isOtherPlace, wide] = [watcher(), watcher(), matchMedia("(width >= 56rem)")];
const scroller = new Scroller(port, drawRow);

/** What is on show: a file's lines, those of them that have instructions, and those that are selected. */
let shown = { file: -1, text: /** @type {string[]} */ ([]), used: new Set(), selected: new Set() };
/** @type {Map<number, Promise<string[]>>} By chunk. */
const texts = new Map();

/** The value of the address's `at`. @param {Place} place */
export const placeKey = ([file, line]) => `${file}:${line}`;

/** @param {number} compile @param {number} file */
export const fileName = (compile, file) => index.compiles[compile].files[file]?.name;

/** Such as `main.c:12`. @param {number} compile @param {Place} place */
export const nameOf = (compile, [file, line]) => `${fileName(compile, file)}:${line}`;

/**
 * Neighbouring lines get hues that are far apart. None is the red or the green of a diff.
 * @param {HTMLElement} element @param {Place} place
 */
export function tint(element, [file, line]) {
  element.classList.add("tinted");
  const step = (line * 76 + file * 29) % 199;
  element.style.setProperty("--hue", `${step < 55 ? 65 + step : 135 + step}`);
}

/** The line of a call also has the instructions that were inlined there. @param {View} view @param {string} key @returns {Compiled} */
export function compiledFrom({ history, stop, listing }, key) {
  const [file, line] = key.split(":").map(Number);
  const isFrom = (/** @type {number} */ at) => history.location(stop.stage, at).some((it) => it[0] === file && it[1] === line);
  return { place: [file, line], lines: [...listing.lines.keys()].filter(isFrom) };
}

/** Unless asked, the pane takes room from the code only if it has some source to show. @param {View} view */
function isOpen({ history }) {
  if (address.source) return address.source === "1";
  const known = index.compiles[history.compile].files;
  return wide.matches && history.locations.some((location) => location.some(([file]) => known[file].chunk !== null));
}

/** The selected source line, or that of the selected instruction. @param {View} view @param {Compiled | undefined} compiled */
function selectedPlace({ history, stop, line }, compiled) {
  const [known, location] = [index.compiles[history.compile].files, history.location(stop.stage, line)];
  if (compiled && known[compiled.place[0]]) return compiled.place;
  // Where the page lacks an inlined function's file, the call is the next best place.
  return location.find(([file]) => known[file].chunk !== null) ?? location.at(0);
}

/** The file on show, or else the function's own. @param {View} view @param {Compiled | undefined} compiled */
export function sourceFileOf(view, compiled) {
  const place = isOpen(view) ? selectedPlace(view, compiled) : undefined;
  return (place ?? view.history.locations[0]?.at(-1))?.[0] ?? -1;
}

/** @param {Scene} scene */
export async function drawSource(scene) {
  const { history, stop, listing, line, compiled, sourceFile: file } = scene;
  const hasSource = history.locations.length > 0;
  const last = history.locations.reduce((most, location) => Math.max(most, ...location.map((it) => it[1])), 0);
  document.body.style.setProperty("--digits", `${`${last}`.length + 1}`);
  document.body.style.setProperty("--side", Number(address.side) > 0 ? `${Number(address.side)}vw` : null);
  checkbox.checked = isOpen(scene);
  part("source-pane").hidden = !checkbox.checked;
  if (!checkbox.checked) return;

  const known = index.compiles[history.compile].files;
  const isNewFunction = isOtherFunction(history);
  if (isNewFunction) {
    const own = new Set(history.locations.flat().map(([file]) => file));
    files.replaceChildren(...[...own].map((file) => new Option(known[file].name, `${file}`)));
    files.hidden = !hasSource;
  }
  const location = history.location(stop.stage, line);
  const [home, place] = [history.locations[0]?.at(-1), selectedPlace(scene, compiled)];
  const { chunk = null, omission = "This function has no source lines. Compile it with -g." } = known[file] ?? {};
  if (chunk !== null && !texts.has(chunk)) texts.set(chunk, unpack(chunk).then(([text]) => text.trimEnd().split(/\r\n|\r|\n/)));
  const text = (chunk !== null && (await texts.get(chunk))) || [];

  const linesOf = (/** @type {Place[]} */ places) => new Set(places.filter((it) => it[0] === file).map((it) => it[1]));
  const used = linesOf(listing.lines.flatMap((_, at) => history.location(stop.stage, at)));
  const isOtherFile = shown.text !== text;
  shown = { file, text, used, selected: linesOf(place && place === compiled?.place ? [place] : location) };
  files.value = `${file}`;
  part("source-note").textContent = omission;
  part("inlined").replaceChildren(...(location.length > 1 ? location.map((it, at) => drawFrame(history.compile, it, at)) : []));
  scroller.reset(text.length);
  if (isOtherPlace(history, place && placeKey(place)) || isOtherFile) {
    if (place?.[1]) scroller.reveal(place[1] - 1);
    else if (isOtherFile || isNewFunction) scroller.scrollTo((home?.[0] === file ? home[1] : Math.min(...used)) - 3);
  }
}

/** One step of the way by which the selected instruction was inlined. @param {number} compile @param {SourceLine} place @param {number} depth */
function drawFrame(compile, place, depth) {
  const button = make("button", "", `${depth > 0 ? "inlined at " : ""}${nameOf(compile, place)}${place[3] ? ` in ${place[3]}` : ""}`);
  button.addEventListener("click", () => go({ at: placeKey(place) }));
  return button;
}

/** @param {number} at */
function drawRow(at) {
  const { file, text, used, selected } = shown;
  const row = make("div", "row", make("span", "gutter", `${at + 1}`), make("code", "", text[at]));
  row.classList.toggle("selected", selected.has(at + 1));
  if (used.has(at + 1)) {
    tint(row, [file, at + 1]);
    row.dataset.places = placeKey([file, at + 1]);
  }
  return row;
}

port.addEventListener("click", ({ target }) => {
  const at = scroller.rowOf(target);
  if (at >= 0 && getSelection()?.isCollapsed) go({ at: placeKey([shown.file, at + 1]), line: "", register: "", panel: "" });
});

// The row under the pointer lights up its counterparts in the other pane.
document.addEventListener("mouseover", ({ target }) => {
  const row = target instanceof Element ? target.closest("[data-places]") : null;
  const places = row instanceof HTMLElement ? (row.dataset.places?.split(" ") ?? []) : [];
  for (const other of document.querySelectorAll("[data-places]")) {
    const isAcross = port.contains(other) !== port.contains(row);
    other.classList.toggle("lit", isAcross && places.some((it) => other.matches(`[data-places~="${it}"]`)));
  }
});

const divider = part("divider");
divider.addEventListener("pointerdown", (event) => {
  event.preventDefault();
  divider.setPointerCapture(event.pointerId);
});
divider.addEventListener("pointermove", ({ pointerId, clientX }) => {
  if (divider.hasPointerCapture(pointerId)) go({ side: `${Math.max(1, Math.round(100 - (100 * clientX) / innerWidth))}` });
});

files.addEventListener("change", () => {
  go({ at: `${files.value}:0`, line: "" });
  files.blur();
});
checkbox.addEventListener("change", () => go({ source: checkbox.checked ? "1" : "0" }));
wide.addEventListener("change", () => go({}));
