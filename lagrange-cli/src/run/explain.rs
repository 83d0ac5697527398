//! A run's failures and doubts, at their places in the model.

use anyhow::anyhow;
use lagrange_core::internal::{Diagnostic, Loaded};
use lagrange_runtime::{Cause, Doubt, Failure};

use crate::report::values::rounded;
use crate::terminal;

const TIME_DIGITS: usize = 9;
const FRICTION: &str =
    "for dry friction write `friction x = size;`, which sticks; or else smooth the jump, as in `tanh(v / 0.001)`";

pub fn explain(loaded: &Loaded, failure: Failure) -> anyhow::Error {
    let events = &loaded.equations.model.events;
    let when = format!("the run failed at t = {}", rounded(failure.t, TIME_DIGITS));
    let located = |span, message: String, help| {
        loaded.error(Diagnostic::error(span, format!("{when}: {message}")).help(help)).into()
    };
    match failure.cause {
        Cause::Unfit(reason) => anyhow!("{reason}"),
        Cause::Constraint(row) => located(
            loaded.equations.model.constraints[row].span,
            format!("row {row} of the constraints cannot be met"),
            "another may contradict it, or the step is too long",
        ),
        Cause::Chatter(at) => located(
            events[at].span,
            format!("`{}` chatters: it comes ever faster", events[at].name),
            "an `impact` on the value that it watches comes to rest",
        ),
        Cause::Beyond(at) => located(
            events[at].span,
            format!("the start is already beyond `{}`", events[at].name),
            "start on the other side",
        ),
        Cause::Jammed(at) => located(
            events[at].span,
            format!("the motion is forced through `{}`", events[at].name),
            "a constraint or another contact leaves it no room",
        ),
        Cause::Sliding(at) => {
            located(loaded.equations.branches[at].span, "this jumps back and forth without end".into(), FRICTION)
        }
        cause => anyhow!("{when}: {cause}"),
    }
}

pub fn warning(loaded: &Loaded, doubt: Doubt) -> String {
    let events = &loaded.equations.model.events;
    let branches = &loaded.equations.branches;
    let diagnostic = match doubt {
        Doubt::OnLevel(at) => Diagnostic::warning(
            events[at].span,
            format!("`{}` starts on its level, so it does not happen there", events[at].name),
        )
        .help("an event happens when its value arrives; if it should happen at once, start just before the level"),
        Doubt::Beyond(at) => Diagnostic::warning(
            events[at].span,
            format!("the start or a jump put the state beyond `{}`", events[at].name),
        )
        .help("a contact acts only from its near side"),
        Doubt::Kink(at) => Diagnostic::warning(
            branches[at].span,
            "the momentum or the energy jumps here, and the run applied no impulse for it",
        )
        .help(
            "smooth the corner, or give the new velocities in an `event`; a kink in time needs only an adaptive method",
        ),
        Doubt::Sliding(at) => {
            Diagnostic::warning(branches[at].span, "the motion chatters here, and from then on no branch was located")
                .help(FRICTION)
        }
        doubt => return format!("warning: {doubt}"),
    };
    diagnostic.render(&loaded.sources, terminal::has_colour())
}
