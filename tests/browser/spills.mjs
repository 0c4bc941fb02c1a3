// Why a loop spills. The page is that of fixtures/compile/spilling.c.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { scenario } from "./reader.mjs";

/** The registers that the listed values take together. @param {import("./reader.mjs").Reader} reader */
async function listedRegisters(reader) {
  return (await reader.texts("#entries .place")).reduce((sum, it) => sum + Number(it.match(/×(\d+)/)?.[1] ?? 1), 0);
}

scenario("a loop's spills lead to its peak, and to the values there", async (reader) => {
  await reader.open("source.html", { function: "stir" });
  await reader.click("#to-spills");
  const [, loop, peak] = (await reader.text("#entries a")).match(/^loop (bb\.\d+), depth 1\d+ spills, \d+ reloads(\d+) GR16 live, of 15/) ?? [];
  assert.ok(Number(peak) > 15);
  await reader.click("#entries a");
  assert.equal(await reader.text("#inspected"), `${peak} GR16 live, of 15, in loop ${loop}`);
  assert.equal(await reader.text(".row.selected .pressure.over"), peak);
  assert.ok(!(await reader.text(".fold")).includes("unchanged"));
  assert.equal(await listedRegisters(reader), Number(peak));
  assert.match(await reader.text("#entries .place"), /^%\d+ count$/m);
  await reader.click("#entries a", " count");
  assert.ok((await reader.count(".row.selected.live")) === 1);
});

scenario("a loop that is short of two kinds of register lists both", async (reader) => {
  await reader.open("mixed.html", { panel: "spills" });
  const [first, second] = await reader.texts("#entries .over");
  assert.deepEqual([first, second].map((it) => it.split(" ")[1].slice(0, 2)).sort(), ["FR", "GR"]);
});

scenario("a loop that spills round a call says what the call preserves", async (reader) => {
  await reader.open("source.html", { function: "total" });
  await reader.press("y");
  await reader.click("#entries a");
  const [, live] = (await reader.text("#inspected")).match(/^(\d+) GR16 live across a call that preserves 6, in loop/) ?? [];
  assert.equal(await listedRegisters(reader), Number(live));
  assert.equal(await reader.text(".row.selected .opcode"), "CALL64pcrel32");
  const names = (await reader.texts("#entries .place")).map((it) => it.split(" ")[1]);
  for (const name of ["scale", "offset", "mask", "bonus", "sum"]) assert.ok(names.includes(name), `${names}`);
  assert.ok(!names.includes("weight"));
});

scenario("the values at a line add up to its pressure, before and after allocation", async (reader) => {
  for (const [file, pass] of [["source.html", "x86-isel"], ["source.html", "machine-cp"], ["gpu.html", "machine-scheduler"]]) {
    await reader.open(file, { pass, whole: "1" });
    await reader.click("#to-peak");
    assert.equal(await reader.text(".row.selected .pressure"), await reader.text("#chart-pressure output b"));
    for (let step = 0; step < 10; step++) {
      assert.equal(await listedRegisters(reader), Number(await reader.text(".row.selected .pressure")), `${file}, ${pass}`);
      await reader.press("K");
    }
  }
  await reader.open("page.html");
  await reader.click("#code .pressure", "2");
  assert.equal(await listedRegisters(reader), 2);
});

scenario("a function without spills says so, and a dump that it cannot tell", async (reader) => {
  await reader.open("page.html", { panel: "spills" });
  assert.match(await reader.text("#inspected"), /spills nothing/);
  await reader.open("broken.html", { panel: "spills" });
  assert.match(await reader.text("#inspected"), /does not show/);
});

scenario("a folded spill is credited to the allocator", async (reader) => {
  await reader.open("source.html", { function: "total", pass: "virtregrewriter", whole: "1" });
  const accesses = await reader.page.$$eval("#code .row:not(.removed)", (rows) =>
    rows.filter((row) => /(?:from|into) %stack/.test(row.textContent)).map((row) => row.querySelector(".origin")?.textContent),
  );
  assert.deepEqual(new Set(accesses), new Set(["greedy,1"]));
  await reader.click("#code .added .opcode", "ADD64rm");
  const story = await reader.texts("#entries :is(.verb, .place)");
  assert.deepEqual(story.slice(0, 2), ["made by", "x86-isel,0"]);
  assert.equal(story[story.indexOf("spill folded in by") + 1], "greedy,1");
});

scenario("a kernel has a chart of its occupancy, which ends at LLVM's figure", async (reader) => {
  const waves = readFileSync("waves.txt", "utf8");
  await reader.open("gpu.html", { function: "smooth" });
  // The kernel's work-group size leaves it the whole file.
  await reader.page.select("#set", "VGPR_32");
  await reader.settle();
  assert.match(await reader.text("#chart-pressure output"), / of 256/);
  assert.match(await reader.text("#findings"), /^Occupancy: about \d+ of 10 waves/);
  await (await reader.page.$$("#passes button")).at(-1)?.click();
  await reader.settle();
  assert.equal(await reader.text("#chart-waves output b"), waves);
  assert.match(await reader.text("#findings"), new RegExp(`^Occupancy: ${waves} of 10 waves, limited by VGPRs; shed \\d+ VGPR`));
  await reader.open("page.html");
  assert.equal(await reader.count("#chart-waves"), 0);
});
