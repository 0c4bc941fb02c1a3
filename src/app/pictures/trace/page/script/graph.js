// The control-flow graph beside the code.

import { address, go } from "./address.js";
import { counted, find, number, part, shape, watcher } from "./dom.js";
import { lineKey } from "./view.js";

/** @import { Graph } from "./data.js" */
/** @import { Layout, Request } from "./layout.js" */
/** @import { Scene } from "./main.js" */

/** More blocks than this are neither quick to place nor possible to read. */
const MAX_BLOCKS = 80;
/** How many a larger function shows. */
const NEAR_BLOCKS = 30;
const BLOCK = { width: 76, height: 34 };
const MIN_SCALE = 0.7;

const [checkbox, port] = [find("show-graph", HTMLInputElement), part("graph")];
const [isOtherRequest, wide] = [watcher(), matchMedia("(width >= 100rem)")];

/** @type {{worker: Worker, isBusy: boolean} | undefined} */
let placer;
/** @type {Layout | undefined} That of the last request, once it has come. */
let layout;
let paint = () => {};

/** @param {Scene} scene @param {import("./rows.js").Row[]} rows */
export function drawGraph(scene, rows) {
  const { history, stop, listing, line } = scene;
  const graph = history.graph(stop.stage) ?? { edges: [], innermost: [], loops: [] };
  checkbox.checked = address.graph ? address.graph === "1" : wide.matches;
  part("graph-pane").hidden = !checkbox.checked;
  if (!checkbox.checked) return;

  const changed = new Set();
  let last = 0;
  for (const row of rows) {
    if (row.kind !== "removed") last = row.line;
    if (row.kind !== "same" && last >= listing.body) changed.add(listing.blockOf(last));
  }
  const focus = Math.max(0, line >= 0 ? listing.blockOf(line) : ([...changed][0] ?? 0));
  const shown = around(graph, focus);
  part("graph-caption").textContent =
    shown.length < graph.edges.length
      ? `${shown.length} of ${number(graph.edges.length)} blocks, around ${listing.label(focus)}`
      : `${counted(shown.length, "block")}, ${counted(graph.loops.length, "loop")}`;
  const request = requestFor(graph, shown);
  paint = () => layout && paintGraph(scene, graph, request, layout, changed, focus);
  if (isOtherRequest(JSON.stringify(request))) place(request);
  else paint();
}

/** The blocks that are the fewest edges away from one. @param {Graph} graph @param {number} focus */
function around({ edges }, focus) {
  if (edges.length <= MAX_BLOCKS) return [...edges.keys()];
  const neighbours = edges.map((out, block) => out.map(([offset]) => block + offset));
  edges.forEach((out, block) => out.forEach(([offset]) => neighbours[block + offset].push(block)));
  const reached = new Set([focus]);
  for (const block of reached) {
    // A switch would take all the room.
    for (const next of neighbours[block].slice(0, 4)) if (reached.size < NEAR_BLOCKS) reached.add(next);
  }
  return [...reached].sort((one, other) => one - other);
}

/** @param {Graph} graph @param {number[]} shown @returns {Request} */
function requestFor({ edges, innermost, loops }, shown) {
  const loopId = (/** @type {number | null} */ loop) => (loop === null ? undefined : `loop ${loop}`);
  /** @type {Set<number>} */
  const used = new Set();
  for (const block of shown) {
    for (let loop = innermost[block]; loop !== null; loop = loops[loop].parent) used.add(loop);
  }
  return {
    blocks: shown.map((block) => ({ id: `${block}`, ...BLOCK, loop: loopId(innermost[block]) })),
    loops: [...used].map((loop) => ({ id: `loop ${loop}`, loop: loopId(loops[loop].parent) })),
    edges: shown.flatMap((block) =>
      edges[block]
        .filter(([offset]) => shown.includes(block + offset))
        .map(([offset, percent]) => ({ from: `${block}`, to: `${block + offset}`, weight: percent > 50 ? 2 : 1 })),
    ),
  };
}

/** Lays the graph out on another thread, so that no key waits for it. @param {Request} request */
function place(request) {
  if (placer?.isBusy) placer.worker.terminate();
  if (!placer || placer.isBusy) {
    const own = (placer = { worker: new Worker(import.meta.resolve("layout.js")), isBusy: false });
    own.worker.addEventListener("message", ({ data }) => {
      [own.isBusy, layout] = [false, data];
      paint();
    });
    own.worker.addEventListener("error", () => {
      port.replaceChildren();
      part("graph-caption").textContent = "This graph could not be laid out";
    });
  }
  [placer.isBusy, layout] = [true, undefined];
  port.setAttribute("aria-busy", "true");
  placer.worker.postMessage(request);
}

/**
 * @param {Scene} scene @param {Graph} graph @param {Request} request @param {Layout} layout
 * @param {Set<number>} changed @param {number} focus
 */
function paintGraph({ listing, line, marks }, graph, request, { width, height, boxes, routes }, changed, focus) {
  const rectangle = (/** @type {string} */ id) => {
    const { x, y, width, height } = boxes[id];
    return { x: x - width / 2, y: y - height / 2, width, height, rx: 6 };
  };
  const loops = request.loops.map(({ id }) => shape("rect", { class: "loop", ...rectangle(id) }));
  const edges = request.edges.map(({ from, to }, at) => {
    const percent = graph.edges[Number(from)].find(([offset]) => Number(from) + offset === Number(to))?.[1] ?? 0;
    const style = boxes[to].y <= boxes[from].y ? "edge back" : "edge";
    const d = from === to ? selfLoop(boxes[from]) : curve(routes[at]);
    return shape("path", { class: style, d, "stroke-width": 0.8 + percent / 90 }, shape("title", {}, `${percent}%`));
  });
  const blocks = request.blocks.map(({ id }) => {
    const [block, { x, y }] = [Number(id), boxes[id]];
    const [start, end] = listing.extent(block);
    const size = listing.lines.slice(start + 1, end).filter((it) => /^ +(?!successors:|liveins:)[^ }]/.test(it)).length;
    const styles = Object.entries({
      changed: changed.has(block),
      live: marks?.live?.subarray(start, end).includes(1),
      selected: line >= start && line < end,
      cut: graph.edges[block].some(([offset]) => !(block + offset in boxes)),
      "loop-header": graph.loops.some((loop) => loop.header === block),
    });
    const node = shape(
      "g",
      { class: ["node", ...styles.filter(([, is]) => is).map(([style]) => style)].join(" ") },
      shape("title", {}, listing.lines[start].trim()),
      shape("rect", rectangle(id)),
      shape("text", { x, y: y - 2 }, listing.label(block)),
      shape("text", { x, y: y + 11, class: "size" }, counted(size, "line")),
    );
    node.addEventListener("click", () => go({ line: lineKey(start) }));
    return node;
  });
  port.setAttribute("aria-busy", "false");
  if (blocks.length === 0) return port.replaceChildren();
  const scale = Math.max(MIN_SCALE, Math.min(1, port.clientWidth / width, port.clientHeight / height));
  const size = { viewBox: `0 0 ${width} ${height}`, width: width * scale, height: height * scale };
  port.replaceChildren(shape("svg", size, ...loops, ...edges, ...blocks));
  const { x, y } = boxes[focus];
  port.scrollTo(x * scale - port.clientWidth / 2, y * scale - port.clientHeight / 2);
}

/** A smooth path from the first point to the last, bent towards the others. @param {Layout["routes"][0]} points */
function curve([first, ...rest]) {
  const bends = rest.slice(0, -1).map(({ x, y }, at) => {
    const next = rest[at + 1];
    return at === rest.length - 2 ? `Q${x} ${y} ${next.x} ${next.y}` : `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return `M${first.x} ${first.y}${bends.join("")}`;
}

/** @param {import("./layout.js").Box} box */
const selfLoop = ({ x, y, width }) => `M${x + width / 2} ${y + 8}c22 10 22 -26 0 -16`;

checkbox.addEventListener("change", () => go({ graph: checkbox.checked ? "1" : "0" }));
wide.addEventListener("change", () => go({}));
