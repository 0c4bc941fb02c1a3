// Uses a page of `mirkit trace` in headless Chromium, and prints the stop command that it shows.
// Usage: node trace.mjs CHROMIUM PROFILE-FOLDER PAGE ODD-FUNCTION-NAME

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [executablePath, profile, file, oddName] = process.argv.slice(2);
const browser = await chromium.launchPersistentContext(profile, {
  executablePath,
  // Chromium refuses to start its sandbox as root. This is what decides on --no-sandbox.
  chromiumSandbox: process.getuid?.() !== 0,
  args: [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
  colorScheme: "light",
  permissions: ["clipboard-read", "clipboard-write"],
});

try {
  const page = await browser.newPage();
  const [requests, errors] = /** @type {string[][]} */ ([[], []]);
  page.on("request", (request) => requests.push(request.url()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => errors.push(message.text()));
  await page.goto(pathToFileURL(file).href);

  /** @param {string} selector */
  const texts = (selector) => page.locator(selector).allTextContents();
  /** @param {string} selector */
  const count = (selector) => page.locator(selector).count();
  /** @param {string[]} keys */
  const passAfter = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    return page.textContent("#pass");
  };

  const [passes, changed] = [await texts(".pass-name"), await texts(".changed .pass-name")];
  assert.ok(changed.includes("prologepilog,0") && !changed.includes("patchable-function,0"));
  assert.equal(await count("#chart .bar"), passes.length);
  assert.equal(await passAfter("ArrowUp"), "x86-isel,0");
  assert.equal(await passAfter("ArrowDown", "j"), passes[2]);
  assert.equal(await passAfter("k", "k", "ArrowRight", "n", "n", "ArrowLeft"), changed[2]);
  await page.keyboard.press("o");
  assert.equal(await count("#passes a:visible"), changed.length);
  assert.equal(await passAfter("ArrowDown", "o"), changed[3]);

  await page.click("#passes >> text=twoaddressinstruction,0");
  await page.waitForSelector("h2:text('twoaddressinstruction,0')");
  assert.ok((await texts(".added .opcode")).includes("COPY"));
  assert.ok((await texts(".removed .differs")).length > 0);
  const [folds, rows] = [await count(".fold"), await count(".row")];
  await page.click(".fold");
  assert.ok((await count(".fold")) === folds - 1 && (await count(".row")) > rows);
  await page.keyboard.press("w");
  assert.equal(await count(".fold"), 0);

  await page.keyboard.press("c");
  await page.waitForSelector("#copy:text('Copied')");
  const command = await page.textContent("#command");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), command);

  await page.keyboard.press("]");
  await page.reload();
  assert.equal(await page.textContent("#pass"), "twoaddressinstruction,0");
  assert.deepEqual(await texts("option:checked"), [oddName]);
  await page.click("#chart > :first-child");
  assert.ok((await texts(".symbol")).includes('@"<i>callee"'));
  assert.equal(await count("i, b, img"), 0);

  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await paper();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await paper(), light);
  await page.keyboard.press("t");
  assert.equal(await paper(), light);

  assert.deepEqual(errors, []);
  assert.deepEqual([...new Set(requests)], [pathToFileURL(file).href]);
  console.log(command);
} finally {
  await browser.close();
}
