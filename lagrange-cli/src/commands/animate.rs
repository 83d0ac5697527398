//! `lagrange animate`

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use lagrange_loaded::internal::{Setting, State};
use lagrange_runtime::{Dynamics, Model};

use crate::model::{ModelFlags, setting, with_settings};
use crate::report::{PictureFlags, Recording};
use crate::run::{Columns, Moment, Panel};
use crate::table::Table;
use crate::{output, terminal};

/// Draw a run that was made elsewhere
#[derive(Args)]
#[command(
    after_help = "The CSV needs `t` and the coordinates. Velocities that it lacks are differenced, and inputs are zero.

Example:
  lagrange animate arm_2r.lag log.csv --html log.html"
)]
pub struct Animate {
    #[command(flatten)]
    model: ModelFlags,
    /// The run. Without `--html` or `--plot`, its page is written beside it
    #[arg(value_name = "RUN.csv", help_heading = None::<&str>)]
    run: PathBuf,
    /// A param, such as M=12 or l[1]=0.4
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<Setting>,
    #[command(flatten)]
    pictures: PictureFlags,
}

impl Animate {
    pub fn run(mut self) -> Result<()> {
        let model = self.model.mechanism()?;
        let unasked_page = self.pictures.page_by_default(&self.run)?;
        output::protect(model.sources().files().chain([self.run.as_path()]), &self.pictures.paths())?;
        let model = with_settings(&model, &self.set)?;
        let table = Table::read(&self.run)?;
        let columns = Columns::new(model.interface());
        let [velocities, first_order, inputs] = [Panel::Velocities, Panel::States, Panel::Inputs]
            .map(|panel| table.optional(&columns.names, &columns.of(panel)));
        let velocities = velocities?;
        let first_order = first_order?;
        let inputs = inputs?;
        let poses = table.times()?.into_iter().zip(table.required(&columns, Panel::Positions)?);
        let poses: Vec<State> = poses.map(|(t, q)| State { t, q, ..model.neutral() }).collect();
        if poses[0].t == poses[poses.len() - 1].t {
            bail!("`{}` has a single moment, so nothing moves", self.run.display());
        }

        let mut recording = Recording::new(&columns);
        let mut first_energy = None;
        let mut work = 0.0;
        let mut last = None;
        for (at, pose) in poses.iter().enumerate() {
            let before = &poses[at.saturating_sub(1)];
            let after = &poses[(at + 1).min(poses.len() - 1)];
            let differenced = || model.difference(after, before).rows(0, pose.qd.len()) / (after.t - before.t);
            let qd = velocities.as_ref().map_or_else(differenced, |velocities| velocities[at].clone());
            let state =
                State { qd, z: first_order.as_ref().map_or(&pose.z, |states| &states[at]).clone(), ..pose.clone() };
            let u = inputs.as_ref().map_or(model.zero_input(), |inputs| inputs[at].clone());
            let power = if model.interface().has_dynamics { model.power(&state, &u) } else { 0.0 };
            work += last.replace(power).map_or(0.0, |last| (last + power) / 2.0 * (pose.t - before.t));
            let moment = Moment { state: &state, u: &u, work, reactions: &[] };
            recording.add(&model, moment, columns.row(&model, moment, &mut first_energy));
        }
        recording.finish(&model);
        model.failure()?;
        self.pictures.open()?.write(
            model.interface(),
            &recording,
            &self.run.file_name().unwrap_or_default().to_string_lossy(),
            None,
        )?;
        if let Some(page) = unasked_page {
            terminal::tell(&format!("Wrote {}", page.display()));
        }
        Ok(())
    }
}
