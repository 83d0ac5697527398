//! The ten inertial parameters of a body, and how they change with the frame.

use std::array::from_fn;

use super::{Link, Turn};
use crate::algebra::space::{Mat3, ORIGIN, Pose, Vec3, negated};
use crate::algebra::{Expr, Graph};
use crate::model::{Body, Twist};

/// About a frame's origin and in its axes. The dynamics is linear in these.
#[derive(Clone, Copy)]
pub struct Inertia {
    pub mass: Expr,
    /// The mass times its centre.
    pub moment: Vec3,
    pub tensor: Mat3,
}

impl Inertia {
    pub const ZERO: Self = Self { mass: Expr::ZERO, moment: ORIGIN, tensor: [ORIGIN; 3] };

    pub fn of(graph: &mut Graph, body: &Body) -> Self {
        Self { mass: body.mass, moment: ORIGIN, tensor: body.inertia }.shifted(graph, body.centre)
    }

    /// The mass, the three moments, and xx, xy, xz, yy, yz, zz.
    pub fn entries(self) -> [Expr; 10] {
        let [x, y, z] = self.moment;
        let [[xx, xy, xz], [_, yy, yz], [_, _, zz]] = self.tensor;
        [self.mass, x, y, z, xx, xy, xz, yy, yz, zz]
    }

    pub fn from_entries([mass, x, y, z, xx, xy, xz, yy, yz, zz]: [Expr; 10]) -> Self {
        Self { mass, moment: [x, y, z], tensor: [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]] }
    }

    pub fn plus(self, graph: &mut Graph, other: Self) -> Self {
        Self {
            mass: graph.add(self.mass, other.mass),
            moment: graph.add3(self.moment, other.moment),
            tensor: from_fn(|i| graph.add3(self.tensor[i], other.tensor[i])),
        }
    }

    pub fn minus(self, graph: &mut Graph, other: Self) -> Self {
        self.plus(graph, Self { mass: -other.mass, moment: negated(other.moment), tensor: other.tensor.map(negated) })
    }

    /// As seen from the frame in which this one has `pose`.
    pub fn placed(self, graph: &mut Graph, pose: Pose) -> Self {
        self.turned(graph, Turn::General(pose.rotation)).shifted(graph, pose.origin)
    }

    pub(super) fn in_parent_of(self, graph: &mut Graph, link: &Link) -> Self {
        link.turns.iter().rfold(self, |inertia, &turn| inertia.turned(graph, turn)).shifted(graph, link.offset)
    }

    pub(super) fn turned(self, graph: &mut Graph, turn: Turn) -> Self {
        let old = self.tensor;
        let tensor = match turn {
            // In the plane of the turn, R I Rᵀ keeps the trace and needs one combination e.
            Turn::About(k, (sin, cos)) if !sin.is_zero() && !cos.is_zero() => {
                let i = (k + 1) % 3;
                let j = (k + 2) % 3;
                let gap = graph.sub(old[i][i], old[j][j]);
                let twice = graph.scale(2.0, old[i][j]);
                let e = graph.dot(&[sin, cos], &[gap, twice]);
                let mut new = old;
                (new[i][i], new[j][j]) = (graph.mul_add(-sin, e, old[i][i]), graph.mul_add(sin, e, old[j][j]));
                let product = graph.mul_add(cos, e, -old[i][j]);
                let column = graph.apply(turn.matrix(), old[k]);
                (new[i][j], new[j][i], new[k], new[i][k], new[j][k]) = (product, product, column, column[i], column[j]);
                new
            }
            _ => graph.congruent(turn.matrix(), old),
        };
        Self { mass: self.mass, moment: graph.apply(turn.matrix(), self.moment), tensor }
    }

    /// The parallel-axis theorem, for a frame whose origin is at `p`.
    fn shifted(self, graph: &mut Graph, p: Vec3) -> Self {
        let h = self.moment;
        let weighted = graph.scale3(self.mass, p);
        // The change of the second moment Σ m x xᵀ.
        let mut second = |i: usize, j: usize| graph.dot(&[weighted[i], p[i], p[j]], &[p[j], h[j], h[i]]);
        let change: Mat3 = from_fn(|i| from_fn(|j| second(i.min(j), i.max(j))));
        let tensor = from_fn(|i| {
            from_fn(|j| match i == j {
                true => {
                    graph.sum([self.tensor[i][i], change[(i + 1) % 3][(i + 1) % 3], change[(i + 2) % 3][(i + 2) % 3]])
                }
                false => graph.sub(self.tensor[i][j], change[i][j]),
            })
        });
        Self { mass: self.mass, moment: graph.add3(h, weighted), tensor }
    }

    /// The angular and the linear momentum at a twist.
    pub fn momentum(self, graph: &mut Graph, twist: Twist) -> Twist {
        let spin = graph.apply(self.tensor, twist.angular);
        let translation = graph.scale3(self.mass, twist.linear);
        Twist {
            angular: graph.cross_add(self.moment, twist.linear, spin),
            linear: graph.cross_add(twist.angular, self.moment, translation),
        }
    }
}
