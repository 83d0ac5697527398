//! `lagrange response`

use std::f64::consts::TAU;

use anyhow::{Result, bail};
use clap::Args;
use lagrange_loaded::internal::Sought;
use lagrange_runtime::nalgebra::Complex;
use serde_json::json;

use super::analyse::Reduction;
use crate::model::{count, positive};
use crate::output::{self, Destination};
use crate::report::{Axis, Curve, Figure, Plot, PlotFlag, values};
use crate::table::Writer;
use crate::terminal;

const USUAL_COUNT: u64 = 400;
const MOST_FREQUENCIES: u64 = 100_000;
/// Without `--hz`, the range goes this factor past the slowest and the fastest eigenvalue.
const BEYOND: f64 = 10.0;
/// An eigenvalue, or its real part, below this share of the largest is zero.
const ZERO: f64 = 1e-6;
/// The places around a resonance that a plot adds, in its half widths.
const AROUND: [f64; 9] = [-4.0, -2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 4.0];

#[derive(Clone)]
enum Frequencies {
    List(Vec<f64>),
    Range { first: f64, last: f64, count: u64 },
}

fn frequencies(text: &str) -> Result<Frequencies, String> {
    let (first, last, count) = match text.split(':').collect::<Vec<_>>()[..] {
        [list] => {
            let list = crate::model::numbers(list)?.0;
            let is_fit = !list.is_empty() && list.iter().all(|&hz| hz >= 0.0);
            return is_fit.then_some(Frequencies::List(list)).ok_or("give frequencies that are not negative".into());
        }
        [first, last] => (positive(first)?, positive(last)?, USUAL_COUNT),
        [first, last, given] => (positive(first)?, positive(last)?, count(given)?),
        _ => return Err("a range is FIRST:LAST, or FIRST:LAST:COUNT".into()),
    };
    let is_fit = first < last && (2..=MOST_FREQUENCIES).contains(&count);
    is_fit
        .then_some(Frequencies::Range { first, last, count })
        .ok_or(format!("a range must rise, and have 2 to {MOST_FREQUENCIES} frequencies"))
}

/// The response to a small sine in one input: a table, or a Bode plot
#[derive(Args)]
#[command(
    after_help = "The gain is a ratio of amplitudes. Over a range the phase is continuous, and for a list it is within ±180°.

Example:
  lagrange response quarter_car.lag --from road --to body --hz 0.1:30 --plot bode.png"
)]
pub struct Response {
    /// The input
    #[arg(long, value_name = "INPUT")]
    from: String,
    /// A coordinate, velocity, acceleration, state or output
    #[arg(long, value_name = "NAME")]
    to: String,
    /// A list, or a range in equal ratios [default: around the eigenvalues]
    #[arg(long, value_name = "LIST|FIRST:LAST[:COUNT]", value_parser = frequencies)]
    hz: Option<Frequencies>,
    #[command(flatten)]
    plot: PlotFlag,
    #[command(flatten)]
    reduction: Reduction,
}

impl Response {
    /// `poles` are the eigenvalues in Hz.
    fn frequencies(&self, poles: &[Complex<f64>], fastest: f64) -> Vec<f64> {
        let slowest = poles
            .iter()
            .map(|pole| pole.re.hypot(pole.im))
            .filter(|&size| size > ZERO * fastest)
            .fold(fastest, f64::min);
        let (first, last, count) = match self.hz.clone() {
            Some(Frequencies::List(list)) => return list,
            Some(Frequencies::Range { first, last, count }) => (first, last, count),
            None => (slowest / BEYOND, fastest * BEYOND, USUAL_COUNT),
        };
        let mut all = Vec::from_iter(
            (0..count).map(|at| values::rounded(first * (last / first).powf(at as f64 / (count - 1) as f64), 12)),
        );
        if self.plot.path.is_some() && !self.reduction.operating.json {
            // A narrow peak must not fall between two points.
            let damped = poles.iter().filter(|pole| pole.re.abs() > ZERO * pole.im.abs());
            all.extend(
                damped
                    .flat_map(|pole| AROUND.map(|widths| pole.im + widths * pole.re))
                    .filter(|hz| (first..last).contains(hz)),
            );
            all.sort_by(f64::total_cmp);
        }
        all
    }

    pub fn run(self) -> Result<()> {
        let (point, named, _) = self.reduction.linear_model(Sought::Given)?;
        output::protect(self.reduction.operating.model.files(point.model.sources()), &[self.plot.path.as_deref()])?;
        let transfer = point.transfer(&named, &self.from, &self.to)?;
        let poles = Vec::from_iter(named.linear.eigenvalues()?.into_iter().map(|value| value / TAU));
        let fastest =
            poles.iter().map(|pole| pole.re.hypot(pole.im)).reduce(f64::max).filter(|&size| size > 0.0).unwrap_or(1.0);
        if poles.iter().any(|pole| pole.re > ZERO * fastest) {
            terminal::tell(
                "warning: this state is unstable, so no motion settles to this response\nhelp: it holds under a controller that keeps the state",
            );
        }
        let hz = self.frequencies(&poles, fastest);
        let responses = Vec::from_iter(hz.iter().map(|&hz| transfer.at(hz)));
        let gains = Vec::from_iter(responses.iter().map(|own| own.re.hypot(own.im)));
        if gains.iter().any(|gain| gain.is_nan()) {
            bail!("`{}` has no slope at this state", self.to);
        }
        let is_list = matches!(self.hz, Some(Frequencies::List(_)));
        let mut phases = Vec::from_iter(responses.iter().map(|own| (own.im + 0.0).atan2(own.re).to_degrees()));
        for at in (1..phases.len()).filter(|_| !is_list) {
            // A jump of half a turn, at a resonance without damping, is a lag.
            phases[at] -= 360.0 * ((phases[at] - phases[at - 1] + ZERO) / 360.0).round();
        }

        if let Some(plot) = self.plot.open()? {
            let curves = |values: &[f64]| {
                vec![Curve {
                    name: String::new(),
                    points: hz.iter().copied().zip(values.iter().copied()).collect(),
                    is_dotted: is_list,
                }]
            };
            let unit = match &transfer.units {
                [to, from] if to.is_empty() || from.is_empty() || to == from => String::new(),
                [to, from] => format!("{to} per {from}"),
            };
            plot.write(&Figure {
                title: format!("{}: from {} to {}", point.model.interface().name, self.from, self.to),
                x: Axis::new("frequency", "Hz").logarithmic(),
                plots: vec![
                    Plot { y: Axis::new("gain", &unit).logarithmic(), curves: curves(&gains) },
                    Plot { y: Axis::new("phase", "deg"), curves: curves(&phases) },
                ],
            })?;
        }
        if self.reduction.operating.json {
            return values::print(&json!({"hz": hz, "gain": gains, "phase_deg": phases}), true);
        }
        if self.plot.path.is_none() {
            let mut table = Writer::new(Destination::open(None)?);
            table.row([], ["hz", "gain", "phase_deg"])?;
            (0..hz.len()).try_for_each(|at| table.row([hz[at], gains[at], phases[at]], []))?;
            table.finish()?;
        }
        Ok(())
    }
}
