//! Writing the stub as LLVM IR.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::{FUNCLET_PERSONALITY, Locals, Stub};
use crate::model::name::{is_name, push_quoted};

impl Stub<'_> {
    pub(super) fn pointer(&self, space: u32) -> String {
        match self.release.major() {
            ..15 => format!("i8{}*", in_space(space)),
            _ => format!("ptr{}", in_space(space)),
        }
    }

    /// `order` has the machine functions.
    pub(super) fn text(&self, order: &[&str]) -> String {
        let mut ir = "\n\n".to_owned();
        let unnamed = self.unnamed_globals.keys().last().into_iter().flat_map(|&last| 0..=last);
        let unnamed =
            unnamed.map(|slot| (slot.to_string(), *self.unnamed_globals.get(&slot).unwrap_or(&0)));
        let named = self.globals.iter().filter(|(name, _)| {
            !self.functions.contains_key(*name) && !self.callees.contains(*name)
        });
        for (name, space) in unnamed.chain(named.map(|(name, &space)| (spelt(name), space))) {
            _ = writeln!(ir, "@{name} = external{} global i8", in_space(space));
        }
        for name in self.callees.iter().filter(|name| !self.functions.contains_key(*name)) {
            _ = writeln!(ir, "declare void @{}()", spelt(name));
        }
        let listed: BTreeSet<_> = order.iter().collect();
        for name in order.iter().chain(self.functions.keys().filter(|it| !listed.contains(it))) {
            self.write_function(name, &self.functions[name], &mut ir);
        }
        self.debug_info.write(&mut ir);
        ir
    }

    fn write_function(&self, name: &str, locals: &Locals, ir: &mut String) {
        let attachment = locals.subprogram.map(|node| format!(" !dbg !{node}")).unwrap_or_default();
        let function = |name: &str| match self.release.major() {
            ..15 => format!("void ()* @{name}"),
            _ => format!("ptr @{name}"),
        };
        let attributes = [
            locals.has_frame_pointer.then(|| r#" "frame-pointer"="all""#.to_owned()),
            locals.has_funclets.then(|| format!(" personality {}", function(FUNCLET_PERSONALITY))),
        ];
        let attributes: String = attributes.into_iter().flatten().collect();
        _ = writeln!(ir, "\ndefine void @{}(){attributes}{attachment} {{", spelt(name));
        let somewhere = |ty: &str| {
            if self.release.major() < 15 { format!("{ty}* null") } else { "ptr null".to_owned() }
        };
        let (on_stack, space) = (self.pointer(self.stack_space), in_space(self.stack_space));
        let space = if space.is_empty() { space } else { format!(",{space}") };
        for (name, size) in &locals.allocas {
            let (name, size) = (spelt(name), size.map_or("undef".to_owned(), |it| it.to_string()));
            _ = writeln!(ir, "  %{name} = alloca i8, i64 {size}{space}");
            _ = writeln!(ir, "  store volatile {on_stack} %{name}, {}", somewhere(&on_stack));
        }
        for (name, &space) in
            locals.values.iter().filter(|(it, _)| !locals.allocas.contains_key(*it))
        {
            let ty = self.pointer(space);
            _ = writeln!(ir, "  %{} = load volatile {ty}, {}", spelt(name), somewhere(&ty));
        }
        for block in &locals.addressed {
            let (ty, address) =
                (self.pointer(0), format!("blockaddress(@{}, %{})", spelt(name), spelt(block)));
            _ = writeln!(ir, "  store volatile {ty} {address}, {}", somewhere(&ty));
        }
        ir.push_str("  unreachable\n");
        for name in &locals.blocks {
            _ = writeln!(ir, "{}:\n  unreachable", spelt(name));
        }
        ir.push_str("}\n");
    }
}

/// A name as IR spells it after a sigil.
pub(super) fn spelt(name: &str) -> String {
    let mut text = String::new();
    match is_name(name) && !name.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        true => text.push_str(name),
        false => push_quoted(&mut text, name),
    }
    text
}

fn in_space(space: u32) -> String {
    if space == 0 { String::new() } else { format!(" addrspace({space})") }
}
