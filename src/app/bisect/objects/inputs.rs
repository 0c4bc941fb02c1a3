//! The compiles that a search may replace the objects of.

use std::path::{self, Path, PathBuf};
use std::{env, fs};

use rustc_hash::FxHashSet;

use super::unit::{Named, Unit};
use crate::app::bisect::folder::Folder;
use crate::app::bisect::{Observer, Options};
use crate::driver::llc::{Compile, Error, Llc, Source, with_installed_clang};
use crate::driver::project::{Entry, Project, Skip};
use crate::report::verdict::RunCommand;
use crate::support::batches;

const SOURCES: [&str; 14] =
    ["c", "i", "m", "cl", "cc", "cpp", "cxx", "c++", "C", "ii", "mm", "cu", "hip", "ll"];

const LTO_ADVICE: &str = "with -flto the linker makes the machine code. Build without that flag, \
    and search again if the test still fails. If it does not, link with `-fuse-ld=lld \
    -Wl,--save-temps`, and search the file *.precodegen.bc as one compile by llc, with a test that \
    links its object";

pub(super) fn of_project(
    project: &Project,
    options: &Options<'_>,
    observer: &dyn Observer,
) -> Result<Vec<Unit>, Error> {
    let unusable = project.skipped.iter().filter(|it| it.1 != Skip::NoCode);
    let mut left_out = Vec::from_iter(unusable.map(|(it, why)| format!("{}: {why}", it.name)));
    // A target that the test does not build may lack its generated sources.
    let is_built = |it: &&Entry| it.file.exists() || object_of(it).exists();
    let entries = Vec::from_iter(project.entries.iter().filter(is_built));
    let units = batches::map(entries.len(), |at| of_entry(entries[at], options));
    let mut usable = Vec::new();
    for (entry, unit) in entries.iter().zip(units) {
        match unit {
            Ok(unit) => usable.extend(unit),
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(why) => left_out.push(format!("{}: {why}", entry.name)),
        }
    }
    if let Some(first) = left_out.first() {
        let count = left_out.len();
        observer.warn(&format!("{count} of the compiles stay as built, such as {first}"));
    }
    // A database that is appended to may list an object's earlier source too.
    let mut objects = FxHashSet::default();
    usable.reverse();
    usable.retain(|it| objects.insert(it.object.clone()));
    usable.reverse();
    Ok(usable)
}

/// Where the database has the object, or else where a compiler writes one by default.
pub(super) fn object_of(entry: &Entry) -> PathBuf {
    let name = Path::new(entry.file.file_name().unwrap_or_default()).with_extension("o");
    entry.output.clone().unwrap_or_else(|| entry.directory.join(name))
}

fn has_lto(entry: &Entry) -> bool {
    let is_choice = |it: &&String| *it == "-flto" || it.starts_with("-flto=") || *it == "-fno-lto";
    entry.words.iter().rfind(is_choice).is_some_and(|it| it != "-fno-lto")
}

/// `None` if the entry makes no machine code.
fn of_entry(entry: &Entry, options: &Options<'_>) -> Result<Option<Unit>, Error> {
    let has = |flag: &str| entry.words.iter().any(|it| it == flag);
    let compile = match entry.compile(options.timeout) {
        Ok(Some(compile)) => match compile.demand_last_step() {
            Err(why) if has("-c") => Err(why.to_string()),
            ending => Ok(ending.map(|()| compile)?),
        },
        Ok(None) => return Ok(None),
        Err(Error::CannotFollow { .. }) if has("-c") && has_lto(entry) => {
            Err(LTO_ADVICE.to_owned())
        }
        Err(why @ Error::CannotFollow { .. }) if has("-c") => Err(why.to_string()),
        Err(other) => return Err(other),
    };
    let listed = compile.as_ref().ok().and_then(|it| it.clang_files()?.1.map(Path::to_owned));
    let given = entry.words.windows(2).rfind(|it| it[0] == "-o").map(|it| PathBuf::from(&it[1]));
    let object = entry.output.clone().or(given).or(listed).unwrap_or_else(|| object_of(entry));
    if object.ends_with("-") {
        return Err(Error::environment("the compile writes no file; give it -o"));
    }
    let object = entry.directory.join(object);
    let named = options.named_good().map(|_| {
        let good =
            options.good_compiler.map_or_else(|| entry.clone(), |it| entry.with_compiler(it));
        Named::Command(good.adding(&options.good_flags))
    });
    let mut words = entry.words.clone();
    if env::current_dir()? != entry.directory {
        words.insert(1, format!("-working-directory={}", entry.directory.display()));
    }
    let run = RunCommand { compile: words, ..RunCommand::default() };
    Ok(Some(Unit {
        name: entry.name.clone(),
        object,
        entry: Some(entry.clone()),
        compile,
        named,
        run,
    }))
}

/// The units of one clang command. If that links, their objects are in `folder`, and the command
/// that links those comes with them.
pub(super) fn of_clang(
    words: &[String],
    folder: &Folder,
    options: &Options<'_>,
) -> Result<(Vec<Unit>, Option<Vec<String>>), Error> {
    let words = &with_installed_clang(words);
    let is_source = |&at: &usize| {
        let path = Path::new(&words[at]);
        let has_extension = path.extension().is_some_and(|it| SOURCES.iter().any(|end| it == *end));
        has_extension && path.is_file() && !["-o", "-include"].contains(&&*words[at - 1])
    };
    let sources = Vec::from_iter((1..words.len()).filter(is_source));
    let links =
        !words.iter().any(|it| ["-c", "-S", "-cc1"].contains(&&**it)) && !sources.is_empty();
    let directory = env::current_dir()?;
    let entry = |name: &str, words| {
        let (directory, file) = (directory.clone(), directory.join(name));
        Entry { name: name.to_owned(), directory, file, output: None, words }
    };
    let unit = |entry: Entry| {
        let none = || Error::environment("this command makes no machine code");
        of_entry(&entry, options)?.ok_or_else(none)
    };
    if !links && sources.len() < 2 {
        let mut unit = unit(entry(sources.first().map_or("", |&at| &words[at]), words.clone()))?;
        unit.name = unit.compile.as_ref().map_or(&*unit.name, |it| it.source_name()).to_owned();
        return Ok((vec![unit], None));
    }
    let (mut units, mut link) = (Vec::new(), words.clone());
    for &source in &sources {
        let is_output = |at: usize| words[at] == "-o" || words[at.max(1) - 1] == "-o";
        let is_own = |&at: &usize| at == source || !(sources.contains(&at) || is_output(at));
        let own = (0..words.len()).filter(is_own).map(|at| words[at].clone());
        // The linker's flags would make warnings.
        let more = links.then_some(["-c", "-Qunused-arguments"]).into_iter().flatten();
        let mut entry = entry(&words[source], own.chain(more.map(String::from)).collect());
        entry.output = links.then(|| folder.join(&format!("{source}.o")));
        link[source] = entry.output.as_ref().map(|it| it.display().to_string()).unwrap_or_default();
        let mut unit = unit(entry)?;
        if let Some(Named::Command(good)) = &mut unit.named {
            good.words.retain(|it| it != "-Qunused-arguments");
        }
        units.push(unit);
    }
    link.push("-Qunused-arguments".to_owned());
    Ok((units, links.then_some(link)))
}

/// `arguments` has llc's flags, its input and any `-o`.
pub(super) fn of_llc(llc: Llc, arguments: &[String], options: &Options<'_>) -> Result<Unit, Error> {
    let (mut flags, mut inputs, mut output) = (Vec::new(), Vec::new(), None);
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        match word.strip_prefix("-o=") {
            _ if word == "-o" => output = words.next().map(PathBuf::from),
            Some(path) => output = Some(path.into()),
            None if word.ends_with(".ll") || word.ends_with(".bc") => inputs.push(word),
            None => flags.push(word.clone()),
        }
    }
    let [input] = inputs[..] else {
        return Err(Error::environment("give llc one module of IR, named *.ll or *.bc"));
    };
    let module = fs::read(input)
        .map_err(|cause| Error::environment(format!("cannot read {input}: {cause}")))?;
    let makes_object = flags.iter().any(|it| it == "obj" || it.ends_with("filetype=obj"));
    let own = || Path::new(input).with_extension(if makes_object { "o" } else { "s" });
    let object = output.unwrap_or_else(own);
    if object == Path::new("-") || same_file::is_same_file(&object, input).unwrap_or(false) {
        return Err(Error::environment(
            "the test needs llc's output in a file of its own; give -o",
        ));
    }
    let compile = |llc, flags: &[String]| {
        let compile = Compile::new(llc, vec![Source::new(input, module.clone())], flags);
        compile.map(Compile::sparing_side_files)
    };
    let named = options.named_good().map(|_| {
        let other =
            options.good_compiler.map(|it| Llc::find(Some(it.as_ref()), None, options.timeout));
        let flags = [&flags[..], &options.good_flags].concat();
        compile(other.unwrap_or_else(|| Ok(llc.clone()))?, &flags)
            .map(|it| Named::Llc(Box::new(it)))
    });
    let named = named.transpose()?;
    let words = vec!["--llc".to_owned(), llc.path().display().to_string(), input.clone()];
    let run = RunCommand { words, compile: flags.clone(), ..RunCommand::default() };
    let (name, object) = (input.clone(), path::absolute(object)?);
    Ok(Unit { name, object, entry: None, compile: Ok(compile(llc, &flags)?), named, run })
}
