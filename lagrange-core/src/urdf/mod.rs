//! The text of a URDF in, a checked tree of links and joints out. Only what bears on the dynamics
//! is read.

mod element;
mod extensions;
mod reader;
mod tree;
mod xml;

use self::element::Element;
use crate::source::{Diagnostic, Span};

pub const XACRO_HELP: &str = "expand it first: `xacro robot.urdf.xacro > robot.urdf`";

pub struct Robot {
    pub links: Vec<Link>,
    pub root: usize,
    /// Depth first, with children in the file's order.
    pub joints: Vec<Joint>,
}

pub struct Link {
    pub name: String,
    pub span: Span,
    pub inertial: Option<Inertial>,
}

pub struct Inertial {
    pub origin: Origin,
    pub mass: f64,
    /// ixx, ixy, ixz, iyy, iyz, izz
    pub inertia: [f64; 6],
}

#[derive(Clone, Copy, Default)]
pub struct Origin {
    pub xyz: [f64; 3],
    /// About the fixed x, y and z axes, in that order.
    pub rpy: [f64; 3],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JointKind {
    Fixed,
    Revolute,
    Prismatic,
    Planar,
    Floating,
}

/// A joint, with links and joints named by `Reference`: first by their names, then by their places.
pub struct Joint<Reference = usize> {
    pub name: String,
    pub span: Span,
    pub kind: JointKind,
    pub parent: Reference,
    pub child: Reference,
    pub origin: Origin,
    pub axis: [f64; 3],
    pub damping: f64,
    pub friction: f64,
    /// The lowest and the highest position, as written: they may leave no room.
    pub limits: Option<[f64; 2]>,
    /// In a [`Robot`], the leader is no follower itself.
    pub mimic: Option<Mimic<Reference>>,
}

/// position = multiplier × leader + offset
#[derive(Clone, Copy)]
pub struct Mimic<Reference> {
    pub leader: Reference,
    pub multiplier: f64,
    pub offset: f64,
}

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
    let mut kinds = crate::algebra::Map::<String, (usize, usize)>::default();
    for diagnostic in diagnostics.split_off(first) {
        let kind = diagnostic.message.split(", and is not applied to").next().unwrap_or_default();
        let (at, count) = kinds.entry(kind.into()).or_insert((diagnostics.len(), 0));
        *count += 1;
        if *count == 1 || diagnostic.is_error() {
            diagnostics.push(diagnostic);
        } else if *count == 2 {
            diagnostics[*at].message += ", nor where it comes again";
        }
    }
}
