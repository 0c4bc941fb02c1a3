// The source beside the code. The page is that of fixtures/compile/spilling.c.

import assert from "node:assert/strict";
import { scenario } from "./reader.mjs";

scenario("a source line leads to its instructions, at every pass", async (reader) => {
  await reader.open("source.html", { function: "total" });
  await reader.click("#source .row", "sum += weight * scale");
  assert.match(await reader.text("#inspected"), /spilling\.c:29: 3 instructions$/);
  assert.deepEqual(await reader.texts(".compiled .opcode"), ["IMUL64rr", "ADD64rr", "ADD64rr"]);
  assert.deepEqual(new Set(await reader.texts(".compiled .location")), new Set(["29"]));
  // This pass changes other lines, so these would be folded away.
  await reader.click("#passes button", "prologepilog,0");
  assert.ok((await reader.texts(".compiled .opcode")).some((it) => it.startsWith("IMUL64r")));
});

scenario("an instruction leads to its source line, and to the call that inlined it", async (reader) => {
  await reader.open("source.html", { function: "stir" });
  await reader.click("#code .opcode", "ROL64ri");
  assert.match(await reader.text("#source .selected"), /^3 +return x << 7/);
  assert.match(await reader.text("#inlined button"), /spilling\.h:3 in rotate\ninlined at .*spilling\.c:13 in stir$/);
  await reader.click("#inlined button", "inlined at");
  assert.match(await reader.text("#source .selected"), /^13 +a \+= rotate\(b\);$/);
  assert.ok((await reader.texts(".compiled .opcode")).includes("ROL64ri"));
});

scenario("the pointer lights up the other pane, where a line has the same colour", async (reader) => {
  await reader.open("source.html", { function: "total" });
  const line = await reader.find("#source .row", "weigh(p[i])");
  await line.hover();
  assert.ok((await reader.texts("#code .lit .opcode")).includes("CALL64pcrel32"));
  const colour = (/** @type {Element} */ it) => getComputedStyle(it).backgroundColor;
  assert.equal(await line.evaluate(colour), await (await reader.find("#code .lit .location")).evaluate(colour));
  await (await reader.find("#code .opcode", "IMUL64rr")).hover();
  assert.match(await reader.text(".lit"), /^29 +sum \+= weight \* scale \+ offset;$/);
});

scenario("source stays text, and its absence is explained", async (reader) => {
  await reader.open("source.html", { function: "stir" });
  await reader.click("#code .opcode", "ROL64ri");
  assert.equal((await reader.texts("#source code"))[0], "// This must stay text: </script><img src=x> <b>é</b> &amp; {{data}}");
  assert.equal(await reader.page.$$eval("img, #source b", (all) => all.length), 0);
  await reader.open("logged.html");
  assert.ok((await reader.count("#code .location.tinted")) > 0);
  assert.equal(await reader.count("#source-pane"), 0);
  await reader.press("e");
  assert.match(await reader.text("#source-note"), /trace the compiler's command/);
  await reader.open("page.html");
  assert.equal(await reader.count("#source-pane"), 0);
  await reader.press("e");
  assert.match(await reader.text("#source-note"), /Compile it with -g/);
});

scenario("an inlined instruction has the number of its line in the file on show", async (reader) => {
  await reader.open("source.html", { function: "stir" });
  const margin = async () => (await reader.find("#code .row", "ROL64ri")).$eval(".location", (it) => it.textContent);
  assert.equal(await margin(), "13");
  await reader.click("#code .opcode", "ROL64ri");
  assert.equal(await margin(), "3");
});

scenario("debug instructions and locations show on request, or when they are sought", async (reader) => {
  const noise = [/DBG_/, /debug-location/, /debug-instr-number/];
  await reader.open("source.html", { function: "total" });
  for (const it of noise) assert.doesNotMatch(await reader.text("#code code"), it);
  await reader.click("#debug");
  for (const it of noise) assert.match(await reader.text("#code code"), it);
  await reader.press("n");
  await reader.back();
  assert.match(await reader.text("#code code"), /DBG_/);
  await reader.press("d");
  assert.doesNotMatch(await reader.text("#code code"), /DBG_/);
  for (const search of ["DBG_VALUE", "debug-location"]) {
    await reader.open("source.html", { function: "total", search });
    assert.ok((await reader.texts("#code .match")).includes(search));
  }
  await reader.open("page.html");
  assert.equal(await reader.count("#debug"), 0);
});

scenario("a pass that changes only debug instructions says how many are hidden", async (reader) => {
  await reader.open("source.html", { function: "stir", pass: "livedebugvalues" });
  assert.match(await reader.text("#summary"), /^changed only debug instructions/);
  const hidden = Number(await reader.text("#debug-changes"));
  assert.equal(await reader.count("#code :is(.added, .removed)"), 0);
  await reader.page.setViewport({ width: 1600, height: 8000 });
  await reader.press("d");
  assert.ok(hidden > 0);
  assert.equal(await reader.count("#code :is(.added, .removed)"), hidden);
});

scenario("the source pane can be dragged wider, and leaves room for the code", async (reader) => {
  await reader.open("source.html", { function: "total" });
  const widthOf = (/** @type {string} */ selector) => reader.page.$eval(selector, (it) => it.getBoundingClientRect().width);
  const dragTo = async (/** @type {number} */ x) => {
    await reader.page.hover("#divider");
    await reader.page.mouse.down();
    await reader.page.mouse.move(x, 500, { steps: 3 });
    await reader.page.mouse.up();
    await reader.settle();
  };
  await dragTo(800);
  await reader.page.reload();
  await reader.settle();
  assert.equal(await widthOf("#source-pane"), 800);
  await dragTo(0);
  assert.ok((await widthOf("#code")) > 250);
});
