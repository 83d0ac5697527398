//! CSV files, in and out.

mod read;
mod write;

pub use read::Table;
pub use write::Writer;
