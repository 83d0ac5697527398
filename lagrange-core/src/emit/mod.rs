//! A [`Program`](crate::program::Program) in, source code out. The listing decides names, nesting and splitting; the printers
//! are thin.

#[cfg(feature = "files")]
pub mod c;
mod listing;
pub mod names;
pub mod rust;
mod tree;
