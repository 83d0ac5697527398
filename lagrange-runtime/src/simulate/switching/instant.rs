//! One instant while it is carried out, and its last part: what rests, sticks and slides from now on.

use super::modes;
use super::watch::{Phase, Watch, Watches, bands};
use crate::simulate::contact::{Gap, Moment, Scales};
use crate::simulate::failure::Cause;
use crate::simulate::outcome::{Doubt, Doubts, Sample};
use crate::simulate::rounding::{resolution, slack};
use crate::simulate::slots::Slots;
use crate::simulate::system::System;
use crate::{Dense, Dynamics, Float, Real, StateOf};

/// A gap or an event's value is at its level within this many bands.
const TOUCHING: f64 = 100.0;
/// A bounce is rest if it rises for less than this share of a step, or this many roundings of the time.
const BRIEFEST_SHARE: f64 = 1e-9;
const BRIEFEST_ROUNDINGS: f64 = 16.0;
/// A method of order 1 would feed a bounce of fewer steps than this for ever.
const BRIEFEST_STEPS: f64 = 4.0;
/// The rates of events are differences over this share of a step.
const RATE_SPAN: f64 = 1e-6;

/// What the instants of a run hand on to each other.
pub struct Record<M: Dynamics> {
    pub watches: Watches<M>,
    pub events: u64,
    /// The event that has ended the run.
    pub stop: Option<usize>,
    pub(super) is_first_order: bool,
    /// While modes are not locked: those at the end of the last step.
    pub(super) last_modes: M::E,
}

pub(super) struct Instant<'a, 'b, M: Dynamics> {
    pub run: &'a mut Record<M>,
    pub system: &'a mut System<'b, M>,
    pub doubts: &'a mut Doubts,
    pub state: StateOf<M>,
    /// The surfaces' values when the modes last followed them, and their bands.
    pub values: M::E,
    pub bands: M::E,
    /// The work so far less the energy, which stays the same through the instant.
    pub offset: M::T,
}

pub fn briefest<M: Dynamics<T: Float>>(system: &System<M>, t: M::T) -> M::T {
    Float::max(M::T::lit(BRIEFEST_SHARE) * system.natural_step, M::T::lit(BRIEFEST_ROUNDINGS) * slack(t))
}

pub fn stabilise<M: Dynamics<T: Float>>(system: &mut System<M>, state: &mut StateOf<M>) {
    if !M::VE::IS_EMPTY && system.contacts.any_acts() {
        let gaps = system.surfaces(state).0;
        let u = system.input(state);
        system.contacts.stabilise(&Moment { model: system.model, u: &u, modes: &system.branches.modes }, state, &gaps);
    }
}

impl<'a, 'b, M: Dynamics<T: Float>> Instant<'a, 'b, M> {
    pub fn new(run: &'a mut Record<M>, system: &'a mut System<'b, M>, now: &Sample<M>, doubts: &'a mut Doubts) -> Self {
        let u = system.input(&now.state);
        let offset = now.work - system.model.energy(&now.state, &u);
        let none = run.last_modes.clone();
        let mut instant =
            Self { run, system, doubts, state: now.state.clone(), values: none.clone(), bands: none, offset };
        instant.measure();
        instant
    }

    pub fn measure(&mut self) {
        self.system.note_sizes(&self.state);
        self.values = self.system.surfaces(&self.state).0;
        self.bands = bands(self.system, &self.state, &self.values, |system, state| system.surfaces(state).0);
    }

    /// What an instant changes in the energy counts as work.
    pub fn sample(&mut self) -> Sample<M> {
        let sample = self.system.sample(self.state.clone(), M::T::lit(0.0));
        Sample { work: self.offset + self.system.model.energy(&sample.state, &sample.u), ..sample }
    }

    pub fn touching(&self, slot: usize) -> M::T {
        M::T::lit(TOUCHING) * self.bands.flat()[slot]
    }

    /// A gap that is negative by less than this, the square root of the share that touches, is pushed back out.
    pub fn deepest(&self, slot: usize) -> M::T {
        self.touching(slot) / Float::min(M::T::lit(TOUCHING) * resolution(), M::T::lit(1.0)).sqrt()
    }

    pub fn follow(&mut self) {
        if self.system.branches.is_locked {
            modes::follow(self.system, &self.state, &self.values, &self.bands);
        }
        self.measure();
    }

    pub fn rates(&mut self) -> M::E {
        let rate = self.system.rate_at(&self.state).x;
        self.system.surface_rates(&self.state, &rate, M::T::lit(RATE_SPAN) * self.system.natural_step)
    }

    fn is_on_level(&self, slot: usize, values: &M::E) -> bool {
        self.run.watches.each[slot].has_crossed || values.flat()[slot].abs() <= self.touching(slot)
    }

    pub fn has_event_on_level(&self, values: &M::E) -> bool {
        let mut events = self.system.model.events().iter().enumerate();
        events.any(|(slot, event)| !event.is_contact && self.is_on_level(slot, values))
    }

    /// The gaps of the contacts that touch.
    pub fn gaps(&mut self) -> Slots<M, Option<Gap<M::T>>> {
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

    pub fn lift(&mut self) {
        let gaps = self.gaps();
        if gaps.iter().flatten().any(|gap| gap.value < -gap.lowest / M::T::lit(2.0 * TOUCHING)) {
            let u = self.system.input(&self.state);
            let moment = Moment { model: self.system.model, u: &u, modes: &self.system.branches.modes };
            self.system.contacts.lift(&moment, &mut self.state, &gaps, &self.system.sizes);
        }
    }

    /// Chooses what rests and sticks.
    pub fn settle(&mut self) -> Result<(), Cause> {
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
    pub fn rearm(&mut self, first: Option<(&M::E, Option<&M::E>)>) {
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
