//! States and inputs at which nothing accelerates, and the inputs that give a wanted acceleration.

use alloc::vec::Vec;

use super::Error;
use super::algebra::{Matrix, Vector, finite, matrix, pseudo_inverse, stored};
use crate::model::dense::axpy;
use crate::{Dense, Dynamics, Linearize, StateOf};

const MOST_ITERATIONS: usize = 200;
/// The longest step of a coordinate. A longer one may pass over the nearest solution.
const LONGEST_STEP: f64 = 0.5;
/// What may be left of the equations, beside the size of their derivatives.
const CONVERGED: f64 = 1e-10;

/// Gauss–Newton with the shortest step and a line search. `linearized` gives the residual's Jacobian,
/// and the first `bounded` unknowns are coordinates.
fn solve<P>(
    mut point: P,
    bounded: usize,
    residual: impl Fn(&P) -> Vector,
    linearized: impl Fn(&P) -> Matrix,
    moved: impl Fn(&P, &Vector) -> P,
) -> Result<P, Error> {
    let mut miss = residual(&point);
    for _ in 0..MOST_ITERATIONS {
        let (jacobian, size) = (finite(linearized(&point))?, miss.norm());
        if !size.is_finite() {
            return Err(Error::NotFinite);
        }
        let step = -pseudo_inverse(&jacobian, 1e-12)? * &miss;
        let longest = step.iter().take(bounded).fold(LONGEST_STEP, |most, entry| most.max(entry.abs()));
        let trials =
            (0..30).map(|halvings| moved(&point, &(&step * (LONGEST_STEP / longest / f64::from(1 << halvings)))));
        match trials.map(|trial| (residual(&trial), trial)).find(|trial| trial.0.norm() < size) {
            Some(better) if size > 1e-15 * jacobian.norm() => (miss, point) = better,
            _ if size <= CONVERGED * jacobian.norm().max(1.0) => return Ok(point),
            _ => break,
        }
    }
    Err(Error::NoConvergence(miss.norm()))
}

/// The unknowns are the entries `free` of a change of state followed by the inputs.
fn steady<M: Linearize<T = f64>>(
    model: &M,
    state: &StateOf<M>,
    u: &M::U,
    free: &[usize],
) -> Result<(StateOf<M>, M::U), Error> {
    let layout = model.layout();
    let (n, m, size, inputs) = (layout.velocities, layout.holonomic.len(), layout.tangent(), layout.inputs);
    let residual = |(state, u): &(StateOf<M>, M::U)| {
        let constraints = model.constraints(state);
        Vector::from(
            [
                model.forward_dynamics(state, u).flat(),
                model.z_dot(state, u).flat(),
                constraints.residuals.flat(),
                constraints.rates.flat(),
            ]
            .concat(),
        )
    };
    let linearized = |(state, u): &(StateOf<M>, M::U)| {
        let (linear, rows, rates) =
            (model.linearize(state, u), matrix(m, n, &model.constraints(state).jacobian), size - n);
        let mut all = Matrix::zeros(rates + 2 * m, size + inputs);
        all.view_mut((0, 0), (rates, size)).copy_from(&matrix(size, size, &linear.A()).rows(n, rates));
        all.view_mut((0, size), (rates, inputs)).copy_from(&matrix(size, inputs, &linear.B()).rows(n, rates));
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
        all.select_columns(free)
    };
    let moved = |(state, u): &(StateOf<M>, M::U), step: &Vector| {
        let (mut change, mut u) = (alloc::vec![0.0; size + inputs], u.clone());
        free.iter().zip(step).for_each(|(&at, &entry)| change[at] = entry);
        axpy(u.flat_mut(), 1.0, &change[size..]);
        (model.displaced(state, &stored(&change[..size])), u)
    };
    solve((state.clone(), u.clone()), free.iter().filter(|&&at| at < n).count(), residual, linearized, moved)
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
    let residual = |u: &Vector| {
        let qdd = model.forward_dynamics(state, &stored(u.as_slice()));
        Vector::from_iterator(wanted.len(), wanted.iter().map(|&(at, value)| qdd.flat()[at] - value))
    };
    // The accelerations are nearly always affine in the inputs, where a difference is exact.
    let linearized = |u: &Vector| {
        let mut jacobian = Matrix::zeros(wanted.len(), u.len());
        for (at, mut column) in jacobian.column_iter_mut().enumerate() {
            let step = Vector::from_fn(u.len(), |i, _| if i == at { 1e-3 * (1.0 + u[at].abs()) } else { 0.0 });
            column.copy_from(&((residual(&(u + &step)) - residual(&(u - &step))) / (2.0 * step[at])));
        }
        jacobian
    };
    solve(Vector::zeros(model.layout().inputs), 0, residual, linearized, |u, step| u + step)
        .map(|u| stored(u.as_slice()))
}
