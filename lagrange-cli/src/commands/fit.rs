//! `lagrange fit`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use lagrange_loaded::internal::{Kind, Role, Setting, State, find, freedom_names, listed};
use lagrange_runtime::Model;
use lagrange_runtime::analysis::{self, Log};
use serde_json::json;

use crate::model::{ModelFlags, setting, with_settings};
use crate::report::values::{self, by_name};
use crate::run::{Columns, Panel};
use crate::table::Table;

/// Fit params to a log, with their uncertainty
#[derive(Args)]
#[command(after_help = "The CSV needs `t`, the coordinates and the inputs. Velocities and states help if it has them.

Example:
  lagrange fit arm_2r.lag log.csv --params m1,m2,lc2")]
pub struct Fit {
    #[command(flatten)]
    model: ModelFlags,
    /// The log
    #[arg(value_name = "LOG.csv", help_heading = None::<&str>)]
    log: PathBuf,
    /// The params to fit [default: all]
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    params: Vec<String>,
    /// A param's value, or its first guess if it is fitted
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<Setting>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Fit {
    pub fn run(self) -> Result<()> {
        let model = with_settings(&self.model.moving_mechanism()?, &self.set)?;
        model.prepare(&[Role::Linearize, Role::ParamDerivatives])?;
        let written = model.interface();
        let table = Table::read(&self.log)?;
        let columns = Columns::new(written);
        let names = written.names(Kind::Param);
        let named =
            self.params.iter().map(|name| find(&names, name.trim(), "param")).collect::<Result<Vec<_>, _>>()?.concat();
        let fitted = if named.is_empty() { (0..names.len()).collect() } else { named };

        let times = table.times()?;
        let positions = table.required(&columns, Panel::Positions)?;
        let neutral = model.neutral();
        let inputs = (model.layout().inputs > 0).then(|| table.required(&columns, Panel::Inputs)).transpose()?;
        let [velocities, states] =
            [Panel::Velocities, Panel::States].map(|panel| table.optional(&columns.names, &columns.of(panel)));
        let velocities = velocities?;
        let states = states?;
        let none = model.zero_input();
        let row = |at: usize| {
            let [qd, z, u] = [(&velocities, &neutral.qd), (&states, &neutral.z), (&inputs, &none)]
                .map(|(column, zero)| column.as_ref().map_or(zero, |rows| &rows[at]).clone());
            (State { t: times[at], q: positions[at].clone(), qd, z }, u)
        };
        let mut log = Log::new((0..times.len()).map(row));
        let mut channels = freedom_names(written);
        match velocities {
            Some(_) => channels.extend(written.names(Kind::Velocity)),
            None => log = log.without_velocities(),
        }
        match states {
            Some(_) => channels.extend(written.names(Kind::State)),
            None => log = log.without_states(),
        }

        let fit = analysis::fit(&model, &log, &fitted).context("the fit failed")?;
        let groups: Vec<Vec<String>> =
            fit.confounded.iter().map(|group| group.iter().map(|&at| names[at].clone()).collect()).collect();
        for group in &groups {
            let what = if group.len() == 1 { "says nothing about" } else { "cannot tell apart" };
            crate::terminal::tell(&format!(
                "warning: the log {what} {}\nhelp: fit fewer params, or log a richer motion",
                listed(group)
            ));
        }
        if fit.stopped_short {
            crate::terminal::tell(
                "warning: the fit stopped short of the best params, so these and their deviations are in doubt\n\
                 help: start nearer with `--set`, fit fewer params, or log more often",
            );
        }
        if fit.correlation > 0.5 {
            crate::terminal::tell(
                "warning: what is left is no noise, but an error of the model or of the inputs between rows, so the deviations are too small",
            );
        }
        let values = fit.model.param_vector();
        let param = |(&at, &deviation): (&usize, &f64)| match (self.json, deviation.is_finite()) {
            (true, _) => (names[at].clone(), json!({"value": values[at], "deviation": deviation})),
            (false, true) => {
                (names[at].clone(), json!(format!("{} ± {deviation:.1e}", values::rounded(values[at], 7))))
            }
            (false, false) => {
                (names[at].clone(), json!(format!("{} (not determined)", values::rounded(values[at], 7))))
            }
        };
        let params: serde_json::Value = fitted.iter().zip(&fit.deviations).map(param).collect();
        values::print(
            &json!({"params": params, "confounded": groups, "correlation": fit.correlation, "residuals": by_name(&channels, fit.residuals.as_slice())}),
            self.json,
        )
    }
}
