//! Memory operands.

use super::Printer;
use crate::model::{Keyword, MemoryOperand, MemorySize, MemorySource};

impl Printer<'_> {
    pub(super) fn memory_operand(&mut self, memory: &MemoryOperand) {
        self.push("(");
        self.flags(memory.flags);
        for &flag in &memory.target_flags {
            self.quoted_name("", flag);
            self.push(" ");
        }
        self.out.extend([memory.access.keyword(), " "]);
        if let Some(scope) = memory.sync_scope {
            self.quoted_name("syncscope(", scope);
            self.push(") ");
        }
        let orderings =
            memory.atomic.into_iter().flat_map(|atomic| [Some(atomic.ordering), atomic.failure]);
        orderings.flatten().for_each(|ordering| self.out.extend([ordering.keyword(), " "]));
        match memory.size {
            MemorySize::Type(ty) => {
                self.push("(");
                self.ty(ty);
                self.push(")");
            }
            MemorySize::Bytes(bytes) => self.number(bytes),
            MemorySize::Unknown => self.push("unknown-size"),
        }
        if let Some(source) = memory.source {
            self.out.extend([" ", memory.access.preposition(), " "]);
            self.memory_source(source);
        }
        self.offset(memory.offset);
        if let Some(align) = memory.align {
            self.numbered(", align ", align);
        }
        if let Some(align) = memory.base_align {
            self.numbered(", basealign ", align);
        }
        for (key, node) in memory.metadata() {
            self.out.extend([", ", key, " "]);
            self.metadata(node);
        }
        if let Some(space) = memory.address_space {
            self.numbered(", addrspace ", space);
        }
        self.push(")");
    }

    fn memory_source(&mut self, source: MemorySource) {
        match source {
            MemorySource::Value(value) => self.ir_name("%ir.", value),
            MemorySource::Global(global) => self.ir_name("@", global),
            MemorySource::Constant(constant) => self.out.extend(["`", constant.as_str(), "`"]),
            MemorySource::Stack => self.push("stack"),
            MemorySource::Got => self.push("got"),
            MemorySource::JumpTable => self.push("jump-table"),
            MemorySource::ConstantPool => self.push("constant-pool"),
            MemorySource::StackObject(object) => self.stack_ref(object),
            MemorySource::FixedStackObject(id) => self.numbered("%fixed-stack.", id),
            MemorySource::GlobalCallEntry(global) => self.ir_name("call-entry @", global),
            MemorySource::ExternalCallEntry(name) => self.llvm_name("call-entry &", name),
            MemorySource::Custom(name) => self.quoted_name("custom ", name),
            MemorySource::UnknownAddress => self.push("unknown-address"),
        }
    }
}
