//! `lagrange plan`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use lagrange_loaded::internal::{Planned, RunRequest};
use lagrange_runtime::plan::Solved;
use serde_json::json;

use crate::model::{ModelFlags, PointFlags, count, positive};
use crate::output::{self, Destination};
use crate::report::{PictureFlags, Story};
use crate::run::{Columns, HELD};
use crate::table::Writer;
use crate::terminal;

/// Find the motion of least cost that meets a plan
#[derive(Args)]
#[command(
    mut_arg("u", |u| u.hide(true)),
    after_help = "Examples:
  lagrange plan cart_pole.lag --html swing.html
  lagrange plan cart_pole.lag --duration 2.5 --set m=0.5 --json
  lagrange plan cart_pole.lag --csv swing.csv && lagrange sim cart_pole.lag --inputs swing.csv"
)]
pub struct Plan {
    /// The plan [default: the first]
    #[arg(long, value_name = "NAME")]
    plan: Option<String>,
    /// The time that it covers, in seconds
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true, value_parser = positive)]
    duration: Option<f64>,
    /// The number of steps, over each of which the inputs are held
    #[arg(long, value_name = "COUNT", value_parser = count)]
    steps: Option<u64>,
    /// What the cost and each `require` may be off by, for their own size [default: 1e-9]
    #[arg(long, allow_hyphen_values = true, value_parser = positive)]
    tolerance: Option<f64>,
    #[command(flatten)]
    point: PointFlags,
    /// Write the rows to a file [default: standard output, unless there is a picture or `--json`]
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// The columns, by name or by group: q, qd, z, u, outputs
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    columns: Vec<String>,
    /// Leave out the row of names
    #[arg(long)]
    no_header: bool,
    /// Print `cost`, `iterations` and the largest `violation` as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pictures: PictureFlags,
    #[command(flatten)]
    model: ModelFlags,
}

impl Plan {
    pub fn run(self) -> Result<()> {
        let model = self.model.moving_mechanism()?;
        let written = [&self.pictures.paths()[..], &[self.csv.as_deref()]].concat();
        output::protect(self.model.files(model.sources()), &written)?;
        let request = RunRequest {
            scenario: self.plan.clone(),
            duration: self.duration,
            steps: self.steps,
            tolerance: self.tolerance,
            point: self.point.request(),
            ..RunRequest::default()
        };
        let mut planned = model.planned(&request)?;
        let model = planned.planner.model().clone();
        let mut story = Story::new(&model, planned.title(), [self.model.changes(), request.changes()].concat());
        story.warn(&model, model.sign_warnings());
        let columns = Columns::new(model.interface());
        let chosen = columns.select(&self.columns)?;
        let has_table = self.csv.is_some() || !(self.pictures.is_given() || self.json);
        let table = has_table.then(|| Destination::open(self.csv.as_deref())).transpose()?.map(Writer::new);
        let mut pictures = self.pictures.open(&model, (!self.columns.is_empty()).then_some(&chosen))?;

        let Solved { cost, iterations, violation, .. } = planned.solve()?;
        table.map(|table| self.write_rows(table, &planned, &columns, &chosen)).transpose()?;
        if self.pictures.is_given() {
            let mut first_energy = None;
            planned.frames(|moment| pictures.add(&model, moment, &columns.row(&model, moment, &mut first_energy)));
            story.bounds = planned.bounds();
            story.note(&model, planned.coarse_steps());
            pictures.write(&model, &story)?;
        }
        model.failure()?;
        if self.json {
            terminal::print(&json!({"cost": cost, "iterations": iterations, "violation": violation}).to_string())?;
        } else {
            let cost = crate::report::values::rounded(cost, 8);
            let title = planned.title();
            terminal::tell(&format!(
                "{title}: cost {cost} in {iterations} iterations, largest violation {violation:.1e}"
            ));
        }
        terminal::warn(&model, planned.coarse_steps());
        Ok(())
    }

    fn write_rows(&self, mut table: Writer, planned: &Planned, columns: &Columns, chosen: &[usize]) -> Result<()> {
        let is_marked = self.columns.is_empty();
        if !self.no_header {
            table.row([], chosen.iter().map(|&at| columns.names[at].as_str()).chain(is_marked.then_some(HELD)))?;
        }
        let mut first_energy = None;
        let mut rows = Vec::new();
        planned.rows(|moment| rows.push(columns.row(planned.planner.model(), moment, &mut first_energy)));
        for row in rows {
            table.row(chosen.iter().map(|&at| row[at]), is_marked.then_some("1"))?;
        }
        Ok(table.finish()?)
    }
}
