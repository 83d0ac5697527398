//! Params from a log, by multiple shooting.
//!
//! The log is cut into pieces. Each is simulated from a start of its own, and the params and all
//! starts are fitted to the measurements by least squares. So nothing noisy is differentiated, and an
//! unstable or chaotic motion does no harm. Each channel is weighted by its own residual, and the
//! pieces grow for as long as the model can follow them.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::ops::{ControlFlow, Range};

use super::log::{Mended, Reading, Repair};
use super::outcome::{BLIND, Certainty, Fit, correlation};
use super::signal::{spread, wild};
use crate::analysis::Error;
use crate::analysis::algebra::{Matrix, Vector, finite, pseudo_inverse, stored};
use crate::model::dense::axpy;
use crate::{Dense, Dynamics, Explicit, Model, Real, StateOf, project};

/// The rows of a piece, in each round. Longer ones are kept if they leave less than this many times the noise.
const LENGTHS: [usize; 4] = [8, 32, 128, 512];
const WORSE: f64 = 1.5;
const MOST_ITERATIONS: usize = 60;
/// The relative step of a difference.
const DELTA: f64 = 1e-5;
/// A search has stopped short if its next step would still move a param by this share, and by a standard deviation.
const SHORT: f64 = 1e-3;
const MOST_SUBSTEPS: usize = 256;
/// Misses below this share of their root mean square are never wild, however quiet the rest of the log is.
const LEAST_SPREAD: f64 = 0.1;
/// The scatter between pieces says nothing if they are fewer.
const FEWEST_PIECES: usize = 8;

type Observer<'a> = &'a mut dyn FnMut() -> ControlFlow<()>;

#[derive(Clone)]
struct Estimate<M: Model> {
    model: M,
    starts: Vec<StateOf<M>>,
}

#[derive(Clone)]
struct Problem<'a, M: Model> {
    log: Rc<Mended<M>>,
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
    has_converged: bool,
    /// Whether the observer has ended the search.
    is_ended: bool,
}

/// The end of a round.
struct Round<'a, M: Model> {
    problem: Problem<'a, M>,
    estimate: Estimate<M>,
    /// The triangular factor of the least squares in the params.
    triangle: Matrix,
    pieces: Vec<Eliminated>,
}

/// One piece's least squares, with its start eliminated: that start moves by `start − by_params × step`.
struct Eliminated {
    start: Vector,
    by_params: Matrix,
    /// Its share of the gradient by the params.
    pull: Vector,
}

impl<'a, M: Dynamics<T = f64>> Problem<'a, M> {
    /// The misses of one piece, row after row, in units of the noise. What is not known misses by nothing.
    fn misses(&self, model: &M, start: &StateOf<M>, piece: &Range<usize>) -> Vector {
        let mut state = start.clone();
        let mut misses = Vec::new();
        let rows = &self.log.rows[piece.clone()];
        for (at, Reading { state: measured, u }) in rows.iter().enumerate() {
            project(model, &mut state);
            let miss = model.difference(&state, measured);
            misses.extend(self.channels.iter().zip(&self.noise).map(|(&channel, noise)| {
                if self.log.is_known[(channel, piece.start + at)] { miss.flat()[channel] / noise } else { 0.0 }
            }));
            let Some(Reading { state: next, u: next_u }) = rows.get(at + 1).filter(|next| next.state.t > measured.t)
            else {
                continue;
            };
            let substeps = self.substeps * (((next.t - measured.t) / self.log.usual_step + 0.5) as usize).max(1);
            for _ in 0..substeps {
                state = Explicit::Rk4.step(model, &state, (next.t - measured.t) / substeps as f64, |stage, _| {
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
            let left = columns - by_start * &absorbed;
            let pull = left.columns(0, count).tr_mul(&left.column(count));
            let mut stacked = left.insert_rows(0, count + 1, 0.0);
            stacked.rows_mut(0, count + 1).copy_from(&factor);
            factor = stacked.qr().r();
            eliminated.push(Eliminated {
                start: -absorbed.column(count),
                by_params: absorbed.columns(0, count).into_owned(),
                pull,
            });
        }
        Ok((factor, eliminated))
    }

    /// Gauss–Newton, until a step is small beside the uncertainty.
    fn refine(mut self, mut estimate: Estimate<M>, observe: Observer) -> Result<Round<'a, M>, Error> {
        let count = self.fitted.len();
        let known = self.known();
        let mut iterations = 0;
        loop {
            iterations += 1;
            self.is_ended = observe().is_break();
            let squares = finite(self.all_misses(&estimate))?.map(|miss| miss * miss).column_sum();
            let spread = squares.component_div(&known).map(Real::sqrt).component_mul(&self.noise);
            // No channel is trusted without bound, and none beyond the rounding of the differences.
            self.noise = spread.map(|noise| noise.max(1e-4 * spread.max()).max(1e-9));
            let cost = self.all_misses(&estimate).norm_squared();
            let (factor, eliminated) = self.reduce(&estimate)?;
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
            let better = (0..12).find_map(trial);
            let gain = better.as_ref().map_or(0.0, |better| better.0);
            estimate = better.map_or(estimate, |better| better.1);
            self.has_converged = !self.is_ended && gain < 0.01_f64.max(1e-6 * cost);
            if self.has_converged || self.is_ended || iterations == MOST_ITERATIONS {
                self.is_stuck = step.amax() > SHORT && (&triangle * &step).norm_squared() > count as f64;
                return Ok(Round { problem: self, estimate, triangle, pieces: eliminated });
            }
        }
    }

    /// How many values each channel has.
    fn known(&self) -> Vector {
        let count =
            |&channel: &usize| self.log.is_known.row(channel).iter().filter(|&&is_known| is_known).count() as f64;
        Vector::from_iterator(self.channels.len(), self.channels.iter().map(count))
    }

    /// The state of a row, with velocities that are not measured taken from the positions beside it.
    fn first_guess(&self, model: &M, row: usize, stretch: &Range<usize>) -> StateOf<M> {
        let rows = &self.log.rows;
        let mut state = rows[row].state.clone();
        let before = &rows[row.saturating_sub(2).max(stretch.start)].state;
        let after = &rows[row + 2].state;
        let moved = model.difference(after, before);
        let coordinates = model.layout().velocities;
        for (at, velocity) in state.qd.flat_mut().iter_mut().enumerate() {
            if after.t > before.t && !self.channels.contains(&(coordinates + at)) {
                *velocity = moved.flat()[at] / (after.t - before.t);
            }
        }
        state
    }

    /// Cuts the log anew. Each piece starts from the old estimate, if one started there too.
    fn cut(&mut self, length: usize, estimate: &mut Estimate<M>) {
        let mut pieces = Vec::new();
        let mut starts = Vec::new();
        for stretch in &self.log.stretches {
            let count = (stretch.len() / length).max(1);
            for at in 0..count {
                let first = stretch.start + at * length;
                let old = self.pieces.binary_search_by_key(&first, |old| old.start);
                starts.push(old.map_or_else(
                    |_| self.first_guess(&estimate.model, first, stretch),
                    |old| estimate.starts[old].clone(),
                ));
                pieces.push(first..if at + 1 == count { stretch.end } else { first + length });
            }
        }
        estimate.starts = starts;
        self.pieces = pieces;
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

    /// Takes out the values whose misses stand out, and says whether there were any.
    fn drop_wild(&mut self, estimate: &Estimate<M>) -> bool {
        let misses = self.all_misses(estimate);
        let times = Vec::from_iter(self.log.rows.iter().map(|row| row.state.t));
        let mut has_dropped = false;
        for (&channel, own) in self.channels.iter().zip(misses.row_iter()) {
            let known = own.iter().zip(self.log.is_known.row(channel));
            let own = Vec::from_iter(known.map(|(&miss, &is_known)| if is_known { miss } else { f64::NAN }));
            for row in wild(&times, &own, spread(own.iter().copied()).max(LEAST_SPREAD)) {
                let log = Rc::make_mut(&mut self.log);
                log.is_known[(channel, row)] = false;
                log.note_wild(channel, log.rows[row].state.t);
                has_dropped = true;
            }
        }
        has_dropped
    }

    fn round(&self, length: usize, estimate: &Estimate<M>, observe: Observer) -> Result<Round<'a, M>, Error> {
        let mut problem = self.clone();
        let mut estimate = estimate.clone();
        problem.cut(length, &mut estimate);
        let mut round = problem.refine(estimate, observe)?;
        if !round.problem.is_ended && round.problem.drop_wild(&round.estimate) {
            round = round.problem.refine(round.estimate, observe)?;
        }
        Ok(round)
    }

    fn solve(&self, model: &M, observe: Observer) -> Result<Round<'a, M>, Error> {
        let afresh = Estimate { model: model.clone(), starts: Vec::new() };
        // Short pieces say too little of a coordinate that has no sensor, so their estimate may lead astray.
        let is_partial = self.log.repairs.iter().any(|repair| matches!(repair, Repair::Unmeasured { .. }));
        let mut best = self.round(LENGTHS[0], &afresh, observe);
        for length in LENGTHS.into_iter().skip(1) {
            if best.as_ref().is_ok_and(|best| best.problem.is_ended) {
                break;
            }
            let continued =
                best.as_ref().ok().and_then(|best| best.problem.round(length, &best.estimate, observe).ok());
            let restarted = is_partial.then(|| self.round(length, &afresh, observe).ok()).flatten();
            match better(continued, restarted) {
                Some(longer) if best.as_ref().ok().is_none_or(|best| longer.is_as_good_as(best)) => best = Ok(longer),
                _ if is_partial => {}
                _ => break,
            }
        }
        best
    }
}

/// The first at a tie.
fn better<'a, M: Dynamics<T = f64>>(a: Option<Round<'a, M>>, b: Option<Round<'a, M>>) -> Option<Round<'a, M>> {
    a.into_iter().chain(b).min_by(|a, b| a.problem.level().total_cmp(&b.problem.level()))
}

impl<M: Dynamics<T = f64>> Round<'_, M> {
    fn is_as_good_as(&self, shorter: &Self) -> bool {
        (self.problem.has_converged || self.problem.is_ended || !shorter.problem.has_converged)
            && self.problem.level() < WORSE * shorter.problem.level()
    }

    fn outcome(self) -> Result<Fit<M>, Error> {
        let Self { problem, estimate, triangle, pieces } = self;
        let certainty = Certainty::of(&triangle)?;
        // The starts have taken up some of the noise, so what is left understates it.
        let measured = problem.known().sum();
        let unknowns = pieces.len() * estimate.model.layout().tangent() + problem.fitted.len();
        let inflation = Real::sqrt(measured / (measured - unknowns as f64).max(1.0));
        // Noise on an input moves a whole piece. How far each piece would move the params shows that.
        let is_noisy = problem.log.repairs.iter().any(|repair| matches!(repair, Repair::NoisyInput { .. }));
        let pulls = Matrix::from_columns(&Vec::from_iter(pieces.into_iter().map(|piece| piece.pull)));
        let scatter = &certainty.inverse * certainty.inverse.tr_mul(&pulls);
        let deviation = |at: usize| {
            let by_scatter = if is_noisy && pulls.ncols() >= FEWEST_PIECES { scatter.row(at).norm() } else { 0.0 };
            problem.scales[at] * by_scatter.max(inflation * certainty.inverse.row(at).norm())
        };
        Ok(Fit {
            deviations: certainty.deviations(deviation),
            confounded: certainty.confounded(problem.fitted),
            correlation: correlation(&problem.all_misses(&estimate), 1),
            stopped_short: problem.is_stuck || problem.substeps >= MOST_SUBSTEPS,
            has_converged: problem.has_converged,
            repairs: problem.log.repairs.clone(),
            channels: problem.channels,
            residuals: problem.noise,
            model: estimate.model,
        })
    }
}

pub fn fit<M: Dynamics<T = f64>>(
    model: &M,
    log: Mended<M>,
    fitted: &[usize],
    observe: Observer,
) -> Result<Fit<M>, Error> {
    let channels = Vec::from_iter((0..model.layout().tangent()).filter(|&channel| log.is_measured(channel)));
    if log.rows.len() < LENGTHS[0] + 2 * fitted.len() || channels.is_empty() {
        return Err(Error::Unfit(
            "the log needs eight rows with a measurement and the inputs, and two more for each param",
        ));
    }
    let params = model.param_vector();
    let size = |&at: &usize| Some(params.flat()[at].abs()).filter(|&size| size > 0.0).unwrap_or(1.0);
    let is_driven = log.rows.iter().any(|row| row.u != log.rows[0].u);
    let problem = Problem {
        log: Rc::new(log),
        fitted,
        scales: Vector::from_iterator(fitted.len(), fitted.iter().map(size)),
        noise: Vector::repeat(channels.len(), 1.0),
        channels,
        pieces: Vec::new(),
        is_held: false,
        substeps: 1,
        is_stuck: false,
        has_converged: false,
        is_ended: false,
    };
    let held = is_driven.then(|| Problem { is_held: true, ..problem.clone() }.solve(model, observe).ok()).flatten();
    match problem.solve(model, observe) {
        Ok(sloped) => better(Some(sloped), held).ok_or(Error::NotFinite),
        Err(error) => held.ok_or(error),
    }?
    .outcome()
}
