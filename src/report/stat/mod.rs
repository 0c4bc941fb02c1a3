//! How the counts of each function differ between two compiles, or between two builds.

mod code;
mod figures;
mod table;

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

pub(crate) use code::Literals;
pub(crate) use figures::{Figures, Metric};

/// Raised when a field changes its meaning or goes away. New fields may come without that.
const VERSION: u32 = 1;

pub(crate) struct FunctionStat {
    pub symbol: String,
    /// In a build, its source file.
    pub file: Option<String>,
    /// Old and new. `None` where that compile lacks the function.
    pub sides: [Option<Figures>; 2],
    /// For each metric that differs, the pass from which on it does.
    pub passes: BTreeMap<Metric, String>,
}

/// One metric, old and new.
#[derive(Clone, Copy)]
struct Change {
    metric: Metric,
    values: [f64; 2],
}

impl Change {
    fn delta(self) -> f64 {
        figures::rounded(self.values[1] - self.values[0])
    }

    /// Positive if the new value is the worse.
    fn loss(self) -> f64 {
        if self.metric == Metric::Occupancy { 0.0 - self.delta() } else { self.delta() }
    }
}

impl FunctionStat {
    fn is_in_both(&self) -> bool {
        self.sides.iter().all(Option::is_some)
    }

    /// Each metric that is known on both sides. A function that is not there counts as zero.
    fn compared(&self) -> impl Iterator<Item = Change> {
        let metrics = self.sides.iter().flatten().take(1).flat_map(|it| it.values.keys());
        let is_counted = |it: &&Metric| self.is_in_both() || **it != Metric::Occupancy;
        metrics.filter(is_counted).filter_map(|&metric| {
            let [old, new] =
                self.sides.each_ref().map(|it| it.as_ref().map_or(Some(0.0), |it| it.get(metric)));
            Some(Change { metric, values: [old?, new?] })
        })
    }

    fn changes(&self) -> impl Iterator<Item = Change> {
        self.compared().filter(|it| it.delta() != 0.0)
    }

    /// The metrics that differ, in a function that both compiles have.
    pub(crate) fn changed_metrics(&self) -> Vec<Metric> {
        self.changes().filter(|_| self.is_in_both()).map(|it| it.metric).collect()
    }

    /// The metric to follow from pass to pass for `metric`. Bytes and occupancy exist only at the end.
    pub(crate) fn cause_of(&self, metric: Metric) -> Metric {
        let pressures = self.changes().filter(|it| matches!(it.metric, Metric::Pressure(_)));
        match metric {
            Metric::Bytes => Metric::Instructions,
            Metric::Occupancy => {
                pressures.max_by_key(|it| it.delta().abs() as u64).map_or(metric, |it| it.metric)
            }
            _ => metric,
        }
    }

    fn has_other_code(&self) -> bool {
        let [old, new] = self.sides.each_ref().map(|it| it.as_ref().map(|it| it.code));
        old != new
    }

    /// The greater, the worse: lost occupancy, then any loss at all, then growth in bytes and spill traffic.
    fn rank(&self) -> [f64; 4] {
        let loss = |is_meant: fn(Metric) -> bool| {
            self.changes().filter(|it| is_meant(it.metric)).map(Change::loss).sum::<f64>()
        };
        [
            self.changes().next().is_some().into(),
            loss(|it| it == Metric::Occupancy),
            self.changes().any(|it| it.loss() > 0.0).into(),
            loss(|it| it == Metric::Bytes || it.is_weighted()),
        ]
    }
}

/// The functions, with the worst changes first.
pub(crate) struct Stat {
    functions: Vec<FunctionStat>,
    totals: Vec<Total>,
}

/// The sum of one metric, and how many functions of both compiles it is better and worse in.
struct Total {
    sum: Change,
    better: usize,
    worse: usize,
}

impl Stat {
    pub(crate) fn new(mut functions: Vec<FunctionStat>) -> Self {
        // Most register files are not used at all.
        let all =
            functions.iter().flat_map(|it| it.sides.iter().flatten()).flat_map(|it| &it.values);
        let used: BTreeSet<_> = all.filter(|it| *it.1 != 0.0).map(|it| *it.0).collect();
        for figures in functions.iter_mut().flat_map(|it| it.sides.iter_mut().flatten()) {
            figures.values.retain(|it, _| used.contains(it) || !matches!(it, Metric::Pressure(_)));
        }
        let mut totals = BTreeMap::new();
        for function in &functions {
            for change in function.compared() {
                let sum = Change { values: [0.0; 2], ..change };
                let total =
                    totals.entry(change.metric).or_insert(Total { sum, better: 0, worse: 0 });
                total.sum.values = [0, 1].map(|side| total.sum.values[side] + change.values[side]);
                total.better += usize::from(function.is_in_both() && change.loss() < 0.0);
                total.worse += usize::from(function.is_in_both() && change.loss() > 0.0);
            }
        }
        let mut ranked = Vec::from_iter(functions.into_iter().map(|it| (it.rank(), it)));
        ranked.sort_by(|a, b| b.0.partial_cmp(&a.0).unwrap_or(Ordering::Equal));
        let functions = ranked.into_iter().map(|it| it.1).collect();
        Self { functions, totals: totals.into_values().collect() }
    }

    /// Whether any function has other counts or other code.
    pub(crate) fn differs(&self) -> bool {
        self.functions.iter().any(|it| it.has_other_code() || it.changes().next().is_some())
    }

    /// Each reason for which some counts are absent, with the first function that it holds for.
    pub(crate) fn unknowns(&self) -> BTreeMap<&str, &str> {
        let reasons = self.functions.iter().rev().flat_map(|function| {
            let reasons = function.sides.iter().flatten().filter_map(|it| it.unknown.as_deref());
            reasons.map(|why| (why, &*function.symbol))
        });
        reasons.collect()
    }

    pub(crate) fn json(&self) -> Value {
        let function = |function: &FunctionStat| {
            let [old, new] = function.sides.each_ref().map(|side| {
                let figures = side.as_ref()?;
                let mut fields =
                    object(figures.values.iter().map(|(&it, &value)| (it, it.json(value))));
                if let Some(why) = &figures.unknown {
                    fields["unknown"] = json!(why);
                }
                Some(fields)
            });
            let passes = object(function.passes.iter().map(|(&it, pass)| (it, json!(pass))));
            json!({
                "name": function.symbol,
                "file": function.file,
                "old": old,
                "new": new,
                "parted_at": passes,
                "same_code": !function.has_other_code(),
            })
        };
        let total = |field: fn(&Total) -> Value| {
            object(self.totals.iter().map(|it| (it.sum.metric, field(it))))
        };
        json!({
            "version": VERSION,
            "functions": Value::from_iter(self.functions.iter().map(function)),
            "total": {
                "old": total(|it| it.sum.metric.json(it.sum.values[0])),
                "new": total(|it| it.sum.metric.json(it.sum.values[1])),
                "better": total(|it| it.better.into()),
                "worse": total(|it| it.worse.into()),
            },
        })
    }
}

fn object(fields: impl Iterator<Item = (Metric, Value)>) -> Value {
    let mut object = json!({});
    fields.for_each(|(metric, value)| metric.set_in(&mut object, value));
    object
}
