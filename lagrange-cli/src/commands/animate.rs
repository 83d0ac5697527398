//! `lagrange animate`

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use lagrange_loaded::internal::{Replay, Setting};

use crate::model::{ModelFlags, setting, with_settings};
use crate::report::{PictureFlags, Story};
use crate::run::{Columns, Panel};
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
        let replay = Replay {
            velocities: velocities?,
            states: first_order?,
            inputs: inputs?,
            times: table.times()?,
            positions: table.required(&columns, Panel::Positions)?,
        };
        if !replay.moves() {
            bail!("`{}` has a single moment, so nothing moves", self.run.display());
        }

        let mut pictures = self.pictures.open(&model, None)?;
        let mut first_energy = None;
        replay.play(&model, |moment| pictures.add(&model, moment, &columns.row(&model, moment, &mut first_energy)));
        model.failure()?;
        let changes = self.model.changes().into_iter().chain(self.set.iter().map(Setting::to_string)).collect();
        pictures.write(&model, &Story::new(&model, output::file_name(&self.run), changes))?;
        if let Some(page) = unasked_page {
            terminal::tell(&format!("Wrote {}", page.display()));
        }
        Ok(())
    }
}
