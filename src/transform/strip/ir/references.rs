//! Finding what a machine function, or a piece of IR, refers to.

use rustc_hash::FxHashSet;

use crate::model::ir_index::{IrToken, tokens};
use crate::model::{
    Clause, Function, Instruction, IrName, MemorySource, Metadata, OperandKind, Symbol,
};

/// A top-level name of the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Reference {
    Global(IrName),
    /// A function, with the blocks of its body.
    Body(IrName),
    /// A type, or else a local value, which has the same sigil.
    Type(IrName),
    Comdat(IrName),
    Attributes(IrName),
    Metadata(IrName),
}

/// What the MIR of a function refers to, which can outlive the function.
#[derive(Default)]
pub(crate) struct Mentions(pub(super) FxHashSet<Reference>);

impl Mentions {
    pub(crate) fn of(function: &Function) -> Self {
        Self(in_function(function).into_iter().collect())
    }

    pub(crate) fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }
}

pub(super) fn in_text(text: &str) -> impl Iterator<Item = Reference> {
    let mut in_block_address = false;
    tokens(text).filter_map(move |(token, range)| {
        let spelling = &text[range];
        let reference = match token {
            IrToken::Global if std::mem::take(&mut in_block_address) => Reference::Body,
            IrToken::Global => Reference::Global,
            IrToken::Local => Reference::Type,
            IrToken::Comdat => Reference::Comdat,
            IrToken::Attributes => Reference::Attributes,
            IrToken::Metadata if spelling.as_bytes()[1].is_ascii_digit() => Reference::Metadata,
            _ => {
                in_block_address |= spelling == "blockaddress";
                return None;
            }
        };
        IrName::read(&spelling[1..]).map(reference)
    })
}

pub(super) fn in_function(function: &Function) -> Vec<Reference> {
    let mut found = Vec::new();
    function.instructions().for_each(|id| in_instruction(&function[id], &mut found));
    let keys = function.properties();
    for member in
        keys.members().filter(|member| member.key() != "name" && member.key() != "registers")
    {
        let strings = member.value().strings();
        let references = strings.iter().flat_map(|text| in_text(text.as_str()));
        // Anywhere else, `%` and `$` introduce registers.
        found.extend(references.filter(|reference| {
            member.key() == "constants" || matches!(reference, Reference::Metadata(_))
        }));
    }
    let callees = keys.records("calledGlobals").filter_map(|(entry, _)| entry.text("callee"));
    found.extend(callees.map(|name| Reference::Global(IrName::Named(name))));
    found
}

fn in_instruction(instruction: &Instruction, found: &mut Vec<Reference>) {
    let mut nodes = Vec::new();
    for operand in &instruction.operands {
        match operand.kind {
            OperandKind::Symbol { symbol: Symbol::Global(name), .. } => {
                found.push(Reference::Global(name));
            }
            OperandKind::Symbol { symbol: Symbol::BlockAddress(address), .. } => {
                found.push(Reference::Body(address.function()));
            }
            OperandKind::Metadata(node) => nodes.push(node),
            _ => {}
        }
    }
    for &clause in &instruction.clauses {
        match clause {
            Clause::HeapAllocMarker(node)
            | Clause::PcSections(node)
            | Clause::Mmra(node)
            | Clause::DebugLocation(node) => nodes.push(node),
            Clause::DeactivationSymbol(name) => found.push(Reference::Global(name)),
            _ => {}
        }
    }
    for memory in &instruction.memory {
        nodes.extend(memory.metadata().map(|(_, node)| node));
        match memory.source {
            Some(MemorySource::Global(name) | MemorySource::GlobalCallEntry(name)) => {
                found.push(Reference::Global(name));
            }
            Some(MemorySource::Constant(constant)) => found.extend(in_text(constant.as_str())),
            _ => {}
        }
    }
    for node in nodes {
        match node {
            Metadata::Node(number) => found.push(Reference::Metadata(IrName::Slot(number))),
            Metadata::Inline(node) => found.extend(in_text(node.as_str())),
            Metadata::Address(_) => {}
        }
    }
}

pub(crate) fn globals_named_by(function: &Function) -> impl Iterator<Item = IrName> + use<> {
    in_function(function).into_iter().filter_map(|reference| match reference {
        Reference::Global(name) => Some(name),
        _ => None,
    })
}

pub(crate) fn body_names_metadata(function: &Function) -> bool {
    let mut found = Vec::new();
    function.instructions().for_each(|id| in_instruction(&function[id], &mut found));
    found.iter().any(|reference| matches!(reference, Reference::Metadata(_)))
}

/// Whether some block still stands for a block of the IR.
pub(crate) fn refers_to_own_body(function: &Function) -> bool {
    function.blocks().map(|block| &function[block].header).any(|header| {
        header.name.is_some() || header.ir_block.or(header.ir_block_address_taken).is_some()
    })
}
