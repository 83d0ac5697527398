//! Inputs that are played back from a table.

use std::path::Path;

use anyhow::{Result, bail};
use lagrange_core::internal::Loaded;

use super::{Columns, Panel};
use crate::model::Vector;
use crate::table::Table;

/// Times are a clock's if they start after this many seconds, and this many times their own span.
const EARLIEST_CLOCK: f64 = 1e6;
const CLOCK_LEAD: f64 = 100.0;

pub struct Playback {
    times: Vec<f64>,
    inputs: Vec<Vector>,
}

impl Playback {
    pub fn read(path: &Path, loaded: &Loaded) -> Result<Self> {
        let (table, columns) = (Table::read(path)?, Columns::new(loaded));
        if columns.of(Panel::Inputs).is_empty() {
            bail!("the model has no inputs to play back");
        }
        Ok(Self { times: table.times()?, inputs: table.required(&columns, Panel::Inputs)? })
    }

    pub fn end(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    /// The first time, if the times are those of a clock that started long before.
    pub fn clock_start(&self) -> Option<f64> {
        let first = self.times[0];
        (first >= EARLIEST_CLOCK && first > CLOCK_LEAD * (self.end() - first)).then_some(first)
    }

    /// A word for a table that starts later than it lasts.
    pub fn late_start(&self) -> Option<String> {
        let first = self.times[0];
        match self.clock_start() {
            Some(_) => Some(format!("note: the run starts with the table, at t = {first}; `--t` chooses another start")),
            None => (first > self.end() - first).then(|| {
                format!("warning: the table starts at t = {first}, and its first row is held until then\nhelp: to start there, pass `--t {first}`")
            }),
        }
    }

    /// The piece that follows the time `t`, as the number of rows before it.
    pub fn piece(&self, t: f64) -> usize {
        self.times.partition_point(|&time| time <= t)
    }

    pub fn end_of(&self, piece: usize) -> Option<f64> {
        self.times.get(piece).copied()
    }

    /// On the straight line up to the row `next`. Before the first and after the last, the inputs stay.
    pub fn at(&self, next: usize, t: f64) -> Vector {
        if next == 0 || next == self.times.len() {
            return self.inputs[next.saturating_sub(1)].clone();
        }
        self.inputs[next - 1]
            .lerp(&self.inputs[next], (t - self.times[next - 1]) / (self.times[next] - self.times[next - 1]))
    }
}
