//! What is known to get lost on the way through a separate llc, or through its `-stop-after`.

use super::Driver;
use crate::driver::llc::{Boundary, Compile};
use crate::model::{BlockFlag, BlockId, Function, Module, OperandKind};

/// The first function with a landing pad. llc goes on without its exception tables, and may not
/// say so.
pub(super) fn landing_pads(module: &Module) -> Option<String> {
    let is_pad = |function: &Function, block: BlockId| {
        function[block].header.flags.contains(BlockFlag::LandingPad)
    };
    let function = module.functions().find(|it| it.blocks().any(|block| is_pad(it, block)))?;
    Some(format!(
        "MIR does not hold the landing-pad tables that `{}` needs for exceptions",
        function.name()
    ))
}

/// What llc can never resume from.
pub(super) fn certain(module: &Module) -> impl Iterator<Item = String> {
    let constants = module.functions().find(|it| it.constants().any(|it| it.is_target_specific));
    let constants = constants.map(|function| {
        format!(
            "llc cannot resume from the target-specific constant pool entries of `{}`",
            function.name()
        )
    });
    landing_pads(module).into_iter().chain(constants)
}

/// llc does not take the relocation model from the module, and on these systems it assumes `static`.
pub(super) fn position_independence(compile: &Compile) -> Option<String> {
    const SYSTEMS: [&str; 6] = ["linux", "bsd", "fuchsia", "haiku", "solaris", "android"];
    let is_static = !compile.flags.is_set("relocation-model")
        && SYSTEMS.iter().any(|system| compile.triple().contains(system));
    (compile.is_pic && is_static).then(|| {
        format!(
            "{} is marked as position-independent, but llc makes static code unless told \
             otherwise, and that may not link; add -relocation-model=pic to llc's flags",
            compile.source.name
        )
    })
}

impl Driver<'_> {
    /// A call is told which registers its callee leaves alone, but only once that has been compiled
    /// to its end, which `-stop-after` prevents.
    pub(super) fn callees_registers(&self, module: &Module, boundary: &Boundary) -> Option<String> {
        let has_run = |pass| self.pipeline.has_run(pass, boundary);
        if !has_run("reg-usage-propagation") || has_run("RegUsageInfoCollector") {
            return None;
        }
        let calls = |function: &&Function| {
            let mut operands = function.instructions().flat_map(|id| &function[id].operands);
            operands.any(|it| matches!(it.kind, OperandKind::RegisterMask(_)))
        };
        Some(format!(
            "llc stopped before any callee was finished, so the calls in `{}` may clobber more \
             registers than in the real compile, and the code around them may differ",
            module.functions().find(calls)?.name()
        ))
    }

    /// The likeliest reason why `module` does not resume to the right object from `boundary`.
    pub(super) fn cause(&self, module: &Module, boundary: &Boundary) -> Option<String> {
        let has_run = |pass| self.pipeline.has_run(pass, boundary);
        let any = |test: &dyn Fn(&Function) -> bool| module.functions().any(test);
        let [done, _] = self.pipeline.split(boundary).ok()?;
        let allocation =
            done.iter().rfind(|pass| matches!(&*pass.name, "greedy" | "virtregrewriter"));
        let is_aarch64 = self.compile.target().backend().name == "aarch64";
        let has_push =
            |it: &Function| it.instructions().any(|id| it[id].opcode.starts_with("PUSH"));
        let known = [
            (
                allocation.is_some_and(|pass| pass.name == "greedy"),
                "MIR does not hold the allocator's register assignments until virtregrewriter",
            ),
            (
                has_run("aarch64-jump-tables") && any(&|it| it.jump_tables().next().is_some()),
                "MIR does not hold the sizes of compressed jump tables",
            ),
            (
                has_run("x86-cf-opt") && !has_run("prologepilog") && any(&has_push),
                "MIR does not record that a function pushes its arguments",
            ),
            (
                is_aarch64 && has_run("prologepilog") && self.compile.llc.version().major() < 22,
                "before LLVM 22, MIR does not record AArch64's frame state, such as hasStackFrame",
            ),
        ];
        let likely =
            known.into_iter().find(|(applies, _)| *applies).map(|(_, cause)| cause.to_owned());
        certain(module).next().or(likely)
    }
}
