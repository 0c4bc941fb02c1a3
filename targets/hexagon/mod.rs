//! Hexagon.
//!
//! ```
//! use mirkit::model::MemorySource;
//! use mirkit::target::hexagon::PseudoSource;
//!
//! let source = MemorySource::from(PseudoSource::MisalignedCrash);
//! assert_eq!(source, MemorySource::Custom("MisalignedCrash".into()));
//! ```

mod formatter;
mod rules;

pub use formatter::PseudoSource;

use super::Backend;

pub(super) static BACKEND: Backend = Backend {
    name: "hexagon",
    architectures: &["hexagon"],
    tables: include_bytes!("tables.bin"),
    formatter: Some(&formatter::Formatter),
    rules: rules::RULES,
    ..Backend::UNKNOWN
};
