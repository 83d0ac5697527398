//! A program in, source code out. The listing decides names, nesting and splitting; the printers
//! are thin.

pub mod c;
mod listing;
pub mod names;
pub mod rust;
