//! Sines and cosines without a branch, on as many angles as a register holds.
//!
//! x = k π/2 + r, with π/2 in three pieces so that the first two products are exact (Cody and
//! Waite). Minimax polynomials give sin r and cos r, and the low bits of k swap and negate them.
//! Angles too large for that take a slow path of their own.

use super::{Float, Real};

/// The operations on bits that the method needs besides arithmetic.
pub trait Pack: Real<Scalar: Precision> {
    fn xor(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    /// The bits of each lane, moved toward its sign.
    fn shifted(self, bits: i32) -> Self;
    fn by_sign(self, negative: Self, positive: Self) -> Self;
    fn any_above(self, limit: Self) -> bool;
}

pub trait Precision: Float {
    const BITS: i32;
    /// Adding this rounds to a whole number, which is left in the low bits.
    const ROUNDER: f64;
    /// Up to here, k times each of the first two pieces is exact.
    const LIMIT: f64;
    const HALF_PI: [f64; 3];
    /// Whether the third piece can show in any term of the series but the first.
    const TAIL_COUNTS: bool;

    /// (sin r − r) / r³ and (cos r − 1) / r², for z = r².
    fn series<P: Real>(z: P) -> (P, P);

    fn of_huge(angle: Self) -> (Self, Self);
}

impl Precision for f64 {
    const BITS: i32 = 64;
    const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
    const LIMIT: f64 = 50_000.0;
    const HALF_PI: [f64; 3] = [1.5707963267923333, 2.5633441515839558e-12, 1.0562999066987428e-23];
    const TAIL_COUNTS: bool = false;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn series<P: Real>(z: P) -> (P, P) {
        // Estrin's scheme: half the latency of Horner's.
        #[inline(always)]
        fn pair<P: Real>(z: P, low: f64, high: f64) -> P {
            z.mul_add(P::lit(high), P::lit(low))
        }
        let square = z * z;
        let sin = pair(z, -2.5050760253406863e-8, 1.58969099521155e-10)
            .mul_add(square, pair(z, -1.984126982985795e-4, 2.7557313707070068e-6))
            .mul_add(square, pair(z, -0.16666666666666632, 0.00833333333332249));
        let cos = pair(z, 2.087572321298175e-9, -1.1359647557788195e-11)
            .mul_add(square, pair(z, 2.480158728947673e-5, -2.7557314351390663e-7))
            .mul_add(square, pair(z, 0.0416666666666666, -0.001388888888887411));
        (sin, cos.mul_add(z, P::lit(-0.5)))
    }

    fn of_huge(angle: Self) -> (Self, Self) {
        libm::sincos(angle)
    }
}

impl Precision for f32 {
    const BITS: i32 = 32;
    const ROUNDER: f64 = 1.5 * (1 << 23) as f64;
    const LIMIT: f64 = 200.0;
    const HALF_PI: [f64; 3] = [1.5707855224609375, 1.0804273188114166e-5, 6.077100506506192e-11];
    const TAIL_COUNTS: bool = true;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn series<P: Real>(z: P) -> (P, P) {
        let sin = z.mul_add(P::lit(-1.9515295891e-4), P::lit(8.3321608736e-3)).mul_add(z, P::lit(-0.16666654611));
        let cos = z
            .mul_add(P::lit(2.443315711809948e-5), P::lit(-1.388731625493765e-3))
            .mul_add(z, P::lit(4.166664568298827e-2));
        (sin, cos.mul_add(z, P::lit(-0.5)))
    }

    /// Payne and Hanek's reduction in integers, since libm's computes in f64.
    fn of_huge(angle: Self) -> (Self, Self) {
        /// The first 256 bits of 2/π.
        const TWO_OVER_PI: [u128; 2] = [0xa2f9836e4e441529fc2757d1f534ddc0, 0xdb6295993c439041fe5163abdebbc561];
        /// π/2 times 2⁶².
        const HALF_PI: i128 = 0x6487ed5110b4611a;
        if !angle.is_finite() {
            return (Self::NAN, Self::NAN);
        }
        let mantissa = angle.to_bits() & 0x7f_ffff | 0x80_0000;
        let exponent = angle.to_bits() >> 23 & 0xff;
        // The bits of 2/π that count modulo four quarter turns, which is where a u128 wraps.
        let shift = 280 - exponent;
        let window = match shift.checked_sub(128) {
            Some(rest) => TWO_OVER_PI[0].wrapping_shr(rest),
            None => TWO_OVER_PI[0].wrapping_shl(128 - shift) | TWO_OVER_PI[1].wrapping_shr(shift),
        };
        let quarters = window.wrapping_mul(mantissa.into());
        let quadrant = Self::from_bits((quarters.wrapping_add(1 << 125) >> 126) as u32);
        let rest = ((((quarters << 2) as i128 >> 64) * HALF_PI) >> 64) as i64 as Self / (1_u64 << 62) as Self;
        let (sin, cos) = in_quadrant(quadrant, rest, 0.0);
        (if angle < 0.0 { -sin } else { sin }, cos)
    }
}

/// The sine and cosine of k π/2 + head + tail, with k in the low bits of `quadrant`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn in_quadrant<P: Pack>(quadrant: P, head: P, tail: P) -> (P, P) {
    let r = if P::Scalar::TAIL_COUNTS { head + tail } else { head };
    let z = r * r;
    let (sin, cos) = P::Scalar::series(z);
    let sin = head + (r * z).mul_add(sin, tail);
    let cos = cos.mul_add(z, P::lit(1.0));
    let odd = quadrant.shifted(P::Scalar::BITS - 1);
    let lower_half = quadrant.shifted(P::Scalar::BITS - 2).and(P::lit(-0.0));
    (odd.by_sign(cos, sin).xor(lower_half), odd.by_sign(sin, cos).xor(lower_half.xor(odd)))
}

/// The sine and cosine of each lane.
#[cfg_attr(not(debug_assertions), inline(always))]
fn of_pack<P: Pack>(angle: P) -> (P, P) {
    if angle.abs().any_above(P::lit(P::Scalar::LIMIT)) {
        return with_huge(angle);
    }
    of_moderate(angle)
}

/// The same for several registers, with one branch for all.
#[cfg_attr(not(debug_assertions), inline(always))]
#[allow(clippy::needless_range_loop, reason = "an iterator may not be inlined, and would lose the features")]
#[allow(dead_code, reason = "a build without vector registers has no use for it")]
pub fn of_packs<P: Pack, const N: usize>(angles: [P; N]) -> ([P; N], [P; N]) {
    let mut sines = angles;
    let mut cosines = angles;
    let mut is_huge = false;
    for at in 0..N {
        is_huge |= angles[at].abs().any_above(P::lit(P::Scalar::LIMIT));
        (sines[at], cosines[at]) = of_moderate(angles[at]);
    }
    if is_huge {
        for at in 0..N {
            (sines[at], cosines[at]) = with_huge(angles[at]);
        }
    }
    (sines, cosines)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn of_moderate<P: Pack>(angle: P) -> (P, P) {
    let quadrant = angle.mul_add(P::lit(core::f64::consts::FRAC_2_PI), P::lit(P::Scalar::ROUNDER));
    let k = quadrant - P::lit(P::Scalar::ROUNDER);
    let [first, second, third] = P::Scalar::HALF_PI;
    in_quadrant(quadrant, k.mul_add(P::lit(-second), k.mul_add(P::lit(-first), angle)), k * P::lit(-third))
}

/// A huge angle must not change the results of its neighbours.
#[cold]
#[inline(never)]
fn with_huge<P: Pack>(angle: P) -> (P, P) {
    let (sin, cos) = of_moderate(angle);
    let of_lane = |at| match angle.lane(at) {
        huge if huge.abs() > P::Scalar::lit(P::Scalar::LIMIT) => P::Scalar::of_huge(huge),
        _ => (sin.lane(at), cos.lane(at)),
    };
    (P::from_lanes(|at| of_lane(at).0), P::from_lanes(|at| of_lane(at).1))
}

/// The sines and cosines of scalars, in wide registers and a narrow one for what is left.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn of_all<Narrow: Pack, Wide: Pack<Scalar = Narrow::Scalar>, const N: usize>(
    angles: [Narrow::Scalar; N],
) -> ([Narrow::Scalar; N], [Narrow::Scalar; N]) {
    let mut sines = angles;
    let mut cosines = angles;
    for whole in 0..N / Wide::LANES {
        fill::<Wide, N>(&angles, whole * Wide::LANES, &mut sines, &mut cosines);
    }
    match N % Wide::LANES {
        0 => {}
        rest if rest <= Narrow::LANES => fill::<Narrow, N>(&angles, N - rest, &mut sines, &mut cosines),
        rest => fill::<Wide, N>(&angles, N - rest, &mut sines, &mut cosines),
    }
    (sines, cosines)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn fill<P: Pack, const N: usize>(
    angles: &[P::Scalar; N],
    first: usize,
    sines: &mut [P::Scalar; N],
    cosines: &mut [P::Scalar; N],
) {
    let (sin, cos) = of_pack(P::from_lanes(|at| angles[(first + at).min(N - 1)]));
    for at in 0..P::LANES.min(N - first) {
        (sines[first + at], cosines[first + at]) = (sin.lane(at), cos.lane(at));
    }
}
