//! Finding the formatter of a target.

use std::fmt;
use std::sync::Arc;

use super::{Target, TargetFormatter};
use crate::targets;

/// A set of formatters. There is no global one, so two users of the library never collide.
#[derive(Clone)]
pub struct Formatters {
    registered: Vec<Arc<dyn TargetFormatter>>,
}

impl Formatters {
    /// Those of LLVM's own targets.
    pub fn built_in() -> Self {
        Self { registered: Vec::new() }
    }

    /// Adds a formatter. It takes the place of earlier ones for the architectures that it serves.
    pub fn register(&mut self, formatter: impl TargetFormatter + 'static) {
        self.registered.push(Arc::new(formatter));
    }

    /// These, and those of `other` for the architectures that no registered one serves.
    pub(crate) fn or(&self, other: &Self) -> Self {
        Self { registered: [&other.registered[..], &self.registered].concat() }
    }

    /// The formatter of `target`. Most targets have no custom tokens, and so none.
    pub fn get(&self, target: &Target) -> Option<&dyn TargetFormatter> {
        self.iter().find(|formatter| formatter.serves(target.architecture()))
    }

    /// All of them, the latest first.
    pub fn iter(&self) -> impl Iterator<Item = &dyn TargetFormatter> {
        let built_in = targets::ALL.iter().rev().filter_map(|backend| backend.formatter);
        self.registered.iter().rev().map(Arc::as_ref).chain(built_in.map(|it| it as _))
    }
}

impl Default for Formatters {
    fn default() -> Self {
        Self::built_in()
    }
}

impl fmt::Debug for Formatters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Formatters").field("count", &self.iter().count()).finish()
    }
}
