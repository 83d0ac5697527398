//! The statements that a plan has besides those of a scenario.

use super::value::{Layout, Operand};
use super::{Elaborator, Outcome, fail};
use crate::algebra::{Binary, Deps, Expr, Graph, Op, Unary};
use crate::limits;
use crate::model::{Derive, Plan, Requirement};
use crate::program::plan::{Comparison, Phase};
use crate::source::Span;
use crate::syntax::ast::{Expression, Form, Name, Operator, Statement};

/// The steps of a plan that states none.
const STEPS: usize = 50;
/// A comparison is searched this deep for `abs` and `max`, and one entry of it gives at most so many rows.
const DEEPEST_KINK: usize = 8;
const MOST_PIECES: usize = 64;

impl Elaborator<'_> {
    pub(super) fn plan(&mut self, name: &Name, body: &[Statement], doc: &str) -> Outcome<()> {
        let plan = Plan {
            steps: STEPS,
            costs: [Expr::ZERO; 2],
            comparisons: Vec::new(),
            requirements: Vec::new(),
            has_guess: false,
        };
        self.scenario(name, body, doc, Some(plan))
    }

    pub(super) fn is_in_plan(&self) -> bool {
        self.scenario.as_ref().is_some_and(|draft| draft.plan.is_some())
    }

    fn own_plan(&mut self) -> &mut Plan {
        self.scenario.as_mut().and_then(|draft| draft.plan.as_mut()).expect("the statement's place was checked")
    }

    pub(super) fn steps(&mut self, count: &Expression) -> Outcome<()> {
        let operand = self.evaluate(count)?;
        let Ok(steps @ 1..) = usize::try_from(self.integer(&operand)?) else {
            return fail(count.span, "a plan has at least one step", "give a positive number");
        };
        self.within(steps, limits::STEPS, "steps", count.span)?;
        self.own_plan().steps = steps;
        Ok(())
    }

    fn settled_in(&self, phase: Phase, entries: &[Expr], span: Span, what: &str) -> Outcome<()> {
        let forbidden = if phase == Phase::Final { Deps::INPUT | Deps::SOLVED } else { Deps::NONE };
        let place = format!("a {}{what}", if phase == Phase::Final { "final " } else { "" });
        self.settled(entries, forbidden, span, &place, "no input is held at the end; remove `final`")
    }

    pub(super) fn cost(&mut self, phase: Phase, cost: &Expression) -> Outcome<()> {
        // Its weights are written as bare numbers, whatever they weigh.
        let had_units = std::mem::replace(&mut self.has_units, false);
        let operand = self.evaluate(cost);
        self.has_units = had_units;
        let term = operand?.scalar()?;
        self.settled_in(phase, &[term], cost.span, "cost")?;
        let so_far = self.own_plan().costs[phase as usize];
        self.own_plan().costs[phase as usize] = self.graph().add(so_far, term);
        Ok(())
    }

    pub(super) fn require(&mut self, phase: Phase, comparison: &Expression) -> Outcome<()> {
        let span = comparison.span;
        let (left, operator, right) = sides(comparison)?;
        let (left, right) = (self.evaluate(left)?, self.evaluate(right)?);
        self.of_alike(left.value.clone(), "compare", span, [&left.value, &right.value])?;
        let number = self.own_plan().comparisons.len();
        let is_equality = operator == Operator::Equal;
        let mut values = Vec::new();
        for (left, right) in entry_pairs(&left, &right, span)? {
            let (low, high) = if operator == Operator::GreaterEq { (right, left) } else { (left, right) };
            let graph = self.graph();
            // A robot's file need not limit every joint.
            if [-low, high].iter().any(|&side| graph.value(side) == Some(f64::INFINITY)) && !is_equality {
                continue;
            }
            let excess = graph.sub(low, high);
            values.extend(if is_equality { vec![excess] } else { smooth_rows(graph, excess) });
        }
        self.settled_in(phase, &values, span, "`require`")?;
        let count = self.own_plan().requirements.len() + values.len();
        self.within(count, limits::REQUIREMENTS, "rows of a plan", span)?;

        let written = &self.context.sources.0[span.file].text[span.start..span.end];
        let text = Vec::from_iter(written.split_whitespace()).join(" ");
        let plan = self.own_plan();
        plan.comparisons.push(Comparison { text, span });
        plan.requirements.extend(values.into_iter().map(|value| Requirement { value, is_equality, phase, number }));
        Ok(())
    }

    /// Refuses plans of a model whose steps have no derivatives, or that cannot be driven.
    pub(super) fn finish_plans(&mut self) -> Outcome<()> {
        let Some(span) = self.drafts.iter().find(|draft| draft.plan.is_some()).map(|draft| draft.span) else {
            return Ok(());
        };
        let model = &mut self.model;
        if model.inputs.is_empty() {
            return fail(span, "a plan finds inputs, but the model has none", "declare them, as in `inputs push;`");
        }
        let help = "a plan needs smooth dynamics; keep away from it with a `require`, or give it a smooth force";
        if let Some(event) = model.events.first() {
            let kind = if event.reaction.is_some() { "contact" } else { "event" };
            return fail(span, format!("a model with the {kind} `{}` cannot have a plan", event.name), help);
        }
        if let Some(collision) = model.collisions.first() {
            let [a, b] = collision.solids.map(|solid| &model.reactions[model.solids[solid].reaction].name);
            return fail(span, format!("a model in which `{a}` and `{b}` collide cannot have a plan"), help);
        }
        if let Some(friction) = model.frictions.iter().find(|friction| !friction.is_in_smooth_part) {
            let help = "a plan needs smooth dynamics; write a force such as `-size * tanh(x_dot / 0.01)`";
            return fail(friction.span, "a model with this `friction` cannot have a plan", help);
        }
        model.derives.push((Derive::Linearize, span));
        Ok(())
    }
}

fn sides(comparison: &Expression) -> Outcome<(&Expression, Operator, &Expression)> {
    let help = "write `a <= b`, `a >= b` or `a == b`, with commas between several";
    match &comparison.form {
        Form::Chain(left, rest) => match &rest[..] {
            [(operator @ (Operator::LessEq | Operator::GreaterEq | Operator::Equal), _, right)] => {
                Ok((left, *operator, right))
            }
            [(Operator::Less | Operator::Greater, at, _)] => {
                fail(*at, "the best motion may lie on a bound, so that must be allowed", "write `<=` or `>=`")
            }
            _ => fail(comparison.span, "a plan cannot require this", help),
        },
        _ => fail(comparison.span, "this is no comparison", help),
    }
}

/// A single number stands for each entry of the other side.
fn entry_pairs(left: &Operand, right: &Operand, span: Span) -> Outcome<Vec<(Expr, Expr)>> {
    let (a, b) = (left.array()?, right.array()?);
    if !a.is_like(b) && a.layout != Layout::Scalar && b.layout != Layout::Scalar {
        let message = format!("cannot compare {} and {}", a.describe(), b.describe());
        return fail(span, message, "both must have the same shape, or one be a number");
    }
    let count = if a.layout == Layout::Scalar { b.entries.len() } else { a.entries.len() };
    Ok(a.entries.iter().copied().cycle().zip(b.entries.iter().copied().cycle()).take(count).collect())
}

/// Rows that are all at most zero just where `excess` is, with as few kinks as can be had.
fn smooth_rows(graph: &mut Graph, excess: Expr) -> Vec<Expr> {
    let mut rows = pieces(graph, excess, DEEPEST_KINK);
    // √e ≤ b as e ≤ b |b|, since a length has no slope at zero.
    for row in &mut rows {
        let Some((a, b)) = graph.pair(*row, Op::Add).map(|(a, b)| (a.signed_as(*row), b.signed_as(*row))) else {
            continue;
        };
        let is_root = |e: Expr| !e.is_negated() && graph.op(e) == Op::Unary(Unary::Sqrt) && graph.varies(e);
        if let Some((root, rest)) = [(a, b), (b, a)].into_iter().find(|&(root, _)| is_root(root)) {
            let size = graph.unary(Unary::Abs, rest);
            *row = graph.mul_add(rest, size, graph.operands(root)[0]);
        }
    }
    rows
}

/// Expressions of which `e` is the largest.
fn pieces(graph: &mut Graph, e: Expr, depth: usize) -> Vec<Expr> {
    let Some(depth) = depth.checked_sub(1).filter(|_| graph.varies(e)) else { return vec![e] };
    let found = match (graph.op(e), graph.operands(e).to_vec().as_slice()) {
        (Op::Unary(Unary::Abs), &[inner]) if !e.is_negated() => {
            [pieces(graph, inner, depth), pieces(graph, -inner, depth)].concat()
        }
        (Op::Add, &[a, b]) => {
            let [of_a, of_b] = [a, b].map(|term| pieces(graph, term.signed_as(e), depth));
            of_a.iter().flat_map(|&a| of_b.iter().map(move |&b| (a, b))).map(|(a, b)| graph.add(a, b)).collect()
        }
        (Op::Mul, &[a, b]) => match [(a, b), (b, a)].into_iter().find(|&(factor, _)| graph.value(factor).is_some()) {
            Some((factor, rest)) => {
                let inner = pieces(graph, rest.signed_as(e).signed_as(factor), depth);
                inner.into_iter().map(|piece| graph.mul(factor.node(), piece)).collect()
            }
            None => Vec::new(),
        },
        (Op::Select, &[condition, then, otherwise]) => {
            let (then, otherwise) = (then.signed_as(e), otherwise.signed_as(e));
            let tested = graph.pair(condition, Op::Binary(Binary::Less));
            if tested == Some((otherwise, then)) || tested == Some((-then, -otherwise)) {
                [pieces(graph, then, depth), pieces(graph, otherwise, depth)].concat()
            } else {
                Vec::new()
            }
        }
        _ => Vec::new(),
    };
    if (2..=MOST_PIECES).contains(&found.len()) { found } else { vec![e] }
}
