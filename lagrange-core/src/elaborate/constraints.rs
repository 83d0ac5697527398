//! The `constraint` statement.

use super::names::prescription;
use super::scope::Binding;
use super::units::{Measure, Unit};
use super::value::{Operand, Value};
use super::{Elaborator, Outcome, fail};
use crate::algebra::{Deps, Expr, Kind, Op};
use crate::limits;
use crate::model::{Constraint, Group, Level};
use crate::source::Span;
use crate::syntax::ast::{Expression, Name, Operator};

impl Elaborator<'_> {
    pub(super) fn constraint(&mut self, name: Option<&Name>, left: &Expression, right: &Expression) -> Outcome<()> {
        let (left, right, span) = (self.evaluate(left)?, self.evaluate(right)?, left.span.to(right.span));
        let difference = Operand { value: self.operate(Operator::Sub, span, &left, &right)?, span };
        let rows = difference.flat()?;
        let first = self.model.constraints.len();
        self.settled(rows, Deps::MULTIPLIER, span, "a constraint", "only an output or an event may use multipliers")?;
        self.within(first + rows.len(), limits::COORDINATES, "constraint rows", span)?;
        self.needs_dynamics.get_or_insert(span);

        let length = difference.vector().ok().map(<[Expr]>::len);
        let names = match name {
            Some(name) => Group { length, ..Group::scalar(&*name.text, span) }.names(),
            None => (first..first + rows.len()).map(|row| format!("lambda[{row}]")).collect(),
        };
        for (&residual, name) in rows.iter().zip(names) {
            let level = self.level(residual, span)?;
            self.model.constraints.push(Constraint { name, residual, level, span });
        }
        let multipliers = (first..first + rows.len()).map(|row| self.graph().var(Kind::Multiplier, row)).collect();
        // A multiplier times the position that its row is a rate of is an energy.
        let measure = |at: usize| {
            let seconds =
                Measure::Implied(Unit::SECOND).raised(f64::from(self.model.constraints[first + at].level as u8));
            Measure::Implied(Unit::JOULE) / (difference.value.measure(at) * seconds)
        };
        let multipliers = self.measured(Value::declared(length, multipliers), measure);
        name.map_or(Ok(()), |name| self.scope.declare(name, Binding::Fixed(multipliers)))
    }

    /// Refuses a row that no solver could keep.
    fn level(&mut self, row: Expr, span: Span) -> Outcome<Level> {
        if self.model.graph.holds(row, Deps::ACCELERATION) {
            let slopes = self.require_affine(row, Kind::Acceleration, "constraint", span)?;
            let help = "divide the row by it";
            self.forbid(&slopes, Deps::INPUT, span, "the factor of an acceleration in a constraint", help)?;
            return Ok(Level::Acceleration);
        }
        let help = format!("the equations would need its rate; {}", prescription("x"));
        self.forbid(&[row], Deps::INPUT | Deps::STATE, span, "a constraint without accelerations", &help)?;
        self.require_affine(row, Kind::Velocity, "constraint", span)?;
        let graph = &self.model.graph;
        if !row.is_zero() && !graph.holds(row, Deps::POSITION | Deps::VELOCITY) {
            return fail(
                span,
                "a row of this constraint holds no coordinate, so no motion can meet it",
                "remove that row",
            );
        }
        Ok(if graph.holds(row, Deps::VELOCITY) { Level::Velocity } else { Level::Position })
    }

    /// The slopes of `e` by the velocities, or by the accelerations.
    pub(super) fn require_affine(&mut self, e: Expr, kind: Kind, what: &str, span: Span) -> Outcome<Vec<Expr>> {
        let deps = Deps::of(kind);
        let graph = &mut self.model.graph;
        let variables = graph.vars(kind, self.model.chart.nv);
        let slopes = graph.gradient(e, &variables);
        let is_function = |&e: &Expr| matches!(graph.op(e), Op::Unary(_) | Op::Binary(_));
        if graph.reach_holding(&[e], deps).iter().any(is_function)
            || slopes.iter().any(|&slope| graph.holds(slope, deps))
        {
            let (those, help) = match kind {
                Kind::Velocity => ("velocities", "each velocity may only be multiplied by a function of q and t"),
                _ => ("accelerations", "each acceleration may only be multiplied by a function of the state"),
            };
            return fail(span, format!("this {what} is not affine in the {those}"), help);
        }
        Ok(slopes)
    }
}
