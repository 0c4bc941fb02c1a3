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

/// Evaluates features joined by `!`, `&&`, `||` and parentheses. `has` gets each as it is written,
/// with any `{{regex}}` in it.
pub(crate) fn holds(condition: &str, has: &dyn Fn(&str) -> bool) -> Result<bool, SyntaxError> {
    let malformed = || SyntaxError::MalformedCondition(condition.trim().to_owned());
    let mut rest = condition.trim_start();
    let (mut level, mut outer, mut wants_operand) = (Level::EMPTY, Vec::new(), true);
    while !rest.is_empty() {
        let mark = ["(", ")", "!", "&&", "||"].into_iter().find(|mark| rest.starts_with(mark));
        let token = mark.unwrap_or_else(|| leading_feature(rest));
        rest = rest[token.len()..].trim_start();
        match (token, wants_operand) {
            ("!", true) => level.negate_next ^= true,
            ("(", true) => outer.push(std::mem::replace(&mut level, Level::EMPTY)),
            (")", false) => {
                let inner = std::mem::replace(&mut level, outer.pop().ok_or_else(malformed)?);
                level.take(inner.value());
            }
            ("&&", false) => {}
            ("||", false) => level = Level { any: level.value(), ..Level::EMPTY },
            (feature, true) if mark.is_none() && !feature.is_empty() => {
                level.take(feature == "true" || has(feature));
            }
            _ => return Err(malformed()),
        }
        wants_operand = matches!(token, "!" | "(" | "&&" | "||");
    }
    if wants_operand || !outer.is_empty() { Err(malformed()) } else { Ok(level.value()) }
}

fn leading_feature(text: &str) -> &str {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c));
        match rest.strip_prefix("{{").and_then(|regex| regex.split_once("}}")) {
            Some((_, after)) => rest = after,
            None => return &text[..text.len() - rest.len()],
        }
    }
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
        for malformed in ["", "yes no", "(yes", "yes)", "yes &&", "target={{.*", "*"] {
            assert_eq!(holds(malformed), None, "{malformed}");
        }
    }

    #[test]
    fn a_regex_is_part_of_its_feature() {
        let feature = "target={{(a||b) !}}-{{.*}}";
        assert_eq!(holds(&format!("(no||{feature})"), &|it| it == feature), Ok(true));
    }
}
