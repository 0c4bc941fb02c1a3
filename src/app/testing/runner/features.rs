//! What lit calls features, as far as `llc --version` tells them.

use crate::driver::llc::{self, Llc};

/// Target names in features, and the start of the same name in `llc --version`.
const TARGET_SPELLINGS: [(&str, &str); 3] =
    [("amdgpu", "amdgcn"), ("powerpc", "ppc"), ("webassembly", "wasm")];

pub(super) struct Features {
    version_text: String,
}

impl Features {
    pub(super) fn of(llc: &Llc) -> Result<Self, llc::Error> {
        let answer = llc.run(["--version"], b"")?;
        Ok(Self { version_text: String::from_utf8_lossy(&answer.bytes).into_owned() })
    }

    pub(super) fn has(&self, feature: &str) -> bool {
        let mut lines = self.version_text.lines().map(str::trim);
        if let Some(target) = feature.strip_suffix("-registered-target") {
            let spelling = TARGET_SPELLINGS.iter().find(|(name, _)| *name == target);
            let start = spelling.map_or(target, |(_, start)| start);
            return lines.any(|line| line.starts_with(start) && line.contains(" - "));
        }
        match feature {
            "asserts" => self.version_text.contains("with assertions"),
            "default_triple" => lines.any(|line| line.starts_with("Default target: ")),
            "system-darwin" => cfg!(target_os = "macos"),
            _ => feature.strip_prefix("system-") == Some(std::env::consts::OS),
        }
    }
}
