//! Our sine and cosine against libm's.

use lagrange_runtime::Real;

/// Fractions of one that fill the interval evenly.
fn fractions(count: u32) -> impl Iterator<Item = f64> {
    (1..=count).map(|at| (f64::from(at) * 0.618_033_988_749_894_9).fract())
}

/// Ordinary angles, every magnitude up to 2^`top`, and the neighbours of multiples of π/2.
fn sweep(top: f64, ulp: f64) -> Vec<f64> {
    let ordinary = fractions(400_000).map(|x| 20.0 * x - 10.0).chain(fractions(100_000).map(|x| 6e4 * x));
    let magnitudes = fractions(100_000).map(move |x| ((2.0 * x - 1.0) * top).exp2());
    let zeros = (1..40_000)
        .flat_map(|k| [-1.0, 0.0, 1.0].map(|side| f64::from(k) * std::f64::consts::FRAC_PI_2 * (1.0 + side * ulp)));
    ordinary
        .chain(magnitudes)
        .chain(zeros)
        .chain([0.0])
        .zip([1.0, -1.0].into_iter().cycle())
        .map(|(x, sign)| x * sign)
        .collect()
}

macro_rules! within_two_ulp {
    ($name:ident, $float:ty, $reference:path, $top:literal) => {
        #[test]
        fn $name() {
            // Seven at a time fill a wide register and a narrow one.
            for angles in sweep($top, <$float>::EPSILON.into()).as_chunks::<7>().0 {
                let angles = angles.map(|angle| angle as $float);
                let (sines, cosines) = <$float>::sin_cos_all(angles);
                for at in 0..7 {
                    let (sin, cos) = $reference(angles[at]);
                    for (got, want) in [(sines[at], sin), (cosines[at], cos)] {
                        assert!(
                            got == want || got.to_bits().abs_diff(want.to_bits()) <= 2,
                            "{got:e} for {want:e} at {:e}",
                            angles[at]
                        );
                    }
                }
            }
        }
    };
}

within_two_ulp!(double_precision, f64, libm::sincos, 1023.0);
within_two_ulp!(single_precision, f32, libm::sincosf, 127.0);

#[test]
fn a_bad_angle_spoils_only_its_own_result() {
    let (sines, cosines) = f64::sin_cos_all([f64::NAN, 1.0, f64::INFINITY, 1e300]);
    assert!([sines[0], cosines[0], sines[2], cosines[2]].iter().all(|value| value.is_nan()));
    assert_eq!(([sines[1]], [cosines[1]]), f64::sin_cos_all([1.0]));
    assert!(f32::sin_cos_all([f32::NEG_INFINITY]).0[0].is_nan());
}
