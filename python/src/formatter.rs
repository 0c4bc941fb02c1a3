//! A target formatter that is written in Python.

use mirkit::model::{LlvmVersion, Name};
use mirkit::target::{CustomValue, LlcReading, OperandSite, TargetFormatter};
use pyo3::prelude::*;

use crate::threads::Raised;
use crate::values::{self, Object};

/// A `mirkit.Formatter`. The library asks it from any thread, and has no way to hear of a failure.
/// So an exception is kept, and raised when the tool has returned.
pub struct Formatter {
    pub object: Object,
    pub raised: Raised,
}

impl Formatter {
    fn ask<T: Default>(&self, call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> T {
        let answer = |py: Python<'_>| call(self.object.bind(py)).map_err(|it| self.raised.keep(it));
        Python::try_attach(answer).and_then(Result::ok).unwrap_or_default()
    }
}

fn site(py: Python<'_>, site: OperandSite<'_>) -> PyResult<Object> {
    values::result(py, "OperandSite", (site.opcode, site.index, site.cpu, site.llvm.major()))
}

impl TargetFormatter for Formatter {
    fn serves(&self, architecture: &str) -> bool {
        self.ask(|it| it.call_method1("serves", (architecture,))?.is_truthy())
    }

    fn custom_value(&self, spelling: &str, llvm: LlvmVersion) -> Option<CustomValue> {
        let name: Option<String> =
            self.ask(|it| it.call_method1("custom_value", (spelling, llvm.major()))?.extract());
        name.map(|name| CustomValue::new(name, LlcReading::Correct))
    }

    fn custom_value_names(&self) -> Vec<Name> {
        self.ask(|it| {
            let names = values::items(&it.call_method0("custom_value_names")?)?;
            names.iter().map(|name| name.extract::<&str>().map(Name::new)).collect()
        })
    }

    fn immediate_value(&self, at: OperandSite<'_>, mnemonic: &str) -> Option<i64> {
        self.ask(|it| it.call_method1("immediate_value", (site(it.py(), at)?, mnemonic))?.extract())
    }

    fn immediate_mnemonic(&self, at: OperandSite<'_>, value: i64) -> Option<String> {
        self.ask(|it| it.call_method1("immediate_mnemonic", (site(it.py(), at)?, value))?.extract())
    }
}
