//! Each event on its own: its value, its row, and the state after it.

use super::Equations;
use super::derivatives::dense_rows;
use super::rows::joint_impact;
use super::solution::Blocks;
use super::solver::Solver;
use crate::algebra::{Deps, Expr, Kind, Map};
use crate::model::{Event, Jump};
use crate::source::Diagnostic;

impl Equations {
    pub(super) fn unfit_impacts(&self) -> Vec<Diagnostic> {
        let has_impact = |event: &&Event| event.jumps.iter().any(|jump| matches!(jump, Jump::Impact { .. }));
        let is_linear = self.masses[0].upper().all(|entry| !self.model.graph.holds(entry.2, Deps::VELOCITY));
        let error = |span| {
            Diagnostic::error(span, "an impact needs a W that does not depend on the velocities")
                .help("give the new velocities with `reset`")
        };
        let events = self.model.events.iter().filter(has_impact).map(|event| event.span);
        events
            .chain(self.model.collisions.first().map(|collision| collision.span))
            .filter(|_| !is_linear)
            .map(error)
            .collect()
    }

    pub(super) fn event_values(&mut self) -> Blocks {
        let (gaps, guards): (Vec<Expr>, Vec<Expr>) =
            self.model.events.iter().map(|event| (event.gap, event.guard)).unzip();
        vec![self.solved(&gaps), self.solved(&guards)]
    }

    /// Each contact's rate J q̇ + ∂g/∂t, its acceleration at q̈ = 0, and J as a column.
    pub(super) fn contact_rows(&mut self) -> Blocks {
        let contacts = self.rows.contacts.clone();
        let velocities = self.vars(Kind::Velocity);
        let gaps: Vec<Expr> = self
            .model
            .events
            .iter()
            .zip(contacts)
            .map(|(event, is_contact)| if is_contact { event.gap } else { Expr::ZERO })
            .collect();
        let graph = &mut self.model.graph;
        let chart = &mut self.model.chart;
        let rates = chart.der(graph, &gaps);
        let accelerations = chart.der(graph, &rates);
        let rows = dense_rows(graph.jacobian(&rates, &velocities), velocities.len());
        let drifts = graph.at_zero(&accelerations, Deps::ACCELERATION);
        vec![rates, drifts, rows.concat()]
    }

    /// The jumps that are left of an event, once a run has solved the impact that has rows.
    pub(super) fn own_jumps(&self, at: usize) -> Vec<Jump> {
        let event = &self.model.events[at];
        let has_rows = joint_impact(&self.model, event).is_some();
        event.jumps.iter().filter(|jump| !has_rows || matches!(jump, Jump::Reset(_))).cloned().collect()
    }

    /// (q, q̇, z) after some jumps. Each sees the state that the last one left.
    pub(super) fn after_jumps(&mut self, jumps: Vec<Jump>) -> Vec<Expr> {
        let mut state = [Kind::Position, Kind::Velocity, Kind::State].map(|kind| self.vars(kind)).concat();
        for jump in jumps.into_iter().rev() {
            let (variables, values): (Vec<Expr>, Vec<Expr>) = match jump {
                Jump::Reset(changes) => changes.into_iter().unzip(),
                Jump::Impact { rates, restitution } => {
                    (self.vars(Kind::Velocity), self.after_impact(&rates, restitution))
                }
            };
            let mut images: Map<Expr, Expr> = variables.into_iter().zip(self.solved(&values)).collect();
            let all = [Kind::Position, Kind::Velocity, Kind::State].map(|kind| (kind, self.vars(kind)));
            let all: Map<Kind, Vec<Expr>> = all
                .into_iter()
                .map(|(kind, own)| (kind, own.into_iter().map(|e| images.remove(&e).unwrap_or(e)).collect()))
                .collect();
            state =
                self.graph().substitute(&state, Deps::of(Kind::Position) | Deps::VELOCITY | Deps::STATE, |symbol| {
                    all[&symbol.kind][symbol.index]
                });
        }
        state
    }

    /// The balance of momentum: W Δq̇ = Jᵀ Λ + Aᵀ μ, where the struck rates become −e times
    /// themselves, and those of the constraints zero.
    fn after_impact(&mut self, rates: &[Expr], restitution: Expr) -> Vec<Expr> {
        let velocities = self.vars(Kind::Velocity);
        let kept = self.constraint_rates();
        let mut rows = self.constraint_rows();
        let mass = self.masses[0].clone();
        let graph = &mut self.model.graph;
        rows.extend(dense_rows(graph.jacobian(rates, &velocities), velocities.len()));
        let mut side = vec![Expr::ZERO; velocities.len()];
        side.extend(kept.into_iter().map(|rate| -rate));
        side.extend(rates.iter().map(|&rate| -graph.mul_add(restitution, rate, rate)));
        let change = Solver::Constrained { mass, rows }.solve(graph, &side);
        velocities.into_iter().zip(change).map(|(velocity, change)| graph.add(velocity, change)).collect()
    }
}
