//! The dense linear algebra that the analyses share. nalgebra's iterations get a bound, so that none can hang.

use nalgebra::{DMatrix, DVector};

use super::Error;
use crate::Dense;

pub type Matrix = DMatrix<f64>;
pub type Vector = DVector<f64>;

const MOST_SWEEPS: usize = 20_000;
/// In a matrix whose rows and columns are alike in size, a singular value below this share of the largest is rounding.
const RANK: f64 = 1e-14;
/// Below this share, a singular value is too near to rounding for its digits to be trusted.
const FAINT: f64 = 1e-10;
/// The terms of the exponential's series, for a norm below 1.
const SERIES_TERMS: i32 = 18;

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

/// The power of two that is next to `factor` on the side of 1, or 1 if there is none. It scales without rounding.
pub fn power_of_two(factor: f64) -> f64 {
    if factor.is_normal() { libm::exp2(libm::trunc(libm::log2(factor))) } else { 1.0 }
}

/// The largest entry of each row.
pub fn row_sizes(matrix: &Matrix) -> Vector {
    Vector::from_fn(matrix.nrows(), |at, _| matrix.row(at).amax())
}

/// With zero for a size that is zero.
pub fn reciprocals(sizes: &Vector) -> Vector {
    sizes.map(|size| if size.is_normal() { 1.0 / size } else { 0.0 })
}

/// diag(rows) × matrix × diag(columns)
pub fn scaled(matrix: &Matrix, rows: &Vector, columns: &Vector) -> Matrix {
    matrix.map_with_location(|i, j, entry| rows[i] * entry * columns[j])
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

/// Solves by least squares with each row in its own size. It gives the shortest solution, unless the unknowns are so
/// unlike in size that only scaling them shows the rank.
pub fn equilibrated_inverse(matrix: &Matrix) -> Result<Matrix, Error> {
    let rows = reciprocals(&row_sizes(matrix));
    let matrix = scaled(matrix, &rows, &Vector::repeat(matrix.ncols(), 1.0));
    let columns = reciprocals(&row_sizes(&matrix.transpose()));
    let alike = scaled(&matrix, &rows.map(|_| 1.0), &columns);
    let plain_inverse = pseudo_inverse(&matrix, FAINT)?;
    let alike_inverse = pseudo_inverse(&alike, RANK)?;
    let rank = |matrix: &Matrix, inverse: &Matrix| libm::round(inverse.tr_dot(matrix));
    if rank(&matrix, &plain_inverse) >= rank(&alike, &alike_inverse) {
        Ok(scaled(&plain_inverse, &columns.map(|_| 1.0), &rows))
    } else {
        Ok(scaled(&alike_inverse, &columns, &rows))
    }
}

/// By scaling, a Taylor series and squaring. All is done on eᴬ − 1, where a slow state keeps its digits beside a fast one.
pub fn exponential(a: &Matrix) -> Matrix {
    let halvings = libm::log2(a.abs().sum()).clamp(0.0, f64::from(f64::MAX_EXP)) as i32 + 1;
    let small = a * libm::exp2(-f64::from(halvings));
    let series = (1..=SERIES_TERMS).rev().fold(a * 0.0, |tail, order| (&small + &small * tail) / f64::from(order));
    (0..halvings).fold(series, |growth, _| &growth * &growth + growth * 2.0) + Matrix::identity(a.nrows(), a.nrows())
}
