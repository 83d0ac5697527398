//! Generates the robot in `FILE`, and names it `Arm`.

use std::path::PathBuf;
use std::{env, fs};

use lagrange_core::internal::{Loaded, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=FILE");
    let path = env::var("FILE").unwrap_or("../../models/desk_arm.urdf".into());
    let mut loaded = Loaded::from_file(path.as_ref(), &Options::default())?;
    let source = format!("{}type Arm = {};", loaded.rust()?, loaded.interface().name);
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("arm.rs"), source)?)
}
