//! The way in from a build script.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::error::Error;
use super::loaded::Loaded;
use super::options::Options;
use crate::emit::rust::LIBRARY;
use crate::source::Severity;

/// The model of each file that this run of the script has written, both by their true paths.
static WRITTEN: Mutex<BTreeMap<PathBuf, PathBuf>> = Mutex::new(BTreeMap::new());

/// Generates the Rust for a model, URDF or MJCF file, and gives the path that it was written to:
/// the file's stem with `.rs`, in `OUT_DIR`. Cargo runs the script again when the model or one of
/// its imports changes, and shows the model's warnings.
///
/// ```no_run
/// // build.rs
/// fn main() -> Result<(), lagrange_core::Error> {
///     lagrange_core::build("models/arm_2r.lag")?;
///     Ok(())
/// }
/// ```
///
/// The crate then has `include!(concat!(env!("OUT_DIR"), "/arm_2r.rs"));`.
///
/// # Errors
///
/// If the model has a fault, a file cannot be read or written, another model of this script has the
/// same stem, or this is no build script.
#[allow(clippy::needless_doctest_main, reason = "a build script is a `main`")]
pub fn build(model: impl AsRef<Path>) -> Result<PathBuf, Error> {
    let model = model.as_ref();
    let folder =
        std::env::var_os("OUT_DIR").ok_or_else(|| Error::plain("OUT_DIR is not set: call `build` from build.rs"))?;
    let mut loaded = Loaded::from_file(model, &Options::default())?;
    for file in loaded.sources.files() {
        println!("cargo::rerun-if-changed={}", file.display());
    }
    for line in loaded.messages(Severity::Warning, false).lines() {
        println!("cargo::warning={line}");
    }
    let path = Path::new(&folder).join(model.file_name().unwrap_or_default()).with_extension("rs");
    let source = loaded.rust_for(&library_name())?;
    write(&path, &source, model)?;
    Ok(path)
}

/// What the crate that is being built calls the library.
fn library_name() -> String {
    if let Ok(proc_macro_crate::FoundCrate::Name(name)) = proc_macro_crate::crate_name("lagrange-rs") {
        println!("cargo::rerun-if-changed=Cargo.toml");
        // That is the package's name, which its library does not share.
        if name != "lagrange_rs" {
            return name;
        }
    }
    LIBRARY.into()
}

/// Leaves alone a file that is up to date, and never writes over the source of another model.
fn write(path: &Path, source: &str, model: &Path) -> Result<(), Error> {
    let true_path = |path: &Path| path.canonicalize().unwrap_or(path.into());
    let mut written = WRITTEN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(other) = written.get(&true_path(path)).filter(|&other| path.exists() && *other != true_path(model)) {
        let [other, model, path] = [other, model, path].map(Path::display);
        return Err(Error::plain(format!(
            "`{other}` and `{model}` would both be written to `{path}`\nhelp: rename one, or use `include_model!` for it"
        )));
    }
    if !fs::read(path).is_ok_and(|old| old == source.as_bytes()) {
        fs::write(path, source).map_err(|error| Error::plain(format!("cannot write `{}`: {error}", path.display())))?;
    }
    written.insert(true_path(path), true_path(model));
    Ok(())
}
