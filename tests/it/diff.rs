//! `mirkit diff`, and the library behind it.

use mirkit::diff::{Change, Comparison, Diff, Subject};
use mirkit::model::Module;

use crate::support::{Run, fixture, llvm, mirkit, read};

fn module(text: &str) -> Module {
    let parsed = mirkit::parse(text);
    assert_eq!(parsed.errors, [], "{text}");
    parsed.module
}

fn diff(old: &str, new: &str) -> Diff {
    Comparison::new().modules(&module(old), &module(new))
}

#[track_caller]
fn assert_same(old: &str, new: &str) {
    assert_eq!(diff(old, new).to_string(), "");
}

/// The lines that were added or removed, each with its sign.
fn changes(old: &str, new: &str) -> Vec<String> {
    let diff = diff(old, new);
    let lines = diff.sections.iter().flat_map(|section| section.changes());
    lines.map(|line| line.to_string().replacen("    ", "", 1)).collect()
}

/// A function of one block for llc with these flags.
fn function(flags: &str, lines: &[&str]) -> String {
    let body = lines.join("\n    ");
    format!("# RUN: llc {flags} %s\n---\nname: f\nbody: |\n  bb.0:\n    {body}\n")
}

fn x86(lines: &[&str]) -> String {
    function("-mtriple=x86_64", lines)
}

#[track_caller]
fn edited(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "no `{from}` to replace");
    text.replacen(from, to, 1)
}

fn by_hand() -> String {
    read(fixture("diff/by-hand.mir"))
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_file_equals_what_llc_reprints_once_and_twice() {
    let reprint = |text: &str, flags: &[&str]| {
        let mut llc = llvm("llc", 22);
        llc.args(["-x", "mir", "-run-pass=none", "-o", "-"])
            .args(flags)
            .run_on(text)
            .exits(0)
            .stdout
    };
    let once = reprint(&by_hand(), &[]);
    assert_same(&by_hand(), &once);
    assert_same(&once, &reprint(&once, &[]));
    assert_same(&once, &reprint(&once, &["-simplify-mir"]));
}

/// Single edits of the fixture that change an instruction or an edge.
const BODY_MUTATIONS: &[(&str, &str)] = &[
    ("ADD32rr", "SUB32rr"),
    ("%41(tied-def 0), implicit-def $eflags, %42:gr32", "%42, implicit-def $eflags, %41"),
    ("%42:gr32, debug", "%41, debug"),
    ("%42:gr32, debug", "%42.sub_16bit, debug"),
    ("%42:gr32, debug", "undef %42, debug"),
    ("%41(tied-def 0)", "%41(tied-def 2)"),
    ("%42:gr32 = MOV32rm", "%41:gr32 = MOV32rm"),
    ("%45:fr64", "%45:fr64x"),
    ("{ id: 30, class: gr64 }", "{ id: 30, class: gr64_nosp }"),
    ("%one:_(s32)", "%one:_(s64)"),
    ("%one:_(s32)", "%one:gpr(s32)"),
    ("COPY $esi", "COPY $edx"),
    ("killed %20", "%20"),
    ("implicit-def $eflags, %42", "implicit-def dead $eflags, %42"),
    ("implicit $rsp", "implicit-def $rsp"),
    (", implicit $rsp", ""),
    ("RET 0", "RET 1"),
    ("RET 0", "frame-destroy RET 0"),
    ("RET 0", "nomerge RET 0"),
    ("RET 0", "RET 0, mmra !30"),
    ("RET 0", "RET 0, debug-instr-number 1"),
    ("RET 0", "NOOP\n    RET 0"),
    ("nsw nuw", "nsw"),
    ("i8 255", "i8 254"),
    ("i8 255", "i16 255"),
    ("float 1.0", "float -1.0"),
    ("half 0.5", "half 0xH3801"),
    ("0, %43, 6", "0, %43, 4"),
    ("@total + 4", "@total + 8"),
    ("@helper, Custom", "&helper, Custom"),
    ("target-flags(x86-gotpcrel) ", ""),
    ("($rbx,$rbp)", "($rbx)"),
    ("%const.0", "%const.1"),
    ("double 2.5", "double 2.25"),
    ("MOV32mr %stack.3", "MOV32mr %stack.7"),
    ("MOV32rm %fixed-stack.2", "MOV32rm %fixed-stack.4"),
    ("debug-location !45", "debug-location !44"),
    (", debug-location !45", ""),
    ("line: 5,", "line: 6,"),
    ("volatile store", "store"),
    ("load 4 from", "load 2 from"),
    ("load 4 from", "load acquire 4 from"),
    ("%ir.table, align 4", "%ir.table, align 2"),
    ("%ir.table, align 4", "%ir.table + 4, align 4"),
    ("%ir.table, align 4", "%ir.table, align 4, addrspace 257"),
    ("%ir.table, align 4", "%ir.slot, align 4"),
    ("(p0), align 8", "(p0), align 16"),
    ("JCC_1 %bb.30, 4", "JCC_1 %bb.20, 4"),
    ("%bb.30(1), %bb.40(3)", "%bb.30(3), %bb.40(1)"),
    ("%bb.30(1), %bb.40(3)", "%bb.30(0x20000001), %bb.40(0x5fffffff)"),
    ("%bb.30(1), %bb.40(3)", "%bb.30(1), %bb.20(3)"),
    ("%bb.30(1), %bb.40(3)", ""),
    ("bb.30 (align 16):", "bb.30 (align 16):\n    successors:"),
    ("'%bb.20', '%bb.30'", "'%bb.30', '%bb.20'"),
    ("      NOOP\n    }", "    }\n    NOOP"),
    ("%30 = COPY $rdi\n    %20 = COPY $esi", "%20 = COPY $esi\n    %30 = COPY $rdi"),
    ("name: generic", "name: undescribed"),
];

/// Single edits that change something else.
const OTHER_MUTATIONS: &[(&str, &str)] = &[
    ("tracksRegLiveness: yes", "tracksRegLiveness: no"),
    ("tracksRegLiveness: yes", "tracksRegLiveness: yes\nisSSA: false"),
    ("tracksRegLiveness: yes", "tracksRegLiveness: yes\ncalleeSavedRegisters: []"),
    ("tracksRegLiveness: yes", "tracksRegLiveness: yes\nforkKey: 0"),
    ("tracksRegLiveness: yes", "tracksRegLiveness: yes\nmachineFunctionInfo: { ieee: false }"),
    ("tracksRegLiveness: yes", "tracksRegLiveness: yes\ncallSites: [ { bb: 1, offset: 1 } ]"),
    ("stackSize: 0x10", "stackSize: 10"),
    ("stackSize: 0x10", "stackSize: 0x10, maxAlignment: 16"),
    ("stackSize: 0x10", "stackSize: 0x10, maxCallFrameSize: 0"),
    ("'$ecx'", "'$edx'"),
    ("virtual-reg: '%30'", "virtual-reg: '%44'"),
    ("offset: 16", "offset: 24"),
    ("size: 8", "size: 16"),
    ("type: spill-slot, ", ""),
    ("float 8.0", "float 9.0"),
    ("'double 2.5'", "'double 2.5', alignment: 16"),
    ("block-address", "label-difference32"),
    ("(align 16)", "(align 32)"),
    ("(align 16)", "(align 16, landing-pad)"),
    ("liveins: $esi", "liveins: $esi, $edx"),
    ("liveins: $esi", "liveins: $esi:0x1"),
    ("global i32 0", "global i32 1"),
    ("{ nounwind }", "{ nounwind noredzone }"),
    ("alloca i64", "alloca i32"),
    ("DW_LANG_C99", "DW_LANG_C11"),
    ("!dbg !44", "!dbg !45"),
    ("linux-gnu", "linux-musl"),
    ("declare void @helper()", "declare extern_weak void @helper()"),
];

#[test]
fn every_single_mutation_is_a_difference_in_either_direction() {
    let (text, bodies) = (by_hand(), Comparison::new().bodies_only(true));
    let original = module(&text);
    for (mutations, is_in_body) in [(BODY_MUTATIONS, true), (OTHER_MUTATIONS, false)] {
        for &(from, to) in mutations {
            let mutant = module(&edited(&text, from, to));
            for (old, new) in [(&original, &mutant), (&mutant, &original)] {
                assert!(!Comparison::new().modules(old, new).is_empty(), "{from} to {to}");
                assert_eq!(!bodies.modules(old, new).is_empty(), is_in_body, "{from} to {to}");
            }
        }
    }
}

#[test]
fn how_a_file_was_saved_makes_no_difference() {
    let saved = format!("\u{feff}{}", by_hand().replace('\n', "  \r\n").trim_end());
    assert_same(&by_hand(), &saved);
}

/// A chain of additions, many of them alike, numbered as llc would with `extra` at that index.
fn chain(extra: Option<(usize, &str)>) -> String {
    let mut lines = vec!["%0:gr32 = MOV32ri 1".to_owned()];
    let mut last = 0;
    for index in 0..400 {
        if let Some((_, opcode)) = extra.filter(|&(at, _)| at == index) {
            lines.push(format!(
                "%{}:gr32 = {}",
                lines.len(),
                opcode.replace('@', &last.to_string())
            ));
        }
        lines.push(format!("%{}:gr32 = COPY %{last}", lines.len()));
        last = lines.len() - 1;
    }
    x86(&lines.iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn one_inserted_instruction_is_one_line_despite_renumbering() {
    for at in [0, 1, 200, 399] {
        for instruction in ["MOV32ri 1", "MOV32ri 2", "COPY %@", "COPY %0"] {
            let found = changes(&chain(None), &chain(Some((at, instruction))));
            assert!(
                matches!(&found[..], [line] if line.starts_with('+')),
                "{at}, {instruction}: {found:?}"
            );
        }
    }
}

#[test]
fn one_changed_instruction_does_not_spread_to_its_uses() {
    let changed = changes(&by_hand(), &edited(&by_hand(), "%20 = COPY $esi", "%20 = MOV32ri 3"));
    assert_eq!(changed, ["-%20:gr32 = COPY $esi", "+%20:gr32 = MOV32ri 3"]);
    let rewired = changes(&by_hand(), &edited(&by_hand(), "_, %loaded", "_, %41"));
    assert_eq!(rewired.len(), 2, "{rewired:?}");
}

#[test]
fn an_insertion_does_not_shift_call_sites() {
    let with = |offset, first| {
        let keys = format!("name: f\ncallSites: [ {{ bb: 0, offset: {offset} }} ]");
        edited(&x86(&[first, "CALL64r $rax, csr_64"]), "name: f", &keys)
    };
    assert_eq!(changes(&with(0, ""), &with(1, "NOOP")), ["+NOOP"]);
}

#[test]
fn custom_values_are_compared_by_what_they_stand_for() {
    let with = |names: [&str; 3]| {
        let lines =
            names.map(|name| format!("S_NOP 0 :: (load 8 from custom \"{name}\" + 8, align 1)"));
        function("-mtriple=amdgcn", &lines.each_ref().map(String::as_str))
    };
    let numbered = with(["TargetCustom7", "TargetCustom8", "TargetCustom9"]);
    let named = with(["BufferResource", "ImageResource", "GWSResource"]);
    assert_same(&numbered, &named.replace("load 8", "load (s64)"));
    assert!(
        !diff(&numbered, &with(["TargetCustom8", "TargetCustom7", "TargetCustom9"])).is_empty()
    );
    assert!(!diff(&named, &with(["GWSResource"; 3])).is_empty());
}

#[test]
fn a_mnemonic_equals_its_number_on_that_cpu() {
    let on = |cpu, operand| {
        function(&format!("-mtriple=amdgcn -mcpu={cpu}"), &[&format!("S_WAITCNT {operand}")])
    };
    assert_same(&on("gfx900", ".Vmcnt_2_Lgkmcnt_1"), &on("gfx900", "370"));
    assert!(!diff(&on("gfx1100", ".Vmcnt_2_Lgkmcnt_1"), &on("gfx1100", "370")).is_empty());
}

#[test]
fn vcc_is_its_low_half_only_with_32_lanes() {
    let is_same = |flags: &str| {
        let with = |line| function(&format!("-mtriple=amdgcn {flags}"), &[line]);
        diff(&with("S_NOP 0, implicit $vcc"), &with("S_NOP 0, implicit $vcc_lo")).is_empty()
    };
    assert!(is_same("-mcpu=gfx1030"));
    assert!(!is_same("-mcpu=gfx900") && !is_same("-mcpu=gfx1030 -mattr=+wavefrontsize64"));
    assert!(!is_same("-mcpu=gfx1030 -mattr=wavefrontsize64"));
    assert!(is_same("-mcpu=gfx1030 -mattr=+wavefrontsize64,-wavefrontsize64"));
    assert!(is_same("-mcpu=gfx1030\n# Without +wavefrontsize64."));
}

#[test]
fn inline_assembly_of_two_releases_is_compared_by_class_name() {
    let with = |words| x86(&[&format!("INLINEASM &\"\", {words}, def $rax")]);
    let of_16 = with("0, 4456458 /* regdef:GR64 */");
    assert_same(&of_16, &with("0, 4784138 /* regdef:GR64 */"));
    assert_same(&of_16, &with("attdialect, regdef:GR64"));
    for other in ["0, 4456458 /* regdef:GR32_BSI_and_GR32_SIDI */", "1, 4456458", "0, 4456459"] {
        assert!(!diff(&of_16, &with(other)).is_empty(), "{other}");
    }
}

#[test]
fn old_and_new_spellings_are_equal() {
    let keyed = |keys| edited(&x86(&["NOOP"]), "name: f", &format!("name: f\n{keys}"));
    let old = keyed("hasEHCatchret: true\nframeInfo: { savePoint: '%bb.0', restorePoint: '' }");
    let new = keyed("hasEHContTarget: true\nframeInfo: { savePoint: [ { point: '%bb.0' } ] }");
    assert_same(&old, &new);
    assert!(!diff(&old, &new.replace("savePoint", "restorePoint")).is_empty());
    assert_same(
        &x86(&["DBG_INSTR_REF 1, 0, !5, !DIExpression()"]),
        &x86(&["DBG_INSTR_REF !5, !DIExpression(DW_OP_LLVM_arg, 0), dbg-instr-ref(1, 0)"]),
    );
    let header = |flag| edited(&x86(&["NOOP"]), "bb.0:", &format!("bb.0 ({flag}):"));
    assert_same(&header("address-taken"), &header("machine-block-address-taken"));
}

#[test]
fn a_target_specific_constant_is_compared_as_text() {
    let with = |value| {
        let keys = format!(
            "name: f\nconstants: [ {{ id: 0, value: '{value}', isTargetSpecific: true }} ]"
        );
        edited(&function("-mtriple=armv6", &["$r0 = LDRi12 %const.0, 0, 14, _"]), "name: f", &keys)
    };
    assert_same(
        &with("a(GOT_PREL)-(LPC0+8-.)"),
        &format!("{}\n    ; again", with("a(GOT_PREL)-(LPC0+8-.)")),
    );
    assert!(!diff(&with("a(GOT_PREL)-(LPC0+8-.)"), &with("a(GOT_PREL)-(LPC1+8-.)")).is_empty());
}

#[test]
fn the_library_gives_sections_and_numbered_lines() {
    let old = x86(&["NOOP"]) + "---\nname: gone\n";
    let new = x86(&["", "NOOP", "RET64"]) + "---\nname: fresh\n";
    let diff = diff(&old, &new);
    let sections: Vec<_> = diff.sections.iter().map(|it| (it.subject, it.change)).collect();
    let named = |name: &str| Subject::Function(name.into());
    assert_eq!(
        sections,
        [
            (named("f"), Change::Changed),
            (named("fresh"), Change::Added),
            (named("gone"), Change::Removed)
        ]
    );
    let numbers: Vec<_> =
        diff.sections[0].lines.iter().map(|it| (it.old_line, it.new_line)).collect();
    assert_eq!(numbers, [(Some(5), Some(5)), (Some(6), Some(7)), (None, Some(8))]);

    let (old, new) = (module(&old), module(&new));
    let (old, new) = (old.function("f").unwrap(), new.function("f").unwrap());
    assert_eq!(Comparison::new().functions(old, new).unwrap().changes().count(), 1);
    assert_eq!(Comparison::new().functions(old, old), None);
}

#[test]
fn lines_that_do_not_parse_are_compared_as_text() {
    let [one, other] = ["MOV ((", "MOV (("].map(|line| mirkit::parse(x86(&[line])).module);
    assert!(Comparison::new().modules(&one, &other).is_empty());
    assert!(!Comparison::new().modules(&one, &mirkit::parse(x86(&["ADD (("])).module).is_empty());
}

#[test]
fn the_command_shows_hunks_and_exits_by_what_it_found() {
    let path = "fixtures/diff/by-hand.mir";
    let run = |flags: &[&str], input: &str| mirkit(["diff", path, "-"]).args(flags).run_on(input);
    assert_eq!(run(&[], &by_hand()).exits(0).stdout, "");

    let longer = edited(&by_hand(), "RET 0", "NOOP\n    RET 0");
    let expected = format!(
        "--- {path}\n+++ <stdin>\n@@ -90 +90 @@ function pick\n   bb.40:\n+    NOOP\n     RET 0\n"
    );
    assert_eq!(run(&["-U1"], &longer).exits(1).stdout, expected);
    assert!(run(&["--color=always"], &longer).exits(1).stdout.contains("\x1b[32m+    NOOP\x1b[0m"));
    run(&["--bodies"], &edited(&by_hand(), "0x10", "0x20")).exits(0);

    assert!(run(&[], &x86(&["MOV (("])).exits(1).stderr.contains("<stdin>:6"));
    assert!(run(&["--target", "z80"], &longer).exits(1).stderr.contains("no tables"));
    mirkit(["diff", "-", "-"]).run().exits(2);
    mirkit(["diff", path, "missing.mir"]).run().exits(2);
}

#[test]
fn a_split_edge_shows_the_new_block_and_the_branch_to_it() {
    let old = x86(&[
        "JCC_1 %bb.2, 4, implicit undef $eflags",
        "JMP_1 %bb.1",
        "bb.1:",
        "%0:gr32 = MOV32ri 1",
        "bb.2:",
        "RET 0",
    ]);
    let new = edited(&edited(&old, "%bb.2", "%bb.3"), "bb.1:", "bb.3:\n    JMP_1 %bb.2\n    bb.1:");
    let changed = changes(&old, &new).join("\n");
    assert!(changed.contains("JCC_1 %bb.3") && changed.contains("bb.3:"), "{changed}");
    assert!(!changed.contains("bb.2:"), "{changed}");
}

#[test]
fn the_class_of_a_register_that_only_a_key_names_counts() {
    let keys = "registers: [ { id: 0, class: gr32 } ]\nliveins: [ { reg: $edi, virtual-reg: '%0' } ]\nbody";
    let old = edited(&x86(&["RET 0"]), "body", keys);
    assert_ne!(changes(&old, &edited(&old, "gr32", "gr32_abcd")), [""; 0]);
}

/// llc replaces the IR's data layout with the target's own.
#[test]
fn the_triple_outranks_a_stale_data_layout() {
    let load = |alignment: &str| {
        let ir =
            "--- |\n  target datalayout = \"e-p:32:32\"\n  define void @f() { ret void }\n...\n";
        let line = format!("$rax = MOV64rm $rdi, 1, $noreg, 0, $noreg :: (load (p0){alignment})");
        edited(&x86(&[&line]), "---\n", &format!("{ir}---\n"))
    };
    assert_same(&load(""), &load(", align 8"));
    assert_eq!(changes(&load(""), &load(", align 4")).len(), 2);
}
