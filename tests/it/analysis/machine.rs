//! `Machine`, and the one decision on a file's target and release.

use mirkit::model::LlvmVersion;
use mirkit::target::Target;
use mirkit::target::machine::{Holds, Machine, NoMachine};
use mirkit::target::tables::{OpcodeFlag, TableSet};

use crate::support::{Run, fixture, mirkit};

static TABLES: TableSet = TableSet::built_in();

fn machine(triple: &str) -> Machine<'static> {
    Machine::new(&TABLES, &Target::new(triple), LlvmVersion::NEWEST).unwrap()
}

#[test]
fn every_built_in_target_has_a_machine_in_every_release() {
    for tables in TABLES.targets() {
        let target = Target::new(tables.architectures().next().unwrap());
        for llvm in tables.releases() {
            let machine = Machine::new(&TABLES, &target, llvm).unwrap();
            let class =
                machine.classes().find(|&class| machine.members(class).next().is_some()).unwrap();
            let register = machine.members(class).next().unwrap();
            assert!(
                machine.units(register).count() > 0 && machine.class_bits(class).is_some(),
                "{machine:?}"
            );
            assert!(
                machine.registers().any(|it| machine.is_reserved(it) != Holds::Maybe),
                "{machine:?}"
            );
        }
    }
}

#[test]
fn sub_registers_have_lanes_places_and_compositions() {
    let gpu = machine("amdgcn");
    let index = |name| gpu.sub_register_index(name).unwrap();
    let tuple = gpu.register("vgpr4_vgpr5_vgpr6_vgpr7").unwrap();
    assert_eq!(
        gpu.sub_register(tuple, index("sub2_sub3")).map(|it| gpu.register_name(it)),
        Some("vgpr6_vgpr7")
    );
    assert_eq!(gpu.compose(index("sub2_sub3"), index("sub1")), Some(index("sub3")));
    assert_eq!(gpu.compose(index("sub0"), index("sub1")), None);
    assert_eq!(
        (gpu.bits(index("sub2_sub3")), gpu.lanes(index("sub1")).bits()),
        (Some(64..128), 0xC)
    );
    assert!(gpu.overlap(tuple, gpu.register("vgpr7_vgpr8").unwrap()));
}

#[test]
fn what_the_subtarget_decides_is_known_only_as_far_as_the_triple_tells() {
    let reserved =
        |triple, name| machine(triple).is_reserved(machine(triple).register(name).unwrap());
    assert_eq!([reserved("x86_64", "r8"), reserved("i686", "r8")], [Holds::Never, Holds::Always]);
    assert_eq!([reserved("arm64", "sp"), reserved("arm64", "x18")], [Holds::Always, Holds::Maybe]);
    let bits = |triple| machine(triple).class_bits(machine(triple).class("gpr").unwrap());
    assert_eq!([bits("riscv32"), bits("riscv64-linux")], [Some(32), Some(64)]);
    assert_eq!(
        machine("riscv64").is_constant(machine("riscv64").register("x0").unwrap()),
        Holds::Always
    );

    let limit =
        |triple, set| machine(triple).pressure_limit(machine(triple).pressure_set(set).unwrap());
    assert_eq!([limit("x86_64-linux", "GR16"), limit("i386-linux", "GR16")], [Some(15), Some(7)]);
    assert_eq!(
        [limit("aarch64-linux", "GPR32"), limit("aarch64-apple-darwin", "GPR32")],
        [Some(31), Some(29)]
    );
    let unheard_of =
        Machine::new(&TABLES, &Target::new("x86_64").with_cpu("future"), LlvmVersion::NEWEST)
            .unwrap();
    assert_eq!(unheard_of.pressure_limit(unheard_of.pressure_set("FR16X").unwrap()), None);
}

#[test]
fn opcodes_have_their_flags_and_folded_forms() {
    let x86 = machine("x86_64");
    assert!(x86.opcode("ADD32rr").unwrap().is(OpcodeFlag::Commutable));
    assert!(x86.opcode("ADJCALLSTACKDOWN64").unwrap().is(OpcodeFlag::CallFrameSetup));
    let unfolded = x86.unfolded("ADD32rm").unwrap();
    assert_eq!((unfolded.opcode, unfolded.loads, unfolded.stores), ("ADD32rr", true, false));
    assert!(x86.operand_classes("MOV32rm", 1).contains(&x86.class("gr64").unwrap()));
}

#[test]
fn tables_of_each_format_open_and_the_first_say_what_they_lack() {
    let open = |name| TableSet::open(fixture(name)).unwrap();
    let (first, second) = (open("formats/tables-1.bin"), open("formats/tables-2.bin"));
    let old = Machine::new(&first, &Target::new("toy32"), LlvmVersion::NEWEST);
    assert_eq!(old.unwrap_err(), NoMachine::OldTables);
    let bpf = Machine::new(&second, &Target::new("bpfel"), LlvmVersion::NEWEST).unwrap();
    assert_eq!(bpf.is_reserved(bpf.register("r10").unwrap()), Holds::Always);
}

#[test]
fn every_command_tells_the_target_from_the_code() {
    let text =
        "name: f\nbody: |\n  bb.0:\n    JMP_1 %bb.2\n  bb.1:\n    NOOP\n  bb.2:\n    RET64\n";
    assert_eq!(mirkit(["check", "-"]).run_on(text).exits(0).stderr, "");
    let swept =
        mirkit(["opt", "-p", "remove-unreachable-blocks", "-"]).run_on(text).exits(0).stdout;
    assert_eq!(swept, text.replace("  bb.1:\n    NOOP\n", ""));
}

#[test]
fn a_checkpoints_header_names_its_release_and_target() {
    let check = |release| {
        let text = format!(
            "# mirkit llc: {release}\n# mirkit flags: -mtriple=x86_64\nname: f\nbody: |\n  bb.0:\n    RETQ\n"
        );
        mirkit(["check", "--format", "short", "-"]).run_on(text)
    };
    check("13.0.1").exits(0);
    assert!(check("22.1.8").exits(1).stdout.contains("RETQ"));
}

#[test]
fn opt_and_upgrade_take_tables() {
    let text = "# RUN: llc -mtriple=bpfel\nname: f\nbody: |\n  bb.0:\n    RET\n  bb.1:\n    RET\n";
    let with = |arguments: &[&str], tables| {
        mirkit(arguments).arg("--tables").arg(fixture(tables)).run_on(text)
    };
    let opt =
        |tables| with(&["opt", "-p", "remove-unreachable-blocks", "-"], tables).exits(0).stdout;
    assert!(
        !opt("formats/tables-2.bin").contains("bb.1")
            && opt("formats/tables-1.bin").contains("bb.1")
    );
    with(&["upgrade", "--to", "22", "-"], "formats/tables-2.bin").exits(0);
}
