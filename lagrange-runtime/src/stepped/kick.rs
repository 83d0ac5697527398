//! The impulses of one step, at its midpoint.
//!
//! Each gap may close only so fast that it is not below zero at the next midpoint. So a contact is met before it is
//! passed, whatever the speed, and one that rests has no rate at all.

use super::island::{Contacts, Friction, Member};
use super::room::{take, with_room};
use super::scene::Scene;
use super::shapes::dot;
use super::touch::{Lines, Stage, TWIST, Touch};
use crate::Float;
use crate::model::dense::axpy;

/// The room for touches that is tried first is for two at each solid, within these bounds, unless a model cannot have so many.
const USUAL_TOUCHES: [usize; 2] = [16, 64];
/// A contact bounces only if it closes this many times faster than the smooth forces make it in a step.
const SLOWEST_BOUNCE: f64 = 2.0;
/// The rounds of an impact, for each touch. What still closes after them has no restitution.
const ROUNDS_FOR_EACH: usize = 16;
/// What has sunk is lifted no faster than it moves plus this, in its units per second. So a start beyond a stop is eased back.
const EASING: f64 = 2.0;
/// Halvings in the search for the most restitution that adds no energy.
const HALVINGS: usize = 12;

/// Takes each touch that had an impulse.
pub type Note<'a, 'b, T> = Option<&'a mut (dyn FnMut(&Touch<T>) + 'b)>;

#[derive(Clone, Copy)]
pub struct Outcome {
    pub is_solved: bool,
    pub has_touched: bool,
}

/// Takes the touches and the twists.
type Work<'a, T, R> = &'a mut dyn FnMut(&mut [Touch<T>], &mut [[T; TWIST]]) -> R;

/// Calls `work` with all that may touch at about this velocity. `None` if there is no room.
pub fn with_touches<T: Float, R>(
    stage: Stage<T>,
    velocity: &[T],
    twists: &mut [[T; TWIST]],
    lines: Lines,
    work: Work<T, R>,
) -> Option<R> {
    stage.twists(velocity, twists);
    let mut attempt = |room: usize| {
        with_room(room, Touch::idle(), |touches| match stage.collect(velocity, twists, lines, touches) {
            count if count <= room => Ok(work(&mut touches[..count], twists)),
            count => Err(count),
        })
    };
    let Scene { solids, pairs, lines: all_lines, .. } = stage.scene;
    let usual = (2 * solids.len()).clamp(USUAL_TOUCHES[0], USUAL_TOUCHES[1]).min(all_lines.len() + 2 * pairs.len());
    attempt(usual.next_power_of_two())?.map_or_else(|count| attempt(count)?.ok(), Some)
}

/// From the velocity before the kick to that after it. `drift` gets the velocity for the second half of the step,
/// which also lifts what has sunk.
pub fn kick<T: Float>(stage: Stage<T>, velocity: &mut [T], drift: &mut [T], mut note: Note<T>) -> Option<Outcome> {
    let n = velocity.len();
    let scene = stage.scene;
    with_room(4 * n + TWIST * scene.carriers.len(), T::lit(0.0), |mut room| {
        let [first, free, start, spare] = [(); 4].map(|()| take(&mut room, n));
        let twists = room.as_chunks_mut().0;
        first.copy_from_slice(velocity);
        axpy(velocity, T::lit(1.0), stage.values);
        free.copy_from_slice(velocity);
        // `None` if an impulse has thrown a line that was out of reach against its stop.
        let mut work = |touches: &mut [Touch<T>], twists: &mut [[T; TWIST]], members: &mut [Member]| {
            let mut contacts = Contacts { stage, touches, twists, members, start, is_solved: true };
            let may_bounce = contacts.touches.iter().any(|touch| touch.restitution > T::lit(0.0));
            if may_bounce || note.is_some() {
                contacts.note_start(first);
            }
            velocity.copy_from_slice(free);
            if may_bounce && contacts.touches.iter().any(|touch| touch.hits(touch.before, stage.h)) {
                velocity.copy_from_slice(first);
                contacts.bounce(velocity, drift, spare);
            }
            contacts.support(velocity);
            let has_pushed = contacts.touches.iter().any(Touch::has_pushed);
            if has_pushed && stage.passes_a_line(velocity, contacts.touches) {
                return None;
            }
            if note.is_some() {
                contacts.note_what_sticks();
            }
            drift.copy_from_slice(velocity);
            let has_touched = contacts.lift(drift) || has_pushed;
            if let Some(note) = &mut note {
                contacts.account([first, drift], spare);
                contacts.touches.iter().filter(|touch| touch.has_pushed()).for_each(note);
            }
            Some(Outcome { is_solved: contacts.is_solved, has_touched })
        };
        with_room(scene.parts.len(), Member::ALONE, |members| {
            let attempt =
                |lines| with_touches(stage, free, twists, lines, &mut |touches, twists| work(touches, twists, members));
            [Lines::WithinReach, Lines::All].into_iter().map(attempt).find_map(Option::flatten)
        })
    })??
}

impl<T: Float> Touch<T> {
    fn has_pushed(&self) -> bool {
        self.total != [T::lit(0.0); 3]
    }

    /// The rate that would close the gap at the next midpoint.
    fn closing_rate(&self, h: T) -> T {
        -Float::max(self.gap, T::lit(0.0)) / h
    }

    /// Whether it hits within the step at this rate, and is not only pressed.
    fn hits(&self, rate: T, h: T) -> bool {
        self.has_normal
            && rate - self.kick < self.closing_rate(h)
            && rate < -T::lit(SLOWEST_BOUNCE).mul_add(self.kick, self.noise())
    }
}

impl<T: Float> Contacts<'_, T> {
    /// The rates are those with the smooth forces, and stay so.
    fn note_start(&mut self, velocity: &[T]) {
        self.stage.twists(velocity, self.twists);
        for touch in self.touches.iter_mut() {
            touch.before = self.stage.rates(touch, velocity, self.twists)[0];
            touch.kick = (touch.rates[0] - touch.before).abs();
        }
    }

    fn keep_impulses(&mut self) {
        self.touches.iter_mut().for_each(|touch| axpy(&mut touch.total, T::lit(1.0), &touch.impulse));
    }

    /// Newton's law in Moreau's form, between two halves of the smooth kick, which keeps the energy of an elastic bounce.
    /// What hits and what carries a load take part in a round, and what that makes hit follows in the next.
    fn bounce(&mut self, velocity: &mut [T], saved: &mut [T], spare: &mut [T]) {
        let Stage { h, values, .. } = self.stage;
        for touch in self.touches.iter_mut() {
            let rests = touch.gap <= h.mul_add(touch.kick, touch.slop) && !touch.hits(-touch.before.abs(), h);
            touch.target = (touch.has_normal && rests).then_some(touch.before);
        }
        spare.copy_from_slice(velocity);
        axpy(spare, T::lit(1.0), values);
        self.resolve(spare, Friction::Without);
        self.touches.iter_mut().for_each(|touch| touch.is_shut = touch.impulse[0] > T::lit(0.0));

        axpy(velocity, T::lit(0.5), values);
        self.measure(velocity);
        for round in 0.. {
            if !self.touches.iter().any(|touch| touch.hits(touch.rates[0], h) && !touch.is_shut) {
                break;
            }
            if round == ROUNDS_FOR_EACH * self.touches.len() {
                self.is_solved = false;
                break;
            }
            saved.copy_from_slice(velocity);
            let was_solved = self.is_solved;
            if !self.strike(saved, velocity, T::lit(1.0)) {
                let mut possible = T::lit(0.0);
                let mut step = T::lit(1.0);
                for _ in 0..HALVINGS {
                    step = step * T::lit(0.5);
                    possible = if self.strike(saved, velocity, possible + step) { possible + step } else { possible };
                }
                self.strike(saved, velocity, possible);
            }
            self.is_solved &= was_solved;
            self.keep_impulses();
            for touch in self.touches.iter_mut().filter(|touch| touch.impulse[0] > T::lit(0.0)) {
                touch.has_bounced |= touch.target > Some(T::lit(0.0));
                touch.is_shut |= touch.restitution == T::lit(0.0);
            }
        }
        axpy(velocity, T::lit(0.5), values);
        self.measure(velocity);
    }

    /// One round from the velocity `before`, with this `share` of every restitution. Says whether it has impulses
    /// that add no energy: a wedge with much friction has none that let it bounce.
    fn strike(&mut self, before: &[T], velocity: &mut [T], share: T) -> bool {
        let h = self.stage.h;
        self.is_solved = true;
        velocity.copy_from_slice(before);
        self.measure(velocity);
        for touch in self.touches.iter_mut() {
            let hits = touch.hits(touch.rates[0], h);
            touch.target = match hits && touch.restitution > T::lit(0.0) && !touch.is_shut {
                true => Some(-share * touch.restitution * touch.rates[0]),
                false => (hits || touch.is_shut).then(|| touch.closing_rate(h)),
            };
        }
        self.resolve(velocity, Friction::With);

        // The energy changes by Σ impulse × the mean of the rates before and after.
        self.stage.twists(before, self.twists);
        let mut gain = T::lit(0.0);
        let mut size = T::lit(0.0);
        for touch in self.touches.iter() {
            let old = dot(touch.impulse, self.stage.rates(touch, before, self.twists));
            gain = gain + old + dot(touch.impulse, touch.rates);
            size = size + old.abs();
        }
        self.is_solved && gain <= T::EPSILON.sqrt() * size
    }

    /// Keeps every gap from closing, with no restitution, and applies the dry frictions.
    fn support(&mut self, velocity: &mut [T]) {
        self.touches.iter_mut().for_each(|touch| touch.target = Some(touch.closing_rate(self.stage.h)));
        self.resolve(velocity, Friction::With);
        self.keep_impulses();
    }

    /// A gap that curves can end below zero. Changing the positions alone takes that back, and starts no bounce.
    fn lift(&mut self, drift: &mut [T]) -> bool {
        let h = self.stage.h;
        let depth = |touch: &Touch<T>| -h.mul_add(touch.rates[0], touch.gap);
        if !self.touches.iter().any(|touch| touch.has_normal && depth(touch) > touch.slop) {
            return false;
        }
        for touch in self.touches.iter_mut() {
            let speed = Float::min(depth(touch) / h, touch.speed + T::lit(EASING));
            touch.target = touch.has_normal.then(|| T::lit(2.0).mul_add(speed, touch.rates[0]));
        }
        self.resolve(drift, Friction::Without);
        true
    }

    fn note_what_sticks(&mut self) {
        self.touches.iter_mut().for_each(|touch| touch.sticks = touch.slips > 0 && touch.slip_speed() <= touch.noise());
    }

    /// Finds the work of each impulse along the step's mean velocity.
    fn account(&mut self, [first, drift]: [&[T]; 2], mean: &mut [T]) {
        // What is left of a rate at no velocity is the motion of an obstacle.
        mean.fill(T::lit(0.0));
        self.measure(mean);
        self.touches.iter_mut().for_each(|touch| touch.work = -dot(touch.total, touch.rates));
        axpy(mean, T::lit(0.5), first);
        axpy(mean, T::lit(0.5), drift);
        self.measure(mean);
        self.touches.iter_mut().for_each(|touch| touch.work = touch.work + dot(touch.total, touch.rates));
    }
}
