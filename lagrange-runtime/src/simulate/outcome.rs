//! What a run gives: samples, and a summary with its doubts.

use core::fmt;
use core::mem::discriminant;

use super::settings::Method;
use crate::{Model, StateOf};

/// One moment of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(bound(
        serialize = "M::T: serde::Serialize, StateOf<M>: serde::Serialize, M::U: serde::Serialize",
        deserialize = "M::T: serde::Deserialize<'de>, StateOf<M>: serde::Deserialize<'de>, M::U: serde::Deserialize<'de>"
    ))
)]
pub struct Sample<M: Model> {
    /// The time and the state.
    pub state: StateOf<M>,
    /// The inputs from this moment on.
    pub u: M::U,
    /// The work of the forces and the events since the start. The energy should have changed by as much.
    pub work: M::T,
    /// The event that has just happened, as a place in the model's `EVENTS`.
    pub event: Option<usize>,
    /// One for each of the model's `REACTIONS`, if an output reads them or the run was
    /// [asked](crate::Simulation::with_reactions). A stepped run gives the mean over the step that has led here.
    #[cfg(feature = "alloc")]
    pub reactions: alloc::vec::Vec<crate::Reaction<M::T>>,
}

/// How a run went.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(bound(
        serialize = "M::T: serde::Serialize, Sample<M>: serde::Serialize",
        deserialize = "M::T: serde::Deserialize<'de>, Sample<M>: serde::Deserialize<'de>"
    ))
)]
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
    pub(super) doubts: Doubts,
}

impl<M: Model> Summary<M> {
    /// The reasons to doubt the result: the first of each kind.
    pub fn doubts(&self) -> impl Iterator<Item = Doubt> {
        self.doubts.0.into_iter().flatten()
    }
}

/// Why the result of a run that came to its end may be wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Doubt {
    /// The energy balance is this fraction of the energies in play, with this method.
    EnergyBalance(f64, Method),
    /// This event started on its level, and so did not happen there.
    OnLevel(usize),
    /// The start or a jump put the state on the far side of this contact.
    Beyond(usize),
    /// The momentum or the energy jumped at this branch, and the run applied no impulse for it.
    Kink(usize),
    /// The motion chattered about this branch, so from then on no branch was located.
    Sliding(usize),
    /// A solver for contacts ended before it met its tolerance.
    StoppedShort,
    /// The start had this pair of solids a little inside each other, and the first step parted them.
    Inside(usize),
    /// This input went beyond the limit of effort in the robot's file, which a run does not apply.
    Effort(usize),
    /// The law of [`control`](crate::Simulation::control) has a memory: it did not give the start's inputs again.
    Memory,
}

/// Room for one doubt of each kind.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Doubts([Option<Doubt>; 9]);

impl Doubts {
    pub fn raise(&mut self, doubt: Doubt) {
        let is_place =
            |place: &&mut Option<Doubt>| place.is_none_or(|known| discriminant(&known) == discriminant(&doubt));
        if let Some(place) = self.0.iter_mut().find(is_place) {
            place.get_or_insert(doubt);
        }
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::EnergyBalance(share, method) => {
                let cause = match method {
                    Method::Euler => "Euler's method gains energy; take `rk4` or `dop853`",
                    _ if method.is_adaptive() => {
                        "the tolerance is too loose, L jumps somewhere, or an input that stands in L jumps unseen"
                    }
                    _ => "the step is too long for the fastest motion, or L jumps somewhere",
                };
                write!(f, "the energy balance is {:.2}% of the energies in play: {cause}", 100.0 * share)
            }
            Self::OnLevel(event) => write!(f, "event {event} starts on its level, so it does not happen there"),
            Self::Beyond(event) => write!(f, "the state was put beyond the contact of event {event}"),
            Self::Kink(_) => f.write_str("the momentum or the energy jumps at a branch of L, with no impulse for it"),
            Self::Sliding(_) => f.write_str("the motion chatters about a branch, so branches were no longer located"),
            Self::Inside(_) => f.write_str("two solids started a little inside each other, and were pushed apart"),
            Self::Effort(input) => write!(f, "input {input} went beyond its limit of effort, which is not applied"),
            Self::Memory => f.write_str(
                "the control law has a memory, but is called at trial states and backwards in time; take `control_every`",
            ),
            Self::StoppedShort => f.write_str("the solver for contacts stopped short of its tolerance"),
        }
    }
}
