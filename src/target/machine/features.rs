//! The CPU and the features of one function, from llc's flags and the function's attributes.

use super::Subtarget;
use crate::model::Definition;

/// A list as `-mattr` takes it.
pub(crate) struct Features(String);

impl Features {
    /// Whether the list turns a feature on or off. The last word counts, and one without a sign turns it on.
    pub(crate) fn setting(&self, name: &str) -> Option<bool> {
        let mut words = self.0.rsplit(',').map(str::trim);
        words.find(|it| it.trim_start_matches(['+', '-']) == name).map(|it| !it.starts_with('-'))
    }
}

/// Where `function` is not known, these give what the file says of any of its functions.
impl Subtarget {
    /// As in llc, the function's attribute wins over `-mcpu`.
    pub(crate) fn cpu_of<'a>(&'a self, function: Option<&'a Definition>) -> Option<&'a str> {
        let shared = self.cpu.as_deref().filter(|_| function.is_none() || !self.is_cpu_from_ir);
        function.and_then(|it| it.attribute("target-cpu")).or(shared)
    }

    /// As in llc, `-mattr` wins over the function's attribute.
    pub(crate) fn features_of(&self, function: Option<&Definition>) -> Features {
        let own = function.map_or(Some(&*self.features), |it| it.attribute("target-features"));
        Features(format!("{},{}", own.unwrap_or_default(), self.features_by_flag))
    }
}
