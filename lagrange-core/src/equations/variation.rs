//! The model of a motion together with a small change δ of its state, which follows δ̇ = J δ with the exact Jacobian.
//!
//! δ keeps its length, and one more state sums the logarithm of what it would have grown by. So nothing overflows, and a
//! run's own control of errors covers δ too.

use super::Equations;
use super::derivatives::STATE_AND_INPUT;
use crate::algebra::{Deps, Expr, Kind, Op, Unary};
use crate::model::{Given, Group, Model};
use crate::show::extreme;
use crate::source::{Diagnostic, Span};

impl Equations {
    /// Why a small change of state has no rate.
    pub fn refusal_to_vary(&self, scenario: Option<usize>) -> Option<Diagnostic> {
        let model = &self.model;
        let jumps = model
            .events
            .iter()
            .filter(|event| !event.jumps.is_empty())
            .map(|event| (event.span, "this makes the state jump"));
        let frictions = model.frictions.iter().map(|friction| (friction.span, "this friction sticks"));
        let collisions = model.collisions.iter().map(|collision| (collision.span, "these solids collide"));
        let held =
            scenario.map(|at| &model.scenarios[at]).filter(|own| own.periods.iter().any(|period| !period.is_zero()));
        let (span, what) = jumps
            .chain(frictions)
            .chain(collisions)
            .chain(held.map(|own| (own.span, "this holds its inputs")))
            .next()?;
        let error =
            Diagnostic::error(span, format!("{what}, so the Jacobian does not tell how a change of state grows"));
        Some(error.help("compare two runs from nearby starts"))
    }

    /// The place of a branch at which the rates may jump as the state crosses it. The Jacobian knows nothing of that.
    pub fn possible_jump(&self, scenario: Option<usize>) -> Option<Span> {
        let graph = &self.model.graph;
        let controls = scenario.map_or(&[][..], |at| &self.model.scenarios[at].controls);
        let roots = [&self.forces, &[self.lagrangian][..], &self.model.rates, controls].concat();
        let jumping = |node: Expr| {
            let first = *graph.operands(node).first()?;
            let branch = match graph.op(node) {
                Op::Unary(Unary::Sign | Unary::Floor) if !matches!(graph.op(first), Op::Place(_)) => node,
                Op::Select if extreme(graph, node).is_none() => first.node(),
                _ => return None,
            };
            self.model
                .branch_spans
                .get(&branch)
                .copied()
                .filter(|_| graph.holds(branch, Deps::POSITION | Deps::VELOCITY | Deps::STATE))
        };
        graph.reach(&roots, |_| true).into_iter().find_map(jumping)
    }

    /// Σ ∂entry/∂x δx, over the first variables of the state and the inputs.
    fn changes(&mut self, entries: &[Expr], change: &[Expr]) -> Vec<Expr> {
        let columns = self.partials(entries, &STATE_AND_INPUT);
        (0..entries.len())
            .map(|at| self.model.graph.dot(&Vec::from_iter(columns.iter().map(|column| column[at])), change))
            .collect()
    }

    /// The new states come last: δ in the tangent space, then the logarithm. The inputs change as the `scenario` says.
    pub fn with_variation(mut self, scenario: Option<usize>) -> Model {
        let n = self.model.chart.nv;
        let first = self.count(Kind::State);
        let size = 2 * n + first;
        let delta = self.graph().vars(Kind::State, first + size).split_off(first);
        let controls =
            scenario.map_or(vec![Expr::ZERO; self.count(Kind::Input)], |at| self.model.scenarios[at].controls.clone());
        let change = [delta.clone(), self.changes(&controls, &delta)].concat();
        let of_states = self.changes(&self.model.rates.clone(), &change);
        let of_velocities = self.jacobian_vector_product();

        let mut model = self.model;
        let graph = &mut model.graph;
        let mut rates = delta[n..2 * n].to_vec();
        // A free body's change is in its own axes, which turn and move.
        for body in &model.chart.free {
            let places = body.place.velocities();
            let part = |start: usize| std::array::from_fn(|axis| delta[start + axis]);
            let turn = part(places.end - 3);
            let of_turn = graph.cross(turn, body.twist.angular);
            let carried = graph.cross(turn, body.twist.linear);
            let of_shift = graph.cross_add(part(places.start), body.twist.angular, carried.map(|e| -e));
            for (rate, &more) in rates[places].iter_mut().rev().zip([of_shift, of_turn].as_flattened().iter().rev()) {
                *rate = graph.add(*rate, more);
            }
        }
        rates.extend(graph.substitute(&of_velocities, Deps::of(Kind::Probe), |symbol| change[symbol.index]));
        rates.extend(of_states);
        let [along, square] = [&rates, &delta].map(|other| graph.dot(&delta, other));
        let growth = graph.div(along, square);
        model
            .rates
            .extend(rates.iter().zip(&delta).map(|(&rate, &own)| graph.mul_add(-growth, own, rate)).chain([growth]));
        model.states.push(Group { length: Some(size + 1), ..Group::scalar("δ", model.span) });
        for scenario in &mut model.scenarios {
            scenario.start.extend(vec![Expr::ONE; size + 1]);
            scenario.given.extend(vec![Given::Init; size + 1]);
        }
        model
    }
}
