//! All that happens at one time.
//!
//! First the branches flip, and the inputs jump. Then the events that are due happen in the order
//! written. Their guards all see the state before the first, and their impacts are solved together when
//! the first comes. Last it is chosen what rests, sticks and slides from now on.

use core::ops::ControlFlow;

use super::modes;
use super::watch::{Phase, Watch, Watches, bands};
use crate::model::dense::{gemv, largest};
use crate::model::switches::{Kink, Law};
use crate::simulate::contact::{Gap, Moment, Scales, strike};
use crate::simulate::manifold;
use crate::simulate::outcome::{Cause, Doubt, Doubts, Sample};
use crate::simulate::rounding::{resolution, slack};
use crate::simulate::settings::{Method, Settings};
use crate::simulate::slots::Slots;
use crate::simulate::system::System;
use crate::{Dense, Dynamics, Float, Real, StateOf};

/// A gap or an event's value is at its level within this many bands.
const TOUCHING: f64 = 100.0;
/// A gap that is negative by less than the square root of that share of its size is pushed back out.
/// At the start, so is one that is negative by less than this, as numbers are often typed.
const TYPED_DEPTH: f64 = 1e-5;
/// A bounce is rest if it rises for less than this share of a step, or this many roundings of the time.
const BRIEFEST_SHARE: f64 = 1e-9;
const BRIEFEST_ROUNDINGS: f64 = 16.0;
/// A method of order 1 would feed a bounce of fewer steps than this for ever.
const BRIEFEST_STEPS: f64 = 4.0;
/// An event chatters once it has come this often without leaving its level.
const EVENT_REPEATS: u32 = 3;
/// A branch does once it has flipped this often, each time within this share of the longest step, without leaving it.
const BRANCH_REPEATS: u32 = 100;
const BRANCH_HASTE: f64 = 1e-2;
/// A run is stuck after this many instants in a row for each slot, between which no time passes.
const STUCK_INSTANTS: usize = 100;
/// The rates of events are differences over this share of a step.
const RATE_SPAN: f64 = 1e-6;

pub type Observer<'a, M> = &'a mut dyn FnMut(&Sample<M>) -> ControlFlow<()>;

#[derive(Clone, Copy, PartialEq)]
enum Turn {
    None,
    Due,
    /// Its impulse has been given.
    Struck,
}

pub struct Switching<M: Dynamics> {
    pub watches: Watches<M>,
    pub events: u64,
    /// The event that has ended the run.
    pub stop: Option<usize>,
    /// The branch that made the run unlock its modes.
    pub chattering: Option<usize>,
    is_first_order: bool,
    /// While modes are not locked: those at the end of the last step.
    last_modes: M::E,
    last_time: M::T,
    stuck: usize,
}

/// One instant, while it is carried out.
struct Instant<'a, 'b, M: Dynamics> {
    run: &'a mut Switching<M>,
    system: &'a mut System<'b, M>,
    doubts: &'a mut Doubts,
    state: StateOf<M>,
    /// The surfaces' values when the modes last followed them, and their bands.
    values: M::E,
    bands: M::E,
    /// The work so far less the energy, which stays the same through the instant.
    offset: M::T,
}

impl<M: Dynamics<T: Float>> Switching<M> {
    pub fn new(settings: &Settings<M>, system: &System<M>) -> Self {
        Self {
            watches: Watches::new(system.model, settings.scenario),
            events: 0,
            stop: None,
            chattering: None,
            is_first_order: matches!(settings.method(), Method::Euler | Method::SemiImplicitEuler),
            last_modes: system.branches.modes.clone(),
            last_time: M::T::lit(f64::NEG_INFINITY),
            stuck: 0,
        }
    }

    /// Checks the start against the contacts, lets those rest that do, and arms the events.
    pub fn begin(&mut self, system: &mut System<M>, now: &mut Sample<M>, doubts: &mut Doubts) -> Result<(), Cause> {
        let mut instant = Instant::new(self, system, now, doubts);
        let guards = instant.system.surfaces(&instant.state).1;
        let mut has_sunk = false;
        for (slot, event) in instant.system.model.events().iter().enumerate() {
            let value = instant.values.flat()[slot];
            let watch = &mut instant.run.watches.each[slot];
            watch.band = instant.bands.flat()[slot];
            watch.arm(value);
            watch.is_fresh = !event.is_contact && value.abs() <= watch.band && guards.flat()[slot] != M::T::lit(0.0);
            if event.is_contact && !event.is_guarded && value < -instant.deepest(slot) {
                if value < -Float::max(M::T::lit(TYPED_DEPTH), resolution::<M::T>().sqrt()) {
                    return Err(Cause::Beyond(slot));
                }
                instant.bands.flat_mut()[slot] = -value;
                instant.doubts.raise(Doubt::Beyond(slot));
                has_sunk = true;
            }
        }
        if has_sunk {
            instant.lift();
            instant.measure();
        }
        instant.settle()?;
        instant.rearm(None);
        *now = instant.sample();
        Ok(())
    }

    /// Carries out the instant at `now`, where the marked watches have crossed, or else the inputs may jump.
    /// Each event but the last is handed to `observe`; the last is left in `now`.
    pub fn carry_out(
        &mut self,
        system: &mut System<M>,
        now: &mut Sample<M>,
        doubts: &mut Doubts,
        observe: Observer<M>,
    ) -> Result<ControlFlow<()>, Cause> {
        let renews = system.inputs.is_due(now.state.t) && !self.watches.each.iter().any(|watch| watch.has_crossed);
        self.count_repeats(system, now.state.t, doubts)?;
        let mut instant = Instant::new(self, system, now, doubts);
        let first_values = instant.values.clone();
        let first_rates = instant.has_event_on_level(&first_values).then(|| instant.rates());

        instant.switch_modes(renews)?;
        let mut last_event = now.event;
        let flow = instant.happen(&mut last_event, observe)?;
        instant.settle()?;
        if instant.system.branches.is_locked
            && modes::slide(instant.system, &instant.run.watches, &instant.state, &instant.bands)
        {
            instant.settle()?;
        }
        instant.rearm(Some((&first_values, first_rates.as_ref())));
        *now = Sample { event: last_event, ..instant.sample() };
        Ok(flow)
    }

    /// After a step without a crossing: removes its drift from the rows that hold, and looks for a kink that it passed.
    pub fn tidy(&mut self, system: &mut System<M>, state: &mut StateOf<M>, doubts: &mut Doubts) {
        stabilise(system, state);
        if system.branches.is_locked || system.model.branches().iter().all(|branch| branch.kink == Kink::None) {
            return;
        }
        system.surfaces(state);
        let old = core::mem::replace(&mut self.last_modes, system.branches.modes.clone());
        if let Some((branch, _)) = modes::kink(system, &old) {
            let u = system.input(state);
            let [before, after] = [&old, &self.last_modes].map(|modes| system.model.locked_balance(state, &u, modes).0);
            modes::doubt_jump(branch, before.flat(), after.flat(), M::T::lit(0.0), doubts);
        }
    }

    /// Notices what comes ever faster.
    fn count_repeats(&mut self, system: &mut System<M>, t: M::T, doubts: &mut Doubts) -> Result<(), Cause> {
        let events = system.model.events();
        let branches = events.len()..events.len() + system.model.branches().len();
        let is_stuck = t - core::mem::replace(&mut self.last_time, t) <= briefest(system, t);
        self.stuck = if is_stuck { self.stuck + 1 } else { 0 };
        let is_stuck = self.stuck > STUCK_INSTANTS * self.watches.each.len();
        for (slot, watch) in self.watches.each.iter_mut().enumerate().filter(|(_, watch)| watch.has_crossed) {
            let pause = t - core::mem::replace(&mut watch.last_time, t);
            let is_shallow = core::mem::replace(&mut watch.is_shallow, true);
            let is_repeat = match events.get(slot) {
                Some(event) => !event.is_contact && watch.phase != Phase::Clear,
                None => branches.contains(&slot) && is_shallow && pause < M::T::lit(BRANCH_HASTE) * system.longest_step,
            };
            watch.repeats = if is_repeat { watch.repeats + 1 } else { 0 };
            if slot < events.len() && (is_stuck || watch.repeats >= EVENT_REPEATS) {
                return Err(Cause::Chatter(slot));
            }
            if branches.contains(&slot) && (is_stuck || watch.repeats >= BRANCH_REPEATS) {
                // The method's own control of the error may still get through, at a loose tolerance.
                system.branches.unlock();
                self.chattering = Some(slot - events.len());
                doubts.raise(Doubt::Sliding(slot - events.len()));
            } else if is_stuck {
                return Err(Cause::Painleve);
            }
        }
        Ok(())
    }
}

fn briefest<M: Dynamics<T: Float>>(system: &System<M>, t: M::T) -> M::T {
    Float::max(M::T::lit(BRIEFEST_SHARE) * system.natural_step, M::T::lit(BRIEFEST_ROUNDINGS) * slack(t))
}

fn stabilise<M: Dynamics<T: Float>>(system: &mut System<M>, state: &mut StateOf<M>) {
    if !M::VE::IS_EMPTY && system.contacts.any_acts() {
        let gaps = system.surfaces(state).0;
        let u = system.input(state);
        system.contacts.stabilise(&Moment { model: system.model, u: &u, modes: &system.branches.modes }, state, &gaps);
    }
}

impl<'a, 'b, M: Dynamics<T: Float>> Instant<'a, 'b, M> {
    fn new(run: &'a mut Switching<M>, system: &'a mut System<'b, M>, now: &Sample<M>, doubts: &'a mut Doubts) -> Self {
        let u = system.input(&now.state);
        let offset = now.work - system.model.energy(&now.state, &u);
        let none = run.last_modes.clone();
        let mut instant =
            Self { run, system, doubts, state: now.state.clone(), values: none.clone(), bands: none, offset };
        instant.measure();
        instant
    }

    fn measure(&mut self) {
        self.system.note_sizes(&self.state);
        self.values = self.system.surfaces(&self.state).0;
        self.bands = bands(self.system, &self.state, &self.values, |system, state| system.surfaces(state).0);
    }

    /// What an instant changes in the energy counts as work.
    fn sample(&mut self) -> Sample<M> {
        let sample = self.system.sample(self.state.clone(), M::T::lit(0.0));
        Sample { work: self.offset + self.system.model.energy(&sample.state, &sample.u), ..sample }
    }

    fn touching(&self, slot: usize) -> M::T {
        M::T::lit(TOUCHING) * self.bands.flat()[slot]
    }

    fn deepest(&self, slot: usize) -> M::T {
        self.touching(slot) / Float::min(M::T::lit(TOUCHING) * resolution(), M::T::lit(1.0)).sqrt()
    }

    fn follow(&mut self) {
        if self.system.branches.is_locked {
            modes::follow(self.system, &self.state, &self.values, &self.bands);
        }
        self.measure();
    }

    fn rates(&mut self) -> M::E {
        let rate = self.system.rate_at(&self.state).x;
        self.system.surface_rates(&self.state, &rate, M::T::lit(RATE_SPAN) * self.system.natural_step)
    }

    fn is_on_level(&self, slot: usize, values: &M::E) -> bool {
        self.run.watches.each[slot].has_crossed || values.flat()[slot].abs() <= self.touching(slot)
    }

    fn has_event_on_level(&self, values: &M::E) -> bool {
        let mut events = self.system.model.events().iter().enumerate();
        events.any(|(slot, event)| !event.is_contact && self.is_on_level(slot, values))
    }

    /// Flips the branches or renews the inputs, and brings the state onto its constraints and rows.
    fn switch_modes(&mut self, renews: bool) -> Result<(), Cause> {
        let model = self.system.model;
        let old_modes = self.system.branches.modes.clone();
        let old_u = self.system.input(&self.state);
        if renews {
            self.system.inputs.renew(&self.state);
        } else if self.system.branches.is_locked {
            modes::flip(self.system, &self.run.watches, &self.state, &self.values);
        }
        self.follow();

        let mut old_state = self.state.clone();
        match modes::kink(self.system, &old_modes) {
            Some((branch, kink)) => self.pass_kink(branch, kink, &old_modes, &old_u)?,
            None => {
                manifold::project(model, &mut self.state);
                old_state = self.state.clone();
            }
        }

        let crossed = self.run.watches.each.iter().enumerate().filter(|(_, watch)| watch.has_crossed);
        crossed.for_each(|(slot, _)| self.system.contacts.arrive(slot));
        if self.system.contacts.any_acts() && (renews || old_modes != self.system.branches.modes) {
            self.let_go(&Moment { model, u: &old_u, modes: &old_modes }, &old_state);
        }
        Ok(())
    }

    /// Frees each row whose gap or rate has jumped since the `old` moment, so that it is not taken for drift.
    fn let_go(&mut self, old: &Moment<M>, old_state: &StateOf<M>) {
        let old_gaps = old.model.surfaces(old_state, old.u, old.modes).0;
        let old_rates = old.model.row_values(old_state, old.u, old.modes).rates;
        let gaps = self.system.surfaces(&self.state).0;
        let mut has_jumped = Slots::<M, _>::new(gaps.flat().len(), false);
        for slot in 0..old.model.events().len() {
            has_jumped[slot] = (gaps.flat()[slot] - old_gaps.flat()[slot]).abs() > self.touching(slot);
        }
        let u = self.system.input(&self.state);
        let System { model, branches, contacts, sizes, .. } = &mut *self.system;
        let moment = Moment { model: *model, u: &u, modes: &branches.modes };
        contacts.let_go(&moment, &self.state, sizes, &old_rates, &has_jumped);
    }

    /// A kink in time keeps the momentum, and does work. One at a place would keep the energy, by an
    /// impulse that is not known here.
    fn pass_kink(&mut self, branch: usize, kink: Kink, old_modes: &M::E, u: &M::U) -> Result<(), Cause> {
        let model = self.system.model;
        let (momentum, energy) = model.locked_balance(&self.state, u, old_modes);
        // The instant began from the model's own energy, which is that of the new side already.
        self.offset = self.offset + model.energy(&self.state, u) - energy;
        if kink == Kink::Timed {
            modes::keep_momentum(self.system, &mut self.state, &momentum)?;
            manifold::project(model, &mut self.state);
            return Ok(());
        }
        manifold::project(model, &mut self.state);
        let (new_momentum, new_energy) = model.locked_balance(&self.state, u, &self.system.branches.modes);
        let speeds = &self.system.sizes.flat()[model.layout().positions..][..momentum.flat().len()];
        let mut momenta = M::V::zeroed(speeds.len(), 1);
        gemv(momenta.flat_mut(), M::T::lit(1.0), model.get_W(&self.state).flat(), speeds);
        let scale = largest(momenta.flat());
        modes::doubt_jump(branch, momentum.flat(), new_momentum.flat(), scale, self.doubts);
        modes::doubt_jump(branch, &[energy], &[new_energy], scale * largest(speeds), self.doubts);
        self.offset = self.offset + energy - new_energy;
        Ok(())
    }

    /// Carries out the events that are due. `last` is the latest one, whose sample is still to come.
    fn happen(&mut self, last: &mut Option<usize>, observe: Observer<M>) -> Result<ControlFlow<()>, Cause> {
        let model = self.system.model;
        let mut turns = self.due();
        stabilise(self.system, &mut self.state);
        let mut flow = ControlFlow::Continue(());
        let mut is_solved = false;
        loop {
            let next = turns.iter().position(|&turn| turn != Turn::None);
            let needs_impulses = next.map_or(!is_solved, |event| turns[event] == Turn::Due && self.has_rows(event));
            if next.is_some()
                && flow.is_continue()
                && let Some(event) = last.take()
            {
                flow = observe(&Sample { event: Some(event), ..self.sample() });
            }
            if needs_impulses {
                self.strike(&mut turns)?;
                is_solved = true;
                continue;
            }
            let Some(event) = next else { return Ok(flow) };
            let u = self.system.input(&self.state);
            let after = model.state_from_vector(self.state.t, &model.after_event(event, &self.state, &u));
            if core::mem::replace(&mut turns[event], Turn::None) == Turn::Struck {
                self.state.z = after.z;
            } else {
                self.state = after;
                manifold::project(model, &mut self.state);
                is_solved = false;
            }
            self.follow();
            self.run.events += 1;
            self.run.stop = self.run.stop.or(model.events()[event].stops.then_some(event));
            *last = Some(event);
        }
    }

    /// The events that have crossed, have come within rounding of that, or were taken past by a jump of a mode or an input.
    fn due(&mut self) -> Slots<M, Turn> {
        let (values, guards) = self.system.surfaces(&self.state);
        let mut turns = Slots::new(self.run.watches.each.len(), Turn::None);
        for slot in (0..self.system.model.events().len()).filter(|&slot| !self.system.contacts.acts(slot)) {
            let watch = &mut self.run.watches.each[slot];
            watch.has_crossed |=
                watch.phase == Phase::Clear && watch.oriented(values.flat()[slot]) <= self.bands.flat()[slot];
            if watch.has_crossed && guards.flat()[slot] != M::T::lit(0.0) {
                turns[slot] = Turn::Due;
            }
        }
        turns
    }

    fn has_rows(&self, event: usize) -> bool {
        self.system.model.events()[event].is_contact
            || self.system.contacts.rows().iter().any(|row| row.law == Law::Strike(event))
    }

    /// The gaps of the contacts that touch.
    fn gaps(&mut self) -> Slots<M, Option<Gap<M::T>>> {
        let (values, guards) = self.system.surfaces(&self.state);
        let mut gaps = Slots::new(values.flat().len(), None);
        for (slot, event) in self.system.model.events().iter().enumerate().filter(|(_, event)| event.is_contact) {
            let value = values.flat()[slot];
            let lowest = self.touching(slot);
            if guards.flat()[slot] == M::T::lit(0.0) || value > lowest {
                continue;
            }
            if value >= -self.deepest(slot) {
                gaps[slot] = Some(Gap { value, lowest });
            } else if !event.is_guarded {
                self.doubts.raise(Doubt::Beyond(slot));
            }
        }
        gaps
    }

    /// Solves the impacts that are due, with those of all contacts that close.
    fn strike(&mut self, turns: &mut [Turn]) -> Result<(), Cause> {
        if M::VE::IS_EMPTY || self.system.contacts.rows().is_empty() {
            return Ok(());
        }
        let gaps = self.gaps();
        let u = self.system.input(&self.state);
        let System { model, branches, contacts, sizes, .. } = &mut *self.system;
        let moment = Moment { model: *model, u: &u, modes: &branches.modes };
        let is_due = |event: usize| turns[event] == Turn::Due;
        let struck = strike(contacts, &moment, &mut self.state, &gaps, is_due, sizes, self.doubts)?;
        for row in contacts.rows() {
            match row.law {
                Law::Contact if struck[row.slot] => turns[row.slot] = Turn::Struck,
                Law::Contact if turns[row.slot] == Turn::Due => turns[row.slot] = Turn::None,
                Law::Strike(event) if turns[event] == Turn::Due => turns[event] = Turn::Struck,
                _ => {}
            }
        }
        self.follow();
        Ok(())
    }

    fn lift(&mut self) {
        let gaps = self.gaps();
        if gaps.iter().flatten().any(|gap| gap.value < -gap.lowest / M::T::lit(2.0 * TOUCHING)) {
            let u = self.system.input(&self.state);
            let moment = Moment { model: self.system.model, u: &u, modes: &self.system.branches.modes };
            self.system.contacts.lift(&moment, &mut self.state, &gaps);
        }
    }

    /// Chooses what rests and sticks.
    fn settle(&mut self) -> Result<(), Cause> {
        if M::VE::IS_EMPTY || self.system.contacts.rows().is_empty() {
            return Ok(());
        }
        self.lift();
        let gaps = self.gaps();
        let evaluation = self.system.evaluate(&self.state);
        let briefest = match self.run.is_first_order {
            true => M::T::lit(BRIEFEST_STEPS) * self.system.natural_step,
            false => briefest(self.system, self.state.t),
        };
        let scales = Scales { sizes: &self.system.sizes, briefest, step: self.system.longest_step };
        let moment = Moment { model: self.system.model, u: &evaluation.u, modes: &self.system.branches.modes };
        self.system.contacts.settle(&moment, &mut self.state, &evaluation.smooth, &gaps, &scales)?;
        stabilise(self.system, &mut self.state);
        self.follow();
        Ok(())
    }

    /// Starts each watch anew. `first` has the surfaces' values as the instant began, and their rates if an event was on its level.
    fn rearm(&mut self, first: Option<(&M::E, Option<&M::E>)>) {
        let margins = self.run.watches.margins(self.system, &self.state);
        self.run.watches.measure(self.system, &self.state, &margins);
        let rates = first.and_then(|(_, rates)| rates).map(|before| (before, self.rates()));
        let events = self.system.model.events();
        for (slot, &margin) in margins.flat().iter().enumerate() {
            let mut watch = self.run.watches.each[slot];
            match (events.get(slot), first) {
                (Some(event), _)
                    if event.is_contact && margin < -self.deepest(slot) && !self.system.contacts.acts(slot) =>
                {
                    watch.phase = Phase::Idle;
                }
                (Some(event), None) if !event.is_contact => {}
                (Some(event), Some((values, _))) if !event.is_contact => {
                    let has_stayed = (margin - values.flat()[slot]).abs() <= self.touching(slot);
                    let turned_to = rates.as_ref().and_then(|(before, after)| {
                        let after = after.flat()[slot];
                        (before.flat()[slot] * after < M::T::lit(0.0)).then_some(after)
                    });
                    match turned_to {
                        // One that was turned round on its level must not slip through it unseen.
                        Some(rate) if has_stayed && self.is_on_level(slot, values) => {
                            watch.is_mirrored = watch.both_ways && rate < M::T::lit(0.0);
                            watch.phase = Phase::Near(Float::min(watch.oriented(margin), M::T::lit(0.0)));
                        }
                        _ if !has_stayed => watch.arm(margin),
                        _ if watch.has_crossed => watch.phase = Phase::Idle,
                        _ => {}
                    }
                    watch.is_fresh &= has_stayed;
                }
                _ => watch.bar(margin),
            }
            self.run.watches.each[slot] = Watch { has_crossed: false, ..watch };
        }
        self.run.last_modes = self.system.branches.modes.clone();
    }
}
