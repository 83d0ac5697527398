//! Chooses the length of each attempt of an adaptive method from the errors of those before.

use crate::simulate::failure::Cause;
use crate::simulate::rounding::slack;
use crate::simulate::system::{Point, System};
use crate::{Dense, Dynamics, Float, Real};

/// The usual bounds and margin (Hairer, Nørsett and Wanner, II.4).
const SAFETY: f64 = 0.9;
const MOST_SHRINKING: f64 = 0.2;
const MOST_GROWTH: f64 = 8.0;
/// The first step changes the state by about this share, and is at most this share of the longest.
const FIRST_CHANGE: f64 = 0.01;
const FIRST_SHARE: f64 = 0.05;
/// A step is stretched by this much rather than leave a sliver before a stop.
const STRETCH: f64 = 1.01;
/// A step is among the shortest below this share of the longest, or this many roundings of the time.
const SHORTEST_SHARE: f64 = 1e-9;
const SHORTEST_ROUNDINGS: f64 = 16.0;

pub struct StepSize<T> {
    /// The power of the error that the step goes with.
    exponent: f32,
    /// Zero before the first step.
    pub next: T,
    /// The error of the last attempt, if it was rejected.
    last_failure: Option<T>,
    pub met_undefined: bool,
    pub rejected: u64,
}

impl<T: Float> StepSize<T> {
    pub fn new(error_order: f64) -> Self {
        Self {
            exponent: -1.0 / error_order as f32,
            next: T::lit(0.0),
            last_failure: None,
            met_undefined: false,
            rejected: 0,
        }
    }

    #[cfg(feature = "alloc")]
    pub fn was_rejected(&self) -> bool {
        self.last_failure.is_some()
    }

    #[inline]
    pub fn is_shortest<M: Dynamics<T = T>>(&self, system: &System<M>, t: T, h: T) -> bool {
        h <= Float::max(T::lit(SHORTEST_SHARE) * system.longest_step, T::lit(SHORTEST_ROUNDINGS) * slack(t))
    }

    /// The end of the next attempt from `start` at the time `t`.
    pub fn propose<M: Dynamics<T = T>>(
        &mut self,
        system: &System<M>,
        t: T,
        stop: T,
        start: &Point<M>,
        rate: &Point<M>,
    ) -> Result<T, Cause> {
        if self.next == T::lit(0.0) {
            let moving = start.x.flat().iter().zip(rate.x.flat()).filter(|(x, _)| **x != T::lit(0.0));
            let times = moving.map(|(&x, &rate)| T::lit(FIRST_CHANGE) * (x / rate).abs());
            let first = times.fold(T::lit(FIRST_SHARE) * system.longest_step, Float::min);
            let shortest =
                Float::max(T::lit(SHORTEST_SHARE) * system.longest_step, T::lit(SHORTEST_ROUNDINGS) * slack(t));
            self.next = Float::max(first, shortest);
        }
        self.next = Float::min(self.next, system.longest_step);
        self.met_undefined = self.last_failure.is_some_and(|error| !error.is_finite());
        let step = self.next;
        if step <= slack(t) || step < T::EPSILON * T::EPSILON * system.longest_step {
            return Err(if self.met_undefined { Cause::NotFinite } else { Cause::StepCollapsed });
        }
        Ok(if t + T::lit(STRETCH) * step < stop {
            t + step
        } else if t + step >= stop - slack(stop) {
            stop
        } else {
            t + T::lit(0.5) * step
        })
    }

    /// Whether an attempt of length `h` with this error, in units of what is allowed, is kept.
    pub fn accepts(&mut self, h: T, error: T) -> bool {
        let one = T::lit(1.0);
        let is_kept = error <= one;
        // The next step waits for this power, and few digits of it are enough.
        let factor = T::lit(Real::pow(error.to_f64() as f32, self.exponent).into());
        let ideal = if error.is_finite() { T::lit(SAFETY) * factor } else { T::lit(0.0) };
        let most = if self.last_failure.is_some() { one } else { T::lit(MOST_GROWTH) };
        let next = h * Float::min(Float::max(ideal, T::lit(MOST_SHRINKING)), most);
        // A step that was cut short by a stop says little about the next.
        self.next = if is_kept && ideal > one { Float::max(next, self.next) } else { next };
        self.last_failure = (!is_kept).then_some(error);
        self.rejected += u64::from(!is_kept);
        is_kept
    }
}
