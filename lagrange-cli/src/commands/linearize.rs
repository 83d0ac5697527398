//! `lagrange linearize`

use std::f64::consts::TAU;

use anyhow::Result;
use clap::Args;
use lagrange_loaded::internal::{Floquet, Sought};
use lagrange_runtime::Model;
use lagrange_runtime::analysis::Mode;
use lagrange_runtime::nalgebra::{Complex, DMatrix};
use serde_json::{Value, json};

use super::analyse::{Reduction, pairs};
use crate::model::positive;
use crate::report::values::{self, rounded, rows};
use crate::terminal;

/// The share of a number's neighbours below which text takes it for rounding.
const ROUNDING: f64 = 1e-12;
/// The same for the two eigenvalues of a rigid mode, which rounding parts by its square root.
const PARTED: f64 = 2e-7;
/// A multiplier that is within this of the unit circle is on it.
const ON_THE_CIRCLE: f64 = 1e-5;
const DIGITS: usize = 7;

/// Linearize at a state: A, B, the mass and the stiffness, eigenvalues and modes
#[derive(Args)]
#[command(
    after_help = "In JSON, eigenvalues and mode shapes are pairs of a real and an imaginary part, and `frequency` is in rad/s.

Examples:
  lagrange linearize pendulum_oscillator.lag --equilibrium
  lagrange linearize shaken_pendulum.lag --q pi --period 2*pi/100"
)]
pub struct Linearize {
    /// Give Floquet's multipliers of the motion from this state, which repeats after this time
    #[arg(long, value_name = "SECONDS", value_parser = positive, conflicts_with_all = ["equilibrium", "hold"])]
    period: Option<f64>,
    #[command(flatten)]
    reduction: Reduction,
}

fn size(value: &Complex<f64>) -> f64 {
    value.re.hypot(value.im)
}

/// Without the parts that are below `floor`.
fn complex_text(value: &Complex<f64>, floor: f64) -> String {
    let [re, im] = [value.re, value.im].map(|part| if part.abs() <= floor { 0.0 } else { rounded(part, DIGITS) });
    match (re, im) {
        (_, 0.0) => values::number_text(re),
        (0.0, _) => format!("{}i", values::number_text(im)),
        _ => format!(
            "{} {} {}i",
            values::number_text(re),
            if im < 0.0 { '-' } else { '+' },
            values::number_text(im.abs())
        ),
    }
}

fn listed<'a>(values: impl IntoIterator<Item = &'a Complex<f64>>, floor: impl Fn(&Complex<f64>) -> f64) -> String {
    Vec::from_iter(values.into_iter().map(|value| complex_text(value, floor(value)))).join(", ")
}

/// Without the entries that are rounding beside both their row and their column.
fn cleared(matrix: &DMatrix<f64>) -> DMatrix<f64> {
    let beside = |i, j| matrix.row(i).amax().min(matrix.column(j).amax());
    matrix.map_with_location(|i, j, entry| if entry.abs() <= ROUNDING * beside(i, j) { 0.0 } else { entry })
}

fn mode_text(Mode { frequency, damping, shape, .. }: &Mode) -> String {
    let [hz, frequency, damping] = [frequency / TAU, *frequency, *damping].map(|number| rounded(number, DIGITS));
    let damping = complex_text(&damping.into(), ROUNDING);
    format!("{hz} Hz ({frequency} rad/s), damping {damping}, shape {}", listed(shape, |_| ROUNDING))
}

impl Linearize {
    pub fn run(self) -> Result<()> {
        let is_json = self.reduction.operating.json;
        let shown = |matrix: &DMatrix<f64>| if is_json { rows(matrix) } else { rows(&cleared(matrix)) };
        let sought = if self.period.is_some() { Sought::Motion } else { Sought::Given };
        let (point, named, mut report) = self.reduction.linear_model(sought)?;
        if let Some(period) = self.period {
            let mut warn = |warning| terminal::warn(&point.model, [warning]);
            let floquet = point.model.floquet(&self.reduction.operating.point.request(), named, period, &mut warn)?;
            report["monodromy"] = shown(&floquet.monodromy);
            add_multipliers(&mut report, &floquet, is_json);
            return values::print(&report, is_json);
        }
        let linear = &named.linear;
        let n = point.model.layout().velocities;
        for (key, matrix) in [("A", &linear.a), ("B", &linear.b), ("M", &linear.mass), ("K", &named.stiffness(n))] {
            report[key] = shown(matrix);
        }
        let (eigenvalues, modes, rigid) = (linear.eigenvalues()?, linear.modes()?, named.rigid_modes(n));
        if is_json {
            let mode = |Mode { frequency, damping, shape, .. }: &Mode| json!({"frequency": frequency, "damping": damping, "shape": pairs(shape), "hz": frequency / TAU});
            report["eigenvalues"] = pairs(&eigenvalues);
            report["modes"] = modes.iter().map(mode).collect();
            report["rigid_modes"] = rigid.iter().map(|shape| json!(shape.as_slice())).collect();
            return values::print(&report, true);
        }
        let mut sizes = Vec::from_iter(eigenvalues.iter().map(size));
        sizes.sort_by(f64::total_cmp);
        let largest = sizes.last().copied().unwrap_or_default();
        let of_rigid =
            sizes.into_iter().take(2 * rigid.len()).filter(|&own| own <= PARTED * largest).fold(0.0, f64::max);
        let is_rigid = |size: f64| size <= of_rigid * (1.0 + PARTED);
        report["eigenvalues"] =
            json!(listed(&eigenvalues, |value| size(value) * if is_rigid(size(value)) { 1.0 } else { ROUNDING }));
        let numbered = |lines: Vec<String>| Value::from_iter((1..).map(|number: usize| number.to_string()).zip(lines));
        report["modes"] = numbered(modes.iter().filter(|mode| !is_rigid(mode.frequency)).map(mode_text).collect());
        report["rigid modes"] =
            numbered(rigid.iter().map(|shape| listed(&shape.map(Complex::from), |_| ROUNDING)).collect());
        values::print(&report, false)
    }
}

fn add_multipliers(report: &mut Value, Floquet { multipliers, .. }: &Floquet, is_json: bool) {
    let largest = multipliers.first().map_or(0.0, size);
    if is_json {
        report["floquet_multipliers"] = pairs(multipliers);
        return;
    }
    let verdict = match largest - 1.0 {
        excess if excess > ON_THE_CIRCLE => "unstable",
        excess if excess < -ON_THE_CIRCLE => "stable, and small changes die out",
        _ => "on the unit circle, so no small change grows exponentially",
    };
    report["Floquet multipliers"] = json!(listed(multipliers, |value| ROUNDING * size(value)));
    report["largest"] = json!(format!("{}, which is {verdict}", rounded(largest, DIGITS)));
}
