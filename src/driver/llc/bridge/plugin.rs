//! Building the plugin for an llc, once.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io};

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{Bridge, OLDEST_LLVM};
use crate::driver::llc::toolchain::{Artifact, Toolchain};
use crate::driver::llc::{Error, Llc};
use crate::support::files;

macro_rules! sources {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../../../bridge/", $name)))),*] };
}

const SOURCES: &[(&str, &str)] = sources![
    "Analyses.cc" "Analyses.h" "Blocks.cc" "Bridge.cpp" "Channel.cc" "Channel.h" "Editor.cc"
    "Editor.h" "Frame.cc" "Hooks.cc" "Instructions.cc" "LineParser.cc" "LineParser.h" "Printer.cc"
    "Printer.h" "Script.cc" "Script.h" "Tracer.cc" "Tracer.h" "Verifier.cc" "Verifier.h"
];

/// The plugin for `llc`. If it is not in the cache, `note` is told and it is built.
///
/// A stamp in the cache names the plugin that suits LLVM's files as they are now. Once those have
/// changed, the headers are read again, and only a change in them calls for another build.
pub(super) fn for_llc(llc: &Llc, note: &dyn Fn(&str)) -> Result<PathBuf, Error> {
    let (kind, release) = (llc.kind(), llc.release());
    if !Bridge::supports(llc) {
        let why = format!("the bridge needs LLVM {OLDEST_LLVM} or later, and {kind} is {release}");
        return Err(Error::Environment(why));
    }
    let llvm_config = llc.tool("llvm-config")?.canonicalize()?;
    let folder = cache_folder()?;
    let stamp = folder.join(format!("{kind}-{release}-{:016x}.stamp", key(llc, &llvm_config)?));
    let stamped = fs::read_to_string(&stamp).map(|name| folder.join(name));
    if let Some(plugin) = stamped.ok().filter(|plugin| is_intact(plugin)) {
        return Ok(plugin);
    }

    let toolchain = Toolchain::of(&llvm_config).map_err(Error::environment)?;
    let offered = toolchain.ask(&["--version"]).map_err(Error::environment)?;
    if offered != release {
        let why =
            format!("{} is of LLVM {offered}, but {kind} is {release}", llvm_config.display());
        return Err(Error::Environment(why));
    }
    let unusable = |cause| {
        let folder = folder.display();
        Error::environment(format!("cannot write to {folder}: {cause}; set $MIRKIT_CACHE"))
    };
    fs::create_dir_all(&folder).map_err(unusable)?;
    let digest = toolchain.digest(SOURCES).map_err(Error::environment)?;
    let name = format!("bridge-{release}-{digest:016x}.so");
    let plugin = folder.join(&name);
    // Parallel runs wait for one build, and see the plugin only once it is whole.
    let lock = File::create(plugin.with_extension("lock")).map_err(unusable)?;
    if !is_intact(&plugin) && lock.try_lock().is_err() {
        note(&format!("waiting while another mirkit builds the bridge for LLVM {release}"));
        lock.lock().map_err(unusable)?;
    }
    if !is_intact(&plugin) {
        let why = if plugin.exists() { "since the cache's copy is damaged" } else { "only once" };
        note(&format!("building the bridge for LLVM {release}, {why}; it takes about a minute"));
        let unfinished = plugin.with_extension("part");
        toolchain.build(Artifact::Plugin, SOURCES, &unfinished).map_err(Error::environment)?;
        let sum = checksum(&unfinished).map_err(unusable)?;
        files::replace(&plugin.with_extension("sum"), sum.as_bytes()).map_err(unusable)?;
        fs::rename(unfinished, &plugin).map_err(unusable)?;
    }
    files::replace(&stamp, name.as_bytes()).map_err(unusable)?;
    Ok(plugin)
}

fn checksum(plugin: &Path) -> io::Result<String> {
    Ok(format!("{:016x}", xxh3_64(&fs::read(plugin)?)))
}

/// Whether it is as it was built. A damaged plugin would crash the compiler that loads it.
fn is_intact(plugin: &Path) -> bool {
    let recorded = fs::read_to_string(plugin.with_extension("sum"));
    recorded.is_ok_and(|recorded| checksum(plugin).is_ok_and(|sum| sum == recorded))
}

fn cache_folder() -> Result<PathBuf, Error> {
    let chosen = env::var_os("MIRKIT_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("mirkit")));
    let none = || Error::environment("there is no cache folder for the bridge; set $MIRKIT_CACHE");
    Ok(std::path::absolute(folder.ok_or_else(none)?)?)
}

/// Changes with mirkit's sources, and whenever the program or a library of its LLVM is built again.
fn key(llc: &Llc, llvm_config: &Path) -> Result<u64, Error> {
    let mut hash = Xxh3::new();
    SOURCES.iter().for_each(|(_, text)| hash.update(text.as_bytes()));
    // The program may be a script that runs the one beside llvm-config.
    let real = llvm_config.with_file_name(llc.kind().to_string());
    let beside = fs::read_dir(llvm_config.with_file_name("../lib")).into_iter().flatten().flatten();
    let is_llvm =
        |entry: &fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b"libLLVM");
    let mut paths: Vec<_> = beside.filter(is_llvm).map(|entry| entry.path()).collect();
    paths.sort();
    paths.extend([llc.path().canonicalize()?, real, llvm_config.to_owned()]);
    for path in paths {
        let state = path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        hash.update(format!("{path:?} {state:?}").as_bytes());
    }
    Ok(hash.digest())
}
