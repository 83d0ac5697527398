//! The mass matrix by the composite-body recursion.

use std::collections::BTreeMap;

use super::{Inertia, Link, Tree};
use crate::algebra::{Expr, Graph};
use crate::equations::symmetric::Symmetric;
use crate::model::Twist;

/// For each velocity that moves a joint, the twist that a unit of it gives.
fn motion_subspace(graph: &mut Graph, link: &Link, velocities: &[Expr]) -> BTreeMap<usize, Twist> {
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
    pub fn mass_matrix(&self, graph: &mut Graph, velocities: &[Expr]) -> Symmetric {
        let subspaces: Vec<_> = self.links.iter().map(|link| motion_subspace(graph, link, velocities)).collect();
        let mut composites: Vec<Inertia> = self.links.iter().map(|link| link.inertia).collect();
        let mut mass = Symmetric::new(velocities.len());
        for (at, link) in self.links.iter().enumerate().rev() {
            for (&column, &twist) in &subspaces[at] {
                let (mut wrench, mut above) = (composites[at].momentum(graph, twist), at);
                loop {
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
