//! The recursive Newton–Euler equations, in each link's axes.

use std::array::from_fn;

use super::{Inertia, Tree};
use crate::algebra::Graph;
use crate::algebra::space::{Mat3, ORIGIN, Vec3, negated, skew};
use crate::model::{Chart, Load, Twist};

#[derive(Clone, Copy)]
pub(super) struct Motion {
    omega: Vec3,
    pub alpha: Vec3,
    /// Of the origin, less gravity.
    pub acceleration: Vec3,
    /// [α]× + [ω]×²: the point r accelerates by this times r more than the origin.
    gradient: Mat3,
}

impl Motion {
    fn new(graph: &mut Graph, omega: Vec3, alpha: Vec3, acceleration: Vec3) -> Self {
        let gradient = from_fn(|i| {
            from_fn(|j| {
                let others = [omega[(i + 1) % 3], omega[(i + 2) % 3]];
                if i == j { -graph.dot(&others, &others) } else { graph.mul_add(omega[i], omega[j], skew(alpha)[i][j]) }
            })
        });
        Self { omega, alpha, acceleration, gradient }
    }

    /// The moment and the force that give a body this motion.
    fn wrench(&self, graph: &mut Graph, inertia: Inertia) -> Twist {
        let Self { omega, alpha, acceleration, gradient } = *self;
        let tensor = inertia.tensor;
        // I α + ω × I ω, arranged to reuse the entries of the gradient.
        let euler = from_fn(|i| {
            let j = (i + 1) % 3;
            let k = (i + 2) % 3;
            let gap = graph.sub(tensor[k][k], tensor[j][j]);
            let product = graph.mul(omega[j], omega[k]);
            let squares = graph.dot(&[omega[j], -omega[k]], &[omega[j], omega[k]]);
            let motions = [alpha[i], product, -gradient[k][i], gradient[j][i], squares];
            graph.dot(&[tensor[i][i], gap, tensor[i][j], tensor[i][k], tensor[j][k]], &motions)
        });
        let carried = graph.scale3(inertia.mass, acceleration);
        let swung = graph.apply(gradient, inertia.moment);
        Twist { angular: graph.cross_add(inertia.moment, acceleration, euler), linear: graph.add3(carried, swung) }
    }
}

impl Tree {
    /// The forces at the joints that the motion needs, against inertia and gravity.
    pub fn joint_loads(&self, graph: &mut Graph, chart: &mut Chart) -> Vec<Load> {
        let (_, wrenches) = self.newton_euler(graph, chart);
        let pairs = self.links.iter().zip(wrenches).rev();
        let pairs = pairs.flat_map(|(link, wrench)| link.twist.entries().into_iter().zip(wrench.entries()));
        pairs.map(|(velocity, force)| Load { velocity, force }).collect()
    }

    /// The motion of each link, and the wrench that its joint passes to it.
    pub(super) fn newton_euler(&self, graph: &mut Graph, chart: &mut Chart) -> (Vec<Motion>, Vec<Twist>) {
        let ground = Motion::new(graph, ORIGIN, ORIGIN, negated(self.gravity));
        let mut motions = Vec::<Motion>::new();
        let mut wrenches = Vec::new();
        for link in &self.links {
            let parent = link.parent.map_or(ground, |parent| motions[parent]);
            let relative = link.twist;
            let swing = graph.apply(parent.gradient, link.offset);
            let at_origin = graph.add3(parent.acceleration, swing);
            let [carried, alpha, acceleration] = [parent.omega, parent.alpha, at_origin].map(|v| link.inward(graph, v));
            let omega = graph.add3(carried, relative.angular);
            let [alpha, acceleration] =
                [(alpha, relative.angular), (acceleration, relative.linear)].map(|(inherited, velocity)| {
                    let rate = chart.der3(graph, velocity);
                    graph.add3(inherited, rate)
                });
            let coriolis = graph.add3(carried, omega);
            let alpha = graph.cross_add(carried, relative.angular, alpha);
            let acceleration = graph.cross_add(coriolis, relative.linear, acceleration);
            let motion = Motion::new(graph, omega, alpha, acceleration);
            wrenches.push(motion.wrench(graph, link.inertia));
            motions.push(motion);
        }
        for (at, link) in self.links.iter().enumerate().rev() {
            if let Some(parent) = link.parent {
                let own = wrenches[parent];
                let passed = link.outward(graph, wrenches[at]);
                wrenches[parent] = Twist {
                    angular: graph.add3(own.angular, passed.angular),
                    linear: graph.add3(own.linear, passed.linear),
                };
            }
        }
        (motions, wrenches)
    }
}
