//! Inputs that are played back from a table.

use crate::explain::Warning;
use crate::mechanism::Vector;

/// Times are a clock's if they start after this many seconds, and this many times their own span.
const EARLIEST_CLOCK: f64 = 1e6;
const CLOCK_LEAD: f64 = 100.0;

/// Rows of inputs, joined by straight lines.
pub struct Playback {
    times: Vec<f64>,
    inputs: Vec<Vector>,
}

impl Playback {
    /// The times must not fall, and there must be a row.
    pub fn new(times: Vec<f64>, inputs: Vec<Vector>) -> Self {
        Self { times, inputs }
    }

    pub(crate) fn end(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    /// The first time, if the times are those of a clock that started long before.
    pub fn clock_start(&self) -> Option<f64> {
        let first = self.times[0];
        (first >= EARLIEST_CLOCK && first > CLOCK_LEAD * (self.end() - first)).then_some(first)
    }

    /// For a table that starts later than it lasts, and is no clock's.
    pub fn late_start(&self) -> Option<Warning> {
        let first = self.times[0];
        (self.clock_start().is_none() && first > self.end() - first).then(|| {
            let message = format!("the table starts at t = {first}, and its first row is held until then");
            Warning::new(None, message, format!("to start there, pass `--t {first}`"))
        })
    }

    /// The piece that follows the time `t`, as the number of rows before it.
    pub(crate) fn piece(&self, t: f64) -> usize {
        self.times.partition_point(|&time| time <= t)
    }

    pub(crate) fn end_of(&self, piece: usize) -> Option<f64> {
        self.times.get(piece).copied()
    }

    /// On the straight line up to the row `next`. Before the first and after the last, the inputs stay.
    pub(crate) fn at(&self, next: usize, t: f64) -> Vector {
        if next == 0 || next == self.times.len() {
            return self.inputs[next.saturating_sub(1)].clone();
        }
        self.inputs[next - 1]
            .lerp(&self.inputs[next], (t - self.times[next - 1]) / (self.times[next] - self.times[next - 1]))
    }
}
