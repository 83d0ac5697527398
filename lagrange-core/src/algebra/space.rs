//! Vectors, rotations and poses in three dimensions, with expressions as entries.

use std::array::from_fn;

use super::{Expr, Graph};

pub type Vec3 = [Expr; 3];
/// By rows.
pub type Mat3 = [Vec3; 3];

const O: Expr = Expr::ZERO;
const I: Expr = Expr::ONE;
pub const ORIGIN: Vec3 = [O; 3];
pub const IDENTITY: Mat3 = [[I, O, O], [O, I, O], [O, O, I]];

pub fn transpose(m: Mat3) -> Mat3 {
    from_fn(|i| from_fn(|j| m[j][i]))
}

pub fn negated(v: Vec3) -> Vec3 {
    v.map(|e| -e)
}

/// The matrix of `v ×`.
pub fn skew([x, y, z]: Vec3) -> Mat3 {
    [[O, -z, y], [z, O, -x], [-y, x, O]]
}

/// The rotation about the x, y or z axis with this sine and cosine.
pub fn rotation(axis: usize, (sin, cos): (Expr, Expr)) -> Mat3 {
    let i = (axis + 1) % 3;
    let j = (axis + 2) % 3;
    let mut m = IDENTITY;
    (m[i][i], m[i][j], m[j][i], m[j][j]) = (cos, -sin, sin, cos);
    m
}

/// A rotation and an origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pose {
    pub rotation: Mat3,
    pub origin: Vec3,
}

impl Pose {
    pub const IDENTITY: Self = Self { rotation: IDENTITY, origin: ORIGIN };

    pub fn shift(origin: Vec3) -> Self {
        Self { rotation: IDENTITY, origin }
    }

    pub fn turn(rotation: Mat3) -> Self {
        Self { rotation, origin: ORIGIN }
    }
}

impl Graph {
    pub fn add3(&mut self, a: Vec3, b: Vec3) -> Vec3 {
        from_fn(|i| self.add(a[i], b[i]))
    }

    pub fn scale3(&mut self, factor: Expr, v: Vec3) -> Vec3 {
        v.map(|e| self.mul(factor, e))
    }

    pub fn constant3(&mut self, v: [f64; 3]) -> Vec3 {
        v.map(|x| self.constant(x))
    }

    pub fn value3(&self, v: Vec3) -> Option<[f64; 3]> {
        Some([self.value(v[0])?, self.value(v[1])?, self.value(v[2])?])
    }

    pub fn cross(&mut self, a: Vec3, b: Vec3) -> Vec3 {
        self.apply(skew(a), b)
    }

    /// `a × b + c`
    pub fn cross_add(&mut self, a: Vec3, b: Vec3, c: Vec3) -> Vec3 {
        let product = self.cross(a, b);
        self.add3(product, c)
    }

    pub fn apply(&mut self, m: Mat3, v: Vec3) -> Vec3 {
        m.map(|row| self.dot(&row, &v))
    }

    pub fn compose(&mut self, a: Mat3, b: Mat3) -> Mat3 {
        a.map(|row| self.apply(transpose(b), row))
    }

    /// `r m rᵀ` for a symmetric `m`.
    pub fn congruent(&mut self, r: Mat3, m: Mat3) -> Mat3 {
        let half = self.compose(r, m);
        from_fn(|i| from_fn(|j| self.dot(&half[i.min(j)], &r[i.max(j)])))
    }

    /// The rotation about a unit vector (Rodrigues): a aᵀ + cos (1 − a aᵀ) + sin [a]×.
    pub fn rotation_about(&mut self, axis: Vec3, angle: Expr) -> Mat3 {
        let (sin, cos) = self.sin_cos(angle);
        from_fn(|i| {
            from_fn(|j| {
                let along = self.mul(axis[i], axis[j]);
                let across = self.sub(IDENTITY[i][j], along);
                self.dot(&[I, cos, sin], &[along, across, skew(axis)[i][j]])
            })
        })
    }

    /// The point `local` of a frame at `pose`.
    pub fn place(&mut self, pose: Pose, local: Vec3) -> Vec3 {
        let turned = self.apply(pose.rotation, local);
        self.add3(pose.origin, turned)
    }

    pub fn compose_poses(&mut self, a: Pose, b: Pose) -> Pose {
        Pose { rotation: self.compose(a.rotation, b.rotation), origin: self.place(a, b.origin) }
    }

    pub fn invert_pose(&mut self, pose: Pose) -> Pose {
        let rotation = transpose(pose.rotation);
        Pose { rotation, origin: negated(self.apply(rotation, pose.origin)) }
    }
}

pub fn normalised(v: [f64; 3]) -> [f64; 3] {
    let length = v[0].hypot(v[1]).hypot(v[2]);
    v.map(|component| component / length)
}

/// Unit vectors x and y that make a right-handed frame with the unit vector `z`. For an axis of the
/// world they are the two axes after it.
pub fn plane_of(z: [f64; 3]) -> [[f64; 3]; 2] {
    let nearest = (0..3).max_by(|&a, &b| z[a].abs().total_cmp(&z[b].abs())).expect("there are three");
    let next = (nearest + 1) % 3;
    let x = normalised(from_fn(|i| f64::from(i == next) - z[next] * z[i]));
    [x, from_fn(|i| z[(i + 1) % 3] * x[(i + 2) % 3] - z[(i + 2) % 3] * x[(i + 1) % 3])]
}
