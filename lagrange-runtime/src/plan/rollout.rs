//! A trial motion: the true dynamics under the knots' policies.

use super::knot::Knot;
use super::penalty::Penalty;
use super::problem::{Place, Plan, Problem};
use super::riccati::MOST_GROWTH;
use crate::model::dense::{axpy, entry, part, scale};
use crate::{Dense, Float, Real};

impl<M: Plan<P>, const P: usize> Problem<M, P> {
    /// Sets the trial points for `share` of a step, which closes that share of the gaps if there are any.
    pub fn roll_out(&self, knots: &mut [Knot<M, P>], penalty: &Penalty<M, P>, share: M::T, has_gaps: bool) {
        let model = &self.model;
        let Some(mut state) = knots.first().map(|knot| knot.now.state.clone()) else { return };
        for knot in knots {
            state.t = knot.now.state.t;
            let dx = model.difference(&state, &knot.now.state);
            let change = self.follow(knot, &dx, share, |input, wanted| self.limited(knot, penalty, input, wanted));
            let mut u = knot.now.u.clone();
            axpy(u.flat_mut(), M::T::lit(1.0), part(change.flat(), self.states()..self.width()));

            let phase = knot.place.phase();
            let (cost, rows) = model.plan_values(self.plan, phase, &state, &u);
            knot.trial.cost = self.weight(phase) * cost;
            knot.trial.rows = rows;
            knot.trial.state = state.clone();
            if knot.place != Place::Last {
                state = self.step(&state, &u);
            }
            if has_gaps {
                let mut left = knot.gap.clone();
                scale(left.flat_mut(), share - M::T::lit(1.0));
                state = model.displaced(&state, &left);
            }
            knot.trial.u = u;
        }
    }

    /// The change of an input, held back before its bounds. So one input at its bound does not shorten the whole step.
    #[inline(always)]
    pub fn limited(&self, knot: &Knot<M, P>, penalty: &Penalty<M, P>, input: usize, wanted: M::T) -> M::T {
        self.within_bounds(knot, input, wanted, |at, value| {
            let force = M::T::lit(MOST_GROWTH) * entry(knot.duals.flat(), at);
            Float::max(penalty.value_at(knot, at, force), Float::min(value, M::T::lit(0.0)))
        })
    }

    /// `wanted`, but so that no bound of the input passes what `most` gives for its place and its present value.
    #[inline(always)]
    pub fn within_bounds(
        &self,
        knot: &Knot<M, P>,
        input: usize,
        mut wanted: M::T,
        most: impl Fn(usize, M::T) -> M::T,
    ) -> M::T {
        self.for_each_row(
            Place::First,
            #[inline(always)]
            |at, row, slopes| {
                if row.is_input_bound && row.columns.start == self.states() + input {
                    let slope = entry(knot.slopes.flat(), slopes.start);
                    let value = entry(knot.now.rows.flat(), at);
                    let room = most(at, value) - value;
                    if slope * wanted > room && slope != M::T::lit(0.0) {
                        wanted = room / slope;
                    }
                }
            },
        );
        wanted
    }
}
