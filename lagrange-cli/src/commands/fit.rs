//! `lagrange fit`

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Args;
use lagrange_loaded::Mechanism;
use lagrange_loaded::internal::{Fitted, Setting, State, Vector};
use lagrange_runtime::Model;
use serde_json::{Value, json};

use crate::model::{ModelFlags, setting, with_settings};
use crate::output::{self, Destination};
use crate::report::values::{self, by_name};
use crate::run::{Columns, Panel};
use crate::table::Table;
use crate::{params, terminal};

/// A fit says how far it has come after this long, and again whenever its time has doubled.
const BEFORE_NOTE: Duration = Duration::from_secs(5);
const DIGITS: usize = 7;

/// Fit params to a log, with their uncertainty
#[derive(Args)]
#[command(after_help = "The CSV needs `t`, the inputs, and whichever coordinates, velocities and states are measured.

Examples:
  lagrange fit arm_2r.lag log.csv --params m1,m2,lc2 --write-params arm.json
  lagrange fit arm.urdf log.csv --inertial-params --joint-params --write-urdf fitted.urdf")]
pub struct Fit {
    #[command(flatten)]
    model: ModelFlags,
    /// The log
    #[arg(value_name = "LOG.csv", help_heading = None::<&str>)]
    log: PathBuf,
    /// The params to fit [default: all]
    #[arg(long, value_delimiter = ',', value_name = "NAMES", help_heading = None::<&str>)]
    params: Vec<String>,
    /// A param's value, or its first guess if it is fitted
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<Setting>,
    /// Write all params to a file, for `--read-params`
    #[arg(long, value_name = "FILE.json")]
    write_params: Option<PathBuf>,
    /// Write the robot's file with the fitted numbers, and all else as it was
    #[arg(long, value_name = "FILE.urdf")]
    write_urdf: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Fit {
    pub fn run(self) -> Result<()> {
        let model = with_settings(&self.model.moving_mechanism()?, &self.set)?;
        let outputs = [self.write_params.as_deref(), self.write_urdf.as_deref(), Some("-".as_ref())];
        if outputs[..2] != [None, None] {
            output::protect(self.model.files(model.sources()).chain([self.log.as_path()]), &outputs)?;
        }
        if self.write_urdf.is_some() {
            model.require_urdf()?;
        }
        let open = |path: &Option<PathBuf>| path.as_deref().map(|path| Destination::open(Some(path))).transpose();
        let [params_file, urdf_file] = [open(&self.write_params)?, open(&self.write_urdf)?];

        let fitted = model.fit(self.rows(&model)?, &self.params, progress())?;
        terminal::warn(&model, fitted.messages());
        values::print(&self.report(&fitted)?, self.json)?;
        fitted.require_convergence()?;
        if let Some(file) = params_file {
            file.write_whole(params::text(&fitted.fit.model).as_bytes())?;
        }
        if let Some(file) = urdf_file {
            let (urdf, warning) = fitted.urdf()?;
            terminal::warn(&model, warning);
            file.write_whole(&urdf)?;
        }
        Ok(())
    }

    fn rows(&self, model: &Mechanism) -> Result<Vec<(State, Vector)>> {
        let table = Table::read(&self.log)?.with_holes();
        let columns = Columns::new(model.interface());
        let times = table.times()?;
        let measured = [Panel::Positions, Panel::Velocities, Panel::States].map(|panel| columns.of(panel)).concat();
        let states = table.any_of(&columns.names, &measured)?;
        let inputs = match model.layout().inputs {
            0 => vec![model.zero_input(); times.len()],
            _ => table.required(&columns, Panel::Inputs)?,
        };
        Ok(times.into_iter().zip(states).map(|(t, x)| model.state_from_vector(t, &x)).zip(inputs).collect())
    }

    fn report(&self, fitted: &Fitted) -> Result<Value> {
        let fit = &fitted.fit;
        let names = fit.model.params();
        let values = fit.model.param_vector();
        let param = |(&at, &deviation): (&usize, &f64)| {
            let rounded = values::rounded(values[at], DIGITS);
            let shown = match (self.json, deviation.is_finite()) {
                (true, _) => json!({"value": values[at], "deviation": deviation}),
                (false, true) => json!(format!("{rounded} ± {deviation:.1e}")),
                (false, false) => json!(format!("{rounded} (not determined)")),
            };
            (names[at].clone(), shown)
        };
        let mut report = json!({
            "params": Value::from_iter(fitted.places.iter().zip(&fit.deviations).map(param)),
            "confounded": if fitted.is_regression && !self.json { Vec::new() } else { fitted.confounded() },
            "correlation": fit.correlation,
            "residuals": by_name(&fitted.channels, fit.residuals.as_slice()),
            "residuals_of": if fitted.is_regression { "forces" } else { "measurements" },
        });
        if fitted.is_regression && self.json {
            report["base_params"] = fitted.base_params()?.into_iter().collect();
        }
        Ok(report)
    }
}

fn progress() -> impl FnMut() -> ControlFlow<()> {
    let since = Instant::now();
    let mut next_note = BEFORE_NOTE;
    let mut passes = 0;
    move || {
        passes += 1;
        if since.elapsed() > next_note {
            next_note = 2 * since.elapsed();
            terminal::tell(&format!(
                "note: the fit goes on, at pass {passes} over the log after {} s; fewer params or rows take less",
                since.elapsed().as_secs()
            ));
        }
        ControlFlow::Continue(())
    }
}
