//! The command-line flags of llc or of `clang -cc1`, and which ones a compile may have.

mod clang;
mod consent;
mod llc;

use std::fmt;
use std::path::{Path, PathBuf};

use super::{Error, Llc, Tool, shell_line};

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
    "compile-twice",
    "time-compilations",
];

/// The flags that name a file to write, each with whether that is a report.
const SIDE_FILES: &[(&str, bool)] = &[
    ("dependency-file", false),
    ("ftime-trace", true),
    ("opt-record-file", true),
    ("pass-remarks-output", true),
    ("serialize-diagnostic-file", true),
    ("split-dwarf-output", false),
    ("stack-usage-file", false),
    ("stats-file", true),
    ("time-trace-file", true),
];

/// More flags that write files. They are not diverted, since the object or the IR may hold the path.
const OTHER_OUTPUTS: &[&str] = &[
    "coverage-notes-file",
    "dependency-dot",
    "diagnostic-log-file",
    "fmodule-output",
    "header-include-file",
    "index-store-path",
    "info-output-file",
    "module-dependency-dir",
    "save-stats",
    "symbol-graph-dir",
    "time-trace",
];

/// The flags of one compile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Flags {
    tool: Tool,
    list: Vec<Flag>,
}

/// One flag as it was typed: one word, or two if its value stands apart.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Flag(Vec<String>);

/// A file that a compile writes beside its output.
#[derive(Debug)]
pub(super) struct SideFile {
    pub path: PathBuf,
    /// It tells of a run, rather than belonging with the object.
    pub is_report: bool,
}

impl Flag {
    fn name(&self) -> &str {
        self.parts().0
    }

    fn parts(&self) -> (&str, Option<&str>) {
        let word = self.0[0].trim_start_matches('-');
        match (word.split_once('='), word.strip_prefix('O')) {
            (Some((name, value)), _) => (name, Some(value)),
            (None, Some(level)) if level.len() == 1 || level == "fast" => ("O", Some(level)),
            _ => (word, self.0.get(1).map(String::as_str)),
        }
    }

    /// The flag for LLVM itself, if this is clang's `-mllvm`.
    fn forwarded(&self) -> Option<Self> {
        let (name, value) = self.parts();
        value.filter(|_| name == "mllvm").map(|value| Self(vec![value.to_owned()]))
    }

    fn refuse_if_reserved(&self, tool: Tool) -> Result<(), Error> {
        let why = match self.forwarded().as_ref().unwrap_or(self).parts() {
            (name, _) if RESERVED.contains(&name) => {
                format!("mirkit decides where {tool} starts, stops and writes")
            }
            ("enable-new-pm", Some("0" | "false")) => return Ok(()),
            ("enable-new-pm" | "fenable-new-pm-codegen", _) => {
                "mirkit can follow a compile only under the legacy pass manager".to_owned()
            }
            _ => return Ok(()),
        };
        Err(Error::environment(format!("`{self}` cannot be among {tool}'s flags: {why}")))
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&shell_line(&self.0))
    }
}

/// Refuses a word that one line cannot hold, or that stands for the contents of a file.
pub(super) fn demand_recordable(word: &str) -> Result<(), Error> {
    if word.starts_with('@') || word.contains(char::is_control) {
        return Err(Error::environment(format!(
            "{word:?} cannot be recorded; give the flags themselves, each on one line"
        )));
    }
    Ok(())
}

impl Flags {
    /// Splits `words` as `program` does: a flag that needs a value takes the next word, whatever
    /// that looks like.
    pub(crate) fn new(
        words: impl IntoIterator<Item = impl Into<String>>,
        program: &Llc,
    ) -> Result<Self, Error> {
        let (tool, mut list) = (program.kind(), Vec::<Flag>::new());
        let needs_value = |flag: &Flag| match tool {
            Tool::Llc => llc::needs_value(flag.name(), program),
            Tool::Clang => Ok(clang::needs_value(flag.name())),
        };
        for word in words.into_iter().map(Into::<String>::into) {
            if tool == Tool::Llc {
                demand_recordable(&word)?;
            }
            let looks_like_flag = word.starts_with('-') && !word.trim_matches('-').is_empty();
            match list.last_mut() {
                Some(flag)
                    if flag.parts().1.is_none()
                        && (!word.starts_with('-') || needs_value(flag)?) =>
                {
                    flag.0.push(word);
                }
                _ if looks_like_flag => list.push(Flag(vec![word])),
                // A few of clang's take two values.
                Some(flag) if tool == Tool::Clang => flag.0.push(word),
                _ => return Err(Error::environment(format!("`{word}` is not a flag of {tool}"))),
            }
        }
        // It would take the next of mirkit's own.
        if let Some(last) = list.last().filter(|flag| flag.parts().1.is_none())
            && needs_value(last)?
        {
            return Err(Error::environment(format!("`{last}` needs a value")));
        }
        list.iter().try_for_each(|flag| flag.refuse_if_reserved(tool))?;
        Ok(Self { tool, list })
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        self.list.iter().flat_map(|flag| &flag.0).map(String::as_str)
    }

    /// The value of the last flag with that name.
    pub(crate) fn value(&self, name: &str) -> Option<&str> {
        self.list.iter().rfind(|flag| flag.name() == name)?.parts().1
    }

    pub(super) fn is_set(&self, name: &str) -> bool {
        self.list.iter().any(|flag| flag.name() == name)
    }

    /// These flags with LLVM's option `-name=value` in place of any of that name.
    pub(crate) fn with(mut self, name: &str, value: &str) -> Self {
        self.list.retain(|flag| flag.forwarded().as_ref().unwrap_or(flag).name() != name);
        self.and(&format!("-{name}={value}"))
    }

    /// These flags and one more of LLVM's options, which clang takes behind `-mllvm`.
    pub(crate) fn and(mut self, option: &str) -> Self {
        let prefix = (self.tool == Tool::Clang).then_some("-mllvm");
        self.list.push(Flag(prefix.into_iter().chain([option]).map(str::to_owned).collect()));
        self
    }

    pub(super) fn without(mut self, switches: &[&str]) -> Self {
        self.list.retain(|flag| !switches.contains(&&*flag.0[0]));
        self
    }

    /// These flags for a run that is only looked at, and so writes nothing beside its output.
    pub(super) fn without_side_files(self) -> Self {
        self.without_side_files_but(&[])
    }

    pub(super) fn without_side_files_but(mut self, kept: &[&str]) -> Self {
        let writes = |name: &str| {
            (OTHER_OUTPUTS.contains(&name) || SIDE_FILES.iter().any(|it| it.0 == name))
                && !kept.contains(&name)
        };
        self.list.retain(|flag| !writes(flag.forwarded().as_ref().unwrap_or(flag).name()));
        self
    }

    /// These flags for assembly in place of an object.
    pub(super) fn for_assembly(mut self) -> Self {
        self.list.retain(|flag| flag.name() != "split-dwarf-output");
        for flag in &mut self.list {
            match flag.parts() {
                ("filetype", Some("obj")) => flag.0 = vec!["-filetype=asm".to_owned()],
                ("emit-obj", _) => flag.0 = vec!["-S".to_owned()],
                _ => {}
            }
        }
        self
    }

    /// clang's flags for an object in place of assembly.
    pub(super) fn for_object(self) -> Self {
        let mut flags = self.without(&["-S"]);
        flags.list.push(Flag(vec!["-emit-obj".to_owned()]));
        flags
    }

    /// These flags with their side files in `folder`, and where each of those is then.
    pub(super) fn diverted_to(&self, folder: &Path) -> (Self, Vec<(SideFile, PathBuf)>) {
        // The object can hold the path of such remarks.
        let formats = ["pass-remarks-format", "opt-record-format"].map(|name| self.value(name));
        let keeps_reports = formats.contains(&Some("bitstream")) || self.is_set("remarks-section");
        let (mut flags, mut files) = (self.clone(), Vec::new());
        for flag in &mut flags.list {
            let (name, Some(path)) = flag.parts() else { continue };
            let Some(&(name, is_report)) = SIDE_FILES.iter().find(|it| it.0 == name) else {
                continue;
            };
            if matches!(path, "" | "-") || (is_report && keeps_reports) {
                continue;
            }
            let stand_in = folder.join(name);
            files.push((SideFile { path: path.into(), is_report }, stand_in.clone()));
            match &mut flag.0[..] {
                [_, value, ..] => *value = stand_in.display().to_string(),
                [word] => *word = format!("-{name}={}", stand_in.display()),
                [] => {}
            }
        }
        (flags, files)
    }
}

/// As a shell would read them.
impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.list.iter().map(Flag::to_string).collect::<Vec<_>>().join(" "))
    }
}
