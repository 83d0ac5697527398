//! From a model, a scenario and a request to a run that is ready to start.

use std::ops::ControlFlow;

use lagrange_core::Error;
use lagrange_core::internal::{METHODS, Role, did_you_mean};
use lagrange_runtime::{Controller, Failure, Method, Model, Sample, Simulation, Summary, internal};

use crate::inputs::{Inputs, Outside, Source};
use crate::mechanism::{Mechanism, State, Vector};
use crate::names::find;
use crate::playback::Playback;
use crate::request::{PointRequest, RunRequest, Start};
use crate::storage::{Exact, Stack, Storage};

/// The seconds of a run for which nothing says otherwise.
const DURATION: f64 = 10.0;
/// An adaptive run has rows at a power of ten, and at least this many.
const FEWEST_ROWS: f64 = 200.0;
/// A number of steps agrees with a duration within this share.
const SAME_DURATION: f64 = 1e-9;

macro_rules! methods {
    ($($word:literal $variant:ident,)*) => {
        const BY_WORD: &[(&str, Method)] = &[$(($word, Method::$variant)),*];
    };
}

lagrange_core::with_methods!(methods);

/// The method of a word.
///
/// # Errors
///
/// If there is none.
pub fn method_named(word: &str) -> Result<Method, Error> {
    let words = || METHODS.iter().map(|method| method.word);
    BY_WORD.iter().find(|(own, _)| *own == word).map(|&(_, method)| method).ok_or_else(|| {
        let help =
            did_you_mean(word, words()).unwrap_or(format!("the methods are {}", Vec::from_iter(words()).join(", ")));
        Error::advised(format!("there is no method `{word}`"), help)
    })
}

fn word_of(method: Method) -> &'static str {
    BY_WORD.iter().find(|(_, own)| *own == method).map_or("", |(word, _)| word)
}

/// A run that is ready to start, and what is known of it.
pub struct Ready<'a> {
    /// It has an interval only if one was asked for.
    pub simulation: Simulation<Mechanism, Inputs<'a>>,
    /// In seconds.
    pub duration: f64,
    /// The time between the rows of a table, unless each step gives one.
    pub interval: Option<f64>,
    /// About how many rows that makes.
    pub rows: f64,
    /// The scenario and the method, for a title.
    pub caption: String,
}

/// [`Simulation::stream_until`]. Since this is not generic, the simulator is compiled here, once, and an unoptimised
/// build of any crate that runs a [`Mechanism`] shares it.
///
/// # Errors
///
/// If the run cannot start or go on.
pub fn stream_until(
    simulation: Simulation<Mechanism, Inputs>,
    observe: &mut dyn FnMut(&Sample<Mechanism>) -> ControlFlow<()>,
) -> Result<Summary<Mechanism>, Failure> {
    macro_rules! on_first_that_serves {
        ($($storage:ty),*) => {$(
            if <$storage>::holds(&simulation.model().shared) && (simulation.is_explicit() || !<$storage>::IS_PLAIN) {
                let twin = simulation.model().stored_in::<$storage>();
                return internal::stream_on(simulation, twin, observe);
            }
        )*};
    }
    on_first_that_serves!(
        Exact<1, 1, 2>, Exact<2, 2, 4>, Exact<3, 3, 6>, Exact<4, 4, 8>, Exact<5, 5, 10>, Exact<6, 6, 12>, Exact<7, 7, 14>,
        Exact<7, 6, 13>, Stack
    );
    simulation.stream_until(observe)
}

/// What a scenario says of a run. Without one it says nothing.
pub(crate) struct Stated {
    start: Start,
    periods: Vector,
    pub duration: Option<f64>,
    step: Option<f64>,
    pub tolerance: Option<f64>,
    method: Option<&'static str>,
}

impl Mechanism {
    /// The scenario of this name, ready to run.
    ///
    /// # Errors
    ///
    /// If there is none, a param has no value, or its start misses a constraint.
    pub fn scenario(&self, name: &str) -> Result<Simulation<Self, impl Controller<Self> + Clone + use<>>, Error> {
        let request = RunRequest { scenario: Some(name.into()), ..RunRequest::default() };
        Ok(self.ready(&request, self.scenario_of(&request, false)?, Outside::default())?.simulation)
    }

    /// The scenario that a request names, or else the first, unless it gives the start or the inputs itself.
    #[doc(hidden)]
    pub fn scenario_of(&self, request: &RunRequest, has_inputs: bool) -> Result<Option<usize>, Error> {
        let names: Vec<String> = self.interface().scenarios.iter().map(|scenario| scenario.name.clone()).collect();
        let has_one = !self.interface().scenario_names(false).is_empty();
        match &request.scenario {
            Some(name) => Ok(Some(find(&names, name, "scenario")?[0])),
            None => Ok((has_one && !request.point.is_given() && !has_inputs).then_some(0)),
        }
    }

    /// Refuses a model that has no event with `record`.
    #[doc(hidden)]
    pub fn require_recorded(&self) -> Result<(), Error> {
        let help = "add one, as in `event strobe when sin(omega * t) rises to 0 { record; }`";
        let has_one = self.interface().events.iter().any(|event| event.is_recorded);
        has_one.then_some(()).ok_or_else(|| Error::advised("no event of the model has `record`", help))
    }

    pub(crate) fn scenario_start(&self, at: usize) -> State {
        self.state_from_vector(0.0, &self.values(Role::ScenarioStart(at), &self.neutral(), &self.zero_input()))
    }

    fn stated(&self, scenario: Option<usize>) -> Stated {
        let Some(at) = scenario else {
            let start = Start::new(self, self.neutral(), &[]);
            return Stated {
                start,
                periods: self.zero_input(),
                duration: None,
                step: None,
                tolerance: None,
                method: None,
            };
        };
        let written = &self.interface().scenarios[at];
        let mut results = self.results(Role::ScenarioStart(at), &self.neutral(), &[], &[]).into_iter();
        let [start, periods, timing] = std::array::from_fn(|_| Vector::from(results.next().unwrap_or_default()));
        let [duration, step, tolerance] = std::array::from_fn(|at| Some(timing[at]).filter(|&value| value != 0.0));
        let start = Start::new(self, self.state_from_vector(0.0, &start), &written.guessed);
        Stated { start, periods, duration, step, tolerance, method: written.method }
    }

    /// The model with a request's params and its start, as far as the request does not leave them to the scenario.
    pub(crate) fn setting_out(
        &self,
        point: &PointRequest,
        scenario: Option<usize>,
    ) -> Result<(Self, Stated, State), Error> {
        let mut model = self.with_settings(&point.set)?;
        if let Some(at) = scenario {
            // The settings come before the scenario's `set`s, which may use them, and after, since they win.
            let params = model.values(Role::ScenarioParams(at), &model.neutral(), &model.zero_input());
            model = model.with_param_vector(&params).with_settings(&point.set)?;
        }
        model.require_params()?;
        let stated = model.stated(scenario);
        let Start { state, guessed } = point.applied_to(&model, stated.start.clone())?;
        let start = model.assembled(&state, &guessed)?;
        Ok((model, stated, start))
    }

    /// A request overrides the scenario.
    #[doc(hidden)]
    pub fn ready<'a>(
        &self,
        request: &RunRequest,
        scenario: Option<usize>,
        outside: Outside<'a>,
    ) -> Result<Ready<'a>, Error> {
        let Outside { playback, law, is_cancelled } = outside;
        let t = request.point.t.or(playback.and_then(Playback::start));
        let point = &PointRequest { t, ..request.point.clone() };
        // Held inputs are a plan's, and start where it does.
        let first_plan = self.interface().scenarios.iter().position(|scenario| scenario.plan.is_some());
        let scenario = scenario.or(first_plan.filter(|_| playback.is_some_and(|playback| playback.is_held)));
        let (model, stated, start) = self.setting_out(point, scenario)?;

        let method = request.method.as_deref().or(stated.method).map(method_named).transpose()?;
        let method = method.unwrap_or_else(|| Method::default_for(&model));
        let word = word_of(method);
        let counted = request.steps.zip(request.step).map(|(steps, step)| steps as f64 * step);
        if counted.zip(request.duration).is_some_and(|(counted, given)| (counted / given - 1.0).abs() > SAME_DURATION) {
            return Err(Error::advised("`--steps` times `--step` is not `--duration`", "give two of the three"));
        }
        if request.steps.is_some() && method.is_adaptive() {
            let help = "with `--steps`, take a method with a fixed step, such as `--method rk4`";
            return Err(Error::advised(format!("`{word}` chooses its own steps"), help));
        }
        let played = playback.map(|playback| playback.end() - start.t);
        let held = played.filter(|_| playback.is_some_and(|playback| playback.is_held));
        let duration = request.duration.or(counted).or(held).or(stated.duration).or(played).unwrap_or(DURATION);
        let step = request.step.or(request.steps.map(|steps| duration / steps as f64)).or(stated.step);
        let tolerance = request.tolerance.or(stated.tolerance);

        let (source, periods) = match (playback, law, scenario) {
            (Some(playback), ..) => {
                (Source::Recorded(playback, None), model.zero_input().add_scalar(playback.period()))
            }
            (None, Some(law), _) => (Source::Law(law), model.zero_input().add_scalar(law.period)),
            (None, None, Some(at)) if point.u.is_none() && !stated.periods.is_empty() => {
                (Source::Scenario(at), stated.periods)
            }
            _ => (Source::Constant(point.input(&model)?), model.zero_input()),
        };
        let timing = [duration, step.unwrap_or(0.0), tolerance.unwrap_or(0.0)];
        let x = model.state_to_vector(&start);
        let mut simulation = internal::scenario(model, &x, &[], periods, &timing, |model, _| model.zero_input())
            .start(start)
            .method(method);
        if let Source::Scenario(at) = source {
            simulation = simulation.of_scenario(at);
        }
        if let Some(interval) = request.interval {
            simulation = simulation.interval(interval);
        }

        let round = 10_f64.powi((duration / FEWEST_ROWS).log10().floor() as i32);
        let interval = request.interval.or(method.is_adaptive().then_some(round));
        let fixed_step =
            if method.is_adaptive() { 0.0 } else { step.or(self.interface().step).unwrap_or(internal::DEFAULT_STEP) };
        let rows = duration / interval.unwrap_or(0.0).max(fixed_step) + 1.0;
        let caption =
            scenario.map_or(String::new(), |at| format!("{}, ", self.interface().scenarios[at].title())) + word;
        let mut simulation = simulation.with_controller(Inputs { source, is_cancelled });
        if law.is_some_and(|law| law.period == 0.0) {
            simulation = simulation.of_closure();
        }
        Ok(Ready { simulation, duration, interval, rows, caption })
    }
}
