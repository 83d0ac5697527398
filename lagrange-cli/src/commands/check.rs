//! `lagrange check`

use anyhow::Result;
use clap::Args;
use lagrange_core::internal::{Counts, Severity, is_robot};
use lagrange_loaded::Mechanism;
use lagrange_loaded::internal::{Kind, Point, Vector};
use lagrange_runtime::Model;
use serde_json::{Value, json};

use super::costs;
use super::generate::DeriveFlags;
use crate::model::ModelFlags;
use crate::report::values;
use crate::terminal;

/// Validate a model, and print its names, what it conserves and what it costs
#[derive(Args)]
#[command(after_help = "Example:\n  lagrange check ur5.urdf --derive linearize")]
pub struct Check {
    #[command(flatten)]
    derive: DeriveFlags,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelFlags,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let mut loaded = self.model.load_quietly(&self.derive.words)?;
        terminal::tell(&loaded.messages(Severity::Note, terminal::has_colour()));
        let written = loaded.interface();
        let mut report = json!({"model": written.name});
        for (key, kind) in
            [("coords", Kind::Position), ("states", Kind::State), ("inputs", Kind::Input), ("params", Kind::Param)]
        {
            report[key] = json!(written.names(kind));
        }
        report["outputs"] = written.outputs.iter().map(|output| output.name.clone()).collect();
        report["events"] = written.events.iter().map(|event| event.name.clone()).collect();
        report["scenarios"] = written.scenarios.iter().map(|scenario| scenario.name.clone()).collect();
        let model = Mechanism::new(loaded.clone())?;
        if written.has_dynamics {
            // A param without a default gets a value that is nothing special.
            let params = Vector::from_fn(written.defaults.len(), |at, _| {
                written.defaults[at].unwrap_or(1.0 + (at as f64).sin() / 4.0)
            });
            let model = model.with_param_vector(&params);
            freedoms(&mut report, &model);
            report["f32_error"] = costs::single_precision(&model);
        }
        model.failure()?;
        let conserved = model.conserved()?.into_iter();
        report["conserved"] = conserved
            .map(|found| match self.json {
                true => json!({"name": found.name, "needs_zero_inputs": found.needs_zero_inputs}),
                false => {
                    json!(format!("{}{}", found.name, if found.needs_zero_inputs { " (without inputs)" } else { "" }))
                }
            })
            .collect();
        if is_robot(&self.model.path) {
            report["looser_geometry"] = costs::looser_geometry(&self.model, &loaded)?;
        }
        drop(model);
        let program = loaded.program()?;
        let functions = program.functions.iter().map(|function| (function.signature.name.as_str(), function));
        let functions: Vec<_> = functions.chain([("new", &program.setup)]).collect();
        report["f32_stack_bytes"] =
            functions.iter().map(|(name, function)| (*name, size_of::<f32>() * function.most_alive())).collect();
        report["operations"] =
            functions.iter().map(|(name, function)| (*name, self.counts(function.counts()))).collect();
        values::print(&report, self.json)
    }

    fn counts(&self, counts: Counts) -> Value {
        let Counts { mul, add, div, trig, other } = counts;
        if self.json {
            json!({"mul": mul, "add": add, "div": div, "trig": trig, "other": other})
        } else {
            json!(counts.to_string())
        }
    }
}

/// Counts the freedoms at an ordinary state that meets the constraints, near the first scenario's start.
fn freedoms(report: &mut Value, model: &Mechanism) {
    let constraints = &model.interface().constraints;
    if constraints.is_empty() {
        report["freedoms"] = json!(model.layout().velocities);
        return;
    }
    let rank = match model.rank() {
        Ok(rank) => rank,
        Err(warning) => return terminal::warn(model, [warning]),
    };
    terminal::warn(model, Point { model, state: &rank.state, u: &model.zero_input() }.contradiction());
    let describe = |&row: &usize| json!({"row": row, "multiplier": constraints[row].name, "line": model.sources().line_of(constraints[row].span)});
    report["freedoms"] = json!(rank.freedoms);
    report["constraints"] = json!(constraints.len());
    report["redundant"] = rank.redundant.iter().map(describe).collect();
}
