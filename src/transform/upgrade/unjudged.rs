//! The step to LLVM 23. There are no tables to vouch for it, so it holds only what LLVM's own changes
//! say of every target.

use std::ops::Range;

use crate::Diagnostic;
use crate::model::layout::{Comment, Item};
use crate::model::yaml::Value;
use crate::model::{AsmGroup, Instruction, LlvmVersion, Module, OperandKind};
use crate::target::inline_asm::{self, FlagWord};
use crate::target::tables::Tables;
use crate::target::upgrades::Upgrades;

/// The flags of llc whose values are names of passes.
const PASS_FLAGS: [&str; 5] =
    ["-run-pass", "-start-before", "-start-after", "-stop-before", "-stop-after"];

/// Takes `module` to LLVM 23. Its numbers must be those of `tables`, if there are any.
pub(crate) fn module(
    module: &mut Module,
    tables: Option<Tables<'_>>,
    upgrades: &Upgrades,
) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for function in module.functions_mut() {
        if let Some(info) =
            function.properties_mut().get_mut("machineFunctionInfo").and_then(Value::as_map_mut)
        {
            info.retain(|key, _| !upgrades.keys_dropped_in_23.contains(&key));
        }
        for id in function.instructions().collect::<Vec<_>>() {
            drop_subreg_immediate(&mut function[id]);
            problems.extend(spell_assembly(&mut function[id], tables).err());
        }
    }
    for line in &mut module.lines {
        if let Some(run) = line.comment().filter(|comment| comment.contains("RUN:")) {
            let renamed = old_pass_names(run).map(|name| (name, "prolog-epilog"));
            *line.item_mut() =
                Item::Comment(Comment::new(&crate::support::text::splice(run, renamed)));
        }
    }
    module.set_dialect(LlvmVersion::NEWEST_READ);
    problems
}

/// No pass ever read it.
fn drop_subreg_immediate(instruction: &mut Instruction) {
    if instruction.has_subreg_immediate() == Some(true) {
        instruction.operands.remove(1);
    }
}

/// LLVM 23 still reads numbers, but nothing says which of its classes has which.
fn spell_assembly(
    instruction: &mut Instruction,
    tables: Option<Tables<'_>>,
) -> Result<(), Diagnostic> {
    if !inline_asm::is_inline_asm(instruction) {
        return Ok(());
    }
    let mut words = Vec::new();
    for group in inline_asm::groups(instruction) {
        let flag = &instruction.operands[group.flag];
        let Some(word) = flag.as_immediate().and_then(FlagWord::new) else { continue };
        let meaning = meaning(word, tables).or(inline_asm::commented_group(flag));
        let meaning = meaning.filter(|_| !word.is_function()).ok_or_else(|| {
            let message =
                "mirkit has no words for this number, and its meaning may shift in LLVM 23";
            super::problem(flag.span(), message.to_owned())
        })?;
        words.push((group.flag, OperandKind::AsmGroup(meaning)));
    }
    let extra = instruction.operands.get(inline_asm::EXTRA_INFO).and_then(|it| it.as_immediate());
    let extra = extra.and_then(inline_asm::decode_extra_info);
    words.extend(extra.map(|info| (inline_asm::EXTRA_INFO, OperandKind::AsmExtraInfo(info))));
    for (index, kind) in words {
        instruction.operands[index].kind = kind;
        instruction.operands[index].set_comment(None);
    }
    Ok(())
}

fn meaning(word: FlagWord, tables: Option<Tables<'_>>) -> Option<AsmGroup> {
    if word.has_constraint() { word.decode(tables?) } else { Some(word.outline()) }
}

/// Where a RUN line names `prologepilog` as a pass, and not as a file or a prefix.
fn old_pass_names(run: &str) -> impl Iterator<Item = Range<usize>> {
    let names = run.match_indices("prologepilog").map(|(at, name)| at..at + name.len());
    names.filter(|name| {
        let is_in_list = |c: char| c.is_ascii_alphanumeric() || "-_,".contains(c);
        let (before, after) = (&run[..name.start], &run[name.end..]);
        let flag = before.trim_end_matches(is_in_list).strip_suffix(['=', ' ']).unwrap_or_default();
        PASS_FLAGS.iter().any(|it| flag.ends_with(it))
            && before.ends_with(['=', ' ', ','])
            && after.chars().next().is_none_or(|next| ", ".contains(next))
    })
}
