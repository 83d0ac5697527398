//! How the penalties of a search sharpen from round to round, and when that ends.

use crate::Float;

/// No row is ever softer.
pub const SOFTEST: f64 = 1e-2;
/// The barrier and the softness shrink by this factor in a round.
const SHRINKING: f64 = 0.1;
/// Stiffer rows slow the steps down, so they come only when the multipliers alone make no headway.
const STIFF_ENOUGH: f64 = 1e-6;
/// A round that leaves more than this share of the last one's miss has stalled, or is stuck.
const STALLED: f64 = 0.25;
const STUCK: f64 = 0.9;
/// A row that is stuck under a penalty of so many times the whole cost cannot be met.
const HOPELESS: f64 = 1e5;

pub struct Sharpness<T> {
    pub tolerance: T,
    /// See `Penalty::new`.
    pub softness: T,
    /// The cost that is to be found to the tolerance.
    pub worth: T,
    /// What the barriers add, as a share of the worth.
    share: T,
    /// The scale of the cost.
    scale: T,
    /// The largest miss at the end of the last round, for its row's size.
    missed: T,
}

impl<T: Float> Sharpness<T> {
    pub fn new(tolerance: T, softness: T, scale: T) -> Self {
        Self { tolerance, softness, worth: scale, share: T::lit(1.0), scale, missed: T::lit(f64::INFINITY) }
    }

    /// What the barriers add to the cost.
    pub fn barrier(&self) -> T {
        self.share * self.worth
    }

    pub fn is_first_round(&self) -> bool {
        !self.missed.is_finite()
    }

    pub fn is_done(&self, missed: T) -> bool {
        self.share <= self.tolerance && missed <= self.tolerance
    }

    pub fn is_hopeless(&self, missed: T) -> bool {
        missed > T::lit(STUCK) * self.missed && missed * missed > T::lit(HOPELESS) * self.softness
    }

    /// For the next round. `spent` is the sum of the costs' magnitudes.
    pub fn sharpen(&mut self, missed: T, scale: T, spent: T) {
        let is_stalled = missed > self.tolerance && missed > T::lit(STALLED) * self.missed;
        let squared = missed * missed;
        self.missed = missed;

        // The least cost may be zero, and then there is no relative error to it.
        let least_worth = scale * Float::max(squared, T::EPSILON.sqrt());
        self.worth = Float::min(scale, Float::max(spent, least_worth));

        // A sharp barrier would pin down a motion that has still to change.
        let least_share = Float::min(self.share, Float::max(T::lit(SHRINKING) * squared, self.tolerance));
        self.share = Float::max(self.share * Float::min(T::lit(SHRINKING), self.share.sqrt()), least_share);

        // The softness is relative to the scale, whose growth is not to stiffen the rows.
        let grown = Float::max(scale / core::mem::replace(&mut self.scale, scale), T::lit(1.0));
        let softness = self.softness * grown;
        let stiffens = is_stalled || softness > T::lit(STIFF_ENOUGH);
        self.softness = Float::min(softness * T::lit(if stiffens { SHRINKING } else { 1.0 }), T::lit(SOFTEST));
    }
}
