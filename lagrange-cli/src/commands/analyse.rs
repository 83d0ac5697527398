//! `lagrange trim`, `lagrange linearize` and `lagrange lqr`: the work at one operating point.

use anyhow::{Result, anyhow, bail};
use clap::Args;
use lagrange_loaded::Mechanism;
use lagrange_loaded::internal::{self, Kind, Role, State, Vector, find, freedom_names, listed};
use lagrange_runtime::analysis::{self, Error, LinearModel};
use lagrange_runtime::nalgebra::{Complex, DMatrix};
use serde_json::{Value, json};

use crate::model::{ModelFlags, Numbers, PointFlags, numbers, positive};
use crate::report::values::{self, by_name, rows};
use crate::terminal;

#[derive(Args)]
pub struct Operating {
    #[command(flatten)]
    point: PointFlags,
    /// Solve for the inputs that hold these coordinates as given
    #[arg(long, value_delimiter = ',', value_name = "COORDS")]
    hold: Vec<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelFlags,
}

struct Point {
    model: Mechanism,
    state: State,
    u: Vector,
    /// Whether a search has found it to be an equilibrium.
    is_found: bool,
}

fn coordinates(model: &Mechanism, wanted: &[String]) -> Result<Vec<usize>> {
    let names = freedom_names(model.interface());
    Ok(wanted.iter().map(|name| find(&names, name.trim(), "coordinate")).collect::<Result<Vec<_>, _>>()?.concat())
}

impl Operating {
    /// The point that the flags give, or the equilibrium or trim that is found from there.
    fn point(&self, searches: bool) -> Result<Point> {
        let request = self.point.request();
        let (model, start, u) = request.resolve(&self.model.moving_mechanism()?)?;
        terminal::warn(&model, model.sign_warnings());
        model.prepare(&[Role::Linearize])?;
        let searches = searches || !self.hold.is_empty();
        let is_assembled = !searches || !request.guess.is_empty();
        let state = if is_assembled { model.assembled(&start.state, &start.guessed)? } else { start.state };
        let guess = state.clone();
        let found = match () {
            () if !self.hold.is_empty() => analysis::trim(&model, &state, &u, &coordinates(&model, &self.hold)?),
            () if searches => analysis::equilibrium(&model, &state, &u).map(|state| (state, u)),
            () => Ok((state, u)),
        };
        let (state, u) = found.map_err(|error| {
            anyhow!(
                "no equilibrium was found: {error}\nhelp: start nearer with `--q`, or let `--hold` solve for the inputs"
            )
        })?;
        let point = internal::Point { model: &model, state: &state, u: &u };
        terminal::warn(
            &model,
            point.contradiction().into_iter().chain(point.contacts(&guess)).chain(point.time_dependence()),
        );
        terminal::warn(&model, model.friction_warning());
        Ok(Point { model, state, u, is_found: searches })
    }
}

impl Point {
    fn report(&self) -> Value {
        let parts = [
            ("q", Kind::Position, &self.state.q),
            ("qd", Kind::Velocity, &self.state.qd),
            ("z", Kind::State, &self.state.z),
            ("u", Kind::Input, &self.u),
        ];
        parts
            .into_iter()
            .map(|(key, kind, values)| (key, by_name(&self.model.interface().names(kind), values.as_slice())))
            .collect()
    }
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
        values::print(&self.operating.point(true)?.report(), self.operating.json)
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
    operating: Operating,
}

impl Reduction {
    /// The linear model, and the start of its report.
    fn linear_model(&self) -> Result<(LinearModel, Value)> {
        let point = self.operating.point(self.equilibrium)?;
        let Point { model, state, u, is_found } = &point;
        let only = coordinates(model, &self.only)?;
        let freedoms = freedom_names(model.interface());
        let named = [coordinates(model, &self.independent)?, only.clone()].concat();
        let linear = LinearModel::new(model, state, u, &named)
            .and_then(|linear| if only.is_empty() { Ok(linear) } else { linear.only(&only) });
        let linear = linear.map_err(|error| match error {
            Error::Dependent(at) => anyhow!(
                "`{}` is not independent: the constraints tie it to the coordinates named before it",
                freedoms[at]
            ),
            error => anyhow!(error),
        })?;
        let rate = linear.imbalance;
        if rate > 0.0 && !is_found {
            terminal::tell(&format!(
                "warning: this is no equilibrium: an acceleration or a rate is {rate:.2e}\nhelp: `--equilibrium` or `--hold` finds one"
            ));
        }
        let written = model.interface();
        let all = [freedoms, written.names(Kind::Velocity), written.names(Kind::State)].concat();
        let mut report = point.report();
        report["states"] = linear.states.iter().map(|&at| all[at].clone()).collect();
        report["inputs"] = json!(written.names(Kind::Input));
        Ok((linear, report))
    }
}

fn pairs<'a>(values: impl IntoIterator<Item = &'a Complex<f64>>) -> Value {
    values.into_iter().map(|value| json!([value.re, value.im])).collect()
}

/// Linearize at a state: A, B, the mass matrix, eigenvalues and modes
#[derive(Args)]
#[command(
    after_help = "Eigenvalues and mode shapes are pairs of a real and an imaginary part. Frequencies are in rad/s.

Example:
  lagrange linearize pendulum_oscillator.lag --equilibrium"
)]
pub struct Linearize {
    #[command(flatten)]
    reduction: Reduction,
}

impl Linearize {
    pub fn run(self) -> Result<()> {
        let (linear, mut report) = self.reduction.linear_model()?;
        (report["A"], report["B"], report["M"]) = (rows(&linear.a), rows(&linear.b), rows(&linear.mass));
        report["eigenvalues"] = pairs(&linear.eigenvalues()?);
        let modes = linear.modes()?.into_iter();
        report["modes"] = modes
            .map(|mode| json!({"frequency": mode.frequency, "damping": mode.damping, "shape": pairs(&mode.shape)}))
            .collect();
        values::print(&report, self.reduction.operating.json)
    }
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

fn weights(flag: &str, Numbers(given): &Numbers, names: &Value) -> Result<DMatrix<f64>> {
    let names: Vec<String> =
        names.as_array().into_iter().flatten().filter_map(|name| Some(name.as_str()?.into())).collect();
    let n = names.len();
    Ok(match given.len() {
        1 => DMatrix::from_diagonal_element(n, n, given[0]),
        length if length == n => DMatrix::from_diagonal(&Vector::from_column_slice(given)),
        length if length == n * n => DMatrix::from_row_slice(n, n, given),
        length => bail!("`--{flag}` has {length} values, but takes 1, {n} or {}, for {}", n * n, listed(&names)),
    })
}

impl Lqr {
    pub fn run(self) -> Result<()> {
        let (mut linear, mut report) = self.reduction.linear_model()?;
        let q = weights("Q", &self.state_weights, &report["states"])?;
        let r = weights("R", &self.input_weights, &report["inputs"])?;
        if let Some(period) = self.period {
            (linear.a, linear.b) = linear.sampled(period);
        }
        let regulator = if self.period.is_some() { analysis::discrete_lqr } else { analysis::lqr };
        let gain = regulator(&linear.a, &linear.b, &q, &r)?;
        linear.a -= &linear.b * &gain;
        (report["K"], report["closed_loop_eigenvalues"]) = (rows(&gain), pairs(&linear.eigenvalues()?));
        values::print(&report, self.reduction.operating.json)
    }
}
