//! The positions of a free body, as an element of SE(3): an origin and a quaternion (x, y, z, w).
//! Its velocities and small changes are (linear, angular) in its own axes.

use core::array::from_fn;

use crate::Real;

pub type Vec3<T> = [T; 3];

/// `N` entries from `start`, with zeros past the end.
#[inline(always)]
pub fn read<T: Real, const N: usize>(entries: &[T], start: usize) -> [T; N] {
    from_fn(|i| entries.get(start + i).copied().unwrap_or(T::lit(0.0)))
}

#[inline(always)]
pub fn cross<T: Real>(a: Vec3<T>, b: Vec3<T>) -> Vec3<T> {
    from_fn(|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3])
}

#[inline(always)]
pub fn square<T: Real, const N: usize>(v: [T; N]) -> T {
    v.into_iter().fold(T::lit(0.0), |sum, x| x.mul_add(x, sum))
}

#[inline(always)]
pub fn product<T: Real>(a: [T; 4], b: [T; 4]) -> [T; 4] {
    let u = read(&a, 0);
    let v = read(&b, 0);
    let [x, y, z] = cross(u, v);
    let w = a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2];
    [x + a[3] * b[0] + b[3] * a[0], y + a[3] * b[1] + b[3] * a[1], z + a[3] * b[2] + b[3] * a[2], w]
}

#[inline(always)]
pub fn conjugate<T: Real>([x, y, z, w]: [T; 4]) -> [T; 4] {
    [-x, -y, -z, w]
}

/// `v + a w × v + b w × (w × v)`, the form of every rotation and of its Jacobians.
#[inline(always)]
fn series<T: Real>(v: Vec3<T>, w: Vec3<T>, a: T, b: T) -> Vec3<T> {
    let once = cross(w, v);
    let twice = cross(w, once);
    from_fn(|i| v[i] + a * once[i] + b * twice[i])
}

/// `v` turned by a quaternion of any length.
#[inline(always)]
pub fn rotate<T: Real>(quaternion: [T; 4], v: Vec3<T>) -> Vec3<T> {
    let factor = T::lit(2.0) / square(quaternion);
    series(v, read(&quaternion, 0), factor * quaternion[3], factor)
}

/// The rate of the seven positions.
#[inline(always)]
pub fn rate<T: Real>(pose: [T; 7], twist: [T; 6]) -> [T; 7] {
    let quaternion = read(&pose, 3);
    let half = T::lit(0.5);
    let [x, y, z] = rotate(quaternion, read(&twist, 0));
    let [a, b, c, d] = product(quaternion, [half * twist[3], half * twist[4], half * twist[5], T::lit(0.0)]);
    [x, y, z, a, b, c, d]
}

/// The twist that has this rate: the inverse of [`rate`].
#[inline(always)]
pub fn twist<T: Real>(pose: [T; 7], rate: [T; 7]) -> [T; 6] {
    let back = conjugate(read(&pose, 3));
    let [x, y, z] = rotate(back, read(&rate, 0));
    let [a, b, c, _] = product(back, read(&rate, 3));
    let factor = T::lit(2.0) / square(back);
    [x, y, z, factor * a, factor * b, factor * c]
}

#[inline(always)]
pub fn normalised<T: Real>(pose: [T; 7]) -> [T; 7] {
    let length = square::<T, 4>(read(&pose, 3)).sqrt();
    from_fn(|i| if i < 3 { pose[i] } else { pose[i] / length })
}

/// `exact` for a rotation by an angle with this square, or a series where that would lose its digits.
#[inline(always)]
fn unless_small<T: Real>(square: T, exact: T, [a, b, c]: [f64; 3]) -> T {
    square.less(T::lit(1e-4)).select(T::lit(a) + square * (T::lit(b) + square * T::lit(c)), exact)
}

/// pose · exp(change)
#[inline]
pub fn displaced<T: Real>(pose: [T; 7], change: [T; 6]) -> [T; 7] {
    let w: Vec3<T> = read(&change, 3);
    let one = T::lit(1.0);
    let two = T::lit(2.0);
    let angle = square(w).sqrt();
    let ([sin], [cos]) = T::sin_cos_all([angle / two]);
    let half = unless_small(square(w), sin / angle, [0.5, -1.0 / 48.0, 1.0 / 3840.0]);
    let cubic = unless_small(square(w), (one - two * half * cos) / square(w), [1.0 / 6.0, -1.0 / 120.0, 1.0 / 5040.0]);
    let [x, y, z] = rotate(read(&pose, 3), series(read(&change, 0), w, two * half * half, cubic));
    let [a, b, c, d] = product(read(&pose, 3), [half * w[0], half * w[1], half * w[2], cos]);
    normalised([pose[0] + x, pose[1] + y, pose[2] + z, a, b, c, d])
}

/// log(from⁻¹ · to)
#[inline]
pub fn difference<T: Real>(to: [T; 7], from: [T; 7]) -> [T; 6] {
    let back = conjugate(read(&normalised(from), 3));
    let one = T::lit(1.0);
    let two = T::lit(2.0);
    let turn = product(back, read(&normalised(to), 3));
    let sin = square::<T, 3>(read(&turn, 0)).sqrt();
    let cos = turn[3].abs();
    let angle = two * sin.atan2(cos);
    let ratio = unless_small(angle * angle, angle / sin, [2.0, 1.0 / 12.0, 7.0 / 2880.0]);
    let w: Vec3<T> = from_fn(|i| turn[3].less(T::lit(0.0)).select(-ratio, ratio) * turn[i]);
    let quadratic =
        unless_small(square(w), (one - ratio * cos / two) / square(w), [1.0 / 12.0, 1.0 / 720.0, 1.0 / 30240.0]);
    let [x, y, z] = series(rotate(back, from_fn(|i| to[i] - from[i])), w, T::lit(-0.5), quadratic);
    [x, y, z, w[0], w[1], w[2]]
}
