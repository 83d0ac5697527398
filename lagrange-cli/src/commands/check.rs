//! `lagrange check`

use anyhow::Result;
use clap::Args;
use lagrange_core::internal::{Counts, Interface, Loaded, Severity, is_robot};
use lagrange_loaded::Mechanism;
use lagrange_loaded::internal::{Kind, Point, Vector};
use lagrange_runtime::Model;
use serde_json::{Value, json};

use super::costs;
use super::generate::DeriveFlags;
use crate::model::ModelFlags;
use crate::report::values;
use crate::terminal;

/// Validate a model, and print its freedoms, what it conserves, its units, its names and what it costs
#[derive(Args)]
#[command(after_help = "Example:\n  lagrange check ur5.urdf --derive linearize")]
pub struct Check {
    #[command(flatten)]
    derive: DeriveFlags,
    /// Warn of what would go wrong on a small processor, such as a model for which `f32` is too coarse
    #[arg(long)]
    firmware: bool,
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
        // A param without a default gets a value that is nothing special.
        let params = Vector::from_fn(written.defaults.len(), |at, _| {
            written.defaults[at].unwrap_or(1.0 + (at as f64).sin() / 4.0)
        });
        let model = Mechanism::new(loaded.clone())?.with_param_vector(&params);
        if written.has_dynamics {
            freedoms(&mut report, &model);
        }
        report["conserved"] = self.conserved(&model, &mut loaded)?;
        report["units"] = units(&written);
        for (key, kind) in
            [("coords", Kind::Position), ("states", Kind::State), ("inputs", Kind::Input), ("params", Kind::Param)]
        {
            report[key] = json!(written.names(kind));
        }
        report["outputs"] = written.outputs.iter().map(|output| output.name.clone()).collect();
        report["events"] = written.events.iter().map(|event| event.name.clone()).collect();
        report["scenarios"] = written.scenario_names(false).into();
        report["plans"] = written.scenario_names(true).into();
        if written.has_dynamics {
            report["f32_error"] = costs::single_precision(&model, self.firmware);
        }
        model.failure()?;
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

    fn conserved(&self, model: &Mechanism, loaded: &mut Loaded) -> Result<Value> {
        let mut list = Vec::new();
        let mut lines = serde_json::Map::new();
        for found in model.conserved()? {
            let (name, formula) = loaded.described(&found)?;
            lines.insert(name, json!(formula.as_deref().unwrap_or("too long to print")));
            list.push(json!({"name": found.name, "needs_zero_inputs": found.needs_zero_inputs, "formula": formula}));
        }
        Ok(if self.json { json!(list) } else { json!(lines) })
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

/// Those that are stated, and those of outputs that follow from them.
fn units(written: &Interface) -> Value {
    let groups = [&written.positions, &written.states, &written.inputs, &written.params].into_iter().flatten();
    let outputs = written.outputs.iter().map(|output| (&output.name, &output.unit));
    let all = groups.map(|group| (&group.name, &group.unit)).chain(outputs);
    all.filter(|(_, unit)| !unit.is_empty()).map(|(name, unit)| (name.as_str(), unit.as_str())).collect()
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
