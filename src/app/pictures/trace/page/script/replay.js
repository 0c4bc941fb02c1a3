// What the code computes on an input that shows a miscompile.

import { href } from "./address.js";
import { make, number } from "./dom.js";

/** @import { Finding, Run } from "./data.js" */
/** @import { History } from "./history.js" */
/** @import { Scene } from "./main.js" */

/** The run of a stage that is the first version of some finding. @param {History} history @param {number} stage */
function firstRun(history, stage) {
  const findings = history.stages.flatMap((it) => it.findings);
  return findings.find((it) => it.replay && history.baseline(it) === stage)?.replay?.runs[0];
}

/** Such as `$eax = 0x1 | $eax = 0x2`, for a line that ran twice. @param {Run | undefined} run @param {number} line */
function written(run, line) {
  if (!run?.lines[line]) return undefined;
  const [count, results] = run.lines[line];
  if (!results.some(Boolean)) return count > 1 ? `ran ${number(count)} times` : "ran";
  const skipped = count > results.length ? [`… ${number(count - results.length)} more`] : [];
  return results.toSpliced(-1, 0, ...skipped).join(" | ");
}

/** What stands beside a line. @param {Scene} scene @param {import("./rows.js").Row} row */
export function drawValues({ history, stop, stage, base }, { kind, line, partner }) {
  const own = stage?.findings.find((it) => it.replay);
  const earlier = own && base.history === history && history.baseline(own) === base.stage ? own.replay?.runs[0] : undefined;
  const text = written(kind === "removed" ? earlier : (own?.replay?.runs[1] ?? firstRun(history, stop.stage)), line);
  if (!text) return undefined;
  const old = kind === "same" ? written(earlier, partner) : undefined;
  const values = make("span", "values", text);
  if (old && old !== text) values.prepend(make("del", "", old), " ");
  values.title = old && old !== text ? `Before: ${old}\nAfter: ${text}` : text;
  return values;
}

/** The input, and what each version does with it. @param {Scene} scene @param {Finding} finding */
export function drawWitness({ history, base }, finding) {
  if (!finding.replay) return "";
  const [before, after] = finding.replay.runs;
  const inputs = before.input === after.input ? [["Input", after.input]] : [["Input before", before.input], ["Input after", after.input]];
  const rows = [...inputs, ["Before", before.result], ["After", after.result]];
  const list = make("dl", "witness", ...rows.flatMap(([term, text]) => [make("dt", "", term), make("dd", "", text)]));
  const baseline = history.baseline(finding);
  if (baseline >= 0 && baseline !== base.stage) {
    const { name } = history.makers[baseline];
    const link = Object.assign(make("a", "", `Compare with ${name}, to see the values of both`), { href: href({ against: name }) });
    list.append(make("dt"), make("dd", "", link));
  }
  return list;
}
