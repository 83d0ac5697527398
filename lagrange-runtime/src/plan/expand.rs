//! The derivatives of the dynamics, the costs and the rows along the present motion.

use super::knot::Knot;
use super::problem::{Plan, Problem};
use crate::model::dense::scale;
use crate::{Dense, Explicit};

impl<M: Plan<P>, const P: usize> Problem<M, P> {
    pub fn expand(&self, knots: &mut [Knot<M, P>]) {
        // A step that is linear, or closes a part of the gaps, leaves the constraints.
        knots.iter_mut().for_each(|knot| self.settle(&mut knot.now.state));
        let mut rest = knots;
        while let Some((knot, later)) = rest.split_first_mut() {
            if let Some(next) = later.first() {
                let (mut end, a, b) = self.model.step_jacobians(Explicit::Rk4, &knot.now.state, &knot.now.u, self.h);
                self.settle(&mut end);
                knot.gap = self.model.difference(&end, &next.now.state);
                knot.a = a;
                knot.b = b;
            }
            self.expand_terms(knot);
            rest = later;
        }
    }

    /// Those of the cost and the rows alone. It takes out the curvature that was added.
    #[inline]
    pub fn expand_terms(&self, knot: &mut Knot<M, P>) {
        let phase = knot.place.phase();
        let mut terms = self.model.plan_terms(self.plan, phase, &knot.now.state, &knot.now.u);
        scale(terms.gradient.flat_mut(), self.weight(phase));
        scale(terms.hessian.flat_mut(), self.weight(phase));
        knot.now.cost = self.weight(phase) * terms.cost;
        knot.now.rows = terms.rows;
        knot.gradient = terms.gradient;
        knot.hessian = terms.hessian;
        knot.slopes = terms.slopes;
    }
}
