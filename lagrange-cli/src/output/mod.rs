//! Where results go, without the loss of a file or of one another.

mod destination;
mod place;

pub use destination::Destination;
pub use place::{is_file, protect, protect_foreign};
