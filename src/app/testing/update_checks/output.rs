//! The functions in llc's output, as FileCheck patterns.

use rustc_hash::FxHashMap;

use super::variables::Variables;
use crate::app::testing::runner::Runner;
use crate::syntax::lit::Pipeline;

/// What differs between tests, and between the releases of LLVM's script.
#[derive(Clone, Copy)]
pub(super) struct Format {
    has_fixed_stack: bool,
    knows_every_flag: bool,
}

impl Format {
    /// That of the script that comes with the pipeline's llc.
    pub(super) fn of(pipeline: &Pipeline, runner: &Runner, has_fixed_stack: bool) -> Self {
        let calls_llc = pipeline.commands.iter().any(|command| command.calls("llc"));
        let is_old = calls_llc && runner.llc().is_ok_and(|llc| llc.version().major() < 22);
        Self { has_fixed_stack, knows_every_flag: !is_old }
    }
}

/// The output that one function's CHECK lines must match.
#[derive(Debug, Default)]
pub(super) struct Printed {
    /// The name as llc spells it, quotes included.
    pub label: String,
    pub fixed_stack: Vec<String>,
    /// Each line keeps its indentation.
    pub body: Vec<String>,
    /// The body with variables for its registers.
    pub checked_body: Vec<String>,
}

impl Printed {
    pub(super) fn has_same_checks(&self, other: &Self) -> bool {
        self.checked_body == other.checked_body && self.fixed_stack == other.fixed_stack
    }
}

/// The functions by name, each with its place in the output.
pub(super) type Functions = FxHashMap<String, (usize, Printed)>;

pub(super) fn functions(output: &str, format: Format) -> Functions {
    let mut functions = Functions::default();
    let lines: Vec<_> = output.lines().collect();
    for document in lines.split(|line| line.starts_with("---") || line.trim_end() == "...") {
        let (mut printed, mut variables) =
            (Printed::default(), Variables::new(format.knows_every_flag));
        let (mut name, mut key) = (None, "");
        for line in document {
            if !line.is_empty() && !line.starts_with(' ') {
                let value;
                (key, value) = line.split_once(':').unwrap_or_default();
                if key == "name" {
                    name = Some(unquoted(value));
                    printed.label = literal(value.trim());
                }
            } else if key == "fixedStack" && format.has_fixed_stack {
                printed.fixed_stack.push(literal(line));
            } else if key == "body" && !(printed.body.is_empty() && line.trim().is_empty()) {
                printed.body.push(literal(line));
            }
        }
        while printed.body.pop_if(|line| line.trim().is_empty()).is_some() {}
        printed.checked_body = printed.body.iter().map(|it| variables.name_registers(it)).collect();
        if let Some(name) = name {
            functions.insert(name, (functions.len(), printed));
        }
    }
    functions
}

/// The value of a `name:` key.
pub(super) fn unquoted(value: &str) -> String {
    let module = crate::parse(format!("name: {}\n", value.trim())).module;
    module.functions().next().map_or(value.trim().to_owned(), |it| it.name().to_string())
}

/// A pattern that matches `text` on every run.
fn literal(text: &str) -> String {
    let escaped = text.replace("{{", r"{{[{][{]}}").replace("[[", r"{{\[\[}}");
    crate::app::testing::runner::replace_addresses(&escaped, "{{[0-9a-f]+}}")
}
