//! Inputs that are played back from a table.

use std::path::Path;

use anyhow::{Result, bail};
use lagrange_core::internal::Loaded;

use super::{Columns, Panel};
use crate::model::Vector;
use crate::table::Table;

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

    /// The longest step that passes over no row, unless rows are far closer in places than on average.
    pub fn spacing(&self) -> Option<f64> {
        let closest = self.times.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0).reduce(f64::min)?;
        Some(closest.max((self.end() - self.times[0]) / (100.0 * self.times.len() as f64)))
    }

    /// On the straight line between two rows. Before the first and after the last, the inputs stay.
    pub fn at(&self, t: f64) -> Vector {
        let next = self.times.partition_point(|&time| time <= t);
        if next == 0 || next == self.times.len() {
            return self.inputs[next.saturating_sub(1)].clone();
        }
        self.inputs[next - 1]
            .lerp(&self.inputs[next], (t - self.times[next - 1]) / (self.times[next] - self.times[next - 1]))
    }
}
