//! The table of a robot's tree, and the walk from a link to the world.

use core::array::from_fn;

use crate::Real;
use crate::model::free::{Vec3, conjugate, cross, normalised, product, read, rotate};
use crate::model::layout::Body;

#[derive(Clone, Copy, Debug)]
pub struct Pose<T> {
    pub origin: Vec3<T>,
    /// (x, y, z, w)
    pub quaternion: [T; 4],
}

impl<T: Real> Pose<T> {
    #[inline(always)]
    fn from_entries(entries: [T; 7]) -> Self {
        Self { origin: read(&entries, 0), quaternion: read(&entries, 3) }
    }

    #[inline(always)]
    fn identity() -> Self {
        Self::from_entries([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0].map(T::lit))
    }

    fn then(self, inner: Self) -> Self {
        let arm = rotate(self.quaternion, inner.origin);
        Self { origin: from_fn(|i| self.origin[i] + arm[i]), quaternion: product(self.quaternion, inner.quaternion) }
    }

    /// The twist of this frame in its own axes, if the one that it stands in turns about `axis`.
    fn turned_about(self, axis: Vec3<T>) -> Twist<T> {
        Twist { angular: self.in_own_axes(axis), linear: self.in_own_axes(cross(axis, self.origin)) }
    }

    fn slid_along(self, axis: Vec3<T>) -> Twist<T> {
        Twist { angular: [T::lit(0.0); 3], linear: self.in_own_axes(axis) }
    }

    pub fn in_own_axes(self, vector: Vec3<T>) -> Vec3<T> {
        rotate(conjugate(self.quaternion), vector)
    }
}

#[derive(Clone, Copy)]
pub struct Twist<T> {
    pub angular: Vec3<T>,
    pub linear: Vec3<T>,
}

impl<T> Twist<T> {
    pub const SIZE: usize = 6;
}

/// A coordinate's places in q and in q̇, and the motion for each unit of it: `ratio` times the unit vector `axis`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the type's comment has them")]
pub struct Drive<T> {
    pub position: usize,
    pub velocity: usize,
    pub axis: Vec3<T>,
    pub ratio: T,
}

impl<T: Real> Drive<T> {
    /// From a table's numbers.
    #[inline(always)]
    pub fn new([position, velocity]: [usize; 2], [x, y, z]: [f64; 3], ratio: f64) -> Self {
        Self { position, velocity, axis: [T::lit(x), T::lit(y), T::lit(z)], ratio: T::lit(ratio) }
    }

    fn by(self, amount: T) -> Vec3<T> {
        self.axis.map(|entry| entry * amount)
    }

    fn travel(self, q: &[T]) -> T {
        self.ratio * read::<T, 1>(q, self.position)[0]
    }
}

/// How a node moves from its place.
#[derive(Clone, Copy, Debug)]
pub enum Motion<T> {
    /// Not at all.
    Fixed,
    /// About an axis.
    Turn(Drive<T>),
    /// Along one.
    Slide(Drive<T>),
    /// As the free body that starts at these places in q and in q̇.
    Free([usize; 2]),
    /// Likewise a ball joint.
    Ball([usize; 2]),
}

/// A frame of the tree. Its parent has a lower number.
#[derive(Clone, Copy, Debug)]
pub struct Node<T> {
    parent: usize,
    place: Pose<T>,
    motion: Motion<T>,
}

impl<T: Real> Node<T> {
    /// From a table's numbers, with the pose in the parent at which its coordinates are zero.
    #[inline(always)]
    pub fn new(parent: usize, [x, y, z]: [f64; 3], [a, b, c, d]: [f64; 4], motion: Motion<T>) -> Self {
        let origin = [T::lit(x), T::lit(y), T::lit(z)];
        Self { parent, place: Pose { origin, quaternion: [T::lit(a), T::lit(b), T::lit(c), T::lit(d)] }, motion }
    }

    /// For a number that the model does not have.
    #[inline(always)]
    pub fn unknown() -> Self {
        Self::new(0, [f64::NAN; 3], [f64::NAN; 4], Motion::Fixed)
    }
}

/// The pose of the node `at` in the world. `moves` gets each velocity on the way, with the twist that a unit of it
/// gives that node in its own axes. A coordinate with followers comes several times.
pub fn walk<T: Real>(
    nodes: impl Fn(usize) -> Node<T>,
    mut at: usize,
    q: &[T],
    mut moves: impl FnMut(usize, Twist<T>),
) -> Pose<T> {
    let mut pose = Pose::identity();
    while at != 0 {
        let node = nodes(at);
        let moved = match node.motion {
            Motion::Fixed => pose,
            Motion::Turn(drive) => {
                moves(drive.velocity, pose.turned_about(drive.by(drive.ratio)));
                let ([sin], [cos]) = T::sin_cos_all([drive.travel(q) * T::lit(0.5)]);
                let [x, y, z] = drive.by(sin);
                Pose { quaternion: [x, y, z, cos], ..Pose::identity() }.then(pose)
            }
            Motion::Slide(drive) => {
                moves(drive.velocity, pose.slid_along(drive.by(drive.ratio)));
                Pose { origin: drive.by(drive.travel(q)), ..Pose::identity() }.then(pose)
            }
            Motion::Free([position, velocity]) => moved_by(Body { position, velocity, hidden: 0 }, q, pose, &mut moves),
            Motion::Ball([position, velocity]) => moved_by(Body { position, velocity, hidden: 3 }, q, pose, &mut moves),
        };
        pose = node.place.then(moved);
        at = node.parent;
    }
    pose
}

fn moved_by<T: Real>(body: Body, q: &[T], pose: Pose<T>, moves: &mut impl FnMut(usize, Twist<T>)) -> Pose<T> {
    for freedom in body.hidden..Twist::<T>::SIZE {
        let axis = from_fn(|i| if i == freedom % 3 { T::lit(1.0) } else { T::lit(0.0) });
        let twist = if freedom < 3 { pose.slid_along(axis) } else { pose.turned_about(axis) };
        moves(body.velocity + freedom - body.hidden, twist);
    }
    Pose::from_entries(normalised(body.pose(q))).then(pose)
}
