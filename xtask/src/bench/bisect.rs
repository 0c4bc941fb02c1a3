//! `bisect` on a project that clang 22 miscompiles, alone and among many innocent files.

use anyhow::Result;
use xshell::cmd;

use super::Bench;
use super::measure::Plan;

pub fn run(bench: &Bench) -> Result<()> {
    let Bench { sh, mirkit, .. } = bench;
    let (project, folder) = (sh.current_dir().join("fixtures/bisect"), bench.folder.join("bisect"));
    for added in [0, 250] {
        sh.remove_path(&folder)?;
        cmd!(sh, "cp -r {project} {folder}").quiet().run()?;
        let _inside = sh.push_dir(&folder);
        let (meter, mut list) = (sh.read_file("meter.c")?, sh.read_file("CMakeLists.txt")?);
        for number in 0..added {
            sh.write_file(format!("m{number}.c"), meter.replace("peak", &format!("peak{number}")))?;
            list += &format!("target_sources(mixer PRIVATE m{number}.c)\n");
        }
        sh.write_file("CMakeLists.txt", list)?;
        cmd!(sh, "cmake -B build -G Ninja -DCMAKE_C_COMPILER=clang-22").quiet().read()?;

        let plan = Plan { cores: 2, ..Plan::ONCE };
        let build = bench.measure(plan, cmd!(sh, "ninja -C build"))?;
        build.row(&format!("`ninja`, {} files", added + 4), "");
        let search = cmd!(sh, "{mirkit} bisect -p build --test 'ninja -C build && build/check'");
        let search = bench.measure(Plan { exit_code: 1, ..plan }, search)?;
        search.row("`bisect`, the same", format!("{:.1} builds", search.seconds / build.seconds));
    }
    Ok(())
}
