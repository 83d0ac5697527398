//! A robot's file in, a checked tree of links and joints out, whatever the kind of file. Only what bears on the
//! motion is kept, and the shapes that show it.

mod element;
mod file;
mod mjcf;
mod parts;
pub mod system;
mod tree;
mod urdf;
mod xml;

pub use element::XACRO_HELP;
pub use file::{Open, read};
pub use parts::{Geometry, Inertial, Joint, JointKind, Link, Origin, Robot};
#[cfg(feature = "interpret")]
pub use urdf::rewrite::{is_possible, rewritten_urdf};
