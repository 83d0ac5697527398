//! A program in, source code out. The listing decides names, nesting and splitting; the printers
//! are thin.

mod listing;
pub mod names;
pub mod rust;
