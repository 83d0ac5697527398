//! The motion that a search starts from.

use super::knot::Knot;
use super::problem::{Plan, Problem};
use crate::model::dense::{add_to, largest, part, piece};
use crate::{Dense, Explicit, Float, Real, StateOf};

impl<M: Plan<P>, const P: usize> Problem<M, P> {
    /// The motion under the plan's `control`. Without one, the state stays at the start, as far as inputs can hold it,
    /// and the knots have gaps.
    pub fn guess(&self, knots: &mut [Knot<M, P>], start: &StateOf<M>) {
        let model = &self.model;
        let mut state = start.clone();
        for knot in knots.iter_mut() {
            let control = model.first_guess(self.plan, &state);
            knot.now.state = state.clone();
            knot.now.u = control.clone().unwrap_or_else(|| model.zero_input());
            let next = control.map(|u| self.step(&state, &u));
            state = next.filter(|next| largest(model.state_to_vector(next).flat()).is_finite()).unwrap_or(state);
        }
        self.set_times(knots, start.t);
        if let Some(u) = model.first_guess(self.plan, start).is_none().then(|| self.holding_inputs(knots)).flatten() {
            knots.iter_mut().for_each(|knot| knot.now.u = u.clone());
        }
    }

    /// Those that best keep the first knot where it is. An arm would fall without them, and a drone could not steer.
    fn holding_inputs(&self, knots: &mut [Knot<M, P>]) -> Option<M::U> {
        let first = knots.first_mut()?;
        let at_rest = StateOf::<M> { qd: Dense::zeroed(self.model.layout().velocities, 1), ..first.now.state.clone() };
        let (end, a, b) = self.model.step_jacobians(Explicit::Rk4, &at_rest, &first.now.u, self.h);
        (first.a, first.b, first.gap) = (a, b, self.model.difference(&end, &at_rest));
        self.expand_terms(first);
        let change = self.closing_inputs(first).filter(|change| largest(change.flat()).is_finite())?;
        Some(piece(change.flat(), self.states(), self.inputs()))
    }

    pub fn set_times(&self, knots: &mut [Knot<M, P>], start: M::T) {
        for (at, knot) in knots.iter_mut().enumerate() {
            knot.now.state.t = M::T::from_index(at).mul_add(self.h, start);
        }
    }

    /// Adds a wave to each input, of `share` of its size. At rest, a first derivative may not show the way: a car
    /// cannot be steered, and an obstacle straight ahead has no better side.
    pub fn stir(&self, knots: &mut [Knot<M, P>], sizes: &M::Wide, share: M::T) {
        let sizes = part(sizes.flat(), self.states()..self.width());
        for (at, knot) in knots.iter_mut().enumerate() {
            let angle = M::T::lit(core::f64::consts::TAU) * M::T::from_index(at) / M::T::from_index(self.steps);
            for (input, &size) in sizes.iter().enumerate() {
                // A radian apart, no two inputs are in phase.
                let ([wave], _) = M::T::sin_cos_all([angle + M::T::from_index(input + 1)]);
                add_to(knot.now.u.flat_mut(), input, share * size * wave);
            }
        }
    }
}
