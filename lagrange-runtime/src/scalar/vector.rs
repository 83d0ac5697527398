//! Vector registers as [`Real`]s: the only unsafe code in lagrange.
//!
//! Every `unsafe` block here calls an intrinsic that touches no memory, is empty, or takes a register
//! for an array of its lanes, or the reverse. So the one condition is that the processor has the
//! instruction. The types cannot be named outside this module, and leave it in two ways only: as
//! `Narrow` and `Wide`, chosen by the features that the whole program is compiled for, and in
//! `widest`, after the features were detected.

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
pub use x86::{Narrow32, Narrow64, Wide32, Wide64, widest32, widest64};

#[cfg(target_arch = "x86_64")]
#[allow(clippy::needless_range_loop, reason = "an iterator may not be inlined, and would lose the features")]
mod x86 {
    use core::arch::x86_64::*;

    use super::*;

    const HAS_AVX2: bool = cfg!(all(target_feature = "avx2", target_feature = "fma"));

    vector!(Narrow64(__m128d) = [f64; 2], "sse2", [_mm_add_pd, _mm_sub_pd, _mm_mul_pd, _mm_div_pd, _mm_sqrt_pd],
        |a, b, c, n| fma: if HAS_AVX2 { _mm_fmadd_pd(a, b, c) } else { _mm_add_pd(_mm_mul_pd(a, b), c) },
        xor: _mm_xor_pd(a, b), and: _mm_and_pd(a, b),
        shifted: _mm_castsi128_pd(_mm_sll_epi64(_mm_castpd_si128(a), _mm_cvtsi32_si128(n))),
        by_sign: if HAS_AVX2 { _mm_blendv_pd(c, b, a) } else {
            let mask = _mm_castsi128_pd(_mm_shuffle_epi32::<0xf5>(_mm_srai_epi32::<31>(_mm_castpd_si128(a))));
            _mm_xor_pd(c, _mm_and_pd(mask, _mm_xor_pd(b, c)))
        },
        any_above: _mm_movemask_pd(_mm_cmpgt_pd(a, b)) != 0);
    vector!(Narrow32(__m128) = [f32; 4], "sse2", [_mm_add_ps, _mm_sub_ps, _mm_mul_ps, _mm_div_ps, _mm_sqrt_ps],
        |a, b, c, n| fma: if HAS_AVX2 { _mm_fmadd_ps(a, b, c) } else { _mm_add_ps(_mm_mul_ps(a, b), c) },
        xor: _mm_xor_ps(a, b), and: _mm_and_ps(a, b),
        shifted: _mm_castsi128_ps(_mm_sll_epi32(_mm_castps_si128(a), _mm_cvtsi32_si128(n))),
        by_sign: _mm_xor_ps(c, _mm_and_ps(_mm_castsi128_ps(_mm_srai_epi32::<31>(_mm_castps_si128(a))), _mm_xor_ps(b, c))),
        any_above: _mm_movemask_ps(_mm_cmpgt_ps(a, b)) != 0);
    vector!(Avx64(__m256d) = [f64; 4], "avx2,fma", [_mm256_add_pd, _mm256_sub_pd, _mm256_mul_pd, _mm256_div_pd, _mm256_sqrt_pd],
        |a, b, c, n| fma: _mm256_fmadd_pd(a, b, c), xor: _mm256_xor_pd(a, b), and: _mm256_and_pd(a, b),
        shifted: _mm256_castsi256_pd(_mm256_sll_epi64(_mm256_castpd_si256(a), _mm_cvtsi32_si128(n))),
        by_sign: _mm256_blendv_pd(c, b, a), any_above: _mm256_movemask_pd(_mm256_cmp_pd::<_CMP_GT_OQ>(a, b)) != 0,
        unpack: [_mm256_unpacklo_pd, _mm256_unpackhi_pd]);
    vector!(Avx32(__m256) = [f32; 8], "avx2,fma", [_mm256_add_ps, _mm256_sub_ps, _mm256_mul_ps, _mm256_div_ps, _mm256_sqrt_ps],
        |a, b, c, n| fma: _mm256_fmadd_ps(a, b, c), xor: _mm256_xor_ps(a, b), and: _mm256_and_ps(a, b),
        shifted: _mm256_castsi256_ps(_mm256_sll_epi32(_mm256_castps_si256(a), _mm_cvtsi32_si128(n))),
        by_sign: _mm256_blendv_ps(c, b, a), any_above: _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_GT_OQ>(a, b)) != 0);
    vector!(Widest64(__m512d) = [f64; 8], "avx512f,avx512dq", [_mm512_add_pd, _mm512_sub_pd, _mm512_mul_pd, _mm512_div_pd, _mm512_sqrt_pd],
        |a, b, c, n| fma: _mm512_fmadd_pd(a, b, c), xor: _mm512_xor_pd(a, b), and: _mm512_and_pd(a, b),
        shifted: _mm512_castsi512_pd(_mm512_sll_epi64(_mm512_castpd_si512(a), _mm_cvtsi32_si128(n))),
        by_sign: _mm512_mask_blend_pd(_mm512_movepi64_mask(_mm512_castpd_si512(a)), c, b),
        any_above: _mm512_cmp_pd_mask::<_CMP_GT_OQ>(a, b) != 0, unpack: [_mm512_unpacklo_pd, _mm512_unpackhi_pd]);
    vector!(Widest32(__m512) = [f32; 16], "avx512f,avx512dq", [_mm512_add_ps, _mm512_sub_ps, _mm512_mul_ps, _mm512_div_ps, _mm512_sqrt_ps],
        |a, b, c, n| fma: _mm512_fmadd_ps(a, b, c), xor: _mm512_xor_ps(a, b), and: _mm512_and_ps(a, b),
        shifted: _mm512_castsi512_ps(_mm512_sll_epi32(_mm512_castps_si512(a), _mm_cvtsi32_si128(n))),
        by_sign: _mm512_mask_blend_ps(_mm512_movepi32_mask(_mm512_castps_si512(a)), c, b),
        any_above: _mm512_cmp_ps_mask::<_CMP_GT_OQ>(a, b) != 0);

    #[cfg(all(target_feature = "avx2", target_feature = "fma"))]
    pub type Wide32 = Avx32;
    #[cfg(all(target_feature = "avx2", target_feature = "fma"))]
    pub type Wide64 = Avx64;
    #[cfg(not(all(target_feature = "avx2", target_feature = "fma")))]
    pub type Wide32 = Narrow32;
    #[cfg(not(all(target_feature = "avx2", target_feature = "fma")))]
    pub type Wide64 = Narrow64;

    fn widest<Fixed: Real, Avx: Real<Scalar = Fixed::Scalar>, Widest: Real<Scalar = Fixed::Scalar>>(
        job: impl Job<Fixed::Scalar>,
    ) {
        #[cfg(feature = "std")]
        if std::is_x86_feature_detected!("avx512f") && std::is_x86_feature_detected!("avx512dq") {
            return Widest::part(
                #[inline(always)]
                || job.run::<Widest>(),
            );
        } else if std::is_x86_feature_detected!("avx2") && std::is_x86_feature_detected!("fma") {
            return Avx::part(
                #[inline(always)]
                || job.run::<Avx>(),
            );
        }
        job.run::<Fixed>();
    }

    pub fn widest64(job: impl Job<f64>) {
        widest::<Wide64, Avx64, Widest64>(job);
    }

    pub fn widest32(job: impl Job<f32>) {
        widest::<Wide32, Avx32, Widest32>(job);
    }
}

#[cfg(target_arch = "aarch64")]
pub use neon::{Narrow32, Narrow32 as Wide32, Narrow64, Narrow64 as Wide64, widest32, widest64};

#[cfg(target_arch = "aarch64")]
#[allow(clippy::needless_range_loop, reason = "the same loops as on x86")]
mod neon {
    use core::arch::aarch64::*;

    use super::*;

    vector!(Narrow64(float64x2_t) = [f64; 2], "neon", [vaddq_f64, vsubq_f64, vmulq_f64, vdivq_f64, vsqrtq_f64],
        |a, b, c, n| fma: vfmaq_f64(c, a, b),
        xor: vreinterpretq_f64_u64(veorq_u64(vreinterpretq_u64_f64(a), vreinterpretq_u64_f64(b))),
        and: vreinterpretq_f64_u64(vandq_u64(vreinterpretq_u64_f64(a), vreinterpretq_u64_f64(b))),
        shifted: vreinterpretq_f64_u64(vshlq_u64(vreinterpretq_u64_f64(a), vdupq_n_s64(n.into()))),
        by_sign: vbslq_f64(vcltzq_s64(vreinterpretq_s64_f64(a)), b, c),
        any_above: vmaxvq_u32(vreinterpretq_u32_u64(vcgtq_f64(a, b))) != 0);
    vector!(Narrow32(float32x4_t) = [f32; 4], "neon", [vaddq_f32, vsubq_f32, vmulq_f32, vdivq_f32, vsqrtq_f32],
        |a, b, c, n| fma: vfmaq_f32(c, a, b),
        xor: vreinterpretq_f32_u32(veorq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b))),
        and: vreinterpretq_f32_u32(vandq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b))),
        shifted: vreinterpretq_f32_u32(vshlq_u32(vreinterpretq_u32_f32(a), vdupq_n_s32(n))),
        by_sign: vbslq_f32(vcltzq_s32(vreinterpretq_s32_f32(a)), b, c), any_above: vmaxvq_u32(vcgtq_f32(a, b)) != 0);

    pub fn widest64(job: impl Job<f64>) {
        job.run::<Narrow64>();
    }

    pub fn widest32(job: impl Job<f32>) {
        job.run::<Narrow32>();
    }
}
