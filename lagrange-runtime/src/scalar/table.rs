//! Looks up a function that is a polynomial between knots.
//!
//! n knots make n + 1 pieces. Each is written in the distance from the knot at its left, or the first from the first knot.

use super::{Float, Real};

/// Numbers in both precisions, so that `f32` code holds no `f64`. A linker drops those that are not used.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// In `f32`.
    pub single: &'static [f32],
    /// In `f64`.
    pub double: &'static [f64],
}

impl Column {
    /// In the precision of `T`.
    #[inline(always)]
    pub fn of<T: Real>(self) -> &'static [T::Scalar] {
        T::Scalar::column(self)
    }
}

/// Declares a [`Column`] of so many numbers.
#[doc(hidden)]
#[macro_export]
macro_rules! table_column {
    ($name:ident, $length:literal, $numbers:expr) => {
        const $name: $crate::internal::Column = {
            static DOUBLE: [::core::primitive::f64; $length] = $numbers;
            static SINGLE: [::core::primitive::f32; $length] = $crate::internal::narrowed(&DOUBLE);
            $crate::internal::Column { single: &SINGLE, double: &DOUBLE }
        };
    };
}

/// The same numbers in `f32`.
pub const fn narrowed<const N: usize>(numbers: &[f64; N]) -> [f32; N] {
    let mut narrow = [0.0; N];
    let mut at = 0;
    while at < N {
        narrow[at] = numbers[at] as f32;
        at += 1;
    }
    narrow
}

#[inline(always)]
fn entry<T: Real>(entries: &[T], at: usize) -> T {
    entries.get(at).copied().unwrap_or(T::lit(0.0))
}

/// The number of x's piece, and as its fraction how far x is along that.
#[inline]
pub fn place<T: Real>(knots: &[T::Scalar], x: T) -> T {
    let lit = T::Scalar::lit;
    T::from_lanes(|lane| {
        let x = x.lane(lane);
        let left = knots.get(1..knots.len().saturating_sub(1)).unwrap_or_default().partition_point(|&knot| knot <= x);
        let start = entry(knots, left);
        let along = (x - start) / (entry(knots, left + 1) - start);
        let inside = Float::min(Float::max(along, lit(0.0)), lit(1.0));
        let beyond = along - inside;
        T::Scalar::from_index(left + 1) + inside + beyond / (lit(1.0) + lit(2.0) * beyond.abs())
    })
}

/// A derivative of one piece's polynomial, at any x. Each piece has `WIDTH` coefficients, by rising power.
#[inline]
pub fn curve<const ORDER: usize, const WIDTH: usize, T: Real>(
    knots: &[T::Scalar],
    coefficients: &[impl Real<Scalar = T::Scalar>],
    x: T,
    piece: T,
) -> T {
    T::from_lanes(|lane| {
        let piece = piece.lane(lane).to_index().min(knots.len());
        let offset = x.lane(lane) - entry(knots, piece.saturating_sub(1));
        let term = |power: usize| {
            let factor = T::Scalar::from_index((power + 1 - ORDER..=power).product());
            factor * entry(coefficients, piece * WIDTH + power).lane(lane)
        };
        (ORDER..WIDTH).rev().fold(T::Scalar::lit(0.0), |sum, power| sum * offset + term(power))
    })
}
