//! Derivatives of the solved equations. With F(x, y) = 0 for y = (q̈, λ), dy = −(∂F/∂y)⁻¹ ∂F/∂x:
//! only the residual is differentiated, and the solver of the dynamics is used again.

use super::solution::difference;
use super::solver::{Solver, blockwise};
use super::{Equations, euler_lagrange, routes};
use crate::algebra::{Deps, Expr, Graph, Kind, Routine, Seeds, SparseRow};
use crate::model::Model;

/// What the dynamics is linearized by.
pub const STATE_AND_INPUT: [Kind; 4] = [Kind::Position, Kind::Velocity, Kind::State, Kind::Input];
/// From this size on, a block is multiplied by a loop that vector instructions can run.
const SMALLEST_LOOPED: usize = 4;

/// The entries of a matrix, column by column.
pub type Columns = Vec<Vec<Expr>>;

pub fn dense_rows(rows: Vec<SparseRow>, width: usize) -> Vec<Vec<Expr>> {
    let dense = |row: SparseRow| {
        let mut entries = vec![Expr::ZERO; width];
        row.into_iter().for_each(|(at, entry)| entries[at] = entry);
        entries
    };
    rows.into_iter().map(dense).collect()
}

/// The first `rows` entries of each column.
pub fn by_columns(rows: usize, columns: &[Vec<Expr>]) -> Vec<Expr> {
    columns.iter().flat_map(|column| &column[..rows]).copied().collect()
}

pub fn transposed(rows: &[Vec<Expr>], width: usize) -> Columns {
    (0..width).map(|j| rows.iter().map(|row| row[j]).collect()).collect()
}

impl Equations {
    /// Positions vary in the tangent space, so there are as many directions as velocities.
    pub fn directions(&self, kinds: &[Kind]) -> usize {
        kinds.iter().map(|&kind| self.count(if kind == Kind::Position { Kind::Velocity } else { kind })).sum()
    }

    /// One column for each variable of `kinds`, in order.
    pub(super) fn seeds(&mut self, kinds: &[Kind]) -> Seeds {
        let mut seeds = Seeds::default();
        for (at, &kind) in kinds.iter().enumerate() {
            let first = self.directions(&kinds[..at]);
            let own: Seeds = match kind {
                Kind::Position => self.model.chart.tangent_seeds(&mut self.model.graph),
                _ => self.vars(kind).into_iter().zip((0..).map(|column| vec![(column, Expr::ONE)])).collect(),
            };
            seeds.extend(
                own.into_iter().map(|(variable, row)| {
                    (variable, row.into_iter().map(|(column, e)| (first + column, e)).collect())
                }),
            );
        }
        seeds
    }

    /// The partial derivatives of `entries` by the variables of `kinds`.
    pub(super) fn partials(&mut self, entries: &[Expr], kinds: &[Kind]) -> Columns {
        let seeds = self.seeds(kinds);
        let width = self.directions(kinds);
        transposed(&dense_rows(self.graph().forward(entries, &seeds), width), width)
    }

    /// −F by each route, with q̈ and λ as variables: RHS + Aᵀ λ − W q̈, then −(A q̈ + γ).
    fn defects(&mut self) -> Vec<Vec<Expr>> {
        self.residuals(Deps::NONE).iter().map(|residual| self.completed(residual)).collect()
    }

    /// −F for a residual.
    fn completed(&mut self, residual: &[Expr]) -> Vec<Expr> {
        let reactions = self.constraint_forces();
        let accelerations = self.constraint_accelerations();
        difference(self.graph(), &reactions, residual).into_iter().chain(accelerations.iter().map(|&e| -e)).collect()
    }

    fn defect(&mut self) -> Vec<Expr> {
        let defects = self.defects();
        self.graph().cheapest(defects)
    }

    /// The partial derivatives of −F, with those of the bodies by their own recursion.
    fn defect_partials_by_recursion(&mut self, kinds: &[Kind]) -> Option<Columns> {
        let [Kind::Position, Kind::Velocity, ..] = kinds else { return None };
        let velocities = self.vars(Kind::Velocity);
        let Model { graph, chart, lagrangian, .. } = &mut self.model;
        if self.tree.links.is_empty() || !chart.free.is_empty() {
            return None;
        }
        let of_bodies = self.tree.force_derivatives(graph, chart, &velocities)?;
        let loads = euler_lagrange::inertial_loads(graph, chart, lagrangian.unwrap_or(Expr::ZERO));
        let of_energies = euler_lagrange::generalized(graph, &loads, &velocities);
        let residual = difference(graph, &of_energies, &self.forces);
        let rest = self.completed(&residual);
        let mut columns = self.partials(&rest, kinds);
        for (entry, own) in columns.iter_mut().zip(of_bodies).flat_map(|(column, own)| column.iter_mut().zip(own)) {
            *entry = self.model.graph.sub(*entry, own);
        }
        Some(columns)
    }

    /// (q̈, λ), then one column of their derivatives for each variable of `kinds`.
    pub(super) fn sensitivities(&mut self, kinds: &[Kind]) -> Columns {
        let solution = self.solution();
        let size = solution.unknowns.len();
        let mut candidates = Vec::new();
        let defects = self.defects();
        let mut routes = Vec::from_iter(defects.iter().map(|defect| self.partials(defect, kinds).concat()));
        routes.extend(self.defect_partials_by_recursion(kinds).map(|columns| columns.concat()));
        for partials in routes {
            for partials in routes::with_normal_form(self.graph(), partials) {
                let columns: Columns =
                    self.at(&partials, &solution.unknowns).chunks(size).map(<[Expr]>::to_vec).collect();
                let solved = [
                    Some(solution.solver.solve_many(self.graph(), &columns)),
                    self.by_inverse(&solution.solver, &columns),
                ];
                candidates.extend(
                    solved.into_iter().flatten().map(|columns| [solution.unknowns.clone(), columns.concat()].concat()),
                );
            }
        }
        self.graph().cheapest(candidates).chunks(size).map(<[Expr]>::to_vec).collect()
    }

    /// Solves by multiplying with W⁻¹. Where each coordinate has an input, that is a result anyway.
    fn by_inverse(&mut self, solver: &Solver, columns: &[Vec<Expr>]) -> Option<Columns> {
        if matches!(solver, Solver::Constrained { .. }) {
            return None;
        }
        let graph = &mut self.model.graph;
        let n = self.model.chart.nv;
        let units: Columns =
            (0..n).map(|j| (0..n).map(|i| if i == j { Expr::ONE } else { Expr::ZERO }).collect()).collect();
        let inverse = solver.solve_many(graph, &units);
        // One triangle stands for both. Which is cheaper depends on the order of elimination.
        let lower: Vec<Expr> = (0..n * n).map(|at| inverse[(at / n).max(at % n)][(at / n).min(at % n)]).collect();
        let upper: Vec<Expr> = (0..n * n).map(|at| inverse[(at / n).min(at % n)][(at / n).max(at % n)]).collect();
        let inverse = graph.cheapest(vec![lower, upper]);
        Some(blockwise(&self.masses[0], columns, |indices, parts| {
            let block: Vec<Expr> =
                indices.iter().flat_map(|&j| indices.iter().map(move |&i| j * n + i)).map(|at| inverse[at]).collect();
            multiply(graph, &block, indices.len(), &parts)
        }))
    }

    /// The derivatives of `entries`, which may hold q̈ and λ, along the solution.
    pub(super) fn total_derivatives(&mut self, entries: &[Expr], kinds: &[Kind]) -> Columns {
        if !entries.iter().any(|&e| self.model.graph.holds(e, Deps::SOLVED)) {
            return self.partials(entries, kinds);
        }
        let sensitivities = self.sensitivities(kinds);
        self.along(entries, kinds, &sensitivities)
    }

    fn along(&mut self, entries: &[Expr], kinds: &[Kind], sensitivities: &Columns) -> Columns {
        let mut seeds = self.seeds(kinds);
        let width = self.directions(kinds);
        for (at, unknown) in
            [self.vars(Kind::Acceleration), self.vars(Kind::Multiplier)].concat().into_iter().enumerate()
        {
            seeds.insert(unknown, sensitivities[1..].iter().map(|column| column[at]).enumerate().collect());
        }
        let rows = dense_rows(self.graph().forward(entries, &seeds), width).concat();
        let rows = self.at(&rows, &sensitivities[0]);
        (0..width).map(|j| rows.iter().skip(j).step_by(width).copied().collect()).collect()
    }

    /// The derivative of q̈ in the direction of the probe.
    pub(super) fn jacobian_vector_product(&mut self) -> Vec<Expr> {
        let defect = self.defect();
        let probe = self.vars(Kind::Probe);
        let mut seeds = self.seeds(&STATE_AND_INPUT);
        let mut variables: Vec<Expr> = seeds.keys().copied().collect();
        variables.sort_unstable();
        for variable in variables {
            let tangent = seeds[&variable]
                .iter()
                .fold(Expr::ZERO, |sum, &(column, e)| self.graph().mul_add(e, probe[column], sum));
            seeds.insert(variable, vec![(0, tangent)]);
        }
        let change = dense_rows(self.graph().forward(&defect, &seeds), 1).concat();
        let change = self.solved(&change);
        self.solution().solver.solve(self.graph(), &change)[..self.model.chart.nv].to_vec()
    }

    /// μ, such that a change of −F changes probe · q̈ by μ times as much.
    fn adjoint(&mut self) -> Vec<Expr> {
        let n = self.model.chart.nv;
        let mut weights = self.vars(Kind::Probe)[..n].to_vec();
        weights.resize(n + self.count(Kind::Multiplier), Expr::ZERO);
        let mut adjoint = self.solution().solver.solve(self.graph(), &weights);
        // The system's transpose has the other sign on the multipliers.
        adjoint[n..].iter_mut().for_each(|e| *e = -*e);
        adjoint
    }

    /// The gradient of `weights` · (−F) by the variables of `kinds`.
    fn defect_gradient(&mut self, weights: &[Expr], kinds: &[Kind]) -> Vec<Expr> {
        let weighted: Vec<(Expr, Expr)> = self.defect().into_iter().zip(weights.iter().copied()).collect();
        let mut variables = Vec::new();
        for &kind in kinds.iter().filter(|&&kind| kind != Kind::Position) {
            variables.extend(self.vars(kind));
        }
        let graph = &mut self.model.graph;
        let chart = &self.model.chart;
        [chart.pull_back(graph, &weighted), graph.pull_back(&weighted, &variables)].concat()
    }

    /// The gradient of probe · q̈.
    pub(super) fn vector_jacobian_product(&mut self) -> Vec<Expr> {
        let adjoint = self.adjoint();
        let gradient = self.defect_gradient(&adjoint, &STATE_AND_INPUT);
        self.solved(&gradient)
    }

    /// The Hessian of probe · q̈: Sᵀ ∇²(μ · −F) S with S = (1, dy/dx), and μ held fixed.
    pub(super) fn hessian(&mut self) -> Columns {
        let adjoint = self.adjoint();
        let width = self.directions(&STATE_AND_INPUT);
        let held = self.graph().vars(Kind::Probe, adjoint.len());
        let gradient =
            self.defect_gradient(&held, &[&STATE_AND_INPUT[..], &[Kind::Acceleration, Kind::Multiplier]].concat());
        let sensitivities = self.sensitivities(&STATE_AND_INPUT);
        let half = self.along(&gradient, &STATE_AND_INPUT, &sensitivities).concat();
        let graph = &mut self.model.graph;
        let is_curved = !self.model.chart.free.is_empty();
        let half = graph.substitute(&half, Deps::of(Kind::Probe), |symbol| adjoint[symbol.index]);
        let entry = |graph: &mut Graph, i: usize, j: usize| {
            let column = &half[j * gradient.len()..][..gradient.len()];
            let through_unknowns = graph.dot(&sensitivities[1 + i], &column[width..]);
            graph.add(column[i], through_unknowns)
        };
        let mut symmetric = |i: usize, j: usize| {
            // Rotations do not commute, so for a free body the two orders differ, and their mean is meant.
            let a = entry(graph, i, j);
            let b = if is_curved { entry(graph, j, i) } else { entry(graph, i, j) };
            let sum = graph.add(a, b);
            graph.scale(0.5, sum)
        };
        (0..width).map(|j| (0..width).map(|i| symmetric(i.max(j), i.min(j))).collect()).collect()
    }
}

/// A symmetric n×n matrix times the columns in `parts`.
fn multiply(graph: &mut Graph, matrix: &[Expr], n: usize, parts: &[Expr]) -> Vec<Expr> {
    let is_looped = |part: &[Expr]| n >= SMALLEST_LOOPED && 3 * part.iter().filter(|e| !e.is_zero()).count() > n.max(3);
    let looped: Vec<Expr> = parts.chunks(n).filter(|part| is_looped(part)).flatten().copied().collect();
    let routine = Routine::Matmul { n, columns: looped.len() / n };
    let mut products = graph.call(routine, &[matrix, &looped].concat()).into_iter();
    let product = |part: &[Expr]| -> Vec<Expr> {
        if is_looped(part) {
            products.by_ref().take(n).collect()
        } else {
            matrix.chunks(n).map(|row| graph.dot(row, part)).collect()
        }
    };
    parts.chunks(n).flat_map(product).collect()
}
