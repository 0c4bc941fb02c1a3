//! Registering passes by name, and turning text into a pipeline.

use std::fmt;
use std::sync::Arc;

use super::error::contain;
use super::extension::Extensions;
use super::pipeline::Effect;
use super::pipeline::PipelineEntry;
use super::syntax::{self, Mention, mistake};
use super::{Context, Error, Pass, PassError, Pipeline, built_in};
use crate::Diagnostic;
use crate::model::Function;
use crate::support::diagnostic::{closest, quote};
use crate::target::{Formatters, TargetFormatter};

/// A pass, or `None` from a parser that does not know the name.
pub(super) type Parsed = Result<Option<Box<dyn Pass>>, PassError>;

type Parser = Box<dyn Fn(&str, &str) -> Parsed + Send + Sync>;

/// Knows passes by name, and holds extensions and target formatters.
///
/// There is no global registry: two builders never see each other's passes.
#[derive(Default)]
pub struct PassBuilder {
    parsers: Vec<Parser>,
    /// The names that the parsers are known to take, for suggestions.
    pub(super) names: Vec<String>,
    pub(super) extensions: Extensions,
    formatters: Formatters,
}

impl PassBuilder {
    /// A builder that knows the built-in passes.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same, with these in place of the built-in formatters.
    pub fn with_formatters(formatters: Formatters) -> Self {
        Self { formatters, ..Self::default() }
    }

    /// Adds a callback that is given each name in a pipeline, with the text between its `<` and
    /// `>`. It returns `Ok(None)` for a name that is not its own.
    ///
    /// The latest callback is asked first, and the built-in passes last.
    pub fn register_parser(
        &mut self,
        parser: impl Fn(&str, &str) -> Result<Option<Box<dyn Pass>>, PassError> + Send + Sync + 'static,
    ) {
        self.parsers.push(Box::new(parser));
    }

    /// Adds the pass `name`, which `make` builds from the text between `<` and `>`.
    pub fn register_pass<P: Pass + 'static>(
        &mut self,
        name: &str,
        make: impl Fn(&str) -> Result<P, PassError> + Send + Sync + 'static,
    ) {
        let own_name = name.to_owned();
        self.names.push(own_name.clone());
        self.register_parser(move |name, parameters| match name == own_name {
            true => Ok(Some(Box::new(make(parameters)?))),
            false => Ok(None),
        });
    }

    /// Adds the pass `name`, which has no parameters and no state.
    pub fn register_fn(
        &mut self,
        name: &str,
        run: impl Fn(&mut Function, &Context<'_>) -> Result<(), PassError> + Send + Sync + 'static,
    ) {
        let run = Arc::new(run);
        self.register_pass(name, move |parameters| {
            no_parameters(parameters).map(|()| Stateless(Arc::clone(&run)))
        });
    }

    /// Adds a target's formatter, as [`Formatters::register`] does.
    pub fn register_formatter(&mut self, formatter: impl TargetFormatter + 'static) {
        self.formatters.register(formatter);
    }

    /// The built-in formatters, with those that have been registered.
    pub fn formatters(&self) -> &Formatters {
        &self.formatters
    }

    /// The pipeline that `text` spells, such as `strip-debug,my-pass<limit=4>`.
    pub fn parse(&self, text: &str) -> Result<Pipeline, Error> {
        Ok(Pipeline { steps: self.steps(text)?, formatters: self.formatters.clone() })
    }

    pub(super) fn steps(&self, text: &str) -> Result<Vec<PipelineEntry>, Error> {
        let step = |mention: Mention<'_>| {
            let (pass, effect) = self.make(&mention)?;
            Ok(PipelineEntry::new(mention.name, &text[mention.span.range()], pass, effect))
        };
        let steps = syntax::mentions(text).and_then(|all| all.into_iter().map(step).collect());
        steps.map_err(|mistake| Error::Pipeline { text: text.to_owned(), mistake })
    }

    /// Asks the callbacks alone.
    pub(super) fn make_registered(&self, name: &str, parameters: &str) -> Parsed {
        let mut latest_first = self.parsers.iter().rev();
        latest_first.find_map(|parser| parser(name, parameters).transpose()).transpose()
    }

    fn make(&self, mention: &Mention<'_>) -> Result<(Box<dyn Pass>, Effect), Diagnostic> {
        let &Mention { name, parameters, .. } = mention;
        let made = contain(|| match self.make_registered(name, parameters)? {
            None => Ok(built_in::make(name, parameters)?.map(|it| (it, built_in::effect(name)))),
            Some(pass) => Ok(Some((pass, Effect::Edits))),
        });
        made.map_err(|why| mistake(mention.span, format!("cannot build {}: {why}", quote(name))))?
            .ok_or_else(|| self.unknown(mention))
    }

    fn unknown(&self, mention: &Mention<'_>) -> Diagnostic {
        let mut known: Vec<&str> = built_in::names().collect();
        known.extend(self.names.iter().map(String::as_str));
        let help = match closest(mention.name, known.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("the passes are {}", known.join(", ")),
        };
        mistake(mention.name_span, format!("unknown pass {}", quote(mention.name))).with_help(help)
    }
}

impl fmt::Debug for PassBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PassBuilder").field("names", &self.names).finish_non_exhaustive()
    }
}

pub(super) fn no_parameters(parameters: &str) -> Result<(), PassError> {
    if parameters.trim().is_empty() { Ok(()) } else { Err("it takes no parameters".into()) }
}

pub(super) struct Stateless<F>(pub Arc<F>);

impl<F> Pass for Stateless<F>
where
    F: Fn(&mut Function, &Context<'_>) -> Result<(), PassError> + Send + Sync,
{
    fn run(&mut self, function: &mut Function, context: &Context<'_>) -> Result<(), PassError> {
        self.0(function, context)
    }
}
