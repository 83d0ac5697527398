//! Generates each model that `MODELS` lists, and the calls that export its functions.

use std::path::{Path, PathBuf};
use std::{env, fs};

use lagrange_core::internal::{Derive, Loaded, Options, Role};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=MODELS");
    let mut options = Options::default();
    options.derives = Vec::from_iter(cfg!(feature = "linearize").then_some(Derive::Linearize));
    let mut source = String::new();
    for path in env::var("MODELS").unwrap_or_default().split_whitespace().map(Path::new) {
        println!("cargo::rerun-if-changed={}", path.display());
        let mut loaded = Loaded::from_file(path, &options)?;
        let stem = path.file_stem().unwrap_or_default().display();
        let name = loaded.interface().name.clone();
        let operations = loaded.clone().counts(Role::ForwardDynamics)?.arithmetic();
        source += &format!("#[unsafe(no_mangle)]\nstatic {stem}_operations: usize = {operations};\n");
        source += &format!("mod {stem} {{\n{}\nexport!({name}, \"{stem}\");\n}}\n", loaded.rust()?);
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("models.rs"), source)?)
}
