//! Notices what comes ever faster.

use super::instant::briefest;
use super::watch::{Phase, Watches};
use crate::simulate::failure::Cause;
use crate::simulate::outcome::{Doubt, Doubts};
use crate::simulate::system::System;
use crate::{Dynamics, Float};

/// An event chatters once it has come this often without leaving its level.
const EVENT_REPEATS: u32 = 3;
/// A branch does once it has flipped this often, each time within this share of the longest step, without leaving it.
const BRANCH_REPEATS: u32 = 100;
const BRANCH_HASTE: f64 = 1e-2;
/// A run is stuck after this many instants in a row for each slot, between which no time passes.
const STUCK_INSTANTS: usize = 100;

pub struct Chatter<T> {
    /// The branch that made the run unlock its modes.
    pub branch: Option<usize>,
    last_time: T,
    /// The instants in a row between which no time has passed.
    stuck: usize,
}

impl<T: Float> Chatter<T> {
    pub fn new() -> Self {
        Self { branch: None, last_time: T::lit(f64::NEG_INFINITY), stuck: 0 }
    }

    /// Counts the instant at `t`, where the marked watches have crossed.
    pub fn count<M: Dynamics<T = T>>(
        &mut self,
        watches: &mut Watches<M>,
        system: &mut System<M>,
        t: T,
        doubts: &mut Doubts,
    ) -> Result<(), Cause> {
        let events = system.model.events();
        let branches = events.len()..events.len() + system.model.branches().len();
        let is_stuck = t - core::mem::replace(&mut self.last_time, t) <= briefest(system, t);
        self.stuck = if is_stuck { self.stuck + 1 } else { 0 };
        let is_stuck = self.stuck > STUCK_INSTANTS * watches.each.len();
        for (slot, watch) in watches.each.iter_mut().enumerate().filter(|(_, watch)| watch.has_crossed) {
            let pause = t - core::mem::replace(&mut watch.last_time, t);
            let is_shallow = core::mem::replace(&mut watch.is_shallow, true);
            let is_repeat = match events.get(slot) {
                Some(event) => !event.is_contact && watch.phase != Phase::Clear,
                None => branches.contains(&slot) && is_shallow && pause < T::lit(BRANCH_HASTE) * system.longest_step,
            };
            watch.repeats = if is_repeat { watch.repeats + 1 } else { 0 };
            if slot < events.len() && (is_stuck || watch.repeats >= EVENT_REPEATS) {
                return Err(Cause::Chatter(slot));
            }
            if branches.contains(&slot) && (is_stuck || watch.repeats >= BRANCH_REPEATS) {
                // The method's own control of the error may still get through, at a loose tolerance.
                system.branches.unlock();
                self.branch = Some(slot - events.len());
                doubts.raise(Doubt::Sliding(slot - events.len()));
            } else if is_stuck {
                return Err(Cause::Painleve);
            }
        }
        Ok(())
    }
}
