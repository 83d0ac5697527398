//! What a program knows of imported robots: their tree as a table, their limits, and which params are whose.

use crate::source::Span;

/// The tree that the runtime's `Kinematics` walks.
#[derive(Clone, Debug)]
pub struct Skeleton {
    /// The world is number zero, and has no entry: the first here is number one.
    pub nodes: Vec<Node>,
    /// Each name with the number of its node.
    pub links: Vec<(String, usize)>,
    /// By position, by velocity and by input. They are infinite where the file has none.
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
    pub speed: Vec<f64>,
    pub effort: Vec<f64>,
}

impl Skeleton {
    pub fn limits_efforts(&self) -> bool {
        self.effort.iter().any(|effort| effort.is_finite())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub parent: usize,
    /// Its pose in the parent while its coordinates are zero, with a quaternion (x, y, z, w).
    pub origin: [f64; 3],
    pub quaternion: [f64; 4],
    pub motion: Motion,
}

/// Places are those in q and in q̇.
#[derive(Clone, Copy, Debug)]
pub enum Motion {
    Fixed,
    Turn(Drive),
    Slide(Drive),
    Free([usize; 2]),
    Ball([usize; 2]),
}

/// A unit of the coordinate at `places` moves the node by `ratio` along the unit vector `axis`.
#[derive(Clone, Copy, Debug)]
pub struct Drive {
    pub places: [usize; 2],
    pub axis: [f64; 3],
    pub ratio: f64,
}

/// Params that stand for numbers in a robot's file.
#[derive(Clone, Debug)]
pub struct FileParam {
    /// The name of the link or the joint.
    pub owner: String,
    pub property: Property,
    /// The place of the first in the param vector.
    pub first: usize,
    /// What the file has.
    pub written: Vec<f64>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// Ten: the mass, its centre, and the inertia about that.
    Inertial,
    Damping,
    Friction,
    RotorInertia,
}

impl Property {
    /// Those of a joint, each with the word that asks for it and ends its name.
    pub const OF_JOINTS: [(&str, Self); 3] =
        [("damping", Self::Damping), ("friction", Self::Friction), ("rotor_inertia", Self::RotorInertia)];
}

impl FileParam {
    pub fn places(&self) -> std::ops::Range<usize> {
        self.first..self.first + self.written.len()
    }
}
