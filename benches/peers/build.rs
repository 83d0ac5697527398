//! Generates each model that `MODELS` lists, and the calls that export its functions.

use std::path::{Path, PathBuf};
use std::{env, fs};

use lagrange_core::internal::{Derive, Loaded, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=MODELS");
    let derives = Vec::from_iter(cfg!(feature = "linearize").then_some(Derive::Linearize));
    let mut source = String::new();
    for path in env::var("MODELS").unwrap_or_default().split_whitespace().map(Path::new) {
        println!("cargo::rerun-if-changed={}", path.display());
        let mut loaded = Loaded::from_file(path, &Options { derives: derives.clone(), ..Options::default() })?;
        let (stem, name) = (path.file_stem().unwrap_or_default().display(), loaded.equations.model.name.clone());
        source += &format!("mod {stem} {{\n{}\nexport!({name}, \"{stem}\");\n}}\n", loaded.rust());
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("models.rs"), source)?)
}
