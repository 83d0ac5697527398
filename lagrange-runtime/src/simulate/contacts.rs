//! Contacts that have come to rest. Each pushes with the least force that keeps its gap from
//! closing, and never pulls, so it lets go by itself.

use super::manifold::Correction;
use crate::model::dense::{axpy, copy, largest};
use crate::solve::rank_tolerance;
use crate::{Dense, Dynamics, Float, Real, StateOf};

const MOST_SWEEPS: usize = 500;

/// The contacts at one state.
pub struct Contacts<'a, M: Dynamics> {
    /// Not zero for those that rest.
    resting: &'a M::E,
    pub rates: M::E,
    drifts: M::E,
    rows: M::VE,
    /// For each resting contact, the change of q̇ by a unit impulse on it, with the constraints kept.
    responses: M::VE,
    freedoms: usize,
}

fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    a.iter().zip(b).fold(T::lit(0.0), |sum, (&a, &b)| a.mul_add(b, sum))
}

impl<'a, M: Dynamics<T: Float>> Contacts<'a, M> {
    pub fn new(model: &M, state: &StateOf<M>, resting: &'a M::E) -> Self {
        let ((rates, drifts, rows), freedoms) = (model.contacts(state), model.layout().velocities);
        let (mass, constraints, mut responses) = (model.get_W(state), model.constraints(state), rows.clone());
        for (at, row) in rows.flat().chunks(freedoms).enumerate().filter(|row| resting.flat()[row.0] != M::T::lit(0.0))
        {
            let correction = Correction::new(model, Some(&mass), |row, column| constraints.entry(row, column));
            copy(responses.flat_mut(), at * freedoms, correction.solve(row, &[], rank_tolerance()).0.flat());
        }
        Self { resting, rates, drifts, rows, responses, freedoms }
    }

    /// Each gap's acceleration, for the accelerations `qdd`.
    pub fn accelerations(&self, qdd: &[M::T]) -> M::E {
        let mut accelerations = self.drifts.clone();
        accelerations
            .flat_mut()
            .iter_mut()
            .zip(self.rows.flat().chunks(self.freedoms))
            .for_each(|(entry, row)| *entry = *entry + dot(row, qdd));
        accelerations
    }

    /// Takes what is left of a resting contact's last bounce out of the velocities.
    pub fn halt(&self, at: usize, qd: &mut [M::T]) {
        let [row, response] =
            [&self.rows, &self.responses].map(|all| &all.flat()[at * self.freedoms..][..self.freedoms]);
        if dot(row, response) > M::T::lit(0.0) {
            axpy(qd, -self.rates.flat()[at] / dot(row, response), response);
        }
    }

    /// The least change, by pushes alone, after which none of the resting `levels` is negative. They
    /// may be gaps, rates or accelerations. It is found by projected Gauss–Seidel.
    pub fn push(&self, levels: &M::E) -> M::V {
        let (zero, mut change, mut pushes) =
            (M::T::lit(0.0), M::V::zeroed(self.freedoms, 1), M::E::zeroed(levels.flat().len(), 1));
        let columns =
            || self.rows.flat().chunks(self.freedoms).zip(self.responses.flat().chunks(self.freedoms)).enumerate();
        for _ in 0..MOST_SWEEPS {
            let mut moved = zero;
            for (at, (row, response)) in
                columns().filter(|(at, (row, response))| self.resting.flat()[*at] != zero && dot(row, response) > zero)
            {
                let level = levels.flat()[at] + dot(row, change.flat());
                let more = Float::max(-level / dot(row, response), -pushes.flat()[at]);
                axpy(change.flat_mut(), more, response);
                (pushes.flat_mut()[at], moved) = (pushes.flat()[at] + more, Float::max(moved, more.abs()));
            }
            if moved <= M::T::lit(8.0) * M::T::EPSILON * largest(pushes.flat()) {
                break;
            }
        }
        change
    }
}
