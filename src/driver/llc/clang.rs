//! A clang command as a compile.
//!
//! clang's driver is asked which job it would run, and mirkit then runs that `-cc1` job itself.

mod dry_run;
mod jobs;

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Compile, CompileOutput, Error, Flags, Llc, Source, Tool, shell_line};
use crate::model::LlvmVersion;
use crate::support::{files, process};
use dry_run::DryRun;
pub(crate) use dry_run::expand_response_files;
pub(crate) use jobs::{ClangCommand, DriverJob, Jobs, is_clang};

/// What a job has besides its flags.
#[derive(Clone, Debug)]
pub(super) struct Job {
    /// The command that it is of.
    pub words: Vec<String>,
    /// Where it runs, unless that is the current folder.
    pub directory: Option<PathBuf>,
    /// The source's language, as `-x` names it.
    pub language: String,
    /// Where clang would write.
    pub output: Option<PathBuf>,
    /// The program that the command would run on that, such as the linker, and the flag that
    /// would stop it short of that.
    pub follower: Option<(String, &'static str)>,
}

/// The actions of `-cc1` that make machine code.
const GENERATING: [&str; 2] = ["-emit-obj", "-S"];
const NEEDS_LINKER: &str = "with -flto, it is the linker that makes the machine code. Leave the flag \
    out, or link with `-fuse-ld=lld -Wl,--save-temps` and give mirkit the file *.precodegen.bc";
const OFFLOADING: [&str; 3] = ["-aux-triple", "-fcuda-is-device", "-fopenmp-is-target-device"];

impl Compile {
    /// The compile that the command `words` would make. A launcher such as ccache may lead it.
    pub(crate) fn of_clang(words: &[String], timeout: Duration) -> Result<Self, Error> {
        Self::of_clang_in(None, words, timeout)?.ok_or_else(|| {
            cannot_follow(
                &words[0],
                "it makes no machine code; give it a source file, with -c or -S",
            )
        })
    }

    /// The same for a command that runs in `directory`, or `None` if it makes no machine code.
    pub(crate) fn of_clang_in(
        directory: Option<&Path>,
        words: &[String],
        timeout: Duration,
    ) -> Result<Option<Self>, Error> {
        let words = &with_installed_clang(words);
        let jobs = jobs_of(words, directory, timeout)?;
        let Some(index) = compiling_job(&jobs, &words[0])? else { return Ok(None) };
        let mut compile = Self::of_job(&jobs[index], words, directory, timeout)?;
        let is_linked = compile.flags.is_set("emit-obj") && !has(words, &["-c"]);
        let remedy = if is_linked { "-c" } else { "-S in place of any -c" };
        if let (Some(job), Some(next)) = (&mut compile.job, jobs.get(index + 1)) {
            job.follower = Some((file_name(&next[0]), remedy));
        }
        Ok(Some(compile))
    }

    /// `job` is a `-cc1` command that the command `words` would run.
    fn of_job(
        job: &[String],
        words: &[String],
        directory: Option<&Path>,
        timeout: Duration,
    ) -> Result<Self, Error> {
        let [program, _, arguments @ ..] = job else { unreachable!("it has -cc1") };
        let clang = Llc::named(program.as_ref(), Tool::Clang, timeout)?;
        let mut arguments = arguments.to_vec();
        let output = take(&mut arguments, "-o").map(|[path]| PathBuf::from(path));
        let [language, path] = take(&mut arguments, "-x").ok_or_else(|| {
            Error::environment("name the source of a -cc1 command as in `-x c main.c`")
        })?;
        if path == "-" {
            return Err(Error::environment(
                "the source is compiled more than once, so it cannot be standard input; save it \
                 to a file",
            ));
        }
        let flags = Flags::new(arguments, &clang)?;
        let triple = flags.value("triple").map(str::to_owned);
        let source = Source::new(path, Vec::new());
        let directory = directory.map(Path::to_owned);
        let job = Some(Job { words: words.to_vec(), directory, language, output, follower: None });
        Ok(Self { job, ..Self::of_parts(clang, source, flags, triple) })
    }

    /// The source file of a clang command, and the file that it would write.
    pub(crate) fn clang_files(&self) -> Option<(&Path, Option<&Path>)> {
        self.job.as_ref().map(|job| (self.source.name.as_ref(), job.output.as_deref()))
    }

    /// Refuses a clang command whose result is not what its compiler writes.
    pub(crate) fn demand_last_step(&self) -> Result<(), Error> {
        let Some((follower, remedy)) = self.job.as_ref().and_then(|job| job.follower.as_ref())
        else {
            return Ok(());
        };
        Err(Error::environment(format!(
            "this command goes on to run {follower}, which mirkit does not; give it {remedy}, and \
             take that step yourself"
        )))
    }

    /// Writes the entry for `compile_commands.json` that a clang command asks for with `-MJ`.
    pub(crate) fn write_database_entry(&self) -> Result<(), Error> {
        let Some(Job { words, directory, .. }) = &self.job else { return Ok(()) };
        let dry_run = DryRun::new(words, directory.as_deref())?;
        let Some(path) = dry_run.value_of("-MJ") else { return Ok(()) };
        let entry = dry_run.database_entry(self.llc.timeout())?;
        files::replace(&directory.clone().unwrap_or_default().join(&path), entry.as_bytes())
            .map_err(|it| Error::unwritable(path.as_ref(), &it))
    }

    /// Runs clang as far as the IR that its code generator is given. `actions` choose the form.
    pub(super) fn emit_ir(&self, actions: &[&str]) -> Result<CompileOutput, Error> {
        let flags = self.flags.clone().without(&GENERATING);
        let (mut command, scratch) = self.invocation_with(&flags)?;
        command.args(actions);
        scratch.collect(process::run(command, b"", self.llc.timeout())?)
    }
}

/// Whether `words` start with a program rather than with a flag.
pub(crate) fn names_compiler(words: &[String]) -> bool {
    words.first().is_some_and(|word| !word.starts_with(['-', '@']))
}

/// `words` with the newest `clang-N` for a plain `clang` that is not installed.
pub(crate) fn with_installed_clang(words: &[String]) -> Vec<String> {
    let (mut words, is_installed) = (words.to_vec(), |name: &String| which::which(name).is_ok());
    if ["clang", "clang++", "clang-cl"].contains(&&*words[0]) && !is_installed(&words[0]) {
        let mut numbered = LlvmVersion::all().rev().map(|it| format!("{}-{it}", words[0]));
        if let Some(name) = numbered.find(is_installed) {
            words[0] = name;
        }
    }
    words
}

/// Removes the last `flag` from `arguments`, and returns the `N` words behind it.
fn take<const N: usize>(arguments: &mut Vec<String>, flag: &str) -> Option<[String; N]> {
    let at = arguments.windows(N + 1).rposition(|words| words[0] == flag)?;
    arguments.drain(at..=at + N).skip(1).collect::<Vec<_>>().try_into().ok()
}

fn file_name(path: &str) -> String {
    Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn has(job: &[String], flags: &[&str]) -> bool {
    job.iter().any(|word| flags.contains(&&**word))
}

fn is_compiler(job: &[String]) -> bool {
    job.get(1).is_some_and(|word| word == "-cc1")
}

/// The commands that `words` would run.
fn jobs_of(
    words: &[String],
    directory: Option<&Path>,
    timeout: Duration,
) -> Result<Vec<Vec<String>>, Error> {
    if is_compiler(words) {
        return Ok(vec![words.to_vec()]);
    }
    let dry_run = DryRun::new(words, directory)?;
    let listing = match process::run(dry_run.command("-###"), b"", timeout) {
        Ok(output) if output.messages.contains("InstalledDir:") => output.messages,
        Err(process::Error::Failed { tool, messages, .. })
            if messages.contains("InstalledDir:") =>
        {
            let errors: Vec<_> = messages.lines().filter(|it| it.contains("error:")).collect();
            return Err(Error::Failed { tool, messages: errors.join("\n") });
        }
        Ok(_) | Err(process::Error::Failed { .. }) => return Err(not_clang(words)),
        Err(other) => return Err(other.into()),
    };
    Ok(jobs_in(&listing, &dry_run))
}

/// `listing` is what the dry run has printed for `-###`.
fn jobs_in(listing: &str, dry_run: &DryRun<'_>) -> Vec<Vec<String>> {
    let lines = listing.lines().filter(|line| line.starts_with(" \""));
    let mut jobs: Vec<_> = lines.filter_map(shlex::split).collect();
    jobs.iter_mut().for_each(|job| dry_run.restore(job));
    jobs
}

fn not_clang(words: &[String]) -> Error {
    Error::environment(format!(
        "{} is not clang, which this needs; have it write LLVM IR, and give that file before `--` \
         and llc's flags after. For a build system, use -p",
        shell_line(&words[..1])
    ))
}

/// Whether the job leaves its IR to link-time optimisation.
fn is_for_linker(job: &[String]) -> bool {
    has(job, &["-flto=full", "-flto=thin"]) && has(job, &["-emit-llvm-bc", "-emit-llvm"])
}

/// The index of the one job that turns a source into machine code, unless none does.
fn compiling_job(jobs: &[Vec<String>], clang: &str) -> Result<Option<usize>, Error> {
    let compilers: Vec<_> = jobs.iter().enumerate().filter(|(_, job)| is_compiler(job)).collect();
    let any = |flags: &[&str]| compilers.iter().any(|(_, job)| has(job, flags));
    let why = match compilers[..] {
        [(index, job)] if has(job, &GENERATING) => return Ok(Some(index)),
        _ if compilers.iter().any(|(_, job)| is_for_linker(job)) => NEEDS_LINKER,
        _ if !any(&GENERATING) => return Ok(None),
        _ if any(&OFFLOADING) => {
            "an offload build is several compiles. Choose one, with `--offload-host-only`, or with \
             `--offload-device-only` and one --offload-arch"
        }
        _ if compilers
            .iter()
            .any(|(_, job)| job.iter().any(|it| it.starts_with("-save-temps"))) =>
        {
            "-save-temps splits the compile into several; leave it out"
        }
        _ => "it is several compiles; give it one source file, for one architecture",
    };
    Err(cannot_follow(clang, why))
}

fn cannot_follow(clang: &str, why: &'static str) -> Error {
    Error::CannotFollow { tool: file_name(clang), why }
}
