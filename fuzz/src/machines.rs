//! The machines that an input can name on its first line. Each is built once.

use std::sync::LazyLock;

use mirkit::model::{LlvmVersion, Module};
use mirkit::target::Target;
use mirkit::target::machine::Machine;
use mirkit::target::tables::TableSet;

/// As llc's flags.
pub const TARGETS: [&str; 8] = [
    "-mtriple=x86_64-linux-gnu",
    "-mtriple=aarch64-linux",
    "-mtriple=thumbv7",
    "-mtriple=riscv64",
    "-mtriple=amdgcn -mcpu=gfx900",
    "-mtriple=powerpc64le-linux",
    "-mtriple=s390x-linux-gnu",
    "-mtriple=mips64",
];

static TABLES: TableSet = TableSet::built_in();

/// One for each of [`TARGETS`].
pub static MACHINES: LazyLock<[Machine<'static>; 8]> = LazyLock::new(|| {
    TARGETS.map(|flags| {
        let target = target_of(&format!("# RUN: llc {flags}\n")).expect("the flags name a target");
        Machine::new(&TABLES, &target, LlvmVersion::NEWEST).expect("the target is built in")
    })
});

/// The one of [`TARGETS`] that has the back end of `file`.
pub fn nearest(file: &str) -> Option<&'static str> {
    let back_end = TABLES.target(target_of(file)?.triple())?.name();
    Some(TARGETS[MACHINES.iter().position(|it| it.tables().name() == back_end)?])
}

/// The index of the machine that `bytes` name, and their module, unless it has a syntax error.
pub fn read(bytes: &[u8]) -> Option<(usize, Module)> {
    let (flags, text) = str::from_utf8(bytes).ok()?.split_once('\n')?;
    let index = TARGETS.iter().position(|&it| it == flags)?;
    Some((index, mirkit::parse(text).into_result().ok()?))
}

fn target_of(file: &str) -> Option<Target> {
    Target::of(&mirkit::parse(file).module, None)
}
