//! The motions that may be symmetries of a model.

use super::Equations;
use crate::algebra::space::{IDENTITY, transpose};
use crate::algebra::{Expr, Kind, Op, Unary};

/// Among more coordinates that may be Cartesian, no turns are tried.
const MOST_TURNED: usize = 18;

impl Equations {
    /// The velocities of each two coordinates that may be Cartesian ones, since neither is an angle.
    pub(super) fn planes(&self) -> Vec<[usize; 2]> {
        let graph = &self.model.graph;
        let is_wave = |node: &Expr| matches!(graph.op(*node), Op::Unary(Unary::Sin | Unary::Cos));
        let waves = Vec::from_iter(graph.reach(&[self.lagrangian], |_| true).into_iter().filter(is_wave));
        let angles = Vec::from_iter(graph.reach(&waves, |_| true).into_iter().filter_map(|node| graph.symbol(node)));
        let is_angle = |at: usize| angles.iter().any(|symbol| (symbol.kind, symbol.index) == (Kind::Position, at));
        let straight = Vec::from_iter(self.coordinates().into_iter().filter(|&at| !is_angle(at)));
        if straight.len() > MOST_TURNED || !self.model.chart.free.is_empty() {
            return Vec::new();
        }
        straight.iter().enumerate().flat_map(|(place, &x)| straight[place + 1..].iter().map(move |&y| [x, y])).collect()
    }

    /// x f_y − y f_x in each plane, with x and y of this kind.
    pub(super) fn moments(&mut self, arms: Kind, force: &[Expr]) -> Vec<Expr> {
        let planes = self.planes();
        let moment = |[x, y]: [usize; 2]| {
            let arm = [x, y].map(|at| self.model.graph.var(arms, at));
            self.model.graph.dot(&arm, &[force[y], -force[x]])
        };
        planes.into_iter().map(moment).collect()
    }

    /// The velocities that belong to no free body.
    pub(super) fn coordinates(&self) -> Vec<usize> {
        let chart = &self.model.chart;
        (0..chart.nv).filter(|at| !chart.free.iter().any(|body| body.place.velocities().contains(at))).collect()
    }

    /// A generalized force along each motion that may be a symmetry: a shift of each coordinate, a turn in each of the
    /// planes, then the three shifts and the three turns of all free bodies together.
    pub(super) fn along_fields(&mut self, force: &[Expr]) -> Vec<Expr> {
        let mut components: Vec<Expr> = self.coordinates().into_iter().map(|at| force[at]).collect();
        components.extend(self.moments(Kind::Position, force));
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
