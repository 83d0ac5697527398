//! The bound that gives generic code nalgebra's arithmetic.

use nalgebra::{SMatrix, SVector};

use super::dynamics::Dynamics;

/// A generated model in `f64` with `N` velocities, `NU` inputs and `NQ` positions. Its vectors and W are known as
/// nalgebra's, so code that is generic over this can add, index and factor them. Every such model implements it.
///
/// ```
/// # use lagrange_runtime::{Shaped, StateOf, SVector};
/// /// The accelerations that a spring to `goal` would give.
/// fn pull<const N: usize, M: Shaped<N>>(model: &M, state: &StateOf<M>, goal: SVector<f64, N>) -> Option<f64> {
///     Some(model.get_W(state).cholesky()?.solve(&(goal - state.q)).norm())
/// }
/// ```
pub trait Shaped<const N: usize, const NU: usize = N, const NQ: usize = N>:
    Dynamics<T = f64, Q = SVector<f64, NQ>, V = SVector<f64, N>, U = SVector<f64, NU>, W = SMatrix<f64, N, N>>
{
}

impl<M, const N: usize, const NU: usize, const NQ: usize> Shaped<N, NU, NQ> for M where
    M: Dynamics<T = f64, Q = SVector<f64, NQ>, V = SVector<f64, N>, U = SVector<f64, NU>, W = SMatrix<f64, N, N>>
{
}
