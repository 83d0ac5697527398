//! Units. Each array may know the [`Measure`] of its entries, which never reaches the graph. A model that states no unit
//! has none of them made.

mod functions;
mod measure;
mod unit;
mod written;

use self::measure::Clash;
pub use self::measure::Measure;
pub use self::unit::Unit;
use super::value::{Array, Layout, Operand, Value};
use super::{Elaborator, Fault, Outcome};
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::{Action, Operator, Statement};

const HELP: &str = "look for a factor or a power that is missing; a bare number has no unit, so give such a one a name, as \
    in `const g: m/s^2 = 9.81;`";

pub fn are_stated(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| match &statement.action {
        Action::Declare(_, declarations) => declarations.iter().any(|declaration| declaration.unit.is_some()),
        Action::For(_, body) => are_stated(body),
        Action::If(_, then, otherwise) => are_stated(then) || are_stated(otherwise),
        _ => false,
    })
}

impl Clash {
    /// For an error such as "cannot add m and s".
    fn at(self, span: Span, verb: &str) -> Fault {
        Diagnostic::error(span, format!("cannot {verb} {} and {}", self.0, self.1)).help(HELP).into()
    }
}

/// That of a sum of products.
fn sum(terms: impl IntoIterator<Item = Measure>, span: Span) -> Outcome<Measure> {
    let mut terms = terms.into_iter();
    let first = terms.next().unwrap_or(Measure::Unknown);
    terms.try_fold(first, Measure::alike).map_err(|clash| clash.at(span, "add"))
}

impl Value {
    /// Of the entry `at`. A scalar has the same for every entry.
    pub fn measure(&self, at: usize) -> Measure {
        if let Self::Array(array) = self { array.measure(at) } else { Measure::Unknown }
    }

    /// The unit of all its entries for a plot, or nothing.
    pub fn unit_label(&self) -> String {
        let Self::Array(array) = self else { return String::new() };
        match (0..array.entries.len()).map(|at| array.measure(at)).try_fold(Measure::Unknown, Measure::alike) {
            Ok(Measure::Stated(unit)) if unit != Unit::ONE => unit.label(),
            _ => String::new(),
        }
    }
}

impl Operand {
    pub(super) fn measures(&self) -> impl Iterator<Item = Measure> {
        let length = if let Value::Array(array) = &self.value { array.entries.len() } else { 0 };
        (0..length).map(|at| self.value.measure(at))
    }

    /// Refuses an entry in another unit than the one that `what` has.
    pub(super) fn require(&self, what: &str, wanted: impl Fn(usize) -> Measure) -> Outcome<()> {
        for (at, measure) in self.measures().enumerate() {
            if let Err(Clash(own, wanted)) = measure.alike(wanted(at)) {
                let message = format!("this is in {own}, but {what} is in {wanted}");
                return Err(Diagnostic::error(self.span, message).help(HELP).into());
            }
        }
        Ok(())
    }

    pub(super) fn require_unit(&self, what: &str, unit: Unit) -> Outcome<()> {
        self.require(what, |_| Measure::Implied(unit))
    }

    /// Refuses a force that does no work in J along `positions`.
    pub(super) fn require_force_on(&self, positions: &Operand) -> Outcome<()> {
        self.require("a force on that", |at| Measure::Implied(Unit::JOULE) / positions.value.measure(at))
    }
}

impl Elaborator<'_> {
    /// `value` with a measure for each entry.
    pub(super) fn measured(&self, value: Value, measure: impl Fn(usize) -> Measure) -> Value {
        match value {
            Value::Array(array) if self.has_units => {
                Value::Array(Array { measures: Some((0..array.entries.len()).map(measure).collect()), ..array })
            }
            other => other,
        }
    }

    fn checked(&self, value: Value, measure: impl Fn(usize) -> Outcome<Measure>) -> Outcome<Value> {
        let Value::Array(Array { entries, .. }) = &value else { return Ok(value) };
        let measures = (0..entries.len()).map(measure).collect::<Outcome<Vec<_>>>()?;
        Ok(self.measured(value, |at| measures[at]))
    }

    /// For a `value` whose entries are each the sum of those of two others, or one of them.
    pub(super) fn of_alike(&self, value: Value, verb: &str, span: Span, [a, b]: [&Value; 2]) -> Outcome<Value> {
        if !self.has_units {
            return Ok(value);
        }
        self.checked(value, |at| a.measure(at).alike(b.measure(at)).map_err(|clash| clash.at(span, verb)))
    }

    /// For the `value` that an operator gave.
    pub(super) fn of_operation(
        &self,
        value: Value,
        operator: Operator,
        at: Span,
        [left, right]: [&Operand; 2],
    ) -> Outcome<Value> {
        if !self.has_units {
            return Ok(value);
        }
        let [a, b] = [&left.value, &right.value];
        match operator {
            Operator::Add => self.of_alike(value, "add", at, [a, b]),
            Operator::Sub => self.of_alike(value, "take the difference of", at, [a, b]),
            Operator::Mul => self.of_product(value, at, [left, right]),
            Operator::Div => Ok(self.measured(value, |entry| a.measure(entry) / b.measure(0))),
            Operator::Pow => self.of_power(value, left, right),
            _ => a.measure(0).alike(b.measure(0)).map(|_| value).map_err(|clash| clash.at(at, "compare")),
        }
    }

    fn of_product(&self, value: Value, span: Span, [left, right]: [&Operand; 2]) -> Outcome<Value> {
        match (&left.value, &right.value) {
            (Value::Array(a), Value::Array(b)) if a.layout == Layout::Scalar || b.layout == Layout::Scalar => {
                Ok(self.measured(value, |at| a.measure(at) * b.measure(at)))
            }
            (Value::Array(a), Value::Array(b)) => self.checked(value, |at| {
                let (row, column) = (at / b.columns(), at % b.columns());
                sum(
                    (0..a.columns()).map(|k| a.measure(row * a.columns() + k) * b.measure(k * b.columns() + column)),
                    span,
                )
            }),
            (Value::Frame(_), _) if right.vec3().is_ok() => {
                right.require_unit("a point", Unit::METRE)?;
                Ok(self.measured(value, |_| Measure::Implied(Unit::METRE)))
            }
            _ => Ok(value),
        }
    }

    fn of_power(&self, value: Value, base: &Operand, exponent: &Operand) -> Outcome<Value> {
        exponent.require_unit("an exponent", Unit::ONE)?;
        let own = base.value.measure(0);
        let measure = match self.model.graph.value(exponent.scalar()?) {
            Some(power) => own.raised(power),
            None => own.map(|unit| (unit == Unit::ONE).then_some(unit)),
        };
        Ok(self.measured(value, |_| measure))
    }
}
