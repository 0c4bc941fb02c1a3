//! Building the plugin for an llc, once.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;

use super::{Bridge, OLDEST_LLVM};
use crate::driver::llc::toolchain::{Artifact, Toolchain};
use crate::driver::llc::{Error, Llc};

macro_rules! sources {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../../../bridge/", $name)))),*] };
}

const SOURCES: &[(&str, &str)] = sources![
    "Analyses.cc" "Analyses.h" "Blocks.cc" "Bridge.cpp" "Channel.cc" "Channel.h" "Editor.cc"
    "Editor.h" "Frame.cc" "Hooks.cc" "Instructions.cc" "LineParser.cc" "LineParser.h" "Printer.cc"
    "Printer.h" "Script.cc" "Script.h" "Verifier.cc" "Verifier.h"
];

/// The plugin for `llc`. If it is not in the cache, `note` is told and it is built.
pub(super) fn for_llc(llc: &Llc, note: &dyn Fn(&str)) -> Result<PathBuf, Error> {
    if !Bridge::supports(llc) {
        let release = llc.release();
        let why = format!("the bridge needs LLVM {OLDEST_LLVM} or later, and llc is {release}");
        return Err(Error::Environment(why));
    }
    let llvm_config = llc.tool("llvm-config")?.canonicalize()?;
    let folder = cache_folder()?;
    let plugin = folder.join(format!("bridge-{}-{:016x}.so", llc.release(), key(&llvm_config)?));
    if plugin.exists() {
        return Ok(plugin);
    }

    let unusable = |cause| {
        let folder = folder.display();
        Error::environment(format!("cannot write to {folder}: {cause}; set $MIRKIT_CACHE"))
    };
    fs::create_dir_all(&folder).map_err(unusable)?;
    // Parallel runs wait for one build, and see the plugin only once it is whole.
    let lock = File::create(plugin.with_extension("lock")).map_err(unusable)?;
    lock.lock().map_err(unusable)?;
    if !plugin.exists() {
        let toolchain = Toolchain::of(&llvm_config).map_err(Error::environment)?;
        let release = toolchain.ask(&["--version"]).map_err(Error::environment)?;
        if release != llc.release() {
            let (llvm_config, wanted) = (llvm_config.display(), llc.release());
            let why = format!("{llvm_config} is of LLVM {release}, but llc is {wanted}");
            return Err(Error::Environment(why));
        }
        note(&format!("building the bridge for LLVM {release}, which is done only once"));
        let unfinished = plugin.with_extension("part");
        toolchain.build(Artifact::Plugin, SOURCES, &unfinished).map_err(Error::environment)?;
        fs::rename(unfinished, &plugin).map_err(unusable)?;
    }
    Ok(plugin)
}

fn cache_folder() -> Result<PathBuf, Error> {
    let chosen = env::var_os("MIRKIT_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("mirkit")));
    let none = || Error::environment("there is no cache folder for the bridge; set $MIRKIT_CACHE");
    Ok(std::path::absolute(folder.ok_or_else(none)?)?)
}

/// Changes with mirkit's sources, and with each installation of LLVM.
fn key(llvm_config: &Path) -> Result<u64, Error> {
    let mut hash = Xxh3::new();
    SOURCES.iter().for_each(|(_, text)| hash.update(text.as_bytes()));
    hash.update(format!("{llvm_config:?} {:?}", llvm_config.metadata()?.modified()?).as_bytes());
    Ok(hash.digest())
}
