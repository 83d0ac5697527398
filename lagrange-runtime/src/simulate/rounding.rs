//! When two values of a run count as the same.

use crate::Float;

/// Times closer than this differ by rounding alone.
#[inline]
pub fn slack<T: Float>(t: T) -> T {
    T::lit(4.0) * T::EPSILON * t.abs()
}

/// The fraction of its own size within which a value is on a surface. It leaves room for the rounding of a long formula.
#[inline]
pub fn resolution<T: Float>() -> T {
    Float::max(T::lit(1e-12), T::lit(8.0) * T::EPSILON)
}

/// Weights between ½ and 1 with either sign, in no pattern that a model's formulas could cancel.
pub fn irregular<T: Float>(at: usize, series: usize) -> T {
    const BITS: u32 = 16;
    // Knuth's multiplicative hash.
    let mix = |x: u32| (x ^ x >> 15).wrapping_mul(2_654_435_761);
    let bits = mix(mix(mix(series as u32 + 1) ^ at as u32)) >> (u32::BITS - BITS);
    let size = T::lit(0.5) + T::from_index(bits as usize) / T::from_index(2 << BITS);
    if bits.is_multiple_of(2) { size } else { -size }
}
