//! Variables that live for one expression: that of an integral, and the change of an argument that `diff` goes by.
//!
//! Such an argument is bound as its value plus a change, which is zero again in the function's result.

use super::Elaborator;
use super::value::{Array, Layout, Operand, Value};
use crate::algebra::{Deps, Expr, Kind};
use crate::model::{FrameId, Step};
use crate::source::{Diagnostic, Span};

pub struct Local {
    pub variable: Expr,
    /// The values that it takes. For a change both are zero.
    pub bounds: [Expr; 2],
    argument: Option<Argument>,
}

struct Argument {
    given: Expr,
    changed: Expr,
    /// Where the function has read it.
    readings: Vec<Span>,
    /// Whether a derivative has been by the change, so that a value may have lost it.
    is_used: bool,
}

impl Elaborator<'_> {
    /// The caller takes it off the list.
    pub(super) fn add_local(&mut self, bounds: [Expr; 2]) -> Expr {
        let variable = self.model.graph.var(Kind::Local, self.locals.len());
        self.locals.push(Local { variable, bounds, argument: None });
        variable
    }

    /// An argument that a function differentiates by.
    pub(super) fn varied(&mut self, value: Value) -> Value {
        let Value::Array(array @ Array { layout: Layout::Scalar, .. }) = &value else { return value };
        let given = array.entries[0];
        let variable = self.add_local([Expr::ZERO; 2]);
        let changed = self.graph().add(given, variable);
        let argument = Some(Argument { given, changed, readings: Vec::new(), is_used: false });
        self.locals.last_mut().expect("it was added").argument = argument;
        Value::Array(Array { entries: [changed].into(), ..array.clone() })
    }

    fn argument_of(&mut self, e: Expr) -> Option<(Expr, &mut Argument)> {
        let mut arguments = self.locals.iter_mut().filter_map(|local| Some((local.variable, local.argument.as_mut()?)));
        arguments.rfind(|(_, argument)| argument.changed == e)
    }

    pub(super) fn note_reading(&mut self, value: &Value, span: Span) {
        if let Value::Array(Array { layout: Layout::Scalar, entries, .. }) = value
            && let Some((_, argument)) = self.argument_of(entries[0])
            && !argument.readings.contains(&span)
        {
            argument.readings.push(span);
        }
    }

    /// `e` as the caller gave it, if it is an argument.
    pub(super) fn as_given(&mut self, mut e: Expr) -> Expr {
        while let Some((_, argument)) = self.argument_of(e) {
            e = argument.given;
        }
        e
    }

    /// What `diff` of `operand` goes by: the change of an argument that it depends on, or else the variable that was given.
    pub(super) fn variable_for(&mut self, operand: &Operand, entries: &[Expr], by: Expr) -> Expr {
        let held = self.model.graph.reach_holding(entries, Deps::LOCAL);
        let variable = self.as_given(by);
        let is_variable = self.model.graph.symbol(variable).is_some();
        let Some((change, argument)) = self.argument_of(by) else { return by };
        let is_inside = |span: &Span| (operand.span.start..operand.span.end).contains(&span.start);
        if is_variable && !argument.is_used && !held.contains(&change) && !argument.readings.iter().any(is_inside) {
            let given = argument.given;
            return self.variable_for(operand, entries, given);
        }
        argument.is_used = true;
        let graph = &mut self.model.graph;
        if !is_variable
            || graph.holds(variable, Deps::PARAM | Deps::LOCAL)
            || graph.jacobian(entries, &[change]) == graph.jacobian(entries, &[variable])
        {
            return change;
        }
        let message = "this holds the argument's variable in other ways too, and the derivative counts those";
        let help =
            "for the derivative by the argument alone, pass all that it holds as arguments, and differentiate outside";
        self.warn(Diagnostic::warning(operand.span, message).help(help));
        variable
    }

    /// A function's result, with the `change` of an argument at zero.
    pub(super) fn at_no_change(&mut self, value: Value, change: Expr) -> Value {
        let mut settled = |entries: &[Expr]| self.model.graph.with_value(entries, change, Expr::ZERO);
        match value {
            Value::Array(array) => Value::Array(Array { entries: settled(&array.entries).into(), ..array }),
            Value::Condition(condition) => Value::Condition(settled(&[condition])[0]),
            Value::List(items) => {
                Value::List(items.iter().map(|item| self.at_no_change(item.clone(), change)).collect())
            }
            Value::Frame(frame) => {
                let steps = self.model.frames.steps(frame);
                let steps = Vec::from_iter(steps.into_iter().flat_map(|step| self.step_at_no_change(step, change)));
                Value::Frame(self.follow(FrameId::WORLD, steps))
            }
            other => other,
        }
    }

    fn step_at_no_change(&mut self, step: Step, change: Expr) -> Vec<Step> {
        let graph = &mut self.model.graph;
        match step {
            Step::Turn { axis, angle } => {
                let angle = graph.with_value(&[angle], change, Expr::ZERO)[0];
                vec![Step::turn(graph, axis, angle)]
            }
            Step::Move { pose, .. } => {
                let mut settled = |row: [Expr; 3]| row.map(|e| graph.with_value(&[e], change, Expr::ZERO)[0]);
                let origin = settled(pose.origin);
                let rotation = pose.rotation.map(settled);
                if (origin, rotation) == (pose.origin, pose.rotation) {
                    return vec![step];
                }
                let chart = &mut self.model.chart;
                vec![Step::shift(graph, chart, origin), Step::rotation(graph, chart, rotation)]
            }
            Step::Fixed(_) => vec![step],
        }
    }
}
