//! Finds the events inside a step, carries them out, and notices when they chatter.

use super::contacts::Contacts;
use super::methods::Reached;
use super::system::{System, slack};
use super::{Cause, Controller};
use crate::model::dense::{axpy, joined};
use crate::{Dense, Dynamics, Float, Real, StateOf};

/// A step is searched at this many places, so that a gap which closes and opens within it is seen.
const PLACES: usize = 8;
/// After a jump the gap is near zero, and the step's start is searched on this many finer scales.
const SCALES: usize = 24;
/// An event chatters if it comes this often in a row, each time within [`QUICK`] of the run's duration.
const REPEATS: [f64; 2] = [3.0, 10_000.0];
const QUICK: f64 = 1e-7;

/// The solution at a time inside the last step.
pub type Path<'a, M, C> = &'a mut dyn FnMut(&mut System<M, C>, <M as crate::Model>::T) -> Reached<M>;

pub struct Watcher<M: Dynamics> {
    /// A bounce lower than this is taken as rest.
    lowest: M::T,
    /// So is one that rises for less than this time. A first-order method would feed it for ever.
    briefest: M::T,
    quick: M::T,
    last_times: M::E,
    repeats: M::E,
    has_jumped: bool,
    /// A time at which the last bounce is in the air. A step ends there, so that the landing is seen.
    pub apex: M::T,
}

impl<M: Dynamics<T: Float>> Watcher<M> {
    pub fn new(model: &M, duration: M::T, briefest: M::T) -> Self {
        let (lit, zeros) = (M::T::lit, M::E::zeroed(model.events().len(), 1));
        let mut last_times = zeros.clone();
        last_times.flat_mut().fill(lit(f64::NEG_INFINITY));
        let lowest = Float::max(lit(1e-10), lit(84.0) * M::T::EPSILON);
        Self {
            lowest,
            briefest,
            quick: Float::max(lit(QUICK), lit(16.0) * M::T::EPSILON) * duration,
            last_times,
            repeats: zeros,
            has_jumped: true,
            apex: lit(f64::INFINITY),
        }
    }

    fn gaps<C: Controller<M>>(system: &mut System<M, C>, state: &StateOf<M>) -> (M::E, M::E) {
        system.model.event_values(state, &system.input(state))
    }

    /// Refuses a start on the far side of a contact that has no guard to allow that.
    pub fn begin<C: Controller<M>>(&self, system: &mut System<M, C>, start: &StateOf<M>) -> Result<(), Cause> {
        let gaps = Self::gaps(system, start).0;
        let beyond = system
            .model
            .events()
            .iter()
            .zip(gaps.flat())
            .position(|(event, &gap)| event.is_contact && !event.is_guarded && gap < -self.lowest.sqrt());
        beyond.map_or(Ok(()), |event| Err(Cause::Beyond(event)))
    }

    /// The first event in the step from `start` to the time `end`, and where it happens.
    pub fn first<C: Controller<M>>(
        &mut self,
        system: &mut System<M, C>,
        start: &StateOf<M>,
        end: M::T,
        path: Path<M, C>,
    ) -> Option<(usize, Reached<M>)> {
        let (lit, span) = (M::T::lit, end - start.t);
        let scales = if core::mem::take(&mut self.has_jumped) { SCALES } else { 0 };
        let fine = (1..=scales).rev().map(|scale| lit(1.0) / M::T::from_index(PLACES << scale));
        let fractions = fine.chain((1..=PLACES).map(|place| M::T::from_index(place) / M::T::from_index(PLACES)));
        let (mut before, mut gaps) = (start.t, Self::gaps(system, start).0);
        for t in fractions.map(|fraction| Float::min(fraction.mul_add(span, start.t), end)) {
            let state = path(system, t).0;
            let (new, mut first): (_, Option<(usize, Reached<M>)>) = (Self::gaps(system, &state).0, None);
            for (at, event) in system.model.events().iter().enumerate() {
                let (old, new) = (gaps.flat()[at], new.flat()[at]);
                let side = if event.both_ways { old.sign() } else { lit(1.0) };
                let has_crossed = match event.is_contact {
                    true => {
                        system.resting.flat()[at] == lit(0.0)
                            && new < Float::min(old, lit(0.0))
                            && old > -self.lowest.sqrt()
                    }
                    false => old * side > lit(0.0) && new * side <= lit(0.0),
                };
                let found = has_crossed.then(|| Self::locate(system, at, side, [before, t], path));
                let found = found.filter(|found| Self::gaps(system, &found.0).1.flat()[at] != lit(0.0));
                if let Some(found) = found.filter(|found| first.as_ref().is_none_or(|first| found.0.t < first.1.0.t)) {
                    first = Some((at, found));
                }
            }
            if first.is_some() {
                return first;
            }
            (before, gaps) = (t, new);
        }
        None
    }

    /// By bisection, down to rounding. The result is just past the crossing, so it is not found again.
    fn locate<C: Controller<M>>(
        system: &mut System<M, C>,
        event: usize,
        side: M::T,
        [mut early, mut late]: [M::T; 2],
        path: Path<M, C>,
    ) -> Reached<M> {
        for _ in 0..64 {
            let middle = (early + late) * M::T::lit(0.5);
            if middle <= early || middle >= late {
                break;
            }
            let state = path(system, middle).0;
            (early, late) = if Self::gaps(system, &state).0.flat()[event] * side > M::T::lit(0.0) {
                (middle, late)
            } else {
                (early, middle)
            };
        }
        path(system, late)
    }

    /// The state after an event.
    pub fn fire<C: Controller<M>>(
        &mut self,
        system: &mut System<M, C>,
        at: usize,
        state: &StateOf<M>,
    ) -> Result<StateOf<M>, Cause> {
        let (model, lit, is_contact) = (system.model, M::T::lit, system.model.events()[at].is_contact);
        let is_quick = state.t - core::mem::replace(&mut self.last_times.flat_mut()[at], state.t) <= self.quick;
        self.repeats.flat_mut()[at] = if is_quick { self.repeats.flat()[at] + lit(1.0) } else { lit(0.0) };
        if self.repeats.flat()[at] >= lit(REPEATS[usize::from(is_contact)]) {
            return Err(Cause::Chatter(at));
        }
        self.has_jumped = true;
        let is_leaving = is_contact && model.contacts(state).0.flat()[at] > lit(0.0);
        let mut state = if is_leaving {
            state.clone()
        } else {
            model.state_from_vector(state.t, &model.after_event(at, state, &system.input(state)))
        };
        if is_contact {
            self.settle(system, &mut state);
            let (rate, resting) = (system.rate_at(&state), system.resting.clone());
            let contacts = Contacts::new(model, &state, &resting);
            let (speed, pull) = (
                contacts.rates.flat()[at],
                -contacts.accelerations(&rate.x.flat()[model.layout().positions..]).flat()[at],
            );
            if speed * speed <= lit(2.0) * Float::max(pull, self.lowest) * self.lowest
                || speed <= pull * Float::max(self.briefest, lit(16.0) * slack(state.t))
            {
                system.resting.flat_mut()[at] = lit(1.0);
                Contacts::new(model, &state.clone(), &system.resting).halt(at, state.qd.flat_mut());
            } else if pull > lit(0.0) {
                self.apex = state.t + speed / pull;
            }
        }
        Ok(state)
    }

    /// Keeps resting contacts from sinking or creeping, and frees those that have lifted. Says whether there were any.
    pub fn settle<C: Controller<M>>(&mut self, system: &mut System<M, C>, state: &mut StateOf<M>) -> bool {
        if state.t >= self.apex - slack(state.t) {
            self.apex = M::T::lit(f64::INFINITY);
        }
        if !system.has_resting() {
            return false;
        }
        let (model, zero, (gaps, guards)) = (system.model, M::T::lit(0.0), Self::gaps(system, state));
        for (resting, (&gap, &guard)) in system.resting.flat_mut().iter_mut().zip(gaps.flat().iter().zip(guards.flat()))
        {
            *resting = if gap > M::T::lit(100.0) * self.lowest || guard == zero { zero } else { *resting };
        }
        let contacts = Contacts::new(model, state, &system.resting);
        let still = M::V::zeroed(model.layout().velocities, 1);
        *state = model.displaced(
            state,
            &joined([contacts.push(&gaps).flat(), still.flat(), M::Z::zeroed(model.layout().states, 1).flat()]),
        );
        axpy(state.qd.flat_mut(), M::T::lit(1.0), contacts.push(&contacts.rates).flat());
        true
    }
}
