//! Which rows of the constraints are redundant, and which coordinates they leave free.
//!
//! Each row counts by its own size. The coordinates are compared as they are written, and also by their
//! masses, which is what tells that a lever of a picometre is no small thing beside an atom's position.

use alloc::vec::Vec;

use super::algebra::{Matrix, Vector, matrix, reciprocals};
use crate::solve::RowSizes;
use crate::{Dense, Dynamics, Real, StateOf};

/// A row or a coordinate that keeps less than this of its length beside others depends on them.
const DEPENDENT: f64 = 1e-9;
/// The same for a state that is only near the constraints.
const NEARLY_DEPENDENT: f64 = 1e-7;

/// √Wᵢᵢ, which makes the coordinates comparable. One that has no mass counts like the heaviest.
pub fn mass_units(mass: &Matrix) -> Vector {
    let units = mass.diagonal().map(|mass| Real::sqrt(mass.abs()));
    let largest = Some(units.amax()).filter(|unit| unit.is_normal()).unwrap_or(1.0);
    units.map(|unit| if unit.is_normal() { unit } else { largest })
}

/// A, with the rows at zero that are all rounding, or that tie no velocity.
pub fn significant_rows<M: Dynamics<T = f64>>(model: &M, state: &StateOf<M>) -> Matrix {
    let constraints = model.constraints(state);
    let mut rows = matrix(model.layout().holonomic.len(), model.layout().velocities, &constraints.jacobian);
    for (mut row, &size) in rows.row_iter_mut().zip(RowSizes::new(model, &constraints).own.flat()) {
        row *= f64::from(size != 0.0);
    }
    model.layout().driven.iter().for_each(|&row| rows.row_mut(row).fill(0.0));
    rows
}

/// The space that some rows span.
struct Span {
    /// Of the rows, those that are no combination of earlier ones.
    kept: Vec<usize>,
    /// Orthonormal columns.
    basis: Matrix,
}

impl Span {
    /// By Gram–Schmidt, with each coordinate measured in 1 / `units`.
    fn within(rows: &Matrix, units: &Vector, tolerance: f64) -> Self {
        let mut basis = Matrix::zeros(rows.ncols(), rows.nrows());
        let mut kept = Vec::new();
        for (at, row) in rows.row_iter().enumerate().filter(|(_, row)| row.amax() > 0.0) {
            let mut rest = (row.transpose() / row.amax()).component_mul(&reciprocals(units)).normalize();
            // A second pass restores the orthogonality that rounding costs the first.
            for _ in 0..2 {
                let known = basis.columns(0, kept.len());
                rest -= known * known.tr_mul(&rest);
            }
            if rest.norm() > tolerance {
                basis.set_column(kept.len(), &rest.normalize());
                kept.push(at);
            }
        }
        Self { basis: basis.columns(0, kept.len()).into_owned(), kept }
    }

    /// As the coordinates are written, then by their masses; less the one that sees fewer rows, if one does.
    fn views(rows: &Matrix, units: &Vector, tolerance: f64) -> Vec<Self> {
        let mut views = Vec::from([&units.map(|_| 1.0), units].map(|units| Self::within(rows, units, tolerance)));
        let rank = views[0].kept.len().max(views[1].kept.len());
        views.retain(|view| view.kept.len() == rank);
        views
    }

    /// The coordinates that stay free: `named` first, as far as they can, then those that the rows tie least.
    fn free(&self, named: &[usize]) -> Vec<usize> {
        let n = self.basis.nrows();
        // Column j of this projector is what is left of a change of j, once the rows are kept.
        let mut left = Matrix::identity(n, n) - &self.basis * self.basis.transpose();
        let mut chosen = Vec::new();
        let mut named = named.iter().copied();
        while chosen.len() + self.kept.len() < n {
            let largest = left.diagonal().max();
            let at = named.next().or((0..n).find(|&at| left[(at, at)] > 0.5 * largest)).unwrap_or(0);
            if left[(at, at)] > DEPENDENT {
                let column = left.column(at).into_owned();
                left.ger(-1.0 / column[at], &column, &column, 1.0);
                chosen.push(at);
            }
        }
        chosen
    }
}

/// A choice of independent coordinates.
pub struct Freedoms {
    pub free: Vec<usize>,
    /// As many rows as there are other coordinates, which give those.
    pub rows: Vec<usize>,
}

impl Freedoms {
    pub fn new(rows: &Matrix, units: &Vector, named: &[usize]) -> Self {
        let choices = Span::views(rows, units, DEPENDENT).into_iter();
        let choices = choices.map(|span| Self { free: span.free(named), rows: span.kept });
        let refused = |choice: &Self| named.iter().filter(|at| !choice.free.contains(at)).count();
        choices.min_by_key(refused).expect("one view has the highest rank")
    }
}

/// The rows of the constraints that follow from earlier ones at this state.
pub fn redundant_rows<M: Dynamics<T = f64>>(model: &M, state: &StateOf<M>) -> Vec<usize> {
    let n = model.layout().velocities;
    let rows = significant_rows(model, state);
    let views = Span::views(&rows, &mass_units(&matrix(n, n, &model.get_W(state))), NEARLY_DEPENDENT);
    (0..rows.nrows()).filter(|row| !views[0].kept.contains(row)).collect()
}
