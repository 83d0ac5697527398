//! The stepped way of contact, as a method of a run.

use super::fixed::Fixed;
use super::stepper::{Reached, Stepper};
use crate::model::dense::axpy;
use crate::simulate::failure::Cause;
use crate::simulate::outcome::{Doubt, Doubts, Sample};
use crate::simulate::slots::{Slots, slots};
use crate::simulate::system::System;
use crate::stepped::scene::Scene;
use crate::stepped::{self, Source, Touch};
use crate::{Dense, Dynamics, Explicit, Float, Real, StateOf};

/// A start that is beyond a contact by less than this is pushed back out, as numbers are often typed.
pub const TYPED_DEPTH: f64 = 1e-5;
/// So is one inside a solid, with a warning, up to this share of half the thinner one's width.
const DEEPEST_SHARE: f64 = 0.2;

/// What is known of a contact's event.
#[derive(Clone, Copy, Default)]
struct Meeting {
    was_closed: bool,
    is_closed: bool,
    is_due: bool,
}

pub struct Moreau<'a, M: Dynamics> {
    scene: Scene<'a>,
    smooth: Fixed<M::T>,
    meetings: Slots<M, Meeting>,
    has_stopped_short: bool,
}

impl<'a, M: Dynamics<T: Float>> Moreau<'a, M> {
    pub fn new(model: &M, scene: Scene<'a>, method: Explicit, start: M::T, step: M::T) -> Self {
        let meetings = Slots::new(slots(model), Meeting::default());
        Self { scene, smooth: Fixed::new(method, start, step), meetings, has_stopped_short: false }
    }

    fn check(&self, system: &mut System<M>, start: &StateOf<M>, doubts: &mut Doubts) -> Result<(), Cause> {
        let typed = M::T::lit(TYPED_DEPTH);
        let zero = M::T::lit(0.0);
        let mut outcome = Ok(());
        stepped::look(system.model, &self.scene, start, &system.input(start), &mut |touch, thinner| {
            let depth = -touch.gap;
            let event = self.event_of(touch);
            match (touch.source, thinner, event) {
                _ if touch.friction < zero || touch.holding < zero => outcome = Err(Cause::NEGATIVE_FRICTION),
                (Source::Pair(pair), Some(half), _) if !self.scene.eases && depth > M::T::lit(DEEPEST_SHARE) * half => {
                    outcome = outcome.and(Err(Cause::Inside(pair)));
                }
                (Source::Pair(pair), ..) if depth > typed => doubts.raise(Doubt::Inside(pair)),
                (.., Some(event)) if !self.scene.eases && depth > Float::max(typed, M::T::EPSILON.sqrt()) => {
                    outcome = outcome.and(Err(Cause::Beyond(event)));
                }
                _ => {}
            }
        });
        outcome
    }

    fn event_of(&self, touch: &Touch<M::T>) -> Option<usize> {
        let Source::Line(line) = touch.source else { return None };
        self.scene.lines[line].event()
    }

    /// `None` if nothing touched, and the smooth method serves.
    fn step_with_contacts(&mut self, system: &mut System<M>, from: &Sample<M>, h: M::T) -> Option<Reached<M>> {
        let (model, scene, method) = (system.model, self.scene, self.smooth.method);
        let System { inputs, reactions, evaluations, .. } = system;
        let mut work = from.work;
        reactions.clear();
        self.meetings.iter_mut().for_each(|meeting| meeting.was_closed = core::mem::take(&mut meeting.is_closed));
        let input = |state: &StateOf<M>| {
            *evaluations += 1;
            inputs.at(state)
        };
        let mut note = |touch: &Touch<M::T>| {
            work = work + touch.work;
            reactions.add(&scene, touch, h);
            if let Some(event) = self.event_of(touch) {
                let meeting = &mut self.meetings[event];
                meeting.is_closed = true;
                meeting.is_due = touch.has_bounced || (!meeting.was_closed && touch.before < -touch.noise());
            }
        };
        let stepped = stepped::step(model, &scene, method, &from.state, h, input, Some(&mut note));
        self.has_stopped_short |= !stepped.is_solved;
        let has_touched = stepped.touched != M::T::lit(0.0);
        (has_touched || !scene.flies_freely()).then(|| (stepped.state, h.mul_add(stepped.power, work)))
    }
}

impl<M: Dynamics<T: Float>> Stepper<M> for Moreau<'_, M> {
    fn begin(&mut self, system: &mut System<M>, start: &mut Sample<M>, doubts: &mut Doubts) -> Result<(), Cause> {
        self.check(system, &start.state, doubts)?;
        // The forces at the start are those of the first step.
        if system.reactions.is_wanted() {
            self.step_with_contacts(system, start, self.smooth.grid.step);
            self.meetings.fill(Meeting::default());
            *start = system.sample(start.state.clone(), start.work);
        }
        Ok(())
    }

    fn step(&mut self, system: &mut System<M>, from: &Sample<M>, stop: M::T) -> Result<Reached<M>, Cause> {
        let end = self.smooth.grid.next(from.state.t, stop);
        match self.step_with_contacts(system, from, end - from.state.t) {
            Some((state, work)) => Ok((state.at(end), work)),
            None => self.smooth.step(system, from, stop),
        }
    }

    fn natural_step(&self) -> M::T {
        self.smooth.grid.step
    }

    /// The smooth equations know nothing of the impulses, so the path is a straight line.
    fn between(&self, model: &M, start: &Sample<M>, (end, end_work): &Reached<M>, t: M::T) -> Option<Reached<M>> {
        let done = (t - start.state.t) / (end.t - start.state.t);
        let mut x = model.state_to_vector(&start.state);
        let mut change = model.state_to_vector(end);
        axpy(change.flat_mut(), M::T::lit(-1.0), x.flat());
        axpy(x.flat_mut(), done, change.flat());
        Some((model.state_from_vector(t, &x), done.mul_add(*end_work - start.work, start.work)))
    }

    fn next_event(&mut self) -> Option<usize> {
        self.meetings.iter_mut().position(|meeting| core::mem::take(&mut meeting.is_due))
    }

    fn has_stopped_short(&self) -> bool {
        self.has_stopped_short
    }
}
