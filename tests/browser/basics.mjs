// What must work in every browser. tests/it/trace/browser.rs writes the pages.

import assert from "node:assert/strict";
import { scenario } from "./reader.mjs";

scenario("keys walk the passes", async (reader) => {
  await reader.open("page.html");
  const [passes, changed] = [await reader.texts(".pass-name"), await reader.texts(".changed .pass-name")];
  assert.ok(changed.includes("prologepilog,0") && !changed.includes("patchable-function,0"));
  for (const [keys, pass] of /** @type {[import("./reader.mjs").Key[], string][]} */ ([
    [["ArrowUp"], "x86-isel,0"],
    [["ArrowDown", "j"], passes[2]],
    [["k", "k", "ArrowRight", "n", "n", "ArrowLeft"], changed[2]],
    [["o", "ArrowDown"], changed[3]],
  ])) {
    await reader.press(...keys);
    assert.equal(await reader.text("#pass"), pass);
  }
  assert.deepEqual(await reader.texts(".pass-name"), changed);
  await reader.back();
  assert.equal(await reader.text("#pass"), changed[2]);
});

scenario("a diff has colours, marked words and folds", async (reader) => {
  await reader.open("page.html");
  await reader.click("#passes button", "twoaddressinstruction,0");
  assert.ok((await reader.texts(".added .opcode")).includes("COPY"));
  assert.ok((await reader.count(".removed .differs")) > 0);
  assert.equal(await reader.text("[aria-current=true] .plus"), `+${await reader.count(".row.added")}`);
  assert.equal(await reader.text("[aria-current=true] .minus"), `−${await reader.count(".row.removed")}`);
  const [folds, rows] = [await reader.count(".fold"), await reader.count(".row.same")];
  await reader.click(".fold button", "unchanged");
  assert.ok((await reader.count(".fold")) === folds - 1 && (await reader.count(".row.same")) > rows);
  await reader.press("w");
  assert.match(await reader.text(".fold"), /keys/);
  assert.doesNotMatch(await reader.text(".fold"), /unchanged/);
  await reader.click("#passes button", "prologepilog,0");
  await reader.click(".fold b", "frameInfo");
  assert.match(await reader.text(".added"), /stackSize: +40/);
});

scenario("the graph is drawn, with its loop", async (reader) => {
  await reader.open("page.html", { pass: "patchable-function,0" });
  const labels = await reader.texts("#code .label");
  assert.deepEqual(await reader.texts(".node text:not(.size)"), labels.map((it) => it.match(/bb\.\d+/)?.[0]));
  assert.equal(await reader.count("#graph .loop"), 1);
  assert.equal(await reader.count("#graph .edge"), (await reader.text("#code")).match(/%bb\.\d+\(/g)?.length);
  await reader.click(".node.loop-header");
  assert.match(await reader.text(".row.selected .label"), /^bb\.\d+\.loop$/);
  await reader.press("g");
  assert.equal(await reader.count(".node"), 0);
});

scenario("names stay text", async (reader) => {
  await reader.open("page.html");
  await reader.press("]");
  assert.equal(await reader.text("#function-name"), "</script><!--<b>é  &amp;{{script}}");
  assert.match(await reader.text("#about"), /^it's <b> \$HOME\.ll · x86_64/);
  await reader.click("#code .symbol", '@"<i>callee"');
  await reader.press("f");
  const tags = () => reader.page.$$eval("i, img, #chooser b, header b", (all) => all.length);
  assert.equal(await tags(), 0);
  await reader.open("page.html", { function: "<img src=x>" });
  assert.equal(await tags(), 0);
});

scenario("t switches the theme", async (reader) => {
  await reader.open("page.html", { theme: "light" });
  assert.equal(await reader.paper(), "rgb(255, 255, 255)");
  await reader.press("t");
  assert.equal(await reader.paper(), "rgb(15, 19, 25)");
});
