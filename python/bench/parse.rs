//! Prints the least CPU time, in seconds, that the Rust library takes to parse a file's text.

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
    let text = fs::read_to_string(std::env::args().nth(1).ok_or("name a file of MIR")?)?;
    let mut least = f64::INFINITY;
    for _ in 0..9 {
        let start = cpu_seconds()?;
        let _parsed = mirkit::parse(text.as_str());
        least = least.min(cpu_seconds()? - start);
    }
    println!("{least}");
    Ok(())
}
