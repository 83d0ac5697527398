//! The derivatives of the joints' forces by q and q̇, by the recursion of Singh, Russell and Wensing (2022).
//!
//! For a joint with the axis S, let Ψ̇ = v × S and Ψ̈ = a × S + v × Ψ̇ with its parent's motion. I, B and f are the sums of
//! the inertias, of their Coriolis matrices, and of the forces from a link outward. Then for j at or above i,
//!
//! ```text
//! ∂τᵢ/∂qⱼ = Sᵢ · (Bᵢ Ψ̇ⱼ + Iᵢ Ψ̈ⱼ)        ∂τⱼ/∂qᵢ = Sⱼ · (Bᵢ Ψ̇ᵢ + Iᵢ Ψ̈ᵢ + Sᵢ ×* fᵢ)
//! ∂τᵢ/∂q̇ⱼ = Sᵢ · (Bᵢ Sⱼ + 2 Iᵢ Ψ̇ⱼ)       ∂τⱼ/∂q̇ᵢ = Sⱼ · (Bᵢ Sᵢ + 2 Iᵢ Ψ̇ᵢ)
//! ```

use std::array::from_fn;

use super::composite::motion_subspace;
use super::{Inertia, Link, Tree};
use crate::algebra::space::{Mat3, ORIGIN, Vec3, negated, skew, transpose};
use crate::algebra::{Expr, Graph};
use crate::model::{Chart, Twist};

/// B = İ + (· ×* I v). It acts only on the angular part of a twist.
#[derive(Clone, Copy)]
struct Coriolis {
    /// İ. The rate of the first moment is the linear momentum.
    rate: Inertia,
    angular_momentum: Vec3,
}

impl Coriolis {
    fn of(graph: &mut Graph, inertia: Inertia, twist: Twist) -> Self {
        let momentum = inertia.momentum(graph, twist);
        let (first, velocity) = (inertia.moment, twist.linear);
        let turned: Mat3 = inertia.tensor.map(|row| graph.cross(twist.angular, row));
        let mut entry = |i: usize, j: usize| {
            let (next, last) = ((i + 1) % 3, (i + 2) % 3);
            if i == j {
                let half = graph.dot(&[first[next], first[last]], &[velocity[next], velocity[last]]);
                let half = graph.add(turned[i][i], half);
                return graph.scale(2.0, half);
            }
            let shifted = graph.dot(&[first[i], first[j]], &[velocity[j], velocity[i]]);
            graph.sum([turned[i][j], turned[j][i], -shifted])
        };
        let tensor = from_fn(|i| from_fn(|j| entry(i.min(j), i.max(j))));
        Self { rate: Inertia { mass: Expr::ZERO, moment: momentum.linear, tensor }, angular_momentum: momentum.angular }
    }

    fn add_child(&mut self, graph: &mut Graph, child: Self, link: &Link) {
        let rate = child.rate.in_parent_of(graph, link);
        let momentum = link.outward(graph, Twist { angular: child.angular_momentum, linear: child.rate.moment });
        self.rate = self.rate.plus(graph, rate);
        self.angular_momentum = graph.add3(self.angular_momentum, momentum.angular);
    }

    /// The moment that it gives for each angular velocity.
    fn angular(self, graph: &mut Graph) -> Mat3 {
        let skew = skew(negated(self.angular_momentum));
        from_fn(|i| graph.add3(self.rate.tensor[i], skew[i]))
    }

    /// B m + `rest`
    fn times(self, graph: &mut Graph, twist: Twist, rest: Twist) -> Twist {
        let angular = self.angular(graph);
        let moment = graph.apply(angular, twist.angular);
        let twice = self.rate.moment.map(|entry| graph.scale(2.0, entry));
        Twist { angular: graph.add3(rest.angular, moment), linear: graph.cross_add(twist.angular, twice, rest.linear) }
    }

    /// The angular part of Bᵀ m, which has no other.
    fn transposed_times(self, graph: &mut Graph, twist: Twist) -> Vec3 {
        let angular = transpose(self.angular(graph));
        let moment = graph.apply(angular, twist.angular);
        let twice = self.rate.moment.map(|entry| graph.scale(2.0, entry));
        graph.cross_add(twice, twist.linear, moment)
    }
}

/// a × b + `rest`
fn cross_twists(graph: &mut Graph, a: Twist, b: Twist, rest: Twist) -> Twist {
    let linear = graph.cross_add(a.angular, b.linear, rest.linear);
    Twist {
        angular: graph.cross_add(a.angular, b.angular, rest.angular),
        linear: graph.cross_add(a.linear, b.angular, linear),
    }
}

/// a ×* f + `rest`
fn cross_wrench(graph: &mut Graph, a: Twist, wrench: Twist, rest: Twist) -> Twist {
    let angular = graph.cross_add(a.angular, wrench.angular, rest.angular);
    Twist {
        angular: graph.cross_add(a.linear, wrench.linear, angular),
        linear: graph.cross_add(a.angular, wrench.linear, rest.linear),
    }
}

#[derive(Clone, Copy)]
struct Joint {
    /// The place of its coordinate.
    at: usize,
    axis: Twist,
    /// Ψ̇, twice that, and Ψ̈.
    rate: Twist,
    twice_rate: Twist,
    acceleration: Twist,
}

/// What a link hands to each joint above it.
struct Handed {
    /// I S and Bᵀ S, for its own row.
    momentum: Twist,
    coriolis: Vec3,
    /// The wrenches of its own columns.
    by_position: Twist,
    by_velocity: Twist,
}

impl Tree {
    /// The coordinate and the axis of each joint, if each has just one, and nothing else varies.
    fn plain_joints(&self, graph: &mut Graph, velocities: &[Expr]) -> Option<Vec<(usize, Twist)>> {
        let plain = |link: &Link| {
            let [(at, axis)] = Vec::from_iter(motion_subspace(graph, link, velocities))[..] else { return None };
            let twist = Vec::from_iter(axis.entries().into_iter().map(|entry| graph.mul(entry, velocities[at])));
            let mut fixed = axis.entries().into_iter().chain(link.inertia.entries()).chain(self.gravity);
            (twist == link.twist.entries() && fixed.all(|entry| !graph.varies(entry))).then_some((at, axis))
        };
        self.links.iter().map(plain).collect()
    }

    /// A column for each position and then for each velocity. `None` unless each joint has one fixed axis.
    pub fn force_derivatives(
        &self,
        graph: &mut Graph,
        chart: &mut Chart,
        velocities: &[Expr],
    ) -> Option<Vec<Vec<Expr>>> {
        let axes = self.plain_joints(graph, velocities)?;
        let (motions, wrenches) = self.newton_euler(graph, chart);
        let twists = self.twists(graph);
        let mut joints = Vec::new();
        let mut inertias = Vec::new();
        let mut coriolis = Vec::new();
        for (number, link) in self.links.iter().enumerate() {
            let (at, axis) = axes[number];
            let (motion, twist) = (motions[number], twists[number]);
            // The link's own motion serves for its parent's, since the terms in this joint's q̇ cancel.
            let spatial = graph.cross_add(twist.linear, twist.angular, motion.acceleration);
            let rate = cross_twists(graph, twist, axis, Twist::REST);
            let carried = cross_twists(graph, twist, rate, Twist::REST);
            let acceleration = cross_twists(graph, Twist { angular: motion.alpha, linear: spatial }, axis, carried);
            let [angular, linear] = [rate.angular, rate.linear].map(|part| part.map(|entry| graph.scale(2.0, entry)));
            joints.push(Joint { at, axis, rate, twice_rate: Twist { angular, linear }, acceleration });
            inertias.push(link.inertia);
            coriolis.push(Coriolis::of(graph, link.inertia, twist));
        }

        let mut columns = vec![vec![Expr::ZERO; velocities.len()]; 2 * velocities.len()];
        for (number, link) in self.links.iter().enumerate().rev() {
            let (joint, inertia, own) = (joints[number], inertias[number], coriolis[number]);
            let inertial = inertia.momentum(graph, joint.acceleration);
            let inertial = cross_wrench(graph, joint.axis, wrenches[number], inertial);
            let carried = inertia.momentum(graph, joint.twice_rate);
            let handed = Handed {
                momentum: inertia.momentum(graph, joint.axis),
                coriolis: own.transposed_times(graph, joint.axis),
                by_position: own.times(graph, joint.rate, inertial),
                by_velocity: own.times(graph, joint.axis, carried),
            };
            self.hand_up(graph, &joints, number, handed, &mut columns);
            if let Some(parent) = link.parent {
                let handed = inertia.in_parent_of(graph, link);
                inertias[parent] = inertias[parent].plus(graph, handed);
                coriolis[parent].add_child(graph, own, link);
            }
        }
        Some(columns)
    }

    /// Adds the entries that couple a link's joint with itself and with each above it.
    fn hand_up(
        &self,
        graph: &mut Graph,
        joints: &[Joint],
        number: usize,
        mut handed: Handed,
        columns: &mut [Vec<Expr>],
    ) {
        let n = columns.len() / 2;
        let own = joints[number].at;
        let mut add = |graph: &mut Graph, column: usize, row: usize, left: &[Expr], right: &[Expr]| {
            let term = graph.dot(left, right);
            columns[column][row] = graph.add(columns[column][row], term);
        };
        let mut above = number;
        loop {
            let (link, joint) = (&self.links[above], joints[above]);
            add(graph, own, joint.at, &joint.axis.entries(), &handed.by_position.entries());
            add(graph, n + own, joint.at, &joint.axis.entries(), &handed.by_velocity.entries());
            if above != number {
                let row = [&handed.momentum.entries()[..], &handed.coriolis].concat();
                add(graph, joint.at, own, &row, &[&joint.acceleration.entries()[..], &joint.rate.angular].concat());
                add(graph, n + joint.at, own, &row, &[&joint.twice_rate.entries()[..], &joint.axis.angular].concat());
            }
            let Some(parent) = link.parent else { return };
            handed = Handed {
                momentum: link.outward(graph, handed.momentum),
                coriolis: link.outward(graph, Twist { angular: handed.coriolis, linear: ORIGIN }).angular,
                by_position: link.outward(graph, handed.by_position),
                by_velocity: link.outward(graph, handed.by_velocity),
            };
            above = parent;
        }
    }
}
