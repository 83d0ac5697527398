//! The tables of the stepped way of contact. The runtime's `stepped::scene` says what each field means.

use crate::source::Span;

/// The rows of an inverse are padded to a multiple of this.
pub const CHUNK: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub parts: Vec<Part>,
    pub velocities: Vec<usize>,
    pub places: Vec<usize>,
    pub lines: Vec<Line>,
    pub carriers: Vec<Jacobian>,
    pub solids: Vec<Solid>,
    pub pairs: Vec<Pair>,
    /// The number of the stage's values.
    pub size: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub first: usize,
    pub count: usize,
    pub values: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Jacobian {
    pub part: Option<usize>,
    pub first: usize,
    pub count: usize,
    pub values: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub rule: Rule,
    pub rates: Jacobian,
    pub slips: usize,
    pub reaction: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Contact(usize),
    Dry,
    Joint,
}

#[derive(Clone, Copy, Debug)]
pub struct Solid {
    pub form: Form,
    pub carrier: usize,
    pub values: usize,
    pub reaction: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Sphere,
    Capsule,
    Box,
    Cylinder,
    /// Only a robot's file has it.
    Ellipsoid,
    Plane,
}

impl Form {
    pub fn word(self) -> &'static str {
        match self {
            Self::Sphere => "sphere",
            Self::Capsule => "capsule",
            Self::Box => "box",
            Self::Cylinder => "cylinder",
            Self::Ellipsoid => "ellipsoid",
            Self::Plane => "plane",
        }
    }

    /// Whether the runtime can find where this meets a form that does not come before it.
    pub fn meets(self, later: Self) -> bool {
        match later {
            Self::Plane => self != Self::Plane,
            Self::Sphere | Self::Capsule => true,
            Self::Box => self == Self::Sphere,
            Self::Cylinder | Self::Ellipsoid => false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub solids: [usize; 2],
    pub values: usize,
    /// Of its `collide`.
    pub span: Span,
}

/// A `contact` or a `solid`, whose force a run reports.
#[derive(Clone, Debug)]
pub struct Reaction {
    pub name: String,
    /// The entries of a contact's slip. A solid has `None`.
    pub slips: Option<usize>,
}

impl Reaction {
    /// Its variables are a force, a point, whether it is closed and whether it sticks.
    pub const SIZE: usize = 8;
    const POINT: usize = 3;
    const CLOSED: usize = 6;
    const STICKS: usize = 7;

    /// What can be read of it: the end of a name, and the places among its variables.
    pub fn readings(&self) -> Vec<(&'static str, std::ops::Range<usize>)> {
        let forces = match self.slips {
            Some(slips) => vec![("", 0..1), ("_friction", 1..1 + slips.max(1))],
            None => vec![("", 0..Self::POINT)],
        };
        [forces, vec![("_closed", Self::CLOSED..Self::STICKS), ("_sticks", Self::STICKS..Self::SIZE)]].concat()
    }

    /// The places of the force and the point.
    pub fn arrow() -> std::ops::Range<usize> {
        0..Self::CLOSED
    }

    /// The name of each of its variables, if it can be read.
    pub fn names(&self) -> [Option<String>; Self::SIZE] {
        let mut names = [const { None }; Self::SIZE];
        for (suffix, places) in self.readings() {
            for (entry, place) in places.clone().enumerate() {
                let index = if places.len() > 1 { format!("[{entry}]") } else { String::new() };
                names[place] = Some(format!("{}{suffix}{index}", self.name));
            }
        }
        names
    }
}
