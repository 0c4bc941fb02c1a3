//! Targets and their custom tokens.

use mirkit::model::{Access, LlvmVersion, MemoryOperand, MemorySize, MemorySource};
use mirkit::target::amdgpu::Resource;
use mirkit::target::{CustomValue, Formatters, LlcReading, OperandSite, Target, TargetFormatter};

use super::module;
use crate::support::{Run, llvm};

fn release(major: u8) -> LlvmVersion {
    LlvmVersion::new(major).unwrap()
}

#[test]
fn the_target_comes_from_the_option_the_run_line_or_the_ir() {
    let ir = "--- |\n  target triple = \"riscv64\"\n  attributes #0 = { \"target-cpu\"=\"x280\" }\n...\n";
    let with_run_line =
        module(&format!("# RUN: llc -mtriple amdgcn-amd-amdhsa -mcpu=gfx900 %s\n{ir}"));
    assert_eq!(Target::of(&with_run_line, Some("arm")).unwrap().triple(), "arm");
    assert_eq!(
        Target::of(&with_run_line, None),
        Some(Target::new("amdgcn-amd-amdhsa").with_cpu("gfx900"))
    );
    assert_eq!(Target::of(&module(ir), None), Some(Target::new("riscv64").with_cpu("x280")));
    assert_eq!(Target::of(&module("name: f"), None), None);
}

#[test]
fn amdgpu_resources_have_old_names_and_print_their_proper_ones() {
    let custom = |spelling: &str| Resource::of(MemorySource::Custom(spelling.into()));
    assert_eq!(custom("TargetCustom7"), Some(Resource::Buffer));
    assert_eq!(custom("TargetCustom8"), custom("ImageResource"));
    assert_eq!(custom("TargetCustom9"), Some(Resource::GlobalWaveSync));
    assert_eq!(custom("TargetCustom10"), None);

    let mut memory = MemoryOperand::new(Access::Load, MemorySize::Bytes(4));
    memory.source = custom("TargetCustom8").map(Into::into);
    assert_eq!(memory.to_string(), "(load 4 from custom \"ImageResource\")");
}

#[test]
fn formatters_know_what_llc_makes_of_a_custom_value() {
    let formatters = Formatters::built_in();
    let reading = |triple, spelling, major| {
        Some(formatters.get(&Target::new(triple))?.custom_value(spelling, release(major))?.in_llc)
    };
    let mistaken_for = |name: &str| Some(LlcReading::MistakenFor(name.into()));
    assert_eq!(reading("amdgcn", "BufferResource", 15), Some(LlcReading::Correct));
    assert_eq!(reading("amdgcn", "BufferResource", 16), mistaken_for("GWSResource"));
    assert_eq!(reading("amdgcn", "TargetCustom7", 12), mistaken_for("ImageResource"));
    assert_eq!(reading("hexagon", "MisalignedCrash", 22), Some(LlcReading::Crashes));
    assert_eq!(reading("x86_64", "MisalignedCrash", 22), None);
}

#[test]
fn wait_counts_depend_on_the_cpu() {
    let formatters = Formatters::built_in();
    let amdgpu = formatters.get(&Target::new("amdgcn")).unwrap();
    for (opcode, cpu, mnemonic, value) in [
        ("S_WAITCNT", "gfx900", "Vmcnt_2_Lgkmcnt_1", 370),
        ("S_WAITCNT", "gfx90a", "Vmcnt_17", 0x4f71),
        ("S_WAITCNT", "fiji", "AllOff", 0x0f7f),
        ("S_WAITCNT_soft", "gfx1100", "Vmcnt_2_Lgkmcnt_1", 0x0817),
        ("S_WAIT_LOADCNT_DSCNT", "gfx1200", "Loadcnt_1_Dscnt_2", 0x0102),
        ("S_WAITCNT_DEPCTR", "gfx1010", "VaVdst_0_SaSdst_0", 0x0f1e),
        ("S_WAITCNT_DEPCTR", "gfx10-3-generic", "VaVdst_0_SaSdst_0", 0x0f9e),
    ] {
        let site = OperandSite::new(opcode, 0).on_cpu(Some(cpu));
        assert_eq!(amdgpu.immediate_value(site, mnemonic), Some(value), "{mnemonic} on {cpu}");
        assert_eq!(
            amdgpu.immediate(site.in_release(release(23)), value).to_string(),
            format!(".{mnemonic}")
        );
        assert_eq!(amdgpu.immediate(site, value).as_immediate(), Some(value));
    }
    let site = OperandSite::new("S_WAITCNT", 0).on_cpu(Some("gfx900")).in_release(release(23));
    assert_eq!(amdgpu.immediate_value(site, "Expcnt_7"), None);
    assert_eq!(amdgpu.immediate_mnemonic(site, 0xffff), None);
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_delay_is_spelt_as_llc_spells_it() {
    let lines: String = (0..2048).map(|value| format!("    S_DELAY_ALU {value}\n")).collect();
    let mut llc = llvm("llc", 22);
    llc.args(["-x=mir", "-mtriple=amdgcn", "-mcpu=gfx1100", "-run-pass=none"]);
    let reprinted =
        module(&llc.run_on(format!("name: f\nbody: |\n  bb.0:\n{lines}")).exits(0).stdout);

    let (formatters, function) = (Formatters::built_in(), reprinted.function("f").unwrap());
    let amdgpu = formatters.get(&Target::new("amdgcn")).unwrap();
    let ours = (0..2048).map(|value| amdgpu.immediate(OperandSite::new("S_DELAY_ALU", 0), value));
    assert_eq!(
        Vec::from_iter(ours),
        Vec::from_iter(function.instructions().map(|id| function[id].operands[0].clone()))
    );
}

#[test]
fn a_registered_formatter_overrides_a_built_in_one() {
    struct Fork;
    impl TargetFormatter for Fork {
        fn serves(&self, architecture: &str) -> bool {
            architecture == "hexagon"
        }

        fn custom_value(&self, _: &str, _: LlvmVersion) -> Option<CustomValue> {
            Some(CustomValue::new("Forked", LlcReading::Correct))
        }
    }
    let mut formatters = Formatters::built_in();
    formatters.register(Fork);
    let formatter = formatters.get(&Target::new("hexagon-unknown-elf")).unwrap();
    assert_eq!(formatter.custom_value("MisalignedCrash", release(22)).unwrap().name, "Forked");
}
