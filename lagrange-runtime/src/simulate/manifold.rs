//! Brings a state onto its constraints.

mod misses;

pub use misses::check;

use crate::model::dense::{axpy, copy, gemv, largest, piece};
use crate::model::free::read;
use crate::model::layout::Freedom;
use crate::solve::{Cutoff, RowSizes, constrained_length, noise_floor, rank_tolerance, solve_constrained_within};
use crate::{Cause, Constraints, Dense, Dynamics, Float, Real, StateOf};

/// The longest first step from a guess, as for an angle. A longer one may land on another branch.
const FIRST_REACH: f64 = 0.5;
/// The reach grows until a step changes the rows by about this fraction, but at once by at most `FASTEST_GROWTH`.
const SAFE_BEND: f64 = 0.05;
const FASTEST_GROWTH: f64 = 1e3;
/// The Newton steps from a state that has drifted, and from a guess.
const PROJECTION_STEPS: usize = 20;
const ASSEMBLY_STEPS: usize = 100;
/// A row is met within this many roundings of its terms, and may stall within `STALLED` of them.
const MET: f64 = 2.0;
const STALLED: f64 = 1e3;
/// Off the manifold, no more than this fraction of a row is taken for the error of a redundant one.
const LOOSEST_CUTOFF: f64 = 0.01;
/// A step below this fraction of the distance does nothing.
const IDLE_STEP: f64 = 0.01;

/// A coordinate with less than this share of the largest mass is in another unit, as an angle is beside a picometre.
const OTHER_UNIT: f64 = 1e-12;

/// A pivot below this fraction of its neighbours means that the rows may soon lose rank.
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
        let n = model.layout().velocities;
        let m = model.layout().holonomic.len();
        let mut buffer = M::Scratch::zeroed(constrained_length(n, m), 1);
        match mass {
            Some(mass) => copy(buffer.flat_mut(), 0, mass.flat()),
            None => (0..n).for_each(|i| copy(buffer.flat_mut(), i * n + i, &[M::T::lit(1.0)])),
        }
        (0..n * m).for_each(|at| copy(buffer.flat_mut(), n * n + at, &[entry(at / n, at % n)]));
        Self { buffer, n, m }
    }

    /// x and y of metric x − Aᵀ y = force and A x = −miss, and the rank of A.
    pub fn solve(self, force: &[M::T], miss: &[M::T], tolerance: M::T) -> (M::V, M::C, usize) {
        self.solve_within(force, miss, Cutoff::by_row(tolerance))
    }

    fn solve_within(mut self, force: &[M::T], miss: &[M::T], cutoff: Cutoff<M::T>) -> (M::V, M::C, usize) {
        let n = self.n;
        let m = self.m;
        let start = self.n * (self.n + self.m);
        copy(self.buffer.flat_mut(), start, force);
        miss.iter().enumerate().for_each(|(row, &miss)| copy(self.buffer.flat_mut(), start + n + row, &[-miss]));
        let rank = solve_constrained_within(cutoff, n, m, 1, self.buffer.flat_mut());
        (piece(self.buffer.flat(), start, n), piece(self.buffer.flat(), start + n, m), rank)
    }
}

impl<M: Dynamics> Constraints<M> {
    pub(crate) fn entry(&self, row: usize, column: usize) -> M::T {
        self.jacobian.flat().get(column * self.rates.flat().len() + row).copied().unwrap_or(M::T::lit(0.0))
    }

    /// The residuals of the holonomic rows, and zero for the others.
    fn of_positions(&self, model: &M) -> M::C {
        holonomic_part(model, self.residuals.clone())
    }
}

fn holonomic_part<M: Dynamics>(model: &M, mut rows: M::C) -> M::C {
    for (row, _) in rows.flat_mut().iter_mut().zip(model.layout().holonomic).filter(|row| !row.1) {
        *row = M::T::lit(0.0);
    }
    rows
}

pub fn is_near_rank_loss<M: Dynamics<T: Float>>(model: &M, state: &StateOf<M>) -> bool {
    let rank = || {
        let constraints = model.constraints(state);
        Correction::new(model, None, |row, column| constraints.entry(row, column))
            .solve_within(&[], &[], Cutoff::by_neighbours(M::T::lit(WEAK_PIVOT)))
            .2
    };
    !model.layout().holonomic.is_empty() && rank() < model.layout().holonomic.len()
}

/// One state on the way to the holonomic rows.
struct Iterate<M: Dynamics> {
    state: StateOf<M>,
    constraints: Constraints<M>,
    misses: M::C,
    sizes: RowSizes<M>,
}

impl<M: Dynamics<T: Float>> Iterate<M> {
    fn new(model: &M, state: StateOf<M>) -> Self {
        let constraints = model.constraints(&state);
        Self { misses: constraints.of_positions(model), sizes: RowSizes::new(model, &constraints), constraints, state }
    }

    /// The largest miss as a share of its row's terms.
    fn share(&self, model: &M) -> M::T {
        let terms = self.constraints.terms(misses::extents(model, &self.state).flat());
        self.sizes.largest_ratio(&self.misses, &terms)
    }

    /// The largest miss beside the largest row.
    fn coarse_distance(&self) -> M::T {
        largest(self.misses.flat()) / largest(self.constraints.jacobian.flat())
    }

    /// Whether what is left may be the rounding of terms that A does not show, such as the cosine of a small angle.
    fn may_stall(&self) -> bool {
        let rounding = M::T::EPSILON * (M::T::lit(1.0) + largest(self.state.q.flat()));
        self.coarse_distance() < M::T::lit(STALLED) * rounding
    }

    /// Whether a step has dropped a row that is weak, but real.
    fn is_idle(&self, model: &M, step: &M::V) -> bool {
        let distance = self.sizes.distance(&self.misses);
        let mut left = self.misses.clone();
        gemv(left.flat_mut(), M::T::lit(1.0), self.constraints.jacobian.flat(), step.flat());
        // Where a step that does not help ends the search, it must help at once.
        let would_stall = self.may_stall() && self.sizes.distance(&holonomic_part(model, left)) >= distance;
        would_stall || largest(step.flat()) < M::T::lit(IDLE_STEP) * distance
    }

    /// Newton's step, by the fewest rows that make it one. `offset` is how far the state is off, as a pure number.
    fn step(&self, model: &M, scales: &M::V, offset: M::T, may_move: impl Fn(usize) -> bool) -> M::V {
        let lit = M::T::lit;
        let entry = |row, column| {
            let counts = model.layout().holonomic.get(row) == Some(&true) && may_move(column);
            if counts { self.constraints.entry(row, column) * read::<_, 1>(scales.flat(), column)[0] } else { lit(0.0) }
        };
        let solve = |cutoff| {
            let mut step = Correction::new(model, None, entry).solve_within(&[], self.misses.flat(), cutoff).0;
            step.flat_mut().iter_mut().zip(scales.flat()).for_each(|(entry, &scale)| *entry = *entry * scale);
            step
        };
        // Off the manifold, redundant rows look independent by about the offset.
        let loose = Float::min(Float::max(offset.sqrt(), rank_tolerance()), lit(LOOSEST_CUTOFF));
        let mut step = solve(Cutoff::by_neighbours(loose));
        for tolerance in [rank_tolerance(), noise_floor()] {
            if self.is_idle(model, &step) {
                step = solve(Cutoff::by_row(tolerance));
            }
        }
        step
    }
}

/// How far each coordinate moves for a like effect. It is 1, unless its mass shows that it is in another unit.
fn scales<M: Dynamics<T: Float>>(model: &M, mass: &M::W) -> M::V {
    let lit = M::T::lit;
    let n = model.layout().velocities;
    let mut scales = M::V::zeroed(n, 1);
    let diagonal = || (0..n).map(|at| read::<_, 1>(mass.flat(), at * n + at)[0].abs());
    let heaviest = diagonal().fold(lit(0.0), Float::max);
    for (scale, mass) in scales.flat_mut().iter_mut().zip(diagonal()) {
        let is_apart = mass > lit(0.0) && mass < lit(OTHER_UNIT) * heaviest;
        *scale = if is_apart { heaviest.sqrt() / mass.sqrt() } else { lit(1.0) };
    }
    scales
}

/// Gauss–Newton on the holonomic rows, moving only the freedoms that `may_move` accepts.
fn solve_positions<M: Dynamics<T: Float>>(
    model: &M,
    state: &mut StateOf<M>,
    iterations: usize,
    may_move: impl Fn(usize) -> bool,
) {
    let lit = M::T::lit;
    let mut reach = lit(FIRST_REACH);
    let mut known_scales = None;
    let mut here = Iterate::new(model, state.clone());
    for _ in 0..iterations {
        let distance = here.sizes.distance(&here.misses);
        let share = here.share(model);
        if !distance.is_finite() || share <= lit(MET) * M::T::EPSILON {
            break;
        }
        let scales = known_scales.get_or_insert_with(|| scales(model, &model.get_W(state)));
        let step = here.step(model, scales, Float::max(share, here.coarse_distance()), &may_move);
        let length = largest(step.flat());
        if length == lit(0.0) {
            break;
        }
        let mut change = M::D::zeroed(model.layout().tangent(), 1);
        axpy(change.flat_mut(), Float::min(reach / length, lit(1.0)), step.flat());
        let next = Iterate::new(model, model.displaced(&here.state, &change));
        let has_stalled = here.may_stall() && here.sizes.distance(&next.misses) >= distance;
        if length > reach {
            let bend = here.sizes.distance(&here.constraints.changes(&next.constraints));
            reach = reach * Float::min(Float::max(lit(SAFE_BEND) / bend, lit(1.0)), lit(FASTEST_GROWTH));
        }
        if has_stalled {
            break;
        }
        here = next;
    }
    *state = here.state;
}

fn solve_velocities<M: Dynamics<T: Float>>(
    model: &M,
    state: &mut StateOf<M>,
    mass: Option<&M::W>,
    tolerance: M::T,
    may_move: impl Fn(usize) -> bool,
) {
    let constraints = model.constraints(state);
    let entry = |row, column| if may_move(column) { constraints.entry(row, column) } else { M::T::lit(0.0) };
    let step = Correction::new(model, mass, entry).solve(&[], constraints.rates.flat(), tolerance).0;
    axpy(state.qd.flat_mut(), M::T::lit(1.0), step.flat());
}

/// Moves a state that has drifted from the constraints back onto them, by the least change of q, and
/// of q̇ in the metric of W. It allocates nothing.
pub fn project<M: Dynamics<T: Float>>(model: &M, state: &mut StateOf<M>) {
    model.layout().normalise(state.q.flat_mut());
    if model.layout().holonomic.contains(&true) {
        solve_positions(model, state, PROJECTION_STEPS, |_| true);
    }
    if !model.layout().holonomic.is_empty() {
        solve_velocities(model, state, Some(&model.get_W(state)), rank_tolerance(), |_| true);
    }
}

/// A state that meets the constraints and their rates. Only those entries of (q, q̇) change whose
/// entry in `guessed` is not zero.
///
/// # Errors
///
/// [`Cause::Constraint`] with the row that is missed most, if one is missed by more than 1e-6 of
/// its own terms (1e-3 in `f32`).
pub fn assemble<M: Dynamics<T: Float>>(model: &M, state: &StateOf<M>, guessed: &M::X) -> Result<StateOf<M>, Cause> {
    let layout = model.layout();
    let zero = M::T::lit(0.0);
    let mut state = state.clone();
    layout.normalise(state.q.flat_mut());
    if layout.holonomic.is_empty() {
        return Ok(state);
    }
    let guessed = model.state_from_vector(zero, guessed);
    let mut poses = state.qd.clone();
    layout.for_each_freedom(|freedom| match freedom {
        Freedom::Coordinate(at, by) => copy(poses.flat_mut(), by, guessed.q.flat().get(at..=at).unwrap_or_default()),
        Freedom::Body(body) => {
            let [flags @ .., _] = body.pose(guessed.q.flat());
            body.set_twist(poses.flat_mut(), flags);
        }
    });
    let is_set = |flags: &M::V, at: usize| flags.flat().get(at) != Some(&zero);
    solve_positions(model, &mut state, ASSEMBLY_STEPS, |at| is_set(&poses, at));
    solve_velocities(model, &mut state, None, rank_tolerance(), |at| is_set(&guessed.qd, at));
    if check(model, &state).is_err() {
        // Without the masses, a row that differs from the others only in a picometre's lever has looked redundant.
        solve_velocities(model, &mut state, None, noise_floor(), |at| is_set(&guessed.qd, at));
    }
    check(model, &state).map(|()| state)
}
