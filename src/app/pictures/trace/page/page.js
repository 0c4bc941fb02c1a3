// The page of `mirkit trace`. Text from the input reaches the document only as `textContent`.

/**
 * @typedef {[style: number, text: string][]} Line
 * @typedef {object} Step What one pass changed.
 * @property {number} pass
 * @property {number} instructions
 * @property {number[]} rows Indices into the function's lines.
 * @property {string} marks A space, `+` or `-` for each row.
 * @typedef {{name: string, lines: Line[], steps: Step[]}} History
 * @typedef {{line: Line, mark: string, partner?: Line}} Row
 * @typedef {object} Trace
 * @property {string} title
 * @property {string} compile
 * @property {string[]} styles
 * @property {{name: string, command: string}[]} passes
 * @property {History[]} functions
 */

/** How many unchanged lines stay in view around a change. */
const CONTEXT = 3;

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
function find(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} id */
const part = (id) => find(id, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 */
function make(tag, className = "", textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @type {Trace} */
const trace = JSON.parse(part("data").textContent);
const chooser = find("function", HTMLSelectElement);
const whole = find("whole", HTMLInputElement);
const onlyChanged = find("only-changed", HTMLInputElement);

let shown = trace.functions[0];
let current = 0;

/** The last step at or before a pass. @param {number} pass */
const stateAt = (pass) => shown.steps.findLast((step) => step.pass <= pass);

/** What a pass did, if it changed the function. @param {number} pass */
const changeAt = (pass) => shown.steps.find((step) => step.pass === pass);

/** @param {History} history @param {number} pass */
const address = (history, pass) =>
  `#${new URLSearchParams({ function: history.name, pass: trace.passes[pass].name })}`;

function drawPipeline() {
  const counts = trace.passes.map((_, pass) => stateAt(pass)?.instructions ?? 0);
  const peak = Math.max(...counts);
  const changes = shown.steps.length;
  part("totals").textContent =
    `Instructions after each pass: ${shown.steps[0].instructions} at first, ` +
    `${peak} at most, ${counts.at(-1)} at the end`;
  part("changed-count").textContent = `Only the ${changes} of ${counts.length} that changed it`;
  part("chart").replaceChildren(...counts.map((count, pass) => drawBar(pass, count, peak)));
  part("passes").replaceChildren(...counts.map((_, pass) => drawPassLink(pass)));
}

/** @param {number} pass @param {number} count @param {number} peak */
function drawBar(pass, count, peak) {
  const column = make("div", changeAt(pass) ? "changed" : "");
  column.title = `${trace.passes[pass].name}: ${counted(count, "instruction")}`;
  column.addEventListener("click", () => go(shown, pass));
  column.appendChild(make("div", "bar")).style.height = `${(100 * count) / (peak || 1)}%`;
  return column;
}

/** @param {number} pass */
function drawPassLink(pass) {
  const change = changeAt(pass);
  const item = make("li");
  const link = item.appendChild(make("a", change ? "changed" : ""));
  link.href = address(shown, pass);
  link.title = trace.passes[pass].name;
  link.append(make("span", "pass-name", trace.passes[pass].name));
  for (const [mark, className, sign] of [["+", "plus", "+"], ["-", "minus", "−"]]) {
    const count = (change?.marks ?? "").split(mark).length - 1;
    if (count > 0) link.append(make("span", className, `${sign}${count}`));
  }
  return item;
}

function drawPass() {
  for (const list of [part("chart").children, part("passes").querySelectorAll("a")]) {
    [...list].forEach((item, pass) => item.setAttribute("aria-current", `${pass === current}`));
  }
  part("passes").classList.toggle("only-changed", onlyChanged.checked);
  part("passes").querySelectorAll("a")[current].scrollIntoView({ block: "nearest" });
  part("pass").textContent = trace.passes[current].name;
  part("summary").textContent = summary();
  part("command").textContent = trace.passes[current].command;
  part("copy").textContent = "Copy";
  drawDiff();
}

function summary() {
  const [before, after] = [stateAt(current - 1), stateAt(current)];
  if (!after) return "The function does not exist yet";
  const size = counted(after.instructions, "instruction");
  if (!before) return `Made the function: ${size}`;
  if (!changeAt(current)) return `No change: ${size}`;
  return before.instructions === after.instructions ? size : `${before.instructions} → ${size}`;
}

/** The diff of the current pass, or the function as it stands if there is none. */
function currentRows() {
  const step = stateAt(current);
  if (!step) return [];
  /** @type {Row[]} */
  const rows = step.rows.map((line, at) => ({ line: shown.lines[line], mark: step.marks[at] }));
  if (!changeAt(current)) {
    return rows.filter((row) => row.mark !== "-").map(({ line }) => ({ line, mark: " " }));
  }
  for (const { index, 1: removed, 2: added } of step.marks.matchAll(/(-+)(\+*)/g)) {
    const middle = index + removed.length;
    pairUp(rows.slice(index, middle), rows.slice(middle, middle + added.length));
  }
  return rows;
}

/** Finds the old and new forms of a line, by opcode or else by place. @param {Row[]} old @param {Row[]} fresh */
function pairUp(old, fresh) {
  /** @param {Row} row */
  const head = ({ line }) => (line.find(([style]) => trace.styles[style] === "opcode") ?? line[0])[1];
  const waiting = Map.groupBy(fresh, head);
  const isOneForOne = old.length === fresh.length && !old.some((row) => waiting.has(head(row)));
  for (const [at, row] of old.entries()) {
    const other = isOneForOne ? fresh[at] : waiting.get(head(row))?.shift();
    if (other) [row.partner, other.partner] = [other.line, row.line];
  }
}

function drawDiff() {
  const rows = currentRows();
  const showsAll = whole.checked || !changeAt(current);
  /** @param {number} at */
  const isNearChange = (at) =>
    rows.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).some((row) => row.mark !== " ");

  const view = document.createDocumentFragment();
  for (let start = 0, end; start < rows.length; start = end) {
    const isVisible = isNearChange(start);
    for (end = start + 1; end < rows.length && isNearChange(end) === isVisible; ) end++;
    const run = rows.slice(start, end);
    view.append(showsAll || isVisible || run.length < CONTEXT ? drawRows(run) : drawFold(run));
  }
  part("diff").replaceChildren(view);
  part("diff").scrollTop = 0;
}

/** @param {Row[]} rows */
function drawFold(rows) {
  const label = rows.flatMap((row) => row.line).findLast(([style]) => trace.styles[style] === "label");
  const place = label ? `, as far as ${label[1]}` : "";
  const fold = make("button", "fold", `⋯ ${counted(rows.length, "unchanged line")}${place}`);
  fold.addEventListener("click", () => fold.replaceWith(drawRows(rows)));
  return fold;
}

/** @param {Row[]} rows */
function drawRows(rows) {
  const view = document.createDocumentFragment();
  for (const { line, mark, partner } of rows) {
    const row = view.appendChild(make("div", { "+": "row added", "-": "row removed" }[mark] ?? "row"));
    const words = line.map(([style, text]) => row.appendChild(make("span", trace.styles[style], text)));
    if (partner) markDifferences(words, partner.map(([, text]) => text));
  }
  return view;
}

/** Marks the words that the line's other form lacks. @param {HTMLElement[]} words @param {string[]} theirs */
function markDifferences(words, theirs) {
  // Without the common ending, the right one of two equal words is marked.
  while (words.length > 0 && words.at(-1)?.textContent === theirs.at(-1)) {
    words.pop();
    theirs.pop();
  }
  for (const word of words) {
    const at = theirs.indexOf(word.textContent);
    if (at >= 0) theirs.splice(at, 1);
    else if (/\w/.test(word.textContent)) word.classList.add("differs");
  }
}

/** Shows what the address names, so that a link or a reload comes back to the same spot. */
function followAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const named = trace.functions.find(({ name }) => name === wanted.get("function"));
  const pass = trace.passes.findIndex(({ name }) => name === wanted.get("pass"));
  const history = named ?? trace.functions[0];
  go(history, pass >= 0 ? pass : history.steps[0].pass);
}

/** @param {History | undefined} history @param {number | undefined} pass */
function go(history, pass) {
  if (!history || pass === undefined) return;
  const isAnother = history !== shown || !part("passes").hasChildNodes();
  [shown, current] = [history, pass];
  chooser.selectedIndex = trace.functions.indexOf(shown);
  if (isAnother) drawPipeline();
  drawPass();
  // Last, since browsers refuse this while a key is held down.
  window.history.replaceState(null, "", address(history, pass));
}

/** @param {1 | -1} direction @param {boolean} toChange */
function movePass(direction, toChange) {
  const passes = [...trace.passes.keys()].filter((pass) => !toChange || changeAt(pass));
  const ahead = passes.filter((pass) => direction * (pass - current) > 0);
  go(shown, ahead.at(direction > 0 ? 0 : -1));
}

function toggleTheme() {
  const { style } = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : prefersDark;
  style.colorScheme = isDark ? "light" : "dark";
}

async function copyCommand() {
  try {
    await navigator.clipboard.writeText(trace.passes[current].command);
    part("copy").textContent = "Copied";
  } catch {
    // A page served over plain HTTP has no clipboard.
    getSelection()?.selectAllChildren(part("command"));
  }
}

/** @type {[keys: string[], action: () => unknown][]} */
const SHORTCUTS = [
  [["ArrowDown", "j"], () => movePass(1, onlyChanged.checked)],
  [["ArrowUp", "k"], () => movePass(-1, onlyChanged.checked)],
  [["ArrowRight", "n"], () => movePass(1, true)],
  [["ArrowLeft", "p"], () => movePass(-1, true)],
  [["]"], () => go(trace.functions[chooser.selectedIndex + 1], current)],
  [["["], () => go(trace.functions[chooser.selectedIndex - 1], current)],
  [["w"], () => whole.click()],
  [["o"], () => onlyChanged.click()],
  [["c"], copyCommand],
  [["t"], toggleTheme],
];

document.addEventListener("keydown", (event) => {
  const action = SHORTCUTS.find(([keys]) => keys.includes(event.key))?.[1];
  // Many keyboards type a bracket with Alt.
  const isChord = event.metaKey || ((event.ctrlKey || event.altKey) && /\w/.test(event.key));
  if (!action || isChord) return;
  event.preventDefault();
  action();
});

document.title = `${trace.title} – mirkit trace`;
part("compile").textContent = trace.compile;
for (const { name } of trace.functions) chooser.append(make("option", "", name));
chooser.addEventListener("change", () => go(trace.functions[chooser.selectedIndex], current));
whole.addEventListener("change", drawDiff);
onlyChanged.addEventListener("change", drawPass);
part("theme").addEventListener("click", toggleTheme);
part("copy").addEventListener("click", copyCommand);
window.addEventListener("hashchange", followAddress);
followAddress();
