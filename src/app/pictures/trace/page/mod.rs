//! A trace as one HTML page. The types here are the data that page.js reads.

mod highlight;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Report, Step};
use crate::driver::llc::{Error, PassInstance, shell_line};
use crate::driver::stages::Outline;
use crate::report::diff::Change;
use highlight::{Line, STYLES, highlight};

type Command = Box<dyn Fn(&PassInstance) -> Vec<String>>;

/// Browsers give up on pages that are much larger.
const MAX_MEGABYTES: usize = 100;

#[derive(Serialize)]
pub(crate) struct Page {
    version: u32,
    title: String,
    compile: String,
    styles: &'static [&'static str],
    passes: Vec<Pass>,
    functions: Vec<History>,
    #[serde(skip)]
    command: Command,
    /// Roughly, of the data.
    #[serde(skip)]
    bytes: usize,
}

#[derive(Serialize)]
struct Pass {
    name: String,
    command: String,
}

#[derive(Default, Serialize)]
struct History {
    name: String,
    /// Each line once, since most outlive many passes.
    lines: Vec<Line>,
    steps: Vec<Diff>,
    #[serde(skip)]
    index_of_line: FxHashMap<String, usize>,
}

#[derive(Serialize)]
struct Diff {
    pass: usize,
    instructions: usize,
    rows: Vec<usize>,
    marks: String,
}

impl Page {
    /// `title` names the input, and `command` gives the words that write the code after a pass.
    pub(crate) fn new(title: String, command: Command) -> Self {
        let (compile, passes, functions) = Default::default();
        Self { version: 1, title, compile, styles: &STYLES, passes, functions, command, bytes: 0 }
    }
}

impl Report for Page {
    fn add(&mut self, step: Step<'_>) -> Result<(), Error> {
        if self.functions.len() <= step.function {
            self.functions.resize_with(step.function + 1, History::default);
        }
        let History { name, lines, steps, index_of_line } = &mut self.functions[step.function];
        step.name.clone_into(name);
        let (mut rows, mut marks) = (Vec::new(), String::new());
        for line in step.diff.lines {
            marks.push(match line.change {
                Change::Removed => '-',
                Change::Added => '+',
                _ => ' ',
            });
            rows.push(*index_of_line.entry(line.text).or_insert_with_key(|text| {
                let line = highlight(text);
                self.bytes += text.len() + r#"[0,""],"#.len() * line.len();
                lines.push(line);
                lines.len() - 1
            }));
        }
        self.bytes += "1000, ".len() * rows.len();
        steps.push(Diff { pass: step.pass.0, instructions: step.instructions[1], rows, marks });
        if self.bytes > MAX_MEGABYTES * 1_000_000 {
            return Err(Error::refused(format!(
                "the page would be over the limit of {MAX_MEGABYTES} MB; narrow it with \
                 --function, or use --format text"
            )));
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, outline: &Outline) -> String {
        let about = [
            Some(self.title.clone()),
            outline.target.as_ref().map(|target| target.triple().to_owned()),
            outline.optimization_level.map(|level| format!("-O{level}")),
            outline.full_release.as_ref().map(|release| format!("LLVM {release}")),
        ];
        self.compile = Vec::from_iter(about.into_iter().flatten()).join(" · ");
        for pass in &outline.passes {
            let words = if pass.has_argument { (self.command)(&pass.id) } else { Vec::new() };
            self.passes.push(Pass { command: shell_line(&words), name: pass.id.to_string() });
        }
        let data = serde_json::to_string(&self).expect("a page is plain data");
        // The data goes in last, and without a `<`, so nothing in it is a placeholder or a tag.
        include_str!("page.html")
            .replace("{{style}}", include_str!("page.css"))
            .replace("{{script}}", include_str!("page.js"))
            .replace("{{data}}", &data.replace('<', "\\u003c"))
    }
}
