//! A robot's file in, a checked tree of links and joints out. A reader lists the parts with the names
//! that the file gives them, and `connect` makes the tree. Only what bears on the dynamics is kept.

mod parts;
mod tree;
pub mod urdf;

pub use parts::{Geometry, Inertial, Joint, JointKind, Link, Origin, Robot};
