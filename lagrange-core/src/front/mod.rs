//! The ways in. Only this folder touches files and the environment.

#[cfg(feature = "files")]
mod build;
mod error;
mod files;
mod loaded;
pub mod macros;
mod options;
#[cfg(feature = "interpret")]
mod queries;
#[cfg(feature = "interpret")]
mod showing;
#[cfg(feature = "files")]
mod source;
mod tokens;
mod values;

#[cfg(feature = "files")]
pub use build::build;
pub use error::{Error, render, with_help};
pub use loaded::{Loaded, TEXT, is_robot};
pub use options::Options;
#[cfg(feature = "interpret")]
pub use showing::Showing;
pub use values::constants;
