//! The loop of a run: steps, each cut where something switches, and samples.

use core::ops::ControlFlow;

use super::balance::{self, Energies};
use super::failure::{Cause, Failure};
use super::inputs::Controller;
use super::manifold;
use super::methods::{Adaptive, Fixed, Moreau, Path, Reached, Stepper, Variational, tableaux};
use super::outcome::{Doubt, Doubts, Sample, Summary};
use super::rounding::slack;
use super::settings::{Method, Settings};
use super::switching::{Observer, Switching, first_crossing};
use super::system::System;
use crate::model::dense::largest;
use crate::simulate::slots::slots;
use crate::{Dense, Dynamics, Explicit, Float, Real, StateOf};

/// Where nothing happens, an adaptive step would grow until it passed over a smooth bump, or over
/// a closure's pulse, unseen. So a run has at least this many.
const FEWEST_STEPS: f64 = 200.0;
/// A look for crossings covers at most this share of the time so far, or of one second, and so does a step if
/// the model depends on time. What a run sees of a bump then does not depend on how long it goes on.
const SHARE_OF_ELAPSED: f64 = 1.0 / 64.0;
const LEAST_ELAPSED: f64 = 1.0;

/// A run has stalled if this many steps cover less than this share of the longest one.
const PATIENCE: u64 = 100_000;
const STALLED: f64 = 1e-2;
/// One that chatters has if, at the pace of this many steps, it would need more than this many.
const PATIENCE_WITH_CHATTER: u64 = 1_000;
const MOST_STEPS_WITH_CHATTER: f64 = 5e6;

pub fn run<'a, M: Dynamics<T: Float>>(
    settings: &'a Settings<M>,
    controller: &'a mut dyn Controller<M>,
    observe: Observer<'a, M>,
) -> Result<Summary<M>, Failure> {
    let t = settings.start.t;
    let model = &settings.model;
    let run = Run::new(settings, controller, observe)?;
    let step = settings.fixed_step();
    let tolerance = settings.tolerance();
    if M::MAY_TOUCH
        && let Some((scene, method)) = settings.stepped_scene().zip(settings.method().explicit())
    {
        return run.with(&mut Moreau::new(model, scene, method, t, step));
    }
    match settings.method() {
        Method::Euler => run.with(&mut Fixed::new(Explicit::Euler, t, step)),
        Method::SemiImplicitEuler => run.with(&mut Fixed::new(Explicit::SemiImplicitEuler, t, step)),
        Method::Rk4 | Method::Moreau => run.with(&mut Fixed::new(Explicit::Rk4, t, step)),
        Method::Dopri5 => run.with(&mut Adaptive::new(&tableaux::DOPRI5, model, tolerance)),
        Method::Dop853 => run.with(&mut Adaptive::new(&tableaux::DOP853, model, tolerance)),
        _ if M::ONLY_EXPLICIT => Err(failure(&run.system, t, Cause::Unfit("this model takes only explicit methods"))),
        Method::Variational2 => run.with(&mut Variational::second_order(t, step)),
        Method::Variational4 => run.with(&mut Variational::fourth_order(t, step)),
        #[cfg(feature = "alloc")]
        Method::Radau => run.with(&mut super::methods::Radau::new(model, tolerance)),
        #[cfg(not(feature = "alloc"))]
        Method::Radau => {
            Err(Failure::new(model, t.to_f64(), Cause::Unfit("the Radau method needs the `alloc` feature"), None))
        }
    }
}

/// A value that is not finite has many effects. If the controller gave one, that is the cause.
fn failure<M: Dynamics<T: Float>>(system: &System<M>, t: M::T, cause: Cause) -> Failure {
    let input = system.inputs.undefined;
    Failure::new(system.model, t.to_f64(), if input.is_some() { Cause::NotFinite } else { cause }, input)
}

/// The bound on a step from the time `t`.
fn longest_step<M: Dynamics<T: Float>>(settings: &Settings<M>, t: M::T) -> M::T {
    if !settings.method().is_adaptive() {
        return settings.fixed_step();
    }
    let mut longest = settings.duration / M::T::lit(FEWEST_STEPS);
    if settings.model.depends_on_time() {
        longest = Float::min(longest, longest_look(settings, t));
    }
    settings.step.unwrap_or(longest)
}

fn longest_look<M: Dynamics<T: Float>>(settings: &Settings<M>, t: M::T) -> M::T {
    M::T::lit(SHARE_OF_ELAPSED) * Float::max(t - settings.start.t, M::T::lit(LEAST_ELAPSED))
}

struct Run<'a, M: Dynamics> {
    settings: &'a Settings<M>,
    system: System<'a, M>,
    /// `None` if the model has nothing that switches.
    switching: Option<Switching<M>>,
    observe: Observer<'a, M>,
    now: Sample<M>,
    /// The number of the next sample, if there is an interval.
    due: usize,
    steps: u64,
    /// The time at the last look at the progress.
    milestone: M::T,
    largest_work: M::T,
    most_efforts: Option<M::U>,
    doubts: Doubts,
}

impl<'a, M: Dynamics<T: Float>> Run<'a, M> {
    fn new(
        settings: &'a Settings<M>,
        controller: &'a mut dyn Controller<M>,
        observe: Observer<'a, M>,
    ) -> Result<Self, Failure> {
        let model = &settings.model;
        let t = settings.start.t;
        let refusal = |cause| Failure::new(model, t.to_f64(), cause, None);
        settings.check().map_err(Cause::Unfit).map_err(refusal)?;
        let mut start = manifold::assemble(model, &settings.start, &settings.guessed).map_err(refusal)?;
        manifold::project(model, &mut start);
        let mut system = System::new(settings, controller, &start, longest_step(settings, start.t));
        system.fault(&start).map_or(Ok(()), |cause| Err(failure(&system, t, cause)))?;

        let mut now = system.sample(start, M::T::lit(0.0));
        let mut doubts = Doubts::default();
        let mut switching = None;
        if !M::E::IS_EMPTY && slots(model) > 0 {
            let switching = switching.insert(Switching::new(settings, &system));
            switching.begin(&mut system, &mut now, &mut doubts).map_err(refusal)?;
            now.work = M::T::lit(0.0);
        }
        let milestone = now.state.t;
        Ok(Self {
            settings,
            system,
            switching,
            observe,
            now,
            due: 1,
            steps: 0,
            milestone,
            largest_work: M::T::lit(0.0),
            most_efforts: model.most_efforts(),
            doubts,
        })
    }

    fn with(mut self, stepper: &mut dyn Stepper<M>) -> Result<Summary<M>, Failure> {
        let model = self.system.model;
        let first = self.now.clone();
        let first_energy = model.energy(&first.state, &first.u);
        if let Err(cause) = self.reach_end(stepper) {
            let chattering = self.switching.as_ref().and_then(|switching| switching.chatter.branch);
            let cause = match chattering {
                Some(branch) if cause == Cause::StepCollapsed => Cause::Sliding(branch),
                _ => self.system.fault(&self.now.state).unwrap_or(cause),
            };
            return Err(failure(&self.system, self.now.state.t, cause));
        }
        if self.settings.has_closure && self.system.input(&first.state) != first.u {
            self.doubts.raise(Doubt::Memory);
        }
        if stepper.has_stopped_short() {
            self.doubts.raise(Doubt::StoppedShort);
        }
        self.system.note_sizes(&self.now.state);
        let energies = Energies {
            first: first_energy,
            balance: model.energy(&self.now.state, &self.now.u) - first_energy - self.now.work,
            largest_work: self.largest_work,
            sizes: self.system.sizes.flat(),
            end: &self.now.state,
        };
        balance::doubt(self.settings, &energies).into_iter().for_each(|doubt| self.doubts.raise(doubt));
        Ok(Summary {
            steps: self.steps,
            events: self.switching.as_ref().map_or(0, |switching| switching.record.events),
            rejected: stepper.rejected(),
            evaluations: self.system.evaluations,
            energy_balance: energies.balance,
            doubts: self.doubts,
            end: Sample { event: self.stop().or(self.now.event), ..self.now },
        })
    }

    fn stop(&self) -> Option<usize> {
        self.switching.as_ref()?.record.stop
    }

    fn reach_end(&mut self, stepper: &mut dyn Stepper<M>) -> Result<(), Cause> {
        let end = self.now.state.t + self.settings.duration;
        stepper.begin(&mut self.system, &mut self.now, &mut self.doubts)?;
        let mut flow = (self.observe)(&self.now);
        // Contacts that touch may close at once.
        if !M::VE::IS_EMPTY && flow.is_continue() && !self.system.contacts.rows().is_empty() {
            flow = self.instant()?;
            if flow.is_continue() && self.now.event.is_some() {
                flow = (self.observe)(&self.now);
            }
        }
        while self.now.state.t < end
            && flow.is_continue()
            && self.stop().is_none()
            && !self.system.inputs.is_cancelled()
        {
            flow = self.advance(stepper, end)?;
        }
        Ok(())
    }

    fn advance(&mut self, stepper: &mut dyn Stepper<M>, end: M::T) -> Result<ControlFlow<()>, Cause> {
        let model = self.system.model;
        let whole = self.step(stepper, end)?;
        let mut path = Path::new(stepper, &self.now, &whole);
        let mut crossing = None;
        if !M::E::IS_EMPTY
            && let Some(switching) = &mut self.switching
        {
            let widest = |t| longest_look(self.settings, t);
            crossing =
                first_crossing(&mut self.system, &mut path, &mut switching.record.watches, widest, &mut self.doubts);
        }
        let (state, work) = crossing.as_ref().unwrap_or(&whole);

        // A method without a solution of its own between its steps gives the first step that is not before a sample.
        while let Some(t) = next_sample(self.settings, self.due).filter(|&t| t < state.t - slack(t))
            && let Some((mut between, work)) = path.stepper.interpolate(&mut self.system, t)
        {
            manifold::project(model, &mut between);
            let work = work + balance::work_of_inputs(&mut self.system, &mut path, t);
            let sample = self.system.sample(between, work);
            self.due += 1;
            if (self.observe)(&sample).is_break() {
                self.now = sample;
                return Ok(ControlFlow::Break(()));
            }
        }
        let work = *work + balance::work_of_inputs(&mut self.system, &mut path, state.t);
        let mut flow = self.arrive(stepper, state.clone(), work, crossing.is_some())?;
        while M::MAY_TOUCH
            && flow.is_continue()
            && let Some(event) = stepper.next_event()
        {
            flow = self.record_strike(event);
        }
        self.largest_work = Float::max(self.largest_work, self.now.work.abs());

        let t = self.now.state.t;
        let is_due = next_sample(self.settings, self.due).is_none_or(|due| due <= t + slack(t));
        if let Some(interval) = self.settings.interval.filter(|_| is_due) {
            self.due = ((t + slack(t) - self.settings.start.t) / interval).to_index().max(self.due) + 1;
        }
        let is_shown = is_due || t >= end || self.now.event.is_some();
        Ok(if is_shown && flow.is_continue() { (self.observe)(&self.now) } else { flow })
    }

    /// One step, up to the next jump of an input at most.
    fn step(&mut self, stepper: &mut dyn Stepper<M>, end: M::T) -> Result<Reached<M>, Cause> {
        let change = self.system.inputs.next_change();
        let stop = if change < end - slack(end) { change } else { end };
        self.note_efforts();
        self.system.inputs.forgive();
        self.system.look_ahead(&self.now.state);
        self.system.longest_step = longest_step(self.settings, self.now.state.t);
        let reached = stepper.step(&mut self.system, &self.now, stop)?;
        if !largest(self.system.model.state_to_vector(&reached.0).flat()).is_finite() {
            return Err(Cause::NotFinite);
        }
        self.steps += 1;
        let chatters = self.switching.as_ref().is_some_and(|switching| switching.chatter.branch.is_some());
        if self.steps.is_multiple_of(PATIENCE) || (chatters && self.steps.is_multiple_of(PATIENCE_WITH_CHATTER)) {
            let least = match chatters {
                true => M::T::lit(PATIENCE_WITH_CHATTER as f64 / MOST_STEPS_WITH_CHATTER) * (end - self.now.state.t),
                false => M::T::lit(STALLED) * self.system.longest_step,
            };
            if self.now.state.t - core::mem::replace(&mut self.milestone, self.now.state.t) < least {
                return Err(Cause::StepCollapsed);
            }
        }
        Ok(reached)
    }

    fn note_efforts(&mut self) {
        let Some(most) = &self.most_efforts else { return };
        let is_beyond = |(input, &most): (&M::T, &M::T)| input.abs() > most;
        if let Some(input) = self.now.u.flat().iter().zip(most.flat()).position(is_beyond) {
            self.doubts.raise(Doubt::Effort(input));
        }
    }

    /// Makes the end of a step the present, with all that happens there.
    fn arrive(
        &mut self,
        stepper: &mut dyn Stepper<M>,
        mut state: StateOf<M>,
        work: M::T,
        has_crossed: bool,
    ) -> Result<ControlFlow<()>, Cause> {
        let model = self.system.model;
        if stepper.drifts() && !has_crossed {
            manifold::project(model, &mut state);
            manifold::check(model, &state)?;
            if !M::E::IS_EMPTY
                && let Some(switching) = &mut self.switching
            {
                switching.tidy(&mut self.system, &mut state, &mut self.doubts);
            }
        }
        self.now = self.system.sample(state, work);
        self.system.natural_step = Float::min(stepper.natural_step(), self.system.longest_step);

        let mut flow = if has_crossed { self.instant()? } else { ControlFlow::Continue(()) };
        let renews = self.system.inputs.is_due(self.now.state.t);
        if renews && flow.is_continue() {
            flow = self.instant()?;
        }
        let is_projected = stepper.drifts() && !model.layout().holonomic.is_empty();
        if has_crossed || renews || is_projected || self.system.contacts.any_acts() {
            stepper.restart();
        }
        Ok(flow)
    }

    /// The event of a contact that the method has struck. All that is left of it is to reset first-order states.
    fn record_strike(&mut self, event: usize) -> ControlFlow<()> {
        if self.now.event.is_some() {
            (self.observe)(&self.now)?;
        }
        let model = self.system.model;
        let Sample { state, u, work, .. } = &mut self.now;
        let energy = model.energy(state, u);
        state.z = model.state_from_vector(state.t, &model.after_event(event, state, u)).z;
        *work = *work + (model.energy(state, u) - energy);
        self.now.event = Some(event);
        self.switching.iter_mut().for_each(|switching| switching.record.events += 1);
        ControlFlow::Continue(())
    }

    fn instant(&mut self) -> Result<ControlFlow<()>, Cause> {
        if !M::E::IS_EMPTY
            && let Some(switching) = &mut self.switching
        {
            return switching.carry_out(&mut self.system, &mut self.now, &mut self.doubts, self.observe);
        }
        let model = self.system.model;
        let Sample { state, u, work, .. } = &mut self.now;
        self.system.inputs.renew(state);
        let old = core::mem::replace(u, self.system.input(state));
        if model.has_inputs_in_energy() {
            *work = *work + model.energy(state, u) - model.energy(state, &old);
        }
        Ok(ControlFlow::Continue(()))
    }
}

fn next_sample<M: Dynamics<T: Float>>(settings: &Settings<M>, number: usize) -> Option<M::T> {
    settings.interval.map(|interval| M::T::from_index(number).mul_add(interval, settings.start.t))
}
