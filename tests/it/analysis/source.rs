//! Source lines and source variables.

use std::collections::BTreeSet;

use mirkit::analysis::{Analyses, Moment, Variables};
use mirkit::model::{DebugInfo, Register, SourceLocation};
use mirkit::target::machine::Machine;
use mirkit::target::tables::TableSet;
use serde_json::{Value, json};

use crate::support::{Run, llvm, mirkit};

const DIGEST: &str = "fixtures/analysis/digest.c";
const COMPILE: [&str; 5] = ["--target=x86_64-linux", "-O2", "-g", "-c", DIGEST];

const HEAD: &str = r#"# RUN: llc -mtriple=x86_64-linux %s
--- |
  define void @f() { ret void }
  !0 = !DIFile(filename: "caf\C3\A9.c", directory: "/src")
  !1 = distinct !DISubprogram(name: "f", file: !0, line: 1)
  !2 = !DILocation(line: 3, column: 7, scope: !1)
  !3 = distinct !DISubprogram(name: "helper", scope: null,
                              file: !DIFile(filename: "a, line: 9.h", directory: ""))
  !4 = !DILexicalBlockFile(scope: !1, file: !DIFile(filename: "table.inc", directory: "/src"), discriminator: 0)
  !5 = distinct !DILocation(line: 1, scope: !1, inlinedAt: !5)
  !6 = !DILocation(line: 5, scope: !3, inlinedAt: !2)
  !10 = !DILocalVariable(name: "x", scope: !1, file: !0, line: 2)
  !11 = !DILocalVariable(name: "y", scope: !1, file: !0, line: 2)
  !12 = !DIExpression()
  !13 = !DILocalVariable(name: "x", scope: !3, file: !0, line: 9)
...
---
name: f
tracksRegLiveness: true
debugValueSubstitutions:
  - { srcinst: 7, srcop: 0, dstinst: 1, dstop: 0, subreg: 0 }
  - { srcinst: 8, srcop: 0, dstinst: 8, dstop: 0, subreg: 0 }
body: |
  bb.0:
"#;

/// `lines` has `; ` between instructions.
fn mir(lines: &str) -> String {
    HEAD.to_owned() + &String::from_iter(lines.split("; ").map(|line| format!("    {line}\n")))
}

fn location(node: &str) -> Option<SourceLocation> {
    let module = mirkit::parse(mir(&format!("RET64 debug-location {node}"))).module;
    let function = module.function("f").unwrap();
    DebugInfo::of(&module).location(function, function.instructions().next().unwrap())
}

#[test]
fn a_location_leads_through_scopes_and_inlined_calls() {
    for (node, expected) in [
        ("!2", Some("café.c:3:7")),
        ("!6", Some("a, line: 9.h:5, inlined at café.c:3:7")),
        ("!DILocation(line: 8, scope: !4)", Some("table.inc:8")),
        (
            "!DILocation(line: 8, scope: !3, inlinedAt: !DILocation(line: 4, column: 2, scope: !1))",
            Some("a, line: 9.h:8, inlined at café.c:4:2"),
        ),
        ("!DILocation(line: 0, scope: !3, inlinedAt: !2)", Some("café.c:3:7")),
        ("!DILocation(line: 0, scope: !1)", None),
        ("!DILocation(line: 8, scope: !99)", None),
        ("!DILocation(line: 8, scope: !3, inlinedAt: !99)", None),
        ("!5", None),
        ("!10", None),
        ("!99", None),
    ] {
        assert_eq!(location(node).map(|it| it.to_string()).as_deref(), expected, "{node}");
    }
    let included = location("!DILocation(line: 8, scope: !4)").unwrap().at;
    assert_eq!((included.path(), included.function), ("/src/table.inc".into(), Some("f".into())));
}

/// The variables in the register that the last instruction reads.
fn variables(lines: &str) -> String {
    let lines = lines.replace("is x", ", $noreg, !10, !12").replace("is y", ", $noreg, !11, !12");
    let lines = lines.replace("x is", "DBG_INSTR_REF !10, !DIExpression(DW_OP_LLVM_arg, 0),");
    let (module, set) = (mirkit::parse(mir(&lines)).module, TableSet::built_in());
    let (function, machine) = (module.function("f").unwrap(), Machine::of(&module, &set).unwrap());
    let analyses = Analyses::new(function, &machine).unwrap();
    let (view, last) = (analyses.view(), function.instructions().last().unwrap());
    let register: Register = function[last].uses().next().unwrap();
    let variables = Variables::new(&analyses, &DebugInfo::of(&module));
    let found =
        variables.at(view.points().of(last, Moment::Before)).of(view.register(register).unwrap());
    Vec::from_iter(found.iter().map(ToString::to_string)).join(", ")
}

#[test]
fn a_name_follows_copies_and_ends_with_the_value() {
    for (lines, expected) in [
        ("DBG_VALUE $edi is x; RET64 $edi", "x"),
        ("DBG_VALUE $edi is x; DBG_VALUE $edi is y; RET64 $rdi", "x, y"),
        ("DBG_VALUE $edi is x; DBG_VALUE $edi, $noreg, !13, !12; RET64 $edi", "x"),
        ("DBG_VALUE $edi is x; $rbx = MOV64rr $rdi; $edi = MOV32ri 0; RET64 $ebx", "x"),
        ("%0:gr32 = COPY $edi; DBG_VALUE $edi is x; RET64 %0", "x"),
        ("DBG_VALUE $edi is x; DBG_VALUE $esi is x; RET64 $edi", "(x)"),
        ("DBG_VALUE $edi is x; $dil = MOV8ri 0; RET64 $edi", ""),
        ("DBG_VALUE $rdi is x; %0:gr32 = COPY $edi; RET64 %0", ""),
        ("DBG_VALUE $edi is x; CALL64pcrel32 @f, csr_64; RET64 $edi", ""),
        ("DBG_VALUE $ebx is x; CALL64pcrel32 @f, csr_64; RET64 $ebx", "x"),
        ("%0:gr32 = MOV32ri 1; DBG_VALUE %0 is x; %0 = MOV32ri 2; RET64 %0", ""),
    ] {
        assert_eq!(variables(lines), expected, "{lines}");
    }
}

#[test]
fn only_the_variable_itself_gives_a_name() {
    for (debug, expected) in [
        ("DBG_VALUE $rdi, 0, !10, !12", ""),
        ("DBG_VALUE $rdi, $noreg, !10, !DIExpression(DW_OP_deref)", ""),
        ("DBG_VALUE $rdi, $noreg, !10, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value)", ""),
        ("DBG_VALUE $rdi, $noreg, !10, !DIExpression(DW_OP_LLVM_entry_value, 1)", ""),
        ("DBG_VALUE $rdi, $noreg, !10, !DIExpression(DW_OP_LLVM_fragment, 64, 64)", "part of x"),
        ("DBG_VALUE $rdi, $noreg, !2, !12", ""),
        ("DBG_VALUE_LIST !10, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_stack_value), $rdi", "x"),
        (
            "DBG_VALUE_LIST !10, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), $rdi, $rsi",
            "",
        ),
    ] {
        assert_eq!(variables(&format!("{debug}; RET64 $rdi")), expected, "{debug}");
    }
}

#[test]
fn an_instruction_reference_finds_its_value() {
    let def = "$eax = MOV32ri 1, debug-instr-number 1";
    for (lines, expected) in [
        (format!("{def}; x is dbg-instr-ref(1, 0)"), "x"),
        (format!("{def}; DBG_INSTR_REF 1, 0, !10, !12"), "x"),
        (format!("x is dbg-instr-ref(1, 0); {def}"), "x"),
        (format!("{def}; x is dbg-instr-ref(7, 0)"), "x"),
        (format!("{def}; x is dbg-instr-ref(8, 0)"), ""),
        (format!("{def}; $eax = MOV32ri 2; x is dbg-instr-ref(1, 0)"), ""),
        ("DBG_PHI $edi, 2; $eax = COPY $edi; x is dbg-instr-ref(2, 0)".into(), "x"),
    ] {
        assert_eq!(variables(&format!("{lines}; RET64 $eax")), expected, "{lines}");
    }
}

#[test]
fn a_name_must_hold_on_every_path() {
    let diamond = |side: &str| {
        let start = "DBG_VALUE $edi is x; JCC_1 %bb.2, 5, implicit undef $eflags";
        variables(&format!("{start}; bb.1:; {side}; bb.2:; RET64 $edi"))
    };
    assert_eq!(diamond("$esi = MOV32ri 0"), "x");
    assert_eq!(diamond("$edi = MOV32ri 0"), "");
    assert_eq!(diamond("$edi = MOV32ri 0; DBG_VALUE $edi is x"), "x");
    assert_eq!(diamond("DBG_VALUE 0 is x"), "(x)");
}

#[test]
fn an_eliminated_phi_is_found_below_other_instructions() {
    let after_loop = |top: &str| {
        let step =
            "%0 = INC32r %0, implicit-def $eflags, debug-instr-number 1; x is dbg-instr-ref(1, 0)";
        let repeat = "JCC_1 %bb.1, 5, implicit $eflags";
        let side = "JCC_1 %bb.3, 5, implicit undef $eflags";
        variables(&format!(
            "%0:gr32 = MOV32ri 0; bb.1:; {top}; x is dbg-instr-ref(9, 0); {side}; \
             bb.2:; {step}; {repeat}; JMP_1 %bb.4; bb.4:; RET64; bb.3:; RET64 %0"
        ))
    };
    assert_eq!(after_loop("%1:gr32 = COPY %0"), "(x)");
    assert_eq!(after_loop("%0 = NOT32r %0"), "");
}

#[test]
fn a_peak_without_a_line_gets_the_nearest() {
    let pressure = |lines: &str| mirkit(["pressure", "-"]).run_on(mir(lines)).exits(0).stdout;
    let rest = "%1:gr32 = COPY %0; RET64 %0, %1, debug-location !6";
    let shown = pressure(&format!("%0:gr32 = MOV32ri 1, debug-location !2; {rest}"));
    assert!(shown.contains("= COPY %0\n    near café.c:3:7\n"), "{shown}");
    let shown = pressure(&format!("%0:gr32 = MOV32ri 1; {rest}"));
    assert!(shown.contains("= COPY %0\n    near a, line: 9.h:5, inlined at"), "{shown}");
}

fn digest(flags: &[&str]) -> crate::support::Finished {
    let mut clang = llvm("clang", 22);
    clang.current_dir(env!("CARGO_MANIFEST_DIR")).args(COMPILE).args(["-S", "-o", "-"]);
    clang.args(flags.iter().flat_map(|flag| ["-mllvm", flag])).run().exits(0)
}

fn document(arguments: &[&str], input: &str, code: i32) -> Value {
    serde_json::from_str(&mirkit(arguments).run_on(input).exits(code).stdout).unwrap()
}

/// A dump's comments are LLVM's own reading of the metadata.
#[test]
#[ignore = "needs LLVM 22"]
fn mir_and_an_imported_dump_have_the_lines_that_llvm_prints() {
    let sources = |text: &str| {
        let report = document(&["json", "--analyses", "-"], text, 0);
        let documents = report["documents"].as_array().unwrap().iter();
        let blocks =
            documents.filter_map(|it| it["function"]["analyses"]["blocks"].as_array()).flatten();
        let all = blocks.filter_map(|it| it["sources"].as_array()).flatten();
        let place = |it: &Value| {
            format!("{}:{}:{}", it["file"].as_str().unwrap(), it["line"], it["column"])
        };
        let comment = |it: &Value| match it["inlined_at"].get(0) {
            Some(call) => format!("{} @[ {} ]", place(it), place(call)),
            None => place(it),
        };
        Vec::from_iter(all.filter(|it| !it.is_null()).map(comment))
    };
    let dump = digest(&["-print-after=finalize-isel"]).stderr;
    let placed = dump.lines().filter(|it| it.contains("debug-location") && !it.contains("DBG_"));
    let printed = placed.map(|it| it.rsplit_once("; ").unwrap().1).filter(|it| !it.ends_with(":0"));
    let printed = Vec::from_iter(printed);
    assert!(printed.iter().any(|it| it.contains("mix.h:2:")), "{printed:?}");
    assert_eq!(sources(&digest(&["-stop-after=finalize-isel"]).stdout), printed);
    assert_eq!(sources(&dump), printed);
    let imported = mirkit(["import", "-"]).run_on(&dump).exits(0).stdout;
    llvm("llc", 22).args(["-x", "mir", "-run-pass=none", "-o", "-"]).run_on(imported).exits(0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn pressure_names_the_variables_of_a_loop_at_every_stage() {
    for pass in ["finalize-isel", "machine-scheduler", "virtregrewriter"] {
        let mir = digest(&[&format!("-stop-after={pass}")]).stdout;
        for text in [mir, digest(&[&format!("-print-after={pass}")]).stderr] {
            let report = document(&["pressure", "--format", "json", "-"], &text, 0);
            let set = &report["functions"][0]["sets"]["GR16"];
            let values = set["values"].as_array().unwrap().iter();
            let variables = values.filter_map(|it| it["variables"].as_array()).flatten();
            let names = BTreeSet::from_iter(variables.map(|it| it["name"].as_str().unwrap()));
            for name in ["words", "seed", "i", "high"] {
                assert!(names.contains(name), "{pass}: {name} is not in {names:?}");
            }
            assert!(set["at"]["source"]["line"].is_u64(), "{pass}: {}", set["at"]);
        }
    }
}

/// `sum` and `top` go through one PHI after the `switch`, and another at the top of the loop.
#[test]
#[ignore = "needs LLVM 22"]
fn a_variable_is_followed_through_a_chain_of_eliminated_phis() {
    let start = ["pressure", "--format", "json", "--function", "total", "--", "clang-22"];
    let words = [&start, &COMPILE[..4], &["fixtures/compile/spilling.c"]].concat();
    let report = document(&words, "", 0);
    let values = report["functions"][0]["sets"]["GR16"]["values"].as_array().unwrap();
    for (name, line) in [("sum", 29), ("top", 32)] {
        let named = Vec::from_iter(values.iter().filter(|it| it["variables"][0]["name"] == name));
        assert_eq!(Vec::from_iter(named.iter().map(|it| &it["source"]["line"])), [line], "{name}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_run_in_a_compile_stops_at_a_source_line() {
    for route in [&[][..], &["--no-bridge"]] {
        let start = ["run", "--format", "json", "--pass", "machine-scheduler"];
        let input = ["rdi=0x10000", "i32@0x10000=7", "rsi=1", "edx=0", "--", "clang-22"];
        let source =
            &document(&[&start, route, &input, &COMPILE].concat(), "", 1)["stop"]["source"];
        assert_eq!((&source["file"], &source["line"]), (&json!(DIGEST), &json!(7)), "{route:?}");
    }
}

#[test]
fn a_difference_has_the_line_of_each_version() {
    let folder = tempfile::tempdir().unwrap();
    let [before, after] = [(1, "!2"), (2, "!6")].map(|(value, node)| {
        let (path, def) =
            (folder.path().join(format!("{value}.mir")), format!("$eax = MOV32ri {value}"));
        let lines = format!("{def}, debug-location {node}; RET64 $eax, debug-location {node}");
        std::fs::write(&path, mir(&lines)).unwrap();
        path.display().to_string()
    });
    let shown = mirkit(["validate", &before, &after]).run().exits(1).stdout;
    assert!(shown.contains("\n  source: a, line: 9.h:5, inlined at café.c:3:7\n"), "{shown}");
    let finding =
        &document(&["validate", "--format", "json", &before, &after], "", 1)["functions"][0];
    assert_eq!(finding["source"]["function"], "helper");
    assert_eq!(finding["before"]["notes"][0]["source"]["line"], 3);
}

#[test]
fn a_hover_has_the_line_and_the_variable() {
    let text =
        mir("%0:gr32 = MOV32ri 1, debug-location !6; DBG_VALUE %0, $noreg, !10, !12; RET64 %0");
    let mut client = crate::lsp::client::Client::open(text);
    let source = "Source: `a, line: 9.h:5` in `helper`\n\nInlined at `café.c:3:7` in `f`";
    for (place, part) in [
        ("MOV‸32ri", source),
        ("debug-location !‸6", source),
        ("%‸0:gr32", "Variable: `x`"),
        ("RET64 %‸0", "Variable: `x`"),
    ] {
        let answer = client.ask_at("hover", place);
        assert!(answer["contents"]["value"].as_str().unwrap().contains(part), "{answer}");
    }
}
