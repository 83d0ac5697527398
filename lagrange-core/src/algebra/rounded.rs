//! A number with an estimate of its rounding error.
//!
//! That tells a small value from terms that cancel, in any units. The errors add as independent ones do:
//! a strict bound would grow with each rotation of a chain, until everything looked like zero.

use std::ops::{Add, Div, Mul, Neg};

/// A function's slope is taken over this many errors of its argument, so that its own rounding does not show.
const SLOPE_SPAN: f64 = 1e3;
/// A value within this many errors of zero is zero.
pub const MARGIN: f64 = 32.0;

/// Arithmetic carries the errors of its operands along, and [`rounded`](Self::rounded) adds that of the result.
#[derive(Clone, Copy)]
pub struct Rounded {
    pub value: f64,
    pub error: f64,
}

impl Rounded {
    pub const ONE: Self = Self::exact(1.0);

    pub const fn exact(value: f64) -> Self {
        Self { value, error: 0.0 }
    }

    pub fn rounded(self) -> Self {
        Self { error: self.error.hypot(f64::EPSILON * self.value), ..self }
    }

    pub fn is_zero(self) -> bool {
        self.value.abs() <= MARGIN * self.error
    }

    pub fn abs(self) -> Self {
        Self { value: self.value.abs(), ..self }
    }

    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let value = function(self.value);
        let change = (function(self.value + SLOPE_SPAN * self.error) - value) / SLOPE_SPAN;
        Self { value, error: if change.is_finite() { change.abs() } else { 0.0 } }
    }
}

impl Neg for Rounded {
    type Output = Self;

    fn neg(self) -> Self {
        Self { value: -self.value, ..self }
    }
}

impl Add for Rounded {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, error: self.error.hypot(other.error) }
    }
}

impl Mul for Rounded {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        // The errors' own product is all that is left where both factors are rounding.
        let error = (self.error * other.value.hypot(other.error)).hypot(other.error * self.value);
        Self { value: self.value * other.value, error }
    }
}

impl Div for Rounded {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let value = self.value / other.value;
        Self { value, error: self.error.hypot(value * other.error) / other.value.abs() }
    }
}
