//! Where a model is at one time.

use nalgebra::SVector;

use super::dense::{IntoVector, vector};
use crate::Real;

/// The time, the positions, the velocities and the first-order states.
///
/// ```
/// # use lagrange_runtime::State;
/// let state = State::new([1.0, 0.0], [0.0, 0.0]).at(0.5);
/// assert_eq!((state.q[0], state.t), (1.0, 0.5));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct State<T, Q, V, Z> {
    /// The time.
    pub t: T,
    /// The positions. A free body has seven: its origin, then its quaternion (x, y, z, w).
    pub q: Q,
    /// The velocities. A free body has six: linear, then angular, both in its own axes.
    pub qd: V,
    /// The first-order states.
    pub z: Z,
}

impl<T: Real, Q, V> State<T, Q, V, SVector<T, 0>> {
    /// At time zero, from arrays or vectors.
    #[inline]
    pub fn new(q: impl IntoVector<T, Vector = Q>, qd: impl IntoVector<T, Vector = V>) -> Self {
        Self { t: T::lit(0.0), q: q.into_vector(), qd: qd.into_vector(), z: vector([]) }
    }
}

impl<T, Q, V, Z> State<T, Q, V, Z> {
    /// The same at the time `t`.
    #[inline]
    #[must_use]
    pub fn at(self, t: T) -> Self {
        Self { t, ..self }
    }

    /// The same with first-order states, which a model with `states` needs.
    #[inline]
    pub fn with_z<A: IntoVector<T>>(self, z: A) -> State<T, Q, V, A::Vector> {
        State { t: self.t, q: self.q, qd: self.qd, z: z.into_vector() }
    }
}
