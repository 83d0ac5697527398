//! What is known of a value's unit, and how that carries through arithmetic.

use std::ops::{Div, Mul};

use super::Unit;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    /// It holds a name without a unit, so it fits anything.
    Unknown,
    /// It holds a bare number and no stated unit. That is a pure factor in a product, but may stand for anything in a sum,
    /// as in `x - 0.5 * t`.
    Loose(Unit),
    /// The language gives it, as for `t` or a frame's origin. Only a stated unit can contradict it.
    Implied(Unit),
    Stated(Unit),
}

/// Two units that should be the same.
pub struct Clash(pub Unit, pub Unit);

impl Measure {
    pub const NUMBER: Self = Self::Loose(Unit::ONE);

    pub fn map(self, change: impl Fn(Unit) -> Option<Unit>) -> Self {
        let changed = match self {
            Self::Unknown => None,
            Self::Loose(unit) => change(unit).map(Self::Loose),
            Self::Implied(unit) => change(unit).map(Self::Implied),
            Self::Stated(unit) => change(unit).map(Self::Stated),
        };
        changed.unwrap_or(Self::Unknown)
    }

    pub fn per_second(self) -> Self {
        self.map(|unit| Some(unit / Unit::SECOND))
    }

    pub fn raised(self, power: f64) -> Self {
        self.map(|unit| unit.raised(power))
    }

    /// That of a sine, a sign or any other pure number that is made of it.
    pub fn pure(self) -> Self {
        self.map(|_| Some(Unit::ONE))
    }

    /// That of a sum, or of a choice between two values.
    pub fn alike(self, other: Self) -> Result<Self, Clash> {
        use Measure::{Implied, Loose, Stated};
        match (self, other) {
            (Stated(a), Stated(b) | Implied(b)) | (Implied(a), Stated(b)) if a != b => Err(Clash(a, b)),
            (Stated(unit), _) | (_, Stated(unit)) => Ok(Stated(unit)),
            (Implied(unit), Loose(_)) | (Loose(_), Implied(unit)) => Ok(Implied(unit)),
            _ => Ok(if self == other { self } else { Self::Unknown }),
        }
    }
}

impl Mul for Measure {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        use Measure::{Implied, Loose, Stated, Unknown};
        match (self, other) {
            (Unknown, _) | (_, Unknown) => Unknown,
            (Stated(a), Stated(b) | Implied(b) | Loose(b)) | (Implied(a) | Loose(a), Stated(b)) => Stated(a * b),
            (Implied(a), Implied(b)) => Implied(a * b),
            (Loose(a), Implied(b) | Loose(b)) | (Implied(a), Loose(b)) => Loose(a * b),
        }
    }
}

impl Div for Measure {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        self.mul(other.raised(-1.0))
    }
}
