//! Runs statements, and holds those that state energies, forces, constraints and outputs.

use super::scope::Binding;
use super::units::{Measure, Unit};
use super::value::Value;
use super::{Elaborator, Fault, Outcome, fail};
use crate::algebra::{Deps, Expr, Kind, Op};
use crate::model::{Derive, Load, Output};
use crate::source::{Span, did_you_mean};
use crate::syntax::ast::{Action, Energy, Expression, Name, Setting, Statement, Timing};

const ONLY_IN_OUTPUTS: &str =
    "only an output or an event may use accelerations and multipliers; `der` of a velocity is an acceleration";

/// What a user calls each kind of variable.
const KINDS: [(Deps, &str); 9] = [
    (Deps::REACTION, "the force of a contact"),
    (Deps::ACCELERATION, "an acceleration"),
    (Deps::MULTIPLIER, "a multiplier"),
    (Deps::INPUT, "an input"),
    (Deps::STATE, "a first-order state"),
    (Deps::VELOCITY, "a velocity"),
    (Deps::POSITION, "a coordinate"),
    (Deps::TIME, "the time"),
    (Deps::PARAM, "a param"),
];

impl Elaborator<'_> {
    /// Runs every statement, and reports each one's fault.
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            if self.spent.exhausted {
                return;
            }
            self.origins.clear();
            let outcome = self.statement(statement);
            self.place_branches(statement.span);
            self.report(outcome);
        }
    }

    pub(super) fn statement(&mut self, statement: &Statement) -> Outcome<()> {
        let Statement { action, doc, span } = statement;
        self.check_place(action, *span)?;
        self.work(1, *span)?;
        let has_item = matches!(
            action,
            Action::Model(_) | Action::Declare(..) | Action::Output(..) | Action::Scenario(..) | Action::Plan(..)
        );
        if !doc.is_empty() && !has_item && !self.model.remarks.contains(doc) {
            self.model.remarks.push(doc.clone());
        }
        match action {
            Action::Model(name) => self.name(name, doc),
            Action::Declare(declared, declarations) => {
                self.declarations(*declared, declarations, doc);
                Ok(())
            }
            Action::Let { name, mutable, value } => self.binding(name, *mutable, value),
            Action::Assign { name, index, operator, value } => self.assignment(name, index.as_ref(), *operator, value),
            Action::Function(function) => self.scope.declare(&function.name, Binding::Function(function.clone())),
            Action::Energy(kind, energy) => self.energy(*kind, energy),
            Action::Force(setting) => self.generalized_force(setting),
            Action::ForceAt { force, point } => self.force_at(force, point),
            Action::Torque { moment, frame } => self.torque(moment, frame),
            Action::Wrench { wrench, frame } => self.wrench(wrench, frame),
            Action::Rate(setting) => self.rate(setting),
            Action::Constraint { name, left, right } => self
                .constraint(name.as_ref(), left, right)
                .inspect_err(|_| name.iter().for_each(|name| self.poison(name))),
            Action::Output(name, value) => self.output(name, value, doc),
            Action::Derive(words) => words.iter().try_for_each(|word| self.derive(word)),
            Action::For(head, body) => self.repeat(head, |this| this.nested(body)),
            Action::If(condition, then, otherwise) => self.choice(condition, then, otherwise),
            Action::Body(at, properties) => self.body(at, properties, *span),
            Action::Gravity(gravity) => self.gravity(gravity, *span),
            Action::Import(import) => self.import(import).inspect_err(|_| self.poison(&import.name)),
            Action::Data { name, path } => self.data(name, path).inspect_err(|_| self.poison(name)),
            Action::Draw { shape, at, options } => self.draw(shape, at.as_ref(), options),
            Action::Event(event) => self.event(event),
            Action::Friction { on, size, options } => self.friction(on, size, options),
            Action::Contact { name, gap, options } => self
                .contact(name.as_ref(), gap, options)
                .inspect_err(|_| name.iter().for_each(|name| self.poison_reaction(name))),
            Action::Solid(solid) => self.solid(solid).inspect_err(|_| self.poison_reaction(&solid.name)),
            Action::Collide(arguments) => self.collide(arguments, *span),
            Action::Scenario(name, body) => self.scenario(name, body, doc, None),
            Action::Settings(what, settings) => settings.iter().try_for_each(|setting| self.setting(*what, setting)),
            Action::Timing(what, value) => self.timing(*what, value),
            Action::Method(name) => self.integration_method(name),
            Action::Plan(name, body) => self.plan(name, body, doc),
            Action::Steps(count) => self.steps(count),
            Action::Cost(phase, cost) => self.cost(*phase, cost),
            Action::Require(phase, comparisons) => comparisons.iter().try_for_each(|own| self.require(*phase, own)),
        }
    }

    fn check_place(&self, action: &Action, span: Span) -> Outcome<()> {
        let anywhere = matches!(action, Action::Let { .. } | Action::Assign { .. } | Action::For(..) | Action::If(..));
        let of_a_run = matches!(action, Action::Settings(..) | Action::Timing(..) | Action::Method(_));
        let of_a_plan = matches!(action, Action::Steps(_) | Action::Cost(..) | Action::Require(..));
        let sets_the_method = matches!(action, Action::Method(_) | Action::Timing(Timing::Step, _));
        match (self.scope.in_block(), self.scenario.is_some()) {
            _ if anywhere => Ok(()),
            (true, _) => fail(
                span,
                "this statement cannot stand inside an expression",
                "a block holds `let`, assignments and `for`",
            ),
            _ if of_a_plan && self.is_in_plan() => Ok(()),
            _ if of_a_plan => fail(span, "this statement belongs in a plan", "put it in `plan name { … }`"),
            _ if sets_the_method && self.is_in_plan() => {
                fail(span, "a plan takes equal steps of RK4", "give their number, as in `steps 50;`")
            }
            (_, true) if !of_a_run => {
                let place = if self.is_in_plan() { "plan" } else { "scenario" };
                fail(span, format!("this statement cannot stand in a {place}"), "move it out of the braces")
            }
            (_, false) if of_a_run => {
                fail(span, "this statement belongs in a scenario", "put it in `scenario name { … }`")
            }
            _ => Ok(()),
        }
    }

    fn nested(&mut self, body: &[Statement]) -> Outcome<()> {
        if self.scope.in_block() {
            return body.iter().try_for_each(|statement| self.statement(statement));
        }
        self.statements(body);
        if self.spent.exhausted { Err(Fault(None)) } else { Ok(()) }
    }

    fn choice(&mut self, condition: &Expression, then: &[Statement], otherwise: &[Statement]) -> Outcome<()> {
        let body = match self.evaluate(condition)?.condition()? {
            Expr::ONE => then,
            Expr::ZERO => otherwise,
            _ => {
                let help = "put the test in the value: `potential if x < 0 { … } else { 0 };`";
                return fail(condition.span, "a test around statements must be known at build time", help);
            }
        };
        let mark = self.scope.mark();
        let outcome = self.nested(body);
        self.scope.leave(mark);
        outcome
    }

    /// Refuses `entries` if they hold one of `forbidden`, and points at the word that brought it in.
    pub(super) fn forbid(&self, entries: &[Expr], forbidden: Deps, span: Span, place: &str, help: &str) -> Outcome<()> {
        let held = self.deps_of(entries);
        let Some((kind, name)) = KINDS.into_iter().find(|kind| forbidden.meets(kind.0) && held.meets(kind.0)) else {
            return Ok(());
        };
        let inside = |origin: &&(Deps, Span)| origin.0.meets(kind) && (span.start..span.end).contains(&origin.1.start);
        fail(
            self.origins.iter().find(inside).map_or(span, |origin| origin.1),
            format!("{place} cannot depend on {name}"),
            help,
        )
    }

    /// [`forbid`](Self::forbid) for a value that enters the model, which must be a number too.
    pub(super) fn settled(
        &self,
        entries: &[Expr],
        forbidden: Deps,
        span: Span,
        place: &str,
        help: &str,
    ) -> Outcome<()> {
        self.forbid(entries, Deps::REACTION, span, place, "only an output or a drawing may use it")?;
        self.forbid(entries, forbidden, span, place, help)?;
        self.require_finite(entries, span)
    }

    fn require_finite(&self, entries: &[Expr], span: Span) -> Outcome<()> {
        let graph = &self.model.graph;
        // A branch may be undefined where it is not taken. Older nodes were checked with their statement.
        let nodes = graph.reach(entries, |e| graph.op(e) != Op::Select && !self.finite.borrow().contains(&e));
        if nodes.iter().any(|&e| graph.value(e).is_some_and(|value| !value.is_finite())) {
            return fail(
                span,
                "this is not a finite number",
                "look for a division by zero, or a root or logarithm of a negative number",
            );
        }
        self.finite.borrow_mut().extend(nodes);
        Ok(())
    }

    fn name(&mut self, name: &Name, doc: &str) -> Outcome<()> {
        if std::mem::replace(&mut self.name_set, true) {
            return fail(name.span, "the model is named twice", "a file or a macro holds one model");
        }
        (self.model.name, self.model.doc, self.model.span) = (name.text.to_string(), doc.into(), name.span);
        Ok(())
    }

    fn energy(&mut self, kind: Energy, energy: &Expression) -> Outcome<()> {
        let operand = self.evaluate(energy)?;
        let e = operand.scalar()?;
        let span = operand.span;
        if kind == Energy::Dissipation {
            operand.require_unit("a dissipation function", Unit::WATT)?;
            return self.add_loads(&[e], &[-Expr::ONE], span);
        }
        operand.require_unit("an energy", Unit::JOULE)?;
        self.settled(&[e], Deps::SOLVED, span, "an energy", ONLY_IN_OUTPUTS)?;
        let graph = &mut self.model.graph;
        if graph.holds(e, Deps::INPUT | Deps::STATE) {
            let velocities = graph.vars(Kind::Velocity, self.model.chart.nv);
            let momenta = graph.gradient(e, &velocities);
            let help = "the equations would need its rate; make it a coordinate, or apply it as a `force`";
            self.forbid(&momenta, Deps::INPUT | Deps::STATE, span, "the momentum ∂L/∂q̇", help)?;
        }
        self.add_energy(kind, e);
        Ok(())
    }

    pub(super) fn add_energy(&mut self, kind: Energy, energy: Expr) {
        self.model.energies.push((kind, energy));
        let term = energy.negate_if(kind == Energy::Potential);
        self.model.lagrangian = Some(self.model.graph.add(self.model.lagrangian.unwrap_or(Expr::ZERO), term));
    }

    pub(super) fn add_loads(&mut self, velocities: &[Expr], forces: &[Expr], span: Span) -> Outcome<()> {
        self.settled(&[velocities, forces].concat(), Deps::SOLVED, span, "a force", ONLY_IN_OUTPUTS)?;
        self.needs_dynamics.get_or_insert(span);
        self.model.loads.extend(velocities.iter().zip(forces).map(|(&velocity, &force)| Load { velocity, force }));
        Ok(())
    }

    /// The variables that a statement gives values to, with the values. `measure` gives a value's from its variable's.
    pub(super) fn assignments(
        &mut self,
        setting: &Setting,
        kinds: Deps,
        measure: fn(Measure) -> Measure,
        wanted: &str,
        help: &str,
    ) -> Outcome<Vec<(Expr, Expr)>> {
        let target = self.evaluate(&setting.target)?;
        let value = self.evaluate(&setting.value)?;
        let is_variable = |&e: &Expr| self.model.graph.symbol(e).is_some() && self.model.graph.holds(e, kinds);
        let Some(variables) = target.array().ok().filter(|array| array.entries.iter().all(is_variable)) else {
            return fail(target.span, format!("this is not {wanted}"), help);
        };
        let values = match value.array()? {
            values if values.is_like(variables) => values.entries.to_vec(),
            values if values.entries.len() == 1 => vec![value.scalar()?; variables.entries.len()],
            _ => return value.mismatch(&variables.describe()),
        };
        value.require("the variable that takes it", |at| measure(variables.measure(at)))?;
        Ok(variables.entries.iter().copied().zip(values).collect())
    }

    fn generalized_force(&mut self, setting: &Setting) -> Outcome<()> {
        let help = "write `force x = value;` for a coordinate `x`, or `force vector at point;`";
        let (positions, forces): (Vec<_>, Vec<_>) = self
            .assignments(setting, Deps::POSITION, |own| Measure::Implied(Unit::JOULE) / own, "a coordinate", help)?
            .into_iter()
            .unzip();
        let velocities = self.model.chart.der(&mut self.model.graph, &positions);
        self.add_loads(&velocities, &forces, setting.value.span)
    }

    fn force_at(&mut self, force: &Expression, point: &Expression) -> Outcome<()> {
        let force = self.evaluate(force)?;
        let point = self.evaluate(point)?;
        let position = point.flat()?;
        let forbidden = Deps::VELOCITY | Deps::SOLVED;
        self.forbid(position, forbidden, point.span, "the point of a force", "give its position")?;
        if !force.array()?.is_like(point.array()?) {
            return force.mismatch(&point.value.describe());
        }
        force.require_force_on(&point)?;
        let velocity = self.model.chart.der(&mut self.model.graph, position);
        self.add_loads(&velocity, force.flat()?, force.span)
    }

    fn rate(&mut self, setting: &Setting) -> Outcome<()> {
        self.refuse_period(setting)?;
        for (state, rate) in self.assignments(
            setting,
            Deps::STATE,
            Measure::per_second,
            "a first-order state",
            "declare it with `states`",
        )? {
            self.settled(&[rate], Deps::SOLVED, setting.value.span, "a rate", ONLY_IN_OUTPUTS)?;
            let index = self.model.graph.symbol(state).expect("it is a variable").index;
            if self.rates[index].replace(rate).is_some() {
                let message = format!("`{}` has two rates", self.model.names(Kind::State)[index]);
                return fail(setting.target.span, message, "add the terms in one `rate` statement");
            }
        }
        Ok(())
    }

    pub(super) fn finish_rates(&mut self) -> Outcome<()> {
        let states =
            self.model.states.iter().flat_map(|group| group.names().into_iter().map(|name| (name, group.span)));
        for ((name, span), rate) in states.zip(&self.rates) {
            let Some(rate) = rate else {
                return fail(span, format!("`{name}` has no rate"), format!("add `rate {name} = …;`"));
            };
            self.model.rates.push(*rate);
        }
        Ok(())
    }

    fn output(&mut self, name: &Name, value: &Expression, doc: &str) -> Outcome<()> {
        let mut operand = self.evaluate(value)?;
        if let Value::Frame(_) = operand.value {
            operand.value = self.pose_matrix(&operand)?;
        }
        let array = operand.array()?;
        self.require_finite(&array.entries, operand.span)?;
        if self.deps_of(&array.entries).meets(Deps::SOLVED | Deps::REACTION) {
            self.needs_dynamics.get_or_insert(operand.span);
        }
        if ["W", "RHS"].contains(&&*name.text) {
            return fail(
                name.span,
                format!("`get_{}` is generated for every model", name.text),
                "choose another name for this output",
            );
        }
        if self.model.outputs.iter().any(|output| *output.name == *name.text) {
            return fail(
                name.span,
                format!("there are two outputs named `{}`", name.text),
                "choose another name; a loop can build one vector with `[e for i in 0..N]`",
            );
        }
        let entries = array.transposed().entries.to_vec();
        self.model.outputs.push(Output {
            name: name.text.to_string(),
            doc: doc.into(),
            unit: operand.value.unit_label(),
            shape: array.shape(),
            entries,
        });
        Ok(())
    }

    fn derive(&mut self, word: &Name) -> Outcome<()> {
        let Some(derive) = Derive::from_word(&word.text) else {
            let words = Derive::WORDS.map(|row| row.0);
            let help = did_you_mean(&word.text, words).unwrap_or(format!("the words are {}", words.join(", ")));
            return fail(word.span, format!("`{}` cannot be derived", word.text), help);
        };
        self.model.derives.push((derive, word.span));
        Ok(())
    }
}
