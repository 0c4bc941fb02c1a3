//! Virtual registers across a function: their classes and types.

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{Context, at};
use super::declarations::check_ids;
use super::keys::{filled, is_filled};
use super::names;
use super::scope::Scope;
use crate::Diagnostic;
use crate::model::name::{is_name_byte, names};
use crate::model::yaml::{Map, Member};
use crate::model::{Declarations, Instruction, Name, Register, RegisterOperand, Releases, Span};
use crate::support::diagnostic::quote;
use crate::target::tables::NameKind;

/// What has been seen of one register: the first place of each thing.
#[derive(Clone, Default)]
struct RegisterSpans {
    mention: Span,
    class: Option<Span>,
    /// Its class or bank is unknown to the target, which has been reported.
    has_bad_class: bool,
    is_generic: bool,
    ty: Option<Span>,
    def: Option<Span>,
}

pub(super) struct VirtualRegisters<'a> {
    declarations: &'a Declarations,
    /// In the order of the declarations, and then of `undeclared`.
    facts: Vec<Option<(Register, RegisterSpans)>>,
    /// The positions of the registers that only keys mention.
    undeclared: FxHashMap<Register, usize>,
    /// The classes that are known to be fine for a virtual register.
    allocatable: FxHashSet<Name>,
}

impl<'a> VirtualRegisters<'a> {
    /// Starts with what `registers:` and `liveins:` say.
    pub(super) fn declared(cx: &mut Context, scope: &'a Scope) -> Self {
        let entries = |key| scope.function.properties().records(key).map(|(entry, _)| entry);
        let count = scope.declarations.iter().len();
        let mut registers = Self {
            declarations: scope.declarations,
            facts: vec![None; count],
            undeclared: FxHashMap::default(),
            allocatable: FxHashSet::default(),
        };
        check_ids(cx, "%", entries("registers"));
        entries("registers").for_each(|entry| registers.declare(cx, entry));
        for member in entries("liveins").filter_map(|entry| filled(entry, "virtual-reg")) {
            if !registers.mention_in_key(member) {
                cx.error("bad_value", at(member.value_span()), "expected a virtual register");
            }
        }
        registers
    }

    fn declare(&mut self, cx: &mut Context, entry: &Map) {
        let [id, class, assigned, origin, preferred] = entry.members_named(names![
            "id",
            "class",
            "assigned-phys",
            "split-from",
            "preferred-register"
        ]);
        let (Some(id), Some(member)) = (id.and_then(|it| it.value().as_int()), class) else {
            return;
        };
        let (register, span) = (Register::Virtual(id), at(member.value_span()));
        if let Some(class) =
            member.value().as_text().filter(|_| self.get(register, span).class.is_none())
        {
            self.set_class(cx, register, class, span);
        }
        assigned.filter(is_filled).and_then(|assigned| cx.check_physical(assigned));
        if let Some(origin) = origin.filter(is_filled)
            && (!self.mention_in_key(origin) || entry.register("split-from") == Some(register))
        {
            cx.error("bad_value", at(origin.value_span()), "expected another virtual register");
        }
        let Some(preferred) = preferred.filter(is_filled) else { return };
        if self.get(register, span).is_generic {
            let message = "only a register with a class can have a preferred register";
            cx.error("bad_register", at(preferred.value_span()), message);
        } else if !self.mention_in_key(preferred) {
            cx.check_physical(preferred);
        }
    }

    /// Notes the value of a key if it is a virtual register, and says whether it is.
    fn mention_in_key(&mut self, member: &Member) -> bool {
        let register = member.value().as_text().and_then(|text| Register::read(&text));
        register
            .filter(|it| it.is_virtual())
            .map(|it| self.get(it, at(member.value_span())))
            .is_some()
    }

    #[inline]
    fn get(&mut self, register: Register, mention: Span) -> &mut RegisterSpans {
        let position = self.declarations.position(register).unwrap_or_else(|| {
            *self.undeclared.entry(register).or_insert_with(|| {
                self.facts.push(None);
                self.facts.len() - 1
            })
        });
        &mut self.facts[position]
            .get_or_insert_with(|| {
                (register, RegisterSpans { mention, ..RegisterSpans::default() })
            })
            .1
    }

    fn set_class(&mut self, cx: &mut Context, register: Register, class: Name, within: Span) {
        let declared = self.declarations.get(register).and_then(|it| it.class);
        let known = declared.zip(self.get(register, within).class);
        if known.is_some_and(|(known, _)| known == class) {
            return;
        }
        let colon = cx.slice(within).bytes().position(|byte| byte == b':').unwrap_or(0);
        let within = within.skip(colon);
        if known.is_none() && declared == Some(class) && self.allocatable.contains(&class) {
            self.get(register, within).class = Some(within);
        } else if class != "_" && !cx.check_name(names::CLASS, class, within) {
            self.get(register, within).has_bad_class = true;
        } else if let Some((known, first)) = known {
            let message =
                format!("`{register}` is already {}, not {}", quote(&known), quote(&class));
            let error = Diagnostic::error("conflicting_class", cx.narrow(within, &class), message);
            cx.report(error.with_related(cx.narrow(first, &known), "first given here"));
        } else if declared == Some(class) {
            let is_generic = class == "_" || cx.has(NameKind::Class, class) == Some(false);
            let facts = self.get(register, within);
            (facts.class, facts.is_generic) = (Some(within), is_generic);
            if !is_generic {
                self.check_allocatable(cx, class, within);
            }
        }
    }

    fn check_allocatable(&mut self, cx: &mut Context, class: Name, within: Span) {
        let may_be_used = |llvm| {
            let Some(tables) = cx.tables.and_then(|tables| tables.at(llvm)) else {
                return cx.tables.is_none();
            };
            tables.class(&class).map_or(tables.has(NameKind::Bank, &class), |it| it.allocatable)
        };
        if !cx.must_be(Releases::since(16)) || cx.versions().rev().any(may_be_used) {
            self.allocatable.insert(class);
        } else {
            let message = format!(
                "the class `{class}` is not allocatable, so no virtual register can have it"
            );
            cx.error("unallocatable_class", cx.narrow(within, &class), message);
        }
    }

    pub(super) fn visit(&mut self, cx: &mut Context, instruction: &Instruction) {
        for operand in &instruction.operands {
            if let Some(register) = operand.as_register().filter(|it| it.register.is_virtual()) {
                self.visit_operand(cx, register, at(operand.span()));
            }
        }
    }

    fn visit_operand(&mut self, cx: &mut Context, operand: &RegisterOperand, span: Span) {
        let register = operand.register;
        if let Some(class) = operand.class {
            self.set_class(cx, register, class, span);
        }
        let declared = self.declarations.get(register).unwrap_or_default();
        let facts = self.get(register, span);
        match (operand.ty(), declared.ty.zip(facts.ty)) {
            (Some(_), None) => facts.ty = Some(span),
            (Some(ty), Some((known, first)))
                if ty != known && !cx.may_be(super::context::SINCE_23) =>
            {
                let message = format!("`{register}` already has the type `{known}`, not `{ty}`");
                let error = Diagnostic::error("conflicting_type", span, message);
                cx.report(error.with_related(first, "first given here"));
            }
            // A def with another class has been reported as that.
            (None, _)
                if operand.is_def()
                    && facts.is_generic
                    && operand.class.is_none_or(|it| declared.class == Some(it)) =>
            {
                let message = format!("the def of the generic register `{register}` needs a type");
                let error = Diagnostic::error("missing_type", span, message);
                cx.report(error.with_help("write one after it, such as `(s32)`"));
            }
            _ => {}
        }
        if operand.is_def() {
            facts.def.get_or_insert(span);
        }
    }

    pub(super) fn finish(self, cx: &mut Context, scope: &Scope) {
        let unparsed: FxHashSet<_> =
            scope.bad_lines.iter().flat_map(|line| registers_in(line)).collect();
        let may_lack_defs = scope.bad_lines.iter().any(|line| has_garbled_def(line));
        let is_in_doubt = |register, facts: &RegisterSpans| {
            unparsed.contains(register) || may_lack_defs && facts.def.is_none()
        };
        let has_all_classes = !scope.is_damaged("registers") && !scope.is_damaged("body");
        for (register, facts) in
            self.facts.iter().flatten().filter(|(it, facts)| !is_in_doubt(it, facts))
        {
            if facts.class.is_none() && !facts.has_bad_class && has_all_classes {
                let message = format!("`{register}` has no class or bank");
                let error =
                    Diagnostic::error("missing_class", facts.def.unwrap_or(facts.mention), message);
                cx.report(match facts.def {
                    Some(_) => error.with_help(
                        "write one after a colon, or list the register under `registers:`",
                    ),
                    None => error.with_help("nothing defines it either"),
                });
            }
        }
    }
}

/// The virtual registers that a line names, as far as can be told without parsing it.
fn registers_in(line: &str) -> impl Iterator<Item = Register> {
    line.match_indices('%').filter_map(|(at, _)| {
        let rest = line[at + 1..].bytes();
        let length = match rest.clone().take_while(u8::is_ascii_digit).count() {
            0 => rest.take_while(|&byte| is_name_byte(byte) && byte != b'.').count(),
            digits => digits,
        };
        Register::read(&line[at..=at + length])
    })
}

/// Whether a line has a def that is too garbled to tell which register it is.
fn has_garbled_def(line: &str) -> bool {
    let is_garbled = |defs: &str| !defs.contains('$') && registers_in(defs).next().is_none();
    line.split_once('=').is_some_and(|(defs, _)| is_garbled(defs))
}
