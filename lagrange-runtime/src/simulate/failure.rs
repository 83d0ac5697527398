//! Why a run ended early, in the model's own names.

use core::fmt;

use crate::Model;
use crate::model::List;

/// When and why a run ended early.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Failure {
    /// The time.
    pub t: f64,
    /// The reason.
    pub cause: Cause,
    /// The input that the controller made infinite or NaN, if that is what the cause comes of.
    pub input: Option<usize>,
    name: Name,
}

impl Failure {
    pub(super) fn new(model: &impl Model, t: f64, cause: Cause, input: Option<usize>) -> Self {
        let subject = match cause {
            Cause::Constraint(row) => Some((List::Constraints, row)),
            Cause::Chatter(event) | Cause::Beyond(event) | Cause::Jammed(event) => Some((List::Events, event)),
            _ => input.map(|input| (List::Inputs, input)),
        };
        Self { t, cause, input, name: Name::new(subject.and_then(|(list, at)| model.name_in(list, at)).unwrap_or("")) }
    }
}

/// The start of a name, in place, since a failure is `Copy` and outlives its model.
#[derive(Clone, Copy, PartialEq)]
struct Name([u8; Self::ROOM]);

impl Name {
    const ROOM: usize = 64;

    fn new(text: &str) -> Self {
        let mut bytes = [0; Self::ROOM];
        bytes.iter_mut().zip(text.bytes()).for_each(|(place, byte)| *place = byte);
        Self(bytes)
    }

    fn text(&self) -> &str {
        self.0.utf8_chunks().next().map_or("", |chunk| chunk.valid().trim_end_matches('\0'))
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.text().fmt(f)
    }
}

/// A thing by its name, or without one by its kind and number.
struct Subject<'a> {
    name: &'a str,
    kind: &'static str,
    number: usize,
}

impl fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.name.is_empty() { write!(f, "{} {}", self.kind, self.number) } else { write!(f, "`{}`", self.name) }
    }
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

    fn describe(self, name: &str, f: &mut fmt::Formatter) -> fmt::Result {
        let event = |number| Subject { name, kind: "event", number };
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
            Self::Chatter(at) => {
                write!(f, "{} chatters: it comes ever faster, and only an `impact` can come to rest", event(at))
            }
            Self::Beyond(at) => write!(f, "the start is already beyond the contact of {}", event(at)),
            Self::Constraint(number) => {
                write!(f, "{} of the constraints cannot be met", Subject { name, kind: "row", number })
            }
            Self::Sliding(_) => f.write_str(
                "a force jumps back and forth without end; smooth the jump, as in `tanh(s / 0.001)` for `sign(s)`",
            ),
            Self::Jammed(at) => write!(f, "the motion is forced through the contact of {}", event(at)),
            Self::Painleve => f.write_str(
                "with this friction, no forces obey the law of contact (Painlevé's paradox); \
                 the method `moreau` solves for impulses, and goes on",
            ),
            Self::Inside(_) => f.write_str("two solids start deep inside each other"),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.describe("", f)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = self.name.text();
        write!(f, "at t = {}: ", self.t)?;
        match self.input.map(|number| Subject { name, kind: "input", number }) {
            Some(input) => write!(f, "the controller gave a value for {input} that is not finite"),
            None => self.cause.describe(name, f),
        }
    }
}

impl core::error::Error for Failure {}
