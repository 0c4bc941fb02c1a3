//! An edit as the plugin reads it. bridge/Script.h has the same fields, and says what each means.

use serde::Serialize;

/// An offset in the text that the edited function was parsed from.
pub(super) type SourceOffset = Option<usize>;

/// What turns one function into another.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Edit {
    pub(in crate::driver::llc) at: SourceOffset,
    pub(super) frame_at: SourceOffset,
    pub(super) old_instructions: usize,
    pub(super) alignment: Option<u64>,
    pub(super) max_alignment: Option<u64>,
    pub(super) has_calls: bool,
    pub(super) adjusts_stack: bool,
    pub(super) registers: Vec<RegisterStep>,
    pub(super) live_ins: Vec<LiveInStep>,
    pub(super) stack: Vec<StackStep>,
    pub(super) constants: Vec<ConstantStep>,
    pub(super) jump_tables: Vec<JumpTableStep>,
    pub(super) blocks: Vec<BlockStep>,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct BlockStep {
    pub at: SourceOffset,
    pub number: u32,
    pub header: Option<String>,
    pub alignment: Option<u64>,
    pub call_frame_size: Option<u32>,
    pub successors: Option<Vec<Edge>>,
    pub live_ins: Option<String>,
    pub guess_successors: bool,
    pub instructions: Vec<InstructionStep>,
}

#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Edge {
    pub block: u32,
    pub weight: Option<u32>,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct InstructionStep {
    pub at: SourceOffset,
    pub old: Option<usize>,
    pub text: Option<String>,
    pub moved: bool,
    pub keeps_memory: bool,
    pub no_merge: bool,
    pub mmra: Option<u32>,
    pub bundled: bool,
}

#[derive(Debug, Serialize)]
pub(super) struct RegisterStep {
    pub at: SourceOffset,
    pub id: u32,
    pub class: &'static str,
    pub preferred: &'static str,
}

#[derive(Debug, Serialize)]
pub(super) struct LiveInStep {
    pub at: SourceOffset,
    pub register: &'static str,
    pub r#virtual: &'static str,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct StackStep {
    pub at: SourceOffset,
    pub id: u32,
    pub size: i64,
    pub alignment: u64,
    pub offset: i64,
    pub fixed: bool,
    pub spill_slot: bool,
    pub removed: bool,
}

#[derive(Debug, Serialize)]
pub(super) struct ConstantStep {
    pub at: SourceOffset,
    pub id: u32,
    pub value: &'static str,
    pub alignment: Option<u64>,
}

#[derive(Debug, Serialize)]
pub(super) struct JumpTableStep {
    pub at: SourceOffset,
    pub id: u32,
    pub blocks: Vec<u32>,
}
