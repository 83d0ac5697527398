//! Brings a state onto its constraints.

use crate::model::dense::{copy, largest, piece};
use crate::model::free::Freedom;
use crate::solve::{rank_tolerance, solve_constrained_within};
use crate::{Cause, Constraints, Dense, Dynamics, Float, Real, StateOf};

/// How far a start may miss a constraint or its rate, in `f64` and in `f32`.
const START: [f64; 2] = [1e-6, 1e-3];
/// The longest Newton step from a guess, in radians or metres. A longer one may land on another branch.
const LONGEST_STEP: f64 = 0.5;

/// A pivot below this fraction of the first means that the rows may soon lose rank.
const WEAK_PIVOT: f64 = 0.15;

/// The linear system of one correction: the least x in a metric, with A x = c.
pub struct Correction<M: Dynamics> {
    buffer: M::Scratch,
    n: usize,
    m: usize,
}

impl<M: Dynamics<T: Float>> Correction<M> {
    /// In the metric `mass`, or the plain one. `entry` gives A by row and column.
    pub fn new(model: &M, mass: Option<&M::W>, entry: impl Fn(usize, usize) -> M::T) -> Self {
        let (n, m) = (model.layout().velocities, model.layout().holonomic.len());
        let mut buffer = M::Scratch::zeroed(n * n + n * m + 2 * n + m * (m + 3), 1);
        match mass {
            Some(mass) => copy(buffer.flat_mut(), 0, mass.flat()),
            None => (0..n).for_each(|i| copy(buffer.flat_mut(), i * n + i, &[M::T::lit(1.0)])),
        }
        (0..n * m).for_each(|at| copy(buffer.flat_mut(), n * n + at, &[entry(at / n, at % n)]));
        Self { buffer, n, m }
    }

    /// x and y of metric x − Aᵀ y = force and A x = −miss, and the rank of A.
    pub fn solve(mut self, force: &[M::T], miss: &[M::T], tolerance: M::T) -> (M::V, M::C, usize) {
        let (n, m, start) = (self.n, self.m, self.n * (self.n + self.m));
        copy(self.buffer.flat_mut(), start, force);
        miss.iter().enumerate().for_each(|(row, &miss)| copy(self.buffer.flat_mut(), start + n + row, &[-miss]));
        let rank = solve_constrained_within(tolerance, n, m, 1, self.buffer.flat_mut());
        (piece(self.buffer.flat(), start, n), piece(self.buffer.flat(), start + n, m), rank)
    }
}

impl<M: Dynamics> Constraints<M> {
    pub(crate) fn entry(&self, row: usize, column: usize) -> M::T {
        self.jacobian.flat().get(column * self.rates.flat().len() + row).copied().unwrap_or(M::T::lit(0.0))
    }

    /// The residuals of the holonomic rows, and zero for the others.
    fn of_positions(&self, model: &M) -> M::C {
        let mut misses = self.residuals.clone();
        misses
            .flat_mut()
            .iter_mut()
            .zip(model.layout().holonomic)
            .filter(|row| !row.1)
            .for_each(|row| *row.0 = M::T::lit(0.0));
        misses
    }
}

pub fn is_near_rank_loss<M: Dynamics<T: Float>>(model: &M, state: &StateOf<M>) -> bool {
    let rank = || {
        let constraints = model.constraints(state);
        Correction::new(model, None, |row, column| constraints.entry(row, column))
            .solve(&[], &[], M::T::lit(WEAK_PIVOT))
            .2
    };
    !model.layout().holonomic.is_empty() && rank() < model.layout().holonomic.len()
}

/// Gauss–Newton on the holonomic rows, moving only the freedoms that `may_move` accepts.
fn solve_positions<M: Dynamics<T: Float>>(
    model: &M,
    state: &mut StateOf<M>,
    iterations: usize,
    may_move: impl Fn(usize) -> bool,
) {
    let (layout, lit) = (model.layout(), M::T::lit);
    let mut last = lit(f64::INFINITY);
    for _ in 0..iterations {
        let constraints = model.constraints(state);
        let (misses, scale) = (constraints.of_positions(model), largest(constraints.jacobian.flat()));
        let distance = largest(misses.flat()) / scale;
        let rounding = M::T::EPSILON * (lit(1.0) + largest(state.q.flat()));
        if !distance.is_finite() || distance <= rounding || (distance >= last && distance < lit(1e3) * rounding) {
            return;
        }
        last = distance;
        // Off the manifold, redundant rows look independent by about the distance from it.
        let tolerance = Float::min(Float::max(distance.sqrt(), rank_tolerance()), lit(0.01));
        let entry = |row, column| {
            if layout.holonomic.get(row) == Some(&true) && may_move(column) {
                constraints.entry(row, column)
            } else {
                lit(0.0)
            }
        };
        let solve = |tolerance| Correction::new(model, None, entry).solve(&[], misses.flat(), tolerance).0;
        let mut step = solve(tolerance);
        // A step that leaves most of the miss has dropped a row that is weak, but real.
        if largest(step.flat()) < lit(0.01) * distance {
            step = solve(rank_tolerance());
        }
        let shortening = Float::min(lit(LONGEST_STEP) / largest(step.flat()), lit(1.0));
        step.flat_mut().iter_mut().for_each(|entry| *entry = *entry * shortening);
        let mut change = M::D::zeroed(layout.tangent(), 1);
        copy(change.flat_mut(), 0, step.flat());
        *state = model.displaced(state, &change);
    }
}

fn solve_velocities<M: Dynamics<T: Float>>(
    model: &M,
    state: &mut StateOf<M>,
    mass: Option<&M::W>,
    may_move: impl Fn(usize) -> bool,
) {
    let constraints = model.constraints(state);
    let entry = |row, column| if may_move(column) { constraints.entry(row, column) } else { M::T::lit(0.0) };
    let step = Correction::new(model, mass, entry).solve(&[], constraints.rates.flat(), rank_tolerance()).0;
    crate::model::dense::axpy(state.qd.flat_mut(), M::T::lit(1.0), step.flat());
}

/// Moves a state that has drifted from the constraints back onto them, by the least change of q, and
/// of q̇ in the metric of W. It allocates nothing.
pub fn project<M: Dynamics<T: Float>>(model: &M, state: &mut StateOf<M>) {
    model.layout().normalise(state.q.flat_mut());
    if model.layout().holonomic.contains(&true) {
        solve_positions(model, state, 12, |_| true);
    }
    if !model.layout().holonomic.is_empty() {
        solve_velocities(model, state, Some(&model.get_W(state)), |_| true);
    }
}

/// A state that meets the constraints and their rates. Only those entries of (q, q̇) change whose
/// entry in `guessed` is not zero.
///
/// # Errors
///
/// [`Cause::Constraint`] with the row that is missed most, if one is missed by more than 1e-6 (1e-3 in `f32`).
pub fn assemble<M: Dynamics<T: Float>>(model: &M, state: &StateOf<M>, guessed: &M::X) -> Result<StateOf<M>, Cause> {
    let (layout, zero, mut state) = (model.layout(), M::T::lit(0.0), state.clone());
    layout.normalise(state.q.flat_mut());
    if layout.holonomic.is_empty() {
        return Ok(state);
    }
    let (guessed, mut poses) = (model.state_from_vector(zero, guessed), state.qd.clone());
    layout.for_each_freedom(|freedom| match freedom {
        Freedom::Coordinate(at, by) => copy(poses.flat_mut(), by, guessed.q.flat().get(at..=at).unwrap_or_default()),
        Freedom::Body(at, by) => copy(poses.flat_mut(), by, guessed.q.flat().get(at..at + 6).unwrap_or_default()),
    });
    let is_set = |flags: &M::V, at: usize| flags.flat().get(at) != Some(&zero);
    solve_positions(model, &mut state, 100, |at| is_set(&poses, at));
    solve_velocities(model, &mut state, None, |at| is_set(&guessed.qd, at));

    check(model, &state).map(|()| state)
}

/// Names the row that a state misses most, if that is by more than a start may.
pub fn check<M: Dynamics<T: Float>>(model: &M, state: &StateOf<M>) -> Result<(), Cause> {
    if model.layout().holonomic.is_empty() {
        return Ok(());
    }
    let (constraints, allowed) =
        (model.constraints(state), M::T::lit(if M::T::EPSILON < M::T::lit(1e-10) { START[0] } else { START[1] }));
    for misses in [constraints.of_positions(model), constraints.rates.clone()] {
        let worst = largest(misses.flat());
        if !worst.is_finite() || worst > allowed {
            return Err(Cause::Constraint(
                misses.flat().iter().position(|miss| !miss.is_finite() || miss.abs() == worst).unwrap_or(0),
            ));
        }
    }
    Ok(())
}
