//! `lagrange sweep`

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use lagrange_loaded::Error;
use lagrange_loaded::internal::{self, Case, MOST_RUNS, Outside, Setting};

use crate::model::{ModelFlags, number, numbers};
use crate::output::{self, Destination};
use crate::report::{Axis, Curve, Figure, Plot, PlotFlag};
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
A plot shows the columns over the first of the varied values, with a curve for each value of the others.

Example:
  lagrange sweep ball_on_beam.lag --scenario pd --vary M=5:15:11 --vary x=0.5,1 --columns q"
)]
pub struct Sweep {
    /// A param, coordinate, velocity or state, with its values or FIRST:LAST:COUNT
    #[arg(long, required = true, value_name = "NAME=VALUES", value_parser = axis)]
    vary: Vec<Setting>,
    #[command(flatten)]
    run: RunFlags,
    /// Write the rows to a file [default: standard output, unless there is a plot]
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// The columns to give for the end of each run, as for `sim` [default: all, or q for a plot]
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    columns: Vec<String>,
    /// Give a row for each event that has `record`, and not for the end: a bifurcation diagram
    #[arg(long)]
    recorded: bool,
    #[command(flatten)]
    plot: PlotFlag,
    #[command(flatten)]
    model: ModelFlags,
}

impl Sweep {
    pub fn run(self) -> Result<()> {
        let model = self.model.moving_mechanism()?;
        output::protect(
            model.sources().files().chain(self.run.inputs.as_deref()),
            &[self.csv.as_deref(), self.plot.path.as_deref()],
        )?;
        let has_table = self.csv.is_some() || self.plot.path.is_none();
        let columns = if has_table || !self.columns.is_empty() { self.columns.clone() } else { vec!["q".into()] };
        let sweep = internal::Sweep::new(&model, &self.vary, &columns)?;
        let playback = self.run.playback(&model)?;
        let table = has_table.then(|| Destination::open(self.csv.as_deref())).transpose()?.map(Writer::new);
        let plot = self.plot.open()?;
        let outside = Outside { playback: playback.as_ref(), ..Outside::default() };
        let mut warn = |warning, note: String| {
            terminal::warn(&model, [warning]);
            terminal::tell(&note);
        };
        let mut names = sweep.names();
        let (cases, events): (Vec<Case>, Vec<Option<&str>>) = if self.recorded {
            names.last_mut().expect("the steps come last").replace_range(.., "event");
            sweep.recorded(&self.run.request(), outside)?.into_iter().map(|(case, event)| (case, Some(event))).unzip()
        } else {
            sweep.run(&self.run.request(), outside, &mut warn)?.into_iter().map(|case| (case, None)).unzip()
        };

        if let Some(mut table) = table {
            table.row([], names.iter().map(String::as_str).chain(["failure"]))?;
            for (Case { row, failure }, event) in cases.iter().zip(events) {
                table.row(
                    row.iter().copied(),
                    event.into_iter().chain([failure.as_ref().map_or("", Error::headline)]),
                )?;
            }
            table.finish()?;
        }
        if let Some(plot) = plot {
            plot.write(&self.figure(model.interface().name.clone(), &names, &sweep.units(), &cases))?;
        }
        let failures = Vec::from_iter(cases.iter().filter_map(|case| case.failure.as_ref()));
        let runs: usize = self.vary.iter().map(|axis| axis.values.len()).product();
        match failures.first() {
            Some(_) if has_table => bail!("{} of {runs} runs failed; their rows say why", failures.len()),
            Some(first) => bail!("{} of {runs} runs failed; the first since {}", failures.len(), first.headline()),
            None => Ok(()),
        }
    }

    /// One plot for each column.
    fn figure(&self, title: String, names: &[String], units: &[String], cases: &[Case]) -> Figure {
        let others = 1..self.vary.len();
        let mut cases = Vec::from_iter(cases.iter().map(|case| &case.row));
        cases.sort_by(|a, b| {
            a[others.clone()].partial_cmp(&b[others.clone()]).expect("they were given").then(a[0].total_cmp(&b[0]))
        });
        let plot = |at: usize| {
            let curve = |rows: &[&Vec<f64>]| Curve {
                name: Vec::from_iter(others.clone().map(|other| format!("{} = {}", names[other], rows[0][other])))
                    .join(", "),
                points: rows.iter().map(|row| (row[0], row[at])).collect(),
                is_dotted: self.recorded || rows.len() == 1,
            };
            let curves = cases.chunk_by(|a, b| a[others.clone()] == b[others.clone()]).map(curve).collect();
            Plot { y: Axis::new(&names[at], &units[at]), curves }
        };
        Figure { title, x: Axis::new(&names[0], &units[0]), plots: (others.end..units.len()).map(plot).collect() }
    }
}
