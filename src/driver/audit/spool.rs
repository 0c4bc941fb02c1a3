//! The texts of stages that wait in a temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::driver::stages::Stage;

pub(super) struct Spool(Mutex<File>);

/// Where a text is.
#[derive(Clone, Copy)]
pub(super) struct SpooledText {
    start: u64,
    length: u64,
    pub is_dump: bool,
}

impl Spool {
    pub(super) fn new() -> io::Result<Self> {
        tempfile::tempfile().map(Mutex::new).map(Self)
    }

    pub(super) fn put(&self, stage: &Stage) -> io::Result<SpooledText> {
        let (mut file, text) = (self.file(), stage.text());
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(text.as_bytes())?;
        Ok(SpooledText { start, length: text.len() as u64, is_dump: stage.is_dump })
    }

    pub(super) fn get(&self, place: SpooledText) -> io::Result<String> {
        let mut file = self.file();
        file.seek(SeekFrom::Start(place.start))?;
        io::read_to_string(Read::take(&*file, place.length))
    }

    fn file(&self) -> MutexGuard<'_, File> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
