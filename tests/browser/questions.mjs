// What people come to the page for. tests/it/trace/browser.rs writes the pages, and runs what is saved.

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { scenario } from "./reader.mjs";

const CROWDED = "_ZN5crowd7jugglerEPl";

scenario("a line leads to the pass that made it", async (reader) => {
  await reader.open("page.html", { pass: "postrapseudos,0", whole: "1" });
  await reader.click("#code .opcode", "XOR32rr");
  assert.equal((await reader.texts("#entries .place"))[0], "x86-isel,0");
  await reader.click("#code .opcode", "PUSH64r");
  assert.equal(await reader.text("#entries .place"), "prologepilog,0");
  await reader.click(".row.selected a.origin");
  assert.equal(await reader.text("#pass"), "prologepilog,0");
  assert.equal(await reader.text(".added.selected .opcode"), "PUSH64r");

  await reader.click("#code .opcode", "IMUL32rri");
  assert.ok((await reader.texts("#entries .place")).includes("virtregrewriter,0"));
  await reader.press("p", "p");
  assert.equal(await reader.text(".row.selected .opcode"), "IMUL32rri");
  await reader.press("m");
  assert.equal(await reader.text("#pass"), "x86-isel,0");
  assert.match(await reader.text(".row.selected code"), /%\d+:gr32 = IMUL32rri %\d+, 131/);
});

scenario("a search covers all passes", async (reader) => {
  await reader.open("page.html");
  await reader.press("/");
  await reader.type("pop64r");
  assert.equal(await reader.count("#code .match"), 0);
  assert.deepEqual(new Set(await reader.texts("#entries .place")), new Set(["prologepilog,0"]));
  assert.equal((await reader.texts("#passes button:has(.hits) .pass-name"))[0], "prologepilog,0");
  await reader.press("Enter");
  assert.equal(await reader.text("#pass"), "prologepilog,0");
  assert.equal(await reader.text(".row.selected .match"), "POP64r");
  await reader.open("page.html", { search: "%1" });
  assert.deepEqual(new Set(await reader.texts("#code .match")), new Set(["%1"]));
});

scenario("a register shows its defs, uses and live range", async (reader) => {
  await reader.open("page.html");
  const product = await (await reader.find(".row code", "IMUL32rri")).$(".virtual");
  await product?.click();
  await reader.settle();
  assert.match(await reader.text("#inspected"), /^%\d+: 1 def, 1 use, live in 1 block$/);
  assert.deepEqual(await reader.texts(".row.live .opcode"), ["IMUL32rri", "XOR32rr"]);
  assert.deepEqual(await reader.texts(".row:has(.def) .opcode"), ["IMUL32rri"]);
  assert.deepEqual(await reader.texts(".row:has(.use) .opcode"), ["XOR32rr"]);

  // The length is needed all round the loop, though only its last block names it.
  await (await (await reader.find(".row code", "COPY $rsi")).$(".virtual"))?.click();
  await reader.settle();
  assert.ok((await reader.texts(".row.live .opcode")).includes("CALL64pcrel32"));
  assert.ok(!(await reader.texts(".row.live .opcode")).includes("RET"));
  assert.equal(await reader.count(".node.live"), (await reader.count(".node")) - 1);

  await reader.open("page.html", { pass: "patchable-function,0", register: "$edi" });
  assert.ok((await reader.texts("#code .use")).includes("$rdi"));
  assert.ok((await reader.texts(".row.live .opcode")).includes("CALL64pcrel32"));
});

scenario("any two passes can be compared", async (reader) => {
  await reader.open("page.html", { pass: "finalize-isel,0" });
  await reader.press("b");
  assert.match(await reader.text("#summary"), /^The same as finalize-isel,0/);
  await reader.click("#passes button", "twoaddressinstruction,0");
  const [removed, added] = [await reader.texts(".removed .opcode"), await reader.texts(".added .opcode")];
  assert.ok(removed.includes("PHI") && removed.includes("SUB64rr") && added.includes("CMP64rr"));
  await reader.page.select("#against", "");
  await reader.settle();
  assert.ok(!(await reader.texts(".removed .opcode")).includes("PHI"));
});

scenario("two compiles open where they part", async (reader) => {
  await reader.open("both.html");
  assert.equal(await reader.text("#passes button:has(.badge) .pass-name"), "peephole-opt,0");
  assert.equal(await reader.text("#pass"), "peephole-opt,0");
  assert.match(await reader.text("#about"), /-disable-peephole/);
  assert.deepEqual([await reader.texts(".removed .opcode"), await reader.texts(".added .opcode")], [["CMP64rr"], ["SUB64rr"]]);
  await reader.press("x");
  assert.deepEqual([await reader.texts(".removed .opcode"), await reader.texts(".added .opcode")], [["SUB64rr"], ["CMP64rr"]]);
  await reader.press("k");
  assert.match(await reader.text("#summary"), /^The same as .* of compile 2$/);
  await reader.press("f");
  assert.deepEqual(await reader.texts("#functions .badge"), ["parts at peephole-opt,0", "same"]);
});

scenario("a badge leads to where the compiles part, also in a narrow window", async (reader) => {
  for (const width of [700, 400]) {
    await reader.page.setViewport({ width, height: 600 });
    await reader.open("both.html");
    await reader.press("]", "b", "k", "k");
    assert.match(await reader.text("#findings"), /never part in this function\. They do in 1 other/);
    await reader.press("f");
    const name = await reader.find("#functions .name span", "checksum");
    assert.ok(await name.evaluate((it) => it.clientWidth > 40 && it.scrollWidth <= it.clientWidth));
    await reader.click("#functions .badge", "parts at");
    assert.deepEqual(await reader.texts("#function-name, #pass"), ["checksum", "peephole-opt,0"]);
    assert.match(await reader.text("#summary"), /against peephole-opt,0 of compile 1$/);
    await reader.press("j", "j");
    await reader.click("#findings a", "peephole-opt,0");
    assert.equal(await reader.text("#pass"), "peephole-opt,0");
  }
});

scenario("compiles that never part say so", async (reader) => {
  await reader.open("alike.html");
  assert.match(await reader.text("#findings"), /^The compiles never part: every function/);
});

scenario("a miscompile shows its input, and the values beside the lines", async (reader) => {
  await reader.open("fade.html");
  const [input, before, after] = await reader.texts(".witness dd");
  assert.match(input, /^xmm0=\d+,xmm1=\d+$/);
  assert.notEqual(before, after);
  const values = await reader.texts("#code .values");
  assert.ok(values.some((it) => it.endsWith(` = 0x${Number(input.split("=")[2]).toString(16)}`)), `${values}`);
  assert.ok(values.includes(after.replace("returns with ", "")), `${values}`);

  // An allocator's first version is several passes back.
  await reader.open("misallocated.html", { function: "checksum", pass: "virtregrewriter" });
  assert.equal(await reader.count(".removed .values"), 0);
  await reader.click(".witness a");
  assert.match(await reader.text(".removed .values"), /^%\d+ = 0x/m);
  assert.match(await reader.text(".added .values"), /^\$e\w+ = 0x/m);
});

scenario("a doubt is marked in the list of passes, and has its input", async (reader) => {
  await reader.open("doubted.html");
  await reader.click("#passes .badge", "?");
  assert.equal(await reader.text("#pass"), "peephole-opt,0");
  assert.match(await reader.text("#findings .doubt"), /^validate cannot tell.*Input/);
});

scenario("the charts have the counts of the text format", async (reader) => {
  const step = readFileSync("trace.txt", "utf8").match(
    /juggler.* after greedy,1: \d+ -> (\d+) instructions\n; GR16 pressure (\d+) -> (\d+), spills 0 -> (\d+), reloads 0 -> (\d+), copies (?:\d+ -> )?(\d+)/,
  );
  const [instructions, before, pressure, spills, reloads, copies] = (step ?? []).slice(1).map(Number);
  assert.ok(before > 20 && pressure < before && spills > 0);
  await reader.open("page.html", { function: CROWDED, pass: "greedy,1" });
  assert.deepEqual((await reader.texts("output b")).map(Number), [instructions, pressure, spills + reloads, copies]);
  assert.equal(await reader.text("#chart-spills .change"), `+${spills + reloads}`);
  await reader.open("page.html", { function: CROWDED, pass: "x86-isel,0" });
  const beside = (await reader.texts("#code .pressure")).map(Number);
  assert.equal(`${Math.max(...beside)}`, await reader.text("#chart-pressure output b"));
  assert.ok(beside.includes(2) && beside.includes(20));
});

scenario("a large graph shows the blocks around the selected one", async (reader) => {
  await reader.open("page.html", { function: "long", search: "bb.150." });
  assert.match(await reader.text("#graph-caption"), /^\d\d of \d+ blocks, around bb\.0$/);
  await reader.press("/", "Enter");
  assert.equal(await reader.text(".node.selected text:not(.size)"), "bb.150");
});

scenario("a finding stands at its pass and line", async (reader) => {
  await reader.open("broken.html");
  assert.equal(await reader.text("#pass"), "machine-cp,0");
  assert.deepEqual(await reader.texts("#passes button:has(.broken) .pass-name"), ["machine-cp,0"]);
  assert.match(await reader.text("#findings li"), /^verifier .*\$r11d.*\nvalidate different: .*\$r11d/);
  assert.match(await reader.text(".row:has(+ .finding) code"), /IMUL32rri .*\$r11d/);
  assert.deepEqual((await reader.texts("#findings samp")).slice(0, 1), ["$r11d"]);
  // A dump does not show spills, and the chart must not say that there are none.
  assert.equal(await reader.page.$eval("#chart-spills .own", (line) => line.getAttribute("d")), "");
  await reader.click("#findings a");
  assert.equal(await reader.text(".row.selected .opcode"), "IMUL32rri");
  await reader.open("failed.html");
  assert.match(await reader.text("#findings"), /The compile failed .*unable to legalize/s);
});

scenario("a function can be had as a test", async (reader) => {
  await reader.allowClipboard();
  for (const [file, name, address] of /** @type {[string, string, Record<string, string>][]} */ ([
    ["page.html", "after", { pass: "prologepilog,0" }],
    ["page.html", "repaired", { function: "awkward" }],
    ["broken.html", "dumped", { pass: "x86-isel,0" }],
  ])) {
    await reader.open(file, address);
    await reader.press("c");
    writeFileSync(`${name}.mir`, await reader.clipboard());
  }
  await reader.open("page.html", { pass: "twoaddressinstruction,0" });
  await reader.click("[popovertarget]");
  await reader.click("#copy-command");
  writeFileSync("command.sh", await reader.clipboard());
  await reader.click("#passes button", "peephole-opt,0");
  await reader.press("s");
  const saved = "checksum-before-peephole-opt_0.mir";
  for (let tries = 0; tries < 300 && !existsSync(saved); tries++) await setTimeout(100);
  assert.match(readFileSync(saved, "utf8"), /^# RUN: llc -mtriple=x86_64\S+ -O2 -run-pass=peephole-opt /);
});

scenario("selected lines are copied from one side", async (reader) => {
  await reader.open("page.html", { pass: "peephole-opt,0" });
  /** @param {string} first */
  const copyFrom = (first) =>
    reader.page.evaluate((first) => {
      const [from, to] = [first, ".added + .row"].map((it) => document.querySelector(`${it} code`));
      if (from && to) getSelection()?.setBaseAndExtent(from, 0, to, 1);
      const clipboardData = new DataTransfer();
      document.dispatchEvent(new ClipboardEvent("copy", { clipboardData }));
      return clipboardData.getData("text/plain").match(/\b[A-Z]\w+/g);
    }, first);
  assert.deepEqual(await copyFrom(".row:has(+ .removed)"), ["INC64r", "CMP64rr", "JCC_1"]);
  assert.deepEqual(await copyFrom(".removed"), ["SUB64rr", "JCC_1"]);
});

scenario("functions are filtered by their demangled names, and sorted", async (reader) => {
  await reader.open("page.html");
  await reader.press("f");
  for (const [column, first] of [["Instructions", "long"], ["Spills", "crowd::juggler(long*)"], ["Function", "checksum"], ["Pressure", "crowd::juggler(long*)"]]) {
    await reader.click("#columns button", column);
    assert.equal((await reader.texts("#functions .name"))[0], first);
  }
  await reader.type("d::JUG");
  assert.deepEqual(await reader.texts("#functions .name"), ["crowd::juggler(long*)"]);
  await reader.press("Enter");
  assert.equal(await reader.text("#function-name"), "crowd::juggler(long*)");
});

scenario("each of two compilers' commands is known by what sets it apart", async (reader) => {
  await reader.open("commands.html");
  assert.match(await reader.text("#about"), / -O2 -fno-omit-frame-pointer · LLVM/);
  await reader.press("x");
  assert.match(await reader.text("#about"), /· -O2 · LLVM/);
});
