//! Working through a large file with few of its functions in memory at a time.
//!
//! A model is over three times the size of its text, and parsing is quick. So the module holds only
//! a [stub](Function::stub) of each function, which is parsed again when its turn comes.

use std::borrow::Cow;
use std::sync::Arc;

use super::document::{Section, reread_function};
use super::{Parsed, parse_sections};
use crate::model::{Function, Summary};
use crate::support::batches::{self, PARALLEL_FROM_BYTES};

/// Of so many documents, three are read whole: at the start, the header, the IR and a function.
const SAMPLE_STRIDE: usize = 128;

/// Which functions become stubs, and how much of them is read first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stubs {
    /// Every one, after it has been parsed. So the syntax errors and the summaries are complete.
    All,
    /// The same, but for a function that is most of its file: freeing that one would save little.
    AllButHuge,
    /// As `AllButHuge`, but outside a sample only the name is parsed. The caller must ask
    /// [`Function::fits_stub`] of each function that it loads.
    NamesOnly,
}

/// As [`parse`](super::parse()), but leaves stubs of the functions if the text is large.
pub(crate) fn parse_to_stubs<S: Summary>(
    text: Arc<String>,
    stubs: Stubs,
    summarize: impl Fn(&Function) -> S + Sync,
) -> Parsed {
    let length = text.len();
    let is_freed = |section: &Section| {
        length >= PARALLEL_FROM_BYTES && (stubs == Stubs::All || section.len() <= length / 2)
    };
    let parsed = parse_sections(text, &|index, section, source| {
        let skims = stubs == Stubs::NamesOnly && index % SAMPLE_STRIDE > 2;
        let name_only = (skims && is_freed(section)).then(|| section.parse_name(source)).flatten();
        let (mut lines, errors) = name_only.unwrap_or_else(|| section.parse(source, Some(source)));
        for function in lines.iter_mut().filter_map(|line| line.value_mut()?.as_function_mut()) {
            if is_freed(section) && !function.source.is_kept_whole {
                *function = function.stub(Arc::new(summarize(function)));
            }
        }
        (lines, errors)
    });
    parsed.with_cause_and_dialect()
}

/// Makes something of the whole of each function on all cores, and takes the results in order.
pub(crate) fn for_each_loaded<'f, T: Send>(
    functions: &[&'f Function],
    make: impl Fn(Cow<'f, Function>) -> T + Sync,
    take: impl FnMut(T),
) {
    batches::in_order(functions, |it| it.text_length(), |function| make(function.load()), take);
}

impl Function {
    /// The whole function, if this is a stub, and else itself.
    pub(crate) fn load(&self) -> Cow<'_, Self> {
        let Some(text) = self.source.text.as_ref().filter(|_| self.is_stub()) else {
            return Cow::Borrowed(self);
        };
        let mut whole = reread_function(text, self).expect("a stub's text holds a function");
        whole.source.text = Some(Arc::clone(text));
        Cow::Owned(whole)
    }

    /// Whether it has nothing that the first pass would have had to see, had that read all of it.
    pub(crate) fn fits_stub(&self, stub: &Self) -> bool {
        let Some(summary) = stub.source.summary.clone() else { return true };
        self.source.has_syntax_errors == stub.source.has_syntax_errors
            && !self.source.is_kept_whole
            && self.stub(summary).properties == stub.properties
    }

    /// How long the text is that it was parsed from.
    pub(crate) fn text_length(&self) -> usize {
        self.span().map_or(0, |span| span.range().len())
    }
}
