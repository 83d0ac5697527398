//! A robot's params from its positions and efforts, by the regressor.
//!
//! Rates come from local polynomials. Each joint's equation W q̈ − RHS = 0 is then averaged over overlapping Hann
//! windows. That filters both of its sides alike, so it stays true, and most noise of the differences cancels.

use alloc::vec::Vec;
use core::f64::consts::{PI, TAU};
use core::ops::{ControlFlow, Range};

use super::bodies::{Group, Linear};
use super::log::{Log, Mended, Repair};
use super::outcome::{BLIND, Certainty, Fit, correlation};
use super::prior::{Problem, spans};
use super::signal::{WILD, spread, with_rates};
use crate::analysis::Error;
use crate::analysis::algebra::{Matrix, Vector, finite, pseudo_inverse, stored};
use crate::model::dense::axpy;
use crate::model::switches::Law;
use crate::{Dense, Dynamics, Model, Real, StateOf};

/// A window lasts this share of the motion's period, but the log has room for so many, and each has so many rows.
const WINDOW: f64 = 1.0 / 12.0;
const FEWEST_WINDOWS: usize = 30;
const FEWEST_ROWS: usize = 6;
/// A polynomial reaches this share of a window to either side, and at least so many rows.
const REACH: f64 = 1.0 / 8.0;
const LEAST_REACH: usize = 3;
/// How often the joints' noise is found anew, and its least share of their largest effort.
const WEIGHINGS: usize = 4;
const LEAST_NOISE: f64 = 1e-5;
/// A column below this share of the efforts is rounding.
const ROUNDING: f64 = 1e-10;
/// A coefficient's size is at least that at which it gives this share of the efforts.
const COEFFICIENT: f64 = 0.03;
/// A joint may be held by its dry friction below this share of the largest usual speed, and a window in which it is
/// for this share of the time is of no use.
const STILL: f64 = 0.02;
const MOSTLY_MOVING: f64 = 0.25;
/// The relative step of a difference.
const DELTA: f64 = 1e-6;

/// The motion in each row, and the windows that have it in all of theirs.
struct Motion<M: Model> {
    states: Vec<StateOf<M>>,
    accelerations: Vec<M::V>,
    windows: Vec<Range<usize>>,
}

impl<M: Dynamics<T = f64>> Motion<M> {
    fn of(log: &Mended<M>) -> Self {
        let length = window_length(log);
        let reach = ((length as f64 * REACH) as usize).max(LEAST_REACH);
        let mut states = Vec::from_iter(log.rows.iter().map(|row| row.state.clone()));
        let mut accelerations = Vec::from_iter(states.iter().map(|state| state.qd.clone()));
        let mut windows = Vec::new();
        for stretch in &log.stretches {
            for joint in 0..log.rows[0].state.q.flat().len() {
                for (row, [q, qd, qdd]) in stretch.clone().zip(joint_rates(log, stretch, joint, reach)) {
                    states[row].q.flat_mut()[joint] = q;
                    states[row].qd.flat_mut()[joint] = qd;
                    accelerations[row].flat_mut()[joint] = qdd;
                }
            }
            let is_known =
                |row: usize| row < stretch.end && accelerations[row].flat().iter().all(|qdd| qdd.is_finite());
            let starts = stretch.clone().skip(reach).step_by(length / 2);
            windows.extend(starts.map(|start| start..start + length).filter(|window| window.clone().all(is_known)));
        }
        Self { states, accelerations, windows }
    }

    /// The mean of each joint's value in each window, one window after the other.
    fn filtered(&self, value: impl Fn(usize) -> M::V) -> Vector {
        let values = Vec::from_iter((0..self.states.len()).map(value));
        let joints = values[0].flat().len();
        let mut means = Vector::zeros(joints * self.windows.len());
        for (mean, window) in means.as_mut_slice().chunks_mut(joints).zip(&self.windows) {
            for (at, value) in values[window.clone()].iter().enumerate() {
                let sine = libm::sin(PI * (at as f64 + 0.5) / window.len() as f64);
                axpy(mean, 2.0 * sine * sine / window.len() as f64, value.flat());
            }
        }
        means
    }

    fn forces(&self, model: &M) -> Vector {
        self.filtered(|row| model.inverse_dynamics(&self.states[row], &self.accelerations[row]))
    }

    /// What the inputs leave unexplained. One that is held until the next row acts half a row later.
    fn misses(&self, model: &M, log: &Mended<M>, is_held: bool) -> Vector {
        -self.filtered(|row| {
            let [now, before] = [row, row.saturating_sub(usize::from(is_held))]
                .map(|row| Vector::from_column_slice(log.rows[row].u.flat()));
            model.required_force(
                &self.states[row],
                &self.accelerations[row],
                &stored(now.lerp(&before, 0.5).as_slice()),
            )
        })
    }

    /// For each equation, whether its joint moves enough for dry friction to be known.
    fn is_moving(&self) -> Vec<bool> {
        let speeds = |joint: usize| self.states.iter().map(move |state| state.qd.flat()[joint]);
        let slow = STILL * (0..self.states[0].qd.flat().len()).map(|joint| spread(speeds(joint))).fold(0.0, f64::max);
        let still = self.filtered(|row| {
            let mut is_still = self.states[row].qd.clone();
            is_still.flat_mut().iter_mut().for_each(|speed| *speed = f64::from(u8::from(speed.abs() < slow)));
            is_still
        });
        still.iter().map(|&share| share < MOSTLY_MOVING).collect()
    }
}

fn joint_rates<M: Model<T = f64>>(
    log: &Mended<M>,
    stretch: &Range<usize>,
    joint: usize,
    reach: usize,
) -> Vec<[f64; 3]> {
    let times = Vec::from_iter(stretch.clone().map(|row| log.rows[row].state.t));
    let value = |row: usize| if log.is_known[(joint, row)] { log.rows[row].state.q.flat()[joint] } else { f64::NAN };
    with_rates(&times, &Vec::from_iter(stretch.clone().map(value)), reach)
}

/// In rows. The period is that of a sine with the spread of the positions and of their rates.
fn window_length<M: Model<T = f64>>(log: &Mended<M>) -> usize {
    let mut travel = 0.0;
    let mut speed = 0.0;
    for joint in 0..log.rows[0].state.q.flat().len() {
        let rates = log.stretches.iter().flat_map(|stretch| joint_rates(log, stretch, joint, 2 * LEAST_REACH));
        let rates = Vec::from_iter(rates.filter(|rates| rates[0].is_finite()));
        let [q, qd] = [0, 1].map(|order| Vector::from_iterator(rates.len(), rates.iter().map(|rates| rates[order])));
        travel += q.variance();
        speed += qd.variance();
    }
    let rows = WINDOW * TAU * Real::sqrt(travel / speed) / log.usual_step;
    (rows as usize).min(log.rows.len() / FEWEST_WINDOWS).max(FEWEST_ROWS)
}

/// The equations Y change = misses, each in units of its joint's noise.
struct Weighed {
    regressor: Matrix,
    misses: Vector,
    /// By joint.
    noise: Vector,
    wild: usize,
}

impl Weighed {
    fn new(
        regressor: &Matrix,
        misses: &Vector,
        is_used: &[bool],
        joints: usize,
        least_noise: f64,
    ) -> Result<Self, Error> {
        let mut noise = Vector::repeat(joints, 1.0);
        let mut is_kept = is_used.to_vec();
        let weigh = |noise: &Vector, is_kept: &[bool]| {
            let weights =
                Vector::from_fn(misses.len(), |at, _| if is_kept[at] { 1.0 / noise[at % joints] } else { 0.0 });
            (regressor.map_with_location(|at, _, entry| weights[at] * entry), misses.component_mul(&weights))
        };
        for _ in 0..WEIGHINGS {
            let (weighed, target) = weigh(&noise, &is_kept);
            let inverse = pseudo_inverse(&weighed, BLIND)?;
            let left = misses - regressor * (&inverse * target);
            // An equation's residual is smaller than its noise by what the params have taken up of it.
            let free = |at: usize| 1.0 - weighed.row(at).tr_dot(&inverse.column(at));
            let left =
                Vector::from_fn(
                    left.len(),
                    |at, _| if is_used[at] { left[at] / Real::sqrt(free(at)) } else { f64::NAN },
                );
            noise = Vector::from_fn(joints, |joint, _| {
                spread(left.iter().copied().skip(joint).step_by(joints)).max(least_noise)
            });
            is_kept = (0..left.len())
                .map(|at| is_used[at] && (left[at].is_nan() || left[at].abs() < WILD * noise[at % joints]))
                .collect();
        }
        let (regressor, misses) = weigh(&noise, &is_kept);
        Ok(Self {
            regressor,
            misses,
            noise,
            wild: is_used.iter().zip(&is_kept).filter(|(used, kept)| used != kept).count(),
        })
    }

    fn level(&self) -> f64 {
        self.noise.map(Real::ln).sum()
    }
}

/// Like [`fit_observed`](super::fit_observed) for params that enter linearly, with every position measured, in a model
/// without free bodies, constraints or first-order states. The residuals are those of the filtered efforts. What the log
/// cannot tell stays near the model's values, and all that changes is physically possible.
///
/// # Errors
///
/// If the model or the log is not of that kind, or `observe` ends the work.
pub fn regress<M: Dynamics<T = f64>>(
    model: &M,
    log: &Log<M>,
    unknowns: &[Linear],
    mut observe: impl FnMut() -> ControlFlow<()>,
) -> Result<Fit<M>, Error> {
    let layout = model.layout();
    let joints = layout.velocities;
    let mut log = log.mended(model)?;
    let is_plain = !layout.has_rotations() && layout.holonomic.is_empty() && layout.states == 0;
    if !is_plain || !(0..joints).all(|joint| log.is_measured(joint)) {
        return Err(Error::Unfit(
            "a regression needs every position, and no free body, constraint or first-order state",
        ));
    }
    let motion = Motion::of(&log);
    if motion.windows.len() < FEWEST_WINDOWS {
        return Err(Error::Unfit("the log needs a hundred rows or more without a gap"));
    }
    let params = model.param_vector();
    let mut groups = Group::all(unknowns, params.flat());
    let forces = motion.forces(model);
    let mut columns = Vec::new();
    for group in &mut groups {
        for at in 0..group.params.places().len() {
            if observe().is_break() {
                return Err(Error::Unfit("the fit was ended"));
            }
            let mut x = group.coordinates(params.flat());
            x[at] += 1.0;
            let mut varied = params.clone();
            group.store(&x, varied.flat_mut());
            let mut column = motion.forces(&model.with_param_vector(&varied)) - &forces;
            if column.amax() < ROUNDING * forces.amax() {
                column.fill(0.0);
            } else if !group.is_link() {
                let growth = COEFFICIENT * forces.norm() / column.norm();
                group.size *= growth;
                column *= growth;
            }
            columns.push(column);
        }
    }
    let regressor = finite(Matrix::from_columns(&columns))?;
    let has_friction = model.rows().any(|row| row.law == Law::Dry);
    let is_used = if has_friction { motion.is_moving() } else { alloc::vec![true; forces.len()] };
    let least_noise = (LEAST_NOISE * forces.amax()).max(f64::MIN_POSITIVE);
    let weighed =
        |is_held| Weighed::new(&regressor, &motion.misses(model, &log, is_held), &is_used, joints, least_noise);
    let [sloped, held] = [weighed(false)?, weighed(true)?];
    let weighed = if held.level() < sloped.level() { held } else { sloped };
    log.repairs.retain(|repair| !matches!(repair, Repair::NoisyInput { .. }));
    log.repairs.extend((weighed.wild > 0).then_some(Repair::WildEfforts { count: weighed.wild }));
    outcome(model, &groups, weighed, log.repairs)
}

fn coordinates(groups: &[Group], params: &[f64]) -> Vector {
    Vec::from_iter(groups.iter().flat_map(|group| Vec::from(group.coordinates(params).data))).into()
}

fn outcome<M: Dynamics<T = f64>>(
    model: &M,
    groups: &[Group],
    weighed: Weighed,
    repairs: Vec<Repair>,
) -> Result<Fit<M>, Error> {
    let Weighed { regressor, misses, noise, .. } = weighed;
    let mut params = model.param_vector();
    let qr = regressor.clone().qr();
    let problem =
        Problem { groups, file: coordinates(groups, params.flat()), triangle: qr.r(), target: qr.q().tr_mul(&misses) };
    let change = problem.solve()?;
    for (group, span) in spans(groups).filter(|(_, span)| change.rows_range(span.clone()).amax() > 0.0) {
        group.store(&(&problem.file + &change).rows_range(span).into(), params.flat_mut());
    }

    let fitted = Vec::from_iter(groups.iter().flat_map(|group| group.params.places()));
    let sizes = Vec::from_iter(groups.iter().flat_map(|group| Vec::from(group.param_sizes().data)));
    let slope = |(&place, size): (&usize, &f64)| {
        let [ahead, behind] = [DELTA, -DELTA].map(|step| {
            let mut moved = params.clone();
            moved.flat_mut()[place] += step * size;
            coordinates(groups, moved.flat())
        });
        (ahead - behind) / (2.0 * DELTA)
    };
    let by_params = Matrix::from_columns(&Vec::from_iter(fitted.iter().zip(&sizes).map(slope)));
    let certainty = Certainty::of(&(&problem.triangle * by_params))?;
    let left = misses - regressor * change;
    Ok(Fit {
        model: model.with_param_vector(&params),
        deviations: certainty.deviations(|at| sizes[at] * certainty.inverse.row(at).norm()),
        confounded: certainty.confounded(&fitted),
        // Windows that follow each other overlap.
        correlation: correlation(&Matrix::from_column_slice(noise.len(), left.len() / noise.len(), left.as_slice()), 2),
        channels: (0..noise.len()).collect(),
        residuals: noise,
        stopped_short: false,
        has_converged: true,
        repairs,
    })
}
