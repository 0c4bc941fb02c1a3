//! The test for a miscompile that has no MIR to start from, such as one by instruction selection.
//!
//! The function is extracted with the IR that it needs. `llvm-reduce` then shrinks it, for as long
//! as `mirkit validate` still finds the pass guilty.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::driver::llc::{Error, Llc, shell_line};
use crate::model::{Function, Ir, Module};
use crate::support::process;
use crate::transform::strip::retain_functions;

/// `llvm-reduce` is ended after this long, and its best so far is the test.
const REDUCTION_TIME: Duration = Duration::from_secs(120);

/// A pass that miscompiles a function in a compile by llc.
pub(crate) struct IrFault<'a> {
    pub llc: &'a Llc,
    pub function: &'a str,
    /// The options of `mirkit validate` that name the pass, and any others but `--function`.
    pub options: Vec<String>,
    pub flags: Vec<String>,
}

impl IrFault<'_> {
    /// A small test made of the module `ir`, unless the function alone does not show the fault.
    /// Its RUN line fails for as long as the pass is wrong.
    pub(crate) fn test(&self, ir: &str) -> Result<Option<String>, Error> {
        let folder = tempfile::tempdir()?;
        let [script, input, output] =
            ["test.sh", "input.ll", "reduced.ll"].map(|it| folder.path().join(it));
        let extracted = self.extract(ir);
        let mirkit = shell_line(&[process::own_program()?.display().to_string()]);
        let llc = shell_line(&[self.llc.path().display().to_string()]);
        fs::write(
            &script,
            format!(
                "LLC={llc} {mirkit} {}\ntest $? = 1\n",
                self.arguments("\"$1\"", str::to_owned)
            ),
        )?;
        fs::write(&input, &extracted)?;
        if !self.shows(&script, &input)? {
            return Ok(None);
        }
        if let Ok(reducer) = self.llc.tool("llvm-reduce") {
            let mut command = Command::new(reducer);
            command.args(["--test=/bin/sh", "--test-arg"]).arg(&script);
            command.arg("--output").args([&output, &input]);
            // After a failure or Ctrl-C, what it has written is still a test.
            drop(process::run(command, b"", REDUCTION_TIME));
        }
        let reduced = fs::read_to_string(&output).ok().filter(|it| it.contains("define"));
        let text = reduced.unwrap_or(extracted);
        let lines = text
            .lines()
            .skip_while(|it| it.starts_with("; ModuleID") || it.starts_with("source_filename"));
        let run = self.arguments("%s", |words| words.replace('%', "%%"));
        Ok(Some(lines.fold(format!("; RUN: mirkit {run}\n"), |test, line| test + line + "\n")))
    }

    fn extract(&self, ir: &str) -> String {
        let mut module = Module::new();
        module.set_ir(Some(Ir::new(ir)));
        module.add_function(Function::new(self.function));
        retain_functions(&mut module, |_| true);
        module.ir().map(Ir::text).unwrap_or_default()
    }

    /// mirkit's arguments for a shell, with all but `file` passed through `escape`.
    fn arguments(&self, file: &str, escape: fn(&str) -> String) -> String {
        let start = ["validate", "--function", self.function].map(String::from);
        let [options, flags] =
            [&[&start[..], &self.options].concat(), &self.flags].map(|it| escape(&shell_line(it)));
        format!("{options} {file} -- {flags}")
    }

    fn shows(&self, script: &Path, file: &Path) -> Result<bool, Error> {
        let mut command = Command::new("/bin/sh");
        command.args([script, file]);
        match process::run(command, b"", self.llc.timeout()) {
            Err(process::Error::Failed { .. }) => Ok(false),
            ending => Ok(ending.map(|_| true)?),
        }
    }
}
