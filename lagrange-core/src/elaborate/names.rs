//! What a name stands for, and the advice for one that stands for nothing.

use std::f64::consts::PI;

use super::scope::Binding;
use super::units::{Measure, Unit};
use super::value::Value;
use super::{Elaborator, Fault, Outcome, builtins, fail};
use crate::algebra::{Deps, Kind};
use crate::model::FrameId;
use crate::source::{Diagnostic, Span, did_you_mean};

/// The names that need no declaration.
const GIVEN: [&str; 5] = ["pi", "deg", "world", "π", "t"];

/// What books and other languages write, with what is written here.
const FOREIGN: [(&str, &str); 22] = [
    ("e", "exp(x)` for eˣ, or declare `e"),
    ("cot", "cos(x) / sin(x)"),
    ("sec", "1 / cos(x)"),
    ("csc", "1 / sin(x)"),
    ("sech", "1 / cosh(x)"),
    ("coth", "1 / tanh(x)"),
    ("arcsin", "asin(x)"),
    ("arccos", "acos(x)"),
    ("arctan", "atan(x)"),
    ("arctan2", "atan2(y, x)"),
    ("log10", "ln(x) / ln(10)"),
    ("sgn", "sign(x)"),
    ("ceil", "-floor(-x)"),
    ("round", "floor(x + 0.5)"),
    ("mod", "x - y * floor(x / y)"),
    ("radians", "x * deg"),
    ("degrees", "x / deg"),
    ("inv", "inverse(A)"),
    ("eye", "identity(n)"),
    ("interp", "interpolate(xs, ys, x)"),
    ("integrate", "integral(x in a..b, e)"),
    ("grad", "gradient(e)"),
];

/// How to move something as an input says, whose rate is not known.
pub fn prescription(input: &str) -> String {
    format!(
        "to prescribe a motion, make it a coordinate and its acceleration the input: `coords {input}; inputs a; \
         constraint {input}_ddot = a;`; or write it as a function of `t`"
    )
}

impl Elaborator<'_> {
    pub(super) fn look_up(&mut self, name: &str, span: Span) -> Outcome<Value> {
        match (self.scope.get(name), name) {
            (Some(Binding::Fixed(value) | Binding::Mutable(value)), _) => {
                let value = value.clone();
                self.note_reading(&value, span);
                Ok(value)
            }
            (Some(Binding::Poisoned), _) => Err(Fault(None)),
            (Some(_), _) => is_a_function(name, span),
            (None, "t") => {
                let time = Value::scalar(self.graph().var(Kind::Time, 0));
                Ok(self.measured(time, |_| Measure::Implied(Unit::SECOND)))
            }
            (None, "pi" | "π") => Ok(self.number(PI)),
            (None, "deg") => Ok(self.number(PI / 180.0)),
            (None, "world") => Ok(Value::Frame(FrameId::WORLD)),
            (None, _) => self.reading(name).unwrap_or_else(|| match builtins::exists(name) {
                true => is_a_function(name, span),
                false => Err(self.unknown(name, span).into()),
            }),
        }
    }

    pub(super) fn unknown(&self, name: &str, span: Span) -> Diagnostic {
        self.undeclared(name, span, format!("declare it before this, as in `params {name} = 1;` or `let {name} = …;`"))
    }

    /// `plain_help` serves unless the name looks like a slip of a known kind.
    pub(super) fn undeclared(&self, name: &str, span: Span, plain_help: String) -> Diagnostic {
        let stem = name.strip_suffix("_ddot").or(name.strip_suffix("_dot"));
        let help = match stem.and_then(|stem| Some((stem, self.scope.get(stem)?))) {
            Some((stem, Binding::Fixed(Value::Array(array)))) if self.deps_of(&array.entries).meets(Deps::INPUT) => {
                Some(format!("an input has no rate; {}", prescription(stem)))
            }
            Some((stem, _)) => {
                Some(format!("only coordinates bring `_dot` and `_ddot`; the rate of `{stem}` is `der({stem})`"))
            }
            None if self.scope.is_hidden(name) => {
                Some("a function sees only what is declared before it, and cannot call itself".into())
            }
            None if GIVEN.contains(&name) => Some(format!("it is a value, as in `2 * {name}`")),
            None => match FOREIGN.iter().find(|(foreign, _)| *foreign == name) {
                Some((_, own)) => Some(format!("write `{own}`")),
                None => did_you_mean(name, self.scope.names().chain(builtins::names()).chain(GIVEN)),
            },
        };
        Diagnostic::error(span, format!("`{name}` is not declared")).help(help.unwrap_or(plain_help))
    }
}

fn is_a_function(name: &str, span: Span) -> Outcome<Value> {
    fail(span, format!("`{name}` is a function"), format!("call it, as in `{name}(x)`"))
}
