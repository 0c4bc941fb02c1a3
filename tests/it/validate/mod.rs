//! `validate`: the faults that it finds, the rewrites that it lets pass, and the command.

mod command;
mod compile;
mod faults;
mod llc;
mod properties;
mod runs;
mod targets;

use mirkit::model::{LlvmVersion, Module};
use mirkit::target::Target;
use mirkit::target::machine::Machine;
use mirkit::target::tables::TableSet;
use mirkit::verify::validate::{Validator, Verdict};

/// A function, and the pass that is said to have edited it.
struct Case {
    triple: &'static str,
    pass: Option<&'static str>,
    text: String,
}

/// Pieces of text, each with what replaces it.
type Edits<'a> = &'a [(&'a str, &'a str)];

impl Case {
    /// Every function has a spill slot of eight bytes.
    fn new(triple: &'static str, pass: &'static str, body: &str) -> Self {
        let indent = |line: &str| if line.starts_with("bb.") { "  " } else { "    " };
        let lines = body.lines().map(str::trim).map(|line| format!("{}{line}\n", indent(line)));
        let head = "name: f\nstack:\n  - { id: 0, type: spill-slot, size: 8, alignment: 8 }\n";
        let text = format!("{head}body: |\n  bb.0:\n{}", lines.collect::<String>());
        Self { triple, pass: Some(pass).filter(|it| !it.is_empty()), text }
    }

    fn with_keys(self, keys: &str) -> Self {
        Self { text: self.text.replace("body: |", &format!("{keys}\nbody: |")), ..self }
    }

    #[track_caller]
    fn edited(&self, edits: Edits<'_>) -> String {
        edits.iter().fold(self.text.clone(), |text, (old, new)| {
            let [old, new] = [old, new].map(|it| it.replace('\n', "\n    "));
            assert!(text.contains(&old), "there is no `{old}` in\n{text}");
            text.replace(&old, &new)
        })
    }

    #[track_caller]
    fn verdict(&self, edits: Edits<'_>) -> Verdict {
        let set = TableSet::built_in();
        let machine = machine(&set, self.triple);
        judge(&Validator::new(&machine), &self.text, &self.edited(edits), self.pass)
    }

    /// Asserts how the verdict starts.
    #[track_caller]
    fn says(&self, edits: Edits<'_>, start: &str) -> &Self {
        let verdict = self.verdict(edits).to_string();
        assert!(verdict.starts_with(start), "{edits:?}: {verdict}");
        self
    }

    #[track_caller]
    fn allows(&self, edits: Edits<'_>) -> &Self {
        self.says(edits, "no difference found")
    }

    #[track_caller]
    fn refuses(&self, edits: Edits<'_>, message: &str) -> &Self {
        self.says(edits, &format!("different: {message}"))
    }

    #[track_caller]
    fn doubts(&self, edits: Edits<'_>, code: &str) -> &Self {
        let verdict = self.verdict(edits);
        assert!(
            matches!(&verdict, Verdict::CannotTell(it) if it.reason.code() == code),
            "{edits:?}: {verdict}"
        );
        self
    }
}

fn machine<'t>(set: &'t TableSet, triple: &str) -> Machine<'t> {
    Machine::new(set, &Target::new(triple), LlvmVersion::new(22).unwrap()).unwrap()
}

#[track_caller]
fn module(text: &str) -> Module {
    let parsed = mirkit::parse(text);
    assert_eq!(parsed.errors, [], "{text}");
    parsed.module
}

#[track_caller]
fn judge(validator: &Validator<'_>, before: &str, after: &str, pass: Option<&str>) -> Verdict {
    let modules = [module(before), module(after)];
    let [before, after] = modules.each_ref().map(|it| it.functions().next().unwrap());
    validator.validate_paths(before, after, pass).unwrap()
}
