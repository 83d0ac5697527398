//! One run for each combination of some params or starts.

use std::ops::ControlFlow;

use lagrange_core::Error;
use lagrange_core::internal::{Interface, Kind};
use lagrange_runtime::internal::for_each_chunk;
use lagrange_runtime::{Dynamics, Summary};

use crate::columns::Columns;
use crate::explain::Warning;
use crate::inputs::Outside;
use crate::mechanism::Mechanism;
use crate::names::{Setting, find, state_names};
use crate::request::RunRequest;
use crate::scenario::stream_until;

/// The most runs of one sweep.
pub const MOST_RUNS: usize = 1_000_000;
/// A plan takes far more memory than its row.
const PLANNED_AT_ONCE: usize = 4096;

/// A sweep that is ready to start.
pub struct Sweep<'a> {
    model: &'a Mechanism,
    vary: &'a [Setting],
    /// For each of those, whether it is a param or a part of the start.
    is_param: Vec<bool>,
    count: usize,
    columns: Columns,
    chosen: Vec<usize>,
}

/// One run of a sweep.
pub struct Case {
    /// The varied values, the columns at its end, and its steps. All but the first are NaN if it failed.
    pub row: Vec<f64>,
    /// Why it failed.
    pub failure: Option<Error>,
}

impl<'a> Sweep<'a> {
    /// `wanted` are the names of the columns, or none for all.
    ///
    /// # Errors
    ///
    /// If a name is unknown or is varied twice, or the runs are too many.
    pub fn new(model: &'a Mechanism, vary: &'a [Setting], wanted: &[String]) -> Result<Self, Error> {
        let params = model.params();
        let columns = Columns::new(model.interface());
        let names = [&params[..], &state_names(model.interface())].concat();
        let is_param = |axis: &Setting| {
            find(&names, &axis.name, "param, coordinate, velocity or state").map(|places| places[0] < params.len())
        };
        let is_param = vary.iter().map(is_param).collect::<Result<_, _>>()?;
        if let Some(at) = (0..vary.len()).find(|&at| vary[..at].iter().any(|axis| axis.name == vary[at].name)) {
            return Err(Error::plain(format!("`{}` is varied twice", vary[at].name)));
        }
        let count = vary.iter().fold(1_usize, |count, axis| count.saturating_mul(axis.values.len()));
        if count > MOST_RUNS {
            return Err(Error::plain(format!("these are {count} runs, past the limit of {MOST_RUNS}")));
        }
        let chosen = match wanted.is_empty() {
            true => (0..columns.names.len()).filter(|&at| !columns.is_reaction(at)).collect(),
            false => columns.select(wanted)?,
        };
        Ok(Self { model, vary, is_param, count, columns, chosen })
    }

    /// Of the entries of a row.
    pub fn names(&self) -> Vec<String> {
        let varied = self.vary.iter().zip(&self.is_param);
        let varied = varied.map(|(axis, &is_param)| format!("{}{}", axis.name, if is_param { "" } else { "_start" }));
        varied.chain(self.chosen.iter().map(|&at| self.columns.names[at].clone())).chain(["steps".into()]).collect()
    }

    /// All runs, with the last axis changing fastest. `warn` gets each warning once, and a note on the first run that had it.
    ///
    /// # Errors
    ///
    /// If every run fails, or the sweep is cancelled.
    pub fn run(
        &self,
        request: &RunRequest,
        outside: Outside,
        warn: &mut dyn FnMut(Warning, String),
    ) -> Result<Vec<Case>, Error> {
        let Self { model, columns, chosen, .. } = self;
        let scenario = model.scenario_of(request, outside.has_inputs())?;
        let has_reactions = chosen.iter().any(|&at| columns.is_reaction(at));
        let ready = |values: &Vec<f64>| {
            let simulation = model.ready(&self.varied(request, values), scenario, outside)?.simulation;
            Ok::<_, Error>(if has_reactions { simulation.with_reactions() } else { simulation })
        };
        let mut warned = Vec::new();
        let mut cases = Vec::new();
        for first in (0..self.count).step_by(PLANNED_AT_ONCE) {
            let varied = Vec::from_iter((first..self.count).take(PLANNED_AT_ONCE).map(|case| self.values(case)));
            let runs: Vec<_> = varied.iter().map(ready).collect();
            let mut ends =
                lagrange_runtime::sweep(&Vec::from_iter(runs.iter().flatten()), |&run| run.clone()).into_iter();
            if outside.is_cancelled.is_some_and(|is_cancelled| is_cancelled()) {
                return Err(Error::plain("the sweep was cancelled"));
            }
            for (ready, mut row) in runs.into_iter().zip(varied) {
                let end = ready.and_then(|simulation| {
                    let summary = ends.next().expect("each plan has its end").map_err(|cause| model.explain(cause))?;
                    let doubts = summary.doubts().map(|doubt| model.warning(doubt));
                    for warning in simulation.model().sign_warnings().chain(doubts) {
                        if !warned.contains(&warning.span) {
                            warned.push(warning.span);
                            warn(warning, format!("note: that is said once, of the run with {}", self.caption(&row)));
                        }
                    }
                    Ok(self.end(simulation.model(), &summary))
                });
                row.extend(end.iter().flatten());
                row.resize(self.vary.len() + chosen.len() + 1, f64::NAN);
                cases.push(Case { row, failure: end.err() });
            }
        }
        model.failure()?;
        match cases.first().and_then(|case| case.failure.clone()) {
            Some(failure) if cases.iter().all(|case| case.failure.is_some()) => Err(failure),
            _ => Ok(cases),
        }
    }

    /// The events that have `record`, of all runs: a case for each, with the event's name. A failed run adds one more.
    ///
    /// # Errors
    ///
    /// If the model has no such event.
    pub fn recorded(&self, request: &RunRequest, outside: Outside) -> Result<Vec<(Case, &'a str)>, Error> {
        let model = self.model;
        let scenario = model.scenario_of(request, outside.has_inputs())?;
        let events = &model.interface().events;
        model.require_recorded()?;
        let of_run = |case: usize| {
            let values = self.values(case);
            let mut cases = Vec::new();
            let outcome = model.ready(&self.varied(request, &values), scenario, outside).and_then(|ready| {
                let mut simulation = ready.simulation.interval(ready.duration);
                if self.chosen.iter().any(|&at| self.columns.is_reaction(at)) {
                    simulation = simulation.with_reactions();
                }
                let own = simulation.model().clone();
                let mut first_energy = None;
                let outcome = stream_until(simulation, &mut |sample| {
                    let row = self.columns.row(&own, sample.into(), &mut first_energy);
                    if let Some(event) = sample.event.map(|at| &events[at]).filter(|event| event.is_recorded) {
                        let row = values.iter().copied().chain(self.chosen.iter().map(|&at| row[at])).collect();
                        cases.push((Case { row, failure: None }, event.name.as_str()));
                    }
                    ControlFlow::Continue(())
                });
                outcome.map_err(|failure| model.explain(failure))
            });
            let row = [values, vec![f64::NAN; self.chosen.len()]].concat();
            cases.extend(outcome.err().map(|failure| (Case { row, failure: Some(failure) }, "")));
            cases
        };
        let mut runs = Vec::from_iter((0..self.count).map(|_| Vec::new()));
        for_each_chunk(&mut runs, 1, |case, run| run[0] = of_run(case));
        model.failure()?;
        Ok(runs.into_iter().flatten().collect())
    }

    /// Of the entries of a row, as far as they are known.
    pub fn units(&self) -> Vec<String> {
        let written = self.model.interface();
        let kinds = [Kind::Param, Kind::Position, Kind::Velocity, Kind::State];
        let [names, units] =
            [Interface::names, Interface::units].map(|list| kinds.map(|kind| list(written, kind)).concat());
        let varied = self
            .vary
            .iter()
            .map(|axis| find(&names, &axis.name, "").map_or(String::new(), |places| units[places[0]].clone()));
        varied.chain(self.chosen.iter().map(|&at| self.columns.units[at].clone())).collect()
    }

    fn varied(&self, request: &RunRequest, values: &[f64]) -> RunRequest {
        let mut request = request.clone();
        for ((axis, &value), &is_param) in self.vary.iter().zip(values).zip(&self.is_param) {
            let settings = if is_param { &mut request.point.set } else { &mut request.point.init };
            settings.push(Setting { name: axis.name.clone(), values: vec![value] });
        }
        request
    }

    fn end(&self, model: &Mechanism, Summary { end, steps, energy_balance, .. }: &Summary<Mechanism>) -> Vec<f64> {
        let first_energy = model.energy(&end.state, &end.u) - end.work - energy_balance;
        let row = self.columns.row(model, end.into(), &mut Some(first_energy));
        self.chosen.iter().map(|&at| row[at]).chain([*steps as f64]).collect()
    }

    fn caption(&self, values: &[f64]) -> String {
        Vec::from_iter(self.vary.iter().zip(values).map(|(axis, value)| format!("{} = {value}", axis.name))).join(", ")
    }

    fn values(&self, mut case: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.vary.len()];
        for (value, axis) in values.iter_mut().zip(self.vary).rev() {
            *value = axis.values[case % axis.values.len()];
            case /= axis.values.len();
        }
        values
    }
}
