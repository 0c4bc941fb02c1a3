//! AMDGPU's occupancy, against what llc prints as `; Occupancy:`.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::support::{Run, fixture, llvm, mirkit};

const HSA: &str = "-mtriple=amdgcn-amd-amdhsa";
const FINAL_CODE: &str = "-stop-after=branch-relaxation";

/// A kernel that takes just so much, by the clobbers of inline assembly.
#[derive(Clone, Debug, Default)]
struct Kernel {
    vgprs: u64,
    agprs: u64,
    sgprs: u64,
    lds: u64,
    attributes: String,
}

impl Kernel {
    fn ir(&self, name: &str) -> String {
        let files = [("v", self.vgprs), ("a", self.agprs), ("s", self.sgprs)];
        let used = files.into_iter().filter(|it| it.1 > 0);
        let clobbers =
            Vec::from_iter(used.map(|(file, count)| format!("~{{{file}{}}}", count - 1)));
        let (variable, store) = match self.lds {
            0 => Default::default(),
            bytes => (
                format!("@{name}.lds = internal addrspace(3) global [{bytes} x i8] poison\n"),
                format!("store volatile i8 0, ptr addrspace(3) @{name}.lds\n"),
            ),
        };
        format!(
            "{variable}define amdgpu_kernel void @{name}() {} {{\n{store}\
             call void asm sideeffect \"\", \"{}\"()\nret void\n}}\n",
            self.attributes,
            clobbers.join(",")
        )
    }

    /// The same, less what `shed` lists, but for `short` of each.
    fn after(&self, shed: &Value, short: u64) -> Self {
        let less = |count: u64, key| count - shed[key].as_u64().map_or(0, |it| it - short);
        Self {
            vgprs: less(self.vgprs, "VGPRs"),
            agprs: less(self.agprs, "AGPRs"),
            sgprs: less(self.sgprs, "SGPRs"),
            lds: less(self.lds, "LDS"),
            attributes: self.attributes.clone(),
        }
    }
}

fn module(kernels: &[Kernel]) -> String {
    let version =
        "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 600}\n";
    let kernels = kernels.iter().enumerate().map(|(at, it)| it.ir(&format!("k{at}")));
    kernels.collect::<String>() + version
}

fn llc(flags: &[&str], ir: &str) -> String {
    llvm("llc", 22).args(flags).args(["-o", "-"]).run_on(ir).exits(0).stdout
}

/// Each number that follows `label` in the assembly.
fn figures(assembly: &str, label: &str) -> Vec<u64> {
    assembly.lines().filter_map(|line| line.strip_prefix(label)?.parse().ok()).collect()
}

fn functions(mir: &str, more: &[&str]) -> BTreeMap<String, Value> {
    let run = mirkit(["pressure", "--format", "json", "-"]).args(more).run_on(mir).exits(0);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let all = report["functions"].as_array().unwrap().iter();
    all.map(|it| (it["name"].as_str().unwrap().to_owned(), it.clone())).collect()
}

/// Kernels that each resource and each attribute limits, in every mode of `cpu`.
fn kernels(cpu: &str) -> Vec<Kernel> {
    let has_modes = cpu.starts_with("gfx1") && !cpu.starts_with("gfx125");
    let has_agprs = ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx9-4-generic"].contains(&cpu);
    let modes = ["", "+cumode", "+wavefrontsize64", "+wavefrontsize64,+cumode"];
    let mut all = Vec::new();
    for mode in &modes[..if has_modes { 4 } else { 1 }] {
        let mut add = |[vgprs, agprs, sgprs, lds]: [u64; 4], group: &str, waves: &str| {
            let attributes = format!(
                r#""target-features"="{mode}" "amdgpu-flat-work-group-size"="{group}" "amdgpu-waves-per-eu"="{waves}""#
            );
            all.push(Kernel { vgprs, agprs, sgprs, lds, attributes });
        };
        [8, 49, 100, 200].into_iter().for_each(|vgprs| add([vgprs, 0, 8, 0], "1,64", "1"));
        [50, 79, 88].into_iter().for_each(|sgprs| add([8, 0, sgprs, 0], "1,64", "1"));
        for (lds, group) in [(0, "700,700"), (0, "65,128"), (5000, "1,64"), (30000, "64,256")] {
            add([8, 0, 8, lds], group, "1");
        }
        add([100, 0, 8, 32000], "256,256", "1");
        ["1,3", "2,7"].into_iter().for_each(|waves| add([8, 0, 8, 0], "1,64", waves));
        if has_agprs {
            [[9, 100], [70, 30]].into_iter().for_each(|[v, a]| add([v, a, 8, 0], "1,64", "1"));
        }
    }
    all
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_waves_and_the_next_step_are_llcs_on_every_processor() {
    let help = llvm("llc", 22).args([HSA, "-mcpu=help"]).run().stderr;
    let listed = help.lines().filter(|line| line.contains("- Select the "));
    let listed = listed.filter_map(|line| line.split_whitespace().next());
    let cpus = Vec::from_iter(listed.filter(|name| name.starts_with("gfx")));
    assert!(cpus.len() > 40, "{cpus:?}");
    cpus.par_iter().for_each(|cpu| {
        let (flags, kernels) = ([HSA, &format!("-mcpu={cpu}")], kernels(cpu));
        let found = functions(&llc(&[&flags[..], &[FINAL_CODE]].concat(), &module(&kernels)), &[]);
        // Each kernel, and what llc must give it.
        let mut claims = Vec::new();
        for (at, kernel) in kernels.iter().enumerate() {
            let occupancy = &found[&format!("k{at}")]["occupancy"];
            let (waves, next) = (&occupancy["waves"], &occupancy["next"]);
            let is_limited = occupancy["limited_by"] != json!([]);
            assert_eq!(is_limited, *waves != occupancy["max_waves"], "{cpu} {kernel:?}");
            claims.push((kernel.clone(), waves));
            if !next.is_null() {
                claims.push((kernel.after(&next["shed"], 0), &next["waves"]));
                claims.push((kernel.after(&next["shed"], 1), waves));
            }
        }
        assert!(claims.len() > kernels.len() + 4, "{cpu}");
        let ir = module(&Vec::from_iter(claims.iter().map(|it| it.0.clone())));
        let printed = figures(&llc(&flags, &ir), "; Occupancy: ");
        assert_eq!(printed.len(), claims.len(), "{cpu}");
        for ((kernel, claimed), printed) in claims.iter().zip(printed) {
            assert_eq!(**claimed, printed, "{cpu} {kernel:?}");
        }
    });
}

#[test]
#[ignore = "needs LLVM 22"]
fn each_limit_is_named() {
    let found =
        functions(&llc(&[HSA, "-mcpu=gfx908", FINAL_CODE], &module(&kernels("gfx908"))), &[]);
    for (kernel, limit) in [
        ("k2", "VGPRs"),
        ("k6", "SGPRs"),
        ("k7", "amdgpu-flat-work-group-size"),
        ("k9", "LDS"),
        ("k12", "amdgpu-waves-per-eu"),
        ("k14", "AGPRs"),
    ] {
        let occupancy = &found[kernel]["occupancy"];
        assert_eq!(occupancy["limited_by"], json!([limit]), "{occupancy}");
        assert_eq!(occupancy["next"].is_null(), limit.starts_with("amdgpu"), "{occupancy}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_kernel_takes_the_registers_of_what_it_calls() {
    let ir = r#"
        define void @leaf() norecurse { call void asm sideeffect "", "~{v50}"() ret void }
        define void @middle() norecurse { call void @leaf() ret void }
        define amdgpu_kernel void @top() { call void @middle() ret void }"#;
    let flags = [HSA, "-mcpu=gfx900", FINAL_CODE];
    let (mir, printed) = (llc(&flags, ir), figures(&llc(&flags[..2], ir), "; Occupancy: "));
    assert_eq!(printed, [4]);
    assert_eq!(functions(&mir, &["--function", "top"])["top"]["occupancy"]["waves"], 4);

    let mut module = mirkit::parse(mir).module;
    module.retain_functions(|it| it.name() != "leaf");
    let why = "it may call `leaf`, whose registers are not known";
    let found = functions(&module.to_string(), &[]);
    assert_eq!(found["top"]["occupancy"], json!({ "waves": null, "unknown": why }));
}

/// In MIR, both of these callees are named `''`.
#[test]
#[ignore = "needs LLVM 22"]
fn functions_without_a_name_are_not_taken_for_each_other() {
    let ir = r#"
        define void @0() norecurse { call void asm sideeffect "", "~{v50}"() ret void }
        define void @1() norecurse { ret void }
        define amdgpu_kernel void @top() { call void @0() ret void }"#;
    let found = functions(&llc(&[HSA, "-mcpu=gfx900", FINAL_CODE], ir), &[]);
    let why = "it may call a function without a name, whose registers are not known";
    assert_eq!(found["top"]["occupancy"], json!({ "waves": null, "unknown": why }));
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_kernel_from_clang_has_an_estimate_before_allocation() {
    for cpu in ["-mcpu=gfx900", "-mcpu=gfx90a", "-mcpu=gfx1030"] {
        let mut clang = llvm("clang", 22);
        clang.args(["--target=amdgcn-amd-amdhsa", cpu, "-nogpulib", "-O2", "-S", "-emit-llvm"]);
        let ir = clang.args(["-o", "-"]).arg(fixture("analysis/window.cl")).run().exits(0).stdout;
        let printed = figures(&llc(&[], &ir), "; Occupancy: ")[0];
        for stop in ["-stop-before=greedy", "-stop-before=prologepilog", FINAL_CODE] {
            let occupancy = &functions(&llc(&[stop], &ir), &[])["window"]["occupancy"];
            assert_eq!(occupancy["waves"], printed, "{cpu} {stop}");
            assert_eq!(occupancy["limited_by"], json!(["VGPRs"]), "{cpu} {stop}");
            assert_eq!(occupancy["estimate"], stop != FINAL_CODE, "{cpu} {stop}");
        }
    }
}

/// A kernel that needs more vector registers than there are takes all that it may.
#[test]
#[ignore = "needs LLVM 22"]
fn the_limit_is_what_the_allocator_hands_out() {
    let each = |line: fn(usize) -> String| (0..270).map(line).collect::<String>();
    let body = each(|n| format!("%v{n} = load volatile i32, ptr addrspace(3) null\n"))
        + &each(|n| format!("store volatile i32 %v{n}, ptr addrspace(3) null\n"));
    let attributes = [
        r#""amdgpu-flat-work-group-size"="1,256""#,
        r#""amdgpu-flat-work-group-size"="1,512" "amdgpu-agpr-alloc"="0""#,
        r#""amdgpu-flat-work-group-size"="1,64" "amdgpu-waves-per-eu"="5""#,
        r#""amdgpu-num-vgpr"="40""#,
    ];
    let kernel = |(at, attributes)| {
        format!("define amdgpu_kernel void @k{at}() {attributes} {{\n{body}ret void\n}}\n")
    };
    let ir: String = attributes.iter().enumerate().map(kernel).collect();
    ["-mcpu=gfx900", "-mcpu=gfx90a", "-mcpu=gfx1100"].par_iter().for_each(|cpu| {
        let found = functions(&llc(&[HSA, cpu, "-stop-before=greedy"], &ir), &[]);
        let limits = found.values().map(|it| it["sets"]["VGPR_32"]["limit"].as_u64().unwrap());
        assert_eq!(
            Vec::from_iter(limits),
            figures(&llc(&[HSA, cpu], &ir), "; NumVgprs: "),
            "{cpu}"
        );
    });
}

/// LLVM 19 goes by the largest work group, and 22 by the best.
#[test]
#[ignore = "needs LLVM 19 and 22"]
fn a_file_gets_the_figure_of_the_release_that_wrote_it() {
    let attributes = r#""amdgpu-flat-work-group-size"="1,700""#.to_owned();
    let ir = Kernel { vgprs: 8, attributes, ..Kernel::default() }.ir("k");
    for (release, waves) in [(19, 9), (22, 10)] {
        let llc = |more: &[&str]| {
            let mut llc = llvm("llc", release);
            llc.args([HSA, "-mcpu=gfx900", "-o", "-"]).args(more).run_on(&ir).exits(0).stdout
        };
        assert_eq!(figures(&llc(&[]), "; Occupancy: "), [waves]);
        assert_eq!(functions(&llc(&[FINAL_CODE]), &[])["k"]["occupancy"]["waves"], waves);
    }
}

#[test]
fn an_unknown_occupancy_says_why() {
    let body = "name: f\nbody: |\n  bb.0:\n    $vgpr99 = V_MOV_B32_e32 0, implicit $exec\n";
    let occupancy = |flags: &str| {
        let text = format!("# RUN: llc -mtriple=amdgcn {flags} %s\n{body}");
        functions(&text, &[])["f"]["occupancy"].clone()
    };
    assert_eq!(occupancy("-mcpu=gfx900")["next"], json!({ "waves": 3, "shed": { "VGPRs": 16 } }));
    assert_eq!(occupancy("")["unknown"], "the file names no CPU; give it a RUN line with -mcpu");
    let why = "the register files of the CPU `gfx2000` are not known";
    assert_eq!(occupancy("-mcpu=gfx2000")["unknown"], why);
}
