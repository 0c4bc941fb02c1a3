//! The target tables: built in, dumped and damaged.

use mirkit::model::{LlvmVersion, Releases};
use mirkit::target::tables::{NameKind, OpcodeFlag, OperandType, TableSet, Tables, TablesError};

use crate::support::{Run, fixture, llvm, mirkit};

static BUILT_IN: TableSet = TableSet::built_in();

const KINDS: [NameKind; 11] = [
    NameKind::Opcode,
    NameKind::Register,
    NameKind::Class,
    NameKind::Bank,
    NameKind::SubRegisterIndex,
    NameKind::Mask,
    NameKind::DirectFlag,
    NameKind::BitmaskFlag,
    NameKind::MemoryFlag,
    NameKind::TargetIndex,
    NameKind::StackId,
];

fn version(major: u8) -> LlvmVersion {
    LlvmVersion::new(major).unwrap()
}

fn tables(triple: &str, major: u8) -> Tables<'static> {
    BUILT_IN.target(triple).unwrap().at(version(major)).unwrap()
}

#[test]
fn triples_and_march_names_find_their_target() {
    for (target, triples) in [
        ("aarch64", "arm64e-apple-ios arm64_32 arm64ec-pc-windows aarch64_be--"),
        ("arm", "thumbv8.1m.main-none-eabi armv7k-apple-watchos armebv7 xscale"),
        ("x86", "i686-- x86-64 x86_64h-apple-darwin amd64-unknown-freebsd x86 X86_64"),
        ("amdgpu", "amdgcn-amd-amdhsa"),
        ("r600", "r600--"),
        ("ppc", "ppc64le powerpc64-ibm-aix powerpcspe"),
        ("mips", "mips64el mipsisa32r6el-linux-gnu"),
        ("riscv", "riscv32 riscv64-linux"),
        ("systemz", "s390x-ibm-zos systemz"),
        ("webassembly", "wasm32-unknown-emscripten"),
    ] {
        for triple in triples.split(' ') {
            assert_eq!(BUILT_IN.target(triple).map(Tables::name), Some(target), "{triple}");
        }
    }
    for unknown in ["", "--linux", "vex", "common", "z80-none"] {
        assert!(BUILT_IN.target(unknown).is_none(), "{unknown}");
    }
}

#[test]
fn opcodes_describe_their_operands() {
    let add = tables("x86_64", 22).opcode("ADD32rr").unwrap();
    assert_eq!((add.defs, add.operands.len()), (1, 3));
    assert_eq!(add.operands[1].tied_to, Some(0));
    assert_eq!(add.operands[2].ty, OperandType::Register);
    assert_eq!(add.operands[2].class.as_deref(), Some("gr32"));
    assert_eq!(add.implicit_defs, ["eflags"]);

    let arm = tables("thumbv7", 12);
    let operands = &arm.opcode("t2ADDri").unwrap().operands;
    assert!(operands[3].predicate && operands[5].optional_def && !operands[2].predicate);
    assert!(arm.opcode("STREX").unwrap().operands[0].early_clobber);
    assert!(arm.opcode("LDMIA").unwrap().is(OpcodeFlag::VariadicOpsAreDefs));

    let x86 = tables("x86_64", 19);
    assert!(x86.opcode("JMP_1").unwrap().is(OpcodeFlag::Barrier));
    assert!(!x86.opcode("JCC_1").unwrap().is(OpcodeFlag::Barrier));
}

#[test]
fn no_subtarget_narrows_the_answer() {
    for major in [12, 21, 22] {
        let x86 = tables("i686", major);
        assert_eq!(x86.opcode("MOV32rm").unwrap().operands[1].class, None, "a pointer");
        assert!(x86.has_dwarf_number("rbp") && x86.has_dwarf_number("ebp"));
        assert!(!x86.has_dwarf_number("al"));
    }
    assert!(tables("amdgcn", 22).has(NameKind::StackId, "sgpr-spill"));
    assert!(!tables("r600", 22).has(NameKind::StackId, "sgpr-spill"));
}

#[test]
fn names_come_and_go_with_releases() {
    let x86 = BUILT_IN.target("x86_64").unwrap();
    assert_eq!(x86.releases_with(NameKind::Opcode, "RETQ"), [version(12), version(13)]);
    assert!(x86.has(NameKind::Opcode, "RETQ") && !x86.has(NameKind::Opcode, "retq"));
    assert!(tables("x86_64", 22).names(NameKind::Opcode).all(|name| name != "RETQ"));
    assert!(x86.at("trunk".parse().unwrap()).is_none());
    assert!(BUILT_IN.target("loongarch64").unwrap().within(Releases::until(15)).is_none());

    let history = BUILT_IN.common().opcode_history("DBG_INSTR_REF");
    assert_eq!(history.last().unwrap().0.oldest(), version(12));
    for major in 12..=22 {
        assert!(BUILT_IN.targets().iter().filter_map(|it| it.at(version(major))).count() >= 18);
    }
}

#[test]
fn inline_assembly_numbers_are_per_release() {
    let class = |major| tables("x86_64", major).class_with_id(33).unwrap().display_name;
    assert_eq!([class(13), class(14), class(16)], ["GR32", "FR32", "DEBUG_REG"]);
    assert_eq!(tables("x86_64", 12).number_of(NameKind::Class, "gr32"), Some(33));

    let constraint = |major| tables("x86_64", major).name_of(NameKind::MemoryConstraint, 4);
    assert_eq!([constraint(15), constraint(16)], [Some("o"), Some("m")]);
}

#[test]
fn registers_know_their_parts_and_classes() {
    let x86 = tables("x86_64", 22);
    assert!(x86.class_contains("gr32", "eax") && !x86.class_contains("gr32", "rax"));
    assert!(x86.class("gr32").unwrap().allocatable && !x86.class("ccr").unwrap().allocatable);
    assert_eq!(x86.name_of(NameKind::SubRegisterIndex, 1), Some("sub_8bit"));
}

#[test]
fn common_tables_need_no_target() {
    let common = BUILT_IN.common();
    let extend = common.opcode("G_ZEXT").unwrap();
    assert!(extend.is(OpcodeFlag::PreIselGeneric));
    assert_eq!(extend.operands[1].ty, OperandType::Generic(1));
    assert!(common.opcode("PHI").unwrap().is(OpcodeFlag::Phi));
    assert!(common.opcode("ADD32rr").is_none());

    assert_eq!(common.intrinsic("llvm.memcpy.inline.p0.p0.i64"), Some("llvm.memcpy.inline"));
    assert_eq!(common.intrinsic("llvm.trap"), Some("llvm.trap"));
    assert_eq!(common.intrinsic("llvm.trap.i32"), None);
}

#[test]
fn the_first_format_still_opens() {
    let sample = fixture("formats/tables-1.bin");
    let set = TableSet::open(&sample).unwrap();
    let toy = set.target("toy32-none-elf").unwrap();
    assert_eq!(toy.opcode("ADDrr").unwrap().implicit_defs, ["flags"]);
    assert_eq!(toy.intrinsic("llvm.toy.swap.i32"), Some("llvm.toy.swap"));
    assert!(set.target("x86_64").is_none());

    let listed = mirkit(["tables", "list", "--tables"]).arg(sample).run().exits(0).stdout;
    let row: Vec<_> = listed.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(row, ["toy", "2", "22", "toy32"]);
}

#[test]
fn any_damage_is_noticed() {
    let good = std::fs::read(fixture("formats/tables-1.bin")).unwrap();
    for place in 0..good.len() {
        assert!(TableSet::from_bytes(&good[..place]).is_err(), "cut at {place}");
        let mut changed = good.clone();
        changed[place] ^= 0x10;
        assert!(TableSet::from_bytes(&changed).is_err(), "changed at {place}");
    }
    let later = TableSet::from_bytes(b"mirkit-tables 3\n");
    assert!(matches!(later, Err(TablesError::UnknownFormat(3))));

    let refused = mirkit(["tables", "list", "--tables", "Cargo.toml"]).run().exits(2);
    assert!(refused.stderr.contains("Cargo.toml: this is not a tables file"), "{refused:?}");
}

#[test]
fn a_missing_llvm_config_is_named_and_nothing_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.tables");
    let mut dump = mirkit(["tables", "dump", "--llvm-config", "no-llvm-config", "-o"]);
    assert!(dump.arg(&output).run().exits(2).stderr.contains("cannot run no-llvm-config"));
    assert!(!output.exists());
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_fresh_dump_agrees_with_the_built_in_tables() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("22.tables");
    mirkit(["tables", "dump", "--llvm-config", "llvm-config-22", "-o"]).arg(&output).run().exits(0);
    let dumped = TableSet::open(output).unwrap();

    for triple in ["thumbv7m-none-eabi", "arm64", "r600", "mips64el", "ppc32"] {
        let (fresh, built_in) = (dumped.target(triple).unwrap(), tables(triple, 22));
        for kind in KINDS {
            assert!(fresh.names(kind).eq(built_in.names(kind)), "{triple} {kind:?}");
        }
        for name in fresh.names(NameKind::Opcode) {
            assert_eq!(fresh.opcode(name), built_in.opcode(name), "{triple} {name}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn tables_are_dumped_from_static_libraries() {
    let folder = tempfile::tempdir().unwrap();
    let [config, output] = ["llvm-config", "22.tables"].map(|name| folder.path().join(name));
    std::fs::write(&config, "#!/bin/sh\nexec llvm-config-22 --link-static \"$@\"\n").unwrap();
    std::fs::set_permissions(&config, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    mirkit(["tables", "dump", "--llvm-config"]).arg(config).arg("-o").arg(&output).run().exits(0);
    let dumped = TableSet::open(output).unwrap();
    let (fresh, built_in) = (dumped.target("riscv64").unwrap(), tables("riscv64", 22));
    assert!(fresh.names(NameKind::Opcode).eq(built_in.names(NameKind::Opcode)));
}

#[test]
#[ignore = "needs LLVM 22"]
fn llc_reads_every_register_and_allocatable_class() {
    for major in [19, 22] {
        for triple in ["x86_64", "aarch64", "thumbv7", "riscv64", "powerpc64", "amdgcn"] {
            let tables = tables(triple, major);
            let classes = tables.names(NameKind::Class);
            let classes = classes.filter(|name| tables.class(name).unwrap().allocatable);
            let mut text = "---\nname: f\nbody: |\n  bb.0:\n".to_owned();
            for (number, class) in classes.enumerate() {
                text += &format!("    %{number}:{class} = IMPLICIT_DEF\n");
            }
            for register in tables.names(NameKind::Register) {
                text += &format!("    KILL implicit undef ${register}\n");
            }
            let arguments = ["-mtriple", triple, "-run-pass=none", "-x", "mir", "-o", "-"];
            llvm("llc", major).args(arguments).run_on(text).exits(0);
        }
    }
}
