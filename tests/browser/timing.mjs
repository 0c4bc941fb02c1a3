// For `cargo xtask bench trace`: prints how many seconds a page takes to open, and keys to answer.
// After each comes the CPU time of the page's main thread, which depends less on the machine's load.
// Usage: BROWSER=chromium node timing.mjs PAGE FUNCTION

import { pathToFileURL } from "node:url";
import { launch } from "./browser.mjs";

const [file, name] = process.argv.slice(2);
const browser = await launch();
try {
  let page = await browser.newPage();
  let session = await page.createCDPSession();

  /** Since the session was told to count, which is before the page starts to load. */
  const cpuSeconds = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return metrics.find((metric) => metric.name === "ThreadTime")?.value ?? NaN;
  };

  /** From a key, or else from the start of loading, until the frame after the answer. */
  const secondsFor = (key = "") =>
    page.evaluate(async (key) => {
      const start = key ? performance.now() : 0;
      if (key) document.dispatchEvent(new KeyboardEvent("keydown", { key }));
      do await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
      while (document.body.ariaBusy === "true");
      return (performance.now() - start) / 1000;
    }, key);

  for (const [what, address] of [["the page opens", ""], [`it opens at \`${name}\``, `#function=${name}`]]) {
    await page.close();
    page = await browser.newPage();
    session = await page.createCDPSession();
    await session.send("Performance.enable");
    await page.setViewport({ width: 1600, height: 900 });
    await page.goto(pathToFileURL(file).href + address, { timeout: 0 });
    console.log([what, await secondsFor(), await cpuSeconds()].join("\t"));
  }
  const changes = await page.$$eval("#passes .changed", (all) => all.length);
  const [times, cpuTimes] = /** @type {number[][]} */ ([[], []]);
  for (const key of [..."n".repeat(changes - 1), "w", ..."p".repeat(changes - 1), "PageDown", "End"]) {
    const before = await cpuSeconds();
    times.push(await secondsFor(key));
    cpuTimes.push((await cpuSeconds()) - before);
    await page.waitForSelector("#graph[aria-busy=false]");
  }
  const sorted = [times, cpuTimes].map((all) => all.sort((one, other) => one - other));
  console.log([`a key there, median of ${times.length}`, ...sorted.map((all) => all[all.length >> 1])].join("\t"));
  console.log(["the slowest of those", ...sorted.map((all) => all.at(-1))].join("\t"));
} finally {
  await browser.close();
}
