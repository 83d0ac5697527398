//! How small changes of a motion grow: the largest Lyapunov exponent, and Floquet's multipliers.

use std::f64::consts::TAU;
use std::ops::ControlFlow;

use lagrange_core::Error;
use lagrange_runtime::analysis::LinearModel;
use lagrange_runtime::nalgebra::{Complex, DMatrix};
use lagrange_runtime::{Method, Model, Simulation};

use crate::doubts::Point;
use crate::explain::Warning;
use crate::inputs::{Inputs, Outside};
use crate::mechanism::{Mechanism, State, Vector};
use crate::operating::{NamedLinearModel, Warn, plain};
use crate::request::{PointRequest, RunRequest};
use crate::scenario::stream_until;

/// A run is made in this many parts, after each of which δ is put back on the constraints.
const PARTS: usize = 100;
/// The first parts, in which δ turns into the direction of fastest growth, and which do not count.
const SETTLING: usize = 10;
const TOLERANCE: f64 = 1e-11;
/// A motion counts as periodic if it comes back within this share of the state's size.
const CLOSED: f64 = 1e-4;

/// In 1/s.
pub struct Lyapunov {
    /// Over all of the run that counts.
    pub exponent: f64,
    /// Over each half of that.
    pub halves: [f64; 2],
}

/// What one period does to a small change of state.
pub struct Floquet {
    /// The names of the independent variables.
    pub states: Vec<String>,
    /// Their change after a period, by that before.
    pub monodromy: DMatrix<f64>,
    /// Its eigenvalues, the largest first.
    pub multipliers: Vec<Complex<f64>>,
}

/// A run of a model with δ among its states.
struct Varied<'a> {
    simulation: Simulation<Mechanism, Inputs<'a>>,
    duration: f64,
    /// Without δ.
    start: State,
    model: Mechanism,
}

/// The end of a part of such a run.
struct Grown {
    state: State,
    u: Vector,
    /// Of length 1.
    delta: Vector,
    logarithm: f64,
}

impl Varied<'_> {
    fn advance(&self, state: &State, delta: &Vector, duration: f64) -> Result<Grown, Error> {
        let z = [state.z.as_slice(), delta.normalize().as_slice(), &[delta.norm().ln()]].concat().into();
        let simulation =
            self.simulation.clone().start(State { z, ..state.clone() }).duration(duration).interval(duration);
        let varied = self.simulation.model();
        let end = stream_until(simulation, &mut |_| ControlFlow::Continue(()))
            .map_err(|failure| varied.explain(failure))?
            .end;
        varied.failure()?;
        if end.event.is_some_and(|at| varied.interface().events[at].stops) {
            return Err(Error::advised(
                format!("an event stopped the run at t = {}", end.state.t),
                "take a shorter time",
            ));
        }
        let own = state.z.len();
        Ok(Grown {
            delta: end.state.z.rows(own, delta.len()).into_owned(),
            logarithm: end.state.z[own + delta.len()],
            state: State { z: end.state.z.rows(0, own).into_owned(), ..end.state },
            u: end.u,
        })
    }

    /// The change that meets the constraints, and agrees with `delta` in the independent variables.
    fn allowed(&self, state: &State, u: &Vector, delta: Vector) -> Result<Vector, Error> {
        if self.model.layout().holonomic.is_empty() {
            return Ok(delta);
        }
        let linear = LinearModel::new(&self.model, state, u, &[]).map_err(plain)?;
        Ok(&linear.basis * delta.select_rows(&linear.states))
    }
}

impl Mechanism {
    fn varied<'a>(
        &self,
        request: &RunRequest,
        scenario: Option<usize>,
        outside: Outside<'a>,
        warn: Warn,
    ) -> Result<Varied<'a>, Error> {
        let own = self.ready(request, scenario, outside)?;
        let feedback = scenario.filter(|_| !outside.has_inputs() && request.point.u.is_none());
        let (loaded, jump) = self.loaded().with_variation(feedback)?;
        if jump.is_some() {
            let message = "if the motion crosses this and a force jumps here, the result misses what the jump does";
            warn(Warning::new(jump, message, "smooth it, as in `tanh(s / 0.001)` for `sign(s)`"));
        }
        let varied = Self::with_engine(loaded, self.shared.engine.clone())?.with_param_vector(&self.params);
        let point = PointRequest { z: None, ..request.point.clone() };
        let request = RunRequest { point, method: None, step: None, steps: None, ..request.clone() };
        let simulation = varied.ready(&request, scenario, outside)?.simulation.method(Method::Dop853);
        Ok(Varied {
            simulation: simulation.tolerance(request.tolerance.unwrap_or(TOLERANCE)),
            duration: own.duration,
            start: own.simulation.initial_state().clone(),
            model: own.simulation.model().clone(),
        })
    }

    /// Of the run that a request describes.
    #[doc(hidden)]
    pub fn lyapunov(&self, request: &RunRequest, outside: Outside, warn: Warn) -> Result<Lyapunov, Error> {
        let run = self.varied(request, self.scenario_of(request, outside.has_inputs())?, outside, warn)?;
        let part = run.duration / PARTS as f64;
        let mut state = run.start.clone();
        // Any direction serves that is nothing special.
        let delta = Vector::from_fn(self.layout().tangent(), |at, _| ((at + 1) as f64).sin());
        let mut delta = run.allowed(&state, &self.zero_input(), delta)?;
        let mut growths = Vec::new();
        for _ in 0..PARTS {
            let grown = run.advance(&state, &delta, part)?;
            delta = run.allowed(&grown.state, &grown.u, grown.delta)?;
            state = grown.state;
            growths.push(grown.logarithm);
        }
        let mean = |growths: &[f64]| growths.iter().sum::<f64>() / (growths.len() as f64 * part);
        let counted = &growths[SETTLING..];
        let (first, second) = counted.split_at(counted.len() / 2);
        Ok(Lyapunov { exponent: mean(counted), halves: [first, second].map(mean) })
    }

    /// Of the motion from the state of a request, in the variables of its `linear` model.
    #[doc(hidden)]
    pub fn floquet(
        &self,
        point: &PointRequest,
        linear: NamedLinearModel,
        period: f64,
        warn: Warn,
    ) -> Result<Floquet, Error> {
        let request = RunRequest { point: point.clone(), duration: Some(period), ..RunRequest::default() };
        let run = self.varied(&request, None, Outside::default(), warn)?;
        let NamedLinearModel { mut linear, states, .. } = linear;
        let u = point.u.clone().map_or_else(|| self.zero_input(), Vector::from);
        Point { model: &run.model, state: &run.start, u: &u }.aperiodicity(period).into_iter().for_each(&mut *warn);
        let mut end = run.start.clone();
        for column in 0..states.len() {
            let grown = run.advance(&run.start, &linear.basis.column(column).into_owned(), period)?;
            linear.a.set_column(column, &(grown.delta.select_rows(&linear.states) * grown.logarithm.exp()));
            end = grown.state;
        }
        let size = self.difference(&run.start, &self.neutral()).amax();
        let misses = self.difference(&end, &run.start).select_rows(&linear.states);
        // An angle may have gone round.
        let miss = misses.iter().map(|miss| (miss - TAU * (miss / TAU).round()).abs()).fold(0.0, f64::max);
        if miss > CLOSED * size + TOLERANCE / CLOSED {
            let message = format!("this motion does not have that period: after it, the state is off by {miss:.1e}");
            warn(Warning::new(
                None,
                message,
                "start on the periodic motion, such as at the last row of a run that has settled",
            ));
        }
        if !linear.a.iter().all(|entry| entry.is_finite()) {
            return Err(Error::plain("a change of state grows past the largest number within one period"));
        }
        let mut multipliers = linear.eigenvalues().map_err(plain)?;
        multipliers.sort_by(|a, b| b.norm_sqr().total_cmp(&a.norm_sqr()));
        Ok(Floquet { states, monodromy: linear.a, multipliers })
    }
}
