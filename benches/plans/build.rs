//! Generates each model in `FILES`, which is a list of paths, as a module of its stem.

use std::path::PathBuf;
use std::{env, fs};

use lagrange_core::internal::{Loaded, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=FILES");
    let mut modules = String::new();
    let mut calls = String::new();
    for path in env::split_paths(&env::var("FILES").unwrap_or("../../models/cart_pole.lag".into())) {
        println!("cargo::rerun-if-changed={}", path.display());
        let mut loaded = Loaded::from_file(&path, &Options::default())?;
        let stem = path.file_stem().unwrap_or_default().display();
        let plan = loaded.interface().scenario_names(true).remove(0);
        let planner = format!("{stem}::{}::default().plan_{plan}()", loaded.interface().name);
        modules += &format!("mod {stem} {{\n{}}}\n", loaded.rust()?);
        calls += &format!("(\"{stem}\", |steps| measure({planner}, steps)),");
    }
    let source = format!("{modules}const PLANS: &[(&str, Measure)] = &[{calls}];");
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("plans.rs"), source)?)
}
