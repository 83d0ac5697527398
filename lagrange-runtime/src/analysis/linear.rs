//! The dynamics near one state, in independent coordinates.

use alloc::vec::Vec;

use nalgebra::{Complex, DMatrix, DVector};

use super::Error;
use super::algebra::{Matrix, Vector, exponential, finite, matrix, reciprocals, row_sizes, scaled};
use super::eigen::{eigenvalues, magnitude, oscillations};
use super::freedoms::{Freedoms, mass_units, significant_rows};
use super::rounding::{Rounded, without_noise};
use super::trim::reaction_noise;
use crate::{Cause, Dense, Linearize, StateOf, assemble};

/// A state that acts on another by less than this share of all that acts on it does not count.
const NEGLIGIBLE: f64 = 1e-9;
/// The share of its terms that rounding may leave of a sum.
const ROUNDING: f64 = 16.0 * f64::EPSILON;
/// A state that is written to six decimals may be this far from an equilibrium.
const BALANCED: f64 = 1e-6;
/// Amplitudes that are within this factor count as alike, and the first of them is set to 1.
const ALIKE: f64 = 1.000001;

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
    /// The largest acceleration or rate that is more than the error of its own terms. It is zero at an equilibrium.
    pub imbalance: f64,
    /// √Wᵢᵢ of every coordinate.
    units: Vector,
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

/// Fills the rows of `changes` that are not free, so that `rows × changes + driven` is zero.
fn complete(changes: &mut Matrix, freedoms: &Freedoms, rows: &Matrix, driven: &Matrix) -> Result<(), Error> {
    let tied: Vec<usize> = (0..rows.ncols()).filter(|at| !freedoms.free.contains(at)).collect();
    if tied.is_empty() {
        return Ok(());
    }
    let square = rows.select_rows(&freedoms.rows).select_columns(&tied);
    let sides = -(rows * &*changes + driven).select_rows(&freedoms.rows);
    let weights = reciprocals(&row_sizes(&square));
    let weighed = |matrix: &Matrix| scaled(matrix, &weights, &Vector::repeat(matrix.ncols(), 1.0));
    let solved = weighed(&square).full_piv_lu().solve(&weighed(&sides)).ok_or(Error::NotFinite)?;
    tied.iter().zip(solved.row_iter()).for_each(|(&at, row)| changes.set_row(at, &row));
    Ok(())
}

/// [A B] of the whole state, over the derivatives of the constraints' rates by q.
fn derivatives<M: Linearize<T = f64>>(model: &M, state: &StateOf<M>, u: &M::U) -> Matrix {
    let layout = model.layout();
    let size = layout.tangent();
    let rows = (layout.holonomic.len(), layout.velocities);
    let linear = model.linearize(state, u);
    let mut all = Matrix::zeros(size + rows.0, size + layout.inputs);
    all.view_mut((0, 0), (size, size)).copy_from_slice(linear.A().flat());
    all.view_mut((0, size), (size, layout.inputs)).copy_from_slice(linear.B().flat());
    all.view_mut((size, 0), rows).copy_from_slice(linear.drates_dq.flat());
    all
}

/// Clears the entries of ∂q̈/∂q that are below the rounding of their row or column, both as written and by the
/// masses. A solve with W leaves such where it couples coordinates, and at a pose of zeros no nudge shows them.
fn clear_faint_stiffness(a: &mut Matrix, mass: &Matrix) {
    let n = mass.nrows();
    let units = mass_units(mass);
    let written = a.view((n, 0), (n, n)).abs();
    let weighed = scaled(&written, &units, &reciprocals(&units));
    let [written, weighed] = [written, weighed].map(|sizes| {
        let [rows, columns] = [&sizes, &sizes.transpose()].map(row_sizes);
        sizes.map_with_location(|i, j, size| size / rows[i].max(columns[j]))
    });
    for i in (0..n).filter(|&i| (0..n).any(|j| j != i && mass[(j, i)] != 0.0)) {
        (0..n).filter(|&j| written[(i, j)].max(weighed[(i, j)]) < ROUNDING).for_each(|j| a[(n + i, j)] = 0.0);
    }
}

/// The largest of q̈ and ż that the last digits of the state do not explain. `slopes` are their derivatives.
fn imbalance<M: Linearize<T = f64>>(model: &M, state: &StateOf<M>, u: &M::U, slopes: &Matrix) -> f64 {
    let n = model.layout().velocities;
    let mut rates = Rounded::new(model, state, u, |model, state, u| {
        let rates = [model.forward_dynamics(state, u).flat(), model.z_dot(state, u).flat()].concat();
        Matrix::from_vec(rates.len(), 1, rates)
    });
    rates.noise.view_mut((0, 0), (n, 1)).zip_apply(&reaction_noise(model, state, u), |noise, more| *noise += more);
    let point = Vector::from([model.difference(state, &model.neutral()).flat(), u.flat()].concat());
    let terms = slopes.abs() * point.abs();
    let excess = |at: usize| {
        let allowed = BALANCED * terms[at].min(1.0) + ROUNDING * slopes.row(at).columns(0, n).amax() + rates.noise[at];
        Some(rates.values[at].abs()).filter(|&rate| rate > allowed)
    };
    (0..terms.len()).filter_map(excess).fold(0.0, f64::max)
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
        let n = layout.velocities;
        let m = layout.holonomic.len();
        let size = layout.tangent();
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
        let mut whole = Rounded::new(model, &state, u, derivatives);
        let rows = finite(significant_rows(model, &state))?;
        let holonomic = rows.select_rows(&(0..m).filter(|&row| layout.holonomic[row]).collect::<Vec<_>>());
        let mass = matrix(n, n, &model.get_W(&state));
        let units = mass_units(&mass);
        clear_faint_stiffness(&mut whole.values, &mass);
        let velocities = Freedoms::new(&rows, &units, named);
        let positions = Freedoms::new(&holonomic, &units, &[named, &velocities.free].concat());
        if let Some(&at) = named.iter().find(|at| !positions.free.contains(at)) {
            return Err(Error::Dependent(at));
        }

        let states: Vec<usize> =
            positions.free.iter().copied().chain(velocities.free.iter().map(|at| n + at)).chain(2 * n..size).collect();
        let mut basis = Matrix::identity(size, size).select_columns(&states);
        let mut moved = basis.rows(0, n).into_owned();
        let mut sped = basis.rows(n, n).into_owned();
        complete(&mut moved, &positions, &holonomic, &Matrix::zeros(holonomic.nrows(), states.len()))?;
        complete(&mut sped, &velocities, &rows, &(whole.values.view((size, 0), (m, n)) * &moved))?;
        basis.rows_mut(0, n).copy_from(&moved);
        basis.rows_mut(n, n).copy_from(&sped);

        let partial_velocities = sped.columns(positions.free.len(), velocities.free.len());
        let a = whole.values.columns(0, size).select_rows(&states);
        let noise = whole.noise.columns(0, size).select_rows(&states) + a.abs() * ROUNDING;
        Ok(Self {
            a: without_noise(&finite(a * &basis)?, &(noise * basis.abs())),
            b: finite(whole.values.columns(size, layout.inputs).select_rows(&states))?,
            mass: partial_velocities.transpose() * mass * partial_velocities,
            imbalance: imbalance(model, &state, u, &whole.values.rows_range(n..size).into_owned()),
            states,
            basis,
            units,
        })
    }

    /// Whether any of the states `dropped` acts on one of `kept`. The masses make the coordinates
    /// comparable, and the fastest rate of what is kept does so for positions and velocities.
    fn acts_on(&self, dropped: &[usize], kept: &[usize]) -> Result<bool, Error> {
        let n = self.units.len();
        let own = self.a.select_rows(kept).select_columns(kept);
        let fastest = eigenvalues(&own)?.iter().map(magnitude).fold(0.0, f64::max);
        let rate = if fastest > 0.0 { fastest } else { 1.0 };
        let unit = |&state: &usize| match state / n {
            0 => self.units[state] * rate,
            1 => self.units[state - n],
            _ => 1.0,
        };
        let units = Vector::from_iterator(self.states.len(), self.states.iter().map(unit));
        let alike = scaled(&self.a, &units, &reciprocals(&units));
        let is_acted_on = |&at: &usize| {
            let row = alike.row(at);
            row.select_columns(dropped).amax() > (NEGLIGIBLE * row.amax()).max(ROUNDING * fastest)
        };
        Ok(kept.iter().any(is_acted_on))
    }

    /// The part for some coordinates, their velocities and z alone, such as a bicycle's lean and steer.
    ///
    /// # Errors
    ///
    /// If what is left out acts on what is kept.
    pub fn only(&self, coordinates: &[usize]) -> Result<Self, Error> {
        let n = self.units.len();
        let (kept, dropped): (Vec<usize>, Vec<usize>) = (0..self.states.len())
            .partition(|&at| self.states[at] >= 2 * n || coordinates.contains(&(self.states[at] % n)));
        let rows = self.a.select_rows(&kept);
        if self.acts_on(&dropped, &kept)? {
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
            imbalance: self.imbalance,
            units: self.units.clone(),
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
        let positions = self.basis.rows(0, self.units.len());
        let mode = |(value, vector): (Complex<f64>, DVector<Complex<f64>>)| {
            let [real, imaginary] = [vector.map(|x| x.re), vector.map(|x| x.im)].map(|part| positions * part);
            let shape = real.zip_map(&imaginary, Complex::new);
            let larger = |best, entry| if magnitude(&entry) > ALIKE * magnitude(&best) { entry } else { best };
            let largest = shape.iter().copied().reduce(larger).filter(|largest| magnitude(largest) > 0.0);
            let frequency = magnitude(&value);
            Mode { frequency, damping: -value.re / frequency, shape: shape / largest.unwrap_or(1.0.into()) }
        };
        let mut modes: Vec<Mode> = oscillations(&self.a)?.into_iter().map(mode).collect();
        modes.sort_by(|a, b| a.frequency.total_cmp(&b.frequency));
        Ok(modes)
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
