//! How users set a run up, and start it.

use core::cell::OnceCell;
use core::ops::ControlFlow;

use super::driver;
use super::failure::Failure;
use super::inputs::Controller;
use super::outcome::{Sample, Summary};
use super::settings::{Method, Settings};
#[cfg(feature = "alloc")]
use super::trajectory::Trajectory;
use crate::model::dense::copy;
use crate::{Dense, Dynamics, Float, Model, Real, StateOf};

/// A scenario's control law.
type Law<M> = fn(&M, &StateOf<M>) -> <M as Model>::U;

/// A run that is ready to start. Without further settings it lasts one second with no input, and
/// takes [`Method::Dop853`] at a tolerance of 1e-10 (1e-5 in `f32`), or [`Method::Moreau`] if the model needs that.
#[derive(Clone)]
#[must_use = "it does nothing until `run` or `stream`"]
pub struct Simulation<M: Model, C = Law<M>> {
    pub(super) settings: Settings<M>,
    pub(super) controller: C,
}

impl<M: Dynamics<T: Float>> Simulation<M> {
    /// A run of `model` from `start`.
    pub fn new(model: &M, start: StateOf<M>) -> Self {
        let settings = Settings {
            model: model.clone(),
            guessed: Dense::zeroed(model.state_to_vector(&start).flat().len(), 1),
            start,
            duration: M::T::lit(1.0),
            method: None,
            step: None,
            tolerance: None,
            interval: None,
            periods: model.zero_input(),
            scenario: None,
            has_closure: false,
            has_reactions: false,
        };
        Self { settings, controller: |model, _| model.zero_input() }
    }
}

/// A generated scenario. A zero in `timing` means that the scenario does not say.
pub fn scenario<M: Dynamics<T: Float>>(
    model: M,
    start: &M::X,
    guessed: &[usize],
    periods: M::U,
    timing: &[M::T; 3],
    control: Law<M>,
) -> Simulation<M> {
    let stated = |value: M::T| (value != M::T::lit(0.0)).then_some(value);
    let &[duration, step, tolerance] = timing;
    let mut settings = Settings {
        duration,
        step: stated(step),
        tolerance: stated(tolerance),
        periods,
        ..Simulation::new(&model, model.state_from_vector(M::T::lit(0.0), start)).settings
    };
    guessed.iter().for_each(|&at| copy(settings.guessed.flat_mut(), at, &[M::T::lit(1.0)]));
    Simulation { settings, controller: control }
}

impl<M: Dynamics<T: Float>, C: Controller<M>> Simulation<M, C> {
    /// The model, with the params that a scenario has set.
    pub fn model(&self) -> &M {
        &self.settings.model
    }

    /// The start, as given. A scenario's guesses are solved for when it runs.
    pub fn initial_state(&self) -> &StateOf<M> {
        &self.settings.start
    }

    /// Starts from another state.
    pub fn start(mut self, start: StateOf<M>) -> Self {
        self.settings.start = start;
        self
    }

    /// Sets the length of the run, in seconds.
    pub fn duration(mut self, duration: M::T) -> Self {
        self.settings.duration = duration;
        self
    }

    /// Sets the method.
    pub fn method(mut self, method: Method) -> Self {
        self.settings.method = Some(method);
        self
    }

    /// Sets the step of a method with a fixed one (1 ms if not given), or the longest of an adaptive method.
    pub fn step(mut self, step: M::T) -> Self {
        self.settings.step = Some(step);
        self
    }

    /// Sets the error that an adaptive method may make in one step, as a fraction of each variable's own size.
    pub fn tolerance(mut self, tolerance: M::T) -> Self {
        self.settings.tolerance = Some(tolerance);
        self
    }

    /// Gives a sample at each multiple of `interval`, instead of one for each step. A method with
    /// a fixed step gives the first step that is not before it.
    pub fn interval(mut self, interval: M::T) -> Self {
        self.settings.interval = Some(interval);
        self
    }

    /// Gives each sample its [`reactions`](Sample::reactions). A model with an output that reads them has them anyway.
    #[cfg(feature = "alloc")]
    pub fn with_reactions(mut self) -> Self {
        self.settings.has_reactions = true;
        self
    }

    /// Without an interval, no sample between two steps has to be computed.
    #[cfg(feature = "alloc")]
    pub(super) fn ends_only(mut self) -> Self {
        self.settings.interval = None;
        self
    }

    /// Takes the inputs from a continuous law, which is a function of the state and the time alone.
    ///
    /// A method calls it at trial states too, and backwards in time. So a law with a memory, such as a PID's
    /// integral, belongs in [`control_every`](Self::control_every). Here it gets [`Doubt::Memory`](crate::Doubt::Memory).
    pub fn control(self, law: impl FnMut(&StateOf<M>) -> M::U) -> Simulation<M, impl Controller<M>> {
        self.control_every(M::T::lit(0.0), law)
    }

    /// Takes the inputs from a digital controller, which is called once in each `period`, in the order of time, and held.
    pub fn control_every(
        self,
        period: M::T,
        mut law: impl FnMut(&StateOf<M>) -> M::U,
    ) -> Simulation<M, impl Controller<M>> {
        self.control_by(period, move |_: &M, state: &StateOf<M>| law(state))
    }

    /// The same with a [`Controller`], such as a [`Planner`](crate::plan::Planner).
    pub fn control_by<D: Controller<M>>(mut self, period: M::T, controller: D) -> Simulation<M, D> {
        self.settings.periods.flat_mut().fill(period);
        self.settings.has_closure = period == M::T::lit(0.0);
        self.settings.scenario = None;
        Simulation { settings: self.settings, controller }
    }

    /// Whether its method solves no equation for a step.
    #[doc(hidden)]
    pub fn is_explicit(&self) -> bool {
        let method = self.settings.method();
        !method.is_variational() && method != Method::Radau
    }

    /// Says that the controller is this scenario's, so that the run finds where it branches.
    #[doc(hidden)]
    pub fn of_scenario(mut self, scenario: usize) -> Self {
        self.settings.scenario = Some(scenario);
        self
    }

    /// Says that the controller is a user's continuous law, so that the run checks it for a memory.
    #[doc(hidden)]
    pub fn of_closure(mut self) -> Self {
        self.settings.has_closure = true;
        self
    }

    /// Replaces the controller, and keeps the periods.
    #[doc(hidden)]
    pub fn with_controller<D: Controller<M>>(self, controller: D) -> Simulation<M, D> {
        Simulation { settings: Settings { has_closure: false, ..self.settings }, controller }
    }

    /// Runs, and hands each sample to `observe`. It allocates nothing but the samples' reactions.
    ///
    /// # Errors
    ///
    /// If the run cannot start or go on. The samples until then have been handed over.
    pub fn stream(self, mut observe: impl FnMut(&Sample<M>)) -> Result<Summary<M>, Failure> {
        self.stream_until(|sample| {
            observe(sample);
            ControlFlow::Continue(())
        })
    }

    /// Like [`stream`](Self::stream), but `observe` can end the run.
    ///
    /// # Errors
    ///
    /// As for [`stream`](Self::stream).
    pub fn stream_until(
        mut self,
        mut observe: impl FnMut(&Sample<M>) -> ControlFlow<()>,
    ) -> Result<Summary<M>, Failure> {
        driver::run(&self.settings, &mut self.controller, &mut observe)
    }

    /// Like [`stream`](Self::stream), under a digital controller that can fail. See [`control_every`](Self::control_every).
    ///
    /// # Errors
    ///
    /// The controller's first error, or else the run's failure.
    pub fn try_stream<E: From<Failure>>(
        self,
        period: M::T,
        mut law: impl FnMut(&StateOf<M>) -> Result<M::U, E>,
        mut observe: impl FnMut(&Sample<M>),
    ) -> Result<Summary<M>, E> {
        let mut undefined = self.model().zero_input();
        undefined.flat_mut().fill(M::T::lit(f64::NAN));
        let error = OnceCell::new();
        let input = |state: &StateOf<M>| {
            let answer = error.get().is_none().then(|| law(state).map_err(|first| error.set(first)).ok());
            answer.flatten().unwrap_or_else(|| undefined.clone())
        };
        let outcome = self.control_every(period, input).stream_until(|sample| {
            if error.get().is_some() {
                return ControlFlow::Break(());
            }
            observe(sample);
            ControlFlow::Continue(())
        });
        error.into_inner().map_or_else(|| outcome.map_err(E::from), Err)
    }

    /// Like [`run`](Self::run), under a digital controller that can fail.
    ///
    /// # Errors
    ///
    /// The controller's first error, or else the run's failure.
    #[cfg(feature = "alloc")]
    pub fn try_run<E: From<Failure>>(
        self,
        period: M::T,
        law: impl FnMut(&StateOf<M>) -> Result<M::U, E>,
    ) -> Result<Trajectory<M>, E> {
        let mut samples = alloc::vec::Vec::new();
        let summary = self.try_stream(period, law, |sample| samples.push(sample.clone()))?;
        Ok(Trajectory { samples, summary })
    }

    /// Runs, and keeps every sample.
    ///
    /// # Errors
    ///
    /// If the run cannot start or go on. To keep the samples until then, use [`stream`](Self::stream).
    #[cfg(feature = "alloc")]
    pub fn run(self) -> Result<Trajectory<M>, Failure> {
        let mut samples = alloc::vec::Vec::new();
        let summary = self.stream(|sample| samples.push(sample.clone()))?;
        Ok(Trajectory { samples, summary })
    }
}

/// The motion from `start` with no input, by the default method. [`Simulation`] has the other settings.
///
/// # Errors
///
/// If the run cannot start or go on.
#[cfg(feature = "alloc")]
pub fn simulate<M: Dynamics<T: Float>>(model: &M, start: StateOf<M>, duration: M::T) -> Result<Trajectory<M>, Failure> {
    Simulation::new(model, start).duration(duration).run()
}
