//! The JSON form of the model.

mod export;
mod format;
mod import;
mod properties;

pub(crate) use export::{Annotator, write};
pub(crate) use format::Meaning;

use crate::model::{LlvmVersion, Module};
use crate::support::text::without_bom;

/// The version of the JSON that this release writes. It reads every earlier one.
pub const VERSION: u32 = 1;

/// Why a text is not a module in JSON.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct JsonError {
    /// What is wrong.
    pub message: String,
    /// The line and the column, from 1, where there is one place to blame.
    pub position: Option<(usize, usize)>,
}

impl JsonError {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), position: None }
    }

    fn from_serde(error: serde_json::Error, json: &str) -> Self {
        let (line, column, whole) = (error.line(), error.column(), error.to_string());
        let message = whole.trim_end_matches(&format!(" at line {line} column {column}"));
        // serde_json counts bytes.
        let written = json.split('\n').nth(line.saturating_sub(1)).unwrap_or_default();
        let column = written.char_indices().take_while(|&(at, _)| at < column).count();
        Self { message: message.into(), position: Some((line, column.max(1))) }
    }
}

/// Reads what [`to_string`](crate::json::to_string) wrote.
pub fn from_str(json: &str) -> Result<Module, JsonError> {
    let json = without_bom(json);
    let refuse = |error| JsonError::from_serde(error, json);
    // The version comes first, since a later one may have fields that this one would refuse.
    let format::Versioned { version } = serde_json::from_str(json).map_err(refuse)?;
    if !(1..=VERSION).contains(&version) {
        return Err(JsonError::new(format!(
            "this JSON has version {version}, and this mirkit reads up to {VERSION}"
        )));
    }
    let file: format::File = serde_json::from_str(json).map_err(refuse)?;
    let dialect = file.llvm.map_or(Some(LlvmVersion::NEWEST), LlvmVersion::new);
    let mut module = import::module(file)?;
    module.set_dialect(
        dialect
            .ok_or_else(|| JsonError::new("`llvm` is older than any release that mirkit knows"))?,
    );

    // JSON can spell values that no constructor allows, such as a comment that holds `*/`.
    let again = crate::parse(module.to_canonical());
    match again.errors.first() {
        None if again.module == module => Ok(module),
        None => Err(JsonError::new("a value in this JSON would read back from MIR as another")),
        Some(error) => {
            Err(JsonError::new(format!("a value in this JSON cannot be written as MIR: {error}")))
        }
    }
}
