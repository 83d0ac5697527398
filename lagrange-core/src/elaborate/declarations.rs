//! The statements that bring in names: variables, constants, `let` and assignment.

use super::scope::Binding;
use super::units::Measure;
use super::value::{Array, Layout, Operand, Value};
use super::{Elaborator, Fault, Outcome, fail};
use crate::algebra::{Deps, Expr, Kind};
use crate::limits;
use crate::model::{FrameId, Group, Step};
use crate::source::Span;
use crate::syntax::ast::{Declaration, Declared, Expression, Name, Operator};

/// `x` with `_dot` is `x_dot`.
fn suffixed(name: &Name, suffix: &str) -> Name {
    Name { text: format!("{}{suffix}", name.text).into(), span: name.span }
}

impl Elaborator<'_> {
    /// Declares each name on its own, so that a faulty one does not take the others with it.
    pub(super) fn declarations(&mut self, declared: Declared, declarations: &[Declaration], doc: &str) {
        for declaration in declarations {
            let outcome = self.declaration(declared, declaration, doc);
            if outcome.is_err() {
                let moves = matches!(declared, Declared::Coords | Declared::Free | Declared::Ball);
                for suffix in &["", "_dot", "_ddot"][..if moves { 3 } else { 1 }] {
                    self.poison(&suffixed(&declaration.name, suffix));
                }
            }
            self.report(outcome);
        }
    }

    pub(super) fn poison(&mut self, name: &Name) {
        self.scope.push(&name.text, Binding::Poisoned);
    }

    pub(super) fn length(&mut self, operand: &Operand) -> Outcome<usize> {
        let Ok(length) = usize::try_from(self.integer(operand)?) else {
            return fail(operand.span, "a length cannot be negative", "give a whole number of zero or more");
        };
        self.reserve(length, operand.span)?;
        Ok(length)
    }

    fn declaration(&mut self, declared: Declared, declaration: &Declaration, doc: &str) -> Outcome<()> {
        let Declaration { name, length, value, .. } = declaration;
        if let Some(unit) = declaration.unit.as_ref().filter(|_| matches!(declared, Declared::Free | Declared::Ball)) {
            return fail(unit.span, "a free body or a ball joint takes no unit", "it moves in m and turns in rad");
        }
        let (unit, spelling) = self.declared_unit(declaration)?.unzip();
        let measure = unit.map_or(Measure::Unknown, Measure::Stated);
        let length = match length {
            Some(length) if matches!(declared, Declared::Free | Declared::Ball) => {
                return fail(length.span, "a free body or a ball joint is no array", "give each its own name");
            }
            Some(length) => Some(self.evaluate(length).and_then(|length| self.length(&length))?),
            None => None,
        };
        if let Some(value) = value.as_ref().filter(|_| !matches!(declared, Declared::Params | Declared::Const)) {
            return fail(
                value.span,
                format!("`{}` takes no value here", name.text),
                "give it in a scenario, with `init` or `control`",
            );
        }
        if declared != Declared::Const {
            self.warn_of_imported_namesake(&name.text, name.span);
        }
        let group = Group {
            name: name.text.to_string(),
            length,
            unit: spelling.unwrap_or_default(),
            doc: doc.into(),
            span: name.span,
        };
        let value = match declared {
            Declared::Const => self.constant(name, length, value.as_ref(), measure)?,
            Declared::Params => {
                let defaults = value.as_ref().map(|value| self.defaults(name, length, value, measure)).transpose()?;
                Value::declared(length, self.add_params(group, defaults))
            }
            Declared::Inputs => Value::declared(length, self.add_inputs(group)),
            Declared::States => Value::declared(length, self.add_states(group)?),
            Declared::Coords => {
                let variables = self.add_coordinates(group)?;
                let measures = [measure, measure.per_second(), measure.per_second().per_second()];
                let values = [0, 1, 2]
                    .map(|order| self.measured(Value::declared(length, variables[order].clone()), |_| measures[order]));
                return self.declare_with_rates(name, values);
            }
            Declared::Free | Declared::Ball => {
                let (frame, [velocities, accelerations]) =
                    self.add_free_body(FrameId::WORLD, &name.text, declared == Declared::Ball, name.span)?;
                return self.declare_with_rates(
                    name,
                    [Value::Frame(frame), Value::vector(velocities), Value::vector(accelerations)],
                );
            }
        };
        let value = if unit.is_some() { self.measured(value, |_| measure) } else { value };
        self.scope.declare(name, Binding::Fixed(value))
    }

    /// Gives the params of a finished model their names again.
    pub(super) fn declare_params(&mut self) {
        let mut variables = self.model.graph.vars(Kind::Param, self.model.defaults.len()).into_iter();
        for group in &self.model.params {
            let value = Value::declared(group.length, variables.by_ref().take(group.size()).collect());
            self.scope.push(&group.name.as_str().into(), Binding::Fixed(value));
        }
    }

    fn declare_with_rates(&mut self, name: &Name, values: [Value; 3]) -> Outcome<()> {
        let mut named = ["", "_dot", "_ddot"].into_iter().zip(values);
        named.try_for_each(|(suffix, value)| self.scope.declare(&suffixed(name, suffix), Binding::Fixed(value)))
    }

    fn room_for_coordinates(&mut self, count: usize, span: Span) -> Outcome<()> {
        if self.coordinates_sealed.is_some() {
            let help = "declare all coordinates before `gradient`, `jacobian` and `hessian`";
            return fail(span, "this coordinate comes after a derivative by all coordinates", help);
        }
        self.within(self.model.chart.nv + count, limits::COORDINATES, "coordinates", span)
    }

    pub(super) fn add_coordinates(&mut self, group: Group) -> Outcome<[Vec<Expr>; 3]> {
        self.room_for_coordinates(group.size(), group.span)?;
        Ok(self.model.chart.add_coordinates(&mut self.model.graph, group))
    }

    /// A frame that floats in `parent`, or only turns in it, with its velocities and accelerations.
    pub(super) fn add_free_body(
        &mut self,
        parent: FrameId,
        name: &str,
        is_ball: bool,
        span: Span,
    ) -> Outcome<(FrameId, [Vec<Expr>; 2])> {
        self.room_for_coordinates(if is_ball { 3 } else { 6 }, span)?;
        let body = self.model.chart.add_free_body(&mut self.model.graph, name, is_ball, span);
        let rates = [Kind::Velocity, Kind::Acceleration]
            .map(|kind| body.place.velocities().map(|at| self.graph().var(kind, at)).collect());
        Ok((self.follow(parent, [Step::Move { pose: body.pose, twist: body.twist }]), rates))
    }

    pub(super) fn add_params(&mut self, group: Group, defaults: Option<Vec<f64>>) -> Vec<Expr> {
        let range = self.model.defaults.len()..self.model.defaults.len() + group.size();
        self.model.defaults.extend((0..group.size()).map(|at| defaults.as_ref().map(|defaults| defaults[at])));
        self.model.params.push(group);
        range.map(|index| self.graph().var(Kind::Param, index)).collect()
    }

    pub(super) fn add_states(&mut self, group: Group) -> Outcome<Vec<Expr>> {
        let range = self.rates.len()..self.rates.len() + group.size();
        self.within(range.end, limits::COORDINATES, "first-order states", group.span)?;
        self.rates.resize(range.end, None);
        self.model.states.push(group);
        Ok(range.map(|index| self.graph().var(Kind::State, index)).collect())
    }

    pub(super) fn add_inputs(&mut self, group: Group) -> Vec<Expr> {
        let first = Group::total(&self.model.inputs);
        let variables = (first..first + group.size()).map(|index| self.graph().var(Kind::Input, index)).collect();
        self.model.inputs.push(group);
        variables
    }

    fn defaults(
        &mut self,
        name: &Name,
        length: Option<usize>,
        value: &Expression,
        measure: Measure,
    ) -> Outcome<Vec<f64>> {
        self.origins.clear();
        let operand = self.evaluate(value)?;
        if let (None, Ok(vector)) = (length, operand.vector()) {
            let help = format!("give its length: `{}[{}] = …`", name.text, vector.len());
            return fail(name.span, format!("`{}` is a scalar, but its default is a vector", name.text), help);
        }
        let entries = operand.filling(length)?;
        operand.require(&format!("`{}`", name.text), |_| measure)?;
        let help = format!("write `let {} = …;` for a value that follows from params", name.text);
        self.settled(&entries, Deps::ALL, operand.span, "a default", &help)?;
        Ok(entries.iter().filter_map(|&e| self.model.graph.value(e)).collect())
    }

    fn constant(
        &mut self,
        name: &Name,
        length: Option<usize>,
        value: Option<&Expression>,
        measure: Measure,
    ) -> Outcome<Value> {
        let Some(value) = value else {
            return fail(
                name.span,
                format!("the constant `{}` has no value", name.text),
                "add `= value`, or declare it with `params`",
            );
        };
        let operand = self.evaluate(value)?;
        operand.require(&format!("`{}`", name.text), |_| measure)?;
        let value = if length.is_some() { Value::vector(operand.filling(length)?) } else { operand.value.clone() };
        // A name without a unit fits anything, unless its value has one.
        let stated = |at| Some(operand.value.measure(at)).filter(|own| matches!(own, Measure::Stated(_)));
        let value = self.measured(value, |at| stated(at).unwrap_or(Measure::Unknown));
        let entries = self.entries_of(&value);
        self.settled(
            &entries,
            Deps::ALL,
            operand.span,
            "a `const`",
            "write `let` for a value that is not known at build time",
        )?;
        Ok(value)
    }

    fn entries_of(&self, value: &Value) -> Vec<Expr> {
        match value {
            Value::Array(array) => array.entries.to_vec(),
            Value::List(items) => items.iter().flat_map(|item| self.entries_of(item)).collect(),
            Value::Condition(condition) => vec![*condition],
            Value::Frame(frame) => {
                let pose = self.model.frames.pose(*frame);
                [pose.rotation.as_flattened(), &pose.origin].concat()
            }
            Value::Robot(_) | Value::Data(_) | Value::Text(_) => Vec::new(),
        }
    }

    pub(super) fn binding(&mut self, name: &Name, mutable: bool, value: &Expression) -> Outcome<()> {
        let value = self.evaluate(value).inspect_err(|_| self.poison(name))?.value;
        self.label(name, &value);
        self.scope.declare(name, if mutable { Binding::Mutable(value) } else { Binding::Fixed(value) })
    }

    /// Remembers the user's name for a scalar or a short vector, for the generated code.
    fn label(&mut self, name: &Name, value: &Value) {
        let Value::Array(Array { layout, entries, .. }) = value else { return };
        let suffixes: &[&str] = match layout {
            Layout::Scalar => &[""],
            Layout::Vector if entries.len() <= 3 => &["_x", "_y", "_z"],
            _ => &[],
        };
        for (&entry, suffix) in entries.iter().zip(suffixes) {
            self.model.labels.entry(entry).or_insert_with(|| format!("{}{suffix}", name.text));
        }
    }

    pub(super) fn assignment(
        &mut self,
        name: &Name,
        index: Option<&Expression>,
        operator: Option<Operator>,
        value: &Expression,
    ) -> Outcome<()> {
        let text = &*name.text;
        let old = match self.scope.get(text) {
            Some(Binding::Mutable(old)) if self.scope.owns(text) => Operand { value: old.clone(), span: name.span },
            Some(Binding::Mutable(_)) => {
                return fail(
                    name.span,
                    format!("`{text}` belongs outside this block"),
                    "give the new value as the block's result",
                );
            }
            Some(Binding::Poisoned) => return Err(Fault(None)),
            Some(_) => {
                return fail(
                    name.span,
                    format!("`{text}` cannot change"),
                    "only a name from `let mut` can; a scenario has `init`, `set` and `control`",
                );
            }
            None => {
                self.poison(name);
                let help = if ["kinetic", "potential", "lagrangian", "dissipation"].contains(&text) {
                    format!("an energy has no `=`: write `{text} value;`")
                } else {
                    format!("write `let {text} = …;`")
                };
                return fail(name.span, format!("`{text}` is not declared"), help);
            }
        };
        let new =
            self.updated(&old, index, operator, value).inspect_err(|_| self.scope.rebind(text, Binding::Poisoned))?;
        self.scope.rebind(text, Binding::Mutable(new));
        Ok(())
    }

    fn updated(
        &mut self,
        old: &Operand,
        index: Option<&Expression>,
        operator: Option<Operator>,
        value: &Expression,
    ) -> Outcome<Value> {
        if let Some(index) = index {
            let mut entries = old.vector()?.to_vec();
            self.work(entries.len(), old.span)?;
            let at = self.position_in(entries.len(), index)?;
            let span = value.span;
            let entry = self.updated(&Operand { value: old.array()?.item(at), span }, None, operator, value)?;
            let measure = entry.measure(0);
            entries[at] = Operand { value: entry, span }.scalar()?;
            return Ok(
                self.measured(Value::vector(entries), |own| if own == at { measure } else { old.value.measure(own) })
            );
        }
        let new = self.evaluate(value)?;
        match operator {
            Some(operator) => self.operate(operator, new.span, old, &new),
            None => Ok(new.value),
        }
    }
}
