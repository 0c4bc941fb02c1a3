//! Names of every kind. Any text can be a name: one that would not read back is put in quotes.

use super::Printer;
use crate::model::name::{is_name, is_name_byte, is_word, push_quoted};
use crate::model::{BlockRef, IrName, Label, Name, Register, StackRef};
use crate::syntax::parse::{NameContext, mc_symbol_length, odd_stack_name};

fn is_register_name(name: Name) -> bool {
    name.is_simple()
        || !name.is_empty() && name.bytes().all(|byte| is_name_byte(byte) && byte != b'.')
}

fn starts_with_digit(name: &str) -> bool {
    name.as_bytes().first().is_some_and(u8::is_ascii_digit)
}

impl Printer<'_> {
    #[inline(always)]
    pub(super) fn numbered(&mut self, prefix: &str, number: impl itoa::Integer) {
        self.push(prefix);
        self.number(number);
    }

    pub(super) fn quoted_name(&mut self, prefix: &str, name: Name) {
        self.name(prefix, name, false);
    }

    #[inline(always)]
    fn name(&mut self, prefix: &str, name: Name, is_bare: bool) {
        self.push(prefix);
        if is_bare { self.push_name(name) } else { push_quoted(&mut self.out, &name) }
    }

    #[inline(always)]
    pub(super) fn word(&mut self, name: Name, place: NameContext) {
        self.name("", name, place.allows_bare(name));
    }

    pub(super) fn dot_name(&mut self, name: Name) {
        self.name(".", name, is_word(&name));
    }

    pub(super) fn prefixed_name(&mut self, prefix: &str, name: Name) {
        self.name(prefix, name, is_name(&name));
    }

    /// `printLLVMNameWithoutPrefix` also quotes a `$`, although the lexer would take it.
    pub(super) fn llvm_name(&mut self, prefix: &str, name: Name) {
        self.name(prefix, name, is_name(&name) && !starts_with_digit(&name) && !name.contains('$'));
    }

    pub(super) fn ir_name(&mut self, prefix: &str, name: IrName) {
        match name {
            IrName::Named(name) => self.llvm_name(prefix, name),
            IrName::Slot(slot) => self.numbered(prefix, slot),
            IrName::Bad => self.out.extend([prefix, "<badref>"]),
        }
    }

    #[inline(always)]
    pub(super) fn physical(&mut self, name: Name) {
        self.name("$", name, is_register_name(name) && name != "noreg");
    }

    #[inline(always)]
    pub(super) fn register(&mut self, register: Register) {
        match register {
            Register::None => self.push("$noreg"),
            Register::Physical(name) => self.physical(name),
            Register::Virtual(number) => self.numbered("%", number),
            Register::Named(name) => {
                self.name("%", name, is_register_name(name) && !starts_with_digit(&name))
            }
        }
    }

    /// The `.name` after a number. `is_unambiguous` lets an odd name go without quotes.
    pub(super) fn label_suffix(&mut self, label: Option<Label>, is_unambiguous: bool) {
        if let Some(label) = label {
            self.name(
                ".",
                label.name(),
                is_name(&label.name()) || is_unambiguous && label.lacks_quotes(),
            );
        }
    }

    pub(super) fn block_ref(&mut self, block: BlockRef) {
        self.numbered("%bb.", block.number);
        self.label_suffix(block.name, false);
    }

    pub(super) fn stack_ref(&mut self, object: StackRef) {
        self.numbered("%stack.", object.id);
        let is_declared =
            odd_stack_name(self.odd_stack_names, object.id) == object.name.map(Label::name);
        self.label_suffix(object.name, is_declared);
    }

    pub(super) fn mc_symbol(&mut self, label: Label) {
        let name = label.name();
        let reads_back =
            || !name.starts_with('"') && mc_symbol_length(&format!("{name}>")) == Some(name.len());
        self.name("<mcsymbol ", name, is_name(&name) || label.lacks_quotes() && reads_back());
        self.push(">");
    }
}
