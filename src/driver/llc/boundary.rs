//! The places between machine passes.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Side {
    After,
    Before,
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::After { "after" } else { "before" })
    }
}

/// One run of a pass, written `NAME,N` with `N` counted from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PassInstance {
    pub name: String,
    pub instance: usize,
}

impl PassInstance {
    /// Whether `name` is its `NAME` or its `NAME,N`.
    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.name == name || self.to_string() == name
    }
}

impl fmt::Display for PassInstance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{},{}", self.name, self.instance))
    }
}

/// A place where a compile can stop, written `after greedy,1`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Boundary {
    pub side: Side,
    pub pass: PassInstance,
}

impl Boundary {
    /// llc's own flag for stopping here.
    pub(super) fn stop_flag(&self) -> String {
        format!("-stop-{}={}", self.side, self.pass)
    }

    /// llc's own flag for starting here.
    pub(super) fn start_flag(&self) -> String {
        format!("-start-{}={}", self.side, self.pass)
    }
}

impl fmt::Display for Boundary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.side, self.pass)
    }
}

impl FromStr for Boundary {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (side, pass) = text.split_once(' ').ok_or(())?;
        let side = [Side::After, Side::Before].into_iter().find(|it| it.to_string() == side);
        let (name, instance) = pass.trim().split_once(',').ok_or(())?;
        let pass =
            PassInstance { name: name.to_owned(), instance: instance.parse().map_err(drop)? };
        Ok(Self { side: side.ok_or(())?, pass })
    }
}
