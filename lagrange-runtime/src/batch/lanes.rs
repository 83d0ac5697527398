//! Moves vectors and states into the lanes of registers, and out again.

use crate::{Dense, Real, State};

/// Fills a vector of registers from `count` vectors. The lanes past them repeat the last.
#[inline(always)]
pub fn gather<'a, L: Real, D: Dense<L::Scalar>>(
    wide: &mut impl Dense<L>,
    count: usize,
    vector: impl Fn(usize) -> &'a D,
) {
    // A full register needs no test on each lane's index.
    if count >= L::LANES {
        transpose(wide.flat_mut(), vector);
    } else {
        transpose(wide.flat_mut(), |at| vector(at.min(count - 1)));
    }
}

#[inline(always)]
fn transpose<'a, L: Real, D: Dense<L::Scalar>>(registers: &mut [L], vector: impl Fn(usize) -> &'a D) {
    let (pairs, rest) = registers.as_chunks_mut();
    for (entry, pair) in pairs.iter_mut().enumerate() {
        *pair = L::from_pairs(
            #[inline(always)]
            |at| vector(at).flat().as_chunks().0[entry],
        );
    }
    if let [last] = rest {
        *last = L::from_lanes(
            #[inline(always)]
            |at| vector(at).flat()[2 * pairs.len()],
        );
    }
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
pub fn gather_states<L: Real>(
    wide: &mut State<L, impl Dense<L>, impl Dense<L>, impl Dense<L>>,
    states: &[Narrow<L, impl Dense<L::Scalar>, impl Dense<L::Scalar>, impl Dense<L::Scalar>>],
) {
    wide.t = L::from_lanes(|at| states[at.min(states.len() - 1)].t);
    gather(&mut wide.q, states.len(), |at| &states[at].q);
    gather(&mut wide.qd, states.len(), |at| &states[at].qd);
    gather(&mut wide.z, states.len(), |at| &states[at].z);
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
