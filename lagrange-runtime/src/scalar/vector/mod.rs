//! Vector registers as [`Real`]s: the only unsafe code in lagrange.
//!
//! Every `unsafe` block here calls an intrinsic that touches no memory, is empty, or takes a register
//! for an array of its lanes, or the reverse. So the one condition is that the processor has the
//! instruction. The types cannot be named outside this module, and leave it in two ways only: as
//! `Narrow` and `Wide`, chosen by the features that the whole program is compiled for, and in
//! `widest` and `Fusing`, after the features were detected.

use core::mem::transmute;
use core::ops::{Add, Div, Mul, Neg, Sub};

use super::sincos::{self, Pack};
use super::{Job, Real};

macro_rules! apart {
    ($name:ident, $float:ty) => {
        /// Passes a value through no instruction at all, which the vectoriser cannot see through.
        #[inline(always)]
        #[allow(unused_mut, reason = "only x86 needs it")]
        pub fn $name(mut value: $float) -> $float {
            #[cfg(all(target_arch = "x86_64", not(miri)))]
            unsafe {
                core::arch::asm!("/* {0} */", inout(xmm_reg) value, options(pure, nomem, nostack, preserves_flags));
            }
            value
        }
    };
}

apart!(apart32, f32);
apart!(apart64, f64);

macro_rules! operator {
    ($name:ident, $operator:ident, $method:ident, $intrinsic:expr) => {
        impl $operator for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    };
}

/// `a`, `b` and `c` name the operands in the bodies, and `n` the bits of a shift.
macro_rules! vector {
    (
        $name:ident($register:ty) = [$float:ty; $lanes:literal], $features:literal, [$add:expr, $sub:expr, $mul:expr, $div:expr, $sqrt:expr],
        |$a:ident, $b:ident, $c:ident, $n:ident| fma: $fma:expr, xor: $xor:expr, and: $and:expr, shifted: $shifted:expr,
        by_sign: $by_sign:expr, any_above: $any_above:expr $(, unpack: [$low:expr, $high:expr])?
    ) => {
        #[derive(Clone, Copy, Debug)]
        #[repr(transparent)]
        pub struct $name($register);

        operator!($name, Add, add, $add);
        operator!($name, Sub, sub, $sub);
        operator!($name, Mul, mul, $mul);
        operator!($name, Div, div, $div);

        impl Neg for $name {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                // LLVM folds −0 − x into the instruction that uses it, as it does a negation.
                Self::lit(-0.0) - self
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                (0..$lanes).all(|at| self.lane(at) == other.lane(at))
            }
        }

        impl Real for $name {
            type Scalar = $float;
            const LANES: usize = $lanes;

            #[inline(always)]
            fn lane(self, at: usize) -> $float {
                (unsafe { transmute::<$register, [$float; $lanes]>(self.0) })[at]
            }

            #[inline(always)]
            fn as_scalars(values: &[Self]) -> Option<&[$float]> {
                // A register is its lanes with no padding, and is aligned at least as they are.
                Some(unsafe { core::slice::from_raw_parts(values.as_ptr().cast(), values.len() * $lanes) })
            }

            #[inline(always)]
            fn from_lanes(mut lane: impl FnMut(usize) -> $float) -> Self {
                let mut lanes = [0.0; $lanes];
                for at in 0..$lanes {
                    lanes[at] = lane(at);
                }
                Self(unsafe { transmute::<[$float; $lanes], $register>(lanes) })
            }

            $(#[inline(always)]
            fn from_pairs(pair: impl Fn(usize) -> [$float; 2]) -> [Self; 2] {
                let mut even = [[0.0; 2]; $lanes / 2];
                let mut odd = [[0.0; 2]; $lanes / 2];
                for at in 0..$lanes / 2 {
                    (even[at], odd[at]) = (pair(2 * at), pair(2 * at + 1));
                }
                unsafe {
                    let [even, odd] = transmute::<[[[$float; 2]; $lanes / 2]; 2], [$register; 2]>([even, odd]);
                    [Self($low(even, odd)), Self($high(even, odd))]
                }
            })?

            #[inline(always)]
            fn lit(value: f64) -> Self {
                Self(unsafe { transmute::<[$float; $lanes], $register>([value as $float; $lanes]) })
            }

            #[inline(always)]
            fn mul_add(self, Self($b): Self, Self($c): Self) -> Self {
                let $a = self.0;
                Self(unsafe { $fma })
            }

            #[inline(always)]
            fn sqrt(self) -> Self {
                Self(unsafe { $sqrt(self.0) })
            }

            #[inline(always)]
            fn abs(self) -> Self {
                self.xor(self.and(Self::lit(-0.0)))
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn sin_cos_all<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
                sincos::of_packs(angles)
            }

            #[inline(always)]
            fn part<R>(piece: impl FnOnce() -> R) -> R {
                #[target_feature(enable = $features)]
                #[inline]
                fn with_features<R>(piece: impl FnOnce() -> R) -> R {
                    piece()
                }
                unsafe { with_features(piece) }
            }
        }

        impl Pack for $name {
            #[inline(always)]
            fn xor(self, Self($b): Self) -> Self {
                let $a = self.0;
                Self(unsafe { $xor })
            }

            #[inline(always)]
            fn and(self, Self($b): Self) -> Self {
                let $a = self.0;
                Self(unsafe { $and })
            }

            #[inline(always)]
            fn shifted(self, $n: i32) -> Self {
                let $a = self.0;
                Self(unsafe { $shifted })
            }

            #[inline(always)]
            fn by_sign(self, Self($b): Self, Self($c): Self) -> Self {
                let $a = self.0;
                Self(unsafe { $by_sign })
            }

            #[inline(always)]
            fn any_above(self, Self($b): Self) -> bool {
                let $a = self.0;
                unsafe { $any_above }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod x86;
#[cfg(target_arch = "x86_64")]
pub use x86::{Narrow32, Narrow64, Wide32, Wide64, widest32, widest64};

#[cfg(all(target_arch = "x86_64", feature = "std"))]
pub mod fused;

#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "aarch64")]
pub use neon::{Narrow32, Narrow32 as Wide32, Narrow64, Narrow64 as Wide64, widest32, widest64};
