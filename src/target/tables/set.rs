//! Where tables come from: the binary, or a file.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::file::{self, StoredTarget};
use super::{COMMON, Tables, TablesError, built_in};
use crate::targets::{self, Backend};

const MAX_FILE_BYTES: u64 = 256 << 20;

/// The tables of several targets. A clone shares what has been unpacked.
#[derive(Clone, Default)]
pub struct TableSet {
    /// `None` for the built-in ones.
    file: Option<Arc<[StoredTarget]>>,
    path: Option<Arc<Path>>,
}

impl TableSet {
    /// The tables of LLVM's own targets, in every release that mirkit knows.
    pub const fn built_in() -> Self {
        Self { file: None, path: None }
    }

    /// Reads a file that `mirkit tables dump` wrote.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, TablesError> {
        let mut bytes = Vec::new();
        File::open(&path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(TablesError::TooLarge);
        }
        Ok(Self { path: Some(std::path::absolute(path)?.into()), ..Self::from_bytes(&bytes)? })
    }

    /// Reads the contents of such a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, TablesError> {
        let targets = file::read(bytes)?;
        if !targets.iter().any(|target| target.name == COMMON) {
            return Err(TablesError::NotTables);
        }
        Ok(Self { file: Some(targets.into()), path: None })
    }

    /// The file that they were opened from.
    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Whether these are the built-in tables and not a file's.
    pub fn is_built_in(&self) -> bool {
        self.file.is_none()
    }

    /// The tables for a triple or a value of llc's `-march`, over all releases of the set.
    pub fn target(&self, triple: &str) -> Option<Tables<'_>> {
        let triple = triple.to_ascii_lowercase();
        let (first, architecture) = (triple.split('-').next()?, Backend::architecture_in(&triple));
        let upstream = Backend::for_architecture(architecture);
        let target = match &self.file {
            None => built_in::of(upstream?),
            Some(targets) => {
                let has =
                    |target: &StoredTarget, name| target.architectures.iter().any(|it| it == name);
                let mut targets = targets.iter();
                let exact = targets.clone().find(|it| has(it, &*triple) || has(it, first));
                let name = upstream.map_or(architecture, |upstream| upstream.name);
                exact.or_else(|| targets.find(|it| it.name == name && name != COMMON))?
            }
        };
        Some(Tables::new(self, target))
    }

    /// The tables that [`target`](Self::target) gives only because `triple` starts like theirs, as
    /// a vendor's may, and as a slip does.
    pub(crate) fn guess(&self, triple: &str) -> Option<Tables<'_>> {
        let (tables, triple) = (self.target(triple)?, triple.to_ascii_lowercase());
        let architecture = Backend::architecture_in(&triple);
        let is_listed = tables.architectures().any(|it| it == triple || it == architecture);
        let is_known =
            is_listed || tables.name() == architecture || tables.backend().has_alias(architecture);
        (!is_known).then_some(tables)
    }

    /// What holds for every target: opcodes such as `COPY` and `G_ADD`, intrinsics and memory
    /// constraints. It has no other kind of name.
    pub fn common(&self) -> Tables<'_> {
        Tables::new(self, self.common_target())
    }

    /// The tables of each target, in order of name.
    pub fn targets(&self) -> Vec<Tables<'_>> {
        let all: Vec<_> = match &self.file {
            None => targets::ALL.iter().map(|backend| built_in::of(backend)).collect(),
            Some(targets) => targets.iter().collect(),
        };
        all.into_iter().filter(|it| it.name != COMMON).map(|it| Tables::new(self, it)).collect()
    }

    pub(super) fn common_target(&self) -> &StoredTarget {
        let common = match &self.file {
            None => Some(&*built_in::COMMON),
            Some(targets) => targets.iter().find(|it| it.name == COMMON),
        };
        common.expect("every set has the common tables")
    }
}

impl fmt::Debug for TableSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableSet").field("built_in", &self.is_built_in()).finish_non_exhaustive()
    }
}
