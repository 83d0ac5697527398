//! The loop of a run: steps up to each change of a held input, projection, and samples.

use core::ops::ControlFlow;

use super::builder::{Controller, Settings};
use super::events::Watcher;
use super::methods::{Adaptive, DEFAULT_STEP, Fixed, Hermite, Method, Reached, Stepper, Variational, tableaux};
use super::system::{System, slack};
use super::{Cause, Failure, Sample, Summary, manifold};
use crate::model::dense::largest;
use crate::{Dense, Dynamics, Explicit, Float, Real};

/// Where nothing happens, an adaptive step would grow until it passed over a later pulse unseen.
const FEWEST_STEPS: f64 = 200.0;

pub type Observer<'a, M> = &'a mut dyn FnMut(&Sample<M>) -> ControlFlow<()>;

pub fn run<M: Dynamics<T: Float>, C: Controller<M>>(
    settings: &Settings<M>,
    controller: C,
    observe: Observer<M>,
) -> Result<Summary<M>, Failure> {
    let (model, lit) = (&settings.model, M::T::lit);
    let at_start = |cause| Failure { t: settings.start.t.to_f64(), cause };
    let method = settings.method.unwrap_or_default();
    check(settings, method).map_err(|reason| at_start(Cause::Unfit(reason)))?;
    let mut start = manifold::assemble(model, &settings.start, &settings.guessed).map_err(at_start)?;
    manifold::project(model, &mut start);
    let mut system = System::new(settings, controller, &start);
    if let Some(cause) = system.fault(&start) {
        return Err(at_start(cause));
    }

    let tolerance = settings.tolerance.unwrap_or(Float::max(lit(1e-10), lit(84.0) * M::T::EPSILON));
    let (step, longest) =
        (settings.step.unwrap_or(lit(DEFAULT_STEP)), settings.step.unwrap_or(settings.duration / lit(FEWEST_STEPS)));
    let (now, t) = (system.sample(start.clone(), lit(0.0)), start.t);
    let is_first_order = matches!(method, Method::Euler | Method::SemiImplicitEuler);
    let watcher = Watcher::new(model, settings.duration, if is_first_order { lit(4.0) * step } else { lit(0.0) });
    if !model.events().is_empty() {
        watcher.begin(&mut system, &start).map_err(at_start)?;
    }
    let run = Run { watcher, events: 0, settings, system, observe, now, due: 1, steps: 0 };
    match method {
        Method::Euler => run.with(&mut Fixed::new(Explicit::Euler, t, step)),
        Method::SemiImplicitEuler => run.with(&mut Fixed::new(Explicit::SemiImplicitEuler, t, step)),
        Method::Rk4 => run.with(&mut Fixed::new(Explicit::Rk4, t, step)),
        Method::Dopri5 => run.with(&mut Adaptive::new(&tableaux::DOPRI5, model, tolerance, longest)),
        Method::Dop853 => run.with(&mut Adaptive::new(&tableaux::DOP853, model, tolerance, longest)),
        Method::Variational2 => run.with(&mut Variational::second_order(t, step)),
        Method::Variational4 => run.with(&mut Variational::fourth_order(t, step)),
        #[cfg(feature = "alloc")]
        Method::Radau => run.with(&mut super::methods::Radau::new(tolerance, longest)),
        #[cfg(not(feature = "alloc"))]
        Method::Radau => Err(at_start(Cause::Unfit("the Radau method needs the `alloc` feature"))),
    }
}

pub fn check<M: Dynamics<T: Float>>(settings: &Settings<M>, method: Method) -> Result<(), &'static str> {
    let (zero, end) = (M::T::lit(0.0), settings.start.t.abs() + settings.duration);
    let resolves = |span: &M::T| span.is_finite() && *span > slack(end);
    let demands = [
        (settings.duration >= zero && end.is_finite(), "the duration must be finite, and not negative"),
        (settings.step.iter().all(resolves), "the step must be positive, and large enough to advance the time"),
        (settings.interval.iter().all(resolves), "the interval must be positive, and large enough to advance the time"),
        (
            settings.periods.flat().iter().all(|period| *period == zero || resolves(period)),
            "a control's period must be positive, and large enough to advance the time",
        ),
        (
            settings.tolerance.is_none_or(|tolerance| tolerance >= M::T::EPSILON && tolerance < M::T::lit(1.0)),
            "the tolerance must be between the scalar's rounding and 1",
        ),
    ];
    demands.into_iter().find(|demand| !demand.0).map_or(method.serves(&settings.model), |demand| Err(demand.1))
}

struct Run<'a, 'b, M: Dynamics, C> {
    settings: &'a Settings<M>,
    system: System<'a, M, C>,
    observe: Observer<'b, M>,
    now: Sample<M>,
    /// The number of the next sample, if there is an interval.
    due: usize,
    steps: u64,
    watcher: Watcher<M>,
    events: u64,
}

impl<M: Dynamics<T: Float>, C: Controller<M>> Run<'_, '_, M, C> {
    fn with(mut self, stepper: &mut dyn Stepper<M, C>) -> Result<Summary<M>, Failure> {
        let (model, end) = (self.system.model, self.now.state.t + self.settings.duration);
        let first_energy = model.energy(&self.now.state, &self.now.u);
        let mut flow = (self.observe)(&self.now);
        while self.now.state.t < end && flow.is_continue() {
            flow = self.advance(stepper, end).map_err(|cause| {
                let cause = self.system.fault(&self.now.state).unwrap_or(cause);
                Failure { t: self.now.state.t.to_f64(), cause }
            })?;
        }
        let energy_balance = model.energy(&self.now.state, &self.now.u) - first_energy - self.now.work;
        Ok(Summary {
            steps: self.steps,
            events: self.events,
            rejected: stepper.rejected(),
            evaluations: self.system.evaluations,
            energy_balance,
            end: self.now,
        })
    }

    fn advance(&mut self, stepper: &mut dyn Stepper<M, C>, end: M::T) -> Result<ControlFlow<()>, Cause> {
        let (model, update) = (self.system.model, Float::min(self.system.next_update(), self.watcher.apex));
        self.system.look_ahead(&self.now.state);
        let reached =
            stepper.step(&mut self.system, &self.now, if update < end - slack(end) { update } else { end })?;
        if !largest(model.state_to_vector(&reached.0).flat()).is_finite() {
            return Err(Cause::NotFinite);
        }
        self.steps += 1;
        let (event, (mut state, work)) = self.cut_at_event(stepper, reached);
        while let Some(t) = self.next_sample().filter(|&t| t < state.t - slack(t))
            && let Some((mut between, work)) = stepper.interpolate(&mut self.system, t)
        {
            manifold::project(model, &mut between);
            let sample = self.sample(between, work);
            self.due += 1;
            if (self.observe)(&sample).is_break() {
                self.now = sample;
                return Ok(ControlFlow::Break(()));
            }
        }
        if stepper.drifts() {
            manifold::project(model, &mut state);
            manifold::check(model, &state)?;
        }
        let rests = self.watcher.settle(&mut self.system, &mut state);
        self.now = self.sample(state.clone(), work);
        if let Some(event) = event {
            state = self.watcher.fire(&mut self.system, event, &state)?;
            manifold::project(model, &mut state);
            let after = self.system.sample(state.clone(), self.now.work);
            let gain = model.energy(&after.state, &after.u) - model.energy(&self.now.state, &self.now.u);
            (self.now, self.events) = (Sample { work: after.work + gain, ..after }, self.events + 1);
        }
        let is_updated = self.system.update(&state);
        if is_updated || rests || event.is_some() || (stepper.drifts() && !model.layout().holonomic.is_empty()) {
            stepper.restart();
        }
        if is_updated {
            self.now = self.sample(state, self.now.work);
        }
        let t = self.now.state.t;
        let is_due = self.next_sample().is_none_or(|due| due <= t + slack(t));
        if let Some(interval) = self.settings.interval.filter(|_| is_due) {
            self.due = ((t + slack(t) - self.settings.start.t) / interval).to_index().max(self.due) + 1;
        }
        self.now.event = event;
        let flow =
            if is_due || t >= end || event.is_some() { (self.observe)(&self.now) } else { ControlFlow::Continue(()) };
        Ok(if event.is_some_and(|event| model.events()[event].stops) { ControlFlow::Break(()) } else { flow })
    }

    /// The step that has `reached` its end, up to its first event if it has one.
    fn cut_at_event(&mut self, stepper: &mut dyn Stepper<M, C>, reached: Reached<M>) -> (Option<usize>, Reached<M>) {
        if self.system.model.events().is_empty() {
            return (None, reached);
        }
        let (start, mut cubic) = ((self.now.state.clone(), self.now.work), None);
        let mut path = |system: &mut System<M, C>, t| match t == reached.0.t {
            true => reached.clone(),
            false => stepper.interpolate(system, t).unwrap_or_else(|| {
                cubic.get_or_insert_with(|| Hermite::new(system, [&start, &reached])).at(system.model, t)
            }),
        };
        let first = self.watcher.first(&mut self.system, &start.0, reached.0.t, &mut path);
        first.map_or((None, reached), |(event, at)| (Some(event), at))
    }

    fn next_sample(&self) -> Option<M::T> {
        self.settings.interval.map(|interval| M::T::from_index(self.due).mul_add(interval, self.settings.start.t))
    }

    /// A sample that follows the current one. An input that stands in L does work by changing, which
    /// `power` cannot know; the trapezoid rule adds it.
    fn sample(&mut self, state: crate::StateOf<M>, work: M::T) -> Sample<M> {
        let (model, mut sample) = (self.system.model, self.system.sample(state, work));
        if model.has_inputs_in_energy() && sample.u != self.now.u {
            let gain = |state| model.energy(state, &sample.u) - model.energy(state, &self.now.u);
            sample.work = work + M::T::lit(0.5) * (gain(&self.now.state) + gain(&sample.state));
        }
        sample
    }
}
