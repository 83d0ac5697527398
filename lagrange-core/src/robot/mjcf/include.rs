//! Puts the elements of each included file in the place of its `include`.

use std::path::{Path, PathBuf};

use super::super::xml::Node;
use super::Read;
use crate::source::{Diagnostic, Span};

/// MuJoCo includes no file twice, so this many are a cycle.
const MOST_INCLUDES: usize = 1_000;

/// Reads and parses a file, for the `include` at a place.
pub type Open<'a> = &'a mut dyn FnMut(&Path, Span) -> Read<Vec<Node>>;

/// A node that is still to be placed, with its depth and the folder of its file.
struct Pending {
    node: Node,
    depth: usize,
    folder: PathBuf,
}

fn with_depths(nodes: Vec<Node>, first_depth: usize, folder: &Path) -> Vec<Pending> {
    let mut ends: Vec<usize> = Vec::new();
    let place = |(at, node): (usize, Node)| {
        ends.truncate(ends.partition_point(|&end| end >= at));
        ends.push(at + node.inner);
        Pending { node, depth: first_depth + ends.len() - 1, folder: folder.into() }
    };
    nodes.into_iter().enumerate().map(place).collect()
}

/// A path is from `folder`, which is that of the main file, or else from that of the file that names it.
pub fn with_includes(nodes: Vec<Node>, folder: &Path, open: Open) -> Read<Vec<Node>> {
    let mut pending = with_depths(nodes, 0, folder);
    pending.reverse();
    let mut placed: Vec<Node> = Vec::new();
    let mut open_nodes: Vec<usize> = Vec::new();
    let mut includes = 0;
    while let Some(Pending { mut node, depth, folder: own_folder }) = pending.pop() {
        if node.tag.text != "include" {
            open_nodes.truncate(depth);
            open_nodes.iter().for_each(|&ancestor| placed[ancestor].inner += 1);
            open_nodes.push(placed.len());
            node.inner = 0;
            placed.push(node);
            continue;
        }
        let Some(file) = node.attributes.iter().find(|attribute| attribute.name.text == "file") else {
            return Err(Diagnostic::error(node.tag.span, "this `include` has no `file`").help("add file=\"…\""));
        };
        includes += 1;
        if includes > MOST_INCLUDES {
            return Err(Diagnostic::error(file.value.span, "this file includes itself").help("include each file once"));
        }
        let mut read = |folder: &Path| {
            let path = folder.join(&file.value.text);
            open(&path, file.value.span).map(|nodes| (nodes, path))
        };
        let (nodes, path) = read(folder).or_else(|error| read(&own_folder).map_err(|_| error))?;
        pending.extend(with_depths(nodes, depth - 1, path.parent().unwrap_or(folder)).into_iter().skip(1).rev());
    }
    Ok(placed)
}
