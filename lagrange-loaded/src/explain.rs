//! Failures and doubts, at their places in the model.

use lagrange_core::Error;
use lagrange_core::internal::interface::Branch;
use lagrange_core::internal::scene::Scene;
use lagrange_core::internal::{Diagnostic, Kind, Span, with_help};
use lagrange_runtime::{Cause, Doubt, Failure, Model};

use crate::mechanism::{Mechanism, State, Vector};

/// The digits after the first of a time in a message.
const TIME_DIGITS: usize = 8;

/// For a branch that the motion cannot leave on either side.
fn chatter_help(branch: &Branch) -> &'static str {
    match branch.is_on_velocity && branch.scenario.is_none() {
        true => {
            "for dry friction write `friction x = size;`, which sticks; or else smooth the jump, as in `tanh(v / 0.001)`"
        }
        false => "smooth the jump, as in `tanh(s / 0.001)` for `sign(s)`; or hold a control for a time, with `every`",
    }
}

/// A result that is computed right, but may not mean what it seems to.
#[derive(Clone, Debug, PartialEq)]
pub struct Warning {
    /// Its place in the model, if it has one.
    pub span: Option<Span>,
    message: String,
    help: Option<String>,
    /// Whether it only says what was done.
    pub is_note: bool,
}

impl Warning {
    pub(crate) fn new(span: Option<Span>, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: Some(help.into()), is_note: false }
    }

    pub(crate) fn note(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            span: None,
            message: message.into(),
            help: Some(help.into()).filter(|help| !help.is_empty()),
            is_note: true,
        }
    }

    /// As text, with the line of the model that it is about.
    pub fn render(&self, model: &Mechanism, colour: bool) -> String {
        match self.span {
            Some(span) => {
                Diagnostic::warning(span, &self.message).maybe_help(self.help.clone()).render(model.sources(), colour)
            }
            None => format!(
                "{}: {}",
                if self.is_note { "note" } else { "warning" },
                with_help(&self.message, self.help.as_deref())
            ),
        }
    }
}

impl Mechanism {
    #[doc(hidden)]
    pub fn error(&self, span: Span, message: impl Into<String>, help: impl Into<String>) -> Error {
        Error::located(&self.shared.sources, vec![Diagnostic::error(span, message).help(help)])
    }

    /// Why a run failed, with the names and the lines of the model.
    pub fn explain(&self, failure: Failure) -> Error {
        if let Err(underived) = self.failure() {
            return underived;
        }
        let model = self.interface();
        let t: f64 = format!("{:.TIME_DIGITS$e}", failure.t).parse().unwrap_or(failure.t);
        let when = format!("the run failed at t = {t}");
        if let Some(input) = failure.input {
            return Error::plain(format!(
                "{when}: the control gave a value for `{}` that is not finite",
                self.inputs()[input]
            ));
        }
        let (span, message, help) = match failure.cause {
            Cause::Constraint(row) => (
                model.constraints[row].span,
                format!("row {row} of the constraints cannot be met"),
                "another may contradict it, or the step is too long",
            ),
            Cause::Chatter(at) => (
                model.events[at].span,
                format!("`{}` chatters: it comes ever faster", model.events[at].name),
                "an `impact` on the value that it watches comes to rest",
            ),
            Cause::Beyond(at) => (
                model.events[at].span,
                format!("the start is already beyond `{}`", model.events[at].name),
                "start on the other side",
            ),
            Cause::Jammed(at) => (
                model.events[at].span,
                format!("the motion is forced through `{}`", model.events[at].name),
                "a constraint or another contact leaves it no room",
            ),
            Cause::Inside(pair) => {
                let (span, solids) = self.pair(pair);
                (span, format!("{solids} start deep inside each other"), "start them apart, or just touching")
            }
            Cause::Sliding(at) => (
                model.branches[at].span,
                "this jumps back and forth without end".into(),
                chatter_help(&model.branches[at]),
            ),
            Cause::Unfit(reason) => return Error::plain(reason),
            cause => return Error::plain(format!("{when}: {cause}")),
        };
        self.error(span, format!("{when}: {message}"), help)
    }

    #[doc(hidden)]
    pub fn warning(&self, doubt: Doubt) -> Warning {
        let model = self.interface();
        match doubt {
            Doubt::OnLevel(at) => Warning::new(
                Some(model.events[at].span),
                format!("`{}` starts on its level, so it does not happen there", model.events[at].name),
                "an event happens when its value arrives; if it should happen at once, start just before the level",
            ),
            Doubt::Beyond(at) => Warning::new(
                Some(model.events[at].span),
                format!("the start or a jump put the state beyond `{}`", model.events[at].name),
                "a contact acts only from its near side",
            ),
            Doubt::Kink(at) => Warning::new(
                Some(model.branches[at].span),
                "the momentum or the energy jumps here, and the run applied no impulse for it",
                "smooth the corner, or give the new velocities in an `event`; a kink in time needs only an adaptive method",
            ),
            Doubt::Sliding(at) => Warning::new(
                Some(model.branches[at].span),
                "the motion chatters here, and from then on no branch was located",
                chatter_help(&model.branches[at]),
            ),
            Doubt::Inside(pair) => {
                let (span, solids) = self.pair(pair);
                Warning::new(
                    Some(span),
                    format!("{solids} start a little inside each other"),
                    "the first step parts them",
                )
            }
            Doubt::Effort(at) => {
                let most = model.skeleton.as_ref().map_or(f64::INFINITY, |skeleton| skeleton.effort[at]);
                let message = format!("`{}` goes beyond the file's limit of effort, {most}", self.inputs()[at]);
                Warning::note(message, "a run does not apply that limit; `clamp` in the control does")
            }
            doubt => Warning { span: None, message: doubt.to_string(), help: None, is_note: false },
        }
    }

    /// Where a pair of solids is made to collide, and their names.
    fn pair(&self, at: usize) -> (Span, String) {
        let model = self.interface();
        let describe = |scene: &Scene| {
            let [first, second] =
                scene.pairs[at].solids.map(|solid| &model.reactions[scene.solids[solid].reaction].name);
            (scene.pairs[at].span, format!("`{first}` and `{second}`"))
        };
        model.scene.as_ref().map(describe).unwrap_or_default()
    }

    /// A param's name, and where it is declared.
    fn param(&self, at: usize) -> (String, Span) {
        let groups = self.interface().groups(Kind::Param).iter();
        let mut params = groups.flat_map(|group| group.names().into_iter().map(|name| (name, group.span)));
        params.nth(at).unwrap_or_default()
    }

    /// Refuses a model that has no equations of motion.
    #[doc(hidden)]
    pub fn require_dynamics(&self) -> Result<(), Error> {
        if self.interface().has_dynamics {
            return Ok(());
        }
        self.shared.loaded().require_masses()?;
        let help = "add a `kinetic` statement or a body";
        Err(self.error(self.interface().span, "this model has only outputs, so it does not move", help))
    }

    /// Refuses a model in which a param has no value.
    #[doc(hidden)]
    pub fn require_params(&self) -> Result<(), Error> {
        let Some(at) = self.params.iter().position(|value| value.is_nan()) else { return Ok(()) };
        let (name, span) = self.param(at);
        let help = format!("give it a default, or pass `--set {name}=…`");
        Err(self.error(span, format!("the param `{name}` has no value"), help))
    }

    /// One for each param that is against the sign that the derivation assumed.
    #[doc(hidden)]
    pub fn sign_warnings(&self) -> impl Iterator<Item = Warning> {
        self.interface().assumed_signs.iter().filter_map(|assumed| {
            let value = self.params[assumed.param];
            let is_against = if assumed.is_positive { value < 0.0 } else { value > 0.0 };
            let (name, span) = is_against.then(|| self.param(assumed.param))?;
            let sign = if assumed.is_positive { "negative" } else { "positive" };
            Some(Warning::new(
                Some(span),
                format!("`{name}` is set to {value}, but the equations were derived for one that is not {sign}"),
                "W is solved without pivoting, so q̈ may be wrong; in an energy, a default of this sign makes it pivot",
            ))
        })
    }

    /// For a result that only has the smooth part of the equations, if the model has a friction or solids that collide.
    #[doc(hidden)]
    pub fn friction_warning(&self) -> Option<Warning> {
        let model = self.interface();
        let collision = model.scene.iter().flat_map(|scene| &scene.pairs).next();
        let (span, what) =
            model.frictions.first().map(|&span| (span, "friction")).or(collision.map(|pair| (pair.span, "contact")))?;
        Some(Warning::new(Some(span), format!("this result leaves the {what} out"), "only a run and `step` apply it"))
    }

    /// For a run, if an output would miss the forces of contacts and frictions.
    #[doc(hidden)]
    pub fn output_warning(&self) -> Option<Warning> {
        let model = self.interface();
        let contact = model.events.iter().find(|event| event.is_contact).map(|event| event.span);
        let span = contact.or(model.touching)?;
        let output = model.outputs.iter().find(|output| output.is_solved)?;
        let message = format!("the output `{}` leaves out the force of this, while that acts", output.name);
        Some(Warning::new(Some(span), message, "accelerations and multipliers are those of the smooth equations"))
    }

    /// `state` with its guesses solved for, or an error at the constraint that it misses.
    #[doc(hidden)]
    pub fn assembled(&self, state: &State, guessed: &Vector) -> Result<State, Error> {
        let cause = match lagrange_runtime::assemble(self, state, guessed) {
            Ok(state) => return Ok(state),
            Err(cause) => cause,
        };
        self.failure()?;
        let Cause::Constraint(row) = cause else { return Err(Error::plain(cause.to_string())) };
        let constraint = &self.interface().constraints[row];
        let mut any_velocities = guessed.clone();
        any_velocities.rows_mut(self.layout().positions, self.layout().velocities).fill(1.0);
        let (message, help) = if guessed.amax() > 0.0 {
            ("cannot be met from these guesses", "guess more coordinates and velocities, or guess nearer")
        } else if constraint.holonomic && lagrange_runtime::assemble(self, state, &any_velocities).is_ok() {
            ("is met, but its rate is not zero", "correct the velocities, or give them with `guess`")
        } else {
            ("is missed", "correct the values, or give those that may be solved for with `guess`")
        };
        Err(self.error(
            constraint.span,
            format!("at the start, the constraint of `{}` {message}", constraint.name),
            help,
        ))
    }
}
