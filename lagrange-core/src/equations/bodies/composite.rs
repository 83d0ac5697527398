//! The mass matrix by the composite-body recursion.

use std::collections::BTreeMap;

use super::{Inertia, Link, Tree};
use crate::algebra::space::{ORIGIN, Vec3};
use crate::algebra::{Expr, Graph};
use crate::equations::factor::Shear;
use crate::equations::symmetric::Symmetric;
use crate::limits;
use crate::model::Twist;

/// From this many steps of the recursion on, the nodes that they took tell how many all will take.
const TELLING_STEPS: usize = 20_000;
/// The share of that forecast that counts as sure.
const SURE: f64 = 0.9;

/// For each velocity that moves a joint, the twist that a unit of it gives.
pub(super) fn motion_subspace(graph: &mut Graph, link: &Link, velocities: &[Expr]) -> BTreeMap<usize, Twist> {
    let mut columns = BTreeMap::new();
    for (at, row) in graph.jacobian(&link.twist.entries(), velocities).into_iter().enumerate() {
        for (velocity, entry) in row {
            let twist = columns.entry(velocity).or_insert(Twist::REST);
            (if at < 3 { &mut twist.angular } else { &mut twist.linear })[at % 3] = entry;
        }
    }
    columns
}

impl Tree {
    /// How often the recursion looks at a link: for each velocity of a joint, from there up to the root.
    fn steps(&self, subspaces: &[BTreeMap<usize, Twist>]) -> usize {
        let mut depths = Vec::<usize>::new();
        for link in &self.links {
            depths.push(1 + link.parent.map_or(0, |parent| depths[parent]));
        }
        depths.iter().zip(subspaces).map(|(depth, subspace)| depth * subspace.len()).sum()
    }

    /// From the rates of hinges to the spins of their links, along each run of parallel ones. Then a hinge only shifts
    /// what the next one carries, and W loses many terms.
    pub fn to_spins(&self, graph: &mut Graph, velocities: &[Expr]) -> Vec<Shear> {
        const AXIS: Vec3 = [Expr::ZERO, Expr::ZERO, Expr::ONE];
        let hinge = |link: &Link| {
            let [.., rate] = link.twist.angular;
            let is_hinge = link.twist.angular[..2] == ORIGIN[..2] && link.twist.linear == ORIGIN;
            velocities.iter().position(|&velocity| is_hinge && velocity == rate)
        };
        let shear = |link: &Link| {
            let (node, other) = (hinge(link)?, hinge(&self.links[link.parent?])?);
            let [.., sign] = link.inward(graph, AXIS);
            (sign.node() == Expr::ONE && node != other).then_some(Shear { node, other, weight: -sign })
        };
        self.links.iter().filter_map(shear).collect()
    }

    pub fn mass_matrix(&self, graph: &mut Graph, velocities: &[Expr]) -> Symmetric {
        let subspaces: Vec<_> = self.links.iter().map(|link| motion_subspace(graph, link, velocities)).collect();
        let mut composites: Vec<Inertia> = self.links.iter().map(|link| link.inertia).collect();
        let mut mass = Symmetric::new(velocities.len());
        let first_size = graph.size();
        let all_steps = self.steps(&subspaces);
        let mut steps = 0;
        for (at, link) in self.links.iter().enumerate().rev() {
            // W grows with the square of a chain's length, so one that is too long is refused at once.
            if steps >= TELLING_STEPS {
                let forecast = (graph.size() - first_size) as f64 * all_steps as f64 / steps as f64;
                limits::enforce_nodes(first_size + (SURE * forecast) as usize);
            }
            for (&column, &twist) in &subspaces[at] {
                let mut wrench = composites[at].momentum(graph, twist);
                let mut above = at;
                loop {
                    steps += 1;
                    for (&row, axis) in subspaces[above].iter().filter(|entry| above != at || *entry.0 <= column) {
                        // Where one velocity moves two joints, both mixed terms land on the diagonal.
                        let count = if above != at && row == column { 2.0 } else { 1.0 };
                        let power = graph.dot(&axis.entries(), &wrench.entries());
                        let power = graph.scale(count, power);
                        mass.add(graph, row, column, power);
                    }
                    let Some(parent) = self.links[above].parent else { break };
                    (wrench, above) = (self.links[above].outward(graph, wrench), parent);
                }
            }
            if let Some(parent) = link.parent {
                let handed = composites[at].in_parent_of(graph, link);
                composites[parent] = composites[parent].plus(graph, handed);
            }
        }
        mass
    }
}
