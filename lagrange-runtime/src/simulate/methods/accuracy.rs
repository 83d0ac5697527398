//! The error that a step may make in each variable.
//!
//! It is the tolerance times the variable's own size: its present value, plus the largest that it has
//! had. The latter counts as 1 at most, so that what has decayed from a huge value keeps its digits.
//!
//! No step is short enough for that where a variable is mere rounding, or is only just leaving zero.
//! So the rounding of the rates is measured when it matters, and is allowed too. What these cases add
//! is never more than the tolerance itself, or the rounding of the largest variable.

use crate::model::dense::{axpy, largest};
use crate::simulate::rounding::{irregular, resolution};
use crate::simulate::system::{Point, System};
use crate::{Dense, Dynamics, Float, Real};

/// The spacing of the states at which rounding is measured, in units of the scalar's own: for a
/// variable's size, and at least. The latter shows the rounding of `x + 1` where x is still zero.
const PROBE_OF_SIZE: f64 = 512.0;
const PROBE_AT_LEAST: f64 = 4.0;
/// The weights of a third difference, which leaves nothing of a smooth rate at that spacing.
const THIRD_DIFFERENCE: [f64; 4] = [1.0, -3.0, 3.0, -1.0];
/// An error estimate may hold this multiple of the measured rounding.
const NOISE_GAIN: f64 = 4.0;
/// A rejection by the own sizes alone is always looked into, and of the others one in this many.
const REJECTIONS_PER_PROBE: u32 = 16;

pub struct Attempt<'a, M: Dynamics> {
    pub t: M::T,
    pub h: M::T,
    pub start: &'a Point<M>,
    pub end: &'a Point<M>,
    /// Shortening it further would gain nothing.
    pub is_shortest: bool,
}

pub struct Accuracy<M: Dynamics> {
    pub tolerance: M::T,
    /// The rounding of each rate, once it has been measured.
    noise: Option<M::X>,
    /// The reciprocal of the error that each variable may have.
    weights: M::X,
    rejections: u32,
}

impl<M: Dynamics<T: Float>> Accuracy<M> {
    pub fn new(model: &M, tolerance: M::T) -> Self {
        Self { tolerance, noise: None, weights: model.state_to_vector(&model.neutral()), rejections: 0 }
    }

    /// The mean square of `error`, in units of what is allowed.
    #[inline]
    pub fn mean_square(&self, error: &[M::T]) -> M::T {
        let scaled = error.iter().zip(self.weights.flat()).map(|(&error, &weight)| error * weight);
        scaled.fold(M::T::lit(0.0), |sum, error| error.mul_add(error, sum)) / M::T::from_index(error.len())
    }

    /// The error of an attempt, which `measure` gives in terms of [`mean_square`](Self::mean_square).
    #[inline]
    pub fn judge(&mut self, system: &mut System<M>, attempt: &Attempt<M>, measure: impl Fn(&Self) -> M::T) -> M::T {
        self.allow(system, attempt);
        let error = measure(self);
        if error > M::T::lit(1.0) && error.is_finite() { self.look_into(system, attempt, &measure) } else { error }
    }

    #[cold]
    fn look_into(&mut self, system: &mut System<M>, attempt: &Attempt<M>, measure: &dyn Fn(&Self) -> M::T) -> M::T {
        self.rejections += 1;
        self.allow(system, &Attempt { is_shortest: true, ..*attempt });
        if measure(self) <= M::T::lit(1.0) || self.rejections.is_multiple_of(REJECTIONS_PER_PROBE) {
            self.measure_noise(system, attempt);
        }
        self.allow(system, attempt);
        measure(self)
    }

    /// Sets the weights for an attempt.
    #[inline]
    pub fn allow(&mut self, system: &System<M>, attempt: &Attempt<M>) {
        let one = M::T::lit(1.0);
        let mut greatest = M::T::lit(0.0);
        let ends = attempt.start.x.flat().iter().zip(attempt.end.x.flat());
        for ((allowed, &size), (start, end)) in self.weights.flat_mut().iter_mut().zip(system.sizes.flat()).zip(ends) {
            let now = Float::max(start.abs(), end.abs());
            let so_far = Float::max(size, now);
            greatest = Float::max(greatest, so_far);
            *allowed = self.tolerance * (now + Float::min(so_far, one));
        }
        // The front of a wave in a long chain is ever smaller, and ever new.
        let mut shared = self.tolerance * resolution() * Float::min(greatest, one);
        if attempt.is_shortest {
            shared = self.tolerance;
        } else if let Some(noise) = &self.noise {
            let most = Float::max(self.tolerance, resolution::<M::T>() * greatest);
            for (allowed, &noise) in self.weights.flat_mut().iter_mut().zip(noise.flat()) {
                let rounding = Float::min(M::T::lit(NOISE_GAIN) * attempt.h * noise, most);
                // A variable that is mere rounding passes that on to those that it drives.
                if rounding > *allowed {
                    shared = Float::max(shared, Float::min(rounding, self.tolerance));
                }
                *allowed = *allowed + rounding;
            }
        }
        let never_zero = (M::T::EPSILON * M::T::EPSILON) * (M::T::EPSILON * M::T::EPSILON);
        self.weights.flat_mut().iter_mut().for_each(|weight| *weight = one / (*weight + shared + never_zero));
    }

    /// By Moré and Wild's differences (Estimating Computational Noise, 2011), along one line from the start.
    fn measure_noise(&mut self, system: &mut System<M>, attempt: &Attempt<M>) {
        let mut spacing = system.sizes.clone();
        for (at, entry) in spacing.flat_mut().iter_mut().enumerate() {
            let units = Float::max(M::T::lit(PROBE_OF_SIZE) * *entry, M::T::lit(PROBE_AT_LEAST));
            *entry = units * M::T::EPSILON * irregular(at, self.rejections as usize);
        }
        let tick = M::T::lit(PROBE_OF_SIZE) * M::T::EPSILON * Float::max(attempt.t.abs(), attempt.h);
        let mut point = attempt.start.clone();
        let mut difference = point.zeroed();
        for (place, weight) in THIRD_DIFFERENCE.into_iter().enumerate() {
            difference.add(M::T::lit(weight), &system.rate(M::T::from_index(place).mul_add(tick, attempt.t), &point));
            axpy(point.x.flat_mut(), M::T::lit(1.0), spacing.flat());
        }
        if largest(difference.x.flat()).is_finite() {
            let noise = self.noise.get_or_insert_with(|| point.zeroed().x);
            // Rounding often happens to cancel, so an older measurement fades only by halves.
            for (noise, new) in noise.flat_mut().iter_mut().zip(difference.x.flat()) {
                *noise = Float::max(M::T::lit(0.5) * *noise, new.abs());
            }
        }
    }
}
