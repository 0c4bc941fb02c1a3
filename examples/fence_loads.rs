//! The `mirkit` command with one more pass: an `LFENCE` after every load on x86, so that nothing
//! runs ahead on a value that has yet to arrive.

use mirkit::model::{Function, Instruction};
use mirkit::pass::{Context, ExtensionPoint, PassBuilder, PassError};
use mirkit::target::tables::OpcodeFlag::{Call, MayLoad, Terminator};

fn fence_loads(function: &mut Function, context: &Context<'_>) -> Result<(), PassError> {
    let mut cursor = function.cursor();
    while let Some(id) = cursor.next_instruction() {
        let name = cursor.function()[id].opcode;
        let opcode = context.opcode(&name).ok_or_else(|| format!("unknown opcode {name}"))?;
        // A fence behind a jump or a call would come too late.
        if opcode.is(MayLoad) && !opcode.is(Terminator) && !opcode.is(Call) && name != "LFENCE" {
            cursor.insert_after(Instruction::new("LFENCE"));
        }
    }
    Ok(())
}

fn register(builder: &mut PassBuilder) {
    builder.register_fn("fence-loads", fence_loads);
    builder.register_extension(ExtensionPoint::PreEmitPass, |site| {
        Ok((site.target.architecture() == "x86_64").then(|| "fence-loads".into()))
    });
}

fn main() -> std::process::ExitCode {
    mirkit::cli::main_with(&[("fence-loads", register)])
}
