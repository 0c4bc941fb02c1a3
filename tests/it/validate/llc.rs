//! What the real passes do is no difference.

use crate::support::{Run, fixture, llvm, mirkit};

const PASSES: [&str; 9] = [
    "machine-sink",
    "phi-node-elimination",
    "twoaddressinstruction",
    "register-coalescer",
    "machine-scheduler",
    "greedy",
    "virtregrewriter",
    "branch-folder",
    "block-placement",
];

/// Without HSA, AMDGPU's default processor has no flat addresses.
fn with_system(architecture: &str) -> String {
    let system = if architecture == "amdgcn" { "amd-amdhsa" } else { "unknown-linux" };
    format!("{architecture}-{system}")
}

#[test]
#[ignore = "needs llc-22"]
fn llc_changes_nothing_that_a_function_computes() {
    for triple in
        ["x86_64", "i686", "aarch64", "riscv64", "amdgcn", "armv7", "powerpc64le", "s390x"]
    {
        let (triple, passes) = (with_system(triple), PASSES.join(","));
        let mut llc = llvm("llc", 22);
        llc.args(["-O2", "-o", "-", "-mtriple", &triple]).arg(fixture("validate/pressure.ll"));
        llc.args([format!("-print-before={passes}"), format!("-print-after={passes}")]);
        let log = llc.run().exits(0).stderr;
        for pass in PASSES.into_iter().filter(|it| log.contains(&format!("({it})"))) {
            let done =
                mirkit(["validate", "--llvm", "22", "--target", &triple, "--pass", pass, "-"])
                    .run_on(&log);
            // The scheduler may know from the IR what the dump does not show.
            // SystemZ turns a comparison round to fold a reload.
            let is_opaque =
                pass == "machine-scheduler" || pass == "greedy" && triple.starts_with("s390x");
            let allowed: &[i32] = if is_opaque { &[0, 3] } else { &[0] };
            assert!(
                allowed.contains(&done.code),
                "{triple}, {pass}: {}{}",
                done.stdout,
                done.stderr
            );
        }
    }
}
