//! Warnings about a result at one state that is computed right, but may not mean what it seems to.

use lagrange_core::internal::{Diagnostic, Interpreted, Kind, Loaded};
use lagrange_runtime::analysis::redundant_rows;
use lagrange_runtime::nalgebra::DMatrix;
use lagrange_runtime::{Dynamics, Linearize, Model};

use crate::model::{State, Vector, warn};
use crate::{run, terminal};

/// The powers of ten of the times, in seconds, by which the equations are probed.
const DELAYS: std::ops::RangeInclusive<i32> = -15..=8;
/// It keeps those times off the zeros of a period that is a round number.
const ODD: f64 = 0.737_164_9;
/// A change by less than this share of a value is none, and likewise by less than `ROUNDING` of the others in its row.
const SLIGHT: f64 = 1e-6;
const ROUNDING: f64 = 1e-13;
/// The share of a gap's terms that a search may leave of a contact that only touches.
const TOUCHING: f64 = 1e-9;
/// The starts from which a state on the constraints is sought, each farther out by `SPREAD`.
const STARTS: usize = 40;
const SPREAD: f64 = 0.1;
/// Poses of these sizes are scattered in plain units.
const ORDINARY: std::ops::Range<f64> = 1e-3..1e3;
/// The n² m of all those starts, and of all states that `f32` is tried on.
const SAMPLING_WORK: usize = 200_000_000;

/// One state of a model, with its inputs.
pub struct Point<'a> {
    pub loaded: &'a Loaded,
    pub model: &'a Interpreted,
    pub state: &'a State,
    pub u: &'a Vector,
}

/// A state near `centre` that is nothing special.
pub fn scattered(model: &Interpreted, centre: &State, seed: usize, size: f64) -> State {
    let extents = extents(model, centre);
    let change = |at: usize, _| {
        let extent = extents.get(at).filter(|extent| extent.is_normal() && !ORDINARY.contains(extent));
        size * extent.unwrap_or(&1.0) * ((1 + at + 31 * seed).pow(2) as f64).sin()
    };
    model.displaced(centre, &Vector::from_fn(model.layout().tangent(), change))
}

/// The size of a whole pose in the units of each coordinate, which the masses tell. It is empty for the neutral one.
fn extents(model: &Interpreted, state: &State) -> Vec<f64> {
    if *state == model.neutral() {
        return Vec::new();
    }
    let units = model.get_W(state).diagonal().map(|mass| mass.abs().sqrt());
    let whole = model.difference(state, &model.neutral()).rows(0, units.len()).component_mul(&units).amax();
    units.iter().map(|unit| whole / unit).collect()
}

/// `wanted`, or fewer for a model with so many constraints that each state takes long to bring onto them.
pub fn affordable_samples(model: &Interpreted, wanted: usize) -> usize {
    let work = model.layout().velocities.pow(2) * model.layout().holonomic.len();
    (SAMPLING_WORK / work.max(1)).clamp(2, wanted)
}

/// An ordinary state that meets the constraints, near the first scenario's start. It warns if it finds none.
pub fn ordinary_state(loaded: &Loaded, model: &Interpreted) -> Option<State> {
    let has_scenario = !loaded.equations.model.scenarios.is_empty();
    let start = if has_scenario { run::scenario_start(model, 0) } else { model.neutral() };
    let everything = Vector::from_element(model.state_to_vector(&start).len(), 1.0);
    let guesses =
        (1..=affordable_samples(model, STARTS)).map(|seed| scattered(model, &start, seed, SPREAD * seed as f64));
    let found =
        guesses.chain([start.clone()]).find_map(|guess| lagrange_runtime::assemble(model, &guess, &everything).ok());
    if found.is_none() {
        terminal::tell(
            "warning: no state was found that meets the constraints, so they may contradict each other\n\
             help: if there is one, give a scenario with `guess` values near it",
        );
    }
    found
}

impl Point<'_> {
    /// Warns of rows that ask for different things, of which the solver heeds only some.
    pub fn contradiction(&self) {
        let Self { loaded, model, state, u } = *self;
        if loaded.equations.model.constraints.is_empty() || redundant_rows(model, state).is_empty() {
            return;
        }
        let qdd = model.forward_dynamics(state, u);
        let params = model.param_vector();
        let variables = |kind| match kind {
            Kind::Param => params.as_slice(),
            Kind::Time => std::slice::from_ref(&state.t),
            Kind::Position => state.q.as_slice(),
            Kind::Velocity => state.qd.as_slice(),
            _ => qdd.as_slice(),
        };
        if let Some(row) = loaded.equations.clone().unmet_row(variables, self.acceleration_sizes(&qdd).as_slice()) {
            let constraint = &loaded.equations.model.constraints[row];
            let message =
                format!("no acceleration meets all constraints here, and that of `{}` is missed", constraint.name);
            let help = "it contradicts another row, or this state is off the constraints or at a singular pose";
            warn(loaded, &Diagnostic::warning(constraint.span, message).help(help));
        } else if lagrange_runtime::assemble(model, state, &(model.state_to_vector(state) * 0.0)).is_err() {
            ordinary_state(loaded, model);
        }
    }

    /// The largest acceleration, with the constraints or without, in the units of each coordinate.
    fn acceleration_sizes(&self, qdd: &Vector) -> Vector {
        let units = self.model.get_W(self.state).diagonal().map(|mass| mass.abs().sqrt());
        let force = self.model.get_RHS(self.state, self.u);
        let weighed = (0..units.len()).filter(|&at| units[at] > 0.0);
        let largest = weighed.map(|at| (force[at] / units[at]).hypot(qdd[at] * units[at])).fold(0.0, f64::max);
        units.map(|unit| if unit > 0.0 { largest / unit } else { qdd.amax() })
    }

    /// Warns of each contact that the state is beyond. The analyses know nothing of events.
    pub fn contacts(&self, guess: &State) {
        let Self { loaded, model, state, u } = *self;
        if loaded.equations.model.events.is_empty() {
            return;
        }
        let (gaps, guards) = lagrange_runtime::internal::event_values(model, state, u);
        let nudged = State { q: &state.q * (1.0 + TOUCHING), ..state.clone() };
        let nearby = lagrange_runtime::internal::event_values(model, &nudged, u).0;
        let at_guess = lagrange_runtime::internal::event_values(model, guess, u).0;
        for (at, event) in loaded.equations.model.events.iter().enumerate() {
            let is_barrier = !event.both_ways && !event.jumps.is_empty() && guards[at] != 0.0;
            let slack = (nearby[at] - gaps[at]).abs() + TOUCHING * at_guess[at].abs();
            if is_barrier && gaps[at] < -slack {
                let message = format!("this state is beyond the contact `{}`, by {:.3e}", event.name, -gaps[at]);
                let help = "the analyses pass over events; write a contact that stays closed as a `constraint`";
                warn(loaded, &Diagnostic::warning(event.span, message).help(help));
            }
        }
    }

    /// Warns if the equations near this state are others at another time.
    pub fn time_dependence(&self) {
        if !self.loaded.equations.holds_time() {
            return;
        }
        let now = self.terms(self.state.t);
        let differs = |later: DMatrix<f64>| {
            now.row_iter().zip(later.row_iter()).any(|(now, later)| {
                let floor = ROUNDING * now.amax().max(later.amax());
                now.iter().zip(&later).any(|(now, later)| (later - now).abs() > SLIGHT * now.abs() + floor)
            })
        };
        if DELAYS.map(|power| self.terms(self.state.t + ODD * 10_f64.powi(power))).any(differs) {
            terminal::tell(&format!(
                "warning: the equations depend on the time `t`, and this result holds only at t = {}\n\
                 help: eigenvalues and gains of one instant say nothing of stability; simulate to see it",
                self.state.t
            ));
        }
    }

    /// q̈, ż and the rows of the constraints, each with its derivatives.
    fn terms(&self, t: f64) -> DMatrix<f64> {
        let state = self.state.clone().at(t);
        let linear = self.model.linearize(&state, self.u);
        let constraints = self.model.constraints(&state);
        let rates = [linear.qdd.as_slice(), self.model.z_dot(&state, self.u).as_slice()].concat();
        let n = state.qd.len();
        let size = self.model.layout().tangent();
        let rows = constraints.residuals.len();
        let mut terms = DMatrix::zeros(rates.len() + rows, 1 + size + self.u.len());
        terms.column_mut(0).copy_from_slice(&[&rates, constraints.residuals.as_slice()].concat());
        terms.view_mut((0, 1), (rates.len(), size)).copy_from(&linear.A().rows_range(n..));
        terms.view_mut((0, 1 + size), (rates.len(), self.u.len())).copy_from(&linear.B().rows_range(n..));
        terms.view_mut((rates.len(), 1), (rows, n)).copy_from(&constraints.jacobian);
        terms
    }
}
