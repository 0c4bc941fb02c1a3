//! llc's command-line flags, and which ones a compile may have.

mod consent;

use std::fmt;

use super::Error;

/// mirkit decides these itself.
const RESERVED: &[&str] = &[
    "o",
    "x",
    "start-after",
    "start-before",
    "stop-after",
    "stop-before",
    "run-pass",
    "passes",
    "enable-new-pm",
    "compile-twice",
    "time-compilations",
];

/// The flags of one compile.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Flags(Vec<Flag>);

/// One flag as it was typed: one word, or two if its value stands apart.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Flag(Vec<String>);

impl Flag {
    fn name(&self) -> &str {
        self.parts().0
    }

    fn parts(&self) -> (&str, Option<&str>) {
        let word = self.0[0].trim_start_matches('-');
        match (word.split_once('='), word.strip_prefix('O')) {
            (Some((name, value)), _) => (name, Some(value)),
            (None, Some(level)) if level.len() == 1 => ("O", Some(level)),
            _ => (word, self.0.get(1).map(String::as_str)),
        }
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&shell_line(&self.0))
    }
}

/// The words as a shell reads them back, with quotes only where they are needed.
pub(crate) fn shell_line(words: &[String]) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=+,./:@".contains(c);
    let quoted = words.iter().map(|word| match shlex::try_quote(word) {
        Ok(quoted) if word.is_empty() || !word.chars().all(is_plain) => quoted.into_owned(),
        _ => word.clone(),
    });
    quoted.collect::<Vec<_>>().join(" ")
}

impl Flags {
    pub(crate) fn new(words: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, Error> {
        let mut flags = Vec::<Flag>::new();
        for word in words.into_iter().map(Into::<String>::into) {
            if word.starts_with('@') || word.contains(char::is_control) {
                return Err(Error::environment(format!(
                    "{word:?} cannot be recorded; give llc's flags themselves, each on one line"
                )));
            }
            match flags.last_mut() {
                _ if word.starts_with('-') && !word.trim_matches('-').is_empty() => {
                    flags.push(Flag(vec![word]));
                }
                Some(flag) if flag.parts().1.is_none() && !word.starts_with('-') => {
                    flag.0.push(word);
                }
                _ => return Err(Error::environment(format!("`{word}` is not a flag of llc"))),
            }
        }
        match flags.iter().find(|flag| RESERVED.contains(&flag.name())) {
            Some(flag) => Err(Error::environment(format!(
                "`{flag}` cannot be among llc's flags: mirkit decides where llc starts, stops and \
                 writes"
            ))),
            None => Ok(Self(flags)),
        }
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|flag| &flag.0).map(String::as_str)
    }

    /// The value of the last flag with that name.
    pub(crate) fn value(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|flag| flag.name() == name)?.parts().1
    }

    /// These flags with `-name=value` in place of any of that name.
    pub(crate) fn with(mut self, name: &str, value: &str) -> Self {
        self.0.retain(|flag| flag.name() != name);
        self.0.push(Flag(vec![format!("-{name}={value}")]));
        self
    }
}

/// As a shell would read them.
impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Flag::to_string).collect::<Vec<_>>().join(" "))
    }
}
