//! The flags of `clang -cc1` that reach its code generator. What the others do is in the IR.

use Kind::{Active, Joined, Separate, Switch};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Switch,
    /// `-name=value`, which only describes the code to be made.
    Joined,
    /// `-name value`, likewise.
    Separate,
    /// It can load code or use a file.
    Active,
}

const BACK_END: &[(Kind, &str)] = &[
    (
        Switch,
        "S crel disable-llvm-verifier discard-value-names emit-obj enable-tlsdesc faddrsig \
         fbasic-block-address-map fdata-sections fdiagnostics-show-hotness \
         femit-compact-unwind-non-canonical femulated-tls fexperimental-call-graph-section \
         ffast-math ffinite-math-only fforce-dwarf-frame ffunction-sections fjmc fms-hotpatch \
         fno-dwarf-directory-asm fno-preserve-as-comments fno-unique-section-names \
         fno-use-init-array fno-verbose-asm fno-xray-function-index fno-zero-initialized-in-bss \
         fpartition-static-data-sections fseparate-named-sections fsplit-machine-functions \
         fstack-size-section funique-basic-block-section-names gdwarf64 gno-call-site-info \
         gno-codeview-command-line gsframe gstrict-dwarf massembler-fatal-warnings \
         massembler-no-warn menable-no-infs menable-no-nans mignore-xcoff-visibility \
         mincremental-linker-compatible mnoexecstack mregnames mrelax-all msave-temp-labels \
         msoft-float msse2avx mxcoff-roptr no-integrated-as pic-is-pie w",
    ),
    (
        Joined,
        "O Rpass Rpass-analysis Rpass-missed compress-debug-sections debug-info-kind \
         debugger-tuning dwarf-version exception-model falign-loops fbinutils-version \
         femit-dwarf-unwind ffp-contract fswift-async-fp fveclib mabi mcmodel mcode-object-version \
         mlarge-data-threshold mmapsyms mrelax-relocations mtls-size object-file-name \
         target-sdk-version",
    ),
    (
        Separate,
        "meabi mfloat-abi mfpmath mlimit-float-precision mrelocation-model mthread-model \
         opt-record-format opt-record-passes pic-level split-dwarf-file target-abi target-cpu \
         target-feature triple tune-cpu",
    ),
    (
        Active,
        "fbasic-block-sections fprofile-sample-use load mllvm opt-record-file split-dwarf-output \
         stack-usage-file",
    ),
];

fn kind(name: &str) -> Option<Kind> {
    BACK_END.iter().find(|(_, names)| names.split(' ').any(|it| it == name)).map(|it| it.0)
}

/// Whether the word behind the flag is its value even if it starts with `-`.
pub(super) fn needs_value(name: &str) -> bool {
    kind(name) == Some(Separate) || name == "mllvm"
}

impl super::Flags {
    pub(in crate::driver::llc) fn of_back_end(mut self) -> Self {
        self.list.retain(|flag| kind(flag.name()).is_some());
        self
    }
}

impl super::Flag {
    /// Whether it is one of those above, in the form in which it only describes code.
    pub(super) fn is_descriptive_for_clang(&self) -> bool {
        let ((name, value), words) = (self.parts(), self.0.len());
        // With `=`, a name can be that of another flag.
        let has_equals = self.0[0].contains('=');
        match kind(name) {
            Some(Switch) => value.is_none(),
            Some(Joined) => words == 1,
            Some(Separate) => words == 2 && !has_equals,
            Some(Active) => (name, value, words) == ("fbasic-block-sections", Some("all"), 1),
            None => false,
        }
    }
}
