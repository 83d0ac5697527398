//! The modes of a model's branches.
//!
//! An adaptive run, or one with contacts, *locks* them: within a step each formula keeps to one side of its branch, even past
//! it, so the step is smooth and the crossing can be located on it. Where the motion on both sides
//! heads for the branch, it *slides* along it, by the blend of both sides that keeps it there (Filippov).

use crate::model::switches::Branch;
use crate::simulate::slots::slots;
use crate::{Dense, Dynamics, Float, StateOf};

/// Branches that the motion can slide along at one time. Each costs another evaluation.
pub const MOST_SLIDING: usize = 8;

pub struct Branches<M: Dynamics> {
    /// By slot. That of a branch that slides is its lower side.
    pub modes: M::E,
    pub is_locked: bool,
    sliding: [usize; MOST_SLIDING],
    sliding_count: usize,
}

/// A model's branches, with their slots.
pub fn branches_of<M: Dynamics>(model: &M) -> impl Iterator<Item = (usize, &Branch)> {
    (model.events().len()..).zip(model.branches())
}

impl Branch {
    pub(super) fn mode_at<T: Float>(&self, value: T) -> T {
        if self.is_floor { value.floor() } else { value.sign() }
    }

    /// The distance between the modes on its two sides.
    pub(super) fn stride<T: Float>(&self) -> T {
        T::lit(if self.is_floor { 1.0 } else { 2.0 })
    }

    /// Negative once `mode` is wrong for `value`. A value that is no number is on a side that is not taken.
    pub(super) fn margin<T: Float>(&self, mode: T, value: T) -> T {
        let one = T::lit(1.0);
        match () {
            () if !value.is_finite() => one,
            () if !mode.is_finite() => -one,
            () if self.is_floor => (value - mode) * (mode + one - value),
            () if mode == T::lit(0.0) => -value.abs(),
            () => mode * value,
        }
    }
}

impl<M: Dynamics<T: Float>> Branches<M> {
    pub fn new(model: &M) -> Self {
        Self { modes: Dense::zeroed(slots(model), 1), is_locked: false, sliding: [0; MOST_SLIDING], sliding_count: 0 }
    }

    /// The slots of those that slide.
    #[inline]
    pub fn sliding(&self) -> &[usize] {
        &self.sliding[..self.sliding_count]
    }

    /// Says whether there was room.
    pub fn start_sliding(&mut self, slot: usize, lower_mode: M::T) -> bool {
        let Some(place) = self.sliding.get_mut(self.sliding_count) else { return false };
        *place = slot;
        self.sliding_count += 1;
        self.modes.flat_mut()[slot] = lower_mode;
        true
    }

    /// Puts a branch on one side, and says whether that is a change.
    pub fn set(&mut self, slot: usize, mode: M::T) -> bool {
        let place = self.sliding().iter().position(|&other| other == slot);
        if let Some(place) = place {
            self.sliding.copy_within(place + 1.., place);
            self.sliding_count -= 1;
        }
        let old = core::mem::replace(&mut self.modes.flat_mut()[slot], mode);
        place.is_some() || (old != mode && (old.is_finite() || mode.is_finite()))
    }

    /// Puts every branch on the side that the state is on, and gives the surfaces' values and the guards.
    pub fn follow(&mut self, model: &M, state: &StateOf<M>, u: &M::U) -> (M::E, M::E) {
        // A branch's value may hold other branches, so each pass settles one more level.
        for _ in 0..model.branches().len() {
            let (values, guards) = model.surfaces(state, u, &self.modes);
            let mut has_changed = false;
            for (slot, branch) in branches_of(model) {
                has_changed |= self.set(slot, branch.mode_at(values.flat()[slot]));
            }
            if !has_changed {
                return (values, guards);
            }
        }
        model.surfaces(state, u, &self.modes)
    }

    pub fn unlock(&mut self) {
        self.is_locked = false;
        self.sliding_count = 0;
    }
}

/// Each event's value and guard, outside a run.
pub fn event_values<M: Dynamics<T: Float>>(model: &M, state: &StateOf<M>, u: &M::U) -> (M::E, M::E) {
    Branches::new(model).follow(model, state, u)
}
