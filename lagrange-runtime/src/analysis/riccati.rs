//! Linear-quadratic regulators.
//!
//! The states are scaled until their units do not matter. A direct method gives a gain that stabilises,
//! and Newton's method on the Riccati equation (Kleinman, Hewer) then runs until gain and poles stand still.

use nalgebra::DMatrix;

use super::Error;
use super::algebra::{Matrix, Vector, finite, power_of_two};
use super::eigen::{balanced_size, eigenvalues, magnitude};
use crate::Real;

const MOST_ITERATIONS: usize = 100;
/// A relative change at which an iteration has converged, and one that it may stall at.
const CONVERGED: f64 = 1e-13;
const STALLED: f64 = 1e-6;
/// The sign iteration is scaled until its relative change is below this.
const NEAR: f64 = 1e-2;
/// A pole must decay faster than this share of the closed loop's size, or it is rounding.
const MARGIN: f64 = 1e-13;
/// A pole that the last step moved by more than this share of its decay is on its way to having none.
const DRIFT: f64 = 0.1;
/// The share of its largest entry by which a weight may miss being symmetric, or semidefinite.
const ROUNDING: f64 = 1e-12;

/// The gain K of u = −K x that minimises ∫ xᵀ Q x + uᵀ R u for ẋ = A x + B u.
///
/// # Errors
///
/// If the shapes or weights are wrong, or the system cannot be stabilised.
pub fn lqr(a: &DMatrix<f64>, b: &DMatrix<f64>, q: &DMatrix<f64>, r: &DMatrix<f64>) -> Result<DMatrix<f64>, Error> {
    Regulator::new(Time::Continuous, a, b, q, r)?.gain()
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
    Regulator::new(Time::Sampled, a, b, q, r)?.gain()
}

#[derive(Clone, Copy, PartialEq)]
enum Time {
    Continuous,
    Sampled,
}

/// The problem for x = D x̃, with `units` as D.
struct Regulator {
    time: Time,
    a: Matrix,
    b: Matrix,
    q: Matrix,
    r: Matrix,
    /// B R⁻¹ Bᵀ
    g: Matrix,
    units: Vector,
}

fn is_symmetric(matrix: &Matrix) -> bool {
    (matrix - matrix.transpose()).amax() <= ROUNDING * matrix.amax()
}

fn symmetrised(matrix: &Matrix) -> Matrix {
    (matrix + matrix.transpose()) / 2.0
}

fn relative_change(old: &Matrix, new: &Matrix) -> f64 {
    (new - old).amax() / new.amax().max(f64::MIN_POSITIVE)
}

fn has_settled(change: f64, last_change: f64) -> bool {
    change < CONVERGED || (change >= last_change && change < STALLED)
}

impl Regulator {
    fn new(time: Time, a: &Matrix, b: &Matrix, q: &Matrix, r: &Matrix) -> Result<Self, Error> {
        let (n, m) = b.shape();
        if a.shape() != (n, n) || q.shape() != (n, n) || r.shape() != (m, m) {
            return Err(Error::Unfit("A and Q must have a row and a column for each state, and R for each input"));
        }
        if n == 0 || m == 0 {
            return Err(Error::Unfit("a regulator needs a state and an input"));
        }
        let [a, b, q, r] = [a, b, q, r].map(|matrix| finite(matrix.clone()));
        let a = a?;
        let b = b?;
        let q = q?;
        let r = r?;
        let factor = r.clone().cholesky().filter(|_| is_symmetric(&r));
        let factor = factor.ok_or(Error::Unfit("R must be symmetric, and every input's weight positive"))?;
        let g = finite(&b * factor.solve(&b.transpose()))?;
        let mut regulator = Self { time, a, b, q, r, g, units: Vector::repeat(n, 1.0) };
        regulator.balance();
        let q = &regulator.q;
        let lifted = q + Matrix::identity(n, n) * (ROUNDING * q.amax() + f64::MIN_POSITIVE);
        if !is_symmetric(q) || lifted.cholesky().is_none() {
            return Err(Error::Unfit("Q must be symmetric, and no state's weight may be negative"));
        }
        Ok(regulator)
    }

    /// Balances the Hamiltonian matrix by scales that keep its form (Benner).
    fn balance(&mut self) {
        for _ in 0..MOST_ITERATIONS {
            let before = self.units.clone();
            for at in 0..self.units.len() {
                let own = core::mem::take(&mut self.a[(at, at)]);
                let growing = self.a.column(at).abs().sum() + self.q.column(at).abs().sum();
                let shrinking = self.a.row(at).abs().sum() + self.g.column(at).abs().sum();
                // A state that nothing sees, or nothing reaches, is measured by its own rate.
                let rate = (own - f64::from(self.time == Time::Sampled)).abs();
                // The diagonals of Q and G change by the factor's square.
                let factor = power_of_two(Real::sqrt(Real::sqrt((shrinking + rate) / (growing + rate))));
                self.a.column_mut(at).scale_mut(factor);
                self.a.row_mut(at).unscale_mut(factor);
                self.a[(at, at)] = own;
                self.b.row_mut(at).unscale_mut(factor);
                self.q.column_mut(at).scale_mut(factor);
                self.q.row_mut(at).scale_mut(factor);
                self.g.column_mut(at).unscale_mut(factor);
                self.g.row_mut(at).unscale_mut(factor);
                self.units[at] *= factor;
            }
            if self.units == before {
                break;
            }
        }
    }

    fn gain(&self) -> Result<Matrix, Error> {
        let mut gain = self.direct_start().and_then(|(p, gain)| self.refine(p, gain));
        // Any weights that see every state give a gain to start from, and the mildest are the easiest.
        if gain.is_none() {
            gain = self.mild_start().and_then(|gain| self.refine(&self.q * 0.0, gain));
        }
        gain.map(|gain| self.unscaled(gain)).ok_or(Error::NotStabilisable)
    }

    /// The gain on x, from that on x̃.
    fn unscaled(&self, mut gain: Matrix) -> Matrix {
        gain.column_iter_mut().zip(&self.units).for_each(|(mut column, &unit)| column /= unit);
        gain
    }

    fn direct_start(&self) -> Option<(Matrix, Matrix)> {
        let p = match self.time {
            Time::Continuous => by_sign_function(&self.a, &self.g, &self.q)?,
            Time::Sampled => by_doubling(&self.a, &self.g, &self.q)?,
        };
        let gain = self.gain_of(&p)?;
        Some((p, gain))
    }

    fn mild_start(&self) -> Option<Matrix> {
        let n = self.a.nrows();
        let mut mild = Self::new(self.time, &self.a, &self.b, &Matrix::zeros(n, n), &self.r).ok()?;
        let rate = Some(mild.a.amax()).filter(|&rate| rate > 0.0).unwrap_or(1.0);
        mild.q = Matrix::identity(n, n) * (rate * rate / mild.g.amax());
        Some(mild.unscaled(mild.direct_start()?.1))
    }

    /// H and S of the cost uᵀ H u + 2 uᵀ S x that an input adds, where P gives the cost to go.
    fn input_cost(&self, p: &Matrix) -> (Matrix, Matrix) {
        let pushed = self.b.tr_mul(p);
        match self.time {
            Time::Continuous => (self.r.clone(), pushed),
            Time::Sampled => (&self.r + &pushed * &self.b, pushed * &self.a),
        }
    }

    fn gain_of(&self, p: &Matrix) -> Option<Matrix> {
        let (h, s) = self.input_cost(p);
        finite(h.lu().solve(&s)?).ok()
    }

    /// What is left of the equation for the cost of a gain. P B is formed first, since cheap control makes it cancel.
    fn residual(&self, p: &Matrix, gain: &Matrix) -> Matrix {
        let drift = match self.time {
            Time::Continuous => p * &self.a * 2.0,
            Time::Sampled => {
                let identity = Matrix::identity(p.nrows(), p.nrows());
                (&self.a + &identity).transpose() * p * (&self.a - identity)
            }
        };
        let (h, s) = self.input_cost(p);
        symmetrised(&(&self.q + drift + gain.tr_mul(&(h * gain - s * 2.0))))
    }

    /// The rate at which the slowest pole decays, if that is more than rounding.
    fn decay(&self, gain: &Matrix) -> Option<f64> {
        let closed = &self.a - &self.b * gain;
        let decays = eigenvalues(&closed).ok()?.into_iter().map(|pole| match self.time {
            Time::Continuous => -pole.re,
            Time::Sampled => 1.0 - magnitude(&pole),
        });
        Some(decays.fold(f64::INFINITY, f64::min)).filter(|&decay| decay > MARGIN * balanced_size(&closed))
    }

    fn refine(&self, mut p: Matrix, mut gain: Matrix) -> Option<Matrix> {
        let mut last_change = f64::INFINITY;
        for _ in 0..MOST_ITERATIONS {
            let closed = &self.a - &self.b * &gain;
            let residual = self.residual(&p, &gain);
            p += match self.time {
                Time::Continuous => lyapunov(closed, residual)?,
                Time::Sampled => by_doubling(&closed, &(&self.g * 0.0), &residual)?,
            };
            let next = self.gain_of(&p)?;
            let change = relative_change(&gain, &next);
            if has_settled(change, last_change) {
                let decay = self.decay(&next)?;
                if (self.decay(&gain)? - decay).abs() <= DRIFT * decay {
                    return Some(next);
                }
            }
            gain = next;
            last_change = change;
        }
        None
    }
}

/// The sign of a matrix, by Roberts' iteration Z ← (c Z + Z⁻¹ / c) / 2. `follow` gets Z⁻¹ and c of each step.
fn sign(mut z: Matrix, mut follow: impl FnMut(&Matrix, f64)) -> Option<Matrix> {
    let mut change = f64::INFINITY;
    for _ in 0..MOST_ITERATIONS {
        let inverse = finite(z.clone().lu().try_inverse()?).ok()?;
        let scale = if change > NEAR { Real::sqrt(inverse.norm() / z.norm()) } else { 1.0 };
        follow(&inverse, scale);
        let next = (&z * scale + inverse / scale) / 2.0;
        let last_change = core::mem::replace(&mut change, relative_change(&z, &next));
        z = next;
        if has_settled(change, last_change) {
            return Some(z);
        }
    }
    None
}

/// X of Aᵀ X + X A + Q = 0, if A is stable.
fn lyapunov(a: Matrix, mut q: Matrix) -> Option<Matrix> {
    let n = a.nrows() as f64;
    let sign = sign(a, |inverse, scale| q = (&q * scale + inverse.transpose() * &q * inverse / scale) / 2.0)?;
    // Each eigenvalue adds its sign to the trace.
    (sign.trace() < 1.0 - n).then(|| symmetrised(&q) / 2.0)
}

/// P spans the stable subspace of the Hamiltonian matrix, on which that matrix's sign is −1.
fn by_sign_function(a: &Matrix, g: &Matrix, q: &Matrix) -> Option<Matrix> {
    let n = a.nrows();
    let hamiltonian = Matrix::from_fn(2 * n, 2 * n, |i, j| match (i.checked_sub(n), j.checked_sub(n)) {
        (None, None) => a[(i, j)],
        (None, Some(j)) => -g[(i, j)],
        (Some(i), None) => -q[(i, j)],
        (Some(i), Some(j)) => -a[(j, i)],
    });
    let unstable = sign(hamiltonian, |_, _| ())? + Matrix::identity(2 * n, 2 * n);
    let factor = unstable.columns(n, n).into_owned().qr();
    let p = -factor.r().solve_upper_triangular(&(factor.q().transpose() * unstable.columns(0, n)))?;
    finite(symmetrised(&p)).ok()
}

/// Each pass doubles the horizon (Anderson).
fn by_doubling(a: &Matrix, g: &Matrix, q: &Matrix) -> Option<Matrix> {
    let mut a = a.clone();
    let mut g = g.clone();
    let mut p = q.clone();
    for _ in 0..MOST_ITERATIONS {
        let factor = (Matrix::identity(a.nrows(), a.nrows()) + &g * &p).lu();
        let carried = factor.solve(&a)?;
        let more = finite(a.transpose() * &p * &carried).ok()?;
        g += &a * factor.solve(&g)? * a.transpose();
        a *= carried;
        p += symmetrised(&more);
        if more.amax() <= f64::EPSILON * p.amax() && a.amax() < 1.0 {
            return Some(p);
        }
    }
    None
}
