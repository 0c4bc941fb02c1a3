// The worker that places a graph's blocks. mirkit puts dagre in front of this script.

/* global dagre */

/**
 * @typedef {object} Request
 * @property {{id: string, width: number, height: number, loop?: string}[]} blocks
 * @property {{id: string, loop?: string}[]} loops
 * @property {{from: string, to: string, weight: number}[]} edges
 * @typedef {{x: number, y: number, width: number, height: number}} Box `x` and `y` are its centre.
 * @typedef {object} Layout
 * @property {number} width
 * @property {number} height
 * @property {Record<string, Box>} boxes
 * @property {{x: number, y: number}[][]} routes For each edge.
 */

self.addEventListener("message", (/** @type {MessageEvent<Request>} */ { data }) => {
  const graph = new dagre.graphlib.Graph({ compound: true });
  graph.setGraph({ nodesep: 18, edgesep: 10, ranksep: 22, marginx: 12, marginy: 12 });
  for (const { id } of data.loops) graph.setNode(id, {});
  for (const { id, width, height } of data.blocks) graph.setNode(id, { width, height });
  for (const { id, loop } of [...data.loops, ...data.blocks]) if (loop) graph.setParent(id, loop);
  for (const { from, to, weight } of data.edges) graph.setEdge(from, to, { weight });
  dagre.layout(graph);
  const { width, height } = graph.graph();
  const boxes = Object.fromEntries([...data.loops, ...data.blocks].map(({ id }) => [id, graph.node(id)]));
  const routes = data.edges.map(({ from, to }) => graph.edge(from, to).points);
  self.postMessage({ width, height, boxes, routes });
});
