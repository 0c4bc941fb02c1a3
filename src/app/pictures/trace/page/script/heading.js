// Above the code: the pass, what it is compared with, and what was found wrong.

import { OTHER_COMPILE, address, go, href, toggle } from "./address.js";
import { counted, find, make, number, part, watcher, wording } from "./dom.js";
import { drawWitness } from "./replay.js";
import { index } from "./store.js";
import { lineKey, toDivergence } from "./view.js";

/** @import { Scene } from "./main.js" */
/** @import { Row } from "./rows.js" */

const [against, whole, debug] = [find("against", HTMLSelectElement), find("whole", HTMLInputElement), find("debug", HTMLInputElement)];
const isOtherHistory = watcher();

/** @param {Scene} scene @param {Row[]} rows */
export function drawHeading(scene, rows) {
  const { history, other, stop } = scene;
  const compile = index.compiles[history.compile];
  document.title = `${history.entry.name} · ${stop.name} · ${index.title}`;
  part("function-name").textContent = history.entry.name;
  part("about").textContent = part("about").title = compile.about;
  part("compile").textContent = `Compile ${history.compile + 1} of ${index.compiles.length}`;
  part("compile").hidden = !other;
  part("pass").textContent = stop.name;
  part("summary").textContent = part("summary").title = summary(scene, rows);
  whole.checked = Boolean(address.whole);
  debug.checked = Boolean(address.debug);
  const hidden = debug.checked ? 0 : rows.filter((row) => row.isDebug && row.kind !== "same").length;
  part("debug-option").hidden = history.locations.length === 0 && !rows.some((row) => row.isDebug);
  const title = `${counted(hidden, "line")} of this diff ${hidden === 1 ? "is" : "are"} hidden`;
  Object.assign(part("debug-changes"), { textContent: number(hidden), title, hidden: hidden === 0 });
  if (isOtherHistory(history)) {
    against.replaceChildren(new Option("the pass before", ""));
    if (other) against.append(new Option(`compile ${other.compile + 1}`, OTHER_COMPILE));
    against.append(...history.stops.map(({ name }) => new Option(name)));
  }
  against.value = address.against;
  part("findings").replaceChildren(...notes(scene));
  if (scene.stage?.waves) part("findings").prepend(make("li", "note", `Occupancy: ${scene.stage.waves.text}`));
  if (index.compiles.length > 1) part("findings").prepend(divergenceNote(scene));
  if (compile.failure) {
    part("findings").append(make("li", "", make("b", "", "The compile failed"), ` ${compile.failure}`));
  }
}

/** @param {Scene} scene @param {Row[]} rows */
function summary({ stop, base }, rows) {
  if (stop.stage < 0) return "The function does not exist yet";
  if (base.name && base.stage < 0) return `The function does not exist yet at ${base.name}`;
  const [added, removed] = ["added", "removed"].map((kind) => rows.filter((row) => row.kind === kind).length);
  if (base.name) {
    const lines = `${counted(added, "line")} added and ${removed} removed`;
    return added + removed > 0 ? `${lines}, against ${base.name}` : `The same as ${base.name}`;
  }
  let note = "";
  if (!stop.own) note = "no change";
  else if (base.stage < 0) note = "made the function";
  else if (!stop.own.isChange) note = "changed only numbers or spelling";
  else if (added + removed === 0) note = "changed only the list of registers, which is not shown";
  else if (rows.every((row) => row.isDebug || row.kind === "same")) note = "changed only debug instructions";
  // A narrow heading cuts the end off.
  return note && stop.pass.title ? `${note} (${stop.pass.title})` : note || stop.pass.title;
}

/** Whether the two compiles part, and where. @param {Scene} scene */
function divergenceNote({ history: { entry }, other }) {
  const count = index.functions.filter((it) => it.divergence).length;
  const note = make("li", "note");
  const pass = entry.divergence?.passes.findLast(Boolean);
  if (count === 0) note.append("The compiles never part: every function is the same after every pass.");
  else if (!other) note.append("Only this compile has this function.");
  else if (!pass) note.append(`The compiles never part in this function. They do in ${counted(count, "other")}; press f for the list.`);
  else {
    const link = Object.assign(make("a", "", pass), { href: href(toDivergence(entry)) });
    note.append("The compiles part at ", link, entry.divergence?.endsAlike ? ", and end alike." : ".");
  }
  return note;
}

/** @param {Scene} scene */
function notes(scene) {
  return (scene.stop.own?.findings ?? []).map((finding) => {
    const link = make("a", "", ...wording(finding));
    if (finding.line !== null) link.href = href({ line: lineKey(finding.line) });
    return make("li", finding.isDoubt ? "doubt" : "", link, drawWitness(scene, finding));
  });
}

against.addEventListener("change", () => {
  go({ against: against.value });
  against.blur();
});
whole.addEventListener("change", () => toggle("whole"));
debug.addEventListener("change", () => toggle("debug"));
