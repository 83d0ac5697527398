//! `lagrange sweep`

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use lagrange_loaded::Error;
use lagrange_loaded::internal::{self, Case, MOST_RUNS, Outside, Setting};

use crate::model::{ModelFlags, number, numbers};
use crate::output::{self, Destination};
use crate::run::RunFlags;
use crate::table::Writer;
use crate::terminal;

/// `NAME=1,2,5` or `NAME=FIRST:LAST:COUNT`
fn axis(text: &str) -> Result<Setting, String> {
    let (name, values) = text.rsplit_once('=').ok_or("write it as NAME=1,2,5 or NAME=FIRST:LAST:COUNT")?;
    let values = match values.split(':').collect::<Vec<_>>()[..] {
        [first, last, count] => {
            let count = crate::model::count(count)
                .ok()
                .map(|count| count as usize)
                .filter(|count| (2..=MOST_RUNS).contains(count))
                .ok_or(format!("the count must be from 2 to {MOST_RUNS}"))?;
            let first = number(first)?;
            let last = number(last)?;
            (0..count)
                .map(|at| crate::report::values::rounded(first + (last - first) * at as f64 / (count - 1) as f64, 15))
                .collect()
        }
        [list] if !list.is_empty() => numbers(list)?.0,
        _ => return Err("a range is FIRST:LAST:COUNT".into()),
    };
    Ok(Setting { name: name.trim().into(), values })
}

/// Simulate once for each combination of some params or starts, on all cores
#[derive(Args)]
#[command(
    after_help = "Each row has the varied values, the columns at the end of the run, its steps, and why it failed if it did.

Example:
  lagrange sweep ball_on_beam.lag --scenario pd --vary M=5:15:11 --vary x=0.5,1 --columns q"
)]
pub struct Sweep {
    /// A param, coordinate, velocity or state, with its values or FIRST:LAST:COUNT
    #[arg(long, required = true, value_name = "NAME=VALUES", value_parser = axis)]
    vary: Vec<Setting>,
    #[command(flatten)]
    run: RunFlags,
    /// Write the rows to a file [default: standard output]
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// The columns to give for the end of each run, as for `sim` [default: all]
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    columns: Vec<String>,
    #[command(flatten)]
    model: ModelFlags,
}

impl Sweep {
    pub fn run(self) -> Result<()> {
        let model = self.model.moving_mechanism()?;
        output::protect(model.sources().files().chain(self.run.inputs.as_deref()), &[self.csv.as_deref()])?;
        let sweep = internal::Sweep::new(&model, &self.vary, &self.columns)?;
        let playback = self.run.playback(&model)?;
        let mut table = Writer::new(Destination::open(self.csv.as_deref())?);
        let outside = Outside { playback: playback.as_ref(), ..Outside::default() };
        let cases = sweep.run(&self.run.request(), outside, &mut |warning, note| {
            terminal::warn(&model, [warning]);
            terminal::tell(&note);
        })?;

        table.row([], sweep.names().iter().map(String::as_str).chain(["failure"]))?;
        for Case { row, failure } in &cases {
            table.row(row.iter().copied(), [failure.as_ref().map_or("", Error::headline)])?;
        }
        table.finish()?;
        let failures = cases.iter().filter(|case| case.failure.is_some()).count();
        if failures > 0 {
            bail!("{failures} of {} runs failed; their rows say why", cases.len());
        }
        Ok(())
    }
}
