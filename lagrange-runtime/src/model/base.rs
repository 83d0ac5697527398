//! What every model has: its sizes, its params and the arithmetic of its states.

use super::dense::{Dense, axpy, copy, joined, piece};
use super::free::{self, read};
use super::layout::{Freedom, Layout};
use super::state::State;
use crate::Real;

/// The state of a model `M`.
pub type StateOf<M> = State<<M as Model>::T, <M as Model>::Q, <M as Model>::V, <M as Model>::Z>;

/// One of a model's lists of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is what it names")]
pub enum List {
    Positions,
    Velocities,
    States,
    Inputs,
    Events,
    Constraints,
}

/// What every model has, even one with only outputs. The generator implements this.
pub trait Model: Clone + Send + Sync + 'static {
    /// The scalar.
    type T: Real;
    /// The positions.
    type Q: Dense<Self::T>;
    /// Velocities, accelerations and generalized forces.
    type V: Dense<Self::T>;
    /// The first-order states.
    type Z: Dense<Self::T>;
    /// The inputs.
    type U: Dense<Self::T>;
    /// The params, with arrays flattened.
    type P: Dense<Self::T>;
    /// The state as one vector: (q, q̇, z).
    type X: Dense<Self::T>;
    /// A change of state. It is like `X`, but a free body's pose changes by six numbers.
    type D: Dense<Self::T>;

    /// The model's sizes.
    fn layout(&self) -> Layout<'_>;

    /// Source of the first format has none.
    #[doc(hidden)]
    fn name_in(&self, _list: List, _at: usize) -> Option<&str> {
        None
    }

    /// The params as one vector.
    fn param_vector(&self) -> Self::P;

    /// The same model with other params.
    #[must_use]
    fn with_param_vector(&self, p: &Self::P) -> Self;

    /// At rest at time zero, with every coordinate at zero and every free body on the world's axes.
    /// An MJCF file gives its own positions.
    #[inline]
    fn neutral(&self) -> StateOf<Self> {
        let layout = self.layout();
        let zero = Self::T::lit(0.0);
        let mut state =
            self.state_from_vector(zero, &Dense::zeroed(layout.positions + layout.velocities + layout.states, 1));
        layout.for_each_body(|body| {
            body.set_pose(state.q.flat_mut(), [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0].map(Self::T::lit))
        });
        state
            .q
            .flat_mut()
            .iter_mut()
            .zip(layout.start.unwrap_or_default())
            .for_each(|(own, &start)| *own = Self::T::lit(start));
        state
    }

    /// Inputs that are all zero.
    #[inline]
    fn zero_input(&self) -> Self::U {
        Dense::zeroed(self.layout().inputs, 1)
    }

    /// (q, q̇, z)
    #[inline(always)]
    fn state_to_vector(&self, state: &StateOf<Self>) -> Self::X {
        joined([state.q.flat(), state.qd.flat(), state.z.flat()])
    }

    /// The state at the time `t` with this (q, q̇, z).
    #[inline(always)]
    fn state_from_vector(&self, t: Self::T, x: &Self::X) -> StateOf<Self> {
        let Layout { positions, velocities, states, .. } = self.layout();
        State {
            t,
            q: piece(x.flat(), 0, positions),
            qd: piece(x.flat(), positions, velocities),
            z: piece(x.flat(), positions + velocities, states),
        }
    }

    /// The rate of q. Without a free body, that is q̇ itself.
    #[inline(always)]
    fn position_rate(&self, state: &StateOf<Self>) -> Self::Q {
        let mut rate = state.q.clone();
        let q = state.q.flat();
        let qd = state.qd.flat();
        self.layout().for_each_freedom(
            #[inline(always)]
            |freedom| match freedom {
                Freedom::Coordinate(at, velocity) => copy(rate.flat_mut(), at, &read::<_, 1>(qd, velocity)),
                Freedom::Body(body) => body.set_pose(rate.flat_mut(), free::rate(body.pose(q), body.twist(qd))),
            },
        );
        rate
    }

    /// The sum of a state and a change. A free body follows the screw that its six numbers give.
    #[inline]
    fn displaced(&self, state: &StateOf<Self>, change: &Self::D) -> StateOf<Self> {
        let layout = self.layout();
        let mut sum = state.clone();
        let change = change.flat();
        let one = Self::T::lit(1.0);
        layout.for_each_freedom(
            #[inline(always)]
            |freedom| match freedom {
                Freedom::Coordinate(at, by) => {
                    copy(sum.q.flat_mut(), at, &[read::<_, 1>(state.q.flat(), at)[0] + read::<_, 1>(change, by)[0]])
                }
                Freedom::Body(body) => {
                    body.set_pose(sum.q.flat_mut(), free::displaced(body.pose(state.q.flat()), body.twist(change)))
                }
            },
        );
        axpy(sum.qd.flat_mut(), one, change.get(layout.velocities..).unwrap_or_default());
        axpy(sum.z.flat_mut(), one, change.get(2 * layout.velocities..).unwrap_or_default());
        sum
    }

    /// `state` less `reference`: the change that [`displaced`](Self::displaced) adds to the one to give the other.
    #[inline]
    fn difference(&self, state: &StateOf<Self>, reference: &StateOf<Self>) -> Self::D {
        let mut rest = state.clone();
        let mut moved = state.qd.clone();
        let minus = Self::T::lit(-1.0);
        axpy(rest.qd.flat_mut(), minus, reference.qd.flat());
        axpy(rest.z.flat_mut(), minus, reference.z.flat());
        let to = state.q.flat();
        let from = reference.q.flat();
        self.layout().for_each_freedom(
            #[inline(always)]
            |freedom| match freedom {
                Freedom::Coordinate(at, by) => {
                    copy(moved.flat_mut(), by, &[read::<_, 1>(to, at)[0] - read::<_, 1>(from, at)[0]])
                }
                Freedom::Body(body) => {
                    body.set_twist(moved.flat_mut(), free::difference(body.pose(to), body.pose(from)))
                }
            },
        );
        joined([moved.flat(), rest.qd.flat(), rest.z.flat()])
    }
}
