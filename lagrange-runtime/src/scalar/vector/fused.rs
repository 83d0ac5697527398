//! Single calls with fused multiply-add and AVX2, in a program that was built without them.
//!
//! [`Fused`] is a number with other instructions. A [`Fusing`] proves that the processor has those, and that its `T`
//! is that number, so it may take the one for the other.

use core::any::TypeId;
use core::marker::PhantomData;
use core::ops::{Add, Div, Mul, Neg, Sub};

use super::x86::{Avx32, Avx64, has_avx2, has_avx512};
use crate::scalar::product::matmul_in;
use crate::scalar::sincos;
use crate::{Float, Real};

/// An unoptimised build would only compile each kernel twice.
pub const PAYS: bool = !cfg!(any(all(target_feature = "avx2", target_feature = "fma"), debug_assertions));

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub struct Fused<S>(S);

/// What [`Fused`] needs of each precision.
pub trait Fusable: Sized {
    fn fused_mul_add(self, b: Self, c: Self) -> Self;
    fn fused_sin_cos<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]);
    fn fused_matmul(n: usize, columns: usize, buffer: &mut [Self]);
}

macro_rules! fusable {
    ($float:ty, $register:ty) => {
        impl Fusable for $float {
            #[inline(always)]
            fn fused_mul_add(self, b: Self, c: Self) -> Self {
                <$float>::mul_add(self, b, c)
            }

            #[inline(always)]
            fn fused_sin_cos<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
                // A vector load of angles that were stored in smaller pieces would wait until those are in the cache.
                let mut apart = angles;
                apart.iter_mut().for_each(
                    #[inline(always)]
                    |angle| *angle = angle.apart(),
                );
                sincos::of_all::<$register, $register, N>(apart)
            }

            #[inline(always)]
            fn fused_matmul(n: usize, columns: usize, buffer: &mut [Self]) {
                if n >= <$register>::LANES {
                    matmul_in::<$register, { <$register>::LANES }>(n, columns, buffer);
                } else {
                    Self::matmul(n, columns, buffer);
                }
            }
        }
    };
}

fusable!(f32, Avx32);
fusable!(f64, Avx64);

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<S: Float> $operator for Fused<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Float> Neg for Fused<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<S: Float> Real for Fused<S> {
    type Scalar = S;

    #[inline(always)]
    fn lane(self, _: usize) -> S {
        self.0
    }

    #[inline(always)]
    fn from_lanes(mut lane: impl FnMut(usize) -> S) -> Self {
        Self(lane(0))
    }

    #[inline(always)]
    fn mul_add(self, b: Self, c: Self) -> Self {
        Self(self.0.fused_mul_add(b.0, c.0))
    }

    #[inline(always)]
    fn sin_cos_all<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
        // SAFETY: The arrays have the same layout.
        let (sines, cosines) = S::fused_sin_cos(unsafe { core::mem::transmute_copy::<_, [S; N]>(&angles) });
        unsafe { (core::mem::transmute_copy(&sines), core::mem::transmute_copy(&cosines)) }
    }

    #[inline(always)]
    fn apart(self) -> Self {
        Self(self.0.apart())
    }

    #[inline(always)]
    fn part<R>(piece: impl FnOnce() -> R) -> R {
        with_registers::<true, R>(piece)
    }

    #[inline(always)]
    fn matmul(n: usize, columns: usize, buffer: &mut [Self]) {
        // SAFETY: The entries have the same layout.
        S::fused_matmul(n, columns, unsafe {
            core::slice::from_raw_parts_mut(buffer.as_mut_ptr().cast(), buffer.len())
        });
    }
}

/// The leave to run kernels of `T` as [`Fused`].
#[derive(Clone, Copy)]
pub struct Fusing<T>(PhantomData<T>);

/// Runs `fused` if `T` is `f32` or `f64` and the processor has more than the build knows of, and else `plain`.
/// A kernel that `IS_LONG` is also compiled for the 32 registers of AVX-512.
#[inline(always)]
pub fn fastest<T: Real, const IS_LONG: bool, R>(fused: impl FnOnce(Fusing<T>) -> R, plain: impl FnOnce() -> R) -> R {
    if T::MAY_FUSE { choose::<T, IS_LONG, R>(fused, plain) } else { plain() }
}

/// As one call with each way out of line, it writes its result where the caller wants it.
#[inline(never)]
fn choose<T: Real, const IS_LONG: bool, R>(fused: impl FnOnce(Fusing<T>) -> R, plain: impl FnOnce() -> R) -> R {
    #[cold]
    #[inline(never)]
    fn outlined<R>(plain: impl FnOnce() -> R) -> R {
        plain()
    }

    if TypeId::of::<T>() != TypeId::of::<T::Scalar>() || !has_avx2() {
        return outlined(plain);
    }
    with_registers::<IS_LONG, R>(
        #[inline(always)]
        move || fused(Fusing(PhantomData)),
    )
}

/// It needs AVX2.
#[inline(always)]
fn with_registers<const IS_LONG: bool, R>(work: impl FnOnce() -> R) -> R {
    #[target_feature(enable = "avx512f,avx512dq,avx512vl")]
    fn with_32<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    if IS_LONG && has_avx512() && std::is_x86_feature_detected!("avx512vl") {
        // SAFETY: The features were just detected.
        unsafe { with_32(work) }
    } else {
        Avx64::part(work)
    }
}

impl<T: Real> Fusing<T> {
    /// An argument of a kernel, as one of its fused twin.
    #[inline(always)]
    pub fn of<A: Argument<T>>(self, argument: A) -> A::Fused {
        // SAFETY: `A::Fused` is `A` with `Fused<T::Scalar>` for `T`, which `fastest` has seen to be `T::Scalar`.
        unsafe { core::mem::transmute_copy(&core::mem::ManuallyDrop::new(argument)) }
    }
}

/// What a kernel takes. It cannot be named, and so not implemented, outside this crate.
pub trait Argument<T> {
    type Fused;
}

impl<T: Real> Argument<T> for T {
    type Fused = Fused<T::Scalar>;
}

impl<'a, T: Real> Argument<T> for &'a mut T {
    type Fused = &'a mut Fused<T::Scalar>;
}

impl<'a, T: Real, const N: usize> Argument<T> for &'a [T; N] {
    type Fused = &'a [Fused<T::Scalar>; N];
}

impl<'a, T: Real, const N: usize> Argument<T> for &'a mut [T; N] {
    type Fused = &'a mut [Fused<T::Scalar>; N];
}

impl<'a, T: Real, const R: usize, const C: usize> Argument<T> for &'a mut [[T; R]; C] {
    type Fused = &'a mut [[Fused<T::Scalar>; R]; C];
}
