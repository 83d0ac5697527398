//! `f32` and `f64` as [`Real`]. Nothing on `f32` computes in `f64`, which small processors emulate.

use super::product::matmul_in;
use super::real::Sealed;
use super::sincos::{self, Pack};
use super::table::Column;
use super::{Float, Job, Real, vector};

/// Functions that `std` has from the platform, and `libm` where there is none.
macro_rules! library {
    ($float:ty: $($name:ident($($other:ident)?) $in_std:ident $in_libm:ident,)*) => {$(
        #[inline]
        fn $name(self $(, $other: Self)?) -> Self {
            #[cfg(feature = "std")]
            return <$float>::$in_std(self $(, $other)?);
            #[cfg(not(feature = "std"))]
            libm::Libm::<$float>::$in_libm(self $(, $other)?)
        }
    )*};
}

macro_rules! float {
    ($float:ident, $narrow:ident, $wide:ident, $widest:ident, $apart:ident, $precision:ident, { $($own:tt)* }) => {
        impl Sealed for $float {}

        impl Real for $float {
            type Scalar = Self;
            const MAY_FUSE: bool = super::fused::PAYS;

            #[inline(always)]
            fn lane(self, _: usize) -> Self {
                self
            }

            #[inline(always)]
            fn from_lanes(mut lane: impl FnMut(usize) -> Self) -> Self {
                lane(0)
            }

            #[inline(always)]
            fn lit(value: f64) -> Self {
                value as Self
            }

            // Without the instruction, `std`'s is a slow library call.
            #[cfg(all(feature = "std", any(target_feature = "fma", target_arch = "aarch64")))]
            #[inline(always)]
            fn mul_add(self, b: Self, c: Self) -> Self {
                <$float>::mul_add(self, b, c)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn sin_cos_all<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
                sincos::of_all::<vector::$narrow, vector::$wide, N>(angles)
            }

            library! { $float:
                acos() acos acos, atan() atan atan, atan2(x) atan2 atan2, sinh() sinh sinh, cosh() cosh cosh, tanh() tanh tanh,
                asinh() asinh asinh, acosh() acosh acosh, atanh() atanh atanh,
                exp() exp exp, ln() ln log, pow(exponent) powf pow, sqrt() sqrt sqrt, floor() floor floor,
            }

            $($own)*

            #[inline(always)]
            fn as_scalars(values: &[Self]) -> Option<&[Self]> {
                Some(values)
            }

            #[inline(always)]
            fn as_scalars_mut(values: &mut [Self]) -> Option<&mut [Self]> {
                Some(values)
            }

            #[inline(always)]
            fn apart(self) -> Self {
                vector::$apart(self)
            }

            #[inline(always)]
            fn abs(self) -> Self {
                <$float>::abs(self)
            }

            #[inline(always)]
            fn sign(self) -> Self {
                if self == 0.0 { 0.0 } else { self.signum() }
            }

            #[inline(always)]
            fn less(self, other: Self) -> Self {
                Self::from(self < other)
            }

            #[inline(always)]
            fn less_eq(self, other: Self) -> Self {
                Self::from(self <= other)
            }

            #[inline(always)]
            fn equal(self, other: Self) -> Self {
                Self::from(self == other)
            }

            #[inline(always)]
            fn select(self, then: Self, otherwise: Self) -> Self {
                if self != 0.0 { then } else { otherwise }
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn matmul(n: usize, columns: usize, buffer: &mut [Self]) {
                if n >= vector::$wide::LANES {
                    matmul_in::<vector::$wide, { vector::$wide::LANES }>(n, columns, buffer);
                } else if n >= vector::$narrow::LANES {
                    matmul_in::<vector::$narrow, { vector::$narrow::LANES }>(n, columns, buffer);
                } else {
                    matmul_in::<Self, 1>(n, columns, buffer);
                }
            }

            #[inline(always)]
            fn each_lane<const N: usize>(buffer: &mut [Self; N], routine: impl Fn(&mut [Self; N])) {
                routine(buffer);
            }
        }

        impl Float for $float {
            const EPSILON: Self = <$float>::EPSILON;

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn is_finite(self) -> bool {
                <$float>::is_finite(self)
            }

            #[inline(always)]
            fn from_index(index: usize) -> Self {
                index as Self
            }

            #[inline(always)]
            fn to_index(self) -> usize {
                self as usize
            }

            #[inline(always)]
            fn column(column: Column) -> &'static [Self] {
                column.$precision
            }

            fn widest(job: impl Job<Self>) {
                vector::$widest(job);
            }
        }

        impl Pack for $float {
            #[inline(always)]
            fn xor(self, other: Self) -> Self {
                Self::from_bits(self.to_bits() ^ other.to_bits())
            }

            #[inline(always)]
            fn and(self, other: Self) -> Self {
                Self::from_bits(self.to_bits() & other.to_bits())
            }

            #[inline(always)]
            fn shifted(self, bits: i32) -> Self {
                Self::from_bits(self.to_bits() << bits)
            }

            #[inline(always)]
            fn by_sign(self, negative: Self, positive: Self) -> Self {
                if self.is_sign_negative() { negative } else { positive }
            }

            #[inline(always)]
            fn any_above(self, limit: Self) -> bool {
                self > limit
            }
        }
    };
}

float!(f64, Narrow64, Wide64, widest64, apart64, double, {
    library! { f64: tan() tan tan, asin() asin asin, }
});

// libm's `tanf` and `asinf` compute in f64.
float!(f32, Narrow32, Wide32, widest32, apart32, single, {
    #[inline]
    fn tan(self) -> Self {
        let ([sin], [cos]) = Self::sin_cos_all([self]);
        sin / cos
    }

    #[inline]
    fn asin(self) -> Self {
        Real::atan2(self, Real::sqrt((1.0 - self) * (1.0 + self)))
    }
});
