//! From a model and flags to a run that is ready to start.

mod columns;
mod explain;
mod playback;
mod summary;

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use clap::Args;
use clap::builder::PossibleValuesParser;
use lagrange_core::internal::{Diagnostic, Given, Interpreted, Loaded, METHODS, Role};
use lagrange_runtime::{Cause, Controller, Dynamics, Method, Model, Simulation, internal};

pub use self::columns::{Columns, Panel};
pub use self::explain::explain;
pub use self::playback::Playback;
pub use self::summary::{Drifts, summary};
use crate::model::{PointFlags, State, Vector, find, positive, require_params, with_settings};
use crate::terminal;

/// The seconds of a run for which nothing says otherwise.
const DURATION: f64 = 10.0;
const STEP: f64 = 1e-3;

/// The model, the state, which of its entries are guesses, and the inputs that the flags give.
pub fn point(loaded: &Loaded, flags: &PointFlags) -> Result<(Interpreted, State, Vector, Vector)> {
    let model = with_settings(loaded, &Interpreted::new(&loaded.equations), &flags.set)?;
    require_params(loaded, &model)?;
    let mut guessed = model.state_to_vector(&model.neutral()) * 0.0;
    let (state, input) = (flags.state(loaded, &model, model.neutral(), &mut guessed)?, flags.input(loaded, &model)?);
    Ok((model, state, guessed, input))
}

pub fn scenario_start(model: &Interpreted, at: usize) -> State {
    model.state_from_vector(0.0, &model.values(Role::ScenarioStart(at), &model.neutral(), &model.zero_input()))
}

/// `state` with its guesses solved for, or an error at the constraint that it misses.
pub fn assembled(loaded: &Loaded, model: &Interpreted, state: &State, guessed: &Vector) -> Result<State> {
    lagrange_runtime::assemble(model, state, guessed).map_err(|cause| {
        let Cause::Constraint(row) = cause else { return anyhow!("{cause}") };
        let constraint = &loaded.equations.model.constraints[row];
        let (message, help) = match guessed.amax() > 0.0 {
            true => ("cannot be met from these guesses", "guess more coordinates and velocities, or guess nearer"),
            false if constraint.holonomic && model.constraints(state).residuals[row].abs() <= 1e-6 => {
                ("is met, but its rate is not zero", "correct the velocities, or give them with `guess`")
            }
            false => ("is missed", "correct the values, or give those that may be solved for with `guess`"),
        };
        loaded
            .error(
                Diagnostic::error(
                    constraint.span,
                    format!("at the start, the constraint of `{}` {message}", constraint.name),
                )
                .help(help),
            )
            .into()
    })
}

fn method(word: &str) -> Method {
    use Method::*;
    let mut methods =
        METHODS.iter().zip([Euler, SemiImplicitEuler, Rk4, Dopri5, Dop853, Variational2, Variational4, Radau]);
    methods.find(|method| method.0.0 == word).map_or(Method::default(), |method| method.1)
}

#[derive(Args, Clone)]
pub struct RunFlags {
    /// The scenario to start from [default: the first, unless flags give the start or the inputs]
    #[arg(long, value_name = "NAME")]
    scenario: Option<String>,
    /// The length of the run, in seconds [default: 10]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true, value_parser = positive)]
    duration: Option<f64>,
    /// The method of integration [default: dop853]
    #[arg(long, value_parser = PossibleValuesParser::new(METHODS.map(|method| method.0)))]
    method: Option<String>,
    /// The step of a method with a fixed one [default: 0.001], or the longest of an adaptive method
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true, value_parser = positive)]
    step: Option<f64>,
    /// The number of steps. With `--step` it gives the duration, and else the step
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..))]
    steps: Option<u64>,
    /// The error that an adaptive method may make in one step [default: 1e-10]
    #[arg(long, allow_hyphen_values = true, value_parser = positive)]
    tolerance: Option<f64>,
    /// The time between rows [default: every fixed step, or some hundred rows in all]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true, value_parser = positive)]
    interval: Option<f64>,
    /// Play the inputs back from a CSV with a column `t` and one for each input, joined by straight lines
    #[arg(long, value_name = "FILE", conflicts_with = "u")]
    pub inputs: Option<PathBuf>,
    #[command(flatten)]
    pub point: PointFlags,
}

/// Where a run's inputs come from.
#[derive(Clone)]
pub enum Inputs<'a> {
    Constant(Vector),
    Scenario(usize),
    /// With the piece that an adaptive run is in.
    Recorded(&'a Playback, Option<usize>),
}

impl Controller<Interpreted> for Inputs<'_> {
    fn input(&mut self, model: &Interpreted, state: &State) -> Vector {
        match self {
            Self::Constant(input) => input.clone(),
            Self::Scenario(at) => model.values(Role::ScenarioControl(*at), state, &model.zero_input()),
            Self::Recorded(playback, piece) => playback.at(piece.unwrap_or_else(|| playback.piece(state.t)), state.t),
        }
    }

    fn enter_piece(&mut self, t: f64) -> Option<f64> {
        let Self::Recorded(playback, piece) = self else { return None };
        playback.end_of(*piece.insert(playback.piece(t)))
    }
}

pub struct Plan<'a> {
    pub simulation: Simulation<Interpreted, Inputs<'a>>,
    pub duration: f64,
    /// About how many rows it gives.
    pub rows: f64,
    /// The scenario and the method, for a title.
    pub caption: String,
}

impl RunFlags {
    pub fn playback(&self, loaded: &Loaded) -> Result<Option<Playback>> {
        let playback = self.inputs.as_deref().map(|path| Playback::read(path, loaded)).transpose()?;
        if let Some(remark) = playback.as_ref().filter(|_| self.point.t.is_none()).and_then(Playback::late_start) {
            terminal::tell(&remark);
        }
        Ok(playback)
    }

    pub fn scenario(&self, loaded: &Loaded) -> Result<Option<usize>> {
        let names: Vec<String> =
            loaded.equations.model.scenarios.iter().map(|scenario| scenario.name.clone()).collect();
        match &self.scenario {
            Some(name) => Ok(Some(find(&names, name, "scenario")?[0])),
            None => Ok((!names.is_empty() && !self.point.is_given() && self.inputs.is_none()).then_some(0)),
        }
    }

    pub fn plan<'a>(
        &self,
        loaded: &Loaded,
        model: &Interpreted,
        scenario: Option<usize>,
        playback: Option<&'a Playback>,
    ) -> Result<Plan<'a>> {
        let (nothing, none) = (model.neutral(), model.zero_input());
        let mut model = with_settings(loaded, model, &self.point.set)?;
        if let Some(at) = scenario {
            // The flags come before the scenario's `set`s, which may use them, and after, since they win.
            model = with_settings(
                loaded,
                &model.with_param_vector(&model.values(Role::ScenarioParams(at), &nothing, &none)),
                &self.point.set,
            )?;
        }
        require_params(loaded, &model)?;
        let written = scenario.map(|at| &loaded.equations.model.scenarios[at]);
        let mut guessed = Vector::from_fn(model.state_to_vector(&nothing).len(), |at, _| {
            f64::from(written.is_some_and(|written| written.given[at] == Given::Guess))
        });
        let start = self.point.state(
            loaded,
            &model,
            scenario.map_or(nothing.clone(), |at| scenario_start(&model, at)),
            &mut guessed,
        )?;
        let t = self.point.t.or(playback.and_then(Playback::clock_start)).unwrap_or(start.t);
        let start = assembled(loaded, &model, &start.at(t), &guessed)?;

        let stated = scenario.map_or(vec![Vec::new(), none.as_slice().to_vec(), vec![0.0; 3]], |at| {
            model.call(Role::ScenarioStart(at), &nothing, &[], &[])
        });
        let [stated_duration, stated_step, stated_tolerance] =
            [0, 1, 2].map(|at| Some(stated[2][at]).filter(|&value| value != 0.0));
        let word = self.method.as_deref().or(written.and_then(|written| written.method)).unwrap_or("dop853");
        let method = method(word);
        let counted = self.steps.zip(self.step).map(|(steps, step)| steps as f64 * step);
        if counted.zip(self.duration).is_some_and(|(counted, duration)| (counted / duration - 1.0).abs() > 1e-9) {
            bail!("`--steps` times `--step` is not `--duration`\nhelp: give two of the three");
        }
        if self.steps.is_some() && method.is_adaptive() {
            bail!(
                "`{word}` chooses its own steps\nhelp: with `--steps`, take a method with a fixed step, such as `--method rk4`"
            );
        }
        let duration = self
            .duration
            .or(counted)
            .or(stated_duration)
            .or(playback.map(|playback| playback.end() - start.t))
            .unwrap_or(DURATION);
        let step = self.step.or(self.steps.map(|steps| duration / steps as f64)).or(stated_step);
        let interval =
            self.interval.or(method.is_adaptive().then(|| 10_f64.powi((duration / 200.0).log10().floor() as i32)));

        let (inputs, periods) = match (playback, scenario) {
            (Some(playback), _) => (Inputs::Recorded(playback, None), none),
            (None, Some(at)) if self.point.u.is_none() && !none.is_empty() => {
                (Inputs::Scenario(at), stated[1].clone().into())
            }
            _ => (Inputs::Constant(self.point.input(loaded, &model)?), none),
        };
        let timing = [duration, step.unwrap_or(0.0), self.tolerance.or(stated_tolerance).unwrap_or(0.0)];
        let x = model.state_to_vector(&start);
        let mut simulation = internal::scenario(model, &x, &[], periods, &timing, |model, _| model.zero_input())
            .start(start)
            .method(method);
        if let Some(interval) = interval {
            simulation = simulation.interval(interval);
        }
        if let Inputs::Scenario(at) = inputs {
            simulation = simulation.of_scenario(at);
        }
        let caption = written.map_or(String::new(), |written| format!("scenario {}, ", written.name)) + word;
        let spacing = interval.unwrap_or(0.0).max(if method.is_adaptive() { 0.0 } else { step.unwrap_or(STEP) });
        Ok(Plan { simulation: simulation.with_controller(inputs), duration, rows: duration / spacing + 1.0, caption })
    }
}
