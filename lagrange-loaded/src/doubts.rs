//! Warnings about a result at one state that is computed right, but may not mean what it seems to.

use lagrange_core::internal::Kind;
use lagrange_runtime::analysis::redundant_rows;
use lagrange_runtime::nalgebra::DMatrix;
use lagrange_runtime::{Dynamics, Linearize, Model};

use crate::explain::Warning;
use crate::mechanism::{Mechanism, State, Vector};

/// The powers of ten of the times, in seconds, by which the equations are probed.
const DELAYS: std::ops::RangeInclusive<i32> = -15..=8;
/// It keeps those times off the zeros of a period that is a round number.
const ODD: f64 = 0.737_164_9;
/// A change by less than this share of a value is none, and likewise by less than `ROUNDING` of the others in its row.
const SLIGHT: f64 = 1e-6;
const ROUNDING: f64 = 1e-13;
/// A period is tried at so many times, and a term may be off by this share of its swing.
const PHASES: usize = 16;
const OUT_OF_STEP: f64 = 1e-2;
/// The share of a gap's terms that a search may leave of a contact that only touches.
const TOUCHING: f64 = 1e-9;

/// One state of a model, with its inputs.
pub struct Point<'a> {
    /// With its params.
    pub model: &'a Mechanism,
    /// It need not meet the constraints.
    pub state: &'a State,
    /// The inputs.
    pub u: &'a Vector,
}

impl Point<'_> {
    /// Of rows that ask for different things, of which the solver heeds only some.
    pub fn contradiction(&self) -> Option<Warning> {
        let Self { model, state, u } = *self;
        if model.interface().constraints.is_empty() || redundant_rows(model, state).is_empty() {
            return None;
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
        let sizes = self.acceleration_sizes(&qdd);
        let unmet = model.shared.loaded().unmet_row(variables, sizes.as_slice());
        if let Ok(Some(row)) = unmet {
            let constraint = &model.interface().constraints[row];
            let message =
                format!("no acceleration meets all constraints here, and that of `{}` is missed", constraint.name);
            let help = "it contradicts another row, or this state is off the constraints or at a singular pose";
            return Some(Warning::new(Some(constraint.span), message, help));
        }
        lagrange_runtime::assemble(model, state, &(model.state_to_vector(state) * 0.0)).err()?;
        model.ordinary_state().err()
    }

    /// The largest acceleration, with the constraints or without, in the units of each coordinate.
    fn acceleration_sizes(&self, qdd: &Vector) -> Vector {
        let units = self.model.get_W(self.state).diagonal().map(|mass| mass.abs().sqrt());
        let force = self.model.get_RHS(self.state, self.u);
        let weighed = (0..units.len()).filter(|&at| units[at] > 0.0);
        let largest = weighed.map(|at| (force[at] / units[at]).hypot(qdd[at] * units[at])).fold(0.0, f64::max);
        units.map(|unit| if unit > 0.0 { largest / unit } else { qdd.amax() })
    }

    /// Of each contact that the state is beyond. The analyses know nothing of events.
    pub fn contacts(&self, guess: &State) -> Vec<Warning> {
        let Self { model, state, u } = *self;
        let mut warnings = Vec::new();
        if model.interface().events.is_empty() {
            return warnings;
        }
        let (gaps, guards) = lagrange_runtime::internal::event_values(model, state, u);
        let nudged = State { q: &state.q * (1.0 + TOUCHING), ..state.clone() };
        let nearby = lagrange_runtime::internal::event_values(model, &nudged, u).0;
        let at_guess = lagrange_runtime::internal::event_values(model, guess, u).0;
        for (at, event) in model.interface().events.iter().enumerate() {
            let is_barrier = !event.both_ways && event.has_jumps && guards[at] != 0.0;
            let slack = (nearby[at] - gaps[at]).abs() + TOUCHING * at_guess[at].abs();
            if is_barrier && gaps[at] < -slack {
                let message = format!("this state is beyond the contact `{}`, by {:.3e}", event.name, -gaps[at]);
                let help = "the analyses pass over events; write a contact that stays closed as a `constraint`";
                warnings.push(Warning::new(Some(event.span), message, help));
            }
        }
        warnings
    }

    /// If the equations near this state are others at another time.
    pub fn time_dependence(&self) -> Option<Warning> {
        if !self.model.interface().holds_time {
            return None;
        }
        let now = self.terms(self.state.t);
        let differs = |later: DMatrix<f64>| {
            now.row_iter().zip(later.row_iter()).any(|(now, later)| {
                let floor = ROUNDING * now.amax().max(later.amax());
                now.iter().zip(&later).any(|(now, later)| (later - now).abs() > SLIGHT * now.abs() + floor)
            })
        };
        DELAYS.map(|power| self.terms(self.state.t + ODD * 10_f64.powi(power))).any(differs).then(|| {
            let message =
                format!("the equations depend on the time `t`, and this result holds only at t = {}", self.state.t);
            Warning::new(
                None,
                message,
                "eigenvalues and gains of one instant say nothing of stability; simulate to see it",
            )
        })
    }

    /// If the equations near this state are others one `period` later.
    pub fn aperiodicity(&self, period: f64) -> Option<Warning> {
        if !self.model.interface().holds_time {
            return None;
        }
        let times = (0..PHASES).map(|at| self.state.t + period * (at as f64 + ODD) / PHASES as f64);
        let pairs = Vec::from_iter(times.map(|t| [t, t + period].map(|t| self.terms(t))));
        let first = &pairs[0][0];
        let swings = pairs.iter().flatten().fold(first * 0.0, |most, terms| most.sup(&(terms - first).abs()));
        let allowed = (swings * OUT_OF_STEP).add_scalar(ROUNDING * first.amax());
        let differs = |[now, later]: &[DMatrix<f64>; 2]| ((later - now).abs() - &allowed).max() > 0.0;
        pairs.iter().any(differs).then(|| {
            let message = format!("the equations do not repeat after {period} s, so the multipliers tell nothing");
            Warning::new(None, message, "give the period of what drives the model, or a multiple of it")
        })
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
