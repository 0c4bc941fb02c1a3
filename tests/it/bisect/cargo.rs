//! Rust's own LLVM may have no known bug, so the test looks for a multiplication that the optimiser
//! removes.

use super::{Sandbox, place};

#[test]
#[ignore = "needs LLVM 22"]
fn a_cargo_project_gives_up_its_crate_and_pass() {
    let sandbox = Sandbox::new();
    let manifest = |name| format!("[package]\nname = '{name}'\nedition = '2021'\n");
    let more = "[workspace]\ndefault-members = ['.', 'sums']\n[dependencies]\nsums.path = 'sums'\n";
    sandbox.write("Cargo.toml", &(manifest("app") + more));
    sandbox.write("src/lib.rs", "#![no_std]\npub fn twice(x: u32) -> u32 { sums::scale(x) + 1 }");
    sandbox.write("sums/Cargo.toml", &manifest("sums"));
    let scale = "#[no_mangle] #[inline(never)] pub fn scale(x: u32) -> u32 { x * 1234 * 1000 }";
    sandbox.write("sums/src/lib.rs", &format!("#![no_std]\n{scale}"));
    let build = "cargo build --release --offline --workspace";
    sandbox.shell(build).exits(0);
    let library = sandbox.bytes("target/release/libsums.rlib");

    let found =
        sandbox.find("llvm-objdump-22 -d target/release/libsums.rlib | grep '$0x4d2,'", "-p .");
    assert_eq!(place(&found), ["sums/src/lib.rs", "scale", "instcombine"]);
    assert!(!sandbox.shell(build).exits(0).stderr.contains("Compiling"));
    assert!(sandbox.bytes("target/release/libsums.rlib") == library);
}
