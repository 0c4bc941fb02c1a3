//! Names with wildcards.

/// What each `*` of `pattern` stands for in `name`. Earlier ones take as much as they can.
fn captures<'a>(pattern: &str, name: &'a str) -> Option<Vec<&'a str>> {
    let mut literals = pattern.split('*');
    let mut rest = name.strip_prefix(literals.next()?)?;
    let Some(last) = literals.next_back() else { return rest.is_empty().then(Vec::new) };
    rest = rest.strip_suffix(last)?;
    let mut captured = Vec::new();
    for literal in literals.rev() {
        let (before, after) = rest.rsplit_once(literal)?;
        captured.push(after);
        rest = before;
    }
    captured.push(rest);
    captured.reverse();
    Some(captured)
}

/// Whether `name` fits one of the patterns, which spaces separate.
pub(super) fn matches(patterns: &str, name: &str) -> bool {
    patterns.split(' ').any(|pattern| captures(pattern, name).is_some())
}

/// `new`, with each `*` replaced by what the same `*` of `old` stands for in `name`.
pub(super) fn rewrite(old: &str, new: &str, name: &str) -> Option<String> {
    let captured = captures(old, name)?.into_iter().chain(std::iter::repeat(""));
    Some(new.split('*').zip(captured).flat_map(|(literal, capture)| [literal, capture]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_carry_over_in_order() {
        assert_eq!(rewrite("*_UNDEF_*", "*_*_UNDEF", "ABS_Z_UNDEF_S").unwrap(), "ABS_Z_S_UNDEF");
        assert_eq!(rewrite("RETQ", "RET64", "RETQ").unwrap(), "RET64");
        assert_eq!(rewrite("RETQ", "RET64", "RETQ2"), None);
        assert_eq!(rewrite("AB*BA", "*", "ABA"), None);
        assert!(matches("A* *Z", "XYZ") && !matches("A* *Z", "ZA"));
    }
}
