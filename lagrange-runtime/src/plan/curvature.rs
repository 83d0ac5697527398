//! The second derivatives that Gauss and Newton leave out, by differences of the exact first ones.
//!
//! They only speed the search up, and do not move its answer. So those of a step are taken at its middle alone.

use super::knot::Knot;
use super::problem::{Phase, Place, Plan, Problem, Requirement};
use crate::model::dense::{
    add_product, add_to, add_transposed_product, axpy, columns, columns_mut, copy, entry, part, part_mut, piece, scale,
};
use crate::{Dense, Float, Real, StateOf};

impl<M: Plan<P>, const P: usize> Problem<M, P> {
    /// Makes each Hessian that of the Lagrangian. `sizes` are those of (δx, δu).
    pub fn add_curvature(&self, knots: &mut [Knot<M, P>], sizes: &M::Wide) {
        let (n, width) = (self.states(), self.width());
        let mut nudges = sizes.clone();
        scale(nudges.flat_mut(), M::T::EPSILON.sqrt());
        let mut costate = M::D::zeroed(n, 1);
        let mut rest = knots;
        let mut next = None;
        while let Some((knot, earlier)) = rest.split_last_mut() {
            let mut gradient = self.with_rows(knot, knot.gradient.clone(), &knot.slopes);
            if self.model.is_curved(self.plan) {
                knot.hessian = self.hessian_of_terms(knot, &gradient, &nudges);
            }
            if let Some(next) = &next {
                self.add_hessian_of_step(knot, next, &costate, &nudges);
                add_transposed_product(gradient.flat_mut(), knot.a.flat(), costate.flat());
                add_transposed_product(part_mut(gradient.flat_mut(), n..width), knot.b.flat(), costate.flat());
                // Along the closed loop, since an unstable open one would magnify what is not yet optimal.
                for (input, factors) in columns(knot.policy.flat(), width).enumerate().rev() {
                    let slope = entry(gradient.flat(), n + input);
                    axpy(gradient.flat_mut(), -slope, factors);
                }
            }
            costate = piece(gradient.flat(), 0, n);
            next = Some(knot.now.state.clone());
            rest = earlier;
        }
    }

    /// Adds the rows' own curvature along each variable, where that is convex, so a minimum stays one. Without it, nothing
    /// holds a step back that goes along the edge of a disc.
    #[inline(always)]
    pub fn add_bends(&self, knots: &mut [Knot<M, P>], sizes: &M::Wide) {
        let rows = || self.requirements(Phase::Running).iter().chain(self.requirements(Phase::Final));
        if rows().all(|row| row.is_linear) {
            return;
        }
        for (j, &size) in sizes.flat().iter().enumerate() {
            let bends = |row: &Requirement| !row.is_linear && row.columns.contains(&j);
            let nudge = size * M::T::EPSILON.sqrt();
            for knot in knots.iter_mut().filter(|knot| self.requirements(knot.place.phase()).iter().any(bends)) {
                let (state, u) = self.nudged(&knot.now.state, &knot.now.u, j, nudge);
                let beside = self.model.plan_terms(self.plan, knot.place.phase(), &state, &u).slopes;
                self.for_each_row(knot.place, |at, row, slopes| {
                    if bends(row) {
                        let place = slopes.start + j - row.columns.start;
                        let curvature = (entry(beside.flat(), place) - entry(knot.slopes.flat(), place)) / nudge;
                        let convex = Float::max(entry(knot.duals.flat(), at) * curvature, M::T::lit(0.0));
                        add_to(knot.hessian.flat_mut(), j * (self.width() + 1), convex);
                    }
                });
            }
        }
    }

    /// With the entry `j` of (δx, δu) changed.
    #[inline(always)]
    fn nudged(&self, state: &StateOf<M>, u: &M::U, j: usize, nudge: M::T) -> (StateOf<M>, M::U) {
        let mut dx = M::D::zeroed(self.states(), 1);
        let mut u = u.clone();
        match j.checked_sub(self.states()) {
            None => copy(dx.flat_mut(), j, &[nudge]),
            Some(input) => add_to(u.flat_mut(), input, nudge),
        }
        (self.model.displaced(state, &dx), u)
    }

    /// Adds the rows' slopes, each times its multiplier.
    #[inline(always)]
    fn with_rows(&self, knot: &Knot<M, P>, mut gradient: M::Wide, slopes: &M::Slopes) -> M::Wide {
        self.for_each_row(knot.place, |at, row, own| {
            let dual = entry(knot.duals.flat(), at);
            axpy(part_mut(gradient.flat_mut(), row.columns.clone()), dual, part(slopes.flat(), own));
        });
        gradient
    }

    fn hessian_of_terms(&self, knot: &Knot<M, P>, gradient: &M::Wide, nudges: &M::Wide) -> M::Square {
        let phase = knot.place.phase();
        let varied = if knot.place == Place::Last { self.states() } else { self.width() };
        self.differences(&knot.now.state, &knot.now.u, gradient, part(nudges.flat(), 0..varied), |state, u| {
            let mut terms = self.model.plan_terms(self.plan, phase, state, u);
            scale(terms.gradient.flat_mut(), self.weight(phase));
            self.with_rows(knot, terms.gradient, &terms.slopes)
        })
    }

    /// Adds h Mᵀ ∇²(λ·ẋ) M, where M gives the change at the middle of the step from that at its start.
    fn add_hessian_of_step(&self, knot: &mut Knot<M, P>, next: &StateOf<M>, costate: &M::D, nudges: &M::Wide) {
        let (n, width) = (self.states(), self.width());
        let (model, half) = (&self.model, M::T::lit(0.5));
        let mut halfway = model.difference(next, &knot.now.state);
        scale(halfway.flat_mut(), half);
        let middle = model.displaced(&knot.now.state, &halfway).at(half.mul_add(self.h, knot.now.state.t));
        let mut weights = costate.clone();
        add_transposed_product(weights.flat_mut(), knot.a.flat(), costate.flat());
        scale(weights.flat_mut(), half * self.h);

        let gradient = |state: &StateOf<M>, u: &M::U| {
            let mut gradient = self.wide();
            model.linearize(state, u).add_gradient(gradient.flat_mut(), weights.flat());
            gradient
        };
        let hessian = self.differences(&middle, &knot.now.u, &gradient(&middle, &knot.now.u), nudges.flat(), gradient);

        let mut to_middle = M::Square::zeroed(width, width);
        let ends = columns(knot.a.flat(), n).chain(columns(knot.b.flat(), n));
        for (at, (column, end)) in columns_mut(to_middle.flat_mut(), width).zip(ends).enumerate() {
            axpy(column, half, end);
            add_to(column, at, if at < n { half } else { M::T::lit(1.0) });
        }
        let mut product = self.wide();
        for (sum, column) in columns_mut(knot.hessian.flat_mut(), width).zip(columns(to_middle.flat(), width)) {
            product.flat_mut().fill(M::T::lit(0.0));
            add_product(product.flat_mut(), hessian.flat(), column);
            add_transposed_product(sum, to_middle.flat(), product.flat());
        }
    }

    /// The symmetric part of the Jacobian of `gradient`, which is `here` at the point itself.
    #[inline(always)]
    fn differences(
        &self,
        state: &StateOf<M>,
        u: &M::U,
        here: &M::Wide,
        nudges: &[M::T],
        gradient: impl Fn(&StateOf<M>, &M::U) -> M::Wide,
    ) -> M::Square {
        let width = self.width();
        let mut hessian = M::Square::zeroed(width, width);
        for (j, &nudge) in nudges.iter().enumerate() {
            let (state, u) = self.nudged(state, u, j, nudge);
            let there = gradient(&state, &u);
            let factor = M::T::lit(0.5) / nudge;
            for (i, (&there, &here)) in there.flat().iter().zip(here.flat()).enumerate() {
                add_to(hessian.flat_mut(), j * width + i, factor * (there - here));
                add_to(hessian.flat_mut(), i * width + j, factor * (there - here));
            }
        }
        hessian
    }
}
