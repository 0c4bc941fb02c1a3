//! The register files and the LDS of each processor, and how many waves fit in them.
//!
//! libLLVM exports none of these figures, so the tables cannot carry them. A test holds them to llc
//! for each processor that it lists.

use std::fmt;

use super::super::cpu;
use crate::target::machine::Features;

/// The processors with half as many vector registers again as the rest of their generation.
const LARGE_FILES: &[&str] =
    &["gfx1100", "gfx1101", "gfx1151", "gfx1200", "gfx1201", "gfx12-generic"];
/// These must always be given [`FIXED_SGPRS`].
const WITH_SGPR_INIT_BUG: &[&str] = &["gfx802", "gfx805", "tonga", "tongapro", "iceland"];
const GFX8_WITH_XNACK: &[&str] = &["gfx801", "gfx810", "carrizo", "stoney"];
const FIXED_SGPRS: u32 = 96;
/// What the trap handler takes of each wave's share of the scalar file.
const TRAP_SGPRS: u32 = 16;

/// One processor in the modes that a function asks for.
#[derive(Clone)]
pub(super) struct Processor {
    name: String,
    pub generation: u32,
    pub release: u8,
    pub wave_size: u32,
    /// From gfx10, two compute units can act as one work-group processor.
    is_wgp_mode: bool,
    /// How many SIMDs share the LDS and the barriers.
    pub simds: u32,
    pub max_waves: u32,
    lds_bytes: u32,
    /// The size of a SIMD's vector file, and the steps in which a wave gets some.
    vgprs: u32,
    pub vgpr_granule: u32,
    /// How many vector registers an instruction can name, AGPRs apart.
    pub addressable_vgprs: u32,
    pub has_agprs: bool,
    /// VGPRs and AGPRs come from one file.
    pub has_unified_file: bool,
    has_xnack: bool,
    has_architected_scratch: bool,
    has_trap_handler: bool,
    has_sgpr_init_bug: bool,
}

impl Processor {
    pub(super) fn new(name: &str, features: &Features, is_hsa: bool, release: u8) -> Option<Self> {
        let (generation, minor) = match name {
            "generic" | "generic-hsa" => (if is_hsa { 7 } else { 6 }, 0),
            _ => cpu::generation(name)?,
        };
        if !matches!(
            (generation, minor),
            (6..=8, _) | (9, 0 | 4 | 5) | (10, 1 | 3) | (11, 0 | 5) | (12, 0 | 5)
        ) {
            return None;
        }
        let is_gfx125 = (generation, minor) == (12, 5);
        let is_gfx94 = generation == 9 && minor >= 4;
        let has_unified_file = name == "gfx90a" || is_gfx94;
        let is_wave32 = cpu::is_wave32(name, features);
        let is_wgp_mode = generation >= 10 && !features.setting("cumode").unwrap_or(is_gfx125);
        let (max_waves, vgprs, granule) = match (generation, minor) {
            _ if has_unified_file => (8, 512, 8),
            (..10, _) => (10, 256, 4),
            (10, 1) => (20, 512, 4),
            _ if LARGE_FILES.contains(&name) && release >= 16 => (16, 768, 12),
            _ => (16, 512, 8),
        };
        let lds_kib = match name {
            "gfx950" => 160,
            _ if is_gfx125 => 320,
            _ if generation == 6 || name.starts_with("generic") => 32,
            _ => 64,
        };
        // A register of a wave with half the lanes is half as large.
        let halves = if is_wave32 { 2 } else { 1 };
        let supports_xnack = generation == 9 || GFX8_WITH_XNACK.contains(&name);
        Some(Self {
            name: name.to_owned(),
            generation,
            release,
            wave_size: 64 / halves,
            is_wgp_mode,
            simds: if generation >= 10 && !is_wgp_mode && !is_gfx125 { 2 } else { 4 },
            max_waves,
            lds_bytes: lds_kib * if is_wgp_mode && release >= 16 { 2048 } else { 1024 },
            vgprs: vgprs * halves,
            vgpr_granule: granule * halves,
            addressable_vgprs: if is_gfx125 { 512 * halves } else { 256 },
            has_agprs: has_unified_file || name == "gfx908",
            has_unified_file,
            // Since LLVM 17, code for either setting keeps room for `$xnack_mask`.
            has_xnack: supports_xnack && features.setting("xnack").unwrap_or(release >= 17),
            has_architected_scratch: is_gfx94,
            has_trap_handler: features.setting("trap-handler").unwrap_or(is_hsa),
            has_sgpr_init_bug: WITH_SGPR_INIT_BUG.contains(&name),
        })
    }

    /// What a wave with so many of each takes of the vector file.
    pub(super) fn vector_total(&self, vgprs: u32, agprs: u32) -> u32 {
        match self.has_unified_file && agprs > 0 {
            true => vgprs.next_multiple_of(4) + agprs,
            false => vgprs.max(agprs),
        }
    }

    pub(super) fn waves_by_vgprs(&self, total: u32) -> u32 {
        (self.vgprs / total.max(1).next_multiple_of(self.vgpr_granule)).clamp(1, self.max_waves)
    }

    /// The most vector registers with which so many waves fit.
    pub(super) fn most_vgprs(&self, waves: u32) -> u32 {
        self.vector_share(waves).min(self.addressable_total())
    }

    /// What llc asks for so that no more than so many waves fit.
    pub(super) fn fewest_vgprs(&self, waves: u32) -> u32 {
        let mut next = self.vector_share(waves + 1);
        if self.release >= 16 {
            let fewest_waves = self.waves_by_vgprs(self.addressable_total());
            match self.vector_share(waves) {
                share if share == self.vector_share(self.max_waves) => return 0,
                _ if waves < fewest_waves => return self.fewest_vgprs(fewest_waves),
                share => next = next.min(share.saturating_sub(self.vgpr_granule)),
            }
        }
        if waves < self.max_waves { (next + 1).min(self.addressable_total()) } else { 0 }
    }

    fn vector_share(&self, waves: u32) -> u32 {
        self.vgprs / waves / self.vgpr_granule * self.vgpr_granule
    }

    fn addressable_total(&self) -> u32 {
        if self.has_unified_file { self.vgprs } else { self.addressable_vgprs }
    }

    /// The scalar registers above the numbered ones. Each pair lies above the one before it:
    /// `$vcc`, `$xnack_mask`, `$flat_scr`.
    pub(super) fn special_sgprs(&self, uses_vcc: bool, uses_flat_scratch: bool) -> u32 {
        match self.generation {
            ..8 if uses_flat_scratch => 4,
            8 | 9 if uses_flat_scratch || self.has_architected_scratch => 6,
            8 | 9 if self.has_xnack => 4,
            _ => 2 * u32::from(uses_vcc),
        }
    }

    pub(super) fn waves_by_sgprs(&self, count: u32) -> u32 {
        let count = if self.has_sgpr_init_bug { FIXED_SGPRS } else { count };
        // The most registers with which 10 waves fit, then 9, and so on.
        let steps: &[u32] = match self.generation {
            10.. => return self.max_waves,
            8 | 9 => &[80, 88, 100],
            _ => &[48, 56, 64, 72, 80],
        };
        (10 - steps.partition_point(|&most| most < count) as u32).min(self.max_waves)
    }

    /// The most scalar registers, special ones included, with which so many waves fit.
    pub(super) fn most_sgprs(&self, waves: u32) -> u32 {
        match self.generation {
            _ if self.has_sgpr_init_bug => FIXED_SGPRS,
            10.. => 108,
            8 | 9 => self.scalar_share(waves).min(112),
            _ => self.scalar_share(waves).min(self.addressable_sgprs()),
        }
    }

    /// What llc asks for so that no more than so many waves fit.
    pub(super) fn fewest_sgprs(&self, waves: u32) -> u32 {
        match self.generation < 10 && waves < self.max_waves {
            true => (self.scalar_share(waves + 1) + 1).min(self.addressable_sgprs()),
            false => 0,
        }
    }

    fn scalar_share(&self, waves: u32) -> u32 {
        let (file, granule) = if self.generation >= 8 { (800, 16) } else { (512, 8) };
        (file / waves - TRAP_SGPRS * u32::from(self.has_trap_handler)) / granule * granule
    }

    pub(super) fn addressable_sgprs(&self) -> u32 {
        match self.generation {
            10.. => 106,
            8 | 9 => 102,
            _ => 104,
        }
    }

    /// The sizes of LDS at which one more work group fits, from the largest down.
    pub(super) fn lds_steps(&self) -> impl Iterator<Item = u32> {
        (1..=self.max_waves * self.simds).map(|groups| self.lds_bytes / groups)
    }

    /// The most waves that work groups of these sizes reach, if each takes `lds` bytes.
    pub(super) fn waves_by_groups(&self, [smallest, largest]: [u32; 2], lds: u32) -> u32 {
        let by_lds = self.lds_bytes / lds.max(1);
        if by_lds == 0 {
            return 1;
        }
        let [few, many] = [smallest, largest].map(|lanes| lanes.div_ceil(self.wave_size));
        if self.release < 16 {
            // These releases count the waves of a whole compute unit against the limit of one SIMD.
            let by_slots = if many == 1 { 40 } else { (40 / many).min(16) };
            return (by_slots.min(by_lds) * many).min(self.max_waves);
        }
        let slots = self.max_waves * self.simds;
        let barriers = if self.is_wgp_mode { 32 } else { 16 };
        // A group of one wave needs no barrier.
        let groups =
            |waves: u32| by_lds.min(slots / waves).min(if waves == 1 { slots } else { barriers });
        let (of_small, of_large) = (groups(few) * few, groups(many) * many);
        let waves = match self.release >= 20 && of_small > of_large {
            // As many groups as of the smallest size, each grown into the slots that are left.
            true => groups(few) * many.min(slots / groups(few)),
            false => of_large,
        };
        waves.div_ceil(self.simds).clamp(1, self.max_waves)
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.generation {
            _ if self.name.starts_with("generic") => f.write_str("llc's default CPU"),
            ..10 => f.write_str(&self.name),
            _ => {
                let mode = if self.is_wgp_mode { "WGP" } else { "CU" };
                write!(f, "{}, wave{}, {mode} mode", self.name, self.wave_size)
            }
        }
    }
}
