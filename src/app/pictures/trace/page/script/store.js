// The page's data: a small index, and compressed chunks that are unpacked on demand.

import { part } from "./dom.js";

/** @type {import("./data.js").Index} */
export const index = JSON.parse(part("index").textContent);

/** The lines of a chunk, each a JSON value. @param {number} chunk @returns {Promise<any[]>} */
export async function unpack(chunk) {
  const letters = atob(part(`chunk-${chunk}`).textContent);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const text = await new Response(stream).text();
  return text.trimEnd().split("\n").map((line) => JSON.parse(line));
}
