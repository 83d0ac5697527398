//! Scalar expressions as one interned graph, with calculus and simplification on it.
//!
//! Nothing here knows about mechanics, source text or a target language.

mod cancel;
mod construct;
mod curves;
mod differentiate;
mod factor;
mod graph;
mod operation;
mod polynomial;
pub mod quadrature;
mod regroup;
mod rotations;
mod rounded;
pub mod space;
mod tape;
mod traverse;

pub use curves::{Joined, Joining};
pub use differentiate::{Seeds, SparseRow};
pub use graph::{Expr, Graph};
pub use operation::{Deps, Op, Symbol};
pub use polynomial::Monomial;
pub use polynomial::{Expander, Polynomial};
#[cfg(feature = "interpret")]
pub use rounded::MARGIN;
pub use rounded::Rounded;
pub use tape::Tape;
pub use traverse::Sampler;

pub use crate::collections::{Map, Set};
pub use crate::operations::{Binary, Kind, Routine, Unary};
