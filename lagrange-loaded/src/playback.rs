//! Inputs that are played back from a table.

use crate::explain::Warning;
use crate::mechanism::Vector;

/// Times are a clock's if they start after this many seconds, and this many times their own span.
const EARLIEST_CLOCK: f64 = 1e6;
const CLOCK_LEAD: f64 = 100.0;

/// Rows are evenly spaced within this share of their spacing.
const EVEN: f64 = 1e-6;

/// Rows of inputs, joined by straight lines.
pub struct Playback {
    /// Whether each is held until the next instead, as a plan's are.
    pub is_held: bool,
    times: Vec<f64>,
    inputs: Vec<Vector>,
}

impl Playback {
    /// The times must not fall, and there must be a row.
    pub fn new(times: Vec<f64>, inputs: Vec<Vector>) -> Self {
        Self { is_held: false, times, inputs }
    }

    pub(crate) fn end(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    /// The time at which a run starts, unless that is zero.
    pub(crate) fn start(&self) -> Option<f64> {
        self.clock_start().or(self.is_held.then_some(self.times[0]))
    }

    /// The spacing of held rows if it is even, or else zero. With it, a method with a fixed step holds them exactly too.
    pub(crate) fn period(&self) -> f64 {
        let period = (self.end() - self.times[0]) / (self.times.len() - 1).max(1) as f64;
        let is_even = self.times.windows(2).all(|pair| (pair[1] - pair[0] - period).abs() <= EVEN * period);
        if self.is_held && is_even { period } else { 0.0 }
    }

    /// The first time, if the times are those of a clock that started long before.
    pub fn clock_start(&self) -> Option<f64> {
        let first = self.times[0];
        (first >= EARLIEST_CLOCK && first > CLOCK_LEAD * (self.end() - first)).then_some(first)
    }

    /// For a table that starts later than it lasts, and is no clock's.
    pub fn late_start(&self) -> Option<Warning> {
        let first = self.times[0];
        (self.start().is_none() && first > self.end() - first).then(|| {
            let message = format!("the table starts at t = {first}, and its first row is held until then");
            Warning::new(None, message, format!("to start there, pass `--t {first}`"))
        })
    }

    /// The piece that follows the time `t`, as the number of rows before it.
    pub(crate) fn piece(&self, t: f64) -> usize {
        let slack = if self.is_held { EVEN * (self.end() - self.times[0]) / self.times.len() as f64 } else { 0.0 };
        self.times.partition_point(|&time| time <= t + slack)
    }

    pub(crate) fn end_of(&self, piece: usize) -> Option<f64> {
        self.times.get(piece).copied()
    }

    /// On the straight line up to the row `next`. Before the first and after the last, the inputs stay.
    pub(crate) fn at(&self, next: usize, t: f64) -> Vector {
        if self.is_held || next == 0 || next == self.times.len() {
            return self.inputs[next.saturating_sub(1)].clone();
        }
        self.inputs[next - 1]
            .lerp(&self.inputs[next], (t - self.times[next - 1]) / (self.times[next] - self.times[next - 1]))
    }
}
