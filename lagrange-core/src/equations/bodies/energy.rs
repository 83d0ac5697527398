//! The Lagrangian of the bodies.

use super::Tree;
use crate::algebra::space::Vec3;
use crate::algebra::{Expr, Graph};
use crate::model::Twist;

#[derive(Clone, Copy)]
struct Place {
    gravity: Vec3,
    /// g · origin: the work of gravity on a unit mass that comes from the world's origin.
    depth: Expr,
}

impl Tree {
    /// Of each link, in its own axes.
    pub(super) fn twists(&self, graph: &mut Graph) -> Vec<Twist> {
        let mut twists = Vec::<Twist>::new();
        for link in &self.links {
            let parent = link.parent.map_or(Twist::REST, |parent| twists[parent]);
            let at_origin = graph.cross_add(parent.angular, link.offset, parent.linear);
            let [omega, velocity] = [parent.angular, at_origin].map(|v| link.inward(graph, v));
            let angular = graph.add3(omega, link.twist.angular);
            twists.push(Twist { angular, linear: graph.add3(velocity, link.twist.linear) });
        }
        twists
    }

    /// T and −V
    pub fn energies(&self, graph: &mut Graph) -> [Expr; 2] {
        let ground = Place { gravity: self.gravity, depth: Expr::ZERO };
        let mut places = Vec::<Place>::new();
        let mut kinetic = Expr::ZERO;
        let mut work = graph.dot(&self.gravity, &self.ground.moment);
        for (link, Twist { angular: omega, linear: velocity }) in self.links.iter().zip(self.twists(graph)) {
            let parent = link.parent.map_or(ground, |parent| places[parent]);
            let gravity = link.inward(graph, parent.gravity);
            let descent = graph.dot(&parent.gravity, &link.offset);
            let depth = graph.add(parent.depth, descent);
            places.push(Place { gravity, depth });

            // T = ½ m v·v + v·(ω × h) + ½ ωᵀ I ω
            let inertia = link.inertia;
            let half_mass = graph.scale(0.5, inertia.mass);
            let carried = graph.scale3(half_mass, velocity);
            let linear = graph.cross_add(omega, inertia.moment, carried);
            let angular = [0, 1, 2].map(|i| {
                let mut row = inertia.tensor[i];
                row[i] = graph.scale(0.5, row[i]);
                graph.dot(&row[i..], &omega[i..])
            });
            let own =
                [graph.dot(&velocity, &linear), graph.dot(&omega, &angular), graph.dot(&gravity, &inertia.moment)];
            kinetic = graph.sum([kinetic, own[0], own[1]]);
            let weight = graph.mul_add(inertia.mass, depth, own[2]);
            work = graph.add(work, weight);
        }
        [kinetic, work]
    }
}
