//! Names that the target's tables must have.

use super::context::{Context, at, describe};
use super::suggest::Suggestion;
use crate::Diagnostic;
use crate::model::yaml::Member;
use crate::model::{Name, Register, Releases, Span};
use crate::support::diagnostic::quote;
use crate::target::tables::NameKind;

/// A position in which a name stands: the kinds that are allowed there, and the error's wording.
pub(super) struct Role {
    kinds: &'static [NameKind],
    code: &'static str,
    noun: &'static str,
    sigil: &'static str,
}

macro_rules! roles {
    ($($role:ident: $($kind:ident)|+, $code:literal, $noun:literal, $sigil:literal;)*) => {$(
        pub(super) const $role: &Role =
            &Role { kinds: &[$(NameKind::$kind),+], code: $code, noun: $noun, sigil: $sigil };
    )*};
}

roles! {
    OPCODE: Opcode, "unknown_opcode", "opcode", "";
    REGISTER: Register, "unknown_register", "register", "$";
    CLASS: Class | Bank, "unknown_class", "register class or bank", "";
    SUB_REGISTER: SubRegisterIndex, "unknown_sub_register", "sub-register index", "";
    MASK: Mask, "unknown_mask", "register mask", "";
    FIRST_FLAG: DirectFlag | BitmaskFlag, "unknown_target_flag", "target flag", "";
    LATER_FLAG: BitmaskFlag, "unknown_target_flag", "bitmask target flag", "";
    MEMORY_FLAG: MemoryFlag, "unknown_target_flag", "memory operand flag", "";
    TARGET_INDEX: TargetIndex, "unknown_target_index", "target index", "";
    STACK_ID: StackId, "unknown_stack_id", "stack id", "";
}

impl Context<'_> {
    /// Whether the tables are known and lack the name.
    #[inline]
    pub(super) fn lacks(&mut self, role: &Role, name: Name) -> bool {
        let is_no_register = || role.sigil == "$" && name == "noreg";
        role.kinds.iter().all(|&kind| self.has(kind, name) == Some(false)) && !is_no_register()
    }

    /// Reports a name that stands in `within` unless the target may have it, and says which.
    #[inline]
    pub(super) fn check_name(&mut self, role: &Role, name: Name, within: Span) -> bool {
        let is_unknown = self.lacks(role, name);
        if is_unknown {
            self.report_unknown(role, name, within, |_, suggestion| suggestion);
        }
        !is_unknown
    }

    /// `weigh` may make the suggested name less certain.
    pub(super) fn report_unknown(
        &mut self,
        role: &Role,
        name: Name,
        within: Span,
        weigh: impl FnOnce(&mut Self, Suggestion) -> Suggestion,
    ) {
        let (Some(tables), Some(all)) = (self.tables, self.all_tables) else { return };
        let spelling = format!("{}{name}", role.sigil);
        let exact = self.find(within, &spelling);
        let span = exact.unwrap_or(within);
        let missing = format!("{} has no {} {}", tables.name(), role.noun, quote(&spelling));
        let elsewhere = || role.kinds.iter().flat_map(|&kind| all.releases_with(kind, &name));
        let error = match elsewhere().min().zip(elsewhere().max()) {
            Some((first, last)) => {
                let others = describe(Releases::between(first.major(), last.major()));
                Diagnostic::error(role.code, span, format!("{missing} in {}", self.llvm()))
                    .with_help(format!("it is in {others}"))
            }
            None => {
                let candidates = || role.kinds.iter().flat_map(|&kind| tables.names(kind));
                let found = self.suggest_once(role.noun, name, span, candidates);
                let fix = found.zip(exact).map(|(it, span)| weigh(self, it).fix(span, role.sigil));
                Diagnostic::error(role.code, span, missing).with_fix(fix)
            }
        };
        self.report(error.with_label(format!("unknown {}", role.noun)));
    }

    pub(super) fn check_intrinsic(&mut self, name: Name, within: Span) {
        let Some(common) = self.common.filter(|it| it.intrinsic(&name).is_none()) else { return };
        let exact = self.find(within, &format!("@{name}"));
        let span = exact.unwrap_or(within);
        let found =
            self.suggest_once("intrinsic", name, span, || common.names(NameKind::Intrinsic));
        let message = format!("there is no intrinsic {} in {}", quote(&name), self.llvm());
        let fix = found.zip(exact).map(|(it, span)| it.doubtful().fix(span, "@"));
        self.report(Diagnostic::error("unknown_intrinsic", span, message).with_fix(fix));
    }

    /// Checks a value that must be a physical register, and returns its name if it is sound.
    pub(super) fn check_physical(&mut self, member: &Member) -> Option<Name> {
        let (text, span) = (member.value().as_text()?, at(member.value_span()));
        let name = match Register::read(&text) {
            Some(Register::Physical(name)) => name,
            Some(Register::None) if text != "_" => "noreg".into(),
            _ => {
                let found = quote(&text);
                self.error(
                    "bad_value",
                    span,
                    format!("expected a physical register, found {found}"),
                );
                return None;
            }
        };
        // llc reads one token, and a comment may follow it.
        let name = name.split(';').next().map_or(name, |token| token.trim_end().into());
        self.check_name(REGISTER, name, span).then_some(name)
    }
}
