//! The params that are nearest to the file's, among those that meet a log and are physically possible.
//!
//! Each link and each coefficient has a Gaussian prior about the file's values, whose width is fitted too (MacKay's
//! automatic relevance determination). So a change goes to the few that explain it, as a payload to the last link,
//! and the others stay exactly as they were.

use alloc::vec::Vec;
use core::ops::Range;

use super::bodies::Group;
use crate::Real;
use crate::analysis::Error;
use crate::analysis::algebra::{Matrix, Vector};

const ROUNDS: usize = 60;
/// The widths of a prior, in the group's own sizes. At the narrowest, the group stays as it is.
const NARROWEST: f64 = 1e-4;
const WIDEST: f64 = 30.0;
/// The least eigenvalue of a cone that is changed, so that the rounding of other programs leaves it possible; and that
/// of the barrier's start.
const MARGIN: f64 = 1e-6;
const INSIDE: f64 = 1e-4;
/// A cone of the file with an eigenvalue this far below zero is possible but for rounding.
const ROUNDING: f64 = -1e-12;
/// The barrier's weight falls by this factor to this last one, in units of the noise's variance.
const FALL: f64 = 0.2;
const LAST_WEIGHT: f64 = 1e-8;
const MOST_NEWTON_STEPS: usize = 40;
/// Newton's decrement at which a weight's own optimum counts as reached.
const CENTRED: f64 = 0.1;

/// |`triangle` × change − `target`|² in units of the noise, for a change of all groups' coordinates from `file`.
pub struct Problem<'a> {
    pub groups: &'a [Group],
    pub file: Vector,
    pub triangle: Matrix,
    pub target: Vector,
}

/// Where each group's coordinates stand among all.
pub fn spans(groups: &[Group]) -> impl Iterator<Item = (&Group, Range<usize>)> {
    groups.iter().scan(0, |next, group| {
        let start = core::mem::replace(next, *next + group.params.places().len());
        Some((group, start..*next))
    })
}

/// The solution of a least squares problem of full rank, and the inverse of its triangular factor.
fn least_squares(matrix: Matrix, mut target: Vector) -> Result<(Vector, Matrix), Error> {
    let count = matrix.ncols();
    let qr = matrix.qr();
    qr.q_tr_mul(&mut target);
    let inverse = qr.r().solve_upper_triangular(&Matrix::identity(count, count)).ok_or(Error::NotFinite)?;
    Ok((&inverse * target.rows(0, count), inverse))
}

fn stacked(upper: &Matrix, lower: &Matrix) -> Matrix {
    let mut both = upper.clone().resize_vertically(upper.nrows() + lower.nrows(), 0.0);
    both.rows_mut(upper.nrows(), lower.nrows()).copy_from(lower);
    both
}

impl Problem<'_> {
    /// The change of the coordinates.
    pub fn solve(&self) -> Result<Vector, Error> {
        let widths = self.widths()?;
        let mut change = self.with_prior(&widths)?.0.component_mul(&widths);
        let changed = Vec::from_iter(spans(self.groups).filter(|(_, span)| widths[span.start] > 0.0));
        let is_inside = |(group, span): &(&Group, Range<usize>)| {
            group.cone(&(&self.file + &change).rows_range(span.clone()).into()).symmetric_eigenvalues().min() > MARGIN
        };
        if !changed.iter().all(is_inside) {
            change = self.within_cones(&changed, &widths)?;
        }
        Ok(change)
    }

    fn is_possible(&self, group: &Group, span: Range<usize>) -> bool {
        group.cone(&self.file.rows_range(span).into()).symmetric_eigenvalues().min() > ROUNDING
    }

    /// The data's rows and then the prior's, for a change in units of the widths.
    fn rows(&self, widths: &Vector) -> (Matrix, Vector) {
        let count = widths.len();
        let matrix = stacked(&(&self.triangle * Matrix::from_diagonal(widths)), &Matrix::identity(count, count));
        let target = self.target.clone().resize_vertically(matrix.nrows(), 0.0);
        (matrix, target)
    }

    fn with_prior(&self, widths: &Vector) -> Result<(Vector, Matrix), Error> {
        let (matrix, target) = self.rows(widths);
        least_squares(matrix, target)
    }

    /// One for each coordinate, alike within a group. A group's next width² is its change² for each entry that the log determines.
    fn widths(&self) -> Result<Vector, Error> {
        let mut widths = Vector::repeat(self.file.len(), 1.0);
        for _ in 0..ROUNDS {
            let (change, inverse) = self.with_prior(&widths)?;
            for (group, span) in spans(self.groups) {
                let determined = span.len() as f64 - inverse.rows_range(span.clone()).norm_squared();
                let width = widths[span.start] * change.rows_range(span.clone()).norm() / Real::sqrt(determined);
                let width = if width > NARROWEST && determined > NARROWEST { width.min(WIDEST) } else { 0.0 };
                let least = if self.is_possible(group, span.clone()) { 0.0 } else { 1.0 };
                widths.rows_range_mut(span).fill(width.max(least));
            }
        }
        Ok(widths)
    }

    /// By Newton's method with the barrier −ln det(cone − margin). That is self-concordant, so a step that is damped by
    /// its decrement stays inside.
    fn within_cones(&self, changed: &[(&Group, Range<usize>)], widths: &Vector) -> Result<Vector, Error> {
        let (matrix, target) = self.rows(widths);
        let mut change = Vector::zeros(widths.len());
        for (group, span) in changed {
            let file = self.file.rows_range(span.clone()).into();
            change
                .rows_range_mut(span.clone())
                .copy_from(&((group.possible(&file, INSIDE) - file) / widths[span.start]));
        }
        let mut weight = (&matrix * &change - &target).norm_squared().max(1.0);
        while weight > LAST_WEIGHT {
            weight *= FALL;
            let scale = 1.0 / Real::sqrt(weight);
            for _ in 0..MOST_NEWTON_STEPS {
                let mut rows = &matrix * scale;
                let mut wanted = Vec::from_iter(((&target - &matrix * &change) * scale).iter().copied());
                let x = &self.file + change.component_mul(widths);
                for (group, span) in changed {
                    let (own, identity) = barrier(group, &x.rows_range(span.clone()).into())?;
                    let mut placed = Matrix::zeros(own.nrows(), widths.len());
                    placed.columns_range_mut(span.clone()).copy_from(&(own * widths[span.start]));
                    rows = stacked(&rows, &placed);
                    wanted.extend(&identity);
                }
                let step = least_squares(rows.clone(), wanted.into())?.0;
                let decrement = (rows * &step).norm();
                change += step / (1.0 + decrement);
                if decrement < CENTRED {
                    break;
                }
            }
        }
        Ok(change.component_mul(widths))
    }
}

/// B and b such that the barrier changes by ½ |B step − b|², to second order and but for a constant. With the cone
/// L Lᵀ, each column of B is L⁻¹ (the cone of a unit step) L⁻ᵀ, and b is the identity.
fn barrier(group: &Group, x: &Vector) -> Result<(Matrix, Matrix), Error> {
    let cone = group.cone(x);
    let identity = Matrix::identity(cone.nrows(), cone.nrows());
    let factor = (cone - &identity * MARGIN).cholesky().ok_or(Error::NotFinite)?.l();
    let inverse = factor.solve_lower_triangular(&identity).ok_or(Error::NotFinite)?;
    let column = |at: usize| {
        let unit = Vector::from_fn(x.len(), |row, _| f64::from(u8::from(row == at)));
        Vector::from_column_slice((&inverse * group.cone(&unit) * inverse.transpose()).as_slice())
    };
    Ok((Matrix::from_columns(&Vec::from_iter((0..x.len()).map(column))), identity))
}
