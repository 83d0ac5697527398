//! The reader of URDF.

mod element;
mod extensions;
mod reader;
mod xml;

use self::element::Element;
pub use self::element::XACRO_HELP;
use super::parts::Robot;
use super::tree;
use crate::collections::Map;
use crate::source::Diagnostic;

/// The robot in the text with number `file`, if it has no error.
pub fn read(file: usize, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Robot> {
    let before = diagnostics.len();
    let nodes = xml::parse(file, text).map_err(|error| diagnostics.push(error)).ok()?;
    let root = Element::first_of(&nodes).expect("a document has a root");
    let (links, joints) = reader::robot(root, diagnostics);
    merge_repeats(diagnostics, before);
    if diagnostics[before..].iter().any(Diagnostic::is_error) {
        return None;
    }
    tree::connect(links, joints, root.span()).map_err(|errors| diagnostics.extend(errors)).ok()
}

/// What a file does in every joint is said once. The messages from `first` on are this file's.
fn merge_repeats(diagnostics: &mut Vec<Diagnostic>, first: usize) {
    /// The first message of a topic, and whether it says already that there are more.
    struct First {
        at: usize,
        is_marked: bool,
    }

    let mut firsts = Map::<String, First>::default();
    for diagnostic in diagnostics.split_off(first) {
        let topic = diagnostic.topic.clone().unwrap_or_else(|| diagnostic.message.clone());
        match firsts.get_mut(&topic).filter(|_| !diagnostic.is_error()) {
            Some(First { is_marked: true, .. }) => {}
            Some(First { at, is_marked }) => {
                diagnostics[*at].message += ", nor where it comes again";
                *is_marked = true;
            }
            None => {
                firsts.insert(topic, First { at: diagnostics.len(), is_marked: false });
                diagnostics.push(diagnostic);
            }
        }
    }
}
