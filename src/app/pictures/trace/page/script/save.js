// The function at a pass as a test: MIR that llc loads, with the IR that it needs and a RUN line.

import { find, part, say } from "./dom.js";
import { Listing, applyDelta } from "./listing.js";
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

/**
 * The stage that a test of the pass starts from, its RUN line's flags, and what its reader must know.
 * @param {View} view
 */
function rerunOf({ history, stop }) {
  const { rerun } = stop.pass;
  if (!rerun || stop.own?.isBefore) return { stage: -1, notes: ["No RUN line can repeat this pass, since llc cannot run it by name."] };
  const first = index.compiles[history.compile].passes[rerun.from];
  const start = history.stops.findLast((it) => it.pass === first) ?? stop;
  const stage = start.stage - (start.own ? 1 : 0);
  if (stage < 0) return { stage, notes: ["No RUN line can repeat this pass on MIR, since the function does not exist before it."] };
  const notes = [];
  if (start !== stop) notes.push(`It starts before ${first.name}, since this pass needs analyses that MIR does not hold.`);
  const { lines } = history.listing(stage);
  const isMarked = (/** @type {string[]} */ marks) => marks.length === 0 || lines.some((line) => marks.some((it) => line.includes(it)));
  const losses = rerun.losses.filter(({ marks }) => isMarked(marks)).map(({ what }) => what);
  if (losses.length > 0) notes.push(`No RUN line is sure to repeat what the page shows: ${losses.join("; ")}.`);
  return { stage, flags: rerun.flags, start: first.name, notes };
}

/** llc prints a call site's block by its number, but reads that as a position. @param {string[]} lines */
function withCallSitesByPosition(lines) {
  const listing = new Listing(lines);
  const positions = new Map(listing.headers.map((_, block) => [listing.label(block), block]));
  const mend = (/** @type {string} */ line) =>
    line.replace(/(?<=^ {2}- \{ bb: )\d+/, (number) => `${positions.get(`bb.${number}`) ?? number}`);
  return lines.map((line, at) => (at < listing.body ? mend(line) : line));
}

/** @param {"before" | "after"} side */
async function test(side) {
  const { history, stop } = view;
  const { stage, flags, start, notes } =
    side === "before" ? rerunOf(view) : { stage: stop.stage, flags: "-run-pass=none", start: stop.name, notes: [] };
  if (stage < 0) throw new Error(notes[0] ?? "the function does not exist after this pass");
  const [{ lines }, { loadable }] = [history.listing(stage), history.stages[stage]];
  const mir = withCallSitesByPosition(loadable ? applyDelta(lines, loadable).lines : lines).join("\n");
  const { llc } = index.compiles[history.compile];
  // llc refuses a list of call sites unless it is to make one itself.
  const callSites = /^callSites:\s*-/m.test(mir) && !llc.includes("-emit-call-site-info") ? " -emit-call-site-info" : "";
  const heading = [
    `RUN: ${llc}${callSites} ${flags} -o - %s | FileCheck %s`,
    `The function ${side} ${start}. \`mirkit update-checks\` writes the checks.`,
    ...notes,
  ];
  const name = `${history.entry.name.slice(0, 60)}-${side}-${stop.name}`.replace(/[^\w-]+/g, "_");
  return { name: `${name}.mir`, text: `${heading.map((it) => `# ${it}\n`).join("")}${await irOf(view)}${mir}\n` };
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

/** @type {Record<string, () => Promise<void>>} By the ids of their buttons. */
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
  if (part("exports").matches(":popover-open")) drawTestNote();
}

function drawTestNote() {
  const { stage, notes } = rerunOf(view);
  part("test-note").textContent = notes.join(" ") || "Its input, with a RUN line that runs it";
  for (const id of ["copy-before", "save-before"]) find(id, HTMLButtonElement).disabled = stage < 0;
}

part("exports").addEventListener("beforetoggle", drawTestNote);

/** @param {string} id */
export function perform(id) {
  part("exports").togglePopover(false);
  ACTIONS[id]().catch((/** @type {Error} */ error) => say(`Not done: ${error.message}`));
}

for (const id of Object.keys(ACTIONS)) {
  part(id).addEventListener("click", () => perform(id));
}
