// The page of `mirkit trace`. Every action changes the address, and this draws what that names.

import { address, followAddress, record } from "./address.js";
import { drawCharts } from "./charts.js";
import { drawCode } from "./code.js";
import { find, part, watcher } from "./dom.js";
import { drawGraph } from "./graph.js";
import { drawHeading } from "./heading.js";
import { drawInspector } from "./inspector.js";
import { listenToKeys } from "./keys.js";
import { drawPasses } from "./passes.js";
import { marksOf } from "./register.js";
import { drawExports } from "./save.js";
import { search } from "./search.js";
import { compiledFrom, drawSource, sourceFileOf } from "./source.js";
import { index } from "./store.js";
import { Missing, opening, resolve } from "./view.js";

/**
 * @typedef {object} Sought The register, the text and the source line that are sought in a view.
 * @property {import("./register.js").Marks} [marks]
 * @property {import("./search.js").Found} [found]
 * @property {import("./source.js").Compiled} [compiled]
 * @property {number} sourceFile The file whose lines the margin counts.
 * @typedef {import("./view.js").View & Sought} Scene
 */

/** @type {Scene | undefined} */
let scene;
/** @type {import("./search.js").Found | undefined} */
let found;
const isOtherSearch = watcher();

async function draw() {
  document.documentElement.style.colorScheme = address.theme;
  let wanted = address;
  if (!address.function || !address.pass || (!address.compile && index.compiles.length > 1)) {
    const defaults = await opening();
    if (wanted !== address) return;
    record(defaults);
    wanted = address;
  }
  const view = await resolve(wanted);
  if (wanted !== address) return;
  if (isOtherSearch(view.history, address.search)) {
    found = address.search ? search(view.history, address.search) : undefined;
    find("search", HTMLInputElement).value = address.search;
  }
  const marks = address.register ? marksOf(view, address.register) : undefined;
  const compiled = address.at ? compiledFrom(view, address.at) : undefined;
  scene = { ...view, found, marks, compiled, sourceFile: sourceFileOf(view, compiled) };
  document.body.classList.remove("is-lost");
  drawInspector(scene);
  const rows = drawCode(scene);
  drawHeading(scene, rows);
  drawPasses(scene);
  drawCharts(scene);
  drawGraph(scene, rows);
  drawExports(scene);
  await drawSource(scene);
}

/** Shows no code at all, which a reader might take for what they asked for. @param {unknown} error */
function showFailure(error) {
  scene = undefined;
  document.body.classList.add("is-lost");
  part("function-name").textContent = "Choose a function";
  part("problem").textContent = error instanceof Missing ? error.message : `This page is damaged: ${error}`;
  if (!(error instanceof Missing)) reportError(error);
}

let drawing = Promise.resolve();

function redraw() {
  document.body.ariaBusy = "true";
  const own = draw().catch(showFailure).then(() => {
    if (drawing === own) document.body.ariaBusy = "false";
  });
  drawing = own;
}

// Each key acts on what the one before it has led to, however fast they come.
let acting = Promise.resolve();
listenToKeys((action) => {
  acting = acting.then(() => drawing).then(() => void (scene && action(scene))).catch(reportError);
});
followAddress(redraw);
redraw();
