//! What a step must know of a model's contacts, and where the stage leaves their values.
//!
//! The stage's values start with the change of q̇ by the smooth forces, and their power.

/// The rows of an inverse are padded to a multiple of this, so that loops over them have no remainder.
pub const CHUNK: usize = 4;

/// The tables of a model with contacts, frictions or solids.
#[derive(Clone, Copy, Debug)]
pub struct Scene<'a> {
    /// The sets of velocities that a force moves together.
    pub parts: &'a [Part],
    /// Lists of velocities, which parts and Jacobians point into.
    pub velocities: &'a [usize],
    /// The place of each velocity within its part.
    pub places: &'a [usize],
    /// The contacts and frictions that are given by formulas.
    pub lines: &'a [Line],
    /// The twists (v, ω) of the frames that carry solids, in the world's axes. Each frame's origin stands before its values.
    pub carriers: &'a [Jacobian],
    /// The solids that collide.
    pub solids: &'a [Solid],
    /// Which of them do.
    pub pairs: &'a [Pair],
    /// How many named contacts and solids there are.
    pub reactions: usize,
    /// Whether an output reads their forces.
    pub reads_reactions: bool,
    /// Whether a start beyond a contact is eased back, and is no error.
    pub eases: bool,
}

/// Velocities that a force moves together.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// Where they start in the lists.
    pub first: usize,
    /// How many they are.
    pub count: usize,
    /// Where their block of the inverse of W starts.
    pub values: usize,
}

/// Some rates J q̇ + b. Their values are b, and then each column of J that is not zero.
#[derive(Clone, Copy, Debug)]
pub struct Jacobian {
    /// The part that holds its velocities, if it has any.
    pub part: Option<usize>,
    /// Where those start in the lists.
    pub first: usize,
    /// How many they are.
    pub count: usize,
    /// Where its values start.
    pub values: usize,
}

/// A contact or a dry friction. Its gap, its friction, its static friction and its restitution stand before its rates.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    /// What decides its force.
    pub rule: Rule,
    /// The gap's rate if it has one, and then the slips.
    pub rates: Jacobian,
    /// The number of slips.
    pub slips: usize,
    /// Its place among the named contacts and solids.
    pub reaction: Option<usize>,
}

/// The laws of [`Line`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// It keeps the gap of this event from closing.
    Contact(usize),
    /// A `friction`.
    Dry,
    /// A robot's friction, which the smooth equations hold too, as a sign.
    Joint,
}

/// A solid's values are its centre, its half sizes, and its axes z, x and y, as far as its form needs them.
#[derive(Clone, Copy, Debug)]
pub struct Solid {
    /// Its shape.
    pub form: Form,
    /// What moves it.
    pub carrier: usize,
    /// Where its values start.
    pub values: usize,
    /// Its place among the named contacts and solids.
    pub reaction: usize,
}

/// The shapes, in the order in which a pair has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the manual has them")]
pub enum Form {
    Sphere,
    Capsule,
    Box,
    Cylinder,
    Ellipsoid,
    Plane,
}

/// Two solids that collide.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    /// The normal points from the second to the first.
    pub solids: [usize; 2],
    /// Where its friction and its restitution stand.
    pub values: usize,
}

impl Scene<'_> {
    /// Whether only the stepped way can run it.
    pub(crate) fn needs_steps(&self) -> bool {
        !self.pairs.is_empty() || self.lines.iter().any(|line| line.slips > 1)
    }

    /// Whether a step in which nothing touches is left to the smooth method.
    pub(crate) fn flies_freely(&self) -> bool {
        self.pairs.is_empty() && self.lines.iter().all(|line| line.event().is_some())
    }

    #[inline]
    pub(crate) fn list(&self, first: usize, count: usize) -> &[usize] {
        &self.velocities[first..][..count]
    }
}

impl Part {
    #[inline]
    pub(crate) fn stride(&self) -> usize {
        self.count.next_multiple_of(CHUNK)
    }
}

impl Line {
    #[inline]
    pub(crate) fn event(&self) -> Option<usize> {
        if let Rule::Contact(event) = self.rule { Some(event) } else { None }
    }
}
