//! Makes rows independent of each other, so that each can be met without disturbing the rest.
//!
//! This is Gram–Schmidt on pairs of a row r and its response d, in the product r·d. It never forms
//! J W⁻¹ Jᵀ, in which a heavy body's share is lost beside a light one's, so it holds at any ratio of
//! masses. With sliding friction d is not W⁻¹ rᵀ, and the two sides get different coefficients.

use core::ops::Range;

use crate::model::dense::{axpy, dot, largest};
use crate::simulate::rounding::resolution;
use crate::{Dense, Dynamics, Float, Real};

/// A row that keeps less than this of its length in the metric of W⁻¹, in units of the resolution, is redundant.
const REDUNDANT: f64 = 1e3;
/// A cap on that, for a scalar with few digits.
const MOST_REDUNDANT: f64 = 1e-3;

#[derive(Clone, Copy)]
struct Member<T> {
    slot: usize,
    /// r·d
    pivot: T,
    /// The row's value at no motion.
    bias: T,
    /// The force along d, and after [`Basis::forces`] along the row as it was given.
    force: T,
}

/// A row r·motion + bias = 0, on some of the basis's velocities.
pub struct Equation<'a, T> {
    pub slot: usize,
    pub freedoms: Range<usize>,
    pub entries: &'a [T],
    pub response: &'a [T],
    /// A second response that comes with the force, and its share.
    pub drag: Option<(&'a [T], T)>,
    pub bias: T,
}

pub struct Basis<M: Dynamics> {
    freedoms: Range<usize>,
    count: usize,
    members: <M::V as Dense<M::T>>::Each<Member<M::T>>,
    rows: M::W,
    responses: M::W,
    /// For each member, how much of each earlier response was taken out of its own.
    couplings: M::W,
    /// The same three of the last equation that was reduced.
    row: M::V,
    response: M::V,
    coupling: M::V,
    bias: M::T,
}

impl<M: Dynamics<T: Float>> Basis<M> {
    /// With room for `n` velocities.
    pub fn new(n: usize) -> Self {
        let zero = M::T::lit(0.0);
        Self {
            freedoms: 0..0,
            count: 0,
            members: M::V::each(n, Member { slot: 0, pivot: zero, bias: zero, force: zero }),
            rows: Dense::zeroed(n, n),
            responses: Dense::zeroed(n, n),
            couplings: Dense::zeroed(n, n),
            row: Dense::zeroed(n, 1),
            response: Dense::zeroed(n, 1),
            coupling: Dense::zeroed(n, 1),
            bias: zero,
        }
    }

    pub fn clear(&mut self, freedoms: Range<usize>) {
        self.freedoms = freedoms;
        self.count = 0;
    }

    fn place(&self, member: usize) -> Range<usize> {
        member * self.freedoms.len()..(member + 1) * self.freedoms.len()
    }

    /// Takes all members out of an equation. Gives its pivot, unless nothing is left.
    pub fn reduce(&mut self, equation: &Equation<M::T>) -> Option<M::T> {
        let zero = M::T::lit(0.0);
        let width = self.freedoms.len();
        let own = equation.freedoms.start - self.freedoms.start..equation.freedoms.end - self.freedoms.start;
        let row = &mut self.row.flat_mut()[..width];
        let response = &mut self.response.flat_mut()[..width];
        row.fill(zero);
        response.fill(zero);
        row[own.clone()].copy_from_slice(equation.entries);
        response[own.clone()].copy_from_slice(equation.response);
        if let Some((drag, share)) = equation.drag {
            axpy(&mut response[own.clone()], share, drag);
        }
        self.bias = equation.bias;

        for (at, member) in self.members.as_ref()[..self.count].iter().enumerate() {
            let other_row = &self.rows.flat()[at * width..][..width];
            let other_response = &self.responses.flat()[at * width..][..width];
            self.coupling.flat_mut()[at] = zero;
            let is_apart = |other: &[M::T]| other[own.clone()].iter().all(|&entry| entry == zero);
            if is_apart(other_row) && is_apart(other_response) {
                continue;
            }
            let of_row = dot(row, other_response) / member.pivot;
            let of_response = dot(other_row, response) / member.pivot;
            axpy(row, -of_row, other_row);
            axpy(response, -of_response, other_response);
            self.bias = self.bias - of_row * member.bias;
            self.coupling.flat_mut()[at] = of_response;
        }

        let pivot = dot(row, response);
        let least = Float::min(M::T::lit(REDUNDANT) * resolution(), M::T::lit(MOST_REDUNDANT));
        let is_left = self.count < width
            && pivot.abs() > least * least * dot(equation.entries, equation.response).abs()
            && largest(row) > resolution::<M::T>() * largest(equation.entries);
        is_left.then_some(pivot)
    }

    /// Makes the equation that was just reduced a member.
    pub fn keep(&mut self, slot: usize, pivot: M::T) {
        let place = self.place(self.count);
        let width = place.len();
        self.rows.flat_mut()[place.clone()].copy_from_slice(&self.row.flat()[..width]);
        self.responses.flat_mut()[place.clone()].copy_from_slice(&self.response.flat()[..width]);
        self.couplings.flat_mut()[place][..self.count].copy_from_slice(&self.coupling.flat()[..self.count]);
        self.members.as_mut()[self.count] = Member { slot, pivot, bias: self.bias, force: M::T::lit(0.0) };
        self.count += 1;
    }

    /// The value of the equation that was just reduced, in any motion that differs from this one by the members' forces.
    pub fn miss(&self, motion: &[M::T]) -> M::T {
        self.bias + dot(self.row.flat(), &motion[self.freedoms.clone()])
    }

    /// Gives the members the forces that cancel `force` along the equation that was just found redundant.
    pub fn cancel(&mut self, force: M::T) {
        for (member, &coupling) in self.members.as_mut()[..self.count].iter_mut().zip(self.coupling.flat()) {
            member.force = -force * coupling;
        }
    }

    /// Adds to `motion` what meets all members. The second sweep removes the rounding of the first.
    pub fn meet(&mut self, motion: &mut [M::T]) {
        let motion = &mut motion[self.freedoms.clone()];
        for at in (0..self.count).chain(0..self.count) {
            let place = self.place(at);
            let member = &mut self.members.as_mut()[at];
            let force = -(member.bias + dot(&self.rows.flat()[place.clone()], motion)) / member.pivot;
            axpy(motion, force, &self.responses.flat()[place]);
            member.force = member.force + force;
        }
    }

    /// Hands over each member's slot and its force along the row as it was given, by back-substitution.
    pub fn forces(&mut self, mut take: impl FnMut(usize, M::T)) {
        for at in (0..self.count).rev() {
            let place = self.place(at);
            let Member { slot, force, .. } = self.members.as_ref()[at];
            for (earlier, &coupling) in self.members.as_mut()[..at].iter_mut().zip(&self.couplings.flat()[place]) {
                earlier.force = earlier.force - coupling * force;
            }
            take(slot, force);
        }
    }
}
