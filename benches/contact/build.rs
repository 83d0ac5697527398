//! Generates each MJCF file in `FILES`, which is a list of paths, as a module of its stem.

use std::path::PathBuf;
use std::{env, fs};

use lagrange_core::internal::{Loaded, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=FILES");
    let mut modules = String::new();
    let mut calls = String::new();
    for path in env::split_paths(&env::var("FILES").unwrap_or("../../models/quadruped.lag".into())) {
        let mut loaded = Loaded::from_file(&path, &Options::default())?;
        let stem = path.file_stem().unwrap_or_default().display();
        modules += &format!("mod {stem} {{\n{}}}\n", loaded.rust()?);
        calls += &format!("(\"{stem}\", |h| measure(&{stem}::{}::default(), h)),", loaded.interface().name);
    }
    let source = format!("{modules}const MODELS: &[(&str, Measure)] = &[{calls}];");
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("models.rs"), source)?)
}
