//! The `mirkit` command with one more pass, `dead-code`. It removes the instructions whose results
//! nothing reads, before or after register allocation.

use mirkit::model::Function;
use mirkit::pass::{Context, PassBuilder, PassError};

fn remove_dead_code(function: &mut Function, context: &Context<'_>) -> Result<(), PassError> {
    // Removing an instruction can leave those that feed it dead, so go on until none is.
    loop {
        let analyses = context.analyses(function)?;
        let dead: Vec<_> = function.instructions().filter(|&id| analyses.is_dead(id)).collect();
        if dead.is_empty() {
            return Ok(());
        }
        mirkit::edit::remove_instructions(function, context.machine()?, &dead)?;
    }
}

fn register(builder: &mut PassBuilder) {
    builder.register_fn("dead-code", remove_dead_code);
}

fn main() -> std::process::ExitCode {
    mirkit::cli::main_with(&[("dead-code", register)])
}
