//! The error that a step may make in each variable.
//!
//! It is the tolerance times the variable's own size: its present value, plus the largest that it has
//! had. The latter counts as 1 at most, so that what has decayed from a huge value keeps its digits.
//!
//! No step is short enough for that where a variable is mere rounding, is only just leaving zero, or
//! is a small difference of others. So the rounding of the rates is measured when it matters, and so
//! is what the other variables' errors do to them. Both are allowed too. What these cases add is never
//! more than the tolerance itself, or the rounding of the largest variable.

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
/// The differences are also taken over at least this share of the step.
const PROBE_OF_STEP: f64 = 1e-4;
/// A variable takes on what the errors of others do to it in this many steps, if one step of that is as many times its
/// own allowance. Variables that only drive each other stay below that, as a stable step is near their period.
const DRIVEN: f64 = 16.0;
/// An error is followed this far: from a position to a velocity, and from that to its position.
const HOPS: usize = 2;
/// Each rejection gets a look, and so does one attempt in this many, since steps may crawl without any.
const ATTEMPTS_PER_LOOK: u32 = 128;
/// A look measures the rates if the own sizes make the error this many times as large, and so does one in this many.
const STRICTER: f64 = 64.0;
const LOOKS_PER_PROBE: u32 = 32;

pub struct Attempt<'a, M: Dynamics> {
    pub t: M::T,
    pub h: M::T,
    /// The time for which an error drives others: the step, or less if the model is stiff.
    pub memory: M::T,
    pub start: &'a Point<M>,
    pub end: &'a Point<M>,
    /// Shortening it further would gain nothing.
    pub is_shortest: bool,
}

/// What is uncertain in each rate.
struct Blur<M: Dynamics> {
    rounding: M::X,
    /// Its change by the errors that the variables may have.
    drive: M::X,
}

pub struct Accuracy<M: Dynamics> {
    pub tolerance: M::T,
    /// `None` until it has been measured.
    blur: Option<Blur<M>>,
    /// The reciprocal of the error that each variable may have.
    weights: M::X,
    attempts: u32,
    looks: u32,
}

impl<M: Dynamics<T: Float>> Accuracy<M> {
    pub fn new(model: &M, tolerance: M::T) -> Self {
        Self { tolerance, blur: None, weights: model.state_to_vector(&model.neutral()), attempts: 0, looks: 0 }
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
        self.attempts = self.attempts.wrapping_add(1);
        let is_suspect = error > M::T::lit(1.0) || self.attempts.is_multiple_of(ATTEMPTS_PER_LOOK);
        if is_suspect && error.is_finite() { self.look_into(system, attempt, error, &measure) } else { error }
    }

    #[cold]
    fn look_into(
        &mut self,
        system: &mut System<M>,
        attempt: &Attempt<M>,
        error: M::T,
        measure: &dyn Fn(&Self) -> M::T,
    ) -> M::T {
        self.looks = self.looks.wrapping_add(1);
        self.allow(system, &Attempt { is_shortest: true, ..*attempt });
        if M::T::lit(STRICTER) * measure(self) <= error || self.looks.is_multiple_of(LOOKS_PER_PROBE) {
            self.measure_blur(system, attempt);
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
        } else if let Some(blur) = &self.blur {
            let most = Float::max(self.tolerance, resolution::<M::T>() * greatest);
            let blurs = blur.rounding.flat().iter().zip(blur.drive.flat());
            for (allowed, (&noise, &drive)) in self.weights.flat_mut().iter_mut().zip(blurs) {
                let driven = attempt.memory * drive;
                if driven > M::T::lit(DRIVEN) * *allowed {
                    *allowed = Float::max(*allowed, Float::min(M::T::lit(DRIVEN) * driven, self.tolerance));
                }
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

    fn measure_blur(&mut self, system: &mut System<M>, attempt: &Attempt<M>) {
        let rounding = self.rounding(system, attempt);
        let drive = self.drive(system, attempt);
        let zeros = || attempt.start.zeroed().x;
        let blur = self.blur.get_or_insert_with(|| Blur { rounding: zeros(), drive: zeros() });
        for (kept, new) in [(&mut blur.rounding, rounding), (&mut blur.drive, drive)] {
            if largest(new.flat()).is_finite() {
                // Terms often happen to cancel, so an older measurement fades only by halves.
                for (kept, new) in kept.flat_mut().iter_mut().zip(new.flat()) {
                    *kept = Float::max(M::T::lit(0.5) * *kept, new.abs());
                }
            }
        }
    }

    /// By Moré and Wild's differences (Estimating Computational Noise, 2011), along one line from the start.
    fn rounding(&self, system: &mut System<M>, attempt: &Attempt<M>) -> M::X {
        let mut spacing = system.sizes.clone();
        for (at, entry) in spacing.flat_mut().iter_mut().enumerate() {
            let units = Float::max(M::T::lit(PROBE_OF_SIZE) * *entry, M::T::lit(PROBE_AT_LEAST));
            *entry = units * M::T::EPSILON * irregular(at, self.looks as usize);
        }
        let of_time = M::T::lit(PROBE_OF_SIZE) * M::T::EPSILON * attempt.t.abs();
        let tick = Float::max(of_time, M::T::lit(PROBE_OF_STEP) * attempt.h);
        let mut point = attempt.start.clone();
        let mut difference = point.zeroed();
        for (place, weight) in THIRD_DIFFERENCE.into_iter().enumerate() {
            difference.add(M::T::lit(weight), &system.rate(M::T::from_index(place).mul_add(tick, attempt.t), &point));
            axpy(point.x.flat_mut(), M::T::lit(1.0), spacing.flat());
        }
        difference.x
    }

    fn drive(&self, system: &mut System<M>, attempt: &Attempt<M>) -> M::X {
        let rate = system.rate(attempt.t, attempt.start);
        let mut change = rate.zeroed();
        for _ in 0..HOPS {
            let mut moved = attempt.start.clone();
            for (at, (entry, &size)) in moved.x.flat_mut().iter_mut().zip(system.sizes.flat()).enumerate() {
                let own = self.tolerance * (entry.abs() + Float::min(size, M::T::lit(1.0)));
                let driven = attempt.memory * change.x.flat()[at].abs();
                let error = if driven > M::T::lit(DRIVEN) * own { Float::min(driven, self.tolerance) } else { own };
                *entry = error.mul_add(irregular(at, self.looks as usize), *entry);
            }
            change = system.rate(attempt.t, &moved);
            change.add(M::T::lit(-1.0), &rate);
        }
        change.x
    }
}
