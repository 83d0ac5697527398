//! The residual, the constraints' rows, and their solution for q̈ and λ.

use super::factor::Factor;
use super::network::Network;
use super::solution::{Solution, difference};
use super::solver::Solver;
use super::{Equations, euler_lagrange, routes};
use crate::algebra::{Deps, Expr, Kind};
use crate::model::Level;

/// The multiply-adds that an unrolled LDLᵀ may take. Past that a loop at run time is better.
const LARGEST_UNROLLED: usize = 12_000;
/// Below this many velocities, a dense solve always beats the linear-time one.
const SHORTEST_CHAIN: usize = 4;

impl Equations {
    /// W q̈ − RHS by each route, with the variables among `zeroed` at zero.
    pub(super) fn residuals(&mut self, zeroed: Deps) -> Vec<Vec<Expr>> {
        let graph = &mut self.model.graph;
        let inertial = graph.at_zero(&self.inertial, zeroed);
        let forces = graph.at_zero(&self.forces, zeroed);
        let mut routes = routes::with_normal_form(graph, inertial);
        routes.iter_mut().for_each(|route| *route = difference(graph, route, &forces));
        routes
    }

    pub(super) fn right_hand_sides(&mut self) -> Vec<Vec<Expr>> {
        let mut routes = self.residuals(Deps::ACCELERATION);
        routes.iter_mut().flatten().for_each(|e| *e = -*e);
        routes
    }

    /// Each constraint as a condition on the velocities, A q̇ + b = 0. One on the accelerations sets none.
    pub(super) fn constraint_rates(&mut self) -> Vec<Expr> {
        let graph = &mut self.model.graph;
        let chart = &mut self.model.chart;
        self.model
            .constraints
            .iter()
            .map(|row| if row.level == Level::Position { chart.der1(graph, row.residual) } else { row.unless_driven() })
            .collect()
    }

    /// A, by rows.
    pub fn constraint_rows(&mut self) -> Vec<Vec<Expr>> {
        let rates = self.constraint_rates();
        let velocities = self.vars(Kind::Velocity);
        let graph = self.graph();
        let by_rows = rates.iter().flat_map(|&rate| graph.gradient(rate, &velocities)).collect();
        let by_columns = super::derivatives::dense_rows(graph.jacobian(&rates, &velocities), velocities.len()).concat();
        let mut rows =
            Vec::from_iter(graph.cheapest(vec![by_rows, by_columns]).chunks(velocities.len()).map(<[Expr]>::to_vec));
        for (row, driven) in rows.iter_mut().zip(self.driven_rows()).filter(|(_, driven)| !driven.is_zero()) {
            let accelerations = self.vars(Kind::Acceleration);
            *row = self.graph().gradient(driven, &accelerations);
        }
        rows
    }

    /// The constraints on accelerations, and zero for the others.
    pub(super) fn driven_rows(&self) -> Vec<Expr> {
        self.model.constraints.iter().map(|row| row.if_driven()).collect()
    }

    /// Aᵀ λ of those.
    fn driving_forces(&mut self) -> Vec<Expr> {
        let weighted = Vec::from_iter(self.driven_rows().into_iter().zip(self.vars(Kind::Multiplier)));
        if weighted.iter().all(|(row, _)| row.is_zero()) {
            return vec![Expr::ZERO; self.model.chart.nv];
        }
        let accelerations = self.vars(Kind::Acceleration);
        self.graph().pull_back(&weighted, &accelerations)
    }

    /// Aᵀ λ
    pub fn constraint_forces(&mut self) -> Vec<Expr> {
        let weighted = Vec::from_iter(self.constraint_rates().into_iter().zip(self.vars(Kind::Multiplier)));
        let velocities = self.vars(Kind::Velocity);
        let forces = self.graph().pull_back(&weighted, &velocities);
        forces
            .into_iter()
            .zip(self.driving_forces())
            .map(|(force, driving)| self.model.graph.add(force, driving))
            .collect()
    }

    /// A q̈ + γ, which the motion keeps at zero.
    pub(super) fn constraint_accelerations(&mut self) -> Vec<Expr> {
        let rates = self.constraint_rates();
        let rows = self.model.chart.der(&mut self.model.graph, &rates);
        rows.into_iter().zip(self.driven_rows()).map(|(row, driven)| self.model.graph.add(row, driven)).collect()
    }

    pub(super) fn solvers(&mut self) -> Vec<Solver> {
        let masses = self.masses.clone();
        if !self.model.constraints.is_empty() {
            let rows = self.constraint_rows();
            return masses.into_iter().map(|mass| Solver::Constrained { mass, rows: rows.clone() }).collect();
        }
        let velocities = self.vars(Kind::Velocity);
        let lagrangian = self.lagrangian;
        let graph = &mut self.model.graph;
        let n = velocities.len();
        let mut solvers = Vec::new();
        if self.is_definite {
            for (mass, forward) in
                masses.iter().flat_map(|mass| [(mass, false), (mass, true)]).filter(|order| !order.1 || n <= 6)
            {
                let factor = Factor::new(graph, mass, forward, LARGEST_UNROLLED);
                let tidied = factor.iter().filter(|_| n == 2).find_map(|factor| factor.with_normal_pivots(graph));
                solvers.extend(factor.into_iter().chain(tidied).map(Solver::Factor));
            }
            let shears = self.tree.to_spins(graph, &velocities);
            if !shears.is_empty() {
                solvers.extend(Factor::sheared(graph, &masses[0], &shears, LARGEST_UNROLLED).map(Solver::Factor));
            }
            if n >= SHORTEST_CHAIN && masses[0].upper().count() > 2 * n {
                let allowance = 3_000 * n + 2 * LARGEST_UNROLLED;
                solvers
                    .extend(Network::new(graph, lagrangian, &velocities).factor(graph, allowance).map(Solver::Factor));
            }
        }
        if solvers.is_empty() || n == 2 {
            solvers.extend(masses.into_iter().map(Solver::General));
        }
        solvers
    }

    pub(super) fn solution(&mut self) -> Solution {
        if let Some(solution) = &self.solution {
            return solution.clone();
        }
        let solvers = self.solvers();
        let mut sides = self.right_hand_sides();
        let accelerations = self.constraint_accelerations();
        let graph = self.graph();
        let drift = graph.at_zero(&accelerations, Deps::ACCELERATION);
        sides.iter_mut().for_each(|side| side.extend(drift.iter().map(|&e| -e)));
        let pairs = solvers.iter().flat_map(|solver| sides.iter().map(move |side| (solver, side)));
        let candidates: Vec<Vec<Expr>> = pairs.map(|(solver, side)| solver.solve(graph, side)).collect();
        let (best, regrouped) = routes::choose(graph, &candidates);
        let solution =
            Solution { solver: solvers[best / sides.len()].clone(), unknowns: candidates[best].clone(), regrouped };
        self.solution.insert(solution).clone()
    }

    /// `entries` with q̈ and λ replaced by `unknowns`.
    pub(super) fn at(&mut self, entries: &[Expr], unknowns: &[Expr]) -> Vec<Expr> {
        let n = self.model.chart.nv;
        self.graph().substitute(entries, Deps::SOLVED, |symbol| {
            unknowns[symbol.index + if symbol.kind == Kind::Multiplier { n } else { 0 }]
        })
    }

    /// `entries` at the solution of the equations of motion.
    pub(super) fn solved(&mut self, entries: &[Expr]) -> Vec<Expr> {
        if !entries.iter().any(|&e| self.model.graph.holds(e, Deps::SOLVED)) {
            return entries.to_vec();
        }
        let unknowns = self.solution().unknowns;
        self.at(entries, &unknowns)
    }

    pub(super) fn energy(&mut self) -> Expr {
        let velocities = self.vars(Kind::Velocity);
        let lagrangian = self.lagrangian;
        euler_lagrange::energy(self.graph(), lagrangian, &velocities)
    }

    pub(super) fn momentum(&mut self) -> Vec<Expr> {
        let velocities = self.vars(Kind::Velocity);
        self.model.graph.gradient(self.lagrangian, &velocities)
    }

    /// ∂L/∂q + Q
    pub(super) fn momentum_rate(&mut self) -> Vec<Expr> {
        let graph = &mut self.model.graph;
        let potential = self.model.chart.pull_back(graph, &[(self.lagrangian, -Expr::ONE)]);
        difference(graph, &self.forces, &potential)
    }

    /// The rate of the energy at constant inputs: Q·q̇ + λ·A q̇ − ∂L/∂t − ∂L/∂z·ż.
    pub(super) fn unsolved_power(&mut self) -> Expr {
        self.power_of(&self.forces.clone())
    }

    pub(super) fn power_of_a_run(&mut self) -> Expr {
        self.power_of(&self.forces_of_a_run.clone())
    }

    fn power_of(&mut self, forces: &[Expr]) -> Expr {
        let [velocities, multipliers, states, time] =
            [Kind::Velocity, Kind::Multiplier, Kind::State, Kind::Time].map(|kind| self.vars(kind));
        let rates = self.constraint_rates();
        let driving = self.driving_forces();
        let graph = &mut self.model.graph;
        let driven = graph.at_zero(&rates, Deps::VELOCITY);
        let explicit = graph.gradient(self.lagrangian, &[time, states].concat());
        let explicit_rates = [&[Expr::ONE], &self.model.rates[..]].concat();
        let parts = [
            graph.dot(forces, &velocities),
            -graph.dot(&multipliers, &driven),
            -graph.dot(&explicit, &explicit_rates),
            graph.dot(&driving, &velocities),
        ];
        graph.sum(parts)
    }

    /// Whether L is a quadratic form in the velocities less a potential, with no time and no free body.
    pub fn has_manipulator_form(&self) -> bool {
        let graph = &self.model.graph;
        let is_plain = |&(term, degree): &(Expr, Option<u32>)| {
            degree == Some(0) || (degree == Some(2) && !graph.holds(term, Deps::TIME))
        };
        self.model.chart.free.is_empty() && euler_lagrange::graded_terms(graph, self.lagrangian).iter().all(is_plain)
    }

    /// C by rows, and G, of M q̈ + C q̇ + G = Q. The velocity terms are Γᵢⱼₖ q̇ⱼ q̇ₖ with Christoffel
    /// symbols that are symmetric in j and k, so C is half their Jacobian.
    pub fn manipulator(&mut self) -> (Vec<Vec<Expr>>, Vec<Expr>) {
        let velocities = self.vars(Kind::Velocity);
        let graph = &mut self.model.graph;
        let bias = graph.at_zero(&self.inertial, Deps::ACCELERATION);
        let halves: Vec<Expr> = bias.iter().map(|&e| graph.scale(0.5, e)).collect();
        (
            super::derivatives::dense_rows(graph.jacobian(&halves, &velocities), velocities.len()),
            graph.at_zero(&bias, Deps::VELOCITY),
        )
    }
}
