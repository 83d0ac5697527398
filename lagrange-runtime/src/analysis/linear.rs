//! The dynamics near one state, in independent coordinates.

use alloc::vec::Vec;

use nalgebra::{Complex, DMatrix, DVector};

use super::Error;
use super::algebra::{MOST_SWEEPS, Matrix, eigenvalues, exponential, finite, matrix, pseudo_inverse};
use crate::{Cause, Dense, Linearize, StateOf, assemble};

/// What is smaller than this beside the largest entry is rounding.
const NEGLIGIBLE: f64 = 1e-9;

/// δẋ = A δx + B δu, where δx holds the independent positions, then the independent velocities, then z.
///
/// Without constraints all are independent. A velocity constraint leaves more positions than velocities.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LinearModel {
    /// A
    pub a: DMatrix<f64>,
    /// B
    pub b: DMatrix<f64>,
    /// The mass matrix of the independent velocities.
    pub mass: DMatrix<f64>,
    /// For each entry of δx, its place in a whole change of state, as [`difference`](crate::Model::difference) gives one.
    pub states: Vec<usize>,
    /// The whole change of state that goes with each entry of δx.
    pub basis: DMatrix<f64>,
    freedoms: usize,
}

/// An oscillation of a [`LinearModel`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mode {
    /// The undamped natural frequency, in radians per second.
    pub frequency: f64,
    /// The fraction of critical damping; negative if the oscillation grows.
    pub damping: f64,
    /// The amplitude and phase of every coordinate, with the largest at 1.
    pub shape: DVector<Complex<f64>>,
}

/// The columns of `rows` that stay free: `named` first, as far as they can, then those that the rows tie least.
fn independent(rows: &Matrix, named: &[usize]) -> Vec<usize> {
    let n = rows.ncols();
    // Column j of this projector is what is left of a change of j, once the rows are kept.
    let mut left =
        Matrix::identity(n, n) - pseudo_inverse(rows, NEGLIGIBLE).unwrap_or(Matrix::zeros(n, rows.nrows())) * rows;
    let (mut chosen, mut named) = (Vec::new(), named.iter().copied());
    loop {
        let (wanted, largest) = (named.next(), left.diagonal().max());
        let at = wanted.or((0..n).find(|&at| left[(at, at)] > 0.5 * largest)).unwrap_or(0);
        if left[(at, at)] > NEGLIGIBLE {
            left -= left.column(at) * left.row(at) / left[(at, at)];
            chosen.push(at);
        } else if wanted.is_none() {
            return chosen;
        }
    }
}

/// Fills the rows of `changes` that are not `free`, so that `rows × changes + driven` is zero.
fn complete(changes: &mut Matrix, free: &[usize], rows: &Matrix, driven: &Matrix) -> Result<(), Error> {
    let tied: Vec<usize> = (0..rows.ncols()).filter(|at| !free.contains(at)).collect();
    let solved = -pseudo_inverse(&rows.select_columns(&tied), f64::EPSILON)? * (rows * &*changes + driven);
    tied.iter().zip(solved.row_iter()).for_each(|(&at, row)| changes.set_row(at, &row));
    Ok(())
}

impl LinearModel {
    /// Linearizes at a state that meets the constraints; it need not be an equilibrium. The coordinates
    /// in `named`, counted as in q̇, are taken as independent and come first; others follow as needed.
    ///
    /// # Errors
    ///
    /// If the state misses a constraint, the derivatives are not finite, or the constraints leave a
    /// named coordinate no freedom.
    pub fn new<M: Linearize<T = f64>>(model: &M, state: &StateOf<M>, u: &M::U, named: &[usize]) -> Result<Self, Error> {
        let layout = model.layout();
        let (n, m, size) = (layout.velocities, layout.holonomic.len(), layout.tangent());
        if named.iter().any(|&at| at >= n) {
            return Err(Error::Unfit("a named coordinate is out of range"));
        }
        if let Err(Cause::Constraint(row)) =
            assemble(model, state, &Dense::zeroed(layout.positions + n + layout.states, 1))
        {
            return Err(Error::Constraint(row));
        }
        let mut state = state.clone();
        crate::project(model, &mut state);
        let (linear, rows) = (model.linearize(&state, u), finite(matrix(m, n, &model.constraints(&state).jacobian))?);
        let holonomic = rows.select_rows(&(0..m).filter(|&row| layout.holonomic[row]).collect::<Vec<_>>());
        let velocities = independent(&rows, named);
        let positions = independent(&holonomic, &[named, &velocities].concat());
        if let Some(&at) = named.iter().find(|at| !positions.contains(at)) {
            return Err(Error::Dependent(at));
        }

        let states: Vec<usize> =
            positions.iter().copied().chain(velocities.iter().map(|at| n + at)).chain(2 * n..size).collect();
        let mut basis = Matrix::identity(size, size).select_columns(&states);
        let (mut moved, mut sped) = (basis.rows(0, n).into_owned(), basis.rows(n, n).into_owned());
        complete(&mut moved, &positions, &holonomic, &Matrix::zeros(holonomic.nrows(), states.len()))?;
        complete(&mut sped, &velocities, &rows, &(matrix(m, n, &linear.drates_dq) * &moved))?;
        basis.rows_mut(0, n).copy_from(&moved);
        basis.rows_mut(n, n).copy_from(&sped);

        let partial_velocities = sped.columns(positions.len(), velocities.len());
        Ok(Self {
            a: finite(matrix(size, size, &linear.A()).select_rows(&states) * &basis)?,
            b: finite(matrix(size, layout.inputs, &linear.B()).select_rows(&states))?,
            mass: partial_velocities.transpose() * matrix(n, n, &model.get_W(&state)) * partial_velocities,
            states,
            basis,
            freedoms: n,
        })
    }

    /// The part for some coordinates, their velocities and z alone, such as a bicycle's lean and steer.
    ///
    /// # Errors
    ///
    /// If what is left out acts on what is kept.
    pub fn only(&self, coordinates: &[usize]) -> Result<Self, Error> {
        let n = self.freedoms;
        let (kept, dropped): (Vec<usize>, Vec<usize>) = (0..self.states.len())
            .partition(|&at| self.states[at] >= 2 * n || coordinates.contains(&(self.states[at] % n)));
        let rows = self.a.select_rows(&kept);
        if rows.select_columns(&dropped).iter().any(|entry| entry.abs() > NEGLIGIBLE * self.a.amax()) {
            return Err(Error::Unfit("the coordinates that are left out act on those that are kept"));
        }
        let velocities = self.states.iter().filter(|&at| (n..2 * n).contains(at)).enumerate();
        let velocities: Vec<usize> =
            velocities.filter(|velocity| coordinates.contains(&(velocity.1 - n))).map(|velocity| velocity.0).collect();
        Ok(Self {
            a: rows.select_columns(&kept),
            b: self.b.select_rows(&kept),
            mass: self.mass.select_rows(&velocities).select_columns(&velocities),
            states: kept.iter().map(|&at| self.states[at]).collect(),
            basis: self.basis.select_columns(&kept),
            freedoms: n,
        })
    }

    /// δx of `state` from `reference`, which a gain multiplies.
    pub fn deviation<M: Linearize<T = f64>>(
        &self,
        model: &M,
        state: &StateOf<M>,
        reference: &StateOf<M>,
    ) -> DVector<f64> {
        DVector::from_column_slice(model.difference(state, reference).flat()).select_rows(&self.states)
    }

    /// The eigenvalues of A, by rising real part.
    ///
    /// # Errors
    ///
    /// If their iteration does not converge.
    pub fn eigenvalues(&self) -> Result<Vec<Complex<f64>>, Error> {
        eigenvalues(&self.a)
    }

    /// The oscillations, by rising frequency.
    ///
    /// # Errors
    ///
    /// If an iteration does not converge.
    pub fn modes(&self) -> Result<Vec<Mode>, Error> {
        let (size, mut values) = (self.states.len(), self.eigenvalues()?);
        let magnitude = |value: &Complex<f64>| libm::hypot(value.re, value.im);
        // Rounding splits a repeated zero by about its square root.
        let least = 1e-6 * values.iter().map(magnitude).fold(0.0, f64::max);
        values.retain(|value| value.im > least.max(1e-7));
        values.sort_by(|a, b| magnitude(a).total_cmp(&magnitude(b)));
        let mode = |(at, value): (usize, &Complex<f64>)| {
            let repeats =
                values[..at].iter().filter(|&earlier| magnitude(&(earlier - value)) < 1e-8 * magnitude(value)).count();
            let shifted = self.a.map(Complex::from) - DMatrix::from_diagonal_element(size, size, *value);
            let null_space = shifted
                .try_svd(false, true, 5.0 * f64::EPSILON, MOST_SWEEPS)
                .and_then(|svd| svd.v_t)
                .ok_or(Error::NotFinite)?;
            let shape =
                self.basis.rows(0, self.freedoms).map(Complex::from) * null_space.row(size - 1 - repeats).adjoint();
            let largest = shape
                .iter()
                .copied()
                .reduce(|best, entry| if magnitude(&entry) > 1.000001 * magnitude(&best) { entry } else { best });
            let scale = largest.filter(|largest| magnitude(largest) > 0.0).unwrap_or(1.0.into());
            Ok(Mode { frequency: magnitude(value), damping: -value.re / magnitude(value), shape: shape / scale })
        };
        values.iter().enumerate().map(mode).collect()
    }

    /// A and B of δx' = A δx + B δu, for inputs that are held for `period`.
    pub fn sampled(&self, period: f64) -> (DMatrix<f64>, DMatrix<f64>) {
        let (n, m) = self.b.shape();
        let mut both = Matrix::zeros(n + m, n + m);
        both.view_mut((0, 0), (n, n)).copy_from(&self.a);
        both.view_mut((0, n), (n, m)).copy_from(&self.b);
        let flow = exponential(&(both * period));
        (flow.view((0, 0), (n, n)).into_owned(), flow.view((0, n), (n, m)).into_owned())
    }
}
