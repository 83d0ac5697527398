//! A syntax tree in, a [`Model`] out: names are resolved, loops unrolled, functions expanded and
//! shapes checked.

mod arithmetic;
mod bodies;
mod builtins;
mod calculus;
mod constraints;
mod contacts;
mod declarations;
mod draft;
mod drawing;
mod events;
mod expression;
mod fault;
mod frames;
mod import;
mod integral;
mod locals;
mod matrices;
mod names;
mod plan;
mod reactions;
mod scenario;
mod scope;
mod solids;
mod statements;
mod tables;
mod units;
mod value;

use std::cell::RefCell;

use self::draft::Draft;
use self::fault::{Fault, Outcome, fail};
use crate::algebra::space::Vec3;
use crate::algebra::{Deps, Expr, Graph, Map, Set};
use crate::limits;
use crate::model::{Chart, Frames, Model};
use crate::robot::Open;
use crate::source::{Diagnostic, Sources, Span};
use crate::syntax::ast::{Expression, Statement};

/// What elaboration needs from the front end, which alone touches files.
pub struct Context<'a> {
    pub sources: &'a mut Sources,
    pub diagnostics: &'a mut Vec<Diagnostic>,
    /// The name of a model that states none.
    pub default_name: Option<String>,
    pub open: Open<'a>,
}

/// How much of each limited resource is spent.
#[derive(Default)]
struct Spent {
    depth: usize,
    passes: usize,
    calls: usize,
    work: usize,
    exhausted: bool,
}

struct Elaborator<'a> {
    context: Context<'a>,
    model: Model,
    scope: scope::Scope,
    spent: Spent,
    has_units: bool,
    locals: Vec<locals::Local>,
    tables: tables::Tables,
    /// Where each kind of variable first came into the current statement.
    origins: Vec<(Deps, Span)>,
    /// The size of the graph when its branches were last given their places.
    placed: usize,
    /// Nodes that are known to hold no infinite or undefined constant.
    finite: RefCell<Set<Expr>>,
    /// The first use of all coordinates, after which no more may be declared; likewise for bodies.
    coordinates_sealed: Option<Span>,
    bodies_sealed: Option<Span>,
    gravity_set: Option<Span>,
    name_set: bool,
    rates: Vec<Option<Expr>>,
    /// The first statement that has no meaning without dynamics.
    needs_dynamics: Option<Span>,
    robots: Vec<value::Imported>,
    namesakes: Map<std::rc::Rc<str>, reactions::Namesakes>,
    /// Where each pair of solids stands among the collisions.
    collision_places: Map<[usize; 2], usize>,
    scenario: Option<Draft>,
    /// Scenarios are finished last, when the size of the state is known.
    drafts: Vec<Draft>,
    /// The starts that robots' files give. They come after the model's own.
    keys: Vec<Draft>,
    /// Masses whose weight such a file takes off, each with its centre.
    floats: Vec<(f64, Vec3)>,
}

/// The model, if it has no error. Errors and warnings go to the context.
pub fn elaborate(statements: &[Statement], start: Span, context: Context) -> Option<Model> {
    let mut elaborator = Elaborator::new(empty_model(start), context);
    elaborator.has_units = units::are_stated(statements);
    elaborator.statements(statements);
    if !elaborator.has_errors() {
        let outcome = elaborator.finish();
        elaborator.report(outcome);
    }
    (!elaborator.has_errors()).then_some(elaborator.model)
}

/// The entries of some expressions that stand outside a model's text. They may hold its params, if there is a model.
pub fn values(
    expressions: &[Expression],
    model: Option<&mut Model>,
    context: Context,
) -> Result<Vec<Scalar>, Diagnostic> {
    let mut elaborator =
        Elaborator::new(model.as_deref().cloned().unwrap_or_else(|| empty_model(Span::default())), context);
    elaborator.declare_params();
    let mut entries = Vec::new();
    for expression in expressions {
        let outcome = elaborator.evaluate(expression).and_then(|operand| {
            let own = operand.flat()?;
            elaborator.settled(own, Deps::VARYING, operand.span, "a flag", "give a number, such as `pi/2`")?;
            entries.extend(own.iter().map(|&e| Scalar { e, number: elaborator.model.graph.value(e) }));
            Ok(())
        });
        outcome.map_err(|Fault(error)| *error.expect("nothing has failed before"))?;
    }
    model.into_iter().for_each(|model| model.graph = elaborator.model.graph.clone());
    Ok(entries)
}

pub struct Scalar {
    pub e: Expr,
    /// If it holds no param.
    pub number: Option<f64>,
}

fn empty_model(span: Span) -> Model {
    let mut graph = Graph::default();
    Model {
        name: String::new(),
        doc: String::new(),
        span,
        gravity: graph.constant3([0.0, 0.0, -9.81]),
        step: None,
        graph,
        chart: Chart::default(),
        frames: Frames::default(),
        params: Vec::new(),
        defaults: Vec::new(),
        inputs: Vec::new(),
        states: Vec::new(),
        rates: Vec::new(),
        lagrangian: None,
        energies: Vec::new(),
        loads: Vec::new(),
        bodies: Vec::new(),
        links: Vec::new(),
        limits: Map::default(),
        file_params: Vec::new(),
        constraints: Vec::new(),
        outputs: Vec::new(),
        events: Vec::new(),
        frictions: Vec::new(),
        solids: Vec::new(),
        collisions: Vec::new(),
        reactions: Vec::new(),
        scenarios: Vec::new(),
        drawings: Vec::new(),
        derives: Vec::new(),
        remarks: Vec::new(),
        labels: Map::default(),
        branch_spans: Map::default(),
    }
}

impl<'a> Elaborator<'a> {
    fn new(model: Model, context: Context<'a>) -> Self {
        Self {
            model,
            context,
            scope: scope::Scope::default(),
            spent: Spent::default(),
            has_units: false,
            locals: Vec::new(),
            tables: tables::Tables::default(),
            origins: Vec::new(),
            placed: 0,
            finite: RefCell::default(),
            coordinates_sealed: None,
            bodies_sealed: None,
            gravity_set: None,
            name_set: false,
            rates: Vec::new(),
            needs_dynamics: None,
            robots: Vec::new(),
            namesakes: Map::default(),
            collision_places: Map::default(),
            scenario: None,
            drafts: Vec::new(),
            keys: Vec::new(),
            floats: Vec::new(),
        }
    }

    fn graph(&mut self) -> &mut Graph {
        &mut self.model.graph
    }

    fn has_errors(&self) -> bool {
        self.context.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Records a fault, once for each place however often a loop comes by.
    fn report(&mut self, outcome: Outcome<()>) {
        let diagnostics = &mut *self.context.diagnostics;
        if let Err(Fault(Some(error))) = outcome
            && !diagnostics
                .iter()
                .any(|known| known.is_error() && (known.span == error.span || known.message == error.message))
        {
            diagnostics.push(*error);
            self.spent.exhausted |= diagnostics.iter().filter(|known| known.is_error()).count() >= limits::MESSAGES;
        }
    }

    /// Records a warning, once however often a loop or a function comes by.
    fn warn(&mut self, warning: Diagnostic) {
        if self.context.diagnostics.iter().all(|known| (known.span, known.severity) != (warning.span, warning.severity))
        {
            self.context.diagnostics.push(warning);
        }
    }

    /// Notes `span` as the place of the branches that are new.
    fn place_branches(&mut self, span: Span) {
        let graph = &self.model.graph;
        for node in graph.since(std::mem::replace(&mut self.placed, graph.size())) {
            if graph.op(node).branches() {
                self.model.branch_spans.insert(node, span);
            }
        }
    }

    /// Refuses the whole model if `spent` is past its limit.
    fn within(&mut self, spent: usize, limit: usize, what: &str, span: Span) -> Outcome<()> {
        if spent <= limit {
            return Ok(());
        }
        self.spent.exhausted = true;
        fail(span, format!("this takes the model past its limit of {limit} {what}"), "make the model smaller")
    }

    /// Accounts for scalar operations before they are done.
    fn work(&mut self, operations: usize, span: Span) -> Outcome<()> {
        self.spent.work = self.spent.work.saturating_add(operations);
        self.within(self.spent.work, limits::WORK, "operations", span)?;
        self.within(self.model.graph.size(), limits::NODES, "distinct expressions", span)
    }

    fn finish(&mut self) -> Outcome<()> {
        let span = self.model.span;
        if self.model.chart.nv == 0 {
            let help = match self.context.sources.0.len() > 1 {
                true => "no joint of the robot moves; `floating` makes it a free body",
                false => "declare them first, as in `coords x, theta;`",
            };
            return fail(span, "the model has no coordinates", help);
        }
        if !self.name_set {
            let Some(name) = self.context.default_name.take() else {
                return fail(span, "the model has no name", "start with `model Name;`");
            };
            self.model.name = name;
        }
        if !self.model.has_dynamics() {
            let help = "add a `kinetic` or `lagrangian` statement, or a body";
            if let Some(span) = self.needs_dynamics.or(self.drafts.first().map(|draft| draft.span)) {
                return fail(span, "this needs dynamics, but the model has no energy", help);
            }
            if self.model.outputs.is_empty() {
                return fail(span, "the model has no energy and no output", help);
            }
        }
        self.warn_of_idle_gravity();
        self.finish_rates()?;
        self.finish_floats();
        for key in std::mem::take(&mut self.keys) {
            if self.drafts.iter().all(|draft| draft.name != key.name) {
                self.drafts.push(key);
            }
        }
        self.drafts.sort_by_key(|draft| draft.plan.is_some());
        self.finish_plans()?;
        for draft in std::mem::take(&mut self.drafts) {
            let scenario = draft.finish(&mut self.model);
            self.model.scenarios.push(scenario);
        }
        Ok(())
    }
}
