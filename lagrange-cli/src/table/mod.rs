//! CSV files, in and out.

mod heading;
mod marks;
mod read;
mod rows;
mod write;

pub use read::Table;
pub use write::Writer;
