//! Rigid bodies as a tree of links, and the recursions on it.

mod composite;
mod derivatives;
mod energy;
mod inertia;
mod layout;
mod newton_euler;

pub use inertia::Inertia;

use crate::algebra::space::{Mat3, Vec3, rotation, transpose};
use crate::algebra::{Expr, Graph};
use crate::model::Twist;

/// One factor of the rotation between two links.
#[derive(Clone, Copy)]
enum Turn {
    /// About the x, y or z axis, with its sine and cosine.
    About(usize, (Expr, Expr)),
    General(Mat3),
}

impl Turn {
    fn matrix(self) -> Mat3 {
        match self {
            Self::About(axis, sin_cos) => rotation(axis, sin_cos),
            Self::General(matrix) => matrix,
        }
    }
}

/// All that moves with one joint.
#[derive(Clone)]
pub struct Link {
    parent: Option<usize>,
    /// The link's origin in its parent.
    offset: Vec3,
    /// Their product is the link's rotation in its parent. One by one they cost less.
    turns: Vec<Turn>,
    /// Relative to the parent, in the link's axes.
    twist: Twist,
    pub inertia: Inertia,
    /// Which of [`Inertia::entries`] the joint moves. The others are handed to the parent.
    pub moved: &'static [usize],
}

impl Link {
    /// A vector of the parent, in the link's axes.
    fn inward(&self, graph: &mut Graph, v: Vec3) -> Vec3 {
        self.turns.iter().fold(v, |v, turn| graph.apply(transpose(turn.matrix()), v))
    }

    /// A moment and a force at the link's origin, as its parent has them at its own.
    fn outward(&self, graph: &mut Graph, wrench: Twist) -> Twist {
        let [moment, force] = [wrench.angular, wrench.linear]
            .map(|v| self.turns.iter().rfold(v, |v, turn| graph.apply(turn.matrix(), v)));
        Twist { angular: graph.cross_add(self.offset, force, moment), linear: force }
    }
}

#[derive(Clone)]
pub struct Tree {
    /// Parents come before their children.
    pub links: Vec<Link>,
    /// What is fixed in the world. It adds a constant to the potential.
    ground: Inertia,
    gravity: Vec3,
}
