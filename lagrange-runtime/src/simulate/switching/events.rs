//! The second part of an instant: the events that are due happen in the order written.
//!
//! Their guards all see the state before the first, and their impacts are solved together when the first comes.

use core::ops::ControlFlow;

use super::instant::{Instant, stabilise};
use super::watch::Phase;
use crate::model::switches::Law;
use crate::simulate::contact::{Moment, strike};
use crate::simulate::failure::Cause;
use crate::simulate::manifold;
use crate::simulate::outcome::Sample;
use crate::simulate::slots::Slots;
use crate::simulate::system::System;
use crate::{Dense, Dynamics, Float, Real};

pub type Observer<'a, M> = &'a mut dyn FnMut(&Sample<M>) -> ControlFlow<()>;

#[derive(Clone, Copy, PartialEq)]
enum Turn {
    None,
    Due,
    /// Its impulse has been given.
    Struck,
}

impl<M: Dynamics<T: Float>> Instant<'_, '_, M> {
    /// Carries out the events that are due. `last` is the latest one, whose sample is still to come.
    pub(super) fn happen(&mut self, last: &mut Option<usize>, observe: Observer<M>) -> Result<ControlFlow<()>, Cause> {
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
}
