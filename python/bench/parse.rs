//! Prints the least CPU time, in seconds, that the Rust library takes to parse a file's text.
//!
//! It takes the file and the number of runs.

use std::error::Error;
use std::fs;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// That of all threads, which is what `measure.py` counts.
fn cpu_seconds() -> Result<f64, Box<dyn Error>> {
    // Linux brings a running thread's count up to date when it yields.
    std::thread::yield_now();
    let mut nanoseconds = 0.0;
    for thread in fs::read_dir("/proc/self/task")? {
        let counts = fs::read_to_string(thread?.path().join("schedstat"))?;
        nanoseconds += counts.split(' ').next().unwrap_or_default().parse::<f64>()?;
    }
    Ok(nanoseconds / 1e9)
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, file, runs] = &Vec::from_iter(std::env::args())[..] else {
        return Err("name a file of MIR, and the number of runs".into());
    };
    let mut least = f64::INFINITY;
    for _ in 0..runs.parse()? {
        let text = fs::read_to_string(file)?;
        let start = cpu_seconds()?;
        let _parsed = mirkit::parse(text);
        least = least.min(cpu_seconds()? - start);
    }
    println!("{least}");
    Ok(())
}
