//! The traits of the numbers that generated code runs on.

use core::fmt::Debug;
use core::ops::{Add, Div, Mul, Neg, Sub};

use super::fused::Fusable;
use super::product::matmul_by;
use super::table::Column;

macro_rules! functions_by_lane {
    ($($(#[$doc:meta])* $name:ident($($other:ident)?);)*) => {$(
        $(#[$doc])*
        #[inline]
        fn $name(self $(, $other: Self)?) -> Self {
            Self::from_lanes(|at| self.lane(at).$name($($other.lane(at))?))
        }
    )*};
}

/// A scalar, or several in the lanes of a vector register.
///
/// Generated code is generic over this, and `f32` and `f64` implement it. So can a type of your own
/// that wraps one of them: the functions then follow from [`lane`](Self::lane) and
/// [`from_lanes`](Self::from_lanes) unless you give them.
pub trait Real:
    Copy
    + Debug
    + PartialEq
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// What one lane holds.
    type Scalar: Float;
    /// The number of lanes.
    const LANES: usize = 1;
    /// Whether a single call should look for faster instructions than the build has.
    #[doc(hidden)]
    const MAY_FUSE: bool = false;

    /// The value in one lane.
    fn lane(self, at: usize) -> Self::Scalar;

    /// A value from those of its lanes.
    fn from_lanes(lane: impl FnMut(usize) -> Self::Scalar) -> Self;

    /// A constant.
    #[inline(always)]
    fn lit(value: f64) -> Self {
        Self::from_lanes(|_| Self::Scalar::lit(value))
    }

    /// `self * b + c`, fused only where the hardware is known to do that.
    #[inline(always)]
    fn mul_add(self, b: Self, c: Self) -> Self {
        self * b + c
    }

    /// The sines and the cosines of several angles.
    #[inline]
    fn sin_cos_all<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
        let of_lane = |angle: Self, at| Self::Scalar::sin_cos_all([angle.lane(at)]);
        (
            angles.map(|x| Self::from_lanes(|at| of_lane(x, at).0[0])),
            angles.map(|x| Self::from_lanes(|at| of_lane(x, at).1[0])),
        )
    }

    functions_by_lane! {
        /// The tangent.
        tan();
        /// The inverse sine.
        asin();
        /// The inverse cosine.
        acos();
        /// The inverse tangent.
        atan();
        /// The angle of the point (`x`, `self`).
        atan2(x);
        /// The hyperbolic sine.
        sinh();
        /// The hyperbolic cosine.
        cosh();
        /// The hyperbolic tangent.
        tanh();
        /// The inverse hyperbolic sine.
        asinh();
        /// The inverse hyperbolic cosine.
        acosh();
        /// The inverse hyperbolic tangent.
        atanh();
        /// The exponential.
        exp();
        /// The natural logarithm.
        ln();
        /// The power.
        pow(exponent);
        /// The square root.
        sqrt();
        /// The magnitude.
        abs();
        /// 1, −1, or 0 at zero.
        sign();
        /// The whole number at or below.
        floor();
        /// 1 where `self < other`, else 0.
        less(other);
        /// 1 where `self <= other`, else 0.
        less_eq(other);
        /// 1 where `self == other`, else 0.
        equal(other);
    }

    /// `then` where `self` is not zero, else `otherwise`.
    #[inline]
    fn select(self, then: Self, otherwise: Self) -> Self {
        Self::from_lanes(|at| self.lane(at).select(then.lane(at), otherwise.lane(at)))
    }

    /// Two values, from the two that stand side by side in memory for each lane.
    #[doc(hidden)]
    #[inline(always)]
    fn from_pairs(pair: impl Fn(usize) -> [Self::Scalar; 2]) -> [Self; 2] {
        [Self::from_lanes(|at| pair(at)[0]), Self::from_lanes(|at| pair(at)[1])]
    }

    /// The lanes of the first value, then those of the second, and so on, if they lie in memory like that.
    #[doc(hidden)]
    #[inline(always)]
    fn as_scalars(_values: &[Self]) -> Option<&[Self::Scalar]> {
        None
    }

    /// The same for writing, which only single numbers offer.
    #[doc(hidden)]
    #[inline(always)]
    fn as_scalars_mut(_values: &mut [Self]) -> Option<&mut [Self::Scalar]> {
        None
    }

    /// The same value, hidden from the compiler's vectoriser.
    #[doc(hidden)]
    #[inline(always)]
    fn apart(self) -> Self {
        self
    }

    /// Runs a piece of a kernel with the processor features that this type needs.
    #[doc(hidden)]
    #[inline(always)]
    fn part<R>(piece: impl FnOnce() -> R) -> R {
        piece()
    }

    #[doc(hidden)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn matmul(n: usize, columns: usize, buffer: &mut [Self]) {
        matmul_by(n, columns, buffer, |[entry]| entry, |entry: Self| [entry], Self::lit(0.0), Self::mul_add);
    }

    /// Runs a routine that branches on its numbers, once for each lane.
    #[doc(hidden)]
    #[inline]
    fn each_lane<const N: usize>(buffer: &mut [Self; N], routine: impl Fn(&mut [Self::Scalar; N])) {
        for at in 0..Self::LANES {
            let mut own = buffer.map(|entry| entry.lane(at));
            routine(&mut own);
            for (entry, new) in buffer.iter_mut().zip(own) {
                *entry = Self::from_lanes(|lane| if lane == at { new } else { entry.lane(lane) });
            }
        }
    }
}

pub trait Sealed: Fusable {}

/// A single number: `f32` or `f64`.
pub trait Float: Real<Scalar = Self> + PartialOrd + Sealed {
    /// The gap between 1 and the next number.
    const EPSILON: Self;

    /// The same number as an `f64`.
    fn to_f64(self) -> f64;

    /// Whether it is neither infinite nor NaN.
    fn is_finite(self) -> bool;

    /// The larger of two.
    fn max(self, other: Self) -> Self {
        if self < other { other } else { self }
    }

    /// The smaller of two.
    fn min(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    #[doc(hidden)]
    fn from_index(index: usize) -> Self;

    #[doc(hidden)]
    fn to_index(self) -> usize;

    #[doc(hidden)]
    fn column(column: Column) -> &'static [Self];

    /// Runs a job with the widest lanes that this processor has.
    #[doc(hidden)]
    fn widest(job: impl Job<Self>);
}

/// Work that can be done with any number of lanes.
pub trait Job<S> {
    /// Does it with `L`.
    fn run<L: Real<Scalar = S>>(self);
}

/// `a * b + c`
#[inline(always)]
pub fn fma<T: Real>(a: T, b: T, c: T) -> T {
    a.mul_add(b, c)
}
