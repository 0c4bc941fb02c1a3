//! llc's command-line flags: which ones a compile may have, and which need the user's consent.

use std::fmt;

use super::{Error, Llc};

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

/// These only describe the code to be made, whatever their value.
const DESCRIPTIVE: &[&str] = &[
    "O",
    "code-model",
    "filetype",
    "filter-print-funcs",
    "march",
    "mattr",
    "mcpu",
    "mtriple",
    "mtune",
    "pass-remarks",
    "pass-remarks-analysis",
    "pass-remarks-missed",
    "print-after",
    "print-before",
    "regalloc",
    "relocation-model",
    "split-dwarf-file",
    "target-abi",
    "trap-func",
    "vector-library",
];

/// A flag with one of these words in its name writes a file or starts a viewer, even with no value.
const ACTIVE_WORDS: &[&str] =
    &["changed", "dags", "dot", "dump", "save", "trace", "view", "viewbfi"];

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

    /// Whether `help`, which is llc's `--help-hidden`, shows that it neither reads nor writes.
    fn is_inert(&self, help: &str) -> bool {
        let name = self.name();
        let mut usages = help.lines().filter_map(|line| line.split_whitespace().next());
        let takes = usages.find_map(|usage| {
            let rest = usage.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)?;
            (rest.is_empty() || rest.starts_with(['=', '['])).then_some(rest)
        });
        let is_number = self.parts().1.is_some_and(|value| value.parse::<f64>().is_ok());
        let has_no_free_text = match takes {
            Some("" | "=<value>" | "[=<value>]") => true,
            Some("=<int>" | "=<uint>" | "=<long>" | "=<ulong>" | "=<number>" | "=<N>") => is_number,
            _ => false,
        };
        has_no_free_text && !name.split('-').any(|word| ACTIVE_WORDS.contains(&word))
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

    /// These recorded flags and the `given` ones, which may repeat them but not contradict them.
    pub(crate) fn merged(&self, given: &Self) -> Result<Self, Error> {
        let mut merged = self.clone();
        for flag in given.0.iter().filter(|flag| !self.has(flag)) {
            if let Some(recorded) = self.0.iter().rfind(|other| other.name() == flag.name()) {
                return Err(Error::refused(format!(
                    "`{flag}` contradicts the checkpoint, which was made with `{recorded}`"
                )));
            }
            merged.0.push(flag.clone());
        }
        Ok(merged)
    }

    /// Refuses a recorded flag that could load code or write a file, unless it is `given` again.
    pub(crate) fn demand_consent(&self, given: &Self, llc: &Llc) -> Result<(), Error> {
        let is_settled = |flag: &&Flag| DESCRIPTIVE.contains(&flag.name()) || given.has(flag);
        let mut doubtful: Vec<_> = self.0.iter().filter(|flag| !is_settled(flag)).collect();
        if !doubtful.is_empty() {
            let help = llc.run(["--help-hidden"], b"")?.bytes;
            let help = String::from_utf8_lossy(&help);
            doubtful.retain(|flag| !flag.is_inert(&help));
        }
        if doubtful.is_empty() {
            return Ok(());
        }
        let doubtful = Self(doubtful.into_iter().cloned().collect());
        Err(Error::refused(format!(
            "the checkpoint asks for `{doubtful}`, which may make llc load code or use other \
             files. If you trust it, consent by adding: -- {doubtful}"
        )))
    }

    fn has(&self, flag: &Flag) -> bool {
        self.0.iter().any(|own| own.parts() == flag.parts())
    }
}

/// As a shell would read them.
impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Flag::to_string).collect::<Vec<_>>().join(" "))
    }
}
