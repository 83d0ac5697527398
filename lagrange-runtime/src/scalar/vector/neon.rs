//! The registers of AArch64.

#![allow(clippy::needless_range_loop, reason = "the same loops as on x86")]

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
