//! Evaluates expressions: names, indexing, lists, loops, branches and calls of the user's functions.

use std::rc::Rc;

use super::scope::Binding;
use super::units::{Measure, Unit};
use super::value::{Array, Layout, Operand, Value};
use super::{Elaborator, Fault, Outcome, builtins, fail};
use crate::algebra::{Deps, Expr};
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::{Argument, Expression, Form, Function, Loop, Name, Operator, Range, Sequence, Statement};

impl Elaborator<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Outcome<Operand> {
        let span = expression.span;
        self.within(self.spent.depth, limits::EXPANSION_DEPTH, "levels of nesting, counted through functions", span)?;
        self.work(1, span)?;
        self.spent.depth += 1;
        let value = self.value_of(&expression.form, span);
        self.spent.depth -= 1;
        self.place_branches(span);
        let value = value?;
        if let (Form::Name(_) | Form::Call(..), Value::Array(array)) = (&expression.form, &value) {
            self.note_origin(array, span);
        }
        Ok(Operand { value, span })
    }

    fn note_origin(&mut self, array: &Array, span: Span) {
        let deps = self.deps_of(&array.entries[..array.entries.len().min(9)]);
        let new = self.origins.iter().fold(deps, |new, origin| new.without(origin.0));
        if new != Deps::NONE {
            self.origins.push((new, span));
        }
    }

    pub(super) fn deps_of(&self, entries: &[Expr]) -> Deps {
        entries.iter().fold(Deps::NONE, |deps, &e| deps | self.model.graph.deps(e))
    }

    fn value_of(&mut self, form: &Form, span: Span) -> Outcome<Value> {
        match form {
            Form::Number(number) => Ok(self.number(*number)),
            Form::Text(text) => Ok(Value::Text(text.clone())),
            Form::Name(name) => self.look_up(name, span),
            Form::Negate(operand) => self.negate(operand),
            Form::Not(operand) => {
                let condition = self.evaluate(operand)?.condition()?;
                Ok(Value::Condition(self.graph().not(condition)))
            }
            Form::Chain(first, rest) => self.chain(first, rest),
            Form::List(items) => self.list(items, span),
            Form::Comprehension(head, item) => self.comprehension(head, item, span),
            Form::Sum(head, term) => self.sum(head, term, span),
            Form::Integral(variable, bounds, integrand) => self.integral(variable, bounds, integrand, span),
            Form::Index(subject, index) => self.index(subject, index),
            Form::Slice(subject, range) => self.slice(subject, range),
            Form::Field(subject, name) => self.field(subject, name),
            Form::Method(subject, name, arguments) => self.method(subject, name, arguments),
            Form::Call(name, arguments) => self.call(name, arguments, span),
            Form::If(branches, otherwise) => self.conditional(branches, otherwise),
            Form::Block(statements, value) => self.block(statements, value),
        }
    }

    pub(super) fn number(&mut self, number: f64) -> Value {
        let value = Value::scalar(self.graph().constant(number));
        // In a scenario it is likely a gain, a speed or a distance.
        let measure = if self.scenario.is_some() { Measure::Unknown } else { Measure::NUMBER };
        self.measured(value, |_| measure)
    }

    fn negate(&mut self, operand: &Expression) -> Outcome<Value> {
        let operand = self.evaluate(operand)?;
        let array = operand.array()?;
        self.work(array.entries.len(), operand.span)?;
        Ok(Value::Array(Array { entries: array.entries.iter().map(|&e| -e).collect(), ..array.clone() }))
    }

    fn chain(&mut self, first: &Expression, rest: &[(Operator, Span, Expression)]) -> Outcome<Value> {
        let mut left = self.evaluate(first)?;
        for (operator, at, right) in rest {
            // `i > 0 && v[i - 1] > 0` must not index at −1.
            if let (Operator::And, Value::Condition(Expr::ZERO)) | (Operator::Or, Value::Condition(Expr::ONE)) =
                (operator, &left.value)
            {
                break;
            }
            let right = self.evaluate(right)?;
            left = Operand { value: self.operate(*operator, *at, &left, &right)?, span: left.span.to(right.span) };
        }
        Ok(left.value)
    }

    /// A whole number that is known at build time.
    pub(super) fn integer(&self, operand: &Operand) -> Outcome<i64> {
        match self.model.graph.value(operand.scalar()?) {
            Some(number) if (number - number.round()).abs() < 1e-9 => Ok(number.round() as i64),
            Some(number) => {
                fail(operand.span, format!("expected a whole number, found {number}"), "round it with `floor`")
            }
            None => {
                fail(operand.span, "this must be known at build time", "use a number, a `const` or a loop's variable")
            }
        }
    }

    fn range(&mut self, range: &Range) -> Outcome<std::ops::Range<i64>> {
        let start = self.evaluate(&range.start)?;
        let end = self.evaluate(&range.end)?;
        Ok(self.integer(&start)?..self.integer(&end)?.saturating_add(range.inclusive.into()))
    }

    /// The values of a loop's variable.
    fn passes(&mut self, over: &Sequence) -> Outcome<Vec<Value>> {
        match over {
            Sequence::Range(written) => {
                let range = self.range(written)?;
                let count = usize::try_from(range.end.saturating_sub(range.start)).unwrap_or(0);
                self.spend_passes(count, written.start.span.to(written.end.span))?;
                Ok(range.map(|index| self.number(index as f64)).collect())
            }
            Sequence::Items(list) => {
                let items: Vec<Value> = match self.evaluate(list)?.value {
                    Value::List(items) => items.to_vec(),
                    Value::Array(array) if array.layout != Layout::Scalar => {
                        (0..array.rows()).map(|at| array.item(at)).collect()
                    }
                    other => {
                        let message = format!("expected a range or a list, found {}", other.describe());
                        return fail(list.span, message, "a range is `0..N`, or `1..=N` with its end");
                    }
                };
                self.spend_passes(items.len(), list.span).map(|()| items)
            }
        }
    }

    fn spend_passes(&mut self, count: usize, span: Span) -> Outcome<()> {
        self.spent.passes = self.spent.passes.saturating_add(count);
        self.within(self.spent.passes, limits::PASSES, "loop passes", span)
    }

    /// Runs `pass` for each value of the loop's variable.
    pub(super) fn repeat(&mut self, head: &Loop, mut pass: impl FnMut(&mut Self) -> Outcome<()>) -> Outcome<()> {
        for index in self.passes(&head.over)? {
            let mark = self.scope.mark();

            let outcome = self.scope.declare(&head.variable, Binding::Fixed(index)).and_then(|()| pass(self));
            self.scope.leave(mark);
            outcome?;
        }
        Ok(())
    }

    fn each(&mut self, head: &Loop, item: &Expression) -> Outcome<Vec<Operand>> {
        let mark = self.scope.enter_block();
        let mut items = Vec::new();
        let outcome = self.repeat(head, |this| this.evaluate(item).map(|item| items.push(item)));
        self.scope.leave(mark);
        outcome.map(|()| items)
    }

    fn sum(&mut self, head: &Loop, term: &Expression, span: Span) -> Outcome<Value> {
        let mut total = Operand { value: Value::scalar(Expr::ZERO), span };
        for term in self.each(head, term)? {
            total.value = self.operate(Operator::Add, term.span, &total, &term)?;
        }
        Ok(total.value)
    }

    fn comprehension(&mut self, head: &Loop, item: &Expression, span: Span) -> Outcome<Value> {
        let items = self.each(head, item)?;
        self.gather(&items, span)
    }

    fn list(&mut self, items: &[Expression], span: Span) -> Outcome<Value> {
        let items = items.iter().map(|item| self.evaluate(item)).collect::<Outcome<Vec<_>>>()?;
        self.gather(&items, span)
    }

    /// Scalars make a vector, vectors the rows of a matrix, and matrices or frames a list.
    pub(super) fn gather(&mut self, items: &[Operand], span: Span) -> Outcome<Value> {
        let measured =
            |this: &Self, value, width: usize| this.measured(value, |at| items[at / width].value.measure(at % width));
        match items.first().map(|first| &first.value) {
            None => Ok(Value::vector([])),
            Some(Value::Array(Array { layout: Layout::Scalar, .. })) => {
                Ok(measured(self, Value::vector(items.iter().map(Operand::scalar).collect::<Outcome<Vec<_>>>()?), 1))
            }
            Some(Value::Array(Array { layout: Layout::Vector, entries, .. })) => {
                self.reserve(items.len().saturating_mul(entries.len()), span)?;
                let rows = items.iter().map(|row| row.vector_of(entries.len())).collect::<Outcome<Vec<_>>>()?;
                Ok(measured(self, Value::matrix(entries.len(), rows.concat()), entries.len()))
            }
            Some(Value::List(_)) => items[0].mismatch("a scalar, vector, matrix or frame"),
            Some(_) => Ok(Value::List(items.iter().map(|item| item.value.clone()).collect())),
        }
    }

    /// Accounts for an array before it is made.
    pub(super) fn reserve(&mut self, entries: usize, span: Span) -> Outcome<()> {
        self.within(entries, limits::ENTRIES, "entries in one array", span)?;
        self.work(entries, span)
    }

    pub(super) fn position_in(&mut self, length: usize, index: &Expression) -> Outcome<usize> {
        let operand = self.evaluate(index)?;
        let at = self.integer(&operand)?;
        match usize::try_from(at) {
            Ok(at) if at < length => Ok(at),
            _ => {
                let help = format!("indices start at 0, so the last is {}", length as i64 - 1);
                fail(index.span, format!("index {at} is out of range for a length of {length}"), help)
            }
        }
    }

    fn index(&mut self, subject: &Expression, index: &Expression) -> Outcome<Value> {
        let subject = self.evaluate(subject)?;
        match &subject.value {
            Value::List(items) => Ok(items[self.position_in(items.len(), index)?].clone()),
            Value::Array(array) if array.layout != Layout::Scalar => {
                Ok(array.item(self.position_in(array.rows(), index)?))
            }
            _ => subject.mismatch("a vector or a matrix"),
        }
    }

    fn slice(&mut self, subject: &Expression, range: &Range) -> Outcome<Value> {
        let subject = self.evaluate(subject)?;
        let bounds = self.range(range)?;
        let array = subject.array()?;
        if !matches!(array.layout, Layout::Vector | Layout::Matrix { .. }) {
            return subject.mismatch("a vector or a matrix");
        }
        if bounds.start < 0 || bounds.start > bounds.end || bounds.end > array.rows() as i64 {
            let message = format!("{bounds:?} is out of range for a length of {}", array.rows());
            return fail(
                range.start.span.to(range.end.span),
                message,
                "a slice `a..b` runs from `a` up to, and without, `b`",
            );
        }
        let places = bounds.start as usize * array.columns()..bounds.end as usize * array.columns();
        self.work(places.len(), subject.span)?;
        Ok(Value::Array(array.picked(array.layout, places)))
    }

    fn field(&mut self, subject: &Expression, name: &Name) -> Outcome<Value> {
        let subject = self.evaluate(subject)?;
        let missing =
            |help: &str| fail(name.span, format!("{} has no `.{}`", subject.value.describe(), name.text), help);
        let axis = ["x", "y", "z"].iter().position(|axis| **axis == *name.text);
        match (&subject.value, &*name.text) {
            (Value::Frame(frame), "p") => {
                Ok(self
                    .measured(Value::vector(self.model.frames.pose(*frame).origin), |_| Measure::Implied(Unit::METRE)))
            }
            (Value::Frame(frame), "R") => {
                Ok(self.measured(Value::mat3(self.model.frames.pose(*frame).rotation), |_| Measure::NUMBER))
            }
            (Value::Frame(_), _) => missing("a frame has its origin `.p` and its rotation `.R`"),
            (Value::Robot(robot), _) => self.robot_field(*robot, name),
            (Value::Array(array), _) if array.layout != Layout::Scalar => {
                match axis.filter(|&axis| axis < array.rows()) {
                    Some(axis) => Ok(array.item(axis)),
                    None => missing("`.x`, `.y` and `.z` are the first three entries; a transpose is `transpose(A)`"),
                }
            }
            (Value::Data(_), column) => missing(&format!("write `.column(\"{column}\")`")),
            _ => missing("only vectors and frames have parts"),
        }
    }

    fn method(&mut self, subject: &Expression, name: &Name, arguments: &[Argument]) -> Outcome<Value> {
        let subject = self.evaluate(subject)?.value;
        let mut argument = || self.positional(name, arguments, 1..=1).map(|mut all| all.remove(0));
        match subject {
            Value::Robot(robot) => argument().and_then(|argument| self.robot_method(robot, name, &argument)),
            Value::Data(file) => argument().and_then(|argument| self.data_method(file, name, &argument)),
            _ => fail(
                name.span,
                "only a robot and data have methods",
                format!("write `{0}(x)` for `x.{0}()`", name.text),
            ),
        }
    }

    pub(super) fn positional(
        &mut self,
        name: &Name,
        arguments: &[Argument],
        counts: std::ops::RangeInclusive<usize>,
    ) -> Outcome<Vec<Operand>> {
        if let Some(label) = arguments.iter().find_map(|argument| argument.name.as_ref()) {
            return fail(label.span, format!("`{}` takes no named arguments", name.text), "give the values in order");
        }
        if !counts.contains(&arguments.len()) {
            let wanted = match counts.into_inner() {
                (1, 1) => "1 argument".into(),
                (least, most) if least == most => format!("{least} arguments"),
                (least, usize::MAX) => format!("{least} or more arguments"),
                (least, most) => format!("{least} or {most} arguments"),
            };
            let message = format!("`{}` takes {wanted}, but has {}", name.text, arguments.len());
            return fail(name.span, message, "a vector is one argument, in square brackets");
        }
        arguments.iter().map(|argument| self.evaluate(&argument.value)).collect()
    }

    fn call(&mut self, name: &Name, arguments: &[Argument], span: Span) -> Outcome<Value> {
        match self.scope.get(&name.text).cloned() {
            Some(Binding::Function(function)) => self.expand(&function, name, arguments),
            Some(Binding::Poisoned) => Err(Fault(None)),
            _ if builtins::exists(&name.text) => self.builtin(name, arguments, span),
            Some(_) => fail(
                name.span,
                format!("`{}` is not a function", name.text),
                format!("a product is `{0} * (…)`, and an entry `{0}[i]`", name.text),
            ),
            None => {
                let help = format!("define it before this, as in `fn {}(x) = …;`", name.text);
                Err(self.undeclared(&name.text, name.span, help).into())
            }
        }
    }

    fn expand(&mut self, function: &Rc<Function>, name: &Name, arguments: &[Argument]) -> Outcome<Value> {
        self.spent.calls += 1;
        self.within(self.spent.calls, limits::CALLS, "function calls", name.span)?;
        let arguments = self.positional(name, arguments, function.parameters.len()..=function.parameters.len())?;
        let place = self.scope.place(&name.text).expect("the function was just found");
        let mark = self.scope.enter_function(place);
        let origins = self.origins.len();
        let locals = self.locals.len();
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            let value =
                if function.varied.contains(&parameter.text) { self.varied(argument.value) } else { argument.value };
            self.scope.push(&parameter.text, Binding::Fixed(value));
        }
        let result = self.evaluate(&function.body);
        self.scope.leave(mark);
        self.origins.truncate(origins);
        let changes = self.locals.split_off(locals);
        Ok(changes.iter().fold(result?.value, |value, change| self.at_no_change(value, change.variable)))
    }

    fn block(&mut self, statements: &[Statement], value: &Expression) -> Outcome<Value> {
        let mark = self.scope.enter_block();
        let result =
            statements.iter().try_for_each(|statement| self.statement(statement)).and_then(|()| self.evaluate(value));
        self.scope.leave(mark);
        Ok(result?.value)
    }

    fn conditional(&mut self, branches: &[(Expression, Expression)], otherwise: &Expression) -> Outcome<Value> {
        let mut undecided = Vec::new();
        let mut last = otherwise;
        for (condition, branch) in branches {
            match self.evaluate(condition)?.condition()? {
                Expr::ZERO => {}
                Expr::ONE => {
                    last = branch;
                    break;
                }
                condition => undecided.push((condition, self.evaluate(branch)?)),
            }
        }
        let mut result = self.evaluate(last)?;
        for (condition, branch) in undecided.into_iter().rev() {
            result.value = match (&branch.value, &result.value) {
                (&Value::Condition(a), &Value::Condition(b)) => Value::Condition(self.graph().select(condition, a, b)),
                (&Value::Frame(a), &Value::Frame(b))
                    if !self.model.graph.holds(condition, Deps::VARYING.without(Deps::POSITION | Deps::TIME)) =>
                {
                    Value::Frame(self.either_frame(condition, a, b))
                }
                (then, otherwise) => {
                    const VERB: &str = "choose between";
                    let chosen = self
                        .entrywise(VERB, result.span, &branch, &result, |graph, a, b| graph.select(condition, a, b))?;
                    self.of_alike(chosen, VERB, result.span, [then, otherwise])?
                }
            };
        }
        Ok(result.value)
    }
}
