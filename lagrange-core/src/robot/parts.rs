//! A robot as any kind of file describes it.

use crate::source::{Diagnostic, Span};

/// A tree of links that `connect` has checked.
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
    /// What it collides with. A fault counts only if they are asked for.
    pub shapes: Vec<Result<Shape, Diagnostic>>,
}

pub struct Shape {
    pub origin: Origin,
    pub geometry: Geometry,
    pub span: Span,
}

/// A length lies along z.
#[derive(Clone, Copy)]
pub enum Geometry {
    Sphere {
        radius: f64,
    },
    Capsule {
        radius: f64,
        length: f64,
    },
    Cylinder {
        radius: f64,
        length: f64,
    },
    Box {
        size: [f64; 3],
    },
    /// Such as a mesh.
    Other,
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

/// A text in a file.
#[derive(Clone)]
pub struct Named {
    pub text: String,
    pub span: Span,
}
