//! A robot as any kind of file describes it.

use super::system::{Passive, System};
use crate::source::{Diagnostic, Span};

/// A tree of links that `connect` has checked.
pub struct Robot {
    pub links: Vec<Link>,
    pub root: usize,
    /// Depth first, with children in the file's order.
    pub joints: Vec<Joint>,
    /// Without it, each coordinate gets an effort, and nothing collides unless a model says so.
    pub system: Option<System>,
}

pub struct Link {
    pub name: String,
    pub span: Span,
    pub inertial: Option<Inertial>,
    /// What it collides with. A fault counts only if they are asked for.
    pub shapes: Vec<Result<Shape, Diagnostic>>,
}

impl Link {
    pub fn new(name: String, span: Span) -> Self {
        Self { name, span, inertial: None, shapes: Vec::new() }
    }
}

pub struct Shape {
    pub name: Option<String>,
    pub colour: Option<String>,
    /// Whether it is meant to collide, and not only to be seen.
    pub is_solid: bool,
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
    Ellipsoid {
        radii: [f64; 3],
    },
    Plane,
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

impl Origin {
    /// By half-angle sums, which stay exact at a pitch of 90 degrees.
    pub fn new(xyz: [f64; 3], [x, y, z, w]: [f64; 4]) -> Self {
        let sum = (z + x).atan2(w - y);
        let difference = (z - x).atan2(w + y);
        let pitch = 2.0 * (z - x).hypot(w + y).atan2((z + x).hypot(w - y)) - std::f64::consts::FRAC_PI_2;
        Self { xyz, rpy: [sum - difference, pitch, sum + difference] }
    }

    /// (x, y, z, w)
    pub fn quaternion(&self) -> [f64; 4] {
        let [(sr, cr), (sp, cp), (sy, cy)] = self.rpy.map(|angle| (angle / 2.0).sin_cos());
        [
            sr * cp * cy - cr * sp * sy,
            cr * sp * cy + sr * cp * sy,
            cr * cp * sy - sr * sp * cy,
            cr * cp * cy + sr * sp * sy,
        ]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JointKind {
    Fixed,
    Revolute,
    Prismatic,
    Planar,
    Ball,
    Floating,
}

impl JointKind {
    /// How many positions and velocities it has.
    pub fn lengths(self) -> [usize; 2] {
        match self {
            Self::Fixed => [0, 0],
            Self::Revolute | Self::Prismatic => [1, 1],
            Self::Planar => [3, 3],
            Self::Ball => [4, 3],
            Self::Floating => [7, 6],
        }
    }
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
    /// The most speed and effort, which are for a controller to keep.
    pub speed: Option<f64>,
    pub effort: Option<f64>,
    /// The position at which the link stands at `origin`, which is its neutral one, and that at which its spring is slack.
    pub reference: f64,
    pub spring_rest: f64,
    /// The neutral pose of a floating joint.
    pub start: Origin,
    pub passive: Passive,
}

impl<Reference> Joint<Reference> {
    pub fn new(name: String, span: Span, kind: JointKind, parent: Reference, child: Reference) -> Self {
        Self {
            name,
            span,
            kind,
            parent,
            child,
            origin: Origin::default(),
            axis: [1.0, 0.0, 0.0],
            damping: 0.0,
            friction: 0.0,
            limits: None,
            mimic: None,
            speed: None,
            effort: None,
            reference: 0.0,
            spring_rest: 0.0,
            start: Origin::default(),
            passive: Passive::default(),
        }
    }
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
