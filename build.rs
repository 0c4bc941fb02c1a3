//! Generates the parser of function bodies from `grammar/`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=grammar");
    let out_dir = std::env::var("OUT_DIR")?;
    lalrpop::Configuration::new().emit_whitespace(false).set_out_dir(out_dir).process_dir("grammar")
}
