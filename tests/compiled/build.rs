//! Generates each case with its derivatives, and one `case!` line for the suite.

use std::path::PathBuf;
use std::{env, fs};

use lagrange_core::internal::interface::Output;
use lagrange_core::internal::{Derive, Loaded, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=../cases");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut paths = fs::read_dir("../cases")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|end| end != "json") && path.with_extension("json").exists());
    paths.sort();
    // The linter is after the suite's own code, and would take minutes over all the generated models.
    if cfg!(clippy) {
        paths.retain(|path| path.ends_with("ball_on_beam.lag") || path.ends_with("four_bar.lag"));
    }
    if !cfg!(feature = "huge") {
        paths.retain(|path| !path.ends_with("size_one_huge_function.lag"));
    }
    let mut options = Options::default();
    options.derives = vec![Derive::Linearize, Derive::ParamDerivatives];
    let mut models = String::new();
    let mut cases = String::new();
    for path in paths {
        let mut loaded = Loaded::from_file(&path, &options)?;
        let stem = path.file_stem().unwrap_or_default().display();
        models += &format!("pub mod {stem} {{\n{}}}\n", loaded.rust()?);
        let model = loaded.interface();
        let output = |output: &Output| {
            format!("|m, s, _u| m.get_{}(s{}).entries()", output.name, if output.takes_inputs { ", _u" } else { "" })
        };
        let outputs: Vec<String> = model.outputs.iter().map(output).collect();
        let scenarios: Vec<String> =
            model.scenarios.iter().map(|scenario| format!("|m| m.scenario_{}()", scenario.name)).collect();
        cases += &format!(
            "case!({stem}, {}, {path:?}, [{}], [{}]);\n",
            model.name,
            outputs.join(", "),
            scenarios.join(", ")
        );
    }
    fs::write(out.join("models.rs"), models)?;
    Ok(fs::write(out.join("cases.rs"), cases)?)
}
