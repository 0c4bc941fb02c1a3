//! The `--load` option, and the plugins that are linked in.

use std::path::{Path, PathBuf};

use super::Failure;
use crate::driver::pass::PassBuilder;
use crate::target::Formatters;

/// A plugin that is linked into the command: its name, and its registration function.
pub type LinkedPlugin<'a> = (&'a str, fn(&mut PassBuilder));

#[derive(clap::Args)]
pub(super) struct PluginOptions {
    /// Load a plugin: a shared library, or the name of one that is linked in
    #[arg(long, value_name = "PLUGIN")]
    load: Vec<PathBuf>,
}

impl PluginOptions {
    /// A linked plugin extends a compile only if it is named, so linking it changes no output.
    pub(super) fn builder(&self, linked: &[LinkedPlugin<'_>]) -> Result<PassBuilder, Failure> {
        let mut builder = PassBuilder::new();
        for &(name, register) in linked {
            if !self.load.iter().any(|wanted| wanted == Path::new(name)) {
                builder.register_without_extensions(register);
            }
        }
        for wanted in &self.load {
            match linked.iter().find(|(name, _)| wanted == Path::new(name)) {
                Some((_, register)) => register(&mut builder),
                None => builder.load_plugin(wanted)?,
            }
        }
        Ok(builder)
    }

    pub(super) fn formatters(&self, linked: &[LinkedPlugin<'_>]) -> Result<Formatters, Failure> {
        Ok(self.builder(linked)?.formatters().clone())
    }
}
