//! A function's attributes, and the occupancy that follows from them and from what it uses.

use super::super::budget::{
    ACCUMULATOR_COUNT, NO_ACCUMULATORS, SCALAR_COUNT, VECTOR_COUNT, WAVE_COUNT, WORK_GROUP_SIZE,
};
use super::processor::Processor;
use crate::analysis::{Amount, NextOccupancy, Occupancy};
use crate::model::Definition;

pub(super) const LDS_SIZE: &str = "amdgpu-lds-size";
const LARGEST_GROUP: u32 = 1024;
/// The conventions whose work group is one wave, unless an attribute says otherwise.
const GRAPHICS: &[&str] =
    &["amdgpu_vs", "amdgpu_ls", "amdgpu_hs", "amdgpu_es", "amdgpu_gs", "amdgpu_ps"];

/// Each resource's name, and its words for one and for many, in the order of [`Resources::counts`].
const RESOURCES: [(&str, [&str; 2]); 4] = [
    ("VGPRs", ["VGPR", "VGPRs"]),
    ("AGPRs", ["AGPR", "AGPRs"]),
    ("SGPRs", ["SGPR", "SGPRs"]),
    ("LDS", ["byte of LDS", "bytes of LDS"]),
];

#[derive(Clone, Copy, Default)]
pub(super) struct Resources {
    pub vgprs: u32,
    pub agprs: u32,
    /// With `$vcc` and its like.
    pub sgprs: u32,
    pub lds: u32,
}

/// A function apart from its code.
pub(super) struct Kernel {
    pub processor: Processor,
    /// The fewest and the most lanes of a work group.
    group_sizes: [u32; 2],
    /// The fewest and the most waves that are asked for.
    requested_waves: Option<[u32; 2]>,
    /// The LDS that is known before instruction selection.
    declared_lds: u32,
}

impl Resources {
    fn counts(self) -> [u32; 4] {
        [self.vgprs, self.agprs, self.sgprs, self.lds]
    }

    fn amounts(self) -> impl Iterator<Item = Amount> {
        (RESOURCES.into_iter().zip(self.counts())).map(|((resource, unit), count)| Amount {
            resource,
            count,
            unit,
        })
    }
}

/// `"1,256"`, or `"4"` with no second number.
pub(super) fn numbers(ir: Option<&Definition>, key: &str) -> Option<(u32, Option<u32>)> {
    let mut numbers = ir?.attribute(key)?.split(',').map(|it| it.trim().parse().ok());
    Some((numbers.next()??, numbers.next().flatten()))
}

impl Kernel {
    /// Like llc, it ignores an attribute that asks for the impossible.
    pub(super) fn new(processor: Processor, ir: Option<&Definition>) -> Self {
        let largest = if is_graphics(ir) { processor.wave_size } else { LARGEST_GROUP };
        let group_sizes = match numbers(ir, WORK_GROUP_SIZE) {
            Some((least @ 1.., Some(most @ ..=LARGEST_GROUP))) if least <= most => [least, most],
            _ => [1, largest],
        };
        let waves = numbers(ir, WAVE_COUNT)
            .map(|(least, most)| [least, most.unwrap_or(processor.max_waves)]);
        Self {
            group_sizes,
            requested_waves: waves
                .filter(|&[least, most]| least <= most && most <= processor.max_waves),
            declared_lds: numbers(ir, LDS_SIZE).map_or(0, |it| it.0),
            processor,
        }
    }

    /// The waves that the allocator must leave room for, and the most that llc lets run.
    fn wave_range(&self, lds: u32) -> [u32; 2] {
        let processor = &self.processor;
        let most = match processor.release {
            21.. => processor.waves_by_groups(self.group_sizes, lds.min(self.declared_lds)),
            _ => processor.max_waves,
        };
        // All waves of one work group must run at once.
        let least = self.group_sizes[1].div_ceil(processor.wave_size * processor.simds).min(most);
        match self.requested_waves {
            Some([from, to]) if (least..=most).contains(&from) => [from, to.min(most)],
            _ => [least, most],
        }
    }

    /// The most waves with no registers at all. llc keeps to a maximum by asking for idle registers.
    fn ceiling(&self, lds: u32) -> u32 {
        let (processor, [_, most]) = (&self.processor, self.wave_range(lds));
        (processor.waves_by_groups(self.group_sizes, lds))
            .min(processor.waves_by_vgprs(processor.fewest_vgprs(most)))
            .min(processor.waves_by_sgprs(processor.fewest_sgprs(most)))
    }

    fn waves_by_vectors(&self, used: Resources) -> u32 {
        self.processor.waves_by_vgprs(self.processor.vector_total(used.vgprs, used.agprs))
    }

    fn waves(&self, used: Resources) -> u32 {
        let by_registers =
            self.waves_by_vectors(used).min(self.processor.waves_by_sgprs(used.sgprs));
        by_registers.min(self.ceiling(used.lds))
    }

    pub(super) fn occupancy(&self, used: Resources) -> Occupancy {
        let waves = self.waves(used);
        let is_present = |it: &Amount| it.resource != "AGPRs" || self.processor.has_agprs;
        Occupancy {
            waves,
            max_waves: self.processor.max_waves,
            is_estimate: false,
            limited_by: self.limits_at(waves, used),
            uses: used.amounts().filter(is_present).collect(),
            next: self.next(waves, used),
            processor: self.processor.to_string(),
        }
    }

    fn limits_at(&self, waves: u32, used: Resources) -> Vec<&'static str> {
        let processor = &self.processor;
        let is_vector_limit = |count| match processor.has_unified_file {
            true => count > 0 && self.waves_by_vectors(used) == waves,
            false => processor.waves_by_vgprs(count) == waves,
        };
        let by_scalars = processor.waves_by_sgprs(used.sgprs) == waves;
        let by_groups = processor.waves_by_groups(self.group_sizes, 0) == waves;
        let by_request = self.wave_range(0)[1] < processor.waves_by_groups(self.group_sizes, 0);
        let limits = [
            ("VGPRs", is_vector_limit(used.vgprs)),
            ("AGPRs", is_vector_limit(used.agprs)),
            ("SGPRs", by_scalars),
            ("LDS", self.ceiling(used.lds) == waves && self.ceiling(0) > waves),
            (WORK_GROUP_SIZE, by_groups),
            (WAVE_COUNT, by_request && self.ceiling(0) == waves),
        ];
        limits.into_iter().filter(|it| it.1 && waves < processor.max_waves).map(|it| it.0).collect()
    }

    fn next(&self, waves: u32, used: Resources) -> Option<NextOccupancy> {
        if self.waves(Resources::default()) <= waves {
            return None;
        }
        let mut left = used;
        while self.waves_by_vectors(left) <= waves {
            *if left.agprs > left.vgprs { &mut left.agprs } else { &mut left.vgprs } -= 1;
        }
        left.sgprs = (0..=used.sgprs).rfind(|&it| self.processor.waves_by_sgprs(it) > waves)?;
        let mut sizes = [used.lds].into_iter().chain(self.processor.lds_steps());
        left.lds = sizes.find(|&it| it <= used.lds && self.ceiling(it) > waves)?;
        let shed = (used.amounts().zip(left.counts()))
            .map(|(all, left)| Amount { count: all.count - left, ..all });
        Some(NextOccupancy {
            waves: self.waves(left),
            shed: shed.filter(|it| it.count > 0).collect(),
        })
    }

    /// The numbered registers of each kind that the allocator may use.
    pub(super) fn budget(&self, ir: Option<&Definition>, special_sgprs: u32) -> Resources {
        let (processor, [least, most]) = (&self.processor, self.wave_range(self.declared_lds));
        let requested = |key, scale: u32, fewest: u32, most: u32| {
            let count = numbers(ir, key).map(|it| it.0.saturating_mul(scale));
            count.filter(|it| (fewest..=most).contains(it)).unwrap_or(most)
        };
        let scale = if processor.has_unified_file { 2 } else { 1 };
        let vectors = requested(
            VECTOR_COUNT,
            scale,
            processor.fewest_vgprs(most).max(1),
            processor.most_vgprs(least),
        );
        let fewest = processor.fewest_sgprs(most).max(special_sgprs + 1);
        let scalars = requested(SCALAR_COUNT, 1, fewest, processor.most_sgprs(least));
        let sgprs = scalars.saturating_sub(special_sgprs).min(processor.addressable_sgprs());
        if !processor.has_unified_file {
            return Resources {
                vgprs: vectors,
                agprs: vectors * u32::from(processor.has_agprs),
                sgprs,
                lds: 0,
            };
        }
        let (fewest_agprs, most_agprs) = match numbers(ir, ACCUMULATOR_COUNT) {
            Some((fewest, most)) => {
                (fewest.min(processor.addressable_vgprs).next_multiple_of(4), most)
            }
            None if ir.is_some_and(|it| it.mentions(NO_ACCUMULATORS)) => (0, None),
            None => (vectors / 2, None),
        };
        let vgprs = vectors.saturating_sub(fewest_agprs).min(processor.addressable_vgprs);
        let agprs = (vectors - vgprs).min(most_agprs.unwrap_or(vectors).max(fewest_agprs));
        Resources { vgprs, agprs: agprs.min(processor.addressable_vgprs), sgprs, lds: 0 }
    }
}

pub(super) fn is_graphics(ir: Option<&Definition>) -> bool {
    ir.and_then(Definition::convention).is_some_and(|it| GRAPHICS.contains(&it))
}
