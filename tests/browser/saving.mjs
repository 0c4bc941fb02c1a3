// Saves, from each page of this folder, a test of every pass and the function after that pass.
// tests/it/trace/saved.rs writes the pages, and runs what is saved.

import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { scenario } from "./reader.mjs";

/** Runs in the page, since a round trip for each click would take minutes. */
async function copyAll() {
  const part = (/** @type {string} */ id) => /** @type {HTMLButtonElement} */ (document.getElementById(id));
  const until = async (/** @type {() => unknown} */ isDone) => {
    while (!isDone()) await new Promise((done) => setTimeout(done));
  };
  const copy = async (/** @type {string} */ id) => {
    if (part(id).disabled) return "";
    part("toast").replaceChildren();
    part(id).click();
    await until(() => part("toast").textContent);
    return part("toast").textContent.startsWith("Copied") ? navigator.clipboard.readText() : "";
  };
  const saved = [];
  for (const button of part("passes").querySelectorAll("button")) {
    button.click();
    await until(() => document.body.ariaBusy === "false");
    part("exports").showPopover();
    const [pass, menu] = [part("pass").textContent, part("test-note").textContent];
    const after = button.matches(".changed") ? await copy("copy-after") : "";
    saved.push({ pass, menu, after, test: await copy("copy-before") });
  }
  return saved;
}

for (const file of readdirSync(".").filter((name) => name.endsWith(".html"))) {
  scenario(`every pass of ${file} is saved`, async (reader) => {
    await reader.allowClipboard();
    await reader.page.setViewport({ width: 800, height: 300 });
    await reader.open(file);
    const functions = [];
    for (let last = "", name; (name = await reader.text("#function-name")) !== last; last = name) {
      functions.push({ name, passes: await reader.page.evaluate(copyAll) });
      await reader.press("]");
    }
    assert.ok(functions.length > 0);
    writeFileSync(file.replace(/html$/, "json"), JSON.stringify(functions));
  });
}
