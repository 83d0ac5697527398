//! All that is kept of one step of a plan.

use super::problem::{Place, Plan, Problem};
use crate::{Dense, Real, StateOf};

/// A state and inputs, with the cost and the rows there.
#[derive(Clone)]
pub struct Point<M: Plan<P>, const P: usize> {
    pub state: StateOf<M>,
    pub u: M::U,
    pub cost: M::T,
    pub rows: M::Rows,
}

impl<M: Plan<P, U: Copy, Rows: Copy>, const P: usize> Copy for Point<M, P> where StateOf<M>: Copy {}

/// One step of a plan.
#[derive(Clone)]
pub struct Knot<M: Plan<P>, const P: usize> {
    pub(super) place: Place,
    pub(super) now: Point<M, P>,
    pub(super) trial: Point<M, P>,

    /// The next state changes by A δx + B δu + `gap`.
    pub(super) a: M::A,
    pub(super) b: M::B,
    pub(super) gap: M::D,
    /// Of the cost. The Hessian may hold the curvature of the dynamics and of the rows too.
    pub(super) gradient: M::Wide,
    pub(super) hessian: M::Square,
    pub(super) slopes: M::Slopes,

    /// The estimate z of each row's multiplier, the one z₀ that its penalty is centred on, and the one after a whole step.
    pub(super) duals: M::Rows,
    pub(super) anchors: M::Rows,
    pub(super) next_duals: M::Rows,

    /// Input i changes by −`offsets`ᵢ − `policy`ᵢ · (δx, δu), which reads only the inputs before it.
    pub(super) policy: M::ByInput,
    pub(super) offsets: M::U,
}

impl<M, const P: usize> Copy for Knot<M, P>
where
    M: Plan<P, A: Copy, B: Copy, D: Copy, U: Copy, Wide: Copy, Square: Copy, Slopes: Copy, Rows: Copy, ByInput: Copy>,
    Point<M, P>: Copy,
{
}

impl<M: Plan<P>, const P: usize> Knot<M, P> {
    pub(super) fn new(problem: &Problem<M, P>, state: StateOf<M>) -> Self {
        let (states, inputs, width) = (problem.states(), problem.inputs(), problem.width());
        let rows = problem.zero_rows();
        let now = Point { state, u: problem.model.zero_input(), cost: M::T::lit(0.0), rows: rows.clone() };
        Self {
            place: Place::Inner,
            trial: now.clone(),
            now,
            a: Dense::zeroed(states, states),
            b: Dense::zeroed(states, inputs),
            gap: Dense::zeroed(states, 1),
            gradient: problem.wide(),
            hessian: Dense::zeroed(width, width),
            slopes: Dense::zeroed(0, 1),
            duals: rows.clone(),
            anchors: rows.clone(),
            next_duals: rows,
            policy: Dense::zeroed(width, inputs),
            offsets: problem.model.zero_input(),
        }
    }
}
