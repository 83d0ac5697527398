//! The margins of a run, and what is known of each.

use crate::model::dense::largest;
use crate::simulate::branches::branches_of;
use crate::simulate::outcome::{Doubt, Doubts};
use crate::simulate::rounding::{irregular, resolution, slack};
use crate::simulate::slots::{Slots, slots};
use crate::simulate::system::System;
use crate::{Dense, Dynamics, Float, Real, StateOf};

/// A margin that stays below this many bands has never properly left its surface.
const SHALLOW: f64 = 1e4;
/// Directions in which the state is moved to find the bands. One alone might happen to lie in a surface.
const DIRECTIONS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase<T> {
    /// It cannot cross before it has been above its band.
    Idle,
    /// It has been above its band, and crosses at zero.
    Clear,
    /// It started on its surface, at this margin. Only a whole band below twice that is a crossing, so
    /// a margin that an instant takes for rounding soon grows until one does not.
    Near(T),
}

#[derive(Clone, Copy)]
pub struct Watch<T> {
    pub phase: Phase<T>,
    /// The margin within which it is on its surface.
    pub band: T,
    /// An event that happens both ways, and is now below its level, has the opposite of its value as its margin.
    pub is_mirrored: bool,
    pub both_ways: bool,
    /// A branch has crossed only once it is past zero, so that the model's own functions agree.
    pub is_strict: bool,
    /// An event that has been on its level since the start.
    pub is_fresh: bool,
    pub has_crossed: bool,
    /// Whether it has stayed close to its surface since it last crossed.
    pub is_shallow: bool,
    /// How often in a row it has chattered, and when it last crossed.
    pub repeats: u32,
    pub last_time: T,
}

impl<T: Float> Watch<T> {
    /// The margin at which it crosses.
    pub fn level(&self) -> T {
        if let Phase::Near(start) = self.phase { start + start - self.band } else { T::lit(0.0) }
    }

    pub fn oriented(&self, value: T) -> T {
        if self.is_mirrored { -value } else { value }
    }

    pub fn crosses(&self, value: T) -> bool {
        match self.phase {
            Phase::Idle => false,
            Phase::Clear if !self.is_strict => self.oriented(value) <= T::lit(0.0),
            _ => self.oriented(value) < self.level(),
        }
    }

    /// Starts anew from a margin that must not fall.
    pub fn bar(&mut self, margin: T) {
        self.phase = if margin > self.band { Phase::Clear } else { Phase::Near(Float::min(margin, T::lit(0.0))) };
    }

    /// Starts anew from an event's value.
    pub fn arm(&mut self, value: T) {
        self.is_mirrored = self.both_ways && value < T::lit(0.0);
        self.phase = if self.oriented(value) > self.band { Phase::Clear } else { Phase::Idle };
    }

    /// Notes a value on the way that is no crossing.
    pub fn pass(&mut self, slot: usize, value: T, doubts: &mut Doubts) {
        if self.is_fresh && value.abs() > self.band {
            self.is_fresh = false;
            if self.both_ways || value < T::lit(0.0) {
                doubts.raise(Doubt::OnLevel(slot));
            }
        }
        match self.phase {
            Phase::Idle => self.arm(value),
            _ if self.oriented(value) > self.band => self.phase = Phase::Clear,
            _ => {}
        }
        self.is_shallow &= self.oriented(value) <= T::lit(SHALLOW) * self.band;
    }
}

pub struct Watches<M: Dynamics> {
    pub each: Slots<M, Watch<M::T>>,
    /// The length of time over which the margins last looked like cubics.
    pub piece: M::T,
    scenario: Option<usize>,
}

impl<M: Dynamics<T: Float>> Watches<M> {
    pub fn new(model: &M, scenario: Option<usize>) -> Self {
        let idle = Watch {
            phase: Phase::Idle,
            band: M::T::lit(0.0),
            is_mirrored: false,
            both_ways: false,
            is_strict: false,
            is_fresh: false,
            has_crossed: false,
            is_shallow: false,
            repeats: 0,
            last_time: M::T::lit(f64::NEG_INFINITY),
        };
        let mut each = Slots::new(slots(model), idle);
        each.iter_mut().zip(model.events()).for_each(|(watch, event)| watch.both_ways = event.both_ways);
        branches_of(model).for_each(|(slot, _)| each[slot].is_strict = true);
        Self { each, piece: M::T::lit(f64::INFINITY), scenario }
    }

    /// For an event its value, and for all else its margin. What is not watched has 1.
    pub fn margins(&self, system: &mut System<M>, state: &StateOf<M>) -> M::E {
        let model = system.model;
        let one = M::T::lit(1.0);
        let (mut all, guards) = system.surfaces(state);
        let margins = all.flat_mut();
        for (slot, branch) in branches_of(model) {
            let is_watched = system.branches.is_locked && branch.scenario.is_none_or(|own| Some(own) == self.scenario);
            margins[slot] =
                if is_watched { branch.margin(system.branches.modes.flat()[slot], margins[slot]) } else { one };
        }
        margins[model.events().len() + model.branches().len()..].fill(one);
        if !system.contacts.any_acts() && system.branches.sliding().is_empty() {
            return all;
        }
        let evaluation = system.evaluate(state);
        for row in system.contacts.rows().iter().filter(|row| system.contacts.acts(row.slot)) {
            let is_barred = row.slot < model.events().len() && guards.flat()[row.slot] == M::T::lit(0.0);
            margins[row.slot] = if is_barred { -one } else { evaluation.margins.flat()[row.slot] };
        }
        for (&slot, share) in system.branches.sliding().iter().zip(evaluation.shares) {
            margins[slot] = share * (one - share);
        }
        all
    }

    /// Sets the bands for the `margins` at a state.
    pub fn measure(&mut self, system: &mut System<M>, state: &StateOf<M>, margins: &M::E) {
        let bands = bands(system, state, margins, |system, state| self.margins(system, state));
        self.each.iter_mut().zip(bands.flat()).for_each(|(watch, &band)| watch.band = band);
        // `sign` has a value of its own at zero, which holds only at exactly zero.
        for (slot, branch) in branches_of(system.model) {
            if !branch.is_floor && system.branches.modes.flat()[slot] == M::T::lit(0.0) {
                self.each[slot].band = M::T::lit(0.0);
            }
        }
    }
}

/// How much the `values` of a function change when each variable changes by the resolution of its own size.
pub fn bands<M: Dynamics<T: Float>>(
    system: &mut System<M>,
    state: &StateOf<M>,
    values: &M::E,
    mut function: impl FnMut(&mut System<M>, &StateOf<M>) -> M::E,
) -> M::E {
    let mut bands = M::E::zeroed(values.flat().len(), 1);
    for direction in 0..DIRECTIONS {
        let mut x = system.model.state_to_vector(state);
        for (at, (entry, &size)) in x.flat_mut().iter_mut().zip(system.sizes.flat()).enumerate() {
            *entry = *entry + resolution::<M::T>() * size * irregular(at, direction);
        }
        let later = state.t + slack(state.t.abs() + system.natural_step);
        let moved = function(system, &system.model.state_from_vector(later, &x));
        for (band, (&new, &old)) in bands.flat_mut().iter_mut().zip(moved.flat().iter().zip(values.flat())) {
            *band = Float::max(*band, largest(&[new - old]));
        }
    }
    bands
}
