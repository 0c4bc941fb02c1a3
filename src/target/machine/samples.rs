//! What differs between a target's systems, CPUs and frames.
//!
//! The tables hold the answers for a range of empty functions, which
//! src/driver/llc/tables/samples.h prints. Where those of an architecture disagree, the answer is
//! "maybe".

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::registers::RegisterFile;
use super::rows::{list, pairs, runs};
use super::{ClassId, PhysReg};
use crate::target::tables::{Tables, fields};

/// Whether something is true for the choices of CPU, ABI and frame that are still open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Holds {
    /// For none of them.
    Never,
    /// For some of them.
    Maybe,
    /// For all of them.
    Always,
}

/// A set of registers that differs from sample to sample.
#[derive(Clone, Default)]
pub(super) struct SampledSet {
    in_all: Option<FixedBitSet>,
    in_any: FixedBitSet,
}

impl SampledSet {
    fn add(&mut self, sample: FixedBitSet) {
        self.in_any.union_with(&sample);
        match &mut self.in_all {
            Some(in_all) => in_all.intersect_with(&sample),
            None => self.in_all = Some(sample),
        }
    }

    pub(super) fn holds(&self, register: PhysReg) -> Holds {
        match &self.in_all {
            Some(in_all) if in_all.contains(register.index()) => Holds::Always,
            Some(_) if !self.in_any.contains(register.index()) => Holds::Never,
            _ => Holds::Maybe,
        }
    }
}

/// All that selects a machine from a set of tables. Its fields are part of the plugin ABI.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Subtarget {
    pub triple: String,
    /// The triple stands for any architecture of its back end.
    pub is_inferred: bool,
    pub llvm: u8,
    pub cpu: Option<String>,
    /// With commas between, from `-mattr` or the IR.
    pub features: String,
    /// The list has every feature that the others and the CPU imply, as clang's does.
    pub lists_all_features: bool,
    /// An attribute in the IR changes how many registers some function may have.
    #[serde(default)]
    pub has_budget: bool,
    /// One of llc's options reserves registers.
    #[serde(default)]
    pub has_reserving_option: bool,
    /// Those of `features` that hold for every function.
    #[serde(default)]
    pub features_by_flag: String,
    /// `cpu` is that of some functions' attributes, and does not hold for a function without one.
    #[serde(default)]
    pub is_cpu_from_ir: bool,
}

impl Subtarget {
    pub(crate) fn exact_triple(&self) -> Option<&str> {
        (!self.is_inferred).then_some(&self.triple)
    }
}

#[derive(Clone, Default)]
pub(super) struct Samples {
    pub reserved: SampledSet,
    /// The reserved registers of a function without a frame pointer, on the closest system and CPU.
    pub reserved_at_least: SampledSet,
    pub constant: SampledSet,
    pub callee_saved: SampledSet,
    /// For each kind of subtarget-dependent class, such as `ptr_rc`, the classes that it can be.
    pub varying_classes: FxHashMap<u32, Vec<ClassId>>,
    pub tracks_lanes: bool,
    /// The proper names of the architectures that the file may be for.
    pub architectures: Vec<String>,
}

impl Samples {
    pub(super) fn read(
        tables: Tables<'_>,
        file: &RegisterFile,
        subtarget: &Subtarget,
    ) -> Option<Self> {
        let own = subtarget.exact_triple().and_then(|triple| tables.architecture_of(triple));
        let rows = tables
            .all_numbered("samples")
            .filter_map(|(key, row)| Some((fields::<4>(key, ';')?, row)));
        let rows: Vec<_> = rows.filter(|([it, ..], _)| own.is_none_or(|own| own == *it)).collect();
        let (count, mut samples) = (file.register_count(), Self::default());
        for row in FxHashSet::from_iter(rows.iter().map(|&(_, row)| row)) {
            let [reserved, constant, _, classes, flags] = fields(row, ';')?;
            samples.reserved.add(runs(reserved, count)?);
            samples.constant.add(runs(constant, count)?);

            samples.tracks_lanes |= flags.contains('l');
            for (way, class) in pairs(classes)? {
                let class = (class < file.classes.len()).then(|| ClassId::new(class))?;
                let choices = samples.varying_classes.entry(way).or_default();
                if let Err(at) = choices.binary_search(&class) {
                    choices.insert(at, class);
                }
            }
        }
        let system = system(&rows, subtarget);
        let on_system = rows.iter().filter(|([_, own, ..], _)| system.is_none_or(|it| it == *own));
        for saved in FxHashSet::from_iter(on_system.map(|(_, row)| row.split(';').nth(2))) {
            samples.callee_saved.add(runs(saved?, count)?);
        }
        for row in closest(&rows, subtarget) {
            samples.reserved_at_least.add(runs(row.split(';').next()?, count)?);
        }
        // Such a feature or option can take any register, and its name follows no one pattern.
        if subtarget.features.contains("+reserve") || subtarget.has_reserving_option {
            samples.reserved.in_any.insert_range(..);
            samples.reserved_at_least = SampledSet::default();
        }
        samples.architectures = rows.iter().map(|([it, ..], _)| (*it).to_owned()).collect();
        samples.architectures.dedup();
        Some(samples)
    }
}

/// The sampled OS that the triple names: `""` if it names no OS, and `None` for one not sampled.
fn system<'r>(rows: &[([&'r str; 4], &str)], subtarget: &Subtarget) -> Option<&'r str> {
    let triple = subtarget.exact_triple()?;
    let systems = rows.iter().map(|([_, system, ..], _)| *system);
    let named = systems.filter(|system| system.split('-').all(|part| triple.contains(part)));
    let is_blank = |part: &str| matches!(part, "" | "64" | "unknown" | "none" | "pc");
    let is_bare = triple.split('-').skip(1).all(is_blank);
    named.filter(|system| is_bare || !system.is_empty()).max_by_key(|system| system.len())
}

/// The rows of plain frames that are as near to `subtarget` as can be told.
fn closest<'r>(rows: &[([&str; 4], &'r str)], subtarget: &Subtarget) -> FxHashSet<&'r str> {
    let (cpu, features) = (subtarget.cpu.as_deref(), &subtarget.features);
    let plain = || rows.iter().filter(|([.., frame], _)| *frame == "plain");
    let system = system(rows, subtarget);
    let choices = || plain().map(|([_, _, choice, _], _)| *choice);
    let listed = choices().filter(|it| !it.is_empty() && features.split(',').any(|own| own == *it));
    let wanted: Vec<_> = match (listed.collect::<Vec<_>>(), cpu.filter(|&cpu| cpu != "generic")) {
        _ if !features.is_empty() && !subtarget.lists_all_features => choices().collect(),
        (listed, _) if !listed.is_empty() => listed,
        (_, Some(cpu)) if choices().any(|choice| choice == cpu) => vec![cpu],
        (_, Some(_)) => choices().collect(),
        (_, None) => vec![""],
    };
    let is_near = |[_, own, choice, _]: &[&str; 4]| {
        system.is_none_or(|system| system == *own) && wanted.contains(choice)
    };
    plain().filter(|(key, _)| is_near(key)).map(|&(_, row)| row).collect()
}

/// The sizes in bits on which all of a file's possible architectures agree.
#[derive(Clone, Default)]
pub(super) struct Sizes {
    pub classes: Vec<Option<u32>>,
    /// The offset and the size of each sub-register index from the first.
    pub indices: Vec<Option<(u32, u32)>>,
}

impl Sizes {
    pub(super) fn read(tables: Tables<'_>, architectures: &[String]) -> Option<Self> {
        /// What LLVM gives for a part that is not one run of bits.
        const SCATTERED: u32 = u16::MAX as u32;
        let read = |architecture: &String| {
            let (classes, indices) = tables.numbered("sizes", architecture)?.split_once(';')?;
            let is_whole = |&(offset, size): &(u32, u32)| offset.max(size) < SCATTERED;
            Some(Self {
                classes: list(classes, ',', |size| size.parse().ok().map(Some))?,
                indices: pairs(indices)?.into_iter().map(|it| Some(it).filter(is_whole)).collect(),
            })
        };
        let all: Vec<_> = architectures.iter().map(read).collect::<Option<_>>()?;
        all.into_iter().reduce(|one, other| Self {
            classes: agreed(one.classes, other.classes),
            indices: agreed(one.indices, other.indices),
        })
    }
}

fn agreed<T: PartialEq>(one: Vec<Option<T>>, other: Vec<Option<T>>) -> Vec<Option<T>> {
    one.into_iter().zip(other).map(|(one, other)| if one == other { one } else { None }).collect()
}
