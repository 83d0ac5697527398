//! Runs and sweeps.

use std::ops::ControlFlow;

use lagrange_cli::Story;
use lagrange_loaded::internal::{Columns, Law, Outside, Playback, Replay, RunRequest, Sweep, stream_until};
use lagrange_loaded::{Arguments, Error};
use lagrange_runtime::Simulation;
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::errors::{Warnings, detached};
use crate::mechanism::Mechanism;
use crate::requests::{Rows, Run, Settings, Steering, settings, vectors};
use crate::tables::{Flat, LONGER_INTERVAL, Summary, Table};
use crate::threads::Interruption;

/// A larger table is taken for a slip in an argument.
const MOST_BYTES: f64 = 20e9;

/// Lends work what a run gets from Python. After an exception the inputs are zero, until the run sees that it must end.
fn steered<R>(
    Steering { table, is_held, control, period }: Steering,
    interruption: &Interruption,
    is_cancelled: &(dyn Fn() -> bool + Sync),
    work: impl FnOnce(Outside) -> R,
) -> R {
    let playback = table.map(|(times, inputs)| {
        let mut playback = Playback::new(times, vectors(inputs));
        playback.is_held = is_held;
        playback
    });
    let call = control.map(|control| {
        move |state: &Arguments, u: &mut [f64]| {
            interruption.attempt(|py| {
                let [q, qd, z] = [state.q, state.qd, state.z].map(|part| PyArray1::from_slice(py, part));
                let inputs: Vec<f64> = control.call1(py, (state.t, q, qd, z))?.extract(py)?;
                u.iter_mut().zip(inputs).for_each(|(place, input)| *place = input);
                Ok(())
            });
        }
    });
    let law = call.as_ref().map(|control| Law { control, period });
    work(Outside { playback: playback.as_ref(), law, is_cancelled: Some(is_cancelled) })
}

fn table_of(
    model: &lagrange_loaded::Mechanism,
    request: &RunRequest,
    outside: Outside,
    warnings: &mut Warnings,
) -> Result<Table, Error> {
    model.require_dynamics()?;
    let ready = model.ready(request, model.scenario_of(request, outside.has_inputs())?, outside)?;
    let model = ready.simulation.model().clone();
    let late_start = outside.playback.filter(|_| request.point.t.is_none()).and_then(Playback::late_start);
    let early = Vec::from_iter(model.sign_warnings().chain(model.output_warning()).chain(late_start));
    let mut story = Story::new(&model, ready.caption, request.changes());
    story.note(&model, early.clone());
    warnings.add(&model, early);
    let columns = Columns::new(model.interface());
    if ready.rows * (columns.names.len() * size_of::<f64>()) as f64 > MOST_BYTES {
        let message = format!("this run would have {:.1e} rows, past the limit of {} GB", ready.rows, MOST_BYTES / 1e9);
        return Err(Error::advised(message, LONGER_INTERVAL));
    }
    let mut simulation = ready.interval.into_iter().fold(ready.simulation, Simulation::interval);
    if !model.interface().reactions.is_empty() {
        simulation = simulation.with_reactions();
    }

    let mut table = Table::new(&model, Story::default());
    let mut first_energy = None;
    let mut added = Ok(());
    let outcome = stream_until(simulation, &mut |sample| {
        let row = columns.row(&model, sample.into(), &mut first_energy);
        let number = table.rows.0.len() / row.len();
        table.events.extend(sample.event.map(|at| (number, model.interface().events[at].name.clone())));
        added = table.add(&row, sample.into());
        if added.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    added?;
    model.failure()?;
    story.end(&model, &outcome);
    table.story = story.into();
    match outcome {
        Ok(summary) => {
            warnings.add(&model, summary.doubts().map(|doubt| model.warning(doubt)));
            let lagrange_runtime::Summary { steps, rejected, evaluations, energy_balance, .. } = summary;
            table.summary = Some(Summary { steps, rejected, evaluations, energy_balance });
        }
        Err(failure) => table.failure = Some(model.explain(failure).to_string()),
    }
    Ok(table)
}

/// The rows of a run, also of one that has failed.
#[pyfunction]
pub fn simulate(py: Python, mechanism: &Mechanism, request: Run) -> PyResult<Table> {
    let (request, steering) = request.split();
    let interruption = Interruption::new();
    interruption.or(detached(py, |warnings| {
        let table = steered(steering, &interruption, &|| interruption.poll(), |outside| {
            table_of(&mechanism.model, &request, outside, warnings)
        });
        // What is doubtful about a run that was cut short means nothing.
        warnings.0.retain(|_| !interruption.is_raised());
        table
    }))
}

#[derive(IntoPyObject)]
pub struct Ends {
    names: Vec<String>,
    rows: Flat,
    failures: Vec<Option<String>>,
}

/// One row for each combination of the varied values.
#[pyfunction]
pub fn sweep(py: Python, mechanism: &Mechanism, request: Run, vary: Settings, wanted: Vec<String>) -> PyResult<Ends> {
    let model = &mechanism.model;
    let (request, steering) = request.split();
    let vary = settings(vary);
    let interruption = Interruption::new();
    interruption.or(detached(py, |warnings| {
        model.require_dynamics()?;
        let sweep = Sweep::new(model, &vary, &wanted)?;
        let mut warn = |warning: lagrange_loaded::internal::Warning, note| {
            warnings.0.push(format!("{}\n{note}", warning.render(model, false)));
        };
        let cases = interruption.beside(|| {
            let run = |outside: Outside| sweep.run(&request, outside, &mut warn);
            steered(steering, &interruption, &|| interruption.is_raised(), run)
        })?;
        Ok(Ends {
            names: sweep.names(),
            rows: Flat(cases.iter().flat_map(|case| &case.row).copied().collect()),
            failures: cases.iter().map(|case| case.failure.as_ref().map(|error| error.headline().into())).collect(),
        })
    }))
}

/// The rows of a run that was made elsewhere. Python has checked the lengths.
#[pyfunction]
pub fn replay(
    py: Python,
    mechanism: &Mechanism,
    times: Vec<f64>,
    q: Rows,
    qd: Option<Rows>,
    z: Option<Rows>,
    u: Option<Rows>,
) -> PyResult<Table> {
    let model = &mechanism.model;
    let [velocities, states, inputs] = [qd, z, u].map(|rows| rows.map(vectors));
    let replay = Replay { times, positions: vectors(q), velocities, states, inputs };
    detached(py, |_| {
        model.require_params()?;
        if !replay.moves() {
            return Err(Error::plain("the run has a single moment, so nothing moves"));
        }
        let columns = Columns::new(model.interface());
        let mut first_energy = None;
        let mut rows = Vec::new();
        replay.play(model, |moment| rows.extend(columns.row(model, moment, &mut first_energy)));
        model.failure()?;
        let mut table = Table::new(model, Story::new(model, "recorded".into(), Vec::new()));
        table.rows = Flat(rows);
        Ok(table)
    })
}
