//! Poses as numbers, and every way in which MJCF spells one.

use std::array::from_fn;

use super::super::element::Element;
use super::super::parts::Origin;
use super::Read;
use super::classes::Layers;
use super::settings::Settings;
use crate::source::Diagnostic;

pub type Vector = [f64; 3];

pub const SPELLINGS: &str = "pos quat axisangle euler xyaxes zaxis";
/// Below this a direction is none.
const SHORTEST: f64 = 1e-14;

pub fn cross(a: Vector, b: Vector) -> Vector {
    from_fn(|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3])
}

pub fn dot(a: Vector, b: Vector) -> f64 {
    (0..3).map(|i| a[i] * b[i]).sum()
}

/// `None` if it has no direction.
pub fn unit<const N: usize>(v: [f64; N]) -> Option<[f64; N]> {
    let length = v.into_iter().fold(0.0, f64::hypot);
    (length > SHORTEST).then(|| v.map(|entry| entry / length))
}

/// A unit quaternion (w, x, y, z), in MJCF's order.
#[derive(Clone, Copy, PartialEq)]
pub struct Turn(pub [f64; 4]);

impl Turn {
    pub const NONE: Self = Self([1.0, 0.0, 0.0, 0.0]);

    pub fn about(axis: Vector, angle: f64) -> Self {
        let (sin, cos) = (angle / 2.0).sin_cos();
        Self([cos, sin * axis[0], sin * axis[1], sin * axis[2]])
    }

    /// The shortest one that takes z to a unit vector.
    pub fn towards(z: Vector) -> Self {
        let axis = cross([0.0, 0.0, 1.0], z);
        Self::about(unit(axis).unwrap_or([1.0, 0.0, 0.0]), dot(axis, axis).sqrt().atan2(z[2]))
    }

    /// The largest column of 4 q qᵀ, normalised.
    fn with_axes([x, y, z]: [Vector; 3]) -> Self {
        let columns = [
            [1.0 + x[0] + y[1] + z[2], y[2] - z[1], z[0] - x[2], x[1] - y[0]],
            [y[2] - z[1], 1.0 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2]],
            [z[0] - x[2], x[1] + y[0], 1.0 - x[0] + y[1] - z[2], y[2] + z[1]],
            [x[1] - y[0], z[0] + x[2], y[2] + z[1], 1.0 - x[0] - y[1] + z[2]],
        ];
        let best = (0..4).fold(0, |best, at| if columns[at][at] > columns[best][best] { at } else { best });
        unit(columns[best]).map_or(Self::NONE, Self)
    }

    pub fn then(self, other: Self) -> Self {
        let ([a, u @ ..], [b, v @ ..]) = (self.0, other.0);
        let [x, y, z] = from_fn(|i| a * v[i] + b * u[i] + cross(u, v)[i]);
        Self([a * b - dot(u, v), x, y, z])
    }

    pub fn inverse(self) -> Self {
        let [w, x, y, z] = self.0;
        Self([w, -x, -y, -z])
    }

    pub fn apply(self, v: Vector) -> Vector {
        let [w, u @ ..] = self.0;
        let once = cross(u, v);
        from_fn(|i| v[i] + 2.0 * (w * once[i] + cross(u, once)[i]))
    }

    /// In our own order.
    pub fn xyzw(self) -> [f64; 4] {
        let [w, x, y, z] = self.0;
        [x, y, z, w]
    }

    fn read(layers: &Layers, settings: &Settings) -> Read<Self> {
        for &element in layers.0.iter().rev() {
            let mut spelt = SPELLINGS.split(' ').skip(1).filter_map(|name| element.attribute(name));
            if let Some(second) = spelt.nth(1) {
                return Err(Diagnostic::error(second.span, "this is a second rotation").help("keep one"));
            }
            if let Some(turn) = Self::spelt(element, settings)? {
                return Ok(turn);
            }
        }
        Ok(Self::NONE)
    }

    fn spelt(element: Element, settings: &Settings) -> Read<Option<Self>> {
        let direction = |v: Vector| unit(v).ok_or_else(|| no_direction(element));
        if let Some(quaternion) = element.numbers("quat")? {
            return unit(quaternion).map(|unit| Some(Self(unit))).ok_or_else(|| no_direction(element));
        }
        if let Some([x, y, z, angle]) = element.numbers("axisangle")? {
            return Ok(Some(Self::about(direction([x, y, z])?, angle * settings.angle)));
        }
        if let Some([a, b, c, y @ ..]) = element.numbers::<6>("xyaxes")? {
            let x = direction([a, b, c])?;
            let y = direction(from_fn(|i| y[i] - dot(x, y) * x[i]))?;
            return Ok(Some(Self::with_axes([x, y, cross(x, y)])));
        }
        if let Some(z) = element.numbers("zaxis")? {
            return Ok(Some(Self::towards(direction(z)?)));
        }
        let Some(angles) = element.numbers::<3>("euler")? else { return Ok(None) };
        // A small letter is an axis that turns along, and a capital one an axis that stays.
        Ok(Some(settings.euler.into_iter().zip(angles).fold(Self::NONE, |so_far, (letter, angle)| {
            let axis = [b'x', b'y', b'z'].map(|own| f64::from(own == letter.to_ascii_lowercase()));
            let turn = Self::about(axis, angle * settings.angle);
            if letter.is_ascii_lowercase() { so_far.then(turn) } else { turn.then(so_far) }
        })))
    }
}

fn no_direction(element: Element) -> Diagnostic {
    Diagnostic::error(element.span(), format!("the rotation of this `{}` has no direction", element.tag()))
}

#[derive(Clone, Copy)]
pub struct Placement {
    pub shift: Vector,
    pub turn: Turn,
}

impl Placement {
    pub const NONE: Self = Self::at([0.0; 3]);

    pub const fn at(shift: Vector) -> Self {
        Self { shift, turn: Turn::NONE }
    }

    pub fn read(layers: &Layers, settings: &Settings) -> Read<Self> {
        Ok(Self { shift: layers.numbers("pos", [0.0; 3])?, turn: Turn::read(layers, settings)? })
    }

    /// The same for a geom or a site, with half the length if `fromto` gives it.
    pub fn of_shape(layers: &Layers, settings: &Settings) -> Read<(Self, Option<f64>)> {
        let Some([a, b, c, to @ ..]) = layers.whole::<6>("fromto")? else {
            return Ok((Self::read(layers, settings)?, None));
        };
        let from = [a, b, c];
        let along = from_fn(|i| from[i] - to[i]);
        let turn = unit(along).map(Turn::towards).ok_or_else(|| no_direction(layers.own()))?;
        Ok((Self { shift: from_fn(|i| (from[i] + to[i]) / 2.0), turn }, Some(dot(along, along).sqrt() / 2.0)))
    }

    pub fn then(self, other: Self) -> Self {
        let turned = self.turn.apply(other.shift);
        Self { shift: from_fn(|i| self.shift[i] + turned[i]), turn: self.turn.then(other.turn) }
    }

    pub fn inverse(self) -> Self {
        Self { shift: self.turn.inverse().apply(self.shift).map(|entry| -entry), turn: self.turn.inverse() }
    }

    pub fn origin(self) -> Origin {
        Origin::new(self.shift, self.turn.xyzw())
    }
}
