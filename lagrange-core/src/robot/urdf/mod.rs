//! The reader of URDF.

mod extensions;
mod reader;
#[cfg(feature = "interpret")]
pub mod rewrite;

use super::element::Element;
use super::parts::Robot;
use super::tree;
use crate::source::Diagnostic;

pub fn read(root: Element, diagnostics: &mut Vec<Diagnostic>) -> Option<Robot> {
    let before = diagnostics.len();
    let (links, joints) = reader::robot(root, diagnostics);
    if diagnostics[before..].iter().any(Diagnostic::is_error) {
        return None;
    }
    tree::connect(links, joints, root.span()).map_err(|errors| diagnostics.extend(errors)).ok()
}
