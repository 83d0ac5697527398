//! `lagrange trim` and `lagrange lqr`, with the flags of all work at one operating point.

use anyhow::Result;
use clap::Args;
use lagrange_loaded::internal::{Kind, NamedLinearModel, OperatingPoint, Sought};
use lagrange_runtime::nalgebra::Complex;
use serde_json::{Value, json};

use crate::model::{ModelFlags, Numbers, PointFlags, numbers, positive};
use crate::report::values::{self, by_name, rows};
use crate::terminal;

#[derive(Args)]
pub struct Operating {
    #[command(flatten)]
    pub point: PointFlags,
    /// Solve for the inputs that hold these coordinates as given
    #[arg(long, value_delimiter = ',', value_name = "COORDS")]
    hold: Vec<String>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub model: ModelFlags,
}

impl Operating {
    /// The point that the flags give, or the equilibrium or trim that is found from there.
    fn point(&self, sought: Sought) -> Result<OperatingPoint> {
        let model = self.model.moving_mechanism()?;
        let mut warn = |warning| terminal::warn(&model, [warning]);
        Ok(model.operating_point(&self.point.request(), &self.hold, sought, &mut warn)?)
    }
}

fn report(OperatingPoint { model, state, u, .. }: &OperatingPoint) -> Value {
    let parts = [
        ("q", Kind::Position, &state.q),
        ("qd", Kind::Velocity, &state.qd),
        ("z", Kind::State, &state.z),
        ("u", Kind::Input, u),
    ];
    parts
        .into_iter()
        .map(|(key, kind, values)| (key, by_name(&model.interface().names(kind), values.as_slice())))
        .collect()
}

/// Find an equilibrium near a guess, or with `--hold` a trim
#[derive(Args)]
#[command(after_help = "The velocities stay as given, so a steady motion can be trimmed too.

Examples:
  lagrange trim pendulum_oscillator.lag
  lagrange trim arm_2r.lag --q 0.5,1 --hold q1,q2")]
pub struct Trim {
    #[command(flatten)]
    operating: Operating,
}

impl Trim {
    pub fn run(self) -> Result<()> {
        values::print(&report(&self.operating.point(Sought::Equilibrium)?), self.operating.json)
    }
}

#[derive(Args)]
pub struct Reduction {
    /// First find the equilibrium near the given state
    #[arg(long)]
    equilibrium: bool,
    /// With constraints: take these coordinates as independent
    #[arg(long, value_delimiter = ',', value_name = "COORDS")]
    independent: Vec<String>,
    /// Keep only these coordinates, if the others do not act on them
    #[arg(long, value_delimiter = ',', value_name = "COORDS")]
    only: Vec<String>,
    #[command(flatten)]
    pub operating: Operating,
}

impl Reduction {
    /// The linear model, and the start of its report. `--equilibrium` overrides what is `sought`.
    pub fn linear_model(&self, sought: Sought) -> Result<(OperatingPoint, NamedLinearModel, Value)> {
        let point = self.operating.point(if self.equilibrium { Sought::Equilibrium } else { sought })?;
        let mut warn = |warning| terminal::warn(&point.model, [warning]);
        let named = point.linear_model(&self.independent, &self.only, &mut warn)?;
        let mut report = report(&point);
        report["states"] = json!(named.states);
        report["inputs"] = json!(named.inputs);
        Ok((point, named, report))
    }
}

pub fn pairs<'a>(values: impl IntoIterator<Item = &'a Complex<f64>>) -> Value {
    values.into_iter().map(|value| json!([value.re, value.im])).collect()
}

/// Compute the gain K of u = u₀ − K δx that minimises δxᵀ Q δx + δuᵀ R δu
#[derive(Args)]
#[command(after_help = "Example:\n  lagrange lqr cart_pole.lag --Q 1,10,1,1 --R 0.1 --period 0.01")]
pub struct Lqr {
    /// The states' weights: one for all, the diagonal, or the whole matrix by rows
    #[arg(long = "Q", default_value = "1", allow_hyphen_values = true, value_name = "LIST", value_parser = numbers)]
    state_weights: Numbers,
    /// The inputs' weights, likewise
    #[arg(long = "R", default_value = "1", allow_hyphen_values = true, value_name = "LIST", value_parser = numbers)]
    input_weights: Numbers,
    /// For a digital controller, which holds its inputs this long
    #[arg(long, value_name = "SECONDS", value_parser = positive)]
    period: Option<f64>,
    #[command(flatten)]
    reduction: Reduction,
}

impl Lqr {
    pub fn run(self) -> Result<()> {
        let (_, linear, mut report) = self.reduction.linear_model(Sought::Given)?;
        let regulator = linear.regulator(&self.state_weights.0, &self.input_weights.0, self.period)?;
        report["K"] = rows(&regulator.gain);
        report["closed_loop_eigenvalues"] = pairs(&regulator.closed_loop_eigenvalues);
        values::print(&report, self.reduction.operating.json)
    }
}
