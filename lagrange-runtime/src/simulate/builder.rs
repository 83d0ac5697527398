//! The settings of a run.

use core::ops::ControlFlow;

use super::{Failure, Method, Sample, Summary, driver};
use crate::{Dense, Dynamics, Float, Model, Real, StateOf};

/// What gives the inputs. [`Simulation::control`] makes one from a closure.
pub trait Controller<M: Model> {
    /// The inputs at a state.
    fn input(&mut self, model: &M, state: &StateOf<M>) -> M::U;
}

impl<M: Model, F: FnMut(&M, &StateOf<M>) -> M::U> Controller<M> for F {
    #[inline]
    fn input(&mut self, model: &M, state: &StateOf<M>) -> M::U {
        self(model, state)
    }
}

/// A scenario's control law.
type Law<M> = fn(&M, &StateOf<M>) -> <M as Model>::U;

/// A run that is ready to start. Without further settings it lasts one second with no input, and
/// takes [`Method::Dop853`] at a tolerance of 1e-10 (1e-5 in `f32`).
#[derive(Clone)]
#[must_use = "it does nothing until `run` or `stream`"]
pub struct Simulation<M: Model, C = Law<M>> {
    pub(super) settings: Settings<M>,
    pub(super) controller: C,
}

#[derive(Clone)]
pub struct Settings<M: Model> {
    pub model: M,
    pub start: StateOf<M>,
    /// Not zero for the entries of the start that may be solved for.
    pub guessed: M::X,
    pub duration: M::T,
    pub method: Option<Method>,
    pub step: Option<M::T>,
    pub tolerance: Option<M::T>,
    pub interval: Option<M::T>,
    /// How long each input is held; zero if it is continuous.
    pub periods: M::U,
}

impl<M: Dynamics<T: Float>> Simulation<M> {
    /// A run of `model` from `start`.
    pub fn new(model: &M, start: StateOf<M>) -> Self {
        let (guessed, periods) = (Dense::zeroed(model.state_to_vector(&start).flat().len(), 1), model.zero_input());
        let (model, duration) = (model.clone(), M::T::lit(1.0));
        let settings = Settings {
            model,
            start,
            guessed,
            duration,
            method: None,
            step: None,
            tolerance: None,
            interval: None,
            periods,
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
    let mut settings = Simulation::new(&model, model.state_from_vector(M::T::lit(0.0), start)).settings;
    guessed.iter().for_each(|&at| crate::model::dense::copy(settings.guessed.flat_mut(), at, &[M::T::lit(1.0)]));
    let [_, step, tolerance] = timing.map(|value| (value != M::T::lit(0.0)).then_some(value));
    Simulation { settings: Settings { duration: timing[0], step, tolerance, periods, ..settings }, controller: control }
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

    /// Sets the error that an adaptive method may make in one step: relative for values above 1, else absolute.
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

    /// Without an interval, no sample between two steps has to be computed.
    #[cfg(feature = "alloc")]
    pub(super) fn ends_only(mut self) -> Self {
        self.settings.interval = None;
        self
    }

    /// Takes the inputs from a continuous law. A method calls it at trial states too, and not in the
    /// order of time, so it should keep no memory.
    pub fn control(self, law: impl FnMut(&StateOf<M>) -> M::U) -> Simulation<M, impl Controller<M>> {
        self.control_every(M::T::lit(0.0), law)
    }

    /// Takes the inputs from a digital controller, which is called once in each `period`, and held.
    pub fn control_every(
        mut self,
        period: M::T,
        mut law: impl FnMut(&StateOf<M>) -> M::U,
    ) -> Simulation<M, impl Controller<M>> {
        self.settings.periods.flat_mut().fill(period);
        Simulation { settings: self.settings, controller: move |_: &M, state: &StateOf<M>| law(state) }
    }

    /// Replaces the controller, and keeps the periods.
    #[doc(hidden)]
    pub fn with_controller<D: Controller<M>>(self, controller: D) -> Simulation<M, D> {
        Simulation { settings: self.settings, controller }
    }

    /// Runs, and hands each sample to `observe`. It allocates nothing.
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
    pub fn stream_until(self, mut observe: impl FnMut(&Sample<M>) -> ControlFlow<()>) -> Result<Summary<M>, Failure> {
        driver::run(&self.settings, self.controller, &mut observe)
    }

    /// Runs, and keeps every sample.
    ///
    /// # Errors
    ///
    /// If the run cannot start or go on. To keep the samples until then, use [`stream`](Self::stream).
    #[cfg(feature = "alloc")]
    pub fn run(self) -> Result<super::Trajectory<M>, Failure> {
        let mut samples = alloc::vec::Vec::new();
        let summary = self.stream(|sample| samples.push(sample.clone()))?;
        Ok(super::Trajectory { samples, summary })
    }
}

/// The motion from `start` with no input, by the default method. [`Simulation`] has the other settings.
///
/// # Errors
///
/// If the run cannot start or go on.
#[cfg(feature = "alloc")]
pub fn simulate<M: Dynamics<T: Float>>(
    model: &M,
    start: StateOf<M>,
    duration: M::T,
) -> Result<super::Trajectory<M>, Failure> {
    Simulation::new(model, start).duration(duration).run()
}
