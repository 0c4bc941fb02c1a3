//! The `mirkit` command.

#[cfg(feature = "machine-bye")]
#[path = "../plugins/machine_bye.rs"]
mod machine_bye;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    mirkit::cli::main_with(&[
        #[cfg(feature = "machine-bye")]
        ("machine-bye", machine_bye::register),
    ])
}
