//! The values of some expressions at a point, each with an estimate of its rounding error.

use super::curves::ARGUMENTS;
use super::{Expr, Graph, Kind, Map, Op, Rounded, Sampler, Symbol, Unary};

/// The nodes under some roots, ready to be evaluated many times.
pub struct Tape<'a> {
    graph: &'a Graph,
    roots: &'a [Expr],
    nodes: Vec<Expr>,
    places: Map<Expr, usize>,
}

impl<'a> Tape<'a> {
    pub fn new(graph: &'a Graph, roots: &'a [Expr]) -> Self {
        let nodes = graph.reach(roots, |_| true);
        Self { graph, roots, places: nodes.iter().copied().zip(0..).collect(), nodes }
    }

    /// `adjust` may change the argument of each function, the condition of each branch and the piece of each
    /// curve. The results of routines count as NaN.
    pub fn run(&self, variable: impl Fn(Symbol) -> Rounded, adjust: impl Fn(Expr, f64) -> f64) -> Vec<Rounded> {
        let mut values = Vec::with_capacity(self.nodes.len());
        let read = |values: &[Rounded], e: Expr| {
            let own = values[self.places[&e.node()]];
            if e.is_negated() { -own } else { own }
        };
        for &node in &self.nodes {
            let operand = |slot: usize| read(&values, self.graph.operands(node)[slot]);
            let value = match self.graph.op(node) {
                Op::Const(bits) => Rounded::exact(f64::from_bits(bits)),
                Op::Var(symbol) => variable(symbol),
                Op::Unary(function) => operand(0).map(|x| function.apply(adjust(node, x))),
                Op::Select => operand(if adjust(node, operand(0).value) != 0.0 { 1 } else { 2 }),
                Op::Call(_) | Op::Pick(_) => Rounded::exact(f64::NAN),
                Op::Place(table) => operand(0).map(|x| self.graph.table(table).place(x)),
                Op::Curve { table, order } => {
                    let table = self.graph.table(table);
                    let piece = adjust(node, operand(1).value);
                    let coefficient =
                        |at| table.coefficients.get(at).copied().unwrap_or_else(|| operand(ARGUMENTS + at).value);
                    operand(0).map(|x| table.curve(order.into(), x, piece, coefficient))
                }
                op => combine(op, operand(0), operand(1)),
            };
            values.push(value.rounded());
        }
        self.roots.iter().map(|&root| read(&values, root)).collect()
    }

    /// Branches are taken at random, and functions that level off are kept from doing so. That shows the terms which
    /// act only where no sample is.
    pub fn run_roused(&self, variable: impl Fn(Symbol) -> Rounded, sampler: Sampler) -> Vec<Rounded> {
        let graph = self.graph;
        self.run(variable, |node, argument| match graph.op(node) {
            _ if !graph.varies(node) => argument,
            Op::Select => {
                f64::from(sampler.unit(Symbol { kind: Kind::Probe, index: graph.operands(node)[0].index() }) < 0.5)
            }
            Op::Unary(Unary::Exp | Unary::Tanh | Unary::Cosh | Unary::Sinh | Unary::Sign | Unary::Floor) => {
                2.0 * argument.sin()
            }
            Op::Curve { table, .. } => graph.table(table).liveliest as f64,
            Op::Unary(Unary::Abs) => argument * 1.5,
            _ => argument,
        })
    }
}

fn combine(op: Op, a: Rounded, b: Rounded) -> Rounded {
    match op {
        Op::Add => a + b,
        Op::Mul => a * b,
        Op::Div => a / b,
        Op::Binary(function) => {
            let by_first = a.map(|x| function.apply(x, b.value));
            let by_second = b.map(|x| function.apply(a.value, x));
            Rounded { value: by_first.value, error: by_first.error.hypot(by_second.error) }
        }
        _ => unreachable!("{op:?} does not have two operands"),
    }
}
