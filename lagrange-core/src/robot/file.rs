//! A robot's file of any kind. Its root says which.

use std::path::Path;

use super::element::Element;
use super::parts::Robot;
use super::{mjcf, urdf, xml};
use crate::collections::Map;
use crate::source::{Diagnostic, Sources, Span};

/// Adds a file to the sources and gives its number, or a message and the likely fix.
pub type Open<'a> = &'a dyn Fn(&mut Sources, &Path) -> Result<usize, (String, String)>;

/// The robot in the file at `path`, which is named at `span`, if it has no error.
pub fn read(
    path: &Path,
    span: Span,
    sources: &mut Sources,
    open: Open,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Robot> {
    let mut parse = |path: &Path, span: Span| {
        let file = open(sources, path).map_err(|(message, help)| Diagnostic::error(span, message).help(help))?;
        xml::parse(file, &sources.0[file].text)
    };
    let nodes = parse(path, span).and_then(|nodes| match nodes[0].tag.text == MJCF {
        true => mjcf::with_includes(nodes, path.parent().unwrap_or(Path::new("")), &mut parse),
        false => Ok(nodes),
    });
    let nodes = nodes.map_err(|error| diagnostics.push(error)).ok()?;
    let root = Element::first_of(&nodes).expect("a document has a root");
    let before = diagnostics.len();
    let robot = match root.tag() {
        MJCF => mjcf::read(root, diagnostics).map_err(|error| diagnostics.push(error)).ok(),
        _ => urdf::read(root, diagnostics),
    };
    merge_repeats(diagnostics, before);
    robot
}

const MJCF: &str = "mujoco";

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
