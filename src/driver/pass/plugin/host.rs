//! The host's side: stand-ins for a plugin's passes, extensions and formatters.
//!
//! Each holds the plugin, which therefore lives as long as any of them.

use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::RawPlugin;
use super::protocol::{Description, Question, Request, WireValue};
use crate::driver::pass::{Context, Error, ExtensionPoint, Pass, PassBuilder, PassError, text};
use crate::model::{Function, LlvmVersion, Name};
use crate::target::{CustomValue, OperandSite, TargetFormatter};

const MAX_FORMATTERS: usize = 1024;

impl PassBuilder {
    /// Adds the passes, extensions and formatters of the plugin in a shared library.
    ///
    /// This runs the library's code, so load only what you would run as a program.
    pub fn load_plugin(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let loaded = RawPlugin::load(path).and_then(|plugin| self.adopt(plugin));
        loaded.map_err(|why| Error::Plugin { path: path.to_owned(), message: why.to_string() })
    }

    pub(super) fn adopt(&mut self, plugin: RawPlugin) -> Result<(), PassError> {
        let plugin = Plugin(Arc::new(plugin));
        let Description { passes, extensions, formatters } = plugin.ask(&Request::Describe)?;
        let points = extensions.iter().map(|point| point.parse());
        let points: Vec<ExtensionPoint> = points.collect::<Result<_, _>>()?;
        if formatters > MAX_FORMATTERS {
            return Err(format!("it has over {MAX_FORMATTERS} formatters").into());
        }

        for (extension, point) in points.into_iter().enumerate() {
            let plugin = plugin.clone();
            self.register_extension(point, move |site| {
                let (target, optimization_level) = ((&site.target).into(), site.optimization_level);
                plugin.ask(&Request::Extend { extension, target, optimization_level })
            });
        }
        for formatter in 0..formatters {
            self.register_formatter(PluginFormatter { plugin: plugin.clone(), formatter });
        }
        self.names.extend(passes);
        self.register_parser(move |name, parameters| {
            let request = Request::Create { name: name.into(), parameters: parameters.into() };
            let pass: Option<usize> = plugin.ask(&request)?;
            Ok(pass.map(|pass| Box::new(PluginPass { plugin: plugin.clone(), pass }) as _))
        });
        Ok(())
    }
}

#[derive(Clone)]
struct Plugin(Arc<RawPlugin>);

impl Plugin {
    fn ask<T: DeserializeOwned>(&self, request: &Request) -> Result<T, PassError> {
        let answer = self.0.exchange(&serde_json::to_vec(request)?);
        let answer: Result<T, String> = serde_json::from_slice(&answer)
            .map_err(|why| format!("the plugin's answer cannot be read: {why}"))?;
        Ok(answer?)
    }
}

struct PluginPass {
    plugin: Plugin,
    pass: usize,
}

impl Pass for PluginPass {
    fn run(&mut self, function: &mut Function, context: &Context<'_>) -> Result<(), PassError> {
        text::edit(function, |function| {
            let (function, context) = (function.to_owned(), context.into());
            self.plugin.ask(&Request::Run { pass: self.pass, function, context })
        })
    }

    fn finish(&mut self) -> Result<(), PassError> {
        self.plugin.ask(&Request::Finish { pass: self.pass })
    }
}

impl Drop for PluginPass {
    fn drop(&mut self) {
        let _ = self.plugin.ask::<()>(&Request::Destroy { pass: self.pass });
    }
}

struct PluginFormatter {
    plugin: Plugin,
    formatter: usize,
}

impl PluginFormatter {
    /// A formatter has no way to fail, so one that does knows nothing.
    fn ask<T: DeserializeOwned + Default>(&self, question: Question) -> T {
        let request = Request::Format { formatter: self.formatter, question };
        self.plugin.ask(&request).unwrap_or_default()
    }
}

impl TargetFormatter for PluginFormatter {
    fn serves(&self, architecture: &str) -> bool {
        self.ask(Question::Serves { architecture: architecture.into() })
    }

    fn custom_value(&self, spelling: &str, llvm: LlvmVersion) -> Option<CustomValue> {
        let question = Question::CustomValue { spelling: spelling.into(), llvm: llvm.major() };
        self.ask::<Option<WireValue>>(question).map(CustomValue::from)
    }

    fn custom_value_names(&self) -> Vec<Name> {
        self.ask(Question::CustomValueNames)
    }

    fn immediate_value(&self, site: OperandSite<'_>, mnemonic: &str) -> Option<i64> {
        self.ask(Question::ImmediateValue { site: site.into(), mnemonic: mnemonic.into() })
    }

    fn immediate_mnemonic(&self, site: OperandSite<'_>, value: i64) -> Option<String> {
        self.ask(Question::ImmediateMnemonic { site: site.into(), value })
    }
}
