//! The registers of x86-64.

#![allow(clippy::needless_range_loop, reason = "an iterator may not be inlined, and would lose the features")]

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

#[cfg(feature = "std")]
#[inline(always)]
pub fn has_avx2() -> bool {
    std::is_x86_feature_detected!("avx2") && std::is_x86_feature_detected!("fma")
}

#[cfg(feature = "std")]
#[inline(always)]
pub fn has_avx512() -> bool {
    std::is_x86_feature_detected!("avx512f") && std::is_x86_feature_detected!("avx512dq")
}

fn widest<Fixed: Real, Avx: Real<Scalar = Fixed::Scalar>, Widest: Real<Scalar = Fixed::Scalar>>(
    job: impl Job<Fixed::Scalar>,
) {
    #[cfg(feature = "std")]
    if has_avx512() {
        return Widest::part(
            #[inline(always)]
            || job.run::<Widest>(),
        );
    } else if has_avx2() {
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
