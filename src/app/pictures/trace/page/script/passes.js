// The list of passes.

import { OTHER_COMPILE, address, go, toggle } from "./address.js";
import { counted, find, make, number, part, watcher } from "./dom.js";
import { toStop } from "./view.js";

/** @import { Scene } from "./main.js" */
/** @import { Stop } from "./history.js" */

/** @type {Scene} */
let scene;
const [list, only, isOther] = [part("passes"), find("only", HTMLInputElement), watcher()];
/** As in panels.css. The list then opens over the code. */
const narrow = matchMedia("(width < 56rem)");

/** @param {Stop} stop */
export const changes = (stop) => Boolean(stop.own?.isChange);

/** @param {Scene} next */
export function drawPasses(next) {
  scene = next;
  const { history, stop, found } = scene;
  if (isOther(history, found)) list.replaceChildren(...history.stops.map(drawStop));
  const count = history.stops.filter(changes).length;
  part("changed-count").textContent = `Only the ${count} that changed it`;
  document.body.classList.toggle("hides-passes", address.passes === "0");
  only.checked = Boolean(address.only);
  list.classList.toggle("only-changed", only.checked);
  history.stops.forEach((it, at) => {
    list.children[at].setAttribute("aria-current", `${it === stop}`);
    list.children[at].classList.toggle("base", it.name === address.against);
  });
  list.children[history.stops.indexOf(stop)].scrollIntoView({ block: "nearest" });
}

/** @param {Stop} stop */
function drawStop(stop) {
  const { own, name } = stop;
  const { history, found } = scene;
  const item = make("button", changes(stop) ? "changed" : "", make("span", "pass-name", name));
  const badge = (/** @type {string} */ style, /** @type {string} */ text, title = "") =>
    item.append(Object.assign(make("span", style, text), { title }));
  const findings = own?.findings.filter((finding) => !finding.isDoubt).length;
  if (findings) badge("badge broken", `${findings}`, counted(findings, "finding"));
  else if (own?.findings.length) badge("badge alike", "?", "The validator cannot tell");
  const parts = history.entry.divergence?.passes[history.compile] === name;
  if (parts) badge("badge", "parts", "The compiles part here");
  if (own && found) {
    const count = found.lines[stop.stage].length;
    if (count > 0) badge("hits", number(count), counted(count, "match", "matches"));
  } else if (own?.isChange) {
    const { added, removed } = history.tally(stop.stage);
    if (added) badge("plus", `+${added}`);
    if (removed) badge("minus", `−${removed}`);
  }
  item.title = stop.pass.title;
  item.addEventListener("click", ({ shiftKey, target }) => {
    const against = parts && scene.other && target instanceof Element && target.matches(".badge") ? { against: OTHER_COMPILE } : {};
    go(shiftKey ? { against: name } : { ...toStop(scene, stop), ...against });
    document.body.classList.remove("shows-passes");
  });
  return item;
}

only.addEventListener("change", () => toggle("only"));
part("open-passes").addEventListener("click", () => {
  if (!narrow.matches) return go({ passes: address.passes ? "" : "0" });
  document.body.classList.toggle("shows-passes");
  list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "center" });
});
