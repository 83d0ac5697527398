//! A scenario while its statements are read.

use std::array::from_fn;

use crate::algebra::space::{IDENTITY, Mat3};
use crate::algebra::{Binary, Expr, Graph, Kind, Map, Symbol, Unary};
use crate::model::{Given, Group, Model, Scenario};
use crate::source::Span;
use crate::syntax::ast::Timing;

/// The seconds of a scenario that states no duration.
const DURATION: f64 = 10.0;

/// What a scenario has said so far.
#[derive(Default)]
pub struct Draft {
    pub span: Span,
    pub name: String,
    pub doc: String,
    /// Of params, of the start, and of inputs.
    pub values: Map<Symbol, Expr>,
    pub given: Map<Symbol, Given>,
    pub periods: Map<usize, Expr>,
    pub timing: [Option<Expr>; 3],
    pub method: Option<&'static str>,
}

impl Draft {
    /// A variable of the state at the start, as far as that is given.
    pub fn start(&self, symbol: Symbol) -> Expr {
        let neutral =
            if symbol.kind == Kind::Attitude { IDENTITY.as_flattened()[symbol.index % 9] } else { Expr::ZERO };
        self.values.get(&symbol).copied().unwrap_or(neutral)
    }

    pub fn params(&self, graph: &mut Graph, count: usize) -> Vec<Expr> {
        let param = |index| {
            self.values
                .get(&Symbol { kind: Kind::Param, index })
                .copied()
                .unwrap_or_else(|| graph.var(Kind::Param, index))
        };
        (0..count).map(param).collect()
    }

    pub fn finish(self, model: &mut Model) -> Scenario {
        let symbols = |kind, count| (0..count).map(move |index| Symbol { kind, index });
        let state =
            [(Kind::Position, model.chart.nq), (Kind::Velocity, model.chart.nv), (Kind::State, model.rates.len())];
        let state: Vec<Symbol> = state.into_iter().flat_map(|(kind, count)| symbols(kind, count)).collect();
        let given = |symbol: &Symbol| self.given.get(symbol).copied().unwrap_or(Given::Neutral);
        let (mut start, mut givens): (Vec<_>, Vec<_>) =
            state.iter().map(|symbol| (self.start(*symbol), given(symbol))).unzip();
        for (number, body) in model.chart.free.iter().enumerate() {
            let attitude = |i, j| Symbol { kind: Kind::Attitude, index: 9 * number + 3 * i + j };
            let quaternion = quaternion(&mut model.graph, from_fn(|i| from_fn(|j| self.start(attitude(i, j)))));
            start[body.position + 3..][..4].copy_from_slice(&quaternion);
            givens[body.position + 3..][..4].fill(given(&attitude(0, 0)));
        }
        let inputs = Group::total(&model.inputs);
        Scenario {
            params: self.params(&mut model.graph, model.defaults.len()),
            start,
            given: givens,
            controls: symbols(Kind::Input, inputs).map(|input| self.start(input)).collect(),
            periods: (0..inputs).map(|input| self.periods.get(&input).copied().unwrap_or(Expr::ZERO)).collect(),
            duration: self.timing[Timing::Duration as usize].unwrap_or(model.graph.constant(DURATION)),
            step: self.timing[Timing::Step as usize].unwrap_or(Expr::ZERO),
            tolerance: self.timing[Timing::Tolerance as usize].unwrap_or(Expr::ZERO),
            method: self.method,
            name: self.name,
            doc: self.doc,
            span: self.span,
        }
    }
}

/// The unit quaternion (x, y, z, w) of a rotation: the largest column of 4 q qᵀ, normalised.
fn quaternion(graph: &mut Graph, r: Mat3) -> [Expr; 4] {
    let outer: [[Expr; 4]; 4] = from_fn(|i| {
        from_fn(|j| match (i.min(j), i.max(j)) {
            (i, j) if i == j => graph.sum((0..3).map(|k| r[k][k].negate_if(i != 3 && i != k)).chain([Expr::ONE])),
            (i, 3) => graph.sub(r[(i + 2) % 3][(i + 1) % 3], r[(i + 1) % 3][(i + 2) % 3]),
            (i, j) => graph.add(r[i][j], r[j][i]),
        })
    });
    let mut best = outer[3];
    let mut largest = outer[3][3];
    for (i, column) in outer.into_iter().enumerate().take(3) {
        let better = graph.binary(Binary::Less, largest, column[i]);
        best = from_fn(|k| graph.select(better, column[k], best[k]));
        largest = graph.max(largest, column[i]);
    }
    let square = graph.dot(&best, &best);
    let length = graph.unary(Unary::Sqrt, square);
    best.map(|e| graph.div(e, length))
}
