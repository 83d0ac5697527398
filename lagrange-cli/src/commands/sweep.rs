//! `lagrange sweep`

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use lagrange_loaded::Error;
use lagrange_loaded::internal::{Setting, find, state_names};
use lagrange_runtime::{Dynamics, Summary};

use crate::model::{ModelFlags, number, numbers};
use crate::output::{self, Destination};
use crate::run::{Columns, RunFlags};
use crate::table::Writer;
use crate::terminal;

const MOST_RUNS: usize = 1_000_000;
/// A plan takes far more memory than its row.
const PLANNED_AT_ONCE: usize = 4096;

/// `NAME=1,2,5` or `NAME=FIRST:LAST:COUNT`
fn axis(text: &str) -> Result<Setting, String> {
    let (name, values) = text.rsplit_once('=').ok_or("write it as NAME=1,2,5 or NAME=FIRST:LAST:COUNT")?;
    let values = match values.split(':').collect::<Vec<_>>()[..] {
        [first, last, count] => {
            let count: usize = count
                .trim()
                .parse()
                .ok()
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
        let params = model.params();
        let columns = Columns::new(model.interface());
        let names = [&params[..], &state_names(model.interface())].concat();
        let is_param = self
            .vary
            .iter()
            .map(|axis| Ok(find(&names, &axis.name, "param, coordinate, velocity or state")?[0] < params.len()))
            .collect::<Result<Vec<_>>>()?;
        if let Some(at) =
            (0..self.vary.len()).find(|&at| self.vary[..at].iter().any(|axis| axis.name == self.vary[at].name))
        {
            bail!("`{}` is varied twice", self.vary[at].name);
        }
        let count = self.vary.iter().fold(1_usize, |count, axis| count.saturating_mul(axis.values.len()));
        if count > MOST_RUNS {
            bail!("these are {count} runs, past the limit of {MOST_RUNS}");
        }
        let chosen = match self.columns.is_empty() {
            true => (0..columns.names.len()).filter(|&at| !columns.is_reaction(at)).collect(),
            false => columns.select(&self.columns)?,
        };
        let has_reactions = chosen.iter().any(|&at| columns.is_reaction(at));
        let playback = self.run.playback(&model)?;
        let request = self.run.request();
        let scenario = model.scenario_of(&request, playback.is_some())?;
        let mut table = Writer::new(Destination::open(self.csv.as_deref())?);

        let cases: Vec<Vec<f64>> = (0..count).map(|case| self.values(case)).collect();
        let plan = |values: &Vec<f64>| {
            let mut request = request.clone();
            for ((axis, &value), &is_param) in self.vary.iter().zip(values).zip(&is_param) {
                let settings = if is_param { &mut request.point.set } else { &mut request.point.init };
                settings.push(Setting { name: axis.name.clone(), values: vec![value] });
            }
            let simulation = model.plan(&request, scenario, playback.as_ref())?.simulation;
            Ok::<_, Error>(if has_reactions { simulation.with_reactions() } else { simulation })
        };
        let mut warned = Vec::new();
        let mut results: Vec<Result<Vec<f64>, Error>> = Vec::new();
        for cases in cases.chunks(PLANNED_AT_ONCE) {
            let plans: Vec<_> = cases.iter().map(plan).collect();
            let mut ends =
                lagrange_runtime::sweep(&Vec::from_iter(plans.iter().flatten()), |&run| run.clone()).into_iter();
            results.extend(plans.into_iter().zip(cases).map(|(plan, values)| {
                let simulation = plan?;
                let summary = ends.next().expect("each plan has its end").map_err(|failure| model.explain(failure))?;
                let doubts = summary.doubts().map(|doubt| model.warning(doubt));
                for warning in simulation.model().sign_warnings().chain(doubts) {
                    if !warned.contains(&warning.span) {
                        warned.push(warning.span);
                        terminal::warn(&model, [warning]);
                        terminal::tell(&format!("note: that is said once, of the run with {}", self.caption(values)));
                    }
                }
                let Summary { end, steps, energy_balance, .. } = summary;
                let first_energy = simulation.model().energy(&end.state, &end.u) - end.work - energy_balance;
                let row = columns.row(simulation.model(), (&end).into(), &mut Some(first_energy));
                Ok(chosen.iter().map(|&at| row[at]).chain([steps as f64]).collect())
            }));
        }
        model.failure()?;
        let failures = results.iter().filter(|result| result.is_err()).count();
        if failures == count {
            return Ok(results.into_iter().try_for_each(|result| result.map(drop))?);
        }
        let varied: Vec<String> = self
            .vary
            .iter()
            .zip(is_param)
            .map(|(axis, is_param)| format!("{}{}", axis.name, if is_param { "" } else { "_start" }))
            .collect();
        table.row(
            [],
            varied
                .iter()
                .chain(chosen.iter().map(|&at| &columns.names[at]))
                .map(String::as_str)
                .chain(["steps", "failure"]),
        )?;
        for (values, result) in cases.into_iter().zip(results) {
            let (ends, failure) = result.map_or_else(
                |error| (vec![f64::NAN; chosen.len() + 1], error.headline().to_string()),
                |ends| (ends, String::new()),
            );
            table.row(values.into_iter().chain(ends), [failure.as_str()])?;
        }
        table.finish()?;
        if failures > 0 {
            bail!("{failures} of {count} runs failed; their rows say why");
        }
        Ok(())
    }

    fn caption(&self, values: &[f64]) -> String {
        Vec::from_iter(self.vary.iter().zip(values).map(|(axis, value)| format!("{} = {value}", axis.name))).join(", ")
    }

    /// The last axis changes fastest.
    fn values(&self, mut case: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.vary.len()];
        for (value, axis) in values.iter_mut().zip(&self.vary).rev() {
            (*value, case) = (axis.values[case % axis.values.len()], case / axis.values.len());
        }
        values
    }
}
