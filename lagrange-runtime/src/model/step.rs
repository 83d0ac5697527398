//! One step of an explicit method with a fixed step.

use super::dense::axpy;
use super::{Dense, Model, StateOf};
use crate::Real;

/// The explicit methods with a fixed step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Explicit {
    /// Order 1. It gains energy.
    Euler,
    /// Order 1: the velocities first, then the positions with the new ones.
    SemiImplicitEuler,
    /// Order 4.
    Rk4,
}

impl Explicit {
    /// `rate` gives the rate of a state, and is told that stage's share of the step.
    #[inline(always)]
    pub(crate) fn step<M: Model>(
        self,
        model: &M,
        state: &StateOf<M>,
        h: M::T,
        mut rate: impl FnMut(&StateOf<M>, M::T) -> M::X,
    ) -> StateOf<M> {
        let start = model.state_to_vector(state);
        let lit = M::T::lit;
        let mut end = start.clone();
        if self == Self::Rk4 {
            let mut stage = state.clone();
            for (share, next) in [
                (lit(1.0 / 6.0), lit(0.5)),
                (lit(1.0 / 3.0), lit(0.5)),
                (lit(1.0 / 3.0), lit(1.0)),
                (lit(1.0 / 6.0), lit(1.0)),
            ] {
                let slope = rate(&stage, h * share);
                let mut ahead = start.clone();
                axpy(end.flat_mut(), h * share, slope.flat());
                axpy(ahead.flat_mut(), h * next, slope.flat());
                stage = model.state_from_vector(h.mul_add(next, state.t), &ahead);
            }
        } else {
            axpy(end.flat_mut(), h, rate(state, h).flat());
        }
        let mut end = model.state_from_vector(state.t + h, &end);
        if self == Self::SemiImplicitEuler {
            end.q = state.q.clone();
            let rate = model.position_rate(&end);
            axpy(end.q.flat_mut(), h, rate.flat());
        }
        model.layout().normalise(end.q.flat_mut());
        end
    }
}
