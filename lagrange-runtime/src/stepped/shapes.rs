//! The points at which two solids touch, or nearly do.

use core::array::from_fn;

use super::scene::{Form, Solid};
use crate::Float;
use crate::model::free::{Vec3, cross, read, square};

/// Capsules whose axes make a squared sine below this may lie along each other, and get a point at each end of that.
const ALONGSIDE: f64 = 1e-2;

#[inline(always)]
pub fn dot<T: Float>(a: Vec3<T>, b: Vec3<T>) -> T {
    a[0].mul_add(b[0], a[1].mul_add(b[1], a[2] * b[2]))
}

/// a + factor b
#[inline(always)]
pub fn plus<T: Float>(a: Vec3<T>, factor: T, b: Vec3<T>) -> Vec3<T> {
    from_fn(|i| factor.mul_add(b[i], a[i]))
}

#[inline(always)]
pub fn minus<T: Float>(a: Vec3<T>, b: Vec3<T>) -> Vec3<T> {
    from_fn(|i| a[i] - b[i])
}

#[inline(always)]
fn unit<T: Float>(v: Vec3<T>) -> Vec3<T> {
    let factor = T::lit(1.0) / square(v).sqrt();
    v.map(|entry| factor * entry)
}

#[inline(always)]
fn within<T: Float>(value: T, bound: T) -> T {
    Float::max(-bound, Float::min(value, bound))
}

/// Two unit vectors across a normal. If that lies in a plane of the world's axes, so does the first.
#[inline]
pub fn tangents<T: Float>(normal: Vec3<T>) -> [Vec3<T>; 2] {
    let least = [0, 2].into_iter().fold(1, |best, at| if normal[at].abs() < normal[best].abs() { at } else { best });
    let first = unit(cross(from_fn(|at| T::from_index(usize::from(at == least))), normal));
    [first, cross(normal, first)]
}

/// A solid at one state.
#[derive(Clone, Copy)]
pub struct Placed<'a, T> {
    form: Form,
    values: &'a [T],
}

/// A place where two solids are near.
pub struct Near<T> {
    pub gap: T,
    /// On the surface of the first.
    pub point: Vec3<T>,
    /// From the second to the first.
    pub normal: Vec3<T>,
}

impl<'a, T: Float> Placed<'a, T> {
    #[inline]
    pub fn new(solid: &Solid, values: &'a [T]) -> Self {
        Self { form: solid.form, values: &values[solid.values..] }
    }

    #[inline(always)]
    fn vector(&self, at: usize) -> Vec3<T> {
        self.values.as_chunks().0[at]
    }

    #[inline]
    pub fn centre(&self) -> Vec3<T> {
        self.vector(0)
    }

    /// Of a round solid they are its radius, zero, and half its length.
    #[inline]
    pub fn half_sizes(&self) -> Vec3<T> {
        self.vector(1)
    }

    #[inline]
    fn radius(&self) -> T {
        self.half_sizes()[0]
    }

    #[inline]
    fn axis(&self) -> Vec3<T> {
        self.vector(2)
    }

    fn axes(&self) -> [Vec3<T>; 3] {
        [3, 4, 2].map(|at| self.vector(at))
    }

    /// No point is farther from the centre, unless it is a plane.
    #[inline]
    pub fn extent(&self) -> T {
        let [x, y, z] = self.half_sizes();
        x + y + z
    }

    /// Half of its least width. A plane has no end.
    pub fn thickness(&self) -> T {
        let [x, y, z] = self.half_sizes();
        match self.form {
            Form::Sphere | Form::Capsule => x,
            Form::Box | Form::Ellipsoid => Float::min(x, Float::min(y, z)),
            Form::Cylinder => Float::min(x, z),
            Form::Plane => T::lit(f64::INFINITY),
        }
    }

    /// The point of its axis that is nearest to `point`.
    #[inline]
    fn nearest_on_axis(&self, point: Vec3<T>) -> Vec3<T> {
        if self.form == Form::Sphere {
            return self.centre();
        }
        self.along(within(dot(minus(point, self.centre()), self.axis()), self.half_sizes()[2]))
    }

    #[inline]
    fn along(&self, distance: T) -> Vec3<T> {
        plus(self.centre(), distance, self.axis())
    }
}

/// Calls `found` where the gap is below `reach`. `heading` gives the velocity of the first against the second.
#[inline]
pub fn find<T: Float>(
    [a, b]: [Placed<T>; 2],
    reach: T,
    heading: impl FnOnce() -> Vec3<T>,
    found: &mut impl FnMut(Near<T>),
) {
    let offset = minus(a.centre(), b.centre());
    let farthest = a.extent() + b.extent() + reach;
    match b.form {
        Form::Plane if dot(offset, b.axis()) < farthest => on_plane(a, b, reach, heading, found),
        Form::Plane => {}
        _ if square(offset) >= farthest * farthest => {}
        Form::Box => sphere_on_box(a, b, reach, found),
        _ => rounded(a, b, reach, found),
    }
}

fn on_plane<T: Float>(
    solid: Placed<T>,
    plane: Placed<T>,
    reach: T,
    heading: impl FnOnce() -> Vec3<T>,
    found: &mut impl FnMut(Near<T>),
) {
    let normal = plane.axis();
    let [radius, _, half_length] = solid.half_sizes();
    let mut offer = |point: Vec3<T>| {
        let gap = dot(minus(point, plane.centre()), normal);
        if gap < reach {
            found(Near { gap, point, normal });
        }
    };
    match solid.form {
        Form::Sphere => offer(plus(solid.centre(), -radius, normal)),
        Form::Capsule => {
            [half_length, -half_length].into_iter().for_each(|end| offer(plus(solid.along(end), -radius, normal)));
        }
        Form::Box => {
            let edges = solid.half_sizes().into_iter().zip(solid.axes()).enumerate();
            // Opposite corners of a face come one after the other, which starts the solver in balance.
            for corner in [0, 7, 3, 4, 5, 2, 6, 1] {
                offer(edges.clone().fold(solid.centre(), |point, (bit, (half, axis))| {
                    plus(point, if corner >> bit & 1 == 1 { half } else { -half }, axis)
                }));
            }
        }
        Form::Cylinder => {
            let down = rim_direction(solid.axis(), normal, heading);
            let aside = cross(solid.axis(), down);
            for end in [half_length, -half_length].map(|end| solid.along(end)) {
                let spokes = [(radius, down), (-radius, down), (radius, aside), (-radius, aside)];
                spokes.into_iter().for_each(|(length, direction)| offer(plus(end, length, direction)));
            }
        }
        Form::Ellipsoid => {
            let (axes, radii) = (solid.axes(), solid.half_sizes());
            let lowest = unit(from_fn(|i| radii[i] * dot(axes[i], normal)));
            offer((0..3).fold(solid.centre(), |point, i| plus(point, -radii[i] * lowest[i], axes[i])));
        }
        Form::Plane => {}
    }
}

/// From the axis of a cylinder to the lowest point of its rim. One that stands flat would tip the way that it heads.
fn rim_direction<T: Float>(axis: Vec3<T>, normal: Vec3<T>, heading: impl FnOnce() -> Vec3<T>) -> Vec3<T> {
    let across = |v: Vec3<T>| {
        let rest = plus(v, -dot(v, axis), axis);
        (square(rest) > T::EPSILON * square(v)).then(|| unit(plus(rest, -dot(rest, axis), axis)))
    };
    across(normal.map(|entry| -entry)).or_else(|| across(heading())).unwrap_or_else(|| tangents(axis)[0])
}

/// Spheres and capsules are all points within a radius of a point or a segment.
fn rounded<T: Float>(a: Placed<T>, b: Placed<T>, reach: T, found: &mut impl FnMut(Near<T>)) {
    let radii = a.radius() + b.radius();
    let mut offer = |centre: Vec3<T>| {
        let offset = minus(centre, b.nearest_on_axis(centre));
        if square(offset) < (radii + reach) * (radii + reach) {
            let distance = square(offset).sqrt();
            let normal = match distance > T::lit(0.0) {
                true => offset.map(|entry| entry / distance),
                false => [0.0, 0.0, 1.0].map(T::lit),
            };
            found(Near { gap: distance - radii, point: plus(centre, -a.radius(), normal), normal });
        }
    };
    if a.form == Form::Sphere {
        return offer(a.centre());
    }
    let half_a = a.half_sizes()[2];
    let half_b = b.half_sizes()[2];
    let offset = minus(b.centre(), a.centre());
    let cosine = dot(a.axis(), b.axis());
    let sine_squared = T::lit(1.0) - cosine * cosine;
    let middle = dot(offset, a.axis());
    let b_from_a = dot(offset, b.axis());

    // The nearest points of the two lines, each then kept on its segment.
    let unbounded = (middle - cosine * b_from_a) / Float::max(sine_squared, T::EPSILON);
    let on_b = within(cosine * within(unbounded, half_a) - b_from_a, half_b);
    let nearest = within(cosine.mul_add(on_b, middle), half_a);
    if sine_squared > T::lit(ALONGSIDE) {
        return offer(a.along(nearest));
    }
    let [low, high] = [-half_b, half_b].map(|end| within(end.mul_add(cosine.abs(), middle), half_a));
    offer(a.along(low));
    if high > low {
        offer(a.along(high));
    }
    if low < nearest && nearest < high && sine_squared > T::EPSILON.sqrt() {
        offer(a.along(nearest));
    }
}

fn sphere_on_box<T: Float>(sphere: Placed<T>, block: Placed<T>, reach: T, found: &mut impl FnMut(Near<T>)) {
    let axes = block.axes();
    let half = block.half_sizes();
    let centre = axes.map(|axis| dot(minus(sphere.centre(), block.centre()), axis));
    let mut outward: Vec3<T> = from_fn(|i| centre[i] - within(centre[i], half[i]));
    let mut distance = square(outward).sqrt();
    if distance == T::lit(0.0) {
        let height = |at: usize| centre[at].abs() - half[at];
        let face = (1..3).fold(0, |best, at| if height(at) > height(best) { at } else { best });
        outward[face] = T::lit(if centre[face] < T::lit(0.0) { -1.0 } else { 1.0 });
        distance = height(face);
    }
    let gap = distance - sphere.radius();
    if gap < reach {
        let normal = unit(outward.into_iter().zip(axes).fold(read(&[], 0), |sum, (part, axis)| plus(sum, part, axis)));
        found(Near { gap, point: plus(sphere.centre(), -sphere.radius(), normal), normal });
    }
}
