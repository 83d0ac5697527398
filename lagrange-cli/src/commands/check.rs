//! `lagrange check`

use anyhow::Result;
use clap::Args;
use lagrange_core::internal::{Counts, Interpreted, Kind, Loaded, Program, Role, Severity, is_urdf};
use lagrange_runtime::Model;
use lagrange_runtime::analysis::redundant_rows;
use serde_json::{Value, json};

use super::costs;
use super::generate::DeriveFlags;
use crate::doubts::{Point, ordinary_state};
use crate::model::{ModelFlags, Vector};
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
        let written = &loaded.equations.model;
        let mut report = json!({"model": written.name});
        for (key, kind) in
            [("coords", Kind::Position), ("states", Kind::State), ("inputs", Kind::Input), ("params", Kind::Param)]
        {
            report[key] = json!(written.names(kind));
        }
        report["outputs"] = written.outputs.iter().map(|output| output.name.clone()).collect();
        report["events"] = written.events.iter().map(|event| event.name.clone()).collect();
        report["scenarios"] = written.scenarios.iter().map(|scenario| scenario.name.clone()).collect();
        if written.has_dynamics() {
            // A param without a default gets a value that is nothing special.
            let params = Vector::from_fn(written.defaults.len(), |at, _| {
                written.defaults[at].unwrap_or(1.0 + (at as f64).sin() / 4.0)
            });
            let model = Interpreted::new(&loaded.equations).with_param_vector(&params);
            freedoms(&mut report, &loaded, &model);
            report["f32_error"] = costs::single_precision(&model);
        }
        let conserved = loaded.equations.clone().conserved().into_iter();
        report["conserved"] = conserved
            .map(|found| match self.json {
                true => json!({"name": found.name, "needs_zero_inputs": found.needs_zero_inputs}),
                false => {
                    json!(format!("{}{}", found.name, if found.needs_zero_inputs { " (without inputs)" } else { "" }))
                }
            })
            .collect();
        if is_urdf(&self.model.path) {
            report["looser_geometry"] = costs::looser_geometry(&self.model, &loaded);
        }
        let program = Program::new(&mut loaded.equations);
        let is_public = |role: &Role| {
            !matches!(
                role,
                Role::ScenarioParams(_)
                    | Role::ScenarioStart(_)
                    | Role::ScenarioControl(_)
                    | Role::EventValues
                    | Role::Contacts
                    | Role::AfterEvent(_)
            )
        };
        let functions = program
            .functions
            .iter()
            .filter(|function| is_public(&function.0))
            .map(|function| (function.1.name.as_str(), &function.1));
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
fn freedoms(report: &mut Value, loaded: &Loaded, model: &Interpreted) {
    let written = &loaded.equations.model;
    if written.constraints.is_empty() {
        report["freedoms"] = json!(written.chart.nv);
        return;
    }
    let Some(state) = ordinary_state(loaded, model) else { return };
    Point { loaded, model, state: &state, u: &model.zero_input() }.contradiction();
    let redundant = redundant_rows(model, &state);
    let describe = |&row: &usize| {
        let constraint = &written.constraints[row];
        json!({"row": row, "multiplier": constraint.name, "line": loaded.line_of(constraint.span)})
    };
    report["freedoms"] = json!(written.chart.nv + redundant.len() - written.constraints.len());
    report["constraints"] = json!(written.constraints.len());
    report["redundant"] = redundant.iter().map(describe).collect();
}
