//! A unit as powers of the SI's base units, and its spelling.

use std::array::from_fn;
use std::fmt;
use std::ops::{Div, Mul};

const BASES: [&str; 7] = ["kg", "m", "s", "A", "K", "mol", "cd"];
/// Powers are held in these parts of one, so that roots of units are units.
const PARTS: i16 = 60;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Unit([i16; BASES.len()]);

/// By its powers of kg, m, s and A.
const fn derived(kg: i16, m: i16, s: i16, amperes: i16) -> Unit {
    Unit([kg * PARTS, m * PARTS, s * PARTS, amperes * PARTS, 0, 0, 0])
}

/// The coherent units with names of their own. Messages use the first [`COMMON`].
const NAMED: [(&str, Unit); 17] = [
    ("N", Unit::NEWTON),
    ("J", Unit::JOULE),
    ("W", Unit::WATT),
    ("Pa", derived(1, -1, -2, 0)),
    ("V", derived(1, 2, -3, -1)),
    ("C", derived(0, 0, 1, 1)),
    ("ohm", derived(1, 2, -3, -2)),
    ("F", derived(-1, -2, 4, 2)),
    ("H", derived(1, 2, -2, -2)),
    ("Wb", derived(1, 2, -2, -1)),
    ("T", derived(1, 0, -2, -1)),
    ("Hz", derived(0, 0, -1, 0)),
    ("S", derived(-1, -2, 3, 2)),
    ("Ω", derived(1, 2, -3, -2)),
    ("Ohm", derived(1, 2, -3, -2)),
    ("rad", Unit::ONE),
    ("sr", Unit::ONE),
];
const COMMON: usize = 11;

impl Unit {
    pub const ONE: Self = derived(0, 0, 0, 0);
    pub const KILOGRAM: Self = derived(1, 0, 0, 0);
    pub const METRE: Self = derived(0, 1, 0, 0);
    pub const SECOND: Self = derived(0, 0, 1, 0);
    pub const NEWTON: Self = derived(1, 1, -2, 0);
    pub const JOULE: Self = derived(1, 2, -2, 0);
    pub const WATT: Self = derived(1, 2, -3, 0);

    pub fn named(name: &str) -> Option<Self> {
        let base =
            BASES.iter().position(|&base| base == name).map(|at| Self(from_fn(|own| PARTS * i16::from(own == at))));
        base.or_else(|| NAMED.iter().find(|(own, _)| *own == name).map(|&(_, unit)| unit))
    }

    /// `None` for a power that no unit has.
    pub fn raised(self, power: f64) -> Option<Self> {
        let parts = self.0.map(|own| f64::from(own) * power);
        let is_whole = |part: &f64| (part - part.round()).abs() < 1e-9 && part.abs() < f64::from(i16::MAX);
        parts.iter().all(is_whole).then(|| Self(parts.map(|part| part.round() as i16)))
    }

    fn own_name(self) -> Option<&'static str> {
        NAMED[..COMMON].iter().find(|(_, unit)| *unit == self).map(|&(name, _)| name)
    }

    /// For the axis of a plot.
    pub fn label(self) -> String {
        self.own_name().map_or_else(|| self.in_bases(), String::from)
    }

    fn in_bases(self) -> String {
        let side = |sign: i16| {
            let factor = |(name, parts): (&str, i16)| match parts.saturating_mul(sign) {
                ..=0 => None,
                PARTS => Some(name.to_owned()),
                parts => Some(format!("{name}^{}", (f64::from(parts) / f64::from(PARTS)) as f32)),
            };
            Vec::from_iter(BASES.into_iter().zip(self.0).filter_map(factor))
        };
        let above = if side(1).is_empty() { "1".into() } else { side(1).join("*") };
        match &side(-1)[..] {
            [] => above,
            [only] => format!("{above}/{only}"),
            several => format!("{above}/({})", several.join("*")),
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.own_name() {
            Some(name) => write!(f, "{name} ({})", self.in_bases()),
            None if *self == Self::ONE => f.write_str("1 (a pure number, or rad)"),
            None => f.write_str(&self.in_bases()),
        }
    }
}

impl Mul for Unit {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self(from_fn(|at| self.0[at].saturating_add(other.0[at])))
    }
}

impl Div for Unit {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        Self(from_fn(|at| self.0[at].saturating_sub(other.0[at])))
    }
}
