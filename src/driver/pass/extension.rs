//! Callbacks that add passes to a real compile.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::{ExtensionPoint, PassBuilder, PassError};
use crate::target::Target;

/// The compile that an extension is asked about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExtensionSite {
    /// What it compiles for.
    pub target: Target,
    /// From 0 to 3.
    pub optimization_level: u8,
}

/// Names an extension. No two have the same, whichever builders they belong to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExtensionId(u64);

/// Removes an extension when it is dropped. It may outlive the builder.
#[derive(Debug)]
#[must_use = "dropping the guard removes the extension"]
pub struct ExtensionGuard {
    id: ExtensionId,
    list: Weak<Mutex<Vec<Extension>>>,
}

impl Drop for ExtensionGuard {
    fn drop(&mut self) {
        if let Some(list) = self.list.upgrade() {
            Extensions(list).remove(self.id);
        }
    }
}

type Callback = dyn Fn(&ExtensionSite) -> Result<Option<String>, PassError> + Send + Sync;

#[derive(Clone)]
pub(super) struct Extension {
    pub id: ExtensionId,
    pub point: ExtensionPoint,
    pub callback: Arc<Callback>,
}

/// A builder's extensions, in the order of registration.
#[derive(Default)]
pub(super) struct Extensions(Arc<Mutex<Vec<Extension>>>);

impl Extensions {
    /// A copy, so that a callback can remove an extension while the list is walked.
    pub(super) fn all(&self) -> Vec<Extension> {
        self.lock().clone()
    }

    fn remove(&self, id: ExtensionId) -> bool {
        // The callback may own a guard, so it is dropped only once the lock is free.
        let removed: Vec<_> = self.lock().extract_if(.., |extension| extension.id == id).collect();
        !removed.is_empty()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Extension>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PassBuilder {
    /// Adds a callback that each [`compile`](Self::compile) asks once. It returns the pipeline to
    /// run at `point`, or `Ok(None)` to decline.
    ///
    /// The pipelines of one point run in the order of registration.
    pub fn register_extension(
        &mut self,
        point: ExtensionPoint,
        callback: impl Fn(&ExtensionSite) -> Result<Option<String>, PassError> + Send + Sync + 'static,
    ) -> ExtensionId {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = ExtensionId(NEXT_ID.fetch_add(1, Ordering::Relaxed));
        self.extensions.lock().push(Extension { id, point, callback: Arc::new(callback) });
        id
    }

    /// Removes an extension, and returns whether this builder had it.
    pub fn remove_extension(&self, id: ExtensionId) -> bool {
        self.extensions.remove(id)
    }

    /// A guard that removes the extension `id` when it is dropped.
    pub fn guard(&self, id: ExtensionId) -> ExtensionGuard {
        ExtensionGuard { id, list: Arc::downgrade(&self.extensions.0) }
    }

    /// Calls `register`, and keeps all that it adds except its extensions.
    pub(crate) fn register_without_extensions(&mut self, register: fn(&mut Self)) {
        let kept = std::mem::take(&mut self.extensions);
        register(self);
        self.extensions = kept;
    }
}
