//! The names of AMDGPU's processors.

use crate::target::machine::Features;

/// The major and minor version: `(9, 0)` for `gfx90a`, and `(10, 3)` for `gfx10-3-generic`.
pub(super) fn generation(cpu: &str) -> Option<(u32, u32)> {
    let version = match cpu.split(':').next()? {
        "tahiti" | "pitcairn" | "verde" | "oland" | "hainan" => return Some((6, 0)),
        "kaveri" | "hawaii" | "kabini" | "mullins" | "bonaire" => return Some((7, 0)),
        "carrizo" | "tonga" | "tongapro" | "iceland" | "fiji" | "polaris10" | "polaris11"
        | "polaris12" | "vegam" | "stoney" => return Some((8, 0)),
        name => name.strip_prefix("gfx")?,
    };
    let (major, minor) = match version.strip_suffix("-generic") {
        Some(family) => family.split_once('-').unwrap_or((family, "0")),
        None => version
            .get(..version.len().checked_sub(1)?)?
            .split_at_checked(version.len().checked_sub(2)?)?,
    };
    Some((major.parse().ok()?, minor.parse().ok()?))
}

/// From LLVM 23, `amdgpu9.0a` stands for `gfx90a`, and `amdgpu10.3` for `gfx10-3-generic`.
///
/// Any other ending is returned as an unknown CPU, so that nothing assumes llc's default one.
pub(super) fn in_triple(architecture: &str) -> Option<String> {
    let version = architecture.strip_prefix("amdgpu").filter(|it| !it.is_empty())?;
    let cpu = match version.split_once('.') {
        None if version.len() <= 2 => format!("gfx{version}-generic"),
        Some((major, minor)) if minor.len() == 1 => format!("gfx{major}-{minor}-generic"),
        Some((major, model)) if model.len() == 2 => format!("gfx{major}{model}"),
        _ => String::new(),
    };
    Some(if matches!(generation(&cpu), Some((6..=13, _))) { cpu } else { architecture.to_owned() })
}

/// A wave has 32 lanes from gfx10, unless a feature asks for 64.
pub(super) fn is_wave32(cpu: &str, features: &Features) -> bool {
    matches!(generation(cpu), Some((10.., _)))
        && features.setting("wavefrontsize64") != Some(true)
        && features.setting("wavefrontsize32") != Some(false)
}
