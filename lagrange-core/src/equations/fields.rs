//! The motions that may be symmetries of a model.

use super::Equations;
use crate::algebra::Expr;
use crate::algebra::space::{IDENTITY, transpose};

impl Equations {
    /// The velocities that belong to no free body.
    pub(super) fn coordinates(&self) -> Vec<usize> {
        let chart = &self.model.chart;
        (0..chart.nv).filter(|at| !chart.free.iter().any(|body| body.place.velocities().contains(at))).collect()
    }

    /// A generalized force along each motion that may be a symmetry: a shift of each coordinate, then
    /// the three shifts and the three turns of all free bodies together.
    pub(super) fn along_fields(&mut self, force: &[Expr]) -> Vec<Expr> {
        let mut components: Vec<Expr> = self.coordinates().into_iter().map(|at| force[at]).collect();
        let graph = &mut self.model.graph;
        let bodies = Vec::from_iter(self.model.chart.free.iter().filter(|body| !body.place.is_ball));
        for (turns, axis) in [false, true]
            .into_iter()
            .flat_map(|turns| IDENTITY.map(|axis| (turns, axis)))
            .filter(|_| !bodies.is_empty())
        {
            let mut total = Expr::ZERO;
            for body in &bodies {
                let world = if turns { [graph.cross(axis, body.pose.origin), axis] } else { [axis, [Expr::ZERO; 3]] };
                let twist = world.map(|v| graph.apply(transpose(body.pose.rotation), v));
                let share = graph.dot(twist.as_flattened(), &force[body.place.velocity..]);
                total = graph.add(total, share);
            }
            components.push(total);
        }
        components
    }
}
