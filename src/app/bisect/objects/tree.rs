//! Putting other objects in the place of a build's own, so that the build links them.
//!
//! A replaced object is a symbolic link that dangles once mirkit is gone, so even after a power cut
//! the build finds the object missing. No compiler runs, so ccache takes no part.
//!
//! Make links again when an object is newer. Ninja would compile such an object again, since its log
//! has another time for it. There the object keeps its time, and what is linked from it is set aside.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::app::bisect::Observer;
use crate::app::bisect::folder::Folder;
use crate::app::bisect::test::Environment;
use crate::app::bisect::trials::{Build, Workspace};
use crate::driver::llc::Error;
use crate::support::batches;
use crate::support::text::counted;

/// The name of each file that a link may lead to starts with this.
const STORED: &str = "mirkit-object-";

/// A stored object, by the hash of its contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Object(u64);

/// Dropping it puts every object back, in such a way that the next build links them.
pub(super) struct Tree<'a> {
    folder: &'a Folder,
    slots: Vec<Slot>,
    products: Products,
}

/// The files that Ninja had made of the objects before the search, each with the place where it waits.
/// The test may not build them all.
#[derive(Default)]
struct Products {
    aside: FxHashMap<PathBuf, PathBuf>,
    /// Those that a trial has linked again.
    remade: FxHashSet<PathBuf>,
    seen: FxHashSet<PathBuf>,
}

struct Slot {
    path: PathBuf,
    original: Object,
    modified: SystemTime,
    /// What Ninja makes of the object. `None` under any other build system.
    consumers: Option<Vec<PathBuf>>,
    state: State,
    /// A replacement has lasted through a trial.
    has_held: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    AsBuilt,
    /// A link to that object, which has that time.
    Replaced(Object, SystemTime),
    /// The original is back, but may not have been linked.
    Returned,
    /// Every build compiles it, as for a version stamp, so it cannot be replaced.
    Forced,
}

impl<'a> Tree<'a> {
    pub(super) fn new(folder: &'a Folder) -> Self {
        Self { folder, slots: Vec::new(), products: Products::default() }
    }

    /// Adds the object that is at `path` now. Objects are numbered in this order.
    pub(super) fn add(&mut self, path: &Path, consumers: Option<Vec<PathBuf>>) -> io::Result<()> {
        let (index, metadata) = (self.slots.len(), path.metadata()?);
        let (original, modified) = (self.store(index, &fs::read(path)?)?, metadata.modified()?);
        fs::set_permissions(self.path(index, original), metadata.permissions())?;
        symlink(path, self.folder.join(&format!("{}.home", name(index, original))))?;
        let (path, state) = (path.to_owned(), State::AsBuilt);
        self.slots.push(Slot { path, original, modified, consumers, state, has_held: false });
        Ok(())
    }

    /// Keeps a version of that object.
    pub(super) fn store(&self, index: usize, contents: &[u8]) -> io::Result<Object> {
        let object = Object(xxh3_64(contents));
        let path = self.path(index, object);
        if !path.exists() {
            fs::write(path, contents)?;
        }
        Ok(object)
    }

    pub(super) fn path(&self, index: usize, object: Object) -> PathBuf {
        self.folder.join(&name(index, object))
    }

    /// `build` with that version of one object.
    pub(super) fn with(&self, build: &Build<Self>, index: usize, object: Object) -> Build<Self> {
        let mut build = build.clone();
        match self.is_original(index, object) {
            true => build.remove(&index),
            false => build.insert(index, object),
        };
        build
    }

    pub(super) fn is_original(&self, index: usize, object: Object) -> bool {
        self.slots[index].original == object
    }

    /// Puts the originals back, for one more build. Returns whether any had been replaced.
    pub(super) fn put_back(&mut self) -> io::Result<bool> {
        let now = self.folder.next_tick()?;
        for (index, slot) in self.slots.iter_mut().enumerate() {
            if slot.is_replaced() {
                let time = slot.demand_relink(now, &mut self.products, self.folder)?;
                restore(&self.folder.join(&name(index, slot.original)), &slot.path, time)?;
                slot.state = State::Returned;
            }
        }
        Ok(self.slots.iter().any(|it| it.state == State::Returned))
    }

    /// Ends the search, after that build. Returns the files that are still for Ninja to link.
    ///
    /// Under Make an object keeps its new time, since a program that only some trials have linked must
    /// look older. That would hide an edit, so one that `is_outdated` at its old time is left to compile.
    pub(super) fn settle(
        &mut self,
        is_outdated: impl Fn(usize, SystemTime) -> bool + Sync,
    ) -> io::Result<Vec<PathBuf>> {
        let outdated = batches::map(self.slots.len(), |at| {
            let Slot { state, consumers, modified, .. } = &self.slots[at];
            *state == State::Returned && consumers.is_none() && is_outdated(at, *modified)
        });
        for (slot, is_outdated) in self.slots.iter_mut().zip(outdated) {
            if is_outdated {
                set_time(&slot.path, long_ago())?;
            }
            slot.state = State::AsBuilt;
        }
        // What was linked from a product of a trial is out of date only if that is linked again.
        let Products { aside, remade, .. } = &mut self.products;
        let remade = aside.extract_if(|home, _| remade.contains(home)).map(|it| it.0);
        Ok(remade.filter(|it| !it.exists()).collect())
    }
}

impl Products {
    fn remove(&mut self, product: &Path, folder: &Folder) -> io::Result<()> {
        let is_first = self.seen.insert(product.to_owned());
        // Most are gone already, for another of their objects.
        if !product.is_file() {
            return Ok(());
        }
        if !is_first {
            self.remade.insert(product.to_owned());
            return fs::remove_file(product);
        }
        let place = folder.join(&format!("product-{}", self.aside.len()));
        symlink(product, place.with_extension("product"))?;
        relocate(product, &place)?;
        self.aside.insert(product.to_owned(), place);
        Ok(())
    }
}

impl Slot {
    fn is_replaced(&self) -> bool {
        matches!(self.state, State::Replaced(..))
    }

    /// Whether something has written or deleted the replacement.
    fn is_lost(&self) -> bool {
        let State::Replaced(_, time) = self.state else { return false };
        !is_link(&self.path) || self.path.metadata().and_then(|it| it.modified()).ok() != Some(time)
    }

    /// Sees to it that the build links the object again, if it has the returned time.
    fn demand_relink(
        &self,
        now: SystemTime,
        products: &mut Products,
        folder: &Folder,
    ) -> io::Result<SystemTime> {
        let Some(consumers) = &self.consumers else { return Ok(now) };
        consumers.iter().try_for_each(|it| products.remove(it, folder))?;
        Ok(self.modified)
    }
}

impl Workspace for Tree<'_> {
    type Replacement = Object;

    fn install(&mut self, build: &Build<Self>) -> Result<Environment, Error> {
        let now = self.folder.next_tick()?;
        for (index, slot) in self.slots.iter_mut().enumerate() {
            let wanted = build.get(&index).copied().unwrap_or(slot.original);
            let placed = if let State::Replaced(it, _) = slot.state { it } else { slot.original };
            if wanted != placed && slot.state != State::Forced {
                let stored = self.folder.while_alive(&name(index, wanted));
                set_time(&stored, slot.demand_relink(now, &mut self.products, self.folder)?)?;
                slot.state = State::Replaced(wanted, stored.metadata()?.modified()?);
                let linked =
                    fs::remove_file(&slot.path).and_then(|()| symlink(&stored, &slot.path));
                linked.map_err(|cause| {
                    Error::environment(format!("cannot replace {}: {cause}", slot.path.display()))
                })?;
            }
        }
        Ok(Environment::new())
    }

    fn check(&mut self, observer: &dyn Observer) -> Result<bool, Error> {
        let replaced = self.slots.iter_mut().enumerate().filter(|it| it.1.is_replaced());
        let (lost, held): (Vec<_>, Vec<_>) = replaced.partition(|it| it.1.is_lost());
        // Earlier verdicts rest on an object that has held.
        if let Some((_, slot)) = lost.iter().find(|it| it.1.has_held || held.is_empty()) {
            return Err(Error::environment(format!(
                "the test has compiled or deleted {}, which mirkit had replaced. It must build only \
                 what is out of date: leave out any `clean`, and any compile of that file",
                slot.path.display()
            )));
        }
        if let Some((_, slot)) = lost.first() {
            observer.warn(&format!(
                "every build compiles {} again, such as {}, so a fault there cannot be found",
                counted(lost.len(), "object"),
                slot.path.display()
            ));
        }
        held.into_iter().for_each(|it| it.1.has_held = true);
        let is_intact = lost.is_empty();
        for (index, slot) in lost {
            if is_link(&slot.path) {
                restore(&self.folder.join(&name(index, slot.original)), &slot.path, long_ago())?;
            }
            slot.state = State::Forced;
        }
        Ok(is_intact)
    }
}

impl Drop for Tree<'_> {
    /// There is no time for a build, so objects are made to look out of date. Under Ninja one will
    /// do for each consumer.
    fn drop(&mut self) {
        let mut covered = FxHashSet::default();
        for (index, slot) in self.slots.iter().enumerate() {
            if matches!(slot.state, State::AsBuilt | State::Forced) {
                continue;
            }
            let covered_before = covered.len();
            covered.extend(slot.consumers.iter().flatten());
            let must_compile = slot.consumers.is_none() || covered.len() > covered_before;
            let time = if must_compile { long_ago() } else { slot.modified };
            // If this fails, the link still dangles.
            let _ = match is_link(&slot.path) {
                true => restore(&self.folder.join(&name(index, slot.original)), &slot.path, time),
                false => set_time(&slot.path, time),
            };
        }
        for (home, place) in self.products.aside.iter().filter(|it| !it.0.exists()) {
            let _ = relocate(place, home);
        }
    }
}

/// Puts back the originals that a killed search has left in `folder`, unless the build has since.
pub(super) fn recover(folder: &Path) {
    for note in fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()) {
        let (Ok(home), stored) = (note.read_link(), note.with_extension("")) else { continue };
        let _ = match note.extension().and_then(|it| it.to_str()) {
            Some("home") if is_link(&home) => {
                restore(&stored, &home, long_ago()).or_else(|_| fs::remove_file(home))
            }
            // It was back, and perhaps not yet linked.
            Some("home") if !stored.exists() => set_time(&home, long_ago()),
            Some("product") if !home.exists() => relocate(&stored, &home),
            _ => continue,
        };
    }
}

fn name(index: usize, object: Object) -> String {
    format!("{STORED}{index}-{:016x}", object.0)
}

/// Whether the file is a link to a stored object.
fn is_link(path: &Path) -> bool {
    let is_stored = |it: PathBuf| it.file_name()?.to_str().map(|it| it.starts_with(STORED));
    path.read_link().ok().and_then(is_stored) == Some(true)
}

/// Older than any source. Make and Ninja take the time 0 for a missing file.
fn long_ago() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(24 * 60 * 60)
}

fn set_time(path: &Path, time: SystemTime) -> io::Result<()> {
    File::open(path)?.set_modified(time)
}

fn restore(stored: &Path, home: &Path, time: SystemTime) -> io::Result<()> {
    set_time(stored, time)?;
    relocate(stored, home)
}

/// Moves a file with its time and permissions, also to another file system.
fn relocate(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to).or_else(|_| {
        let copy = tempfile::NamedTempFile::new_in(to.with_file_name(""))?.into_temp_path();
        fs::copy(from, &copy)?;
        set_time(&copy, from.metadata()?.modified()?)?;
        copy.persist(to)?;
        fs::remove_file(from)
    })
}

#[cfg(unix)]
use std::os::unix::fs::symlink;

#[cfg(not(unix))]
fn symlink(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "objects can be replaced only on Unix"))
}
