//! What switches, from the start of a run to its end.

use core::ops::ControlFlow;

use super::chatter::Chatter;
use super::events::Observer;
use super::instant::{Instant, Record, stabilise};
use super::modes;
use super::watch::Watches;
use crate::model::switches::Kink;
use crate::simulate::failure::Cause;
use crate::simulate::methods::TYPED_DEPTH;
use crate::simulate::outcome::{Doubt, Doubts, Sample};
use crate::simulate::rounding::resolution;
use crate::simulate::settings::{Method, Settings, scene_of};
use crate::simulate::system::System;
use crate::{Dense, Dynamics, Float, Real, StateOf};

pub struct Switching<M: Dynamics> {
    pub record: Record<M>,
    pub chatter: Chatter<M::T>,
}

impl<M: Dynamics<T: Float>> Switching<M> {
    pub fn new(settings: &Settings<M>, system: &System<M>) -> Self {
        let record = Record {
            watches: Watches::new(system.model, settings.scenario),
            events: 0,
            stop: None,
            is_first_order: matches!(settings.method(), Method::Euler | Method::SemiImplicitEuler),
            last_modes: system.branches.modes.clone(),
        };
        Self { record, chatter: Chatter::new() }
    }

    /// Checks the start against the contacts, lets those rest that do, and arms the events.
    pub fn begin(&mut self, system: &mut System<M>, now: &mut Sample<M>, doubts: &mut Doubts) -> Result<(), Cause> {
        let mut instant = Instant::new(&mut self.record, system, now, doubts);
        let guards = instant.system.surfaces(&instant.state).1;
        let eases = scene_of(instant.system.model).is_some_and(|scene| scene.eases);
        let mut has_sunk = false;
        for (slot, event) in instant.system.model.events().iter().enumerate() {
            let value = instant.values.flat()[slot];
            let watch = &mut instant.run.watches.each[slot];
            watch.band = instant.bands.flat()[slot];
            watch.arm(value);
            watch.is_fresh = !event.is_contact && value.abs() <= watch.band && guards.flat()[slot] != M::T::lit(0.0);
            if event.is_contact && !event.is_guarded && value < -instant.deepest(slot) {
                if !eases && value < -Float::max(M::T::lit(TYPED_DEPTH), resolution::<M::T>().sqrt()) {
                    return Err(Cause::Beyond(slot));
                }
                instant.bands.flat_mut()[slot] = -value;
                if !eases {
                    instant.doubts.raise(Doubt::Beyond(slot));
                }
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
        let renews =
            system.inputs.is_due(now.state.t) && !self.record.watches.each.iter().any(|watch| watch.has_crossed);
        self.chatter.count(&mut self.record.watches, system, now.state.t, doubts)?;
        let mut instant = Instant::new(&mut self.record, system, now, doubts);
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
        let old = core::mem::replace(&mut self.record.last_modes, system.branches.modes.clone());
        if let Some((branch, _)) = modes::kink(system, &old) {
            let u = system.input(state);
            let [before, after] =
                [&old, &self.record.last_modes].map(|modes| system.model.locked_balance(state, &u, modes).0);
            modes::doubt_jump(branch, before.flat(), after.flat(), M::T::lit(0.0), doubts);
        }
    }
}
