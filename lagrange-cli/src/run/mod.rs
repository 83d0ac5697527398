//! The flags of a run, and what is recorded and said of it.

mod progress;
mod summary;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use clap::builder::PossibleValuesParser;
use lagrange_core::internal::METHODS;
use lagrange_loaded::Mechanism;
pub use lagrange_loaded::internal::{Columns, Moment, Panel};
use lagrange_loaded::internal::{Playback, RunRequest};

pub use self::progress::Progress;
pub use self::summary::{Drifts, summary};
use crate::model::{PointFlags, count, positive};
use crate::table::Table;
use crate::terminal;

/// The column that marks the rows of a plan, whose inputs are held from each row to the next.
pub const HELD: &str = "inputs_held";

#[derive(Args, Clone)]
pub struct RunFlags {
    /// The scenario to start from [default: the first, unless flags give the start or the inputs]
    #[arg(long, value_name = "NAME")]
    scenario: Option<String>,
    /// The length of the run, in seconds [default: 10]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true, value_parser = positive)]
    duration: Option<f64>,
    /// The method of integration [default: dop853, or moreau for solids]
    #[arg(long, value_parser = PossibleValuesParser::new(METHODS.iter().map(|method| method.word)))]
    method: Option<String>,
    /// The step of a method with a fixed one [default: 0.001], or the longest of an adaptive method
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true, value_parser = positive)]
    step: Option<f64>,
    /// The number of steps. With `--step` it gives the duration, and else the step
    #[arg(long, value_name = "COUNT", value_parser = count)]
    steps: Option<u64>,
    /// The error that an adaptive method may make in one step [default: 1e-10]
    #[arg(long, allow_hyphen_values = true, value_parser = positive)]
    tolerance: Option<f64>,
    /// The time between rows [default: every fixed step, or some hundred rows in all]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true, value_parser = positive)]
    interval: Option<f64>,
    /// Play the inputs back from a CSV with a column `t` and one for each input, joined by straight lines. Those of `lagrange plan` are held
    #[arg(long, value_name = "FILE", conflicts_with = "u")]
    pub inputs: Option<PathBuf>,
    #[command(flatten)]
    point: PointFlags,
}

impl RunFlags {
    pub fn request(&self) -> RunRequest {
        RunRequest {
            scenario: self.scenario.clone(),
            duration: self.duration,
            method: self.method.clone(),
            step: self.step,
            steps: self.steps,
            tolerance: self.tolerance,
            interval: self.interval,
            point: self.point.request(),
        }
    }

    pub fn playback(&self, model: &Mechanism) -> Result<Option<Playback>> {
        let Some(path) = &self.inputs else { return Ok(None) };
        let table = Table::read(path)?;
        let columns = Columns::new(model.interface());
        if columns.of(Panel::Inputs).is_empty() {
            bail!("the model has no inputs to play back");
        }
        let mut playback = Playback::new(table.times()?, table.required(&columns, Panel::Inputs)?);
        playback.is_held =
            table.optional(&[HELD.into()], &[0])?.is_some_and(|rows| rows.iter().all(|row| row[0] == 1.0));
        if self.point.request().t.is_none() {
            terminal::warn(model, playback.late_start());
            if let Some(first) = playback.clock_start() {
                terminal::tell(&format!(
                    "note: the run starts with the table, at t = {first}; `--t` chooses another start"
                ));
            }
        }
        Ok(Some(playback))
    }
}
