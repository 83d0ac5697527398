//! States and inputs at which nothing accelerates, and the inputs that give a wanted acceleration.

use alloc::vec::Vec;

use super::Error;
use super::algebra::{Matrix, Vector, matrix, reciprocals, row_sizes, scaled, stored};
use super::rounding::Rounded;
use super::search::{Problem, solve};
use crate::model::dense::axpy;
use crate::solve::RowSizes;
use crate::{Dense, Dynamics, Linearize, StateOf};

/// The share of the forces on a coordinate that a solve with constraints may leave as rounding.
const SOLVED: f64 = 1e-13;
/// The share by which wanted accelerations may disagree, where more are named than can be chosen.
const WANTED: f64 = 1e-9;
/// The share of an input by which it is changed for a difference.
const DIFFERENCE: f64 = 1e-3;
/// A difference is lengthened by `LONGER`, at most `MOST_LENGTHENINGS` times, until it shows beside the accelerations.
const VISIBLE: f64 = 1e-8;
const LONGER: f64 = 1e6;
const MOST_LENGTHENINGS: usize = 8;

/// The rounding of each q̈ that comes of forces which the constraints cancel.
pub(super) fn reaction_noise<M: Dynamics<T = f64>>(model: &M, state: &StateOf<M>, u: &M::U) -> Vector {
    let n = model.layout().velocities;
    let m = model.layout().holonomic.len();
    if m == 0 {
        return Vector::zeros(n);
    }
    let rows = matrix(m, n, &model.constraints(state).jacobian).abs();
    let forces = rows.tr_mul(&Vector::from_column_slice(model.multipliers(state, u).flat()).abs());
    let own = forces.component_mul(&reciprocals(&matrix(n, n, &model.get_W(state)).diagonal().abs()));
    // A row hands the rounding of one coordinate to the others in it, which may have no mass.
    let shares = scaled(&rows, &reciprocals(&row_sizes(&rows)), &Vector::repeat(n, 1.0));
    let handed = shares.tr_mul(&(&shares * &own));
    own.sup(&handed) * SOLVED
}

/// q̈, ż, and the constraints and their rates are zero.
struct Steady<'a, M> {
    model: &'a M,
    /// The unknowns, as places in a change of state followed by the inputs.
    free: &'a [usize],
}

fn steady_residual<M: Dynamics<T = f64>>(model: &M, state: &StateOf<M>, u: &M::U) -> Matrix {
    let constraints = model.constraints(state);
    let all = [
        model.forward_dynamics(state, u).flat(),
        model.z_dot(state, u).flat(),
        constraints.residuals.flat(),
        constraints.rates.flat(),
    ]
    .concat();
    Matrix::from_vec(all.len(), 1, all)
}

fn steady_jacobian<M: Linearize<T = f64>>(model: &M, state: &StateOf<M>, u: &M::U) -> Matrix {
    let layout = model.layout();
    let n = layout.velocities;
    let m = layout.holonomic.len();
    let size = layout.tangent();
    let rates = size - n;
    let linear = model.linearize(state, u);
    let mut rows = matrix(m, n, &model.constraints(state).jacobian);
    layout.driven.iter().for_each(|&row| rows.row_mut(row).fill(0.0));
    let mut all = Matrix::zeros(rates + 2 * m, size + layout.inputs);
    all.view_mut((0, 0), (rates, size)).copy_from(&matrix(size, size, &linear.A()).rows(n, rates));
    all.view_mut((0, size), (rates, layout.inputs)).copy_from(&matrix(size, layout.inputs, &linear.B()).rows(n, rates));
    all.view_mut((rates + m, 0), (m, n)).copy_from(&matrix(m, n, &linear.drates_dq));
    all.view_mut((rates + m, n), (m, n)).copy_from(&rows);
    for (row, &is_holonomic) in layout.holonomic.iter().enumerate() {
        let by_position = if is_holonomic {
            rows.row(row).into_owned()
        } else {
            all.row(rates + m + row).columns(0, 2 * n).into_owned()
        };
        all.view_mut((rates + row, 0), by_position.shape()).copy_from(&by_position);
    }
    all
}

impl<M: Linearize<T = f64>> Problem for Steady<'_, M> {
    type Point = (StateOf<M>, M::U);

    fn coordinates(&self) -> usize {
        self.free.iter().filter(|&&at| at < self.model.layout().velocities).count()
    }

    fn unknowns(&self, (state, u): &Self::Point) -> Vector {
        let all = [self.model.difference(state, &self.model.neutral()).flat(), u.flat()].concat();
        Vector::from(all).select_rows(self.free)
    }

    fn moved(&self, (state, u): &Self::Point, step: &Vector) -> Self::Point {
        let size = self.model.layout().tangent();
        let mut change = alloc::vec![0.0; size + u.flat().len()];
        self.free.iter().zip(step).for_each(|(&at, &entry)| change[at] = entry);
        let mut u = u.clone();
        axpy(u.flat_mut(), 1.0, &change[size..]);
        (self.model.displaced(state, &stored(&change[..size])), u)
    }

    fn residual(&self, (state, u): &Self::Point) -> Vector {
        steady_residual(self.model, state, u).column(0).into()
    }

    fn jacobian(&self, (state, u): &Self::Point) -> Matrix {
        steady_jacobian(self.model, state, u).select_columns(self.free)
    }

    fn significant_jacobian(&self, (state, u): &Self::Point) -> Matrix {
        Rounded::new(self.model, state, u, steady_jacobian).values.select_columns(self.free)
    }

    fn noise(&self, (state, u): &Self::Point) -> Vector {
        let layout = self.model.layout();
        let mut noise: Vector = Rounded::new(self.model, state, u, steady_residual).noise.column(0).into();
        noise.rows_mut(0, layout.velocities).axpy(1.0, &reaction_noise(self.model, state, u), 1.0);
        let floors = RowSizes::new(self.model, &self.model.constraints(state)).floors();
        let of_rows = noise.iter_mut().skip(layout.velocities + layout.states);
        of_rows.zip(floors.flat().iter().cycle()).for_each(|(noise, floor)| *noise += floor);
        noise
    }
}

/// Some entries of q̈ have given values.
struct Accelerated<'a, M: Dynamics> {
    model: &'a M,
    state: &'a StateOf<M>,
    places: Vec<usize>,
    wanted: Vector,
}

impl<M: Dynamics<T = f64>> Accelerated<'_, M> {
    fn accelerations(&self, model: &M, state: &StateOf<M>, u: &M::U) -> Matrix {
        matrix(model.layout().velocities, 1, &model.forward_dynamics(state, u)).select_rows(&self.places)
    }

    /// The accelerations are nearly always affine in the inputs, where a difference is exact.
    fn slope(&self, u: &Vector, at: usize) -> Vector {
        let moved = |step: f64| {
            let mut u = u.clone();
            u[at] += step;
            self.residual(&u)
        };
        let size = (self.residual(u) + &self.wanted).amax().max(self.wanted.amax());
        let first = DIFFERENCE * (1.0 + u[at].abs());
        let mut steps = core::iter::successors(Some(first), |step| Some(step * LONGER)).take(MOST_LENGTHENINGS);
        let slope = |step: f64| (moved(step) - moved(-step)) / (2.0 * step);
        let noise = |step: f64| {
            let mut u = u.clone();
            u[at] += step;
            self.noise(&u).amax()
        };
        let shows = |&step: &f64| slope(step).amax() * step > (VISIBLE * size).max(noise(step));
        slope(steps.find(shows).unwrap_or(first))
    }
}

impl<M: Dynamics<T = f64>> Problem for Accelerated<'_, M> {
    type Point = Vector;

    fn coordinates(&self) -> usize {
        0
    }

    fn unknowns(&self, u: &Vector) -> Vector {
        u.clone()
    }

    fn moved(&self, u: &Vector, step: &Vector) -> Vector {
        u + step
    }

    fn residual(&self, u: &Vector) -> Vector {
        self.accelerations(self.model, self.state, &stored(u.as_slice())).column(0) - &self.wanted
    }

    fn jacobian(&self, u: &Vector) -> Matrix {
        let slopes = (0..u.len()).flat_map(|at| Vec::from(self.slope(u, at).data));
        Matrix::from_iterator(self.places.len(), u.len(), slopes)
    }

    fn significant_jacobian(&self, u: &Vector) -> Matrix {
        self.jacobian(u)
    }

    fn noise(&self, u: &Vector) -> Vector {
        let u = stored(u.as_slice());
        let rounded = Rounded::new(self.model, self.state, &u, |model, state, u| self.accelerations(model, state, u));
        rounded.noise.column(0)
            + reaction_noise(self.model, self.state, &u).select_rows(&self.places)
            + self.wanted.abs() * WANTED
    }
}

fn steady<M: Linearize<T = f64>>(
    model: &M,
    state: &StateOf<M>,
    u: &M::U,
    free: &[usize],
) -> Result<(StateOf<M>, M::U), Error> {
    solve(&Steady { model, free }, (state.clone(), u.clone()))
}

/// The state near `guess` at which q̈ and ż are zero and the constraints are met, with these inputs.
/// The velocities stay as given: zero for rest, or those of a steady motion.
///
/// # Errors
///
/// If none is found from this guess.
pub fn equilibrium<M: Linearize<T = f64>>(model: &M, guess: &StateOf<M>, u: &M::U) -> Result<StateOf<M>, Error> {
    let n = model.layout().velocities;
    Ok(steady(model, guess, u, &(0..n).chain(2 * n..model.layout().tangent()).collect::<Vec<_>>())?.0)
}

/// Like [`equilibrium`], but the inputs are solved for too, and the coordinates in `held` stay as
/// given. They are counted as in q̇. Of several solutions, it finds one near the guesses.
///
/// # Errors
///
/// If none is found from these guesses.
pub fn trim<M: Linearize<T = f64>>(
    model: &M,
    guess: &StateOf<M>,
    u: &M::U,
    held: &[usize],
) -> Result<(StateOf<M>, M::U), Error> {
    let layout = model.layout();
    if held.iter().any(|&at| at >= layout.velocities) {
        return Err(Error::Unfit("a held coordinate is out of range"));
    }
    let positions = (0..layout.velocities).filter(|at| !held.contains(at));
    steady(
        model,
        guess,
        u,
        &positions.chain(2 * layout.velocities..layout.tangent() + layout.inputs).collect::<Vec<_>>(),
    )
}

/// The least inputs that give some coordinates these accelerations, as pairs of a place in q̈ and a
/// value. This is the inverse dynamics of a closed loop: name its independent coordinates, and the
/// others follow from the constraints.
///
/// # Errors
///
/// If no inputs give that motion.
pub fn inputs_for<M: Dynamics<T = f64>>(model: &M, state: &StateOf<M>, wanted: &[(usize, f64)]) -> Result<M::U, Error> {
    if wanted.iter().any(|wanted| wanted.0 >= model.layout().velocities) {
        return Err(Error::Unfit("a wanted acceleration is out of range"));
    }
    let problem = Accelerated {
        model,
        state,
        places: wanted.iter().map(|wanted| wanted.0).collect(),
        wanted: Vector::from_iterator(wanted.len(), wanted.iter().map(|wanted| wanted.1)),
    };
    solve(&problem, Vector::zeros(model.layout().inputs)).map(|u| stored(u.as_slice()))
}
