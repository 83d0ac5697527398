//! How many of each thing a model has, and where each stands.

use super::dense::copy;
use super::free::{normalised, read};
use crate::Real;

/// How many of each thing a model has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// Where each free body starts in q and in q̇.
    pub(crate) free: &'a [[usize; 2]],
}

impl<'a> Layout<'a> {
    #[doc(hidden)]
    #[inline(always)]
    pub const fn new(
        [positions, velocities, states, inputs]: [usize; 4],
        free: &'a [[usize; 2]],
        holonomic: &'a [bool],
    ) -> Self {
        Self { positions, velocities, states, inputs, holonomic, free }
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
    Body(usize, usize),
}

impl Layout<'_> {
    #[inline(always)]
    pub(crate) fn for_each_freedom(&self, mut visit: impl FnMut(Freedom)) {
        let mut extra = 0;
        let mut next = 0;
        for &[position, velocity] in self.free {
            (next..velocity).for_each(|at| visit(Freedom::Coordinate(at + extra, at)));
            visit(Freedom::Body(position, velocity));
            (extra, next) = (extra + 1, velocity + 6);
        }
        (next..self.velocities).for_each(|at| visit(Freedom::Coordinate(at + extra, at)));
    }

    /// Gives each quaternion among the positions `q` the length 1.
    #[inline(always)]
    pub(crate) fn normalise<T: Real>(&self, q: &mut [T]) {
        for &[position, _] in self.free {
            copy(q, position, &normalised(read(q, position)));
        }
    }
}
