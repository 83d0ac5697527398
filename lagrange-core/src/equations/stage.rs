//! The one function that a step with contacts calls: (W + h D) Δq̇ = h RHS, the inverse of that matrix, and the scene.
//!
//! D holds the linear dampers. Taking their force at the end of the step keeps a light, damped part stable.

use super::Equations;
use super::factor::Factor;
use super::solution::difference;
use super::solver::Solver;
use super::symmetric::Symmetric;
use crate::algebra::{Deps, Expr, Graph, Kind};
use crate::program::scene::{CHUNK, Scene};

/// The updates that an unrolled factor may take, and the velocities of a part whose inverse is unrolled.
const LARGEST_FACTOR: usize = 12_000;
const LARGEST_INVERSE: usize = 48;

impl Equations {
    /// −∂Q/∂q̇, as far as that is symmetric and the same at every state.
    pub(super) fn dampers(&mut self) -> Symmetric {
        let velocities = self.vars(Kind::Velocity);
        let graph = &mut self.model.graph;
        let rows = graph.jacobian(&self.forces_of_a_run, &velocities);
        let fixed = |i: usize, j: usize| {
            rows[i].iter().find(|&&(column, entry)| column == j && !graph.varies(entry)).map(|&(_, entry)| entry)
        };
        let mut dampers = Symmetric::new(velocities.len());
        for (i, row) in rows.iter().enumerate() {
            for &(j, entry) in row {
                if fixed(j, i) == Some(entry) && fixed(i, i).is_some() && fixed(j, j).is_some() {
                    dampers.set(i, j, -entry);
                }
            }
        }
        dampers
    }

    /// W q̈ = this, in a run.
    pub(super) fn side_of_a_run(&mut self) -> Vec<Expr> {
        let constraints = self.constraint_accelerations();
        let graph = &mut self.model.graph;
        let inertial = graph.at_zero(&self.inertial, Deps::ACCELERATION);
        let inertial = super::routes::with_normal_form(graph, inertial);
        let inertial = graph.cheapest(inertial);
        let mut side = difference(graph, &self.forces_of_a_run, &inertial);
        side.extend(graph.at_zero(&constraints, Deps::ACCELERATION).into_iter().map(|drift| -drift));
        side
    }

    /// The probe is the step h. The accelerations are those that have led to this velocity in half of it.
    pub(super) fn stage(&mut self) -> Vec<Expr> {
        let staging = self.staging.clone().expect("the catalogue has asked");
        let n = self.model.chart.nv;
        let [velocities, accelerations] = [Kind::Velocity, Kind::Acceleration].map(|kind| self.vars(kind));
        let dampers = self.dampers();
        let mut side = self.side_of_a_run();
        let power = self.power_of_a_run();
        let rows = self.constraint_rows();
        let graph = &mut self.model.graph;
        let h = graph.var(Kind::Probe, 0);
        let half = graph.scale(0.5, h);

        let cost = |mass: &&Symmetric| graph.cost(&Vec::from_iter(mass.upper().map(|(_, _, entry)| entry)));
        let mut matrix = self.masses.iter().min_by_key(cost).expect("there is one").clone();
        for (i, j, entry) in dampers.upper() {
            let term = graph.mul(h, entry);
            matrix.add(graph, i, j, term);
        }
        // RHS has the dampers' force at this velocity, and the matrix adds what changes from the start to the end.
        let mut surplus = Vec::new();
        for (own, row) in side.iter_mut().zip(&dampers.rows) {
            let (entries, changes): (Vec<_>, Vec<_>) = row.iter().map(|(&j, &entry)| (entry, accelerations[j])).unzip();
            let rate = graph.dot(&entries, &changes);
            surplus.push(graph.mul(half, rate));
            *own = graph.mul_add(half, rate, *own);
        }
        let is_unrolled = self.is_definite && rows.is_empty();
        let (mut unknowns, inverses) = solve(graph, &staging.scene, matrix, rows, &side, is_unrolled);
        let power = graph.substitute(&[power], Deps::MULTIPLIER, |symbol| unknowns[n + symbol.index])[0];
        let lost = graph.dot(&surplus, &velocities);
        let power = graph.sub(power, lost);

        // The step holds a free body's axes still while it adds the change.
        for body in &self.model.chart.free {
            let turning = graph.cross(body.twist.angular, body.twist.linear);
            for (own, term) in unknowns[body.place.velocity..].iter_mut().zip(turning) {
                *own = graph.add(*own, term);
            }
        }
        let change: Vec<Expr> = unknowns[..n].iter().map(|&acceleration| graph.mul(h, acceleration)).collect();
        [change, vec![power], inverses, staging.formulas].concat()
    }
}

/// q̈ and λ, and each part's block of the inverse.
fn solve(
    graph: &mut Graph,
    scene: &Scene,
    mass: Symmetric,
    rows: Vec<Vec<Expr>>,
    side: &[Expr],
    is_unrolled: bool,
) -> (Vec<Expr>, Vec<Expr>) {
    let parts = || scene.parts.iter().map(|part| &scene.velocities[part.first..][..part.count]);
    let blocks = |entry: &dyn Fn(usize, usize) -> Expr| {
        let mut entries = Vec::new();
        for (members, &i) in parts().flat_map(|members| members.iter().map(move |i| (members, i))) {
            entries.extend(members.iter().map(|&j| entry(i, j)));
            entries.resize(entries.len().next_multiple_of(CHUNK), Expr::ZERO);
        }
        entries
    };
    let is_small = mass.components().iter().all(|members| members.len() <= LARGEST_INVERSE);
    if let Some(factor) = (is_unrolled && is_small).then(|| Factor::new(graph, &mass, false, LARGEST_FACTOR)).flatten()
    {
        let inverse = factor.inverse(graph);
        return (factor.solve(graph, side), blocks(&|i, j| inverse.get(i, j)));
    }
    let mut columns = vec![side.to_vec()];
    let mut places = vec![0; mass.rows.len()];
    for &velocity in parts().flatten() {
        places[velocity] = columns.len();
        columns.push((0..side.len()).map(|at| if at == velocity { Expr::ONE } else { Expr::ZERO }).collect());
    }
    let solver = if rows.is_empty() { Solver::General(mass) } else { Solver::Constrained { mass, rows } };
    let solved = solver.solve_many(graph, &columns);
    (solved[0].clone(), blocks(&|i, j| solved[places[i.max(j)]][i.min(j)]))
}
