//! Interning: four bytes that stand for a larger value, which lives as long as the process.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::sync::{PoisonError, RwLock};

use rustc_hash::{FxBuildHasher, FxHashMap};

/// Every interned value of one type. Reading one takes no lock.
pub(super) struct Pool<T> {
    values: boxcar::Vec<T>,
    ids: RwLock<FxHashMap<T, NonZeroU32>>,
}

impl<T> Pool<T> {
    pub(super) const fn new() -> Self {
        Self { values: boxcar::Vec::new(), ids: RwLock::new(FxHashMap::with_hasher(FxBuildHasher)) }
    }
}

/// A type that has a [`Pool`].
pub(super) trait Pooled: Clone + Eq + Hash + 'static {
    fn pool() -> &'static Pool<Self>;
}

macro_rules! pooled {
    ($ty:ty) => {
        impl $crate::model::pool::Pooled for $ty {
            #[inline]
            fn pool() -> &'static $crate::model::pool::Pool<Self> {
                static POOL: $crate::model::pool::Pool<$ty> = $crate::model::pool::Pool::new();
                &POOL
            }
        }
    };
}

pub(super) use pooled;

/// A value in its pool. Equal values have equal ids.
#[derive(PartialEq, Eq)]
pub(super) struct Interned<T>(NonZeroU32, PhantomData<fn() -> T>);

/// No id has this bit, so whoever holds one may use the bit as a flag.
pub(super) const SPARE_BIT: u32 = 1 << 31;

impl<T: Pooled> Interned<T> {
    pub(super) fn new(value: &T) -> Self {
        Self::find_or_make(value, || value.clone())
    }

    pub(super) fn find_or_make<K: Eq + Hash + ?Sized>(key: &K, make: impl FnOnce() -> T) -> Self
    where
        T: Borrow<K>,
    {
        let Pool { values, ids } = T::pool();
        let known = ids.read().unwrap_or_else(PoisonError::into_inner).get(key).copied();
        Self::with_id(known.unwrap_or_else(|| {
            let mut ids = ids.write().unwrap_or_else(PoisonError::into_inner);
            *ids.entry(make()).or_insert_with_key(|value| {
                let id = u32::try_from(values.push(value.clone()) + 1).ok();
                id.filter(|&id| id < SPARE_BIT)
                    .and_then(NonZeroU32::new)
                    .expect("under 2^31 values")
            })
        }))
    }

    #[inline]
    pub(super) fn get(self) -> &'static T {
        &T::pool().values[self.0.get() as usize - 1]
    }

    pub(super) fn id(self) -> NonZeroU32 {
        self.0
    }

    /// The value that has that [`id`](Self::id).
    pub(super) fn with_id(id: NonZeroU32) -> Self {
        Self(id, PhantomData)
    }
}

impl<T> Clone for Interned<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Interned<T> {}

impl<T> Hash for Interned<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T: Pooled + fmt::Debug> fmt::Debug for Interned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
