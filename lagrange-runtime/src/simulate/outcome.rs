//! What a run gives: samples, a summary, or the reason that it failed.

use core::fmt;

use crate::{Model, StateOf};

/// One moment of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sample<M: Model> {
    /// The time and the state.
    pub state: StateOf<M>,
    /// The inputs from this moment on.
    pub u: M::U,
    /// The work of the forces and the events since the start. The energy should have changed by as much.
    pub work: M::T,
    /// The event that has just happened, as a place in the model's `EVENTS`.
    pub event: Option<usize>,
}

/// How a run went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary<M: Model> {
    /// The last sample. If an event stopped the run, it is named here.
    pub end: Sample<M>,
    /// The events that happened.
    pub events: u64,
    /// The steps that were kept.
    pub steps: u64,
    /// The steps that were taken again, shorter.
    pub rejected: u64,
    /// How often the equations of motion were evaluated.
    pub evaluations: u64,
    /// The change of the energy less the work of the forces. An exact solution has zero.
    pub energy_balance: M::T,
}

/// All samples of a run.
#[cfg(feature = "alloc")]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trajectory<M: Model> {
    /// From the start to the end, both included.
    pub samples: alloc::vec::Vec<Sample<M>>,
    /// How it went.
    pub summary: Summary<M>,
}

/// When and why a run ended early.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Failure {
    /// The time.
    pub t: f64,
    /// The reason.
    pub cause: Cause,
}

/// Why a run ended early.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cause {
    /// A setting is out of range, or the method cannot serve this model; the text says which.
    Unfit(&'static str),
    /// The mass matrix is singular.
    Singular,
    /// The state, an input or a force is infinite or NaN.
    NotFinite,
    /// No step is short enough for the tolerance.
    StepCollapsed,
    /// The equations of an implicit step could not be solved.
    NoConvergence,
    /// The constraint in this row is missed, and cannot be met.
    Constraint(usize),
    /// This event comes ever faster, and is no contact that could come to rest.
    Chatter(usize),
    /// The start is on the far side of this contact.
    Beyond(usize),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unfit(reason) => f.write_str(reason),
            Self::Singular => f.write_str("the mass matrix W is singular: at this state, some motion moves no mass"),
            Self::NotFinite => f.write_str("a value is not finite: the motion has blown up, or a function has overflowed or left its domain"),
            Self::StepCollapsed => f.write_str(
                "the step collapsed: the motion blows up, W turns singular, or a force jumps back and forth, as dry friction \
                 does at rest; smooth the jump, as in `tanh(v / 0.001)`, or take a fixed step",
            ),
            Self::NoConvergence => f.write_str("the implicit step did not converge: take a shorter one"),
            Self::Chatter(event) => write!(f, "event {event} chatters: it comes ever faster, and only a plain `impact` can come to rest"),
Self::Beyond(event) => write!(f, "the start is already beyond the contact of event {event}"),
Self::Constraint(row) => write!(f, "row {row} of the constraints cannot be met"),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "at t = {}: {}", self.t, self.cause)
    }
}

impl core::error::Error for Failure {}
