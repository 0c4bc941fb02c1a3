//! Prints the least of several times, in seconds, that the Rust library takes to parse a file's text.

use std::time::Instant;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = std::fs::read_to_string(std::env::args().nth(1).ok_or("name a file of MIR")?)?;
    let time = |_| {
        let start = Instant::now();
        let _parsed = mirkit::parse(text.as_str());
        start.elapsed().as_secs_f64()
    };
    println!("{}", (0..9).map(time).fold(f64::INFINITY, f64::min));
    Ok(())
}
