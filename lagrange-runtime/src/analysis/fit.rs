//! Params from a log, by multiple shooting.
//!
//! The log is cut into pieces. Each is simulated from a start of its own, and the params and all
//! starts are fitted to the measurements by least squares. So nothing noisy is differentiated, and an
//! unstable or chaotic motion does no harm. Each channel is weighted by its own residual, and the
//! pieces grow for as long as the model can follow them.

use alloc::vec::Vec;
use core::ops::Range;

use nalgebra::DVector;

use super::Error;
use super::algebra::{Matrix, Vector, finite, pseudo_inverse, stored};
use crate::model::dense::axpy;
use crate::{Dense, Dynamics, Explicit, Model, Real, StateOf, project};

/// The rows of a piece, in each round.
const LENGTHS: [usize; 4] = [8, 32, 128, 512];
const MOST_ITERATIONS: usize = 60;
/// The relative step of a difference.
const DELTA: f64 = 1e-5;
/// A combination of params with less effect than this, beside the strongest, has none.
const BLIND: f64 = 1e-6;
/// A search has stopped short if its next step would still move a param by this share, and by a standard deviation.
const SHORT: f64 = 1e-3;
const MOST_SUBSTEPS: usize = 256;

#[derive(Clone, Debug)]
struct Reading<M: Model> {
    state: StateOf<M>,
    u: M::U,
}

/// Measured states with the inputs that were applied, by rising time.
#[derive(Clone, Debug)]
pub struct Log<M: Model> {
    rows: Vec<Reading<M>>,
    has_velocities: bool,
    has_states: bool,
}

impl<M: Model<T = f64>> Log<M> {
    /// A log in which the whole state is measured.
    pub fn new(rows: impl IntoIterator<Item = (StateOf<M>, M::U)>) -> Self {
        Self {
            rows: rows.into_iter().map(|(state, u)| Reading { state, u }).collect(),
            has_velocities: true,
            has_states: true,
        }
    }

    /// Says that the velocities are not measured.
    #[must_use]
    pub fn without_velocities(self) -> Self {
        Self { has_velocities: false, ..self }
    }

    /// Says that the first-order states are not measured.
    #[must_use]
    pub fn without_states(self) -> Self {
        Self { has_states: false, ..self }
    }
}

/// What a log says about the params.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit<M> {
    /// The model with the fitted params.
    pub model: M,
    /// The standard deviation of each fitted param, for independent noise on the measurements and
    /// exact inputs. It is infinite for a param in `confounded`.
    pub deviations: DVector<f64>,
    /// Groups of places in the param vector that the log cannot tell apart; a param that is alone in
    /// its group has no effect. Along those directions the params stay as they started.
    pub confounded: Vec<Vec<usize>>,
    /// The root mean square of what is left in each measured channel: q, q̇, z.
    pub residuals: DVector<f64>,
    /// How alike the residuals of neighbouring rows are: near 0 for noise. Near 1, they are an error of
    /// the model or of the inputs, and the deviations are too small.
    pub correlation: f64,
    /// Whether the search ended before the best params: it made no more progress where its derivatives promised
    /// some, or the rows are too far apart to integrate between them. The params and deviations are then in doubt.
    pub stopped_short: bool,
}

#[derive(Clone)]
struct Estimate<M: Model> {
    model: M,
    starts: Vec<StateOf<M>>,
}

#[derive(Clone)]
struct Problem<'a, M: Model> {
    log: &'a Log<M>,
    fitted: &'a [usize],
    /// The size of each fitted param, which its changes are counted in.
    scales: Vector,
    /// The measured entries of a change of state, and the noise of each.
    channels: Vec<usize>,
    noise: Vector,
    pieces: Vec<Range<usize>>,
    /// Whether inputs stay as they are until the next row, or go there in a straight line.
    is_held: bool,
    substeps: usize,
    /// Whether the last round could not take the step that it wanted.
    is_stuck: bool,
}

/// One piece's least squares, with its start eliminated: that start moves by `start − by_params × step`.
struct Eliminated {
    start: Vector,
    by_params: Matrix,
}

impl<M: Dynamics<T = f64>> Problem<'_, M> {
    /// The misses of one piece, row after row, in units of the noise.
    fn misses(&self, model: &M, start: &StateOf<M>, piece: &Range<usize>) -> Vector {
        let mut state = start.clone();
        let mut misses = Vec::new();
        let rows = &self.log.rows[piece.clone()];
        for (at, Reading { state: measured, u }) in rows.iter().enumerate() {
            project(model, &mut state);
            let miss = model.difference(&state, measured);
            misses.extend(self.channels.iter().zip(&self.noise).map(|(&channel, noise)| miss.flat()[channel] / noise));
            let Some(Reading { state: next, u: next_u }) = rows.get(at + 1).filter(|next| next.state.t > measured.t)
            else {
                continue;
            };
            for _ in 0..self.substeps {
                state = Explicit::Rk4.step(model, &state, (next.t - measured.t) / self.substeps as f64, |stage, _| {
                    let mut input = u.clone();
                    let along = if self.is_held { 0.0 } else { (stage.t - measured.t) / (next.t - measured.t) };
                    axpy(input.flat_mut(), -along, u.flat());
                    axpy(input.flat_mut(), along, next_u.flat());
                    model.rate(stage, &input)
                });
            }
        }
        misses.into()
    }

    /// One row for each channel.
    fn all_misses(&self, estimate: &Estimate<M>) -> Matrix {
        let misses = self
            .pieces
            .iter()
            .zip(&estimate.starts)
            .flat_map(|(piece, start)| Vec::from(self.misses(&estimate.model, start, piece).data));
        Matrix::from_iterator(self.channels.len(), self.log.rows.len(), misses)
    }

    fn with_params(&self, model: &M, step: &Vector) -> M {
        let mut params = model.param_vector();
        self.fitted
            .iter()
            .zip(&step.component_mul(&self.scales))
            .for_each(|(&at, change)| params.flat_mut()[at] += change);
        model.with_param_vector(&params)
    }

    /// The triangular factor of the least squares in the params, with the misses as its last column.
    fn reduce(&self, estimate: &Estimate<M>) -> Result<(Matrix, Vec<Eliminated>), Error> {
        let model = &estimate.model;
        let count = self.fitted.len();
        let size = estimate.model.layout().tangent();
        let unit = |length: usize, at: usize, sign: f64| {
            Vector::from_fn(length, |i, _| if i == at { sign * DELTA } else { 0.0 })
        };
        let varied: Vec<[M; 2]> =
            (0..count).map(|at| [1.0, -1.0].map(|sign| self.with_params(model, &unit(count, at, sign)))).collect();
        let mut factor = Matrix::zeros(count + 1, count + 1);
        let mut eliminated = Vec::new();
        for (piece, start) in self.pieces.iter().zip(&estimate.starts) {
            let slope = |[ahead, behind]: [Vector; 2]| (ahead - behind) / (2.0 * DELTA);
            let moved =
                |at, sign| self.misses(model, &model.displaced(start, &stored(unit(size, at, sign).as_slice())), piece);
            let by_start =
                Matrix::from_columns(&(0..size).map(|at| slope([moved(at, 1.0), moved(at, -1.0)])).collect::<Vec<_>>());
            let by_params =
                varied.iter().map(|pair| slope(pair.each_ref().map(|model| self.misses(model, start, piece))));
            let columns =
                finite(Matrix::from_columns(&by_params.chain([self.misses(model, start, piece)]).collect::<Vec<_>>()))?;
            let absorbed = pseudo_inverse(&by_start, 1e-8)? * &columns;
            let mut stacked = (columns - by_start * &absorbed).insert_rows(0, count + 1, 0.0);
            stacked.rows_mut(0, count + 1).copy_from(&factor);
            factor = stacked.qr().r();
            eliminated.push(Eliminated {
                start: -absorbed.column(count),
                by_params: absorbed.columns(0, count).into_owned(),
            });
        }
        Ok((factor, eliminated))
    }

    /// Gauss–Newton, until a step is small beside the uncertainty. Gives the last factor.
    fn refine(&mut self, estimate: &mut Estimate<M>) -> Result<Matrix, Error> {
        let count = self.fitted.len();
        for _ in 0..MOST_ITERATIONS {
            let spread = finite(self.all_misses(estimate))?
                .map(|miss| miss * miss)
                .column_mean()
                .map(Real::sqrt)
                .component_mul(&self.noise);
            // No channel is trusted without bound, and none beyond the rounding of the differences.
            self.noise = spread.map(|noise| noise.max(1e-4 * spread.max()).max(1e-9));
            let cost = self.all_misses(estimate).norm_squared();
            let (factor, eliminated) = self.reduce(estimate)?;
            let triangle = factor.view((0, 0), (count, count)).into_owned();
            let step = -pseudo_inverse(&triangle, BLIND)? * factor.view((0, count), (count, 1));
            let trial = |halvings: i32| {
                let share = 0.5 / step.amax().max(0.5) / f64::from(1 << halvings);
                let moved = |(start, piece): (&StateOf<M>, &Eliminated)| {
                    estimate
                        .model
                        .displaced(start, &stored(((&piece.start - &piece.by_params * &step) * share).as_slice()))
                };
                let trial = Estimate {
                    model: self.with_params(&estimate.model, &(step.column(0) * share)),
                    starts: estimate.starts.iter().zip(&eliminated).map(moved).collect(),
                };
                Some((cost - self.all_misses(&trial).norm_squared(), trial)).filter(|trial| trial.0 > 0.0)
            };
            let gain = (0..12).find_map(trial).map_or(0.0, |(gain, better)| {
                *estimate = better;
                gain
            });
            if gain < 0.01_f64.max(1e-6 * cost) {
                self.is_stuck = step.amax() > SHORT && (&triangle * &step).norm_squared() > count as f64;
                return Ok(triangle);
            }
        }
        Err(Error::NoConvergence(self.noise.max()))
    }

    /// Cuts the log anew. Each piece starts from the old estimate, if one started there too.
    fn cut(&mut self, length: usize, estimate: &mut Estimate<M>) {
        let rows = &self.log.rows;
        let count = (rows.len() / length).max(1);
        let pieces: Vec<Range<usize>> =
            (0..count).map(|at| at * length..if at + 1 == count { rows.len() } else { (at + 1) * length }).collect();
        let start = |piece: &Range<usize>| {
            let mut state = rows[piece.start].state.clone();
            let before = &rows[piece.start.saturating_sub(2)].state;
            let after = &rows[piece.start + 2].state;
            if !self.log.has_velocities && after.t > before.t {
                let moved = estimate.model.difference(after, before);
                state
                    .qd
                    .flat_mut()
                    .iter_mut()
                    .zip(moved.flat())
                    .for_each(|(velocity, moved)| *velocity = moved / (after.t - before.t));
            }
            self.pieces
                .binary_search_by_key(&piece.start, |old| old.start)
                .map_or(state, |old| estimate.starts[old].clone())
        };
        (estimate.starts, self.pieces) = (pieces.iter().map(start).collect(), pieces);
        // Steps are halved until that changes nothing beside the noise.
        while self.substeps < MOST_SUBSTEPS {
            let finer = Self { substeps: 2 * self.substeps, ..self.clone() };
            let rough = self.all_misses(estimate);
            let fine = finer.all_misses(estimate);
            if (&rough - &fine).norm() <= 1e-3 * fine.norm() || (&rough - &fine).amax() * self.noise.max() < 1e-7 {
                break;
            }
            *self = finer;
        }
    }

    /// The geometric mean of the channels' noise, which the likelihood falls with.
    fn level(&self) -> f64 {
        Real::exp(self.noise.map(Real::ln).mean())
    }

    fn round(&self, length: usize, estimate: &Estimate<M>) -> Result<(Self, Estimate<M>, Matrix), Error> {
        let mut problem = self.clone();
        let mut estimate = estimate.clone();
        problem.cut(length, &mut estimate);
        let triangle = problem.refine(&mut estimate)?;
        Ok((problem, estimate, triangle))
    }

    fn solve(&self, model: &M) -> Result<(Self, Estimate<M>, Matrix), Error> {
        let mut best = self.round(LENGTHS[0], &Estimate { model: model.clone(), starts: Vec::new() })?;
        for length in LENGTHS.into_iter().skip(1) {
            match best.0.round(length, &best.1) {
                Ok(longer) if longer.0.level() < 1.5 * best.0.level() => best = longer,
                _ => break,
            }
        }
        Ok(best)
    }
}

/// Fits the params at the places `fitted` of the param vector to a log, starting from those of `model`.
/// Between rows the inputs are taken as held, or as going in a straight line, whichever fits better.
///
/// # Errors
///
/// If the log is too short or out of order, or the search does not converge.
pub fn fit<M: Dynamics<T = f64>>(model: &M, log: &Log<M>, fitted: &[usize]) -> Result<Fit<M>, Error> {
    let layout = model.layout();
    let params = model.param_vector();
    let rows = &log.rows;
    if fitted.is_empty()
        || fitted.iter().enumerate().any(|(at, place)| *place >= params.flat().len() || fitted[..at].contains(place))
    {
        return Err(Error::Unfit("name each param to fit once"));
    }
    if !model.events().is_empty() {
        return Err(Error::Unfit("the fit cannot serve a model with events"));
    }
    if rows.len() < LENGTHS[0] + 2 * fitted.len() || !rows.is_sorted_by_key(|row| row.state.t) {
        return Err(Error::Unfit("the log needs eight rows and two more for each param, by rising time"));
    }
    let is_measured = |&at: &usize| {
        at < layout.velocities || if at < 2 * layout.velocities { log.has_velocities } else { log.has_states }
    };
    let channels: Vec<usize> = (0..layout.tangent()).filter(is_measured).collect();
    let scales = Vector::from_iterator(
        fitted.len(),
        fitted.iter().map(|&at| Some(params.flat()[at].abs()).filter(|&size| size > 0.0).unwrap_or(1.0)),
    );
    let problem = Problem {
        log,
        fitted,
        scales,
        noise: Vector::repeat(channels.len(), 1.0),
        channels,
        pieces: Vec::new(),
        is_held: false,
        substeps: 1,
        is_stuck: false,
    };
    let held = rows
        .iter()
        .any(|row| row.u != rows[0].u)
        .then(|| Problem { is_held: true, ..problem.clone() }.solve(model).ok())
        .flatten();
    let (problem, estimate, triangle) = match (problem.solve(model), held) {
        (Ok(sloped), Some(held)) if sloped.0.level() <= held.0.level() => sloped,
        (sloped, held) => held.map_or(sloped, Ok)?,
    };

    let inverse = pseudo_inverse(&triangle, BLIND)?;
    let confounded = groups(&(Matrix::identity(fitted.len(), fitted.len()) - &inverse * &triangle));
    // The starts have taken up some of the noise, so what is left understates it.
    let measured = (rows.len() * problem.channels.len()) as f64;
    let left = (measured - (problem.pieces.len() * layout.tangent() + fitted.len()) as f64).max(1.0);
    let deviation = |at: usize, _| match confounded.iter().flatten().any(|&blind| blind == at) {
        true => f64::INFINITY,
        false => inverse.row(at).norm() * problem.scales[at] * Real::sqrt(measured / left),
    };
    let deviations = Vector::from_fn(fitted.len(), deviation);
    let confounded = confounded.iter().map(|group| group.iter().map(|&at| fitted[at]).collect()).collect();
    let misses = problem.all_misses(&estimate);
    let correlation = misses.columns(1, rows.len() - 1).dot(&misses.columns(0, rows.len() - 1))
        / misses.norm_squared().max(f64::MIN_POSITIVE);
    let stopped_short = problem.is_stuck || problem.substeps >= MOST_SUBSTEPS;
    Ok(Fit { correlation, stopped_short, model: estimate.model, deviations, confounded, residuals: problem.noise })
}

/// The sets of params that a projector onto the directions without effect ties together.
fn groups(projector: &Matrix) -> Vec<Vec<usize>> {
    let mut groups = Vec::<Vec<usize>>::new();
    for at in (0..projector.nrows()).filter(|&at| projector[(at, at)] > 1e-6) {
        let (tied, others): (Vec<_>, Vec<_>) =
            groups.into_iter().partition(|group| group.iter().any(|&other| projector[(at, other)].abs() > 1e-4));
        let mut group = [tied.concat(), alloc::vec![at]].concat();
        group.sort_unstable();
        groups = [others, alloc::vec![group]].concat();
    }
    groups
}
