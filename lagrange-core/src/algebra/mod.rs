//! Scalar expressions as one interned graph, with calculus and simplification on it.
//!
//! Nothing here knows about mechanics, source text or a target language.

mod construct;
mod differentiate;
mod factor;
mod graph;
mod operation;
mod polynomial;
mod regroup;
pub mod space;
mod tape;
mod traverse;

pub use differentiate::{Seeds, SparseRow};
pub use graph::{Expr, Graph};
pub use operation::{Binary, Deps, Kind, Op, Routine, Symbol, Unary};
#[cfg(feature = "interpret")]
pub use polynomial::Monomial;
pub use polynomial::{Expander, Polynomial};
pub use tape::{MARGIN, Rounded, Tape};
pub use traverse::Sampler;

/// A hash map that is quick without optimisation. Its order must never reach the output.
pub type Map<K, V> = rustc_hash::FxHashMap<K, V>;
/// The set that goes with [`Map`].
pub type Set<K> = rustc_hash::FxHashSet<K>;
