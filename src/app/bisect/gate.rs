//! What `-opt-bisect-limit` prints: the runs of passes that can be skipped.

const PREFIX: &str = "BISECT: running pass (";

/// One run of a pass on one piece of code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct PassRun {
    /// The least limit under which it runs.
    pub number: usize,
    /// Its name for `-passes` or `-run-pass`, or else its title.
    pub pass: String,
    /// `None` for a pass on the module, or on several functions.
    pub function: Option<String>,
    /// It is under the legacy pass manager, which only the code generator still uses.
    pub is_back_end: bool,
}

/// LLVM's option that skips every run after the one with that number.
pub(super) const LIMIT: &str = "opt-bisect-limit";
/// The limit that skips nothing, and so lists every run.
pub(super) const NO_LIMIT: &str = "-1";

pub(super) fn is_listing(line: &[u8]) -> bool {
    line.starts_with(b"BISECT: ")
}

pub(super) fn read(messages: &str) -> Vec<PassRun> {
    let mut runs = Vec::<PassRun>::new();
    for line in messages.lines().rev() {
        let Some((number, rest)) = line.strip_prefix(PREFIX).and_then(|it| it.split_once(") "))
        else {
            continue;
        };
        let start = rest.find(" on function (").or_else(|| rest.rfind(" on "));
        let (Ok(number), Some(start)) = (number.parse(), start) else { continue };
        let (pass, subject) = (&rest[..start], &rest[start + " on ".len()..]);
        let (function, is_back_end) = match subject {
            // The code generator's loop passes name nothing, and run ahead of their function's others.
            "loop" => (runs.last().and_then(|next| next.function.as_deref()), true),
            _ if subject.starts_with("module (") => (None, true),
            _ => match subject.split_once("function (") {
                Some((_, name)) => (name.strip_suffix(')'), true),
                None => (function_in(subject), false),
            },
        };
        let function = function.map(str::to_owned);
        runs.push(PassRun { number, pass: pass.to_owned(), function, is_back_end });
    }
    runs.reverse();
    runs
}

/// The new pass manager writes `f`, `(f)`, `(f, g)`, `loop %l in function f` or `[module]`.
fn function_in(subject: &str) -> Option<&str> {
    let name = subject.split_once(" in function ").map_or(subject, |it| it.1);
    let name = name.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(name);
    (!name.contains([' ', '['])).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_run_has_its_pass_and_function() {
        let runs = read(
            "BISECT: running pass (1) globalopt on [module]\n\
             BISECT: running pass (2) inline on (f, g)\n\
             BISECT: running pass (3) inline on (f)\n\
             a.c:1:1: warning: unused\n\
             BISECT: running pass (4) licm on loop %<unnamed loop> in function g\n\
             BISECT: running pass (5) machine-cp on function (f)\n\
             BISECT: running pass (6) Loop Strength Reduction on loop\n\
             BISECT: running pass (7) Expand memcmp() to load/stores on function (g)\n\
             BISECT: NOT running pass (8) machine-cp on function (g)\n",
        );
        let runs = runs.iter().map(|it| (&*it.pass, it.function.as_deref(), it.is_back_end));
        let expected = [
            ("globalopt", None, false),
            ("inline", None, false),
            ("inline", Some("f"), false),
            ("licm", Some("g"), false),
            ("machine-cp", Some("f"), true),
            ("Loop Strength Reduction", Some("g"), true),
            ("Expand memcmp() to load/stores", Some("g"), true),
        ];
        assert_eq!(Vec::from_iter(runs), expected);
    }
}
