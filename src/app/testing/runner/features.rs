//! What lit calls features, as far as `llc --version` and the host tell them.

use regex_lite::Regex;

use crate::driver::llc::{self, Llc};
use crate::syntax::lit::SyntaxError;
use crate::targets::Backend;

pub(super) struct Features(Vec<String>);

impl Features {
    pub(super) fn of(llc: &Llc) -> Result<Self, llc::Error> {
        let answer = llc.run(["--version"], b"")?;
        Ok(Self::from_version_text(&String::from_utf8_lossy(&answer.bytes)))
    }

    fn from_version_text(text: &str) -> Self {
        let system = if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS };
        let order = if cfg!(target_endian = "big") { "big" } else { "little" };
        let mut names = vec![format!("system-{system}"), format!("host-byteorder-{order}-endian")];
        let simple = [
            ("asserts", text.contains("with assertions")),
            ("debug", text.contains("DEBUG build")),
            ("llvm-64-bits", cfg!(target_pointer_width = "64")),
            ("shell", cfg!(unix)),
        ];
        names.extend(simple.iter().filter(|(_, holds)| *holds).map(|(name, _)| name.to_string()));
        for line in text.lines().map(str::trim) {
            if let Some(triple) = line.strip_prefix("Default target: ") {
                names.extend(of_triple(triple));
            } else if let Some((architecture, _)) = line.split_once(" - ") {
                names.push(format!("{}-registered-target", back_end(architecture.trim())));
            }
        }
        Self(names)
    }

    /// Whether a feature matches `wanted` in full. Its parts in `{{ }}` are regular expressions.
    pub(super) fn has(&self, wanted: &str) -> Result<bool, SyntaxError> {
        let (mut pattern, mut rest) = (String::new(), wanted);
        while let Some((text, after)) = rest.split_once("{{") {
            let regex;
            (regex, rest) = after.split_once("}}").unwrap_or((after, ""));
            pattern += &format!("{}(?:{regex})", regex_lite::escape(text));
        }
        let regex = Regex::new(&format!("^{pattern}{}$", regex_lite::escape(rest)))
            .map_err(|_| SyntaxError::MalformedCondition(wanted.to_owned()))?;
        Ok(self.0.iter().any(|name| regex.is_match(name)))
    }
}

/// lit's name for the back end of an architecture in `llc --version`.
fn back_end(architecture: &str) -> &str {
    match Backend::for_architecture(architecture).map_or(architecture, |backend| backend.name) {
        "dxil" => "directx",
        "ppc" => "powerpc",
        "r600" => "amdgpu",
        name => name,
    }
}

/// The features that follow from llc's default triple.
fn of_triple(triple: &str) -> Vec<String> {
    let architecture = match triple.split('-').next().unwrap_or(triple) {
        "i386" | "i486" | "i586" | "i686" => "x86",
        "arm64" => "aarch64",
        arm if arm.starts_with("arm") => "arm",
        other => other,
    };
    let mut names = vec![format!("target={triple}"), format!("target-{architecture}")];
    names.extend(["default_triple", "object-emission"].map(String::from));
    if architecture == std::env::consts::ARCH {
        names.extend(["native".to_owned(), format!("host={triple}")]);
    }
    for system in ["linux", "apple"] {
        if architecture == "x86_64" && triple.contains(&format!("-{system}")) {
            names.push(format!("x86_64-{system}"));
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feature_is_matched_in_full() {
        let text = "Default target: i686-pc-linux\n arm64 - ARM64\n riscv64 - RISC-V\n";
        let has = |wanted| Features::from_version_text(text).has(wanted).ok();
        for wanted in ["target={{i.86|x}}-{{.*}}", "target-x86", "riscv-registered-target"] {
            assert_eq!(has(wanted), Some(true), "{wanted}");
        }
        for wanted in ["target=i686", "target=i.86{{.*}}", "arm-registered-target", "asserts"] {
            assert_eq!(has(wanted), Some(false), "{wanted}");
        }
        assert_eq!(has("{{(}}"), None);
    }
}
