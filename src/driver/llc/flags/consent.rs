//! A checkpoint's flags come from whoever wrote it, so those that could do harm need consent.

use super::{Flag, Flags};
use crate::driver::llc::{Error, Llc};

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

impl Flags {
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

impl Flag {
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
            // llc would take a word behind a switch for its input file.
            Some("" | "[=<value>]") => self.0.len() == 1,
            Some("=<value>") => true,
            Some("=<int>" | "=<uint>" | "=<long>" | "=<ulong>" | "=<number>" | "=<N>") => is_number,
            _ => false,
        };
        has_no_free_text && !name.split('-').any(|word| ACTIVE_WORDS.contains(&word))
    }
}
