//! The way in from a build script.

use std::path::{Path, PathBuf};

use super::{Error, Loaded, Options, within_limits, write_if_changed};
use crate::source::Severity;

/// Generates the Rust for a `.lag` or `.urdf` file, and gives the path that it was written to:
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
/// If the model has a fault, a file cannot be read or written, or this is no build script.
#[allow(clippy::needless_doctest_main, reason = "a build script is a `main`")]
pub fn build(model: impl AsRef<Path>) -> Result<PathBuf, Error> {
    let model = model.as_ref();
    let folder =
        std::env::var_os("OUT_DIR").ok_or_else(|| Error::plain("OUT_DIR is not set: call `build` from build.rs"))?;
    let mut loaded = within_limits(|| Loaded::from_file(model, &Options::default()))??;
    for file in loaded.files() {
        println!("cargo::rerun-if-changed={}", file.display());
    }
    for line in loaded.messages(Severity::Warning, false).lines() {
        println!("cargo::warning={line}");
    }
    let path = Path::new(&folder).join(model.file_name().unwrap_or_default()).with_extension("rs");
    write_if_changed(&path, within_limits(|| loaded.rust())?.as_bytes())
        .map_err(|error| Error::plain(format!("cannot write `{}`: {error}", path.display())))?;
    Ok(path)
}
