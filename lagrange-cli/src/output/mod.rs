//! Where results go, without the loss of a file or of one another.

mod destination;
mod place;

use std::path::Path;

pub use destination::Destination;
pub use place::{is_file, protect, protect_foreign};

/// For a page, which may be shared, so it does not tell the folder.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
