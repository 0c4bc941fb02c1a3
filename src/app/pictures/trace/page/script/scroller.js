// A long list of rows of one height, of which only those in view are in the document.

import { make } from "./dom.js";

/** As `--row` in base.css. */
const ROW_HEIGHT = 20;
const SPARE_ROWS = 6;

export class Scroller {
  #sheet = make("div", "sheet");
  /** @type {Map<number, HTMLElement>} */
  #drawn = new Map();
  #count = 0;

  /** @param {HTMLElement} port @param {(at: number) => HTMLElement} draw */
  constructor(port, draw) {
    this.port = port;
    this.draw = draw;
    port.append(this.#sheet);
    port.addEventListener("scroll", () => this.#fill());
    new ResizeObserver(() => this.#fill()).observe(port);
  }

  /** The first row in view. */
  get top() {
    return Math.round(this.port.scrollTop / ROW_HEIGHT);
  }

  /** How many rows fit. */
  get height() {
    return Math.floor(this.port.clientHeight / ROW_HEIGHT);
  }

  /** Draws everything anew. @param {number} count */
  reset(count, top = this.top) {
    this.#count = count;
    this.holdLeft();
    this.#drawn.clear();
    this.#sheet.replaceChildren();
    this.#sheet.style.height = `${count * ROW_HEIGHT}px`;
    this.scrollTo(top);
  }

  /** @param {number} top */
  scrollTo(top) {
    this.port.scrollTop = top * ROW_HEIGHT;
    this.#fill();
  }

  /** Keeps the port so many pixels to the right, however short the rows in view are. */
  holdLeft(left = this.port.scrollLeft) {
    this.#sheet.style.minWidth = left > 0 ? `${left + this.port.clientWidth}px` : "";
    if (left !== this.port.scrollLeft) this.port.scrollLeft = left;
  }

  /** Scrolls if that row is out of view. @param {number} at */
  reveal(at) {
    const { top, height } = this;
    if (at < top || at >= top + height) this.scrollTo(at - Math.floor(height / 3));
  }

  /** The row that holds a node, or -1. @param {Node | EventTarget | null} node */
  rowOf(node) {
    return [...this.#drawn].find(([, row]) => node instanceof Node && row.contains(node))?.[0] ?? -1;
  }

  #fill() {
    this.holdLeft();
    const start = Math.max(0, this.top - SPARE_ROWS);
    const end = Math.min(this.#count, this.top + this.height + SPARE_ROWS);
    // A selection would be lost with the rows at its ends.
    const selection = getSelection();
    const held = [selection?.anchorNode, selection?.focusNode].map((node) => this.rowOf(node ?? null));
    for (const [at, row] of this.#drawn) {
      if ((at >= start && at < end) || held.includes(at)) continue;
      row.remove();
      this.#drawn.delete(at);
    }
    const below = Math.min(...held.filter((at) => at >= end));
    for (let at = end - 1, next = this.#drawn.get(below); at >= start; next = this.#drawn.get(at--)) {
      if (this.#drawn.has(at)) continue;
      const row = this.draw(at);
      row.style.top = `${at * ROW_HEIGHT}px`;
      this.#drawn.set(at, this.#sheet.insertBefore(row, next ?? null));
    }
  }
}
