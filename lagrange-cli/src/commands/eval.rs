//! `lagrange eval`

use anyhow::{Context, Result, bail};
use clap::Args;
use lagrange_loaded::Mechanism;
use lagrange_loaded::internal::{Kind, Point, Role, Setting, Shape, State, Vector, freedom_names};
use lagrange_runtime::analysis::inputs_for;
use lagrange_runtime::{Cause, Dynamics, Linearize};
use serde_json::{Value, json};

use crate::model::{ModelFlags, PointFlags, setting};
use crate::report::values::{self, rows, shaped};
use crate::terminal;

/// Evaluate the equations at one state
#[derive(Args)]
#[command(after_help = "Example:\n  lagrange eval ball_on_beam.lag --q 1,-0.2 --u 3 --set M=12 --json")]
pub struct Eval {
    #[command(flatten)]
    point: PointFlags,
    /// Add the least inputs that give this coordinate this acceleration: the inverse dynamics, also of a closed loop
    #[arg(long, value_name = "COORD=VALUE", value_parser = setting)]
    accelerate: Vec<Setting>,
    /// Add the derivatives of q̈ by q, q̇, the inputs and the params
    #[arg(long)]
    derivatives: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelFlags,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        let moves = self.derivatives || !self.accelerate.is_empty();
        let model = if moves { self.model.moving_mechanism()? } else { self.model.mechanism()? };
        let request = self.point.request();
        let (model, start, u) = request.resolve(&model)?;
        terminal::warn(&model, model.sign_warnings());
        let state =
            if request.guess.is_empty() { start.state } else { model.assembled(&start.state, &start.guessed)? };
        let written = model.interface();
        let mut report = json!({"coords": written.names(Kind::Position), "inputs": written.names(Kind::Input), "params": written.names(Kind::Param)});
        if !state.z.is_empty() {
            report["states"] = json!(written.names(Kind::State));
            report["z_dot"] = json!(model.z_dot(&state, &u).as_slice());
        }
        if written.has_dynamics {
            dynamics(&mut report, &model, &state, &u)?;
            terminal::warn(&model, Point { model: &model, state: &state, u: &u }.contradiction());
        }
        if written.reads_reactions() {
            terminal::tell(
                "warning: the forces of contacts count as zero in these outputs\nhelp: only a run finds them",
            );
        }
        let no_forces = vec![0.0; written.count(Kind::Reaction)];
        let value = |at, shape| shaped(shape, &model.results(Role::Output(at), &state, u.as_slice(), &no_forces)[0]);
        let outputs =
            written.outputs.iter().enumerate().map(|(at, output)| (output.name.clone(), value(at, output.shape)));
        report["outputs"] = outputs.collect();
        if self.derivatives {
            derivatives(&mut report, &model, &state, &u, written.defaults.len());
        }
        if !self.accelerate.is_empty() {
            let names = freedom_names(written);
            let mut values = vec![0.0; state.qd.len()];
            let places = self
                .accelerate
                .iter()
                .map(|wanted| wanted.apply(&names, "coordinate", &mut values))
                .collect::<Result<Vec<_>, _>>()?;
            let wanted: Vec<(usize, f64)> = places.concat().into_iter().map(|at| (at, values[at])).collect();
            report["required_inputs"] =
                json!(inputs_for(&model, &state, &wanted).context("no inputs give that motion")?.as_slice());
        }
        model.failure()?;
        let undefined: Vec<&str> = report
            .as_object()
            .into_iter()
            .flatten()
            .filter(|field| holds_null(field.1))
            .map(|field| field.0.as_str())
            .collect();
        if !undefined.is_empty() {
            terminal::tell(&format!("warning: at this state, not all is finite in {}", undefined.join(", ")));
        }
        values::print(&report, self.json)
    }
}

fn holds_null(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_null),
        Value::Object(fields) => fields.values().any(holds_null),
        _ => value.is_null(),
    }
}

fn dynamics(report: &mut Value, model: &Mechanism, state: &State, u: &Vector) -> Result<()> {
    let mass = model.get_W(state);
    let force = model.get_RHS(state, u);
    let qdd = model.forward_dynamics(state, u);
    let constraints = model.constraints(state);
    model.failure()?;
    if !qdd.iter().all(|entry| entry.is_finite()) {
        if mass.iter().chain(&force).chain(&constraints.jacobian).all(|entry| entry.is_finite()) {
            bail!("{}", Cause::Singular);
        }
        bail!(
            "the equations are not finite at this state\nhelp: look for a division by zero, an overflow, or a root or logarithm of a negative number"
        );
    }
    report["W"] = rows(&mass);
    report["RHS"] = json!(force.as_slice());
    report["qdd"] = json!(qdd.as_slice());
    report["energy"] = json!(model.energy(state, u));
    if !constraints.residuals.is_empty() {
        report["lambda"] = json!(model.multipliers(state, u).as_slice());
        report["residuals"] = json!(constraints.residuals.as_slice());
    }
    Ok(())
}

fn derivatives(report: &mut Value, model: &Mechanism, state: &State, u: &Vector, params: usize) {
    let linear = model.linearize(state, u);
    report["dqdd_dq"] = rows(&linear.dqdd_dq);
    report["dqdd_dqd"] = rows(&linear.dqdd_dqd);
    if !state.z.is_empty() {
        report["dqdd_dz"] = rows(&linear.dqdd_dz);
    }
    report["dqdd_du"] = rows(&linear.dqdd_du);
    report["dqdd_dp"] =
        shaped(Shape::Matrix(state.qd.len(), params), model.values(Role::ParamDerivatives, state, u).as_slice());
}
