//! Poses, Jacobians and limits of a robot's links. They come from a table of its tree and not from generated
//! formulas, so a robot gets them for every link at almost no cost in build time.

mod inverse;
mod tree;

use nalgebra::{Isometry3, Quaternion, Translation3, Unit};

pub use self::inverse::Unreached;
use self::inverse::{Goal, Problem};
pub use self::tree::{Drive, Motion, Node};
use self::tree::{Pose, Twist, walk};
use crate::model::dense::{axpy, entries, vector};
use crate::model::free::{cross, read, rotate};
use crate::{Dense, Float, Model, Real};

/// A link of one model, from [`Kinematics::link`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link(usize);

/// What a robot's file allows. What it does not limit is infinite.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Limits<M: Model> {
    /// The lowest positions.
    pub lower: M::Q,
    /// The highest positions.
    pub upper: M::Q,
    /// The largest magnitude of each velocity.
    pub speed: M::V,
    /// The largest magnitude of each input.
    pub effort: M::U,
}

impl<M: Model> Limits<M> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn new(lower: &[f64], upper: &[f64], speed: &[f64], effort: &[f64]) -> Self {
        Self { lower: converted(lower), upper: converted(upper), speed: converted(speed), effort: converted(effort) }
    }
}

#[inline(always)]
fn converted<T: Real, V: Dense<T>>(numbers: &[f64]) -> V {
    let mut vector = V::zeroed(numbers.len(), 1);
    vector.flat_mut().iter_mut().zip(numbers).for_each(|(entry, &number)| *entry = T::lit(number));
    vector
}

/// The links of a model that imports a robot's file. Nothing here allocates, but for a loaded model's results.
///
/// A Jacobian has a column for each velocity. Its rows are the angular velocity, and then the linear one.
pub trait Kinematics: Model {
    /// Six rows, on the velocities.
    type J: Dense<Self::T>;

    /// One node of the tree. The world is number zero.
    #[doc(hidden)]
    fn tree_node(&self, at: usize) -> Node<Self::T>;

    /// The name of each link, with its node.
    #[doc(hidden)]
    fn tree_links(&self) -> impl Iterator<Item = (&str, usize)>;

    /// The limits of position, speed and effort.
    fn limits(&self) -> Limits<Self>;

    /// The link of this name. In MJCF that may be a body, a site or a geom.
    fn link(&self, name: &str) -> Option<Link> {
        self.tree_links().find(|link| link.0 == name).map(|link| Link(link.1))
    }

    /// The names of all links.
    fn link_names(&self) -> impl Iterator<Item = &str> {
        self.tree_links().map(|link| link.0)
    }

    /// Where a link is in the world.
    fn pose(&self, link: Link, q: &Self::Q) -> Isometry3<Self::T> {
        let Pose { origin, quaternion } = walk(|at| self.tree_node(at), link.0, q.flat(), |_, _| ());
        let rotation = Unit::new_unchecked(Quaternion { coords: vector(quaternion) });
        Isometry3 { rotation, translation: Translation3 { vector: vector(origin) } }
    }

    /// The Jacobian of the twist of a link's origin, in its own axes.
    fn body_jacobian(&self, link: Link, q: &Self::Q) -> Self::J {
        jacobian(self, link, q).1
    }

    /// The same in the world's axes.
    fn world_jacobian(&self, link: Link, q: &Self::Q) -> Self::J {
        let (pose, jacobian) = jacobian(self, link, q);
        in_world(jacobian, Pose { origin: [Self::T::lit(0.0); 3], ..pose })
    }

    /// The Jacobian of the twist of that point of a link which passes the world's origin, in the world's axes.
    fn space_jacobian(&self, link: Link, q: &Self::Q) -> Self::J {
        let (pose, jacobian) = jacobian(self, link, q);
        in_world(jacobian, pose)
    }

    /// Positions within the limits that give a link this pose, to 1e-10 in metres and radians (1e-5 in `f32`).
    /// The search starts at `guess`, and tries other starts if it must. It is the same every time, and its work is
    /// bounded. It knows nothing of constraints or collisions.
    ///
    /// # Errors
    ///
    /// If it finds none. The error has the nearest that it came.
    fn reach_pose(&self, link: Link, pose: &Isometry3<Self::T>, guess: &Self::Q) -> Result<Self::Q, Unreached<Self>>
    where
        Self::T: Float,
    {
        let quaternion = *entries(&pose.rotation.as_ref().coords);
        reach(self, link, Goal { point: *entries(&pose.translation.vector), quaternion: Some(quaternion) }, guess)
    }

    /// Like [`reach_pose`](Self::reach_pose), for the link's origin alone.
    ///
    /// # Errors
    ///
    /// As for [`reach_pose`](Self::reach_pose).
    fn reach_point(&self, link: Link, point: [Self::T; 3], guess: &Self::Q) -> Result<Self::Q, Unreached<Self>>
    where
        Self::T: Float,
    {
        reach(self, link, Goal { point, quaternion: None }, guess)
    }
}

fn reach<M: Kinematics<T: Float>>(model: &M, link: Link, goal: Goal<M::T>, guess: &M::Q) -> Result<M::Q, Unreached<M>> {
    let Limits { lower, upper, .. } = model.limits();
    Problem { model, goal, lower, upper, locate: |q: &M::Q| jacobian(model, link, q) }.solve(guess)
}

/// A link's pose, and its Jacobian in its own axes.
fn jacobian<M: Kinematics>(model: &M, link: Link, q: &M::Q) -> (Pose<M::T>, M::J) {
    let mut jacobian = M::J::zeroed(Twist::<M::T>::SIZE, model.layout().velocities);
    let pose = walk(
        |at| model.tree_node(at),
        link.0,
        q.flat(),
        |velocity, twist| {
            let column = jacobian.flat_mut().get_mut(Twist::<M::T>::SIZE * velocity..).unwrap_or_default();
            axpy(column, M::T::lit(1.0), [twist.angular, twist.linear].as_flattened());
        },
    );
    (pose, jacobian)
}

/// Twists in the frame that has this pose, as twists in the world's.
fn in_world<T: Real, J: Dense<T>>(mut jacobian: J, pose: Pose<T>) -> J {
    for column in jacobian.flat_mut().as_chunks_mut::<6>().0 {
        let [a, b, c] = rotate(pose.quaternion, read(column, 0));
        let [x, y, z] = rotate(pose.quaternion, read(column, 3));
        let carried = cross(pose.origin, [a, b, c]);
        *column = [a, b, c, x + carried[0], y + carried[1], z + carried[2]];
    }
    jacobian
}
