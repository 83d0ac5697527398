//! What a run gives: samples, a summary, or the reason that it failed.

use core::fmt;
use core::mem::discriminant;

use super::settings::Method;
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
    /// One for each of the model's `REACTIONS`, if an output reads them or the run was
    /// [asked](crate::Simulation::with_reactions). A stepped run gives the mean over the step that has led here.
    #[cfg(feature = "alloc")]
    pub reactions: alloc::vec::Vec<crate::Reaction<M::T>>,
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
}

/// Room for one doubt of each kind.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Doubts([Option<Doubt>; 7]);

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
            Self::StoppedShort => f.write_str("the solver for contacts stopped short of its tolerance"),
        }
    }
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
    /// The motion slides along this branch, in a way that cannot be followed exactly.
    Sliding(usize),
    /// Other contacts or constraints force the motion through this contact.
    Jammed(usize),
    /// Friction leaves the contacts no forces that obey their law: Painlevé's paradox.
    Painleve,
    /// The start has this pair of solids deep inside each other.
    Inside(usize),
}

impl Cause {
    pub(super) const NEGATIVE_FRICTION: Self = Self::Unfit("the size or the coefficient of a friction is negative");
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unfit(reason) => f.write_str(reason),
            Self::Singular => f.write_str("the mass matrix W is singular: at this state, some motion moves no mass"),
            Self::NotFinite => f.write_str(
                "a value is not finite: the motion has blown up, or a function has overflowed or left its domain",
            ),
            Self::StepCollapsed => f.write_str(
                "the step collapsed: the motion blows up, W turns singular, or a controller jumps back and forth; \
                 smooth the jump, as in `tanh(v / 0.001)`, or take a fixed step",
            ),
            Self::NoConvergence => f.write_str("the implicit step did not converge: take a shorter one"),
            Self::Chatter(event) => {
                write!(f, "event {event} chatters: it comes ever faster, and only an `impact` can come to rest")
            }
            Self::Beyond(event) => write!(f, "the start is already beyond the contact of event {event}"),
            Self::Constraint(row) => write!(f, "row {row} of the constraints cannot be met"),
            Self::Sliding(_) => f.write_str(
                "a force jumps back and forth without end; for dry friction write `friction x = size;`, \
                 or else smooth the jump, as in `tanh(v / 0.001)`",
            ),
            Self::Jammed(event) => write!(f, "the motion is forced through the contact of event {event}"),
            Self::Painleve => f.write_str(
                "with this friction, no forces obey the law of contact (Painlevé's paradox); \
                 the method `moreau` solves for impulses, and goes on",
            ),
            Self::Inside(_) => f.write_str("two solids start deep inside each other"),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "at t = {}: {}", self.t, self.cause)
    }
}

impl core::error::Error for Failure {}
