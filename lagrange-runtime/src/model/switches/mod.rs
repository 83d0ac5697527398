//! What the simulator must know of all that switches in a model.
//!
//! Each such thing has a *slot*: first the events, then the branches, then those rows that are no
//! contact. A contact's row shares the slot of its event.

pub(super) mod first_format;

use core::ops::Range;

/// An `event`, a `contact` or a joint's stop. It happens when its value falls through zero.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// Its value may rise through zero too.
    pub both_ways: bool,
    /// A run may be on its far side.
    pub is_guarded: bool,
    /// It strikes the gap that it watches, so it can come to rest.
    pub is_contact: bool,
    /// It ends the run.
    pub stops: bool,
}

/// A value on which formulas branch. Its *mode* is its sign, or for a `floor` its whole part.
#[derive(Clone, Copy, Debug)]
pub struct Branch {
    /// It is the argument of a `floor`.
    pub is_floor: bool,
    /// Whether the momentum or the energy may jump with it.
    pub kink: Kink,
    /// The scenario whose control alone has it.
    pub scenario: Option<usize>,
}

/// How a branch stands in L or in a constraint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kink {
    /// It does not.
    None,
    /// Its value is free of the coordinates, so no impulse comes of it.
    Timed,
    /// It lies at a place.
    Placed,
}

/// A rate J q̇ + b, along which a force acts that the run has to find.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// What decides the force.
    pub law: Law,
    /// Where its values stand.
    pub slot: usize,
    /// The first velocity, in the model's `row_order`, that J holds or that the force moves.
    pub first: usize,
    /// How many follow from there.
    pub width: usize,
    /// Where J starts among the entries of all rows.
    pub offset: usize,
}

/// The laws of [`Row`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Law {
    /// It keeps its event's gap from closing, and never pulls.
    Contact,
    /// Coulomb's friction of the contact in this slot, whose row is the one before.
    Slip(usize),
    /// Dry friction of a given size.
    Dry,
    /// An impulse of either sign when this event happens.
    Strike(usize),
}

impl Row {
    pub(crate) fn freedoms(&self) -> Range<usize> {
        self.first..self.first + self.width
    }

    pub(crate) fn entries(&self) -> Range<usize> {
        self.offset..self.offset + self.width
    }
}
