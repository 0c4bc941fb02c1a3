//! The judge: llc compiles the instances, and a driver runs them natively or under qemu-user.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use mirkit::model::LlvmVersion;
use regex_lite::Regex;
use tempfile::TempDir;

use crate::Result;
use crate::instance::Stage;
use crate::interpreter::Trial;
use crate::recording::Obstacle;
use crate::registers::record;
use crate::targets::Target;
use crate::values::State;

pub struct Processor {
    target: &'static Target,
    llvm: LlvmVersion,
    is_verbose: bool,
    folder: TempDir,
    /// Finds the function, or else the line, in llc's complaint.
    culprit: Regex,
}

/// The states after each run of a trial.
pub type Ends = std::result::Result<Vec<State>, Obstacle>;

/// The functions of one executable, numbered as the trials are.
struct Build<'a> {
    trials: &'a [Trial],
    obstacles: Vec<Option<Obstacle>>,
    objects: Vec<PathBuf>,
}

impl Processor {
    pub fn new(target: &'static Target, llvm: LlvmVersion, is_verbose: bool) -> Result<Self> {
        let culprit = Regex::new(r"(?:function:? +'?@?|function ')f(\d+)|\.mir:(\d+):")?;
        Ok(Self { target, llvm, is_verbose, folder: TempDir::new()?, culprit })
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Gives the program's complaint if it fails.
    fn attempt(&self, command: &mut Command) -> Result<Option<String>> {
        let output =
            command.current_dir(self.folder.path()).env("LLVM_DISABLE_SYMBOLIZATION", "1").output();
        let output = output.map_err(|error| format!("cannot run {command:?}: {error}"))?;
        let complaint =
            || format!("{}\n{}", String::from_utf8_lossy(&output.stderr), output.status);
        Ok((!output.status.success()).then(complaint))
    }

    fn require(&self, command: &mut Command) -> Result<()> {
        self.attempt(command)?.map_or(Ok(()), |it| Err(format!("{command:?} failed: {it}").into()))
    }

    pub fn run_all(&self, trials: &[Trial]) -> Result<Vec<Ends>> {
        if trials.is_empty() {
            return Ok(Vec::new());
        }
        let mut build = Build { trials, obstacles: vec![None; trials.len()], objects: Vec::new() };
        for stage in [Stage::Allocated, Stage::Selected, Stage::Generic, Stage::Ir] {
            let numbers =
                Vec::from_iter((0..trials.len()).filter(|&it| trials[it].instance.stage == stage));
            self.compile(&mut build, stage, &numbers)?;
        }
        self.link(&build)?;

        let mut records = Vec::new();
        for (number, trial) in
            trials.iter().enumerate().filter(|it| build.obstacles[it.0].is_none())
        {
            for state in &trial.states {
                records.extend_from_slice(&(number as u64).to_le_bytes());
                records.extend_from_slice(&state[record::FUNCTION + 8..]);
            }
        }
        let ends = self.run(&records)?;
        let mut ends = ends.chunks(record::SIZE).map(State::from);
        let of_trial = |(trial, obstacle): (&Trial, Option<Obstacle>)| match obstacle {
            Some(obstacle) => Err(obstacle),
            None => Ok(ends.by_ref().take(trial.states.len()).collect()),
        };
        Ok(trials.iter().zip(build.obstacles).map(of_trial).collect())
    }

    /// llc stops at the first function that it refuses. If it does not say which, the batch is halved.
    fn compile(&self, build: &mut Build<'_>, stage: Stage, numbers: &[usize]) -> Result<()> {
        if numbers.is_empty() {
            return Ok(());
        }
        let spell = |&number: &usize| match (&build.trials[number].instance, format!("f{number}")) {
            (instance, name) if stage == Stage::Ir => {
                instance.ir.replace("@f(", &format!("@{name}("))
            }
            (instance, name) => instance.function(self.target, &name),
        };
        let text = String::from_iter(numbers.iter().map(spell));
        let (file, start): (_, &[_]) = match stage {
            Stage::Allocated => ("batch.mir", &["-start-before=postrapseudos"]),
            Stage::Selected => ("batch.mir", &["-start-before=finalize-isel"]),
            Stage::Generic => {
                ("batch.mir", &["-global-isel", "-global-isel-abort=1", "-start-before=legalizer"])
            }
            Stage::Ir => ("batch.ll", &["-global-isel=0", "-fast-isel=0"]),
        };
        fs::write(self.file(file), &text)?;
        let mut llc = Command::new(format!("llc-{}", self.llvm.major()));
        llc.args(["-mtriple", self.target.triple, "-mattr", self.target.features]);
        llc.args(["-O0", file]).args(start);
        let Some(complaint) = self.attempt(&mut llc)? else {
            return self.assemble(build, numbers);
        };
        let blamed = self.culprit.captures(&complaint).and_then(|it| match it.get(1) {
            Some(number) => numbers.binary_search(&number.as_str().parse().ok()?).ok(),
            None => text
                .lines()
                .take(it[2].parse().ok()?)
                .filter(|&it| it == "---")
                .count()
                .checked_sub(1),
        });
        let Some(at) = blamed.or((numbers.len() == 1).then_some(0)) else {
            let (first, second) = numbers.split_at(numbers.len() / 2);
            self.compile(build, stage, first)?;
            return self.compile(build, stage, second);
        };
        if self.is_verbose {
            let reason = complaint
                .lines()
                .find(|it| it.contains("rror") || it.contains("ERROR") || it.starts_with("***"));
            eprintln!(
                "{}: {}",
                build.trials[numbers[at]].instance.instruction,
                reason.unwrap_or("llc crashes")
            );
        }
        build.obstacles[numbers[at]] = Some(Obstacle::Llc);
        let (first, second) = (&numbers[..at], &numbers[at + 1..]);
        self.compile(build, stage, first)?;
        // Refusals come in runs, and llc reads a whole batch before it compiles any of it.
        let (near, far) = second.split_at(second.len().min(32));
        self.compile(build, stage, near)?;
        self.compile(build, stage, far)
    }

    /// llc would encode an immediate that is out of range by cutting it. The assembler refuses it.
    fn assemble(&self, build: &mut Build<'_>, numbers: &[usize]) -> Result<()> {
        let object = self.file(&format!("{}.o", numbers[0]));
        let mut assembler = self.assembler("batch.s");
        if let Some(complaint) = self.attempt(assembler.arg("-o").arg(&object))? {
            let text = fs::read_to_string(self.file("batch.s"))?;
            let mut lines = Vec::from_iter(text.lines());
            for error in complaint.lines().filter(|it| it.contains(": error: ")) {
                let line: usize = error.split(':').nth(1).ok_or(error)?.parse()?;
                let label =
                    |it: &&str| it.strip_prefix('f')?.split_once(':')?.0.parse::<usize>().ok();
                build.obstacles[lines[..line].iter().rev().find_map(label).ok_or(error)?] =
                    Some(Obstacle::Assembler);
                lines[line - 1] = "";
            }
            fs::write(self.file("batch.s"), lines.join("\n") + "\n")?;
            self.require(&mut assembler)?;
        }
        build.objects.push(object);
        Ok(())
    }

    fn assembler(&self, source: &str) -> Command {
        let mut command = Command::new(format!("llvm-mc-{}", self.llvm.major()));
        command.args([
            "-filetype=obj",
            "-triple",
            self.target.triple,
            "-mattr",
            self.target.features,
            source,
        ]);
        command
    }

    fn link(&self, build: &Build<'_>) -> Result<()> {
        use record::*;
        let word = self.target.pointer_bytes;
        let constants = [
            ("WORD", word),
            ("FUNCTION", FUNCTION),
            ("SIGNAL", SIGNAL),
            ("FLAGS", FLAGS),
            ("INTEGERS", INTEGERS),
            ("VECTORS", VECTORS),
            ("SIZE", SIZE),
        ];
        let mut source =
            String::from_iter(constants.map(|(name, value)| format!(".equ {name}, {value}\n")));
        source += self.target.driver;
        source += ".section .record, \"aw\"\nrecord: .zero SIZE\n.data\n.balign 8\nfunctions:\n";
        for (number, obstacle) in build.obstacles.iter().enumerate() {
            source += &if obstacle.is_none() {
                format!(".{word}byte f{number}\n")
            } else {
                format!(".zero {word}\n")
            };
        }
        fs::write(self.file("driver.s"), source)?;
        self.require(self.assembler("driver.s").args(["-o", "driver.o"]))?;

        let mut linker = Command::new(format!("ld.lld-{}", LlvmVersion::NEWEST.major()));
        linker.args(["-o", "driver", "--error-limit=0", "driver.o"]).args(&build.objects);
        linker.arg(format!("--section-start=.record={ADDRESS:#x}"));
        let Some(complaint) = self.attempt(&mut linker)? else { return Ok(()) };
        // A library call jumps into data, so the instance counts as one that cannot run.
        let missing = complaint.lines().filter_map(|it| it.split_once("undefined symbol: "));
        self.require(linker.args(missing.map(|it| format!("--defsym={}={ADDRESS:#x}", it.1))))
    }

    fn run(&self, records: &[u8]) -> Result<Vec<u8>> {
        fs::write(self.file("starts"), records)?;
        let mut driver = Command::new("timeout");
        driver.arg("120").args(self.target.emulator).arg("./driver");
        self.require(
            driver.stdin(File::open(self.file("starts"))?).stdout(File::create(self.file("ends"))?),
        )?;
        let ends = fs::read(self.file("ends"))?;
        if ends.len() == records.len() {
            Ok(ends)
        } else {
            Err("the driver has stopped early".into())
        }
    }
}
