//! Typed access to the stack frame and its objects.

use super::flags::keywords;
use super::properties::numbered;
use super::yaml::{Map, Value};
use super::{BlockRef, Function, Keyword, Name, Register, Span, StackRef};

/// The contents of `frameInfo:`, with llc's defaults for what is left out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the undocumented fields are the keys of the same names")]
#[non_exhaustive]
pub struct FrameInfo {
    pub is_frame_address_taken: bool,
    pub is_return_address_taken: bool,
    pub has_stack_map: bool,
    pub has_patch_point: bool,
    pub stack_size: u64,
    pub offset_adjustment: i64,
    pub max_alignment: u64,
    pub adjusts_stack: bool,
    pub has_calls: bool,
    pub stack_protector: Option<StackRef>,
    pub function_context: Option<StackRef>,
    /// `None` until it has been computed.
    pub max_call_frame_size: Option<u32>,
    pub cv_bytes_of_callee_saved_registers: u32,
    pub has_opaque_sp_adjustment: bool,
    pub has_va_start: bool,
    pub has_must_tail_in_var_arg_func: bool,
    pub has_tail_call: bool,
    pub is_callee_saved_info_valid: bool,
    pub local_frame_size: u64,
    /// `savePoint`, whether it is a string or, as from LLVM 22, a list.
    pub save_points: Vec<BlockRef>,
    /// `restorePoint`, likewise.
    pub restore_points: Vec<BlockRef>,
}

keywords! {
    /// The `type` of a stack object.
    pub enum StackObjectKind {
        Default = "default",
        SpillSlot = "spill-slot",
        VariableSized = "variable-sized",
    }
}

/// An entry of `stack:` or `fixedStack:`, with llc's defaults for what is left out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the undocumented fields are the keys of the same names")]
#[non_exhaustive]
pub struct StackObject {
    pub id: u32,
    /// The name of its `alloca`.
    pub name: Option<Name>,
    pub kind: StackObjectKind,
    pub offset: i64,
    pub size: u64,
    pub alignment: u64,
    /// Its `stack-id`, or `None` for the default stack.
    pub stack_id: Option<Name>,
    pub is_immutable: bool,
    pub is_aliased: bool,
    pub callee_saved_register: Option<Register>,
    pub callee_saved_restored: bool,
    pub local_offset: Option<i64>,
    /// The source variables that live in it. llc runs several together, as in `'!6!9'`.
    pub debug_variables: Vec<DebugVariable>,
    /// Where it was parsed from.
    pub span: Option<Span>,
}

/// A source variable in a stack object, as three metadata nodes in text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DebugVariable {
    /// `debug-info-variable`
    pub variable: Name,
    /// `debug-info-expression`
    pub expression: Name,
    /// `debug-info-location`
    pub location: Name,
}

impl Function {
    /// The contents of `frameInfo:`.
    pub fn frame_info(&self) -> FrameInfo {
        let absent = Map::default();
        let frame = self.properties.get("frameInfo").and_then(Value::as_map).unwrap_or(&absent);
        let flag = |key| frame.bool(key) == Some(true);
        let object =
            |key| numbered(&frame.text(key)?, "%stack.").map(|(id, name)| StackRef { id, name });
        let points = |key| {
            let listed = frame.records(key).filter_map(|(entry, _)| entry.get("point"));
            frame.get(key).into_iter().chain(listed).filter_map(Value::as_block).collect()
        };
        FrameInfo {
            is_frame_address_taken: flag("isFrameAddressTaken"),
            is_return_address_taken: flag("isReturnAddressTaken"),
            has_stack_map: flag("hasStackMap"),
            has_patch_point: flag("hasPatchPoint"),
            stack_size: frame.int("stackSize").unwrap_or(0),
            offset_adjustment: frame.int("offsetAdjustment").unwrap_or(0),
            max_alignment: frame.int("maxAlignment").unwrap_or(0),
            adjusts_stack: flag("adjustsStack"),
            has_calls: flag("hasCalls"),
            stack_protector: object("stackProtector"),
            function_context: object("functionContext"),
            max_call_frame_size: frame.int("maxCallFrameSize").filter(|&size| size != u32::MAX),
            cv_bytes_of_callee_saved_registers: frame
                .int("cvBytesOfCalleeSavedRegisters")
                .unwrap_or(0),
            has_opaque_sp_adjustment: flag("hasOpaqueSPAdjustment"),
            has_va_start: flag("hasVAStart"),
            has_must_tail_in_var_arg_func: flag("hasMustTailInVarArgFunc"),
            has_tail_call: flag("hasTailCall"),
            is_callee_saved_info_valid: flag("isCalleeSavedInfoValid"),
            local_frame_size: frame.int("localFrameSize").unwrap_or(0),
            save_points: points("savePoint"),
            restore_points: points("restorePoint"),
        }
    }

    /// The entries of `stack:`.
    pub fn stack_objects(&self) -> impl Iterator<Item = StackObject> {
        self.properties.records("stack").filter_map(stack_object)
    }

    /// The entries of `fixedStack:`.
    pub fn fixed_stack_objects(&self) -> impl Iterator<Item = StackObject> {
        self.properties.records("fixedStack").filter_map(stack_object)
    }

    /// Adds an object to `stack:`, with an id above all others. A variable-sized one has no size.
    pub fn add_stack_object(
        &mut self,
        kind: StackObjectKind,
        size: u64,
        alignment: u64,
    ) -> StackRef {
        let ids = self.properties.records("stack").filter_map(|(entry, _)| entry.int::<u32>("id"));
        let id = ids.max().map_or(0, |highest| highest.saturating_add(1));
        let keys = [
            Some(("id", id.into())),
            (kind != StackObjectKind::Default).then(|| ("type", kind.keyword().into())),
            (kind != StackObjectKind::VariableSized).then(|| ("size", size.into())),
            Some(("alignment", alignment.into())),
        ];
        self.push_record("stack", keys.into_iter().flatten());
        StackRef::new(id)
    }
}

fn stack_object((entry, span): (&Map, Option<Span>)) -> Option<StackObject> {
    let kind = entry.text("type").and_then(|kind| StackObjectKind::from_keyword(&kind));
    let nodes = |key| split_nodes(entry.text(key).map_or("", Name::as_str));
    let variables = nodes("debug-info-variable").zip(nodes("debug-info-expression"));
    Some(StackObject {
        id: entry.int("id")?,
        name: entry.text("name"),
        kind: kind.unwrap_or(StackObjectKind::Default),
        offset: entry.int("offset").unwrap_or(0),
        size: entry.int("size").unwrap_or(0),
        alignment: entry.int("alignment").unwrap_or(1),
        stack_id: entry.text("stack-id").filter(|&id| id != "default"),
        is_immutable: entry.bool("isImmutable") == Some(true),
        is_aliased: entry.bool("isAliased") == Some(true),
        callee_saved_register: entry.register("callee-saved-register"),
        callee_saved_restored: entry.bool("callee-saved-restored") != Some(false),
        local_offset: entry.int("local-offset"),
        debug_variables: (variables.zip(nodes("debug-info-location")))
            .map(|((variable, expression), location)| DebugVariable {
                variable,
                expression,
                location,
            })
            .collect(),
        span,
    })
}

/// The nodes that `printStackObjectDbgInfo` wrote into one string with nothing between them.
pub(crate) fn split_nodes(mut text: &str) -> impl Iterator<Item = Name> {
    std::iter::from_fn(move || {
        let mut depth = 0;
        let next = text.char_indices().skip(1).find(|&(_, c)| {
            depth += i64::from(c == '(') - i64::from(c == ')');
            depth == 0 && matches!(c, '!' | '<')
        });
        let (node, rest) = text.split_at(next.map_or(text.len(), |(at, _)| at));
        text = rest;
        (!node.is_empty()).then(|| node.into())
    })
}
