//! The generator of [lagrange](https://docs.rs/lagrange-rs): a model in, closed-form code out.
//!
//! A build script calls [`build`]. The macros and the `lagrange` program call the same generator.
//!
//! ```text
//! source → syntax, urdf → elaborate → model → equations → program → emit | interpret
//!                                                 ↓
//!                                               show
//! ```
//!
//! Macros and build scripts compile this crate, and run it unoptimised. So it must stay light, and
//! must not depend on nalgebra or the runtime, except under the `interpret` feature.

#![forbid(unsafe_code)]

mod algebra;
mod elaborate;
mod emit;
mod equations;
mod front;
#[cfg(feature = "interpret")]
mod interpret;
mod limits;
mod model;
mod program;
#[cfg(feature = "interpret")]
mod show;
mod source;
mod syntax;
mod urdf;

pub use front::{Error, build};

/// For lagrange's own macros and program. It changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use crate::algebra::Kind;
    pub use crate::emit::c::{LibraryHeader, SIGNATURE, Scalar};
    pub use crate::emit::names::ascii;
    pub use crate::equations::{Argument, Conserved, Equations, Quantity, Role};
    pub use crate::front::{Loaded, Options, is_urdf, macros, quoted, within_limits};
    #[cfg(feature = "interpret")]
    pub use crate::interpret::Interpreted;
    pub use crate::model::{Derive, Given, METHODS, Shape};
    pub use crate::program::{Counts, Program};
    #[cfg(feature = "interpret")]
    pub use crate::show::{Format, show};
    pub use crate::source::{Diagnostic, Severity, did_you_mean};
}
