//! Linear-quadratic regulators. Each gain is checked against its Riccati equation and for stability.

use nalgebra::DMatrix;

use super::Error;
use super::algebra::{Matrix, eigenvalues, finite};
use crate::Real;

const MOST_ITERATIONS: usize = 100;
/// What may be left of the Riccati equation, beside its largest term.
const RESIDUAL: f64 = 1e-7;

/// R⁻¹ Bᵀ, once the arguments are found sound.
fn weighted_inputs(a: &Matrix, b: &Matrix, q: &Matrix, r: &Matrix) -> Result<Matrix, Error> {
    let (n, m) = b.shape();
    if a.shape() != (n, n) || q.shape() != (n, n) || r.shape() != (m, m) {
        return Err(Error::Unfit("A and Q must have a row and a column for each state, and R for each input"));
    }
    if n == 0 || m == 0 {
        return Err(Error::Unfit("a regulator needs a state and an input"));
    }
    [a, b, q, r].into_iter().try_for_each(|matrix| finite(matrix.clone()).map(drop))?;
    let is_symmetric = |matrix: &Matrix| (matrix - matrix.transpose()).amax() <= 1e-12 * matrix.amax();
    if !is_symmetric(q) || (q + Matrix::identity(n, n) * (1e-12 * q.amax() + f64::MIN_POSITIVE)).cholesky().is_none() {
        return Err(Error::Unfit("Q must be symmetric, and no state's weight may be negative"));
    }
    let factor = r.clone().cholesky().filter(|_| is_symmetric(r));
    Ok(factor.ok_or(Error::Unfit("R must be symmetric, and every input's weight positive"))?.solve(&b.transpose()))
}

/// The gain K of u = −K x that minimises ∫ xᵀ Q x + uᵀ R u for ẋ = A x + B u.
///
/// # Errors
///
/// If the shapes or weights are wrong, or the system cannot be stabilised.
pub fn lqr(a: &DMatrix<f64>, b: &DMatrix<f64>, q: &DMatrix<f64>, r: &DMatrix<f64>) -> Result<DMatrix<f64>, Error> {
    let weighted = weighted_inputs(a, b, q, r)?;
    let g = b * &weighted;
    let residual = |p: &Matrix| a.transpose() * p + p * a - p * &g * p + q;
    // The error of a solution obeys a Riccati equation too, so solving that refines it.
    let mut p = by_sign_function(a, &g, q).ok_or(Error::NotStabilisable)?;
    p += by_sign_function(&(a - &g * &p), &g, &residual(&p)).ok_or(Error::NotStabilisable)?;
    let closed = a - &g * &p;
    let is_solved = residual(&p).amax() <= RESIDUAL * (q.amax() + (&p * a).amax() + (&p * &g * &p).amax());
    let is_stable = is_solved && eigenvalues(&closed)?.iter().all(|value| value.re < -1e-12 * closed.amax());
    if is_stable { Ok(weighted * p) } else { Err(Error::NotStabilisable) }
}

/// P spans the stable subspace of the Hamiltonian matrix, on which that matrix's sign is −1 (Roberts).
fn by_sign_function(a: &Matrix, g: &Matrix, q: &Matrix) -> Option<Matrix> {
    let n = a.nrows();
    let mut sign = Matrix::from_fn(2 * n, 2 * n, |i, j| match (i.checked_sub(n), j.checked_sub(n)) {
        (None, None) => a[(i, j)],
        (None, Some(j)) => -g[(i, j)],
        (Some(i), None) => -q[(i, j)],
        (Some(i), Some(j)) => -a[(j, i)],
    });
    let mut change = f64::INFINITY;
    for _ in 0..MOST_ITERATIONS {
        let inverse = sign.clone().lu().try_inverse()?;
        let scale = if change > 1e-2 { Real::sqrt(inverse.norm() / sign.norm()) } else { 1.0 };
        let next = (&sign * scale + inverse / scale) / 2.0;
        let last = core::mem::replace(&mut change, (&next - &sign).amax() / next.amax());
        sign = next;
        if change < 1e-14 || (change >= last && change < 1e-6) {
            break;
        }
    }
    sign += Matrix::identity(2 * n, 2 * n);
    let factor = sign.columns(n, n).into_owned().qr();
    let p = finite(-factor.r().solve_upper_triangular(&(factor.q().transpose() * sign.columns(0, n)))?).ok()?;
    Some((&p + p.transpose()) / 2.0)
}

/// The gain K of u = −K x that minimises Σ xᵀ Q x + uᵀ R u for x' = A x + B u.
///
/// # Errors
///
/// If the shapes or weights are wrong, or the system cannot be stabilised.
pub fn discrete_lqr(
    a: &DMatrix<f64>,
    b: &DMatrix<f64>,
    q: &DMatrix<f64>,
    r: &DMatrix<f64>,
) -> Result<DMatrix<f64>, Error> {
    let g = b * weighted_inputs(a, b, q, r)?;
    // Doubling finds the least solution, which stabilises only what the cost sees. A cost on
    // everything, far below the accuracy of the result, takes in the growing modes that it does not see.
    let everything = q + Matrix::identity(q.nrows(), q.nrows()) * 1e-12 * (q.amax() + r.amax());
    let attempt = |start: &Matrix| {
        let p = by_doubling(a, &g, start)?;
        let gain = (r + b.transpose() * &p * b).lu().solve(&(b.transpose() * &p * a))?;
        let closed = a - b * &gain;
        let is_solved = (a.transpose() * &p * &closed + q - &p).amax() <= RESIDUAL * p.amax();
        let is_stable = eigenvalues(&closed).ok()?.iter().all(|value| value.norm_sqr() < 1.0 - 1e-12);
        let is_seen = start == q || eigenvalues(a).ok()?.iter().all(|value| (value.norm_sqr() - 1.0).abs() > 1e-6);
        (is_solved && is_stable && is_seen).then_some(gain)
    };
    attempt(q).or_else(|| attempt(&everything)).ok_or(Error::NotStabilisable)
}

/// Each pass doubles the horizon (Anderson).
fn by_doubling(a: &Matrix, g: &Matrix, q: &Matrix) -> Option<Matrix> {
    let (mut a, mut g, mut p) = (a.clone(), g.clone(), q.clone());
    for _ in 0..MOST_ITERATIONS {
        let factor = (Matrix::identity(a.nrows(), a.nrows()) + &g * &p).lu();
        let carried = factor.solve(&a)?;
        let more = finite(a.transpose() * &p * &carried).ok()?;
        g += &a * factor.solve(&g)? * a.transpose();
        (a, p) = (&a * carried, &p + (&more + more.transpose()) / 2.0);
        if more.amax() <= f64::EPSILON * p.amax() && a.amax() < 1.0 {
            return Some(p);
        }
    }
    None
}
