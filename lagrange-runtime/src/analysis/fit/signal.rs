//! One column of a log, in which NaN stands for a missing value: its noise, its wild values, its turns and its rates.

use alloc::vec::Vec;
use core::f64::consts::TAU;

use nalgebra::{SMatrix, SVector};

use crate::Real;

/// A share of the magnitudes of normal noise, and the deviations that they stay below.
const MEDIAN: [f64; 2] = [0.5, 0.6745];
const MOST: [f64; 2] = [0.9, 1.645];
/// A value is wild if it is so many deviations of the noise, and so many of their own, from the median of its neighbours.
pub const WILD: f64 = 7.0;
const NEIGHBOURS: usize = 9;
/// A wrapped angle stays within this many turns, but for this share of its values at either end.
const WIDEST: f64 = 1.05;
const STRAY: f64 = 0.02;
/// Its jumps miss a whole turn by at most this share of one, and its usual steps are smaller still.
const JUMP_MISS: f64 = 0.25;
/// The terms of the polynomial that rates are taken from.
const TERMS: usize = 5;

/// The value that this share of the finite ones is below; zero if there are none.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values.into_iter().filter(|value| value.is_finite()));
    let place = (values.len() as f64 * share) as usize;
    if place < values.len() { *values.select_nth_unstable_by(place, f64::total_cmp).1 } else { 0.0 }
}

/// The standard deviation of noise about zero, which a few wild values do not change.
pub fn spread(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values.into_iter().map(f64::abs), MOST[0]) / MOST[1]
}

fn differences(values: &[f64]) -> Vec<f64> {
    values.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

/// The white noise on a signal, or zero if it shows none. Differences of a smooth signal fade with their order, while
/// those of noise have 6 times its variance at the second, and 20 times at the third.
pub fn white_noise(values: &[f64]) -> f64 {
    let deviation = |values: &[f64], gain: f64| {
        quantile(values.iter().map(|value| value.abs()), MEDIAN[0]) / MEDIAN[1] / Real::sqrt(gain)
    };
    let second = differences(&differences(values));
    let by_third = deviation(&differences(&second), 20.0);
    if 2.0 * by_third > deviation(&second, 6.0) { by_third } else { 0.0 }
}

/// The places of the values that stand out from their neighbours: Hampel's filter about their trend, with a floor of `noise`.
pub fn wild(times: &[f64], values: &[f64], noise: f64) -> Vec<usize> {
    let known = Vec::from_iter((0..values.len()).filter(|&at| values[at].is_finite()));
    let Some(last_start) = known.len().checked_sub(NEIGHBOURS) else { return Vec::new() };
    let is_wild = |&(place, &at): &(usize, &usize)| {
        let around = &known[place.saturating_sub(NEIGHBOURS / 2).min(last_start)..][..NEIGHBOURS];
        let slope = |pair: &[usize]| (values[pair[1]] - values[pair[0]]) / (times[pair[1]] - times[pair[0]]);
        let trend = quantile(around.windows(2).map(slope), MEDIAN[0]);
        let levelled = around.iter().map(|&other| values[other] - trend * (times[other] - times[at]));
        let median = quantile(levelled.clone(), MEDIAN[0]);
        let own = quantile(levelled.map(|value| (value - median).abs()), MEDIAN[0]);
        (values[at] - median).abs() > WILD * noise.max(own) + Real::sqrt(f64::EPSILON) * median.abs()
    };
    known.iter().enumerate().filter(is_wild).map(|(_, &at)| at).collect()
}

/// How far a signal usually is from a straight line through three of its values.
pub fn roughness(values: &[f64]) -> f64 {
    spread(differences(&differences(values)))
}

/// Adds whole turns to an angle that was kept within one, and says how often it had jumped. Anything else stays as it is.
pub fn unwrap(values: &mut [f64]) -> usize {
    let known = Vec::from_iter(values.iter().copied().filter(|value| value.is_finite()));
    let steps = differences(&known);
    let [lowest, highest] = [STRAY, 1.0 - STRAY].map(|share| quantile(known.iter().copied(), share));
    let turns_in = |step: f64| Real::floor(step / TAU + 0.5);
    let usual_step = spread(steps.iter().map(|&step| step - TAU * turns_in(step)));
    let jumps = steps.iter().filter(|step| (step.abs() - TAU).abs() < JUMP_MISS * TAU).count();
    if jumps == 0 || highest - lowest > WIDEST * TAU || usual_step > JUMP_MISS * TAU {
        return 0;
    }
    // A wild value must not decide the turn of those after it, so it is passed over unless more follow it.
    let is_angle = |value: f64| (highest - WIDEST * TAU..=lowest + WIDEST * TAU).contains(&value);
    let mut reference = known.iter().copied().find(|&value| is_angle(value)).unwrap_or(lowest);
    let mut passed = 0;
    let mut turns = 0.0;
    let mut jumps = 0;
    for value in values.iter_mut().filter(|value| is_angle(**value)) {
        let own = turns_in(reference - *value);
        let unwrapped = *value + TAU * own;
        if (unwrapped - reference).abs() > WILD * usual_step && passed < NEIGHBOURS / 2 {
            passed += 1;
        } else {
            jumps += usize::from(own != turns);
            turns = own;
            reference = unwrapped;
            passed = 0;
        }
        *value = unwrapped;
    }
    jumps
}

/// Fills what is missing from the values beside it: by `between` the two and the share of the time, and at the ends with the nearest.
pub fn fill(times: &[f64], values: &mut [f64], between: fn(f64, f64, f64) -> f64) {
    let known = Vec::from_iter((0..values.len()).filter(|&at| values[at].is_finite()));
    let (Some(&first), Some(&last)) = (known.first(), known.last()) else { return };
    for at in 0..values.len() {
        if !values[at].is_finite() {
            let next = known.partition_point(|&other| other < at);
            let before = next.checked_sub(1).map_or(first, |place| known[place]);
            let after = known.get(next).copied().unwrap_or(last);
            let span = times[after] - times[before];
            values[at] = between(
                values[before],
                values[after],
                if span > 0.0 { (times[at] - times[before]) / span } else { 0.0 },
            );
        }
    }
}

/// The value and its first two rates at each time, from a polynomial through the `reach` values on either side that
/// are not missing (Savitzky and Golay's filter, at any times). They are NaN where that is not determined.
pub fn with_rates(times: &[f64], values: &[f64], reach: usize) -> Vec<[f64; 3]> {
    let known = Vec::from_iter((0..values.len()).filter(|&at| values[at].is_finite()));
    let rates = |at: usize| {
        let place = known.partition_point(|&other| other < at);
        let around = known.get(place.checked_sub(reach)?..=place + reach)?;
        let span = times[around[2 * reach]] - times[around[0]];
        let centre = values[around[reach]];
        let mut normal = SMatrix::<f64, TERMS, TERMS>::zeros();
        let mut moments = SVector::<f64, TERMS>::zeros();
        for &other in around {
            let x = (times[other] - times[at]) / span;
            let powers = SVector::from([1.0, x, x * x, x * x * x, x * x * x * x]);
            normal += powers * powers.transpose();
            moments += powers * (values[other] - centre);
        }
        let polynomial = normal.cholesky()?.solve(&moments);
        Some([centre + polynomial[0], polynomial[1] / span, 2.0 * polynomial[2] / (span * span)])
    };
    (0..values.len()).map(|at| rates(at).unwrap_or([f64::NAN; 3])).collect()
}
