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
        // The fewest instructions that could do its arithmetic: each addition fuses with a multiplication.
        let roles = [
            ("fd", Role::ForwardDynamics),
            ("id", Role::InverseDynamics),
            ("mass", Role::MassMatrix),
            ("dfd", Role::Linearize),
        ];
        for (function, role) in &roles[..3 + options.derives.len()] {
            let counts = loaded.clone().counts(*role)?;
            let fewest = counts.mul.max(counts.add) + counts.div;
            source += &format!("#[unsafe(no_mangle)]\nstatic {stem}_{function}_instructions: usize = {fewest};\n");
        }
        source += &format!("mod {stem} {{\n{}\nexport!({name}, \"{stem}\");\n}}\n", loaded.rust()?);
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("models.rs"), source)?)
}
