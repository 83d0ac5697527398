//! Moves vectors and states into the lanes of registers, and out again.

use crate::{Dense, Real, State};

/// One vector of registers from `count` vectors. The lanes past them repeat the last.
#[inline(always)]
pub fn gather<'a, L: Real, Wide: Dense<L>, D: Dense<L::Scalar>>(count: usize, vector: impl Fn(usize) -> &'a D) -> Wide {
    let mut wide = Wide::zeroed(vector(0).flat().len(), 1);
    for (entry, register) in wide.flat_mut().iter_mut().enumerate() {
        *register = L::from_lanes(
            #[inline(always)]
            |at| vector(at.min(count - 1)).flat()[entry],
        );
    }
    wide
}

/// Writes each lane to its vector.
#[inline(always)]
pub fn scatter<L: Real, D: Dense<L::Scalar>>(wide: &impl Dense<L>, places: &mut [D]) {
    for (at, place) in (0..L::LANES).zip(places) {
        *place = lane(wide, at);
    }
}

type Narrow<L, Q, V, Z> = State<<L as Real>::Scalar, Q, V, Z>;

/// [`gather`] for states.
#[inline(always)]
pub fn gather_states<L: Real, WideQ: Dense<L>, WideV: Dense<L>, WideZ: Dense<L>>(
    states: &[Narrow<L, impl Dense<L::Scalar>, impl Dense<L::Scalar>, impl Dense<L::Scalar>>],
) -> State<L, WideQ, WideV, WideZ> {
    State {
        t: L::from_lanes(|at| states[at.min(states.len() - 1)].t),
        q: gather(states.len(), |at| &states[at].q),
        qd: gather(states.len(), |at| &states[at].qd),
        z: gather(states.len(), |at| &states[at].z),
    }
}

/// [`scatter`] for states.
#[inline(always)]
pub fn scatter_states<'a, L: Real, Q: Dense<L::Scalar>, V: Dense<L::Scalar>, Z: Dense<L::Scalar>>(
    wide: &State<L, impl Dense<L>, impl Dense<L>, impl Dense<L>>,
    places: impl Iterator<Item = &'a mut Narrow<L, Q, V, Z>>,
) {
    for (at, place) in (0..L::LANES).zip(places) {
        *place = State { t: wide.t.lane(at), q: lane(&wide.q, at), qd: lane(&wide.qd, at), z: lane(&wide.z, at) };
    }
}

/// The vector or matrix in one lane.
#[inline(always)]
pub fn lane<L: Real, D: Dense<L::Scalar>>(wide: &impl Dense<L>, at: usize) -> D {
    let mut own = D::zeroed(wide.dimensions().0, wide.dimensions().1);
    for (entry, register) in own.flat_mut().iter_mut().zip(wide.flat()) {
        *entry = register.lane(at);
    }
    own
}

/// A generated model's params or constants, from those of one model for each lane.
#[inline(always)]
pub fn of_models<'a, L: Real, T: Real<Scalar = L::Scalar>, const N: usize>(
    array: impl Fn(usize) -> &'a [T; N],
) -> [L; N] {
    core::array::from_fn(|entry| L::from_lanes(|at| array(at)[entry].lane(0)))
}
