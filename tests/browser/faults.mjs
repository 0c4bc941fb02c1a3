// Ways in which the page could mislead or get in the way. tests/it/trace/browser.rs writes the pages.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { scenario } from "./reader.mjs";

scenario("Back undoes a move by key, chart or chooser", async (reader) => {
  await reader.open("page.html");
  const place = () => reader.text("#function-name, #pass");
  const places = [];
  for (const move of [() => reader.press("n"), () => reader.click("#chart-copies svg"), () => reader.press("f", "ArrowDown", "Enter")]) {
    places.push(await place());
    await move();
    assert.notEqual(await place(), places.at(-1));
  }
  for (const earlier of places.reverse()) {
    await reader.back();
    assert.equal(await place(), earlier);
  }
});

scenario("a link to what is not there says so, and shows no code", async (reader) => {
  for (const key of ["function", "pass", "against", "compile"]) {
    await reader.open("page.html", { [key]: "nowhere" });
    assert.match(await reader.text("#problem"), /has no \w+ “nowhere”/);
    assert.equal(await reader.count("#code .row"), 0);
  }
  await reader.click("#lost a");
  assert.equal(await reader.text("#function-name"), "checksum");
});

scenario("a reload keeps the whole view", async (reader) => {
  await reader.open("page.html");
  await reader.press("b", "n", "n", "w", "o", "g", "t", "/");
  await reader.type("copy");
  await reader.click("#code .same .virtual");
  const view = async () => [
    await reader.paper(),
    await reader.text("#pass, #summary, #inspected, .row.selected, .pass-name, #graph-caption, label:has(:checked)"),
    await reader.page.$eval("input#search", (box) => box.value),
  ];
  const before = await view();
  await reader.page.reload();
  await reader.settle();
  assert.deepEqual(await view(), before);
});

scenario("the theme starts as the system's", async (reader) => {
  await reader.open("page.html");
  await reader.page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
  assert.equal(await reader.paper(), "rgb(15, 19, 25)");
  await reader.press("t");
  assert.equal(await reader.paper(), "rgb(255, 255, 255)");
});

scenario("typing fires no shortcut", async (reader) => {
  await reader.open("page.html");
  const view = async () => [await reader.paper(), await reader.text("#function-name, #pass, #toast, label:has(:checked)")];
  const before = await view();
  for (const key of /** @type {const} */ (["f", "/"])) {
    await reader.press(key);
    await reader.type("tcnjwo]");
    await reader.press("Escape");
    assert.deepEqual(await view(), before);
  }
});

scenario("a long function is drawn a screen at a time, and PageDown scrolls it", async (reader) => {
  await reader.page.setViewport({ width: 1400, height: 1000 });
  await reader.open("page.html", { function: "long" });
  await reader.click("#passes button", "finalize-isel,0");
  const rows = await reader.texts("#code .row");
  await reader.press("PageDown");
  assert.ok(rows.slice(25).includes((await reader.texts("#code .row"))[0]));
  await reader.press("End");
  assert.equal((await reader.texts("#code .opcode")).at(-1), "RET");
  assert.ok((await reader.count("#code .row")) < 70);
});

scenario("every pass shows llc's own lines, also after one that only renumbers", async (reader) => {
  const body = readFileSync("renumbered.mir", "utf8").split("\nbody:")[1].split("\n...")[0].split("\n");
  const lines = body.slice(1).filter((line) => line.trim());
  await reader.open("page.html", { pass: "unreachable-mbb-elimination,0", whole: "1" });
  assert.match(await reader.text("#summary"), /changed only numbers/);
  assert.deepEqual((await reader.texts("#code code")).slice(-lines.length), lines);
  const labels = await reader.texts("#code .label");
  await reader.press("k");
  assert.notDeepEqual(await reader.texts("#code .label"), labels);
});

scenario("a small window is mostly code", async (reader) => {
  await reader.page.setViewport({ width: 640, height: 450 });
  await reader.open("page.html");
  assert.ok((await reader.page.$eval("#code", (code) => code.clientHeight)) >= 16 * 20);
  assert.ok(await reader.page.evaluate(() => document.body.scrollWidth <= innerWidth));
  await reader.click("#open-passes");
  await reader.click("#passes button", "greedy,0");
  assert.deepEqual(await reader.texts("#pass, .pass-name"), ["greedy,0"]);
});

/** @param {import("./reader.mjs").Reader} reader */
const scrollOf = (reader) => reader.page.$eval("#code", (code) => [code.scrollLeft, code.scrollTop]);

scenario("at 1280 px a line has room, and keys scroll it for all passes", async (reader) => {
  await reader.page.setViewport({ width: 1280, height: 1200 });
  await reader.open("page.html", { whole: "1" });
  const columns = await (await reader.find("#code code", "IMUL32rri")).evaluate((code) => {
    const range = new Range();
    range.selectNodeContents(code);
    const { left, width } = range.getBoundingClientRect();
    return ((code.closest("#code")?.getBoundingClientRect().right ?? 0) - left) / (width / code.textContent.length);
  });
  assert.ok(columns > 110, `${columns}`);
  await reader.press("l");
  const [left] = await scrollOf(reader);
  assert.ok(left > 100);
  // The second of these passes shows only short lines.
  for (const keys of /** @type {const} */ ([["n"], ["w", "n"], ["n"]])) {
    await reader.press(...keys);
    assert.equal((await scrollOf(reader))[0], left);
  }
  const pass = await reader.text("#pass");
  await reader.page.keyboard.down("Shift");
  await reader.press("ArrowLeft");
  assert.deepEqual([(await scrollOf(reader))[0], await reader.text("#pass")], [0, pass]);
});

scenario("Back returns to where the code was scrolled, and keeps the theme", async (reader) => {
  await reader.page.setViewport({ width: 420, height: 600 });
  await reader.open("page.html", { function: "long", pass: "livevars", theme: "light" });
  await reader.click(".fold button", "keys");
  await reader.press("End", "PageUp", "l");
  const view = async () => [await scrollOf(reader), await reader.text("#code .row")];
  const before = await view();
  assert.ok((await scrollOf(reader)).every((it) => it > 0));
  await reader.press("[", "t");
  await reader.back();
  assert.deepEqual(await view(), before);
  assert.equal(await reader.paper(), "rgb(15, 19, 25)");
  assert.match(reader.page.url(), /theme=dark/);
});
