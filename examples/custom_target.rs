//! Teaches mirkit the custom tokens of a made-up target, from outside the crate.

use mirkit::model::{LlvmVersion, MemorySource, OperandKind};
use mirkit::target::{CustomValue, Formatters, LlcReading, OperandSite, Target, TargetFormatter};

struct Abacus;

const ROUNDING_MODES: [&str; 3] = ["down", "nearest", "up"];

impl TargetFormatter for Abacus {
    fn serves(&self, architecture: &str) -> bool {
        architecture == "abacus"
    }

    fn custom_value(&self, spelling: &str, _: LlvmVersion) -> Option<CustomValue> {
        matches!(spelling, "Beads" | "TargetCustom7")
            .then(|| CustomValue::new("Beads", LlcReading::Correct))
    }

    fn immediate_value(&self, site: OperandSite<'_>, mnemonic: &str) -> Option<i64> {
        let mode = (0..).zip(ROUNDING_MODES).find(|&(_, name)| name == mnemonic);
        mode.filter(|_| site.opcode == "SLIDE").map(|(value, _)| value)
    }
}

const PROGRAM: &str = r#"# RUN: llc -mtriple=abacus-none-elf %s
name: carry
body: |
  bb.0:
    $rod0 = SLIDE .nearest :: (load (s8) from custom "TargetCustom7")
"#;

fn main() {
    let mut formatters = Formatters::built_in();
    formatters.register(Abacus);

    let module = mirkit::parse(PROGRAM).into_result().expect("the program has no syntax error");
    let target = Target::of(&module, None).expect("the RUN line names a target");
    let formatter = formatters.get(&target).expect("the formatter was registered");

    let function = module.function("carry").expect("the program has this function");
    for instruction in function.instructions().map(|id| &function[id]) {
        for (index, operand) in instruction.operands.iter().enumerate() {
            if let OperandKind::Mnemonic(mnemonic) = operand.kind {
                let value = formatter
                    .immediate_value(OperandSite::new(&instruction.opcode, index), &mnemonic);
                println!("{operand} is {value:?}");
            }
        }
        for memory in &instruction.memory {
            if let Some(MemorySource::Custom(spelling)) = memory.source {
                let name =
                    formatter.custom_value(&spelling, module.dialect()).map(|value| value.name);
                println!("{spelling} is {name:?}");
            }
        }
    }
}
