//! IR text as words, without spacing, comments, or the fields of a node that are at their default.

use crate::model::Name;
use crate::model::ir_index::tokens;
use crate::model::name::{push_quoted, unquote};
use crate::support::sort;

pub(super) struct Words<'a>(pub Vec<&'a str>);

/// The values that mean the same as leaving a field of debug info out.
const DEFAULTS: [&str; 6] = ["0", "false", "null", "\"\"", "DIFlagZero", "NoDebug"];

impl<'a> Words<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let (mut words, mut end) = (Vec::new(), 0);
        for (_, range) in tokens(text) {
            // The tokeniser skips `*` and `|` along with spacing and comments.
            let skipped = text[end..range.start].lines().filter_map(|line| line.split(';').next());
            words.extend(
                skipped.flat_map(|it| it.matches(|c: char| !c.is_whitespace() && c != ',')),
            );
            end = range.end;
            words.push(unescaped(&text[range]));
        }
        let skipped = text[end..].split(';').next().unwrap_or_default();
        words.extend(skipped.matches(|c: char| !c.is_whitespace() && c != ','));
        Self(words)
    }

    /// As [`of`](Self::of), with the fields of a node such as `!DILocation(line: 1)` in order.
    pub(super) fn of_node(text: &'a str) -> Self {
        let Self(words) = Self::of(text);
        let first_field = words.iter().position(|word| word.ends_with(':'));
        let Some(first) =
            first_field.filter(|&at| at > 0 && words[at - 1] == "(" && words.last() == Some(&")"))
        else {
            return Self(words);
        };
        let mut fields = fields(&words[first..words.len() - 1]);
        // These two are true unless they are written, and zero is a value like any other.
        let is_kept = |name| {
            matches!(
                name,
                "isDefinition:"
                    | "splitDebugInlining:"
                    | "value:"
                    | "count:"
                    | "lowerBound:"
                    | "dwarfAddressSpace:"
            )
        };
        fields.retain(
            |field| !matches!(field, [name, value] if DEFAULTS.contains(value) && !is_kept(name)),
        );
        sort::ascending(&mut fields);
        Self([&words[..first], &fields.concat(), &[")"]].concat())
    }

    pub(super) fn is_distinct(&self) -> bool {
        self.0.first() == Some(&"distinct")
    }

    /// The words that say which node this is. Of a function or a compile unit, which llc rewrites
    /// and which lead to all other debug info, those are its name and place.
    pub(super) fn identifying(&self) -> Vec<&'a str> {
        let kind =
            self.0.iter().take(2).find(|it| matches!(**it, "!DISubprogram" | "!DICompileUnit"));
        let Some(kind) = kind else { return self.0.clone() };
        let is_identifying =
            |it: &&[&str]| matches!(it[0], "name:" | "linkageName:" | "line:" | "file:");
        std::iter::once(*kind)
            .chain(self.0.windows(2).filter(is_identifying).flatten().copied())
            .collect()
    }

    pub(super) fn joined(&self) -> String {
        self.0.join(" ")
    }
}

/// Splits at each `name:` that is not inside a nested node.
fn fields<'w, 'a>(words: &'w [&'a str]) -> Vec<&'w [&'a str]> {
    let mut depth = 0;
    let continues = |previous: &&str, word: &&str| {
        depth += i64::from(*previous == "(") - i64::from(*previous == ")");
        depth > 0 || !word.ends_with(':')
    };
    words.chunk_by(continues).collect()
}

/// One spelling for a string with escapes, of which `\\` and `\5C` are the same.
fn unescaped(word: &str) -> &str {
    if !word.contains('\\') || !word.starts_with('"') || !word.ends_with('"') {
        return word;
    }
    let mut respelt = String::new();
    push_quoted(&mut respelt, &unquote(word));
    Name::from(respelt).as_str()
}
