//! `mirkit pressure`, and `json --analyses`.

use serde_json::{Value, json};

use crate::support::{Run, fixture, llvm, mirkit, read};

const SUM: &str = "fixtures/analysis/sum.mir";

fn report(text: &str, code: i32, more: &[&str]) -> Value {
    let run = mirkit(["pressure", "--format", "json", "-"]).args(more).run_on(text).exits(code);
    serde_json::from_str::<Value>(&run.stdout).unwrap()["functions"][0].take()
}

#[test]
fn the_report_names_the_peak_and_the_values_there() {
    insta::assert_snapshot!(mirkit(["pressure", SUM]).run().exits(0).stdout, @r"
    sum, counting virtual registers
      GR16: peak 3, within the limit of 15
        at line 14 in bb.1, loop depth 1: %3:gr32 = PHI %1, %bb.0, %5, %bb.1
        value    takes  defined at  next use  distance  its loop depth
        %3:gr32  1      14          16        2         1
        %1:gr32  1      9           15        1         1
        %2:gr32  1      13          15        1         1
    ");
    insta::assert_snapshot!(mirkit(["pressure", "--annotate", SUM]).run().exits(0).stdout, @r"
    GR16  | sum
       0  | bb.0:
       1  |   %0:gr32 = COPY $edi
       2  |   %1:gr32 = COPY $esi
       1  | bb.1: ; loop depth 1
       2  |   %2:gr32 = PHI %0, %bb.0, %4, %bb.1
       3* |   %3:gr32 = PHI %1, %bb.0, %5, %bb.1
       3* |   %4:gr32 = ADD32rr %2, %1, implicit-def $eflags
       3* |   %5:gr32 = DEC32r %3, implicit-def $eflags
       3* |   JCC_1 %bb.1, 5, implicit $eflags
       1  | bb.2:
       1  |   $eax = COPY %4
       0  |   RET64 implicit $eax
    ");
}

#[test]
fn the_json_keeps_the_fields_of_its_first_version_however_the_file_was_saved() {
    let stored: Value = serde_json::from_str(&read(fixture("formats/pressure-1.json"))).unwrap();
    let saved = format!("\u{feff}{}", read(SUM).replace('\n', " \r\n"));
    for text in [read(SUM), saved] {
        assert_eq!(report(&text, 0, &[]), stored["functions"][0]);
    }
    assert_eq!(stored["functions"][0]["sets"]["GR16"]["peak"], 3);
}

#[test]
fn only_live_lanes_count_and_an_early_clobber_overlaps_its_inputs() {
    let peak = |lines: &str| {
        let text = format!(
            "# RUN: llc -mtriple=amdgcn\nname: f\nbody: |\n  bb.0:\n    {}\n",
            lines.replace('\n', "\n    ")
        );
        report(&text, 0, &[])["sets"]["VGPR_32"]["peak"].take()
    };
    assert_eq!(peak("undef %0.sub0:vreg_128 = IMPLICIT_DEF\nS_NOP 0, implicit %0"), 1);
    assert_eq!(peak("%0:vreg_128 = IMPLICIT_DEF\n%1:vreg_64 = COPY %0.sub0_sub1"), 4);
    assert_eq!(peak("%0:vreg_64 = IMPLICIT_DEF\nearly-clobber %1:vreg_64 = COPY %0"), 4);
    assert_eq!(peak("S_ENDPGM 0"), 0);
}

#[test]
fn what_cannot_be_known_has_a_reason_and_no_number() {
    let old_tables = fixture("formats/tables-1.bin");
    let old_tables = ["--target", "toy32", "--tables", old_tables.to_str().unwrap()];
    for (old, new, options, reason) in [
        ("DEC32r %3,", "DEC32r %3", &[][..], "does not parse"),
        ("DEC32r", "DEC33r", &[], "has no opcode `DEC33r`"),
        ("%bb.2(1)", "%bb.9(1)", &[], "has no block `%bb.9`"),
        ("%5:gr32", "%5:_(s32)", &[], "`%5` has no register class"),
        ("x86_64-linux", "toy32", &[], "no tables for `toy32`"),
        ("", "", &old_tables, "`mirkit tables dump`"),
    ] {
        let function = report(&read(SUM).replacen(old, new, 1), 1, options);
        assert!(function["unknown"]["message"].as_str().unwrap().contains(reason), "{function}");
        assert_eq!(function["sets"], json!({}));
    }
    let run = mirkit(["pressure", "-"]).run_on("name: f\nbody: |\n  bb.0:\n    TOY\n").exits(1);
    assert_eq!(run.stdout, "f: unknown: no target is known\n");
}

#[test]
#[ignore = "needs llc-22"]
fn a_function_over_the_limit_spills_and_llc_counts_the_same_spills() {
    let compile = |more: &[&str]| {
        let mut llc = llvm("llc", 22);
        llc.arg(fixture("analysis/crowded.ll")).args(["-mtriple=x86_64-linux", "-o", "-"]);
        llc.args(more).run().exits(0).stdout
    };
    let before = report(&compile(&["-stop-before=greedy"]), 0, &[]);
    assert!(
        before["sets"]["GR16"]["peak"].as_u64() > Some(16) && before["sets"]["GR16"]["limit"] == 15
    );
    assert_eq!(before["sets"]["GR16"]["at"]["loop_depth"], 1);

    let after = report(&compile(&["-stop-after=prologepilog"]), 0, &[]);
    assert_eq!((&after["allocated"], &after["sets"]["GR16"]["peak"]), (&json!(true), &json!(15)));
    let values = after["sets"]["GR16"]["values"].as_array().unwrap();
    assert!(values.iter().any(|it| it["register"] == "$rdi" && it["defs"] == json!([])));
    let total = |key| {
        after["spills"].as_array().unwrap().iter().map(|it| it[key].as_u64().unwrap()).sum::<u64>()
    };
    let assembly = compile(&[]);
    assert_eq!(
        [total("spills"), total("reloads")],
        ["Spill", "Reload"].map(|it| assembly.matches(it).count() as u64)
    );
    assert!(after["spills"].as_array().unwrap().iter().any(|it| it["loop_depth"] == 1));
}

#[test]
fn a_script_gets_the_analyses_and_the_json_still_reads_back() {
    let written = mirkit(["json", "--analyses", SUM]).run().exits(0).stdout;
    let file: Value = serde_json::from_str(&written).unwrap();
    let analyses = &file["documents"][1]["function"]["analyses"];
    assert_eq!(analyses["loops"], json!([{ "entries": [1], "depth": 1, "blocks": [1] }]));
    let body = json!({
        "number": 1, "successors": [1, 2], "predecessors": [0, 1], "dominator": 0, "post_dominator": 2,
        "loop_depth": 1, "cycle_depth": 1, "frequency": 4.0, "physical_live_ins": [],
        "virtual_live_ins": { "%1": "0x000000000000000F" }, "pressure": { "GR16": [2, 3, 3, 3, 3] },
    });
    assert_eq!(analyses["blocks"][1], body);
    assert_eq!(
        analyses["registers"]["%5"]["uses"],
        json!([{ "block": 1, "instruction": 1, "operand": 3 }])
    );
    assert_eq!(
        mirkit(["from-json", "-"]).run_on(written).exits(0).stdout,
        mirkit(["fmt", SUM]).run().stdout
    );
}

/// A function of one block for the target that `flags` name.
fn function(flags: &str, head: &str, lines: &str) -> String {
    let body = lines.replace('\n', "\n    ");
    format!("# RUN: llc {flags}\n{head}name: f\nbody: |\n  bb.0:\n    {body}\n")
}

#[test]
fn vzeroupper_takes_no_register_and_ends_no_value() {
    let cleared: Vec<_> = (0..16).map(|it| format!("implicit-def $ymm{it}")).collect();
    let lines = format!("$xmm0 = V_SET0\nVZEROUPPER {}\nRET64 $xmm0", cleared.join(", "));
    let sets = &report(&function("-mtriple=x86_64", "", &lines), 0, &[])["sets"];
    assert_eq!(sets["FR16X"]["peak"], 1, "{sets}");
    assert_eq!(sets["FR16X"]["values"][0]["next_use"]["distance"], 2);
}

#[test]
fn the_next_use_lies_past_a_partial_write_and_debug_instructions_are_no_distance() {
    let lines = "$eax = MOV32ri 1\nDBG_VALUE $eax, $noreg\n$al = MOV8ri 2\nRET64 $eax";
    let set = &report(&function("-mtriple=x86_64", "", lines), 0, &[])["sets"]["GR16"];
    let next_use = &set["values"][0]["next_use"];
    assert_eq!((&next_use["line"], &next_use["distance"]), (&json!(8), &json!(2)));
}

#[test]
fn a_set_that_is_allocated_before_the_others_has_its_physical_registers_counted() {
    let lines = "renamable $sgpr4 = S_MOV_B32 1\nrenamable $sgpr5 = S_MOV_B32 2\n\
        %0:vgpr_32 = V_MOV_B32_e32 $sgpr4, implicit $exec\nS_NOP 0, implicit %0, implicit $sgpr5";
    let sets = &report(&function("-mtriple=amdgcn", "", lines), 0, &[])["sets"];
    let figures = |name: &str| (sets[name]["peak"].as_u64(), sets[name]["allocated"].as_bool());
    assert_eq!(figures("SReg_32"), (Some(2), Some(true)));
    assert_eq!(figures("VGPR_32"), (Some(1), Some(false)));
}

#[test]
fn an_attribute_changes_the_limit() {
    let limit = |attribute: &str| {
        let ir = format!("--- |\n  define void @f() {attribute} {{ ret void }}\n...\n---\n");
        let text = function("-mtriple=amdgcn -mcpu=gfx900", &ir, "%0:vgpr_32 = IMPLICIT_DEF");
        report(&text, 0, &[])["sets"]["VGPR_32"]["limit"].as_u64()
    };
    assert_eq!(limit(""), Some(64));
    assert_eq!(limit(r#""amdgpu-flat-work-group-size"="1,256""#), Some(256));
}

#[test]
fn allocated_registers_count_past_the_limit_and_a_tuple_is_one_value() {
    let quad =
        |first: u32| Vec::from_iter((first..first + 4).map(|it| format!("vgpr{it}"))).join("_");
    let quads: Vec<_> = (0..256).step_by(4).map(quad).collect();
    let defs: String = quads.iter().map(|it| format!("    ${it} = IMPLICIT_DEF\n")).collect();
    let uses: String = quads.iter().map(|it| format!(", implicit ${it}")).collect();
    let text = format!(
        "# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s\nname: f\n\
        tracksRegLiveness: true\nbody: |\n  bb.0:\n{defs}    S_ENDPGM 0{uses}\n"
    );
    let set = &report(&text, 0, &[])["sets"]["VGPR_32"];
    assert_eq!((&set["peak"], &set["limit"]), (&json!(256), &json!(192)));
    let values = set["values"].as_array().unwrap();
    assert_eq!(values.len(), 64);
    assert!(values.iter().all(|value| value["registers"] == 4), "{values:?}");
}
