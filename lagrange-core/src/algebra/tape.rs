//! The values of some expressions at a point, each with an estimate of its rounding error.
//!
//! That tells a small value from terms that cancel, in any units. The errors add as independent ones do:
//! a strict bound would grow with each rotation of a chain, until everything looked like zero.

use super::curves::ARGUMENTS;
use super::{Expr, Graph, Map, Op, Symbol};

/// A function's slope is taken over this many errors of its argument, so that its own rounding does not show.
const SLOPE_SPAN: f64 = 1e3;
/// A value within this many errors of zero is zero.
pub const MARGIN: f64 = 32.0;

#[derive(Clone, Copy)]
pub struct Rounded {
    pub value: f64,
    pub error: f64,
}

impl Rounded {
    pub fn exact(value: f64) -> Self {
        Self { value, error: 0.0 }
    }

    pub fn is_zero(self) -> bool {
        self.value.abs() <= MARGIN * self.error
    }

    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let value = function(self.value);
        let change = (function(self.value + SLOPE_SPAN * self.error) - value) / SLOPE_SPAN;
        Self { value, error: if change.is_finite() { change.abs() } else { 0.0 } }
    }
}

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
            if e.is_negated() { Rounded { value: -own.value, ..own } } else { own }
        };
        for &node in &self.nodes {
            let operand = |slot: usize| read(&values, self.graph.operands(node)[slot]);
            let Rounded { value, error } = match self.graph.op(node) {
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
            values.push(Rounded { value, error: error.hypot(f64::EPSILON * value) });
        }
        self.roots.iter().map(|&root| read(&values, root)).collect()
    }
}

fn combine(op: Op, a: Rounded, b: Rounded) -> Rounded {
    match op {
        Op::Add => Rounded { value: a.value + b.value, error: a.error.hypot(b.error) },
        Op::Mul => {
            // The errors' own product is all that is left where both factors are rounding.
            let error = (a.error * b.value.hypot(b.error)).hypot(b.error * a.value);
            Rounded { value: a.value * b.value, error }
        }
        Op::Div => {
            let value = a.value / b.value;
            Rounded { value, error: a.error.hypot(value * b.error) / b.value.abs() }
        }
        Op::Binary(function) => {
            let by_first = a.map(|x| function.apply(x, b.value));
            let by_second = b.map(|x| function.apply(a.value, x));
            Rounded { value: by_first.value, error: by_first.error.hypot(by_second.error) }
        }
        _ => unreachable!("{op:?} does not have two operands"),
    }
}
