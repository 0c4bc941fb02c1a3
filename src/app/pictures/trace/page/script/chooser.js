// The list of functions, to filter and sort.

import { address, go } from "./address.js";
import { find, make, number, part } from "./dom.js";
import { Scroller } from "./scroller.js";
import { index } from "./store.js";
import { goToFunction, toDivergence } from "./view.js";

/** @import { Entry } from "./data.js" */

const [dialog, filter] = [find("chooser", HTMLDialogElement), find("filter", HTMLInputElement)];
const scroller = new Scroller(part("functions"), drawEntry);

/** @param {Entry} entry */
const summaryOf = ({ summaries }) => summaries[Number(address.compile || 1) - 1] ?? summaries.find(Boolean);

/** @type {Record<string, (entry: Entry) => number | null | undefined>} */
const COLUMNS = {
  Instructions: (entry) => summaryOf(entry)?.instructions,
  Spills: (entry) => summaryOf(entry)?.spills,
  Pressure: (entry) => summaryOf(entry)?.pressure,
  Findings: (entry) => summaryOf(entry)?.findings,
};
if (index.compiles.length > 1) {
  COLUMNS.Growth = ({ summaries: [old, fresh] }) => (fresh?.instructions ?? 0) - (old?.instructions ?? 0);
}

/** The column to sort by. That of the names keeps the module's order. */
let order = "Function";
let listed = index.functions;
let cursor = 0;

const headings = ["Function", ...Object.keys(COLUMNS)].map((name) => {
  const button = make("button", "", name);
  button.addEventListener("click", () => {
    order = name;
    filter.focus();
    refresh();
  });
  return button;
});
part("columns").append(...headings);
dialog.classList.toggle("compares", index.compiles.length > 1);

function refresh() {
  const words = filter.value.toLowerCase().split(/\s+/);
  listed = index.functions.filter(({ name, symbol }) =>
    words.every((word) => `${name} ${symbol}`.toLowerCase().includes(word)),
  );
  const measure = COLUMNS[order];
  if (measure) listed.sort((one, other) => (measure(other) ?? 0) - (measure(one) ?? 0));
  for (const button of headings) button.setAttribute("aria-pressed", `${button.textContent === order}`);
  const parting = index.functions.filter((it) => it.divergence).length;
  const compared = index.compiles.length > 1 ? `; ${parting > 0 ? number(parting) : "none"} differ${parting === 1 ? "s" : ""}` : "";
  part("listed").textContent = `${number(listed.length)} of ${number(index.functions.length)}${compared}`;
  cursor = Math.max(0, listed.findIndex(({ name }) => name === filter.value));
  scroller.reset(listed.length, 0);
}

/** @param {number} at */
function drawEntry(at) {
  const entry = listed[at];
  const name = make("span", "name", make("span", "", entry.name));
  if (entry.divergence) {
    const pass = entry.divergence.passes.findLast(Boolean);
    const ending = entry.divergence.endsAlike ? ", ends alike" : "";
    const text = pass ? `parts at ${pass}${ending}` : "in one compile";
    name.append(Object.assign(make("span", "badge", text), { title: text }));
  } else if (index.compiles.length > 1) {
    name.append(make("span", "badge alike", "same"));
  }
  const cells = Object.values(COLUMNS).map((measure) => measure(entry));
  const row = make("div", "row", name, ...cells.map((value) => make("span", value ? "" : "none", number(value))));
  row.role = "option";
  row.title = entry.symbol;
  row.setAttribute("aria-selected", `${at === cursor}`);
  row.addEventListener("click", () => choose(entry));
  return row;
}

/** @param {Entry} entry */
function choose(entry) {
  dialog.close();
  if (entry.divergence) go(toDivergence(entry));
  else goToFunction(entry);
}

/** @param {number} at */
function moveCursor(at) {
  cursor = Math.max(0, Math.min(listed.length - 1, at));
  scroller.reset(listed.length);
  scroller.reveal(cursor);
}

export function openChooser() {
  dialog.showModal();
  filter.select();
  refresh();
  moveCursor(listed.findIndex(({ symbol }) => symbol === address.function));
}

/** Goes to a neighbour in the list, as it is filtered and sorted. @param {number} direction */
export function moveFunction(direction, canUndo = true) {
  const entry = listed[listed.findIndex(({ symbol }) => symbol === address.function) + direction];
  if (entry) goToFunction(entry, canUndo);
}

filter.addEventListener("input", refresh);
filter.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1, PageDown: scroller.height, PageUp: -scroller.height }[event.key];
  if (step) moveCursor(cursor + step);
  else if (event.key === "Enter" && listed[cursor]) choose(listed[cursor]);
  else return;
  event.preventDefault();
});
part("function").addEventListener("click", openChooser);
