//! Taking one stage of each function from a log, in one pass over it.

use std::collections::BTreeSet;
use std::io::{self, BufRead};

use rustc_hash::FxHashMap;

use crate::support::demangle;
use crate::support::diagnostic::{did_you_mean, quote};
use crate::syntax::dump::log::{Entry, Log, LogInfo};
use crate::syntax::dump::{Banner, Moment, Succession};

/// One stage of a function. A pass is `NAME` or, as for llc, `NAME,N` for its run `N` from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StageChoice<'a> {
    First,
    Last,
    /// What the pass was given: its own dump, or else the stage ahead of its result.
    Before(&'a str),
    After(&'a str),
    /// The pass's result or, in a log that has only that, what it was given.
    At(&'a str),
}

/// What was found in a log.
pub(super) struct SelectedDumps {
    /// For each pick, an entry of each function that has that stage.
    pub entries: Vec<Vec<Entry>>,
    /// What was taken where the picks left a choice.
    pub remarks: BTreeSet<String>,
    pub clues: LogInfo,
}

/// The dumps of one function so far.
struct History {
    is_wanted: bool,
    latest: Option<Entry>,
    picked: Vec<Option<Entry>>,
    /// For each pick, how many dumps from before and from after its pass have gone by.
    runs: Vec<[usize; 2]>,
}

/// Reads `log` to its end. With no `functions` named, all are wanted. The inner error says what the
/// log lacks, to follow its name.
pub(super) fn choose(
    mut log: Log<impl BufRead>,
    functions: &[String],
    picks: &[StageChoice<'_>],
) -> io::Result<Result<SelectedDumps, String>> {
    let (mut histories, mut passes, mut had_choice) =
        (FxHashMap::default(), Vec::<String>::new(), false);
    for entry in &mut log {
        let entry = entry?;
        let history = histories.entry(entry.function.clone()).or_insert_with(|| History {
            is_wanted: demangle::is_wanted(functions, &entry.function),
            latest: None,
            picked: vec![None; picks.len()],
            runs: vec![[0; 2]; picks.len()],
        });
        if history.is_wanted {
            if let Some(why) = entry.interleaving().filter(|_| picks.len() > 1) {
                return Ok(Err(why));
            }
            let pass = entry.banner.as_ref().map(Banner::name);
            passes
                .extend(pass.filter(|&new| !passes.iter().any(|it| it == new)).map(str::to_owned));
            had_choice |= history.latest.is_some();
            history.take(entry, picks);
        }
    }
    let cut_off = log.clues.cut_off.iter().map(|(name, _)| name);
    let reported = log.clues.verifier_errors.iter().filter_map(|error| error.function.as_ref());
    if let Err(lack) = demangle::demand_all(
        functions,
        histories.keys().chain(cut_off).chain(reported).map(String::as_str),
    ) {
        return Ok(Err(lack));
    }
    let (mut entries, mut remarks) = (Vec::new(), BTreeSet::new());
    for (index, &pick) in picks.iter().enumerate() {
        let runs = histories.values().flat_map(|history| history.runs[index]).max().unwrap_or(0);
        remarks.extend(match pick {
            StageChoice::Last if had_choice && picks.len() == 1 => {
                Some("this is the last stage of each function; --pass chooses another".to_owned())
            }
            StageChoice::Before(pass) | StageChoice::After(pass) | StageChoice::At(pass)
                if runs > 1 && !pass.contains(',') =>
            {
                Some(format!("{pass} runs {runs} times, and this is {pass},0"))
            }
            _ => None,
        });
        let found = histories.values_mut().filter_map(|history| match pick {
            StageChoice::Last => history.latest.clone(),
            _ => history.picked[index].take(),
        });
        entries.push(found.collect::<Vec<_>>());
        if entries[index].is_empty() {
            return Ok(Err(lack(pick, &passes, &log.clues)));
        }
    }
    Ok(Ok(SelectedDumps { entries, remarks, clues: log.clues }))
}

impl History {
    fn take(&mut self, entry: Entry, picks: &[StageChoice<'_>]) {
        let restarts = entry.succession == Succession::Restarts;
        self.latest.take_if(|_| restarts);
        let current =
            || if entry.text.is_some() { Some(entry.clone()) } else { self.latest.clone() };
        for ((&pick, picked), runs) in picks.iter().zip(&mut self.picked).zip(&mut self.runs) {
            let moment =
                pick.pass().zip(entry.banner.as_ref()).and_then(|((name, run), banner)| {
                    let count = &mut runs[banner.moment as usize];
                    *count += usize::from(banner.is_for(name));
                    (banner.is_for(name) && *count - 1 == run).then_some(banner.moment)
                });
            match (pick, moment) {
                (StageChoice::First, _) if picked.is_none() || restarts => *picked = current(),
                (StageChoice::Before(_), Some(Moment::After)) if picked.is_none() => {
                    picked.clone_from(&self.latest)
                }
                (StageChoice::Before(_), Some(Moment::Before))
                | (StageChoice::After(_), Some(Moment::After))
                | (StageChoice::At(_), Some(_)) => {
                    *picked = current();
                }
                _ => {}
            }
        }
        if entry.text.is_some() {
            self.latest = Some(entry);
        }
    }
}

impl<'a> StageChoice<'a> {
    /// The old and the new stage that `passes` name. `None` for more than two passes.
    ///
    /// One pass stands for its result in each of two logs, and for its input and its result in one.
    /// Two stand for the old and the new version. With none, one log gives its first and last stage.
    pub(crate) fn pair(passes: &'a [String], is_one_log: bool) -> Option<[Self; 2]> {
        Some(match passes {
            [] if is_one_log => [Self::First, Self::Last],
            [] => [Self::Last; 2],
            [pass] if is_one_log => [Self::Before(pass), Self::After(pass)],
            [pass] => [Self::At(pass); 2],
            [old, new] => [Self::At(old), Self::At(new)],
            _ => return None,
        })
    }

    fn pass(self) -> Option<(&'a str, usize)> {
        let (Self::Before(pass) | Self::After(pass) | Self::At(pass)) = self else { return None };
        let numbered =
            pass.rsplit_once(',').and_then(|(name, run)| Some((name, run.parse().ok()?)));
        Some(numbered.unwrap_or((pass, 0)))
    }
}

fn lack(pick: StageChoice<'_>, passes: &[String], clues: &LogInfo) -> String {
    let (place, pass) = match (pick, clues.cut_off.first()) {
        (StageChoice::Before(pass), _) => ("before", pass),
        (StageChoice::After(pass), _) => ("after", pass),
        (StageChoice::At(pass), _) => ("for", pass),
        (_, Some((name, line))) => {
            return format!(
                "has no whole function: {} on line {line} has no `# End machine code` line",
                quote(name)
            );
        }
        (_, None) if let Some(error) = clues.verifier_errors.first() => {
            return format!(
                "has the verifier's report \"{}\" on line {}, but not the function that it is about; llc prints that above its first report",
                error.message, error.heading.0
            );
        }
        (_, None) => return "is a log with no machine code in it".to_owned(),
    };
    let name = pick.pass().map_or(pass, |(name, _)| name);
    let hint = match did_you_mean(name, passes.iter().map(String::as_str)) {
        hint if hint.is_empty() || passes.iter().any(|it| it == name) => {
            "; `mirkit passes` lists its stages".to_owned()
        }
        hint => hint,
    };
    format!("has no dump {place} {}{hint}", quote(pass))
}
