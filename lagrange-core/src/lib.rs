//! The generator of [lagrange](https://docs.rs/lagrange-rs): a model in, closed-form code out.
//!
//! A build script calls [`build`]. The macros and the `lagrange` program call the same generator.
//!
//! ```text
//! source → syntax, robot → elaborate → model → equations → lower → program → emit
//!                                                  ↓
//!                                                show
//! ```
//!
//! Macros and build scripts compile this crate, and run it unoptimised. So it must stay light, and
//! must not depend on nalgebra or the runtime.

#![forbid(unsafe_code)]
// Each feature uses some more of the shared stages.
#![cfg_attr(not(feature = "interpret"), allow(dead_code))]

mod algebra;
mod collections;
mod elaborate;
mod emit;
mod equations;
mod front;
mod limits;
mod lower;
mod model;
mod operations;
mod program;
mod robot;
mod sheet;
mod show;
mod source;
mod syntax;
mod table;

pub use front::Error;
#[cfg(feature = "files")]
pub use front::build;

/// For lagrange's own macros, library of loaded models and program. It changes without notice.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "files")]
    pub use crate::emit::c::{LibraryHeader, SIGNATURE, Scalar};
    pub use crate::emit::names::ascii;
    #[cfg(feature = "interpret")]
    pub use crate::equations::{Conserved, Quantity};
    pub use crate::front::{Loaded, Options, TEXT, constants, is_robot, macros, render, with_help};
    pub use crate::operations::{Binary, Kind, Routine, Unary};
    pub use crate::program::{
        Argument, Array, Code, Counts, Curve, Derive, Function, Home, Instruction, Interface, METHODS, Operand, Place,
        Program, Role, Shape, Signature, Target, interface, plan, robot, scene,
    };
    pub use crate::sheet::{Flaw, Sheet};
    pub use crate::source::{Diagnostic, Severity, Source, Sources, Span, did_you_mean, listed};
    pub use crate::table::Table;
    #[cfg(feature = "interpret")]
    pub use crate::{front::Showing, show::Format};
}
