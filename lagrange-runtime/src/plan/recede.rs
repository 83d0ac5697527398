//! One tick of predictive control: the real-time iteration of Diehl, Bock and Schlöder.
//!
//! It takes one whole step in the linear dynamics, and leaves the gaps that this opens to the next tick. The penalties
//! stay centred on zero, so a row that cannot be met gives way, and winds no multiplier up.

use super::knot::Knot;
use super::penalty::Penalty;
use super::problem::{Phase, Place, Plan, Problem};
use super::riccati::Forecast;
use crate::model::dense::{axpy, copy, dot, entry, part, piece, scale};
use crate::{Dense, Float, Real, StateOf};

/// The arguments of [`Penalty::new`], the second as a share of the cost.
const SOFTNESS: f64 = 1e-5;
const BARRIER: f64 = 1e-4;
/// Keeps an input in place that has no cost.
const DAMPING: f64 = 1e-5;
/// Over the rows of the inputs for now. From far outside a disc, each halves the distance.
const SWEEPS: usize = 30;

fn blend<T: Real>(own: &mut [T], other: &[T], share: T) {
    scale(own, T::lit(1.0) - share);
    axpy(own, share, other);
}

impl<M: Plan<P>, const P: usize> Problem<M, P> {
    /// Moves the motion on, so that it starts at the time `t`. Past its end it stays as it was.
    pub fn shift(&self, knots: &mut [Knot<M, P>], t: M::T) {
        let Some(elapsed) = knots.first().map(|knot| (t - knot.now.state.t) / self.h) else { return };
        let ahead = Float::min(Float::max(elapsed, M::T::lit(0.0)), M::T::from_index(self.steps));
        let whole = ahead.to_index();
        let share = ahead - M::T::from_index(whole);
        let last_step = self.steps.saturating_sub(1);
        for at in 0..self.steps {
            let pair = |last: usize| knots.get((at + whole).min(last)).zip(knots.get((at + whole + 1).min(last)));
            let (Some((from, to)), Some((held, next))) = (pair(self.steps), pair(last_step)) else { return };
            let mut moved = self.model.difference(&to.now.state, &from.now.state);
            scale(moved.flat_mut(), share);
            let state = self.model.displaced(&from.now.state, &moved);
            let (mut u, mut duals) = (held.now.u.clone(), held.duals.clone());
            blend(u.flat_mut(), next.now.u.flat(), share);
            blend(duals.flat_mut(), next.duals.flat(), share);
            if let Some(knot) = knots.get_mut(at) {
                (knot.now.state, knot.now.u, knot.duals) = (state, u, duals);
            }
        }
        self.set_times(knots, t);
    }

    /// Steps from expanded knots to a motion that starts at `start`. `None` if they are not finite.
    pub fn recede(&self, knots: &mut [Knot<M, P>], expected: &M::Wide, start: &StateOf<M>, is_new: bool) -> Option<()> {
        let lit = M::T::lit;
        let scales = self.scales(knots, expected);
        let penalty = Penalty::new(self, &scales, lit(SOFTNESS), lit(BARRIER) * scales.cost);
        if is_new {
            penalty.start_duals(self, knots);
        }
        self.add_bends(knots, &scales.variables);
        self.backward(knots, &penalty, &scales.damping(self, lit(DAMPING) * scales.cost))?;

        let mut dx = self.model.difference(start, &knots.first()?.now.state);
        let mut unread = Forecast { slope: lit(0.0), imbalance: lit(0.0) };
        for knot in knots {
            let wanted = self.follow(knot, &dx, lit(1.0), |_, wanted| wanted);
            self.foresee(knot, &penalty, &wanted, &mut unread);
            let change = self.follow(knot, &dx, lit(1.0), |input, wanted| match knot.place {
                Place::First => self.within_bounds(knot, input, wanted, |_, _| lit(0.0)),
                _ => self.limited(knot, &penalty, input, wanted),
            });
            dx = self.advance(knot, &wanted);
            knot.now.state = self.model.displaced(&knot.now.state, &piece(change.flat(), 0, self.states()));
            axpy(knot.now.u.flat_mut(), lit(1.0), part(change.flat(), self.states()..self.width()));
            knot.duals = knot.next_duals.clone();
            if knot.place == Place::First {
                self.meet_rows(&knot.now.state, &mut knot.now.u, &scales.variables);
            }
        }
        Some(())
    }

    /// Brings inputs that keep their plain bounds onto their other rows, by Newton's step on one row after the other.
    /// The bounds come last. `sizes` are those of (δx, δu).
    #[inline(always)]
    pub fn meet_rows(&self, state: &StateOf<M>, u: &mut M::U, sizes: &M::Wide) {
        let rows = self.requirements(Phase::Running);
        if rows.iter().all(|row| row.is_input_bound || !row.holds_input) {
            return;
        }
        let sizes = part(sizes.flat(), self.states()..self.width());
        let terms_at = |u: &M::U| self.model.plan_terms(self.plan, Phase::Running, state, u);
        let mut terms = terms_at(u);
        for are_bounds in [false, true].into_iter().cycle().take(2 * SWEEPS) {
            self.for_each_row(Place::First, |at, row, slopes| {
                let value = entry(terms.rows.flat(), at);
                if row.is_input_bound != are_bounds || row.miss(value) == M::T::lit(0.0) {
                    return;
                }
                let mut all = self.wide();
                copy(all.flat_mut(), row.columns.start, part(terms.slopes.flat(), slopes));
                let slopes = part(all.flat(), self.states()..self.width());
                let mut way: M::U = piece(slopes, 0, self.inputs());
                way.flat_mut().iter_mut().zip(sizes).for_each(|(own, &size)| *own = *own * size * size);
                let length = value / dot(way.flat(), slopes);
                if length.is_finite() {
                    axpy(u.flat_mut(), -length, way.flat());
                    terms = terms_at(u);
                }
            });
        }
    }
}
