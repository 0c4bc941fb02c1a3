//! Every construct of the format, and every kind of syntax error.

use mirkit::model::{
    Access, CfiDirective, Clause, Instruction, IrName, LlvmVersion, MemorySize, MemorySource,
    Metadata, OperandKind, Register, RegisterFlag, ScalarType, Symbol,
};

use super::{fixtures_in, module};
use crate::support::{Run, fixture, llvm, mirkit, read};

#[test]
fn the_model_alone_gives_back_each_construct() {
    for text in fixtures_in(&["syntax"]) {
        assert_eq!(module(&text).to_canonical(), text);
    }
}

#[test]
fn other_spellings_are_kept_by_print_and_respelt_by_fmt() {
    insta::glob!("../../../fixtures", "respelt/*.mir", |path| {
        let text = read(path);
        assert_eq!(module(&text).to_string(), text);
        let tidy = mirkit::format(&text, None).unwrap();
        assert_eq!(module(&tidy), module(&text));
        assert_eq!(mirkit::format(&tidy, None).unwrap(), tidy);
        insta::assert_snapshot!(tidy);
    });
}

#[test]
fn a_file_of_many_megabytes_is_formatted_in_order() {
    let comment = "x".repeat(100_000);
    let documents = (0..100).map(|n| {
        format!(
            "---\nname: {:11}f{n}\nbody: {:12}|\n  bb.0:\n    RET {n} ; {comment}\n...\n",
            "", ""
        )
    });
    let tidy = format!("--- |\n  @g = global i8 0\n...\n{}", documents.collect::<String>());
    assert!(mirkit::format(&tidy, None).unwrap() == tidy);
    for n in [0, 50, 99] {
        let untidy = tidy.replace(&format!("RET {n} "), &format!("RET   {n} "));
        assert!(mirkit::format(&untidy, None).unwrap() == tidy, "respaced in f{n}");
    }
}

#[test]
fn all_mistakes_are_reported_in_one_run_and_kept() {
    insta::glob!("../../../fixtures", "invalid/*.mir", |path| {
        let text = read(path);
        let printed = mirkit(["print", "-"]).run_on(&text).exits(1);
        assert_eq!(printed.stdout, text);
        insta::assert_snapshot!(printed.stderr);
    });
}

#[test]
fn operands_are_typed_and_know_their_place() {
    let text = "dead %1.lo:gpr = LOAD target-flags(got) @g + 8, i8 255, offset $sp, -4, \
        debug-location !3 :: (load (s32) from %ir.p)";
    let instruction: Instruction = text.parse().unwrap();
    let [def, symbol, literal, cfi] = &instruction.operands[..] else { panic!("{instruction:?}") };

    let register = def.as_register().unwrap();
    assert_eq!(register.register, Register::Virtual(1));
    assert_eq!(Vec::from_iter(register.flags.iter()), [RegisterFlag::Def, RegisterFlag::Dead]);
    assert_eq!((register.sub_register, register.class), (Some("lo".into()), Some("gpr".into())));
    assert_eq!(symbol.kind, OperandKind::Symbol { symbol: Symbol::Global("g".into()), offset: 8 });
    assert!(matches!(literal.kind, OperandKind::Int(it) if it.to_i128() == Some(-1)));
    assert_eq!(*cfi, CfiDirective::Offset { register: Some("sp".into()), offset: -4 }.into());
    assert_eq!(instruction.clauses, [Clause::DebugLocation(Metadata::Node(3))]);
    let memory = &instruction.memory[0];
    assert_eq!(
        (memory.access, memory.size),
        (Access::Load, MemorySize::Type(ScalarType::Bits(32).into()))
    );
    assert_eq!(memory.source, Some(MemorySource::Value(IrName::from("p"))));

    let spans =
        [def.span(), instruction.opcode_span(), symbol.span(), literal.span(), memory.span()];
    assert_eq!(
        spans.map(|span| &text[span.unwrap().range()]),
        ["dead %1.lo:gpr", "LOAD", "target-flags(got) @g + 8", "i8 255", "(load (s32) from %ir.p)"]
    );
}

#[test]
fn odd_names_without_quotes_are_read_whole() {
    let blocks = module(&read(fixture("syntax/blocks.mir")));
    let function = blocks.function("blocks").unwrap();
    let names =
        function.blocks().filter_map(|block| Some(function[block].header.name?.name().as_str()));
    assert_eq!(Vec::from_iter(names), ["entry", "loop", "case (a): hot", "two words", "in quotes"]);

    let memory = module(&read(fixture("syntax/memory.mir")));
    let function = memory.function("memory").unwrap();
    let last = &function[function.instructions().last().unwrap()];
    assert_eq!(
        Vec::from_iter(last.operands.iter().map(ToString::to_string)),
        ["%stack.0.\"a, b (c)\"", "1"]
    );
}

#[test]
fn absent_and_empty_successors_differ() {
    let with = |list: &str| module(&format!("name: f\nbody: |\n  bb.0:\n    {list}\n"));
    assert_ne!(with("successors:"), with(""));
    assert_eq!(with("liveins:"), with(""));
}

#[test]
fn each_release_gets_its_own_spacing_and_is_recognised_by_it() {
    let text = "name: f\nbody: |\n bb.0:\n  successors:\n bb.1:\n  RET 0, debug-location !1\n";
    for (major, body) in [
        (18, "    successors: \n  \n  \n  bb.1:\n    RET 0, debug-location !1\n\n"),
        (20, "    successors:\n  \n  bb.1:\n    RET 0, debug-location !1\n\n"),
        (21, "    successors:\n  \n  bb.1:\n    RET 0,  debug-location !1\n"),
        (22, "    successors:\n  \n  bb.1:\n    RET 0, debug-location !1\n"),
    ] {
        let printed = mirkit::format(text, LlvmVersion::new(major)).unwrap();
        assert_eq!(
            printed,
            format!("---\nname:            f\nbody:             |\n  bb.0:\n{body}...\n")
        );
        for line_end in ["\n", "\r\n", " \n", "\t  \r\n"] {
            assert_eq!(module(&printed.replace('\n', line_end)).dialect().major(), major);
        }
        assert_eq!(module(&format!("# A stray space. \n{printed}")).dialect().major(), major);
    }
}

#[test]
fn deep_nesting_and_huge_numbers_are_refused() {
    for (text, message) in [
        (format!("name: {}", "[".repeat(100_000)), "deeper than the limit of 64"),
        (format!("a:\n{}x", "- ".repeat(100_000)), "deeper than the limit of 64"),
        ("body: |\n  bb.0:\n    COPY %4294967296".into(), "an unsigned number of 32 bits"),
    ] {
        let parsed = mirkit::parse(&text);
        assert!(parsed.errors[0].message().contains(message), "{:?}", parsed.errors[0]);
        assert_eq!(parsed.module.to_string(), text);
    }
    let large = "body: |\n  bb.4000000000:\n    COPY %4000000000\n";
    assert_eq!(module(large).to_string(), large);
}

#[test]
#[ignore = "needs LLVM 19 and 22"]
fn what_llc_writes_comes_back_from_the_model_alone() {
    let compiles = [
        "-mtriple=x86_64 -stop-after=finalize-isel",
        "-mtriple=x86_64 -relocation-model=pic -stop-after=prologepilog -simplify-mir",
        "-mtriple=x86_64 -emit-call-site-info -debug-entry-values -stop-after=livedebugvalues",
        "-mtriple=aarch64 -global-isel -global-isel-abort=0 -stop-after=regbankselect",
        "-mtriple=thumbv7 -relocation-model=pic -stop-after=arm-cp-islands",
        "-mtriple=riscv64 -mattr=+v -stop-after=virtregrewriter",
        "-mtriple=hexagon -stop-after=hexagon-packetizer",
    ];
    for (release, flags) in
        [19, 22].into_iter().flat_map(|release| compiles.map(|it| (release, it)))
    {
        let mut llc = llvm("llc", release);
        let written =
            llc.args(flags.split(' ')).run_on(read(fixture("syntax/sampler.ll"))).exits(0).stdout;
        let json = mirkit(["json", "-"]).run_on(&written).exits(0).stdout;
        assert_eq!(mirkit(["from-json", "-"]).run_on(json).exits(0).stdout, written, "{flags}");
    }
}

#[test]
fn awkward_corners_round_trip_and_format_stably() {
    for text in [
        "nested:\n body: |\n  text\n",
        "body: |\n bb.0.: RET",
        "stack: [ , { id: 0, , size: 4 } ]",
        "body: |\n /* a */ bb.0:\n",
        "stack: [ { id: 0 },\n  # last\n  ]\nname: f\n",
        "name: a\n\n...\nbody:             |\n  bb.0:\n\nname: b\n\n...\n",
    ] {
        mirkit::roundtrip::prove(text, None).unwrap();
        let tidy = mirkit::format(text, None).unwrap();
        assert_eq!(mirkit::format(&tidy, None).unwrap(), tidy);
    }
}

#[test]
fn what_llc_lets_pass_is_read_as_llc_reads_it() {
    let body = |lines: &str| format!("body: |\n  bb.0{}\n", lines.replace('\n', "\n    "));
    for (lenient, plain) in [
        (" (, align 4,, landing-pad):", " (landing-pad, align 4):"),
        (":\nsuccessors: %bb.0(-3)\nliveins: $a:-1", ":\nsuccessors: %bb.0(5)\nliveins: $a:1"),
        (":\nA ::\nB :: (store store -2)", ":\nA\nB :: (store 2)"),
        (":\nA ! 3, %0. low(<-4 x s8>)", ":\nA !3, %0.low(<4 x s8>)"),
        (":\nA @g + 18446744073709551615", ":\nA @g - 1"),
        (":\nA !DIExpression(DW_OP_a,\r\n1)\n, 2\nB", ":\nA !DIExpression(DW_OP_a, 1), 2\nB"),
        (":\nA !DIExpression()\n, 2\nB", ":\nA !DIExpression(), 2\nB"),
        (":\nA CustomRegMask($a,), & + 1", ":\nA CustomRegMask($a), &\"\" + 1"),
        (":\nA /*/", ":\nA"),
        (":\nA lanemask(-3), shufflemask(4294967295)", ":\nA lanemask(5), shufflemask(-1)"),
        (
            " (bbsections \"Cold\", call-frame-size 0x10):",
            " (bbsections Cold, call-frame-size 16):",
        ),
        (":\nA {\nB\n/* end */ }", ":\nA {\nB\n/* end */\n}"),
    ] {
        mirkit::roundtrip::prove(body(lenient), None).unwrap();
        assert_eq!(module(&body(lenient)), module(&body(plain)), "{lenient}");
    }
    let unclosed = mirkit::parse(body(":\nA !DIExpression(1,\nB !DIExpression()"));
    assert_eq!(unclosed.module.functions().next().unwrap().instructions().count(), 1);
}

#[test]
fn repeated_successor_lines_are_merged_with_the_weights_that_llc_gives_them() {
    let text = "body: |\n  bb.0:\n    successors: %bb.1\n    successors: %bb.2\n";
    assert_eq!(module(text).to_string(), text);
    assert!(module(text).to_canonical().contains("successors: %bb.1(0x80000000), %bb.2\n"));
}

#[test]
fn a_flag_of_a_later_release_is_told_from_an_opcode_in_lower_case() {
    for (line, flags, opcode) in [
        ("%0 = nsw brand-new other COPY %1", &["brand-new", "other"][..], "COPY"),
        ("brand-new tBL csr", &["brand-new"], "tBL"),
        ("brand-new \"jump\"", &["brand-new"], "jump"),
        ("jump csr", &[], "jump"),
        ("jump CustomRegMask($a)", &[], "jump"),
        ("\"jump\" CSR", &[], "jump"),
    ] {
        let instruction: Instruction = line.parse().unwrap();
        assert_eq!(Vec::from_iter(instruction.unknown_flags()), flags);
        assert_eq!((&*instruction.opcode, &*instruction.to_string()), (opcode, line));
    }
}

#[test]
fn a_comment_never_follows_an_operands_own_since_llc_would_refuse_it() {
    let tidy = mirkit::format("body: |\n  bb.0:\n    A /* one */ 1 ; why\n", None).unwrap();
    assert!(tidy.contains("A 1 /* one */, ; why\n"), "{tidy}");
}
