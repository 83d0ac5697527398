//! The dense linear algebra that the analyses share. nalgebra's iterations get a bound, so that none can hang.

use alloc::vec::Vec;

use nalgebra::{Complex, DMatrix, DVector, Schur};

use super::Error;
use crate::{Dense, Real};

pub type Matrix = DMatrix<f64>;
pub type Vector = DVector<f64>;

pub const MOST_SWEEPS: usize = 20_000;

pub fn matrix(rows: usize, columns: usize, entries: &impl Dense<f64>) -> Matrix {
    Matrix::from_column_slice(rows, columns, entries.flat())
}

/// A model's own vector with these entries.
pub fn stored<V: Dense<f64>>(entries: &[f64]) -> V {
    crate::model::dense::piece(entries, 0, entries.len())
}

pub fn finite(matrix: Matrix) -> Result<Matrix, Error> {
    if matrix.iter().all(|entry| entry.is_finite()) { Ok(matrix) } else { Err(Error::NotFinite) }
}

/// Singular values below `cutoff` times the largest count as zero.
pub fn pseudo_inverse(matrix: &Matrix, cutoff: f64) -> Result<Matrix, Error> {
    if matrix.iter().all(|&entry| entry == 0.0) {
        return Ok(matrix.transpose());
    }
    let svd = finite(matrix.clone())?.try_svd(true, true, 5.0 * f64::EPSILON, MOST_SWEEPS).ok_or(Error::NotFinite)?;
    let least = cutoff * svd.singular_values.max();
    svd.pseudo_inverse(least).map_err(Error::Unfit)
}

pub fn eigenvalues(a: &Matrix) -> Result<Vec<Complex<f64>>, Error> {
    let n = a.nrows();
    let mut balanced = finite(a.clone())?;
    balance(&mut balanced);
    // The QR iteration can cycle on a matrix with much structure. A reflection keeps the eigenvalues and removes that.
    let attempt = |attempt: usize| {
        let normal = Vector::from_fn(n, |i, _| ((i + 1) * attempt).pow(2) as f64 % 7.3);
        let mirror = Matrix::identity(n, n)
            - &normal * normal.transpose() * if attempt == 0 { 0.0 } else { 2.0 / normal.norm_squared() };
        let schur = Schur::try_new(&mirror * &balanced * &mirror, f64::EPSILON * (1 << (2 * attempt)) as f64, 100 * n)?;
        Some(block_eigenvalues(&schur.unpack().1))
            .filter(|values| values.iter().all(|value| value.re.is_finite() && value.im.is_finite()))
    };
    let mut values = if a.iter().all(|&entry| entry == 0.0) {
        Some(alloc::vec![Complex::default(); n])
    } else {
        (0..8).find_map(attempt)
    };
    values.iter_mut().for_each(|values| values.sort_by(|a, b| a.re.total_cmp(&b.re).then(a.im.total_cmp(&b.im))));
    values.ok_or(Error::NoConvergence(f64::NAN))
}

/// Scales states by powers of two until rows and columns are alike in size, which spares digits.
fn balance(a: &mut Matrix) {
    for at in (0..a.nrows()).cycle().take(4 * a.nrows()) {
        let ratio = a.row(at).abs().sum() / a.column(at).abs().sum();
        if ratio.is_normal() {
            let factor = libm::exp2(libm::round(libm::log2(ratio) / 2.0));
            a.column_mut(at).scale_mut(factor);
            a.row_mut(at).unscale_mut(factor);
        }
    }
}

/// Of a matrix that is triangular but for 2×2 blocks.
fn block_eigenvalues(t: &Matrix) -> Vec<Complex<f64>> {
    let mut values = Vec::new();
    while values.len() < t.nrows() {
        let (i, j) = (values.len(), values.len() + 1);
        if j == t.nrows() || t[(j, i)] == 0.0 {
            values.push(Complex::new(t[(i, i)], 0.0));
            continue;
        }
        let (mean, gap) = ((t[(i, i)] + t[(j, j)]) / 2.0, (t[(i, i)] - t[(j, j)]) / 2.0);
        let square = gap * gap + t[(i, j)] * t[(j, i)];
        let offset =
            if square < 0.0 { Complex::new(0.0, Real::sqrt(-square)) } else { Complex::new(Real::sqrt(square), 0.0) };
        values.extend([mean + offset, mean - offset]);
    }
    values
}

/// By scaling, a Taylor series and squaring.
pub fn exponential(a: &Matrix) -> Matrix {
    let halvings = libm::log2(a.abs().sum()).clamp(0.0, 1000.0) as i32 + 1;
    let (small, identity) = (a * libm::exp2(-f64::from(halvings)), Matrix::identity(a.nrows(), a.nrows()));
    let series = (1..=18).rev().fold(identity.clone(), |tail, order| &identity + &small * tail / f64::from(order));
    (0..halvings).fold(series, |power, _| &power * &power)
}
