//! Generates the robot whose URDF is at `ROBOT`.

use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=ROBOT");
    let urdf = fs::canonicalize(env::var("ROBOT").unwrap_or("../../models/desk_arm.urdf".into()))?;
    let model = PathBuf::from(env::var("OUT_DIR")?).join("robot.lag");
    fs::write(&model, format!("import robot = {urdf:?};"))?;
    lagrange_core::build(model)?;
    Ok(())
}
