//! A scenario while its statements are read.

use crate::algebra::{Expr, Graph, Kind, Map, Symbol};
use crate::model::{Chart, Given, Group, Model, Plan, Scenario};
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
    pub plan: Option<Plan>,
}

impl Draft {
    /// A variable of the state at the start, as far as that is given.
    pub fn start(&self, graph: &mut Graph, chart: &Chart, symbol: Symbol) -> Expr {
        self.values.get(&symbol).copied().unwrap_or_else(|| graph.constant(chart.neutral(symbol)))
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
        let mut givens = Vec::from_iter(state.iter().map(given));
        for (number, body) in model.chart.free.iter().enumerate() {
            givens[body.place.quaternion()].fill(given(&Symbol { kind: Kind::Attitude, index: 9 * number }));
        }
        let Model { graph, chart, .. } = model;
        let mut start = chart.positions(graph, |graph, symbol| self.start(graph, chart, symbol));
        start.extend(state[chart.nq..].iter().map(|&symbol| self.start(graph, chart, symbol)));
        let inputs = Group::total(&model.inputs);
        Scenario {
            params: self.params(&mut model.graph, model.defaults.len()),
            start,
            given: givens,
            controls: symbols(Kind::Input, inputs)
                .map(|input| self.values.get(&input).copied().unwrap_or(Expr::ZERO))
                .collect(),
            periods: (0..inputs).map(|input| self.periods.get(&input).copied().unwrap_or(Expr::ZERO)).collect(),
            duration: self.timing[Timing::Duration as usize].unwrap_or(model.graph.constant(DURATION)),
            step: self.timing[Timing::Step as usize].unwrap_or(Expr::ZERO),
            tolerance: self.timing[Timing::Tolerance as usize].unwrap_or(Expr::ZERO),
            method: self.method,
            plan: self.plan.map(|plan| Plan { has_guess: !self.periods.is_empty(), ..plan }),
            name: self.name,
            doc: self.doc,
            span: self.span,
        }
    }
}
