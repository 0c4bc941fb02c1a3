//! A checkpoint's flags come from whoever wrote it, so those that could do harm need consent.

use super::{Flag, Flags, llc};
use crate::driver::llc::{Error, Llc, Tool};

/// A flag with one of these words in its name writes a file or starts a viewer, even with no value.
const ACTIVE_WORDS: &[&str] =
    &["changed", "dags", "dot", "dump", "save", "trace", "view", "viewbfi"];

/// The flags whose values add up when they are repeated.
const ACCUMULATING: &[&str] =
    &["I", "filter-print-funcs", "load", "mattr", "print-after", "print-before", "target-feature"];

impl Flags {
    /// These recorded flags and the `given` ones, which may repeat them but not contradict them.
    pub(crate) fn merged(&self, given: &Self) -> Result<Self, Error> {
        let mut merged = self.clone();
        for flag in given.list.iter().filter(|flag| !self.has(flag)) {
            if let Some(recorded) = self.list.iter().rfind(|other| other.contradicts(flag)) {
                return Err(Error::refused(format!(
                    "`{flag}` contradicts the checkpoint, which was made with `{recorded}`"
                )));
            }
            merged.list.push(flag.clone());
        }
        Ok(merged)
    }

    /// Refuses a recorded flag that could load code or use a file, unless it is `given` again.
    pub(crate) fn demand_consent(&self, given: &Self, program: &Llc) -> Result<(), Error> {
        let mut list = Vec::new();
        for flag in self.list.iter().filter(|flag| !given.has(flag)) {
            let is_harmless = match (self.tool, flag.forwarded()) {
                (Tool::Llc, _) => flag.is_inert(program)?,
                (Tool::Clang, Some(inner)) => flag.0.len() == 2 && inner.is_inert(program)?,
                (Tool::Clang, None) => flag.is_descriptive_for_clang(),
            };
            list.extend((!is_harmless).then(|| flag.clone()));
        }
        if list.is_empty() {
            return Ok(());
        }
        let (tool, doubtful) = (self.tool, Self { tool: self.tool, list });
        Err(Error::refused(format!(
            "the checkpoint asks for `{doubtful}`, which may make {tool} load code or use other \
             files. If you trust it, consent by adding: -- {doubtful}"
        )))
    }

    fn has(&self, flag: &Flag) -> bool {
        self.list.iter().any(|own| own.spelt_out() == flag.spelt_out())
    }
}

impl Flag {
    /// Its name and values, whether `=` or a space parts them.
    fn spelt_out(&self) -> Vec<&str> {
        let first = Some(self.0[0].trim_start_matches('-')).into_iter();
        first
            .flat_map(|word| word.splitn(2, '='))
            .chain(self.0[1..].iter().map(|it| &**it))
            .collect()
    }

    fn contradicts(&self, other: &Self) -> bool {
        if let (Some(own), Some(other)) = (self.forwarded(), other.forwarded()) {
            return own.contradicts(&other);
        }
        let [own_items, other_items] =
            [self, other].map(|it| it.parts().1.unwrap_or("").split(','));
        let mut removed_and_added = own_items.flat_map(|own| {
            other_items.clone().flat_map(move |other| [(own, other), (other, own)])
        });
        let is_opposed = removed_and_added.any(|(removed, added)| {
            removed.strip_prefix('-') == Some(added.trim_start_matches('+'))
        });
        self.name() == other.name() && (is_opposed || !ACCUMULATING.contains(&self.name()))
    }

    /// Whether this option of LLVM's is known, or shown by its help, to neither read nor write.
    fn is_inert(&self, program: &Llc) -> Result<bool, Error> {
        let (name, value) = self.parts();
        if llc::DESCRIPTIVE.contains(&name) {
            return Ok(value.is_some());
        }
        let is_number = value.is_some_and(|value| value.parse::<f64>().is_ok());
        let has_no_free_text = match llc::usage(name, program.help()?) {
            // llc would take a word behind a switch for its input file.
            Some("" | "[=<value>]") => self.0.len() == 1,
            Some("=<value>") => value.is_some(),
            Some("=<int>" | "=<uint>" | "=<long>" | "=<ulong>" | "=<number>" | "=<N>") => is_number,
            _ => false,
        };
        Ok(has_no_free_text && !name.split('-').any(|word| ACTIVE_WORDS.contains(&word)))
    }
}
