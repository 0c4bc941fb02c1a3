// The address is the page's whole state, so Back, a reload and a link all come to the same view.

/** How the reader likes the page. Back and links leave these as they are. */
const PREFERENCES = /** @type {const} */ (["only", "debug", "graph", "source", "side", "passes", "theme"]);

const KEYS = /** @type {const} */ ([
  "function", "compile", "pass", "against", "line", "register", "search", "panel", "at",
  "set", "whole", ...PREFERENCES,
]);

/** @typedef {Record<typeof KEYS[number], string>} Address An empty value is the default. */

/** The value of `against` for the same pass of the other compile. */
export const OTHER_COMPILE = "other-compile";

/** @returns {Address} */
function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  return /** @type {Address} */ (Object.fromEntries(KEYS.map((key) => [key, given.get(key) ?? ""])));
}

export let address = read();

/** Tells apart the entries of the browser's history, so that Back finds how far each was scrolled. */
export let visit = Math.random();

let onChange = () => {};

/** @param {() => void} listener */
export function followAddress(listener) {
  onChange = listener;
  record({});
  window.addEventListener("hashchange", () => {
    const preferences = Object.fromEntries(PREFERENCES.map((key) => [key, address[key]]));
    [address, visit] = [read(), history.state ?? Math.random()];
    record(preferences);
    onChange();
  });
}

/** @param {Partial<Address>} changes */
export function href(changes) {
  const given = Object.entries({ ...address, ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(given)}`;
}

/** Changes the view. Back undoes a move to another place, and not a change of options. */
export function go(/** @type {Partial<Address>} */ changes, canUndo = true) {
  const places = /** @type {const} */ (["function", "compile", "pass", "against"]);
  const isMove = places.some((key) => (changes[key] ?? address[key]) !== address[key]);
  record(changes, isMove && canUndo);
  onChange();
}

/** Changes the address alone. @param {Partial<Address>} changes */
export function record(changes, isNewEntry = false) {
  const url = href(changes);
  address = { ...address, ...changes };
  if (isNewEntry) visit = Math.random();
  try {
    history[isNewEntry ? "pushState" : "replaceState"](visit, "", url);
  } catch (error) {
    // Browsers refuse this while a key is held down, and the next move makes up for it.
    if (!(error instanceof DOMException)) throw error;
  }
}

/** @param {"whole" | "only" | "debug"} key */
export const toggle = (key) => go({ [key]: address[key] ? "" : "1" });
