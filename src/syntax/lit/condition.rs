//! The conditions of `%if`, `REQUIRES:`, `UNSUPPORTED:` and `XFAIL:`.

use super::SyntaxError;

/// The state of one level of parentheses.
#[derive(Clone, Copy)]
struct Level {
    /// Whether an earlier side of `||` held.
    any: bool,
    /// Whether every side of the current run of `&&` has held.
    all: bool,
    negate_next: bool,
}

impl Level {
    const EMPTY: Self = Self { any: false, all: true, negate_next: false };

    fn take(&mut self, operand: bool) {
        self.all &= operand != std::mem::take(&mut self.negate_next);
    }

    fn value(self) -> bool {
        self.any || self.all
    }
}

/// Evaluates features joined by `!`, `&&`, `||` and parentheses.
pub(crate) fn holds(condition: &str, has: &dyn Fn(&str) -> bool) -> Result<bool, SyntaxError> {
    let malformed = || SyntaxError::MalformedCondition(condition.trim().to_owned());
    let spaced = ["(", ")", "!", "&&", "||"]
        .iter()
        .fold(condition.to_owned(), |text, mark| text.replace(mark, &format!(" {mark} ")));
    let (mut level, mut outer, mut wants_operand) = (Level::EMPTY, Vec::new(), true);
    for token in spaced.split_whitespace() {
        match (token, wants_operand) {
            ("!", true) => level.negate_next ^= true,
            ("(", true) => outer.push(std::mem::replace(&mut level, Level::EMPTY)),
            (")", false) => {
                let inner = std::mem::replace(&mut level, outer.pop().ok_or_else(malformed)?);
                level.take(inner.value());
            }
            ("&&", false) => {}
            ("||", false) => level = Level { any: level.value(), ..Level::EMPTY },
            (feature, true) if feature.chars().all(is_feature_character) => {
                level.take(feature == "true" || has(feature));
            }
            _ => return Err(malformed()),
        }
        wants_operand = matches!(token, "!" | "(" | "&&" | "||");
    }
    if wants_operand || !outer.is_empty() { Err(malformed()) } else { Ok(level.value()) }
}

fn is_feature_character(character: char) -> bool {
    character.is_alphanumeric() || "-+=._".contains(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn and_binds_tighter_than_or() {
        let holds = |condition| holds(condition, &|feature| feature == "yes").ok();
        assert_eq!(holds("yes || no && no"), Some(true));
        assert_eq!(holds("(yes || no) && no"), Some(false));
        assert_eq!(holds("!(no||!yes)&&true"), Some(true));
        for malformed in ["", "yes no", "(yes", "yes)", "yes &&", "target={{.*}}"] {
            assert_eq!(holds(malformed), None, "{malformed}");
        }
    }
}
