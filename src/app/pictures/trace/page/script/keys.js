// The keyboard. The list that `?` shows is made from the same table.

import { address, go, toggle } from "./address.js";
import { moveFunction, openChooser } from "./chooser.js";
import { moveLine, scroller } from "./code.js";
import { find, make, part } from "./dom.js";
import { deselect } from "./inspector.js";
import { changes } from "./passes.js";
import { perform } from "./save.js";
import { nextMatch } from "./search.js";
import { goToPeak } from "./spills.js";
import { goToOtherCompile, lineKey, toLine, toStop } from "./view.js";

/** @import { Scene } from "./main.js" */

const [searchBox, help] = [find("search", HTMLInputElement), find("help", HTMLDialogElement)];

/** @param {Scene} scene @param {number} direction @param {boolean} toChange @param {KeyboardEvent} event */
function movePass(scene, direction, toChange, { repeat }) {
  const { stops } = scene.history;
  for (let at = stops.indexOf(scene.stop) + direction; at in stops; at += direction) {
    // A key that is held down is one move for Back.
    if (!toChange || changes(stops[at])) return go(toStop(scene, stops[at]), !repeat);
  }
}

/** @param {string} panel */
const togglePanel = (panel) => go({ panel: address.panel === panel && !address.register ? "" : panel, register: "" });

function toggleTheme() {
  const isDark = address.theme ? address.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  go({ theme: isDark ? "light" : "dark" });
}

/** @param {Scene} scene */
function goToOrigin({ history, stop, line }) {
  if (line >= 0) go(toLine(history, history.origin(stop.stage, line)));
}

/** @param {Scene} scene @param {boolean} isBackward */
function goToMatch({ found, history, stop, line }, isBackward) {
  const match = found && nextMatch(found, stop.stage, line, isBackward);
  if (match) go(match.stage === stop.stage ? { line: lineKey(match.line) } : toLine(history, match));
}

/**
 * Of a pair of keys, the first goes forward (1) and the second back (-1).
 * @type {[keys: string[], does: string, action: (scene: Scene, direction: number, event: KeyboardEvent) => unknown][]}
 */
const SHORTCUTS = [
  [["ArrowDown", "ArrowUp", "j", "k"], "next or previous pass", (it, way, event) => movePass(it, way, Boolean(address.only), event)],
  [["ArrowRight", "ArrowLeft", "n", "p"], "the same, of those that changed it", (it, way, event) => movePass(it, way, true, event)],
  [["]", "["], "next or previous function", (_, way, event) => moveFunction(way, !event.repeat)],
  [["f"], "choose a function", openChooser],
  [["/"], "search all passes; Enter goes to the next match", () => (searchBox.focus(), searchBox.select())],
  [["J", "K"], "select the next or previous line", (_, way) => moveLine(way)],
  [["m"], "go to the pass that made the line", goToOrigin],
  [["y"], "why it spills, loop by loop", () => togglePanel("spills")],
  [["P"], "go to the highest pressure", goToPeak],
  [["v"], "the values that are live at the line", () => togglePanel("live")],
  [["b"], "compare with this pass from now on, or stop", ({ stop }) => go({ against: address.against ? "" : stop.name })],
  [["x"], "switch to the other compile", goToOtherCompile],
  [["PageDown", "PageUp"], "scroll the code", (_, way) => scroller.scrollTo(scroller.top + way * (scroller.height - 1))],
  [["Shift+ArrowRight", "Shift+ArrowLeft", "l", "h"], "scroll it sideways", (_, way) => scroller.port.scrollBy((way * scroller.port.clientWidth) / 3, 0)],
  [["End", "Home"], "scroll to an end", (_, way) => scroller.scrollTo(way > 0 ? scroller.port.scrollHeight : 0)],
  [["w"], "whole function", () => toggle("whole")],
  [["d"], "debug instructions and locations", () => toggle("debug")],
  [["o"], "only the passes that changed it", () => toggle("only")],
  [["g"], "graph", () => part("show-graph").click()],
  [["e"], "source", () => part("show-source").click()],
  [["a"], "list of passes", () => part("open-passes").click()],
  [["c"], "copy the function as MIR", () => perform("copy-after")],
  [["s"], "save the pass's input as a test", () => perform("save-before")],
  [["t"], "light or dark", toggleTheme],
  [["Escape"], "drop the selection", deselect],
  [["?"], "this list", () => help.showModal()],
];

/** @type {Record<string, string>} */
const SIGNS = { ArrowDown: "↓", ArrowUp: "↑", ArrowRight: "→", ArrowLeft: "←", Escape: "Esc", Shift: "⇧" };

/** @param {(action: (scene: Scene) => unknown) => void} withScene Acts once the view is drawn. */
export function listenToKeys(withScene) {
  for (const [keys, does] of SHORTCUTS) {
    part("keys").append(make("dt", "", ...keys.map((key) => make("kbd", "", key.replace(/(\w+)\+?/g, (_, name) => SIGNS[name] ?? name)))), make("dd", "", does));
  }
  document.addEventListener("keydown", (event) => {
    const { target, shiftKey } = event;
    const key = shiftKey && /^Arrow(?:Left|Right)/.test(event.key) ? `Shift+${event.key}` : event.key;
    const isTyping = target instanceof Element && target.matches("select, input:not([type=checkbox])");
    // Many keyboards type a bracket with Alt.
    const isChord = event.metaKey || ((event.ctrlKey || event.altKey) && /\w/.test(key));
    const shortcut = SHORTCUTS.find(([keys]) => keys.includes(key));
    if (!shortcut || isTyping || isChord || document.querySelector("dialog[open]")) return;
    if (key === "Escape" && document.querySelector(":popover-open")) return;
    event.preventDefault();
    const [keys, , action] = shortcut;
    if (action === openChooser) openChooser();
    else withScene((scene) => action(scene, keys.indexOf(key) % 2 ? -1 : 1, event));
  });
  searchBox.addEventListener("input", () => go({ search: searchBox.value, line: "", register: "", panel: "", at: "" }));
  searchBox.addEventListener("keydown", (event) => {
    if (event.key === "Enter") withScene((scene) => goToMatch(scene, event.shiftKey));
    if (event.key !== "Escape") return;
    event.preventDefault();
    searchBox.blur();
  });
  part("to-peak").addEventListener("click", () => withScene(goToPeak));
  part("to-spills").addEventListener("click", () => togglePanel("spills"));
  part("theme").addEventListener("click", toggleTheme);
  part("open-help").addEventListener("click", () => help.showModal());
  part("compile").addEventListener("click", () => withScene(goToOtherCompile));
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  }
}
