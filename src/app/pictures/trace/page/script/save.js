// The function at a pass as a test: MIR that llc loads, with the IR that it needs and a RUN line.

import { part, say } from "./dom.js";
import { applyDelta } from "./listing.js";
import { index, unpack } from "./store.js";

/** @import { View } from "./view.js" */

/** @type {View} */
let view;

/** The IR document for a function. Dumps have theirs in each stage. @param {View} view */
async function irOf({ history: { compile, entry } }) {
  const { ir, failure } = index.compiles[compile];
  if (ir === null && failure) throw new Error("the compile failed before it gave its IR");
  if (ir === null) return "";
  /** @type {import("./data.js").Ir[]} */
  const [{ parts, shared, functions }] = await unpack(ir);
  const own = functions[entry.summaries[compile]?.number ?? -1];
  if (!own) throw new Error("llc cannot load a function that has no name");
  // The function's own form of an item replaces the shared one.
  const items = [...new Map([...shared, ...own].map((at) => parts[at]))];
  const text = items.sort((one, other) => one[0] - other[0]).map(([, item]) => item).join("\n");
  return `--- |\n${text.split("\n").map((line) => (line ? `  ${line}\n` : "\n")).join("")}...\n`;
}

/** @param {"before" | "after"} side */
async function test(side) {
  const { history, stop } = view;
  const stage = stop.stage - (side === "before" && stop.own ? 1 : 0);
  if (stage < 0) throw new Error(`the function does not exist ${side} this pass`);
  const pass = side === "before" ? stop.pass.argument : "none";
  if (!pass || (side === "before" && stop.own?.isBefore)) throw new Error("llc has no name for this pass");
  const [{ lines }, { loadable }] = [history.listing(stage), history.stages[stage]];
  const mir = (loadable ? applyDelta(lines, loadable).lines : lines).join("\n");
  const heading = [
    `# RUN: ${index.compiles[history.compile].llc} -run-pass=${pass} -o - %s | FileCheck %s`,
    `# The function ${side} ${stop.name}. \`mirkit update-checks\` writes the checks.`,
  ];
  const name = `${history.entry.name.slice(0, 60)}-${side}-${stop.name}`.replace(/[^\w-]+/g, "_");
  return { name: `${name}.mir`, text: `${heading.join("\n")}\n${await irOf(view)}${mir}\n` };
}

/** @param {string} text @param {string} what */
async function copy(text, what) {
  if (!navigator.clipboard) throw new Error("a page served over plain HTTP has no clipboard");
  await navigator.clipboard.writeText(text);
  say(`Copied ${what}`);
}

/** @param {"before" | "after"} side */
async function save(side) {
  const { name, text } = await test(side);
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** By the ids of their buttons. */
const ACTIONS = {
  "copy-before": async () => copy((await test("before")).text, "the pass's input, as a test"),
  "copy-after": async () => copy((await test("after")).text, "the function, as MIR"),
  "save-before": () => save("before"),
  "save-after": () => save("after"),
  "copy-command": () => copy(view.stop.pass.command, "the command"),
};

/** @param {View} next */
export function drawExports(next) {
  view = next;
  part("command").textContent = view.stop.pass.command;
  part("command-row").hidden = !view.stop.pass.command;
}

for (const [id, action] of Object.entries(ACTIONS)) {
  part(id).addEventListener("click", () => {
    part("exports").togglePopover(false);
    action().catch((/** @type {Error} */ error) => say(`Not done: ${error.message}`));
  });
}
