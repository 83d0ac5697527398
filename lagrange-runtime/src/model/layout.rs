//! How many of each thing a model has, and where each stands.

use super::dense::copy;
use super::free::{normalised, read};
use crate::Real;

/// How many of each thing a model has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout<'a> {
    /// The length of q.
    pub positions: usize,
    /// The length of q̇.
    pub velocities: usize,
    /// The length of z.
    pub states: usize,
    /// The length of u.
    pub inputs: usize,
    /// For each row of the constraints, whether it is holonomic.
    pub holonomic: &'a [bool],
    /// The rows that are on the accelerations. Their residuals and rates are zero at every state.
    pub(crate) driven: &'a [usize],
    /// Where each free body starts in q and in q̇.
    pub(crate) free: &'a [[usize; 2]],
    /// Likewise each ball joint.
    pub(crate) balls: &'a [[usize; 2]],
    /// The neutral positions, unless they are zeros and the world's axes.
    pub(crate) start: Option<&'a [f64]>,
}

/// No start is NaN.
impl Eq for Layout<'_> {}

impl<'a> Layout<'a> {
    #[doc(hidden)]
    #[inline(always)]
    pub const fn new(
        [positions, velocities, states, inputs]: [usize; 4],
        free: &'a [[usize; 2]],
        holonomic: &'a [bool],
    ) -> Self {
        Self { positions, velocities, states, inputs, holonomic, driven: &[], free, balls: &[], start: None }
    }

    #[doc(hidden)]
    #[inline(always)]
    #[must_use]
    pub const fn with_balls(self, balls: &'a [[usize; 2]]) -> Self {
        Self { balls, ..self }
    }

    #[doc(hidden)]
    #[inline(always)]
    #[must_use]
    pub const fn with_start(self, start: Option<&'a [f64]>) -> Self {
        Self { start, ..self }
    }

    #[doc(hidden)]
    #[inline(always)]
    #[must_use]
    pub const fn with_driven(self, driven: &'a [usize]) -> Self {
        Self { driven, ..self }
    }

    /// Whether some positions are a quaternion.
    #[inline(always)]
    pub(crate) const fn has_rotations(&self) -> bool {
        self.positions != self.velocities
    }

    /// The length of a change of state.
    #[inline(always)]
    pub const fn tangent(&self) -> usize {
        2 * self.velocities + self.states
    }
}

/// Where a freedom stands in the positions and in the velocities.
#[derive(Clone, Copy)]
pub enum Freedom {
    Coordinate(usize, usize),
    Body(Body),
}

/// A free body, or a ball joint as one whose origin stays at zero.
#[derive(Clone, Copy)]
pub struct Body {
    pub position: usize,
    pub velocity: usize,
    /// How many entries of a shift are left out: three for a ball joint.
    pub hidden: usize,
}

impl Body {
    #[inline(always)]
    fn read<T: Real, const N: usize>(self, entries: &[T], start: usize) -> [T; N] {
        let stored: [T; N] = read(entries, start);
        core::array::from_fn(|at| at.checked_sub(self.hidden).map_or(T::lit(0.0), |at| stored[at % N]))
    }

    /// Its seven positions, or the rates of those.
    #[inline(always)]
    pub fn pose<T: Real>(self, q: &[T]) -> [T; 7] {
        self.read(q, self.position)
    }

    /// Its six velocities, or a change of its pose.
    #[inline(always)]
    pub fn twist<T: Real>(self, velocities: &[T]) -> [T; 6] {
        self.read(velocities, self.velocity)
    }

    #[inline(always)]
    pub fn set_pose<T: Real>(self, q: &mut [T], pose: [T; 7]) {
        copy(q, self.position, pose.get(self.hidden..).unwrap_or_default());
    }

    #[inline(always)]
    pub fn set_twist<T: Real>(self, velocities: &mut [T], twist: [T; 6]) {
        copy(velocities, self.velocity, twist.get(self.hidden..).unwrap_or_default());
    }
}

impl Layout<'_> {
    /// In the order of the positions.
    #[inline(always)]
    pub(crate) fn for_each_body(&self, mut visit: impl FnMut(Body)) {
        let (mut free, mut balls) = (self.free, self.balls);
        for _ in 0..self.free.len() + self.balls.len() {
            let is_ball = balls.first().is_some_and(|ball| free.first().is_none_or(|body| ball[0] < body[0]));
            if let Some(&[position, velocity]) = if is_ball { &mut balls } else { &mut free }.split_off_first() {
                visit(Body { position, velocity, hidden: if is_ball { 3 } else { 0 } });
            }
        }
    }

    #[inline(always)]
    pub(crate) fn for_each_freedom(&self, mut visit: impl FnMut(Freedom)) {
        let mut extra = 0;
        let mut next = 0;
        self.for_each_body(
            #[inline(always)]
            |body| {
                (next..body.velocity).for_each(|at| visit(Freedom::Coordinate(at + extra, at)));
                visit(Freedom::Body(body));
                extra += 1;
                next = body.velocity + 6 - body.hidden;
            },
        );
        (next..self.velocities).for_each(|at| visit(Freedom::Coordinate(at + extra, at)));
    }

    /// Gives each quaternion among the positions `q` the length 1.
    #[inline(always)]
    pub(crate) fn normalise<T: Real>(&self, q: &mut [T]) {
        self.for_each_body(
            #[inline(always)]
            |body| body.set_pose(q, normalised(body.pose(q))),
        );
    }
}
