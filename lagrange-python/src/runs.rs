//! Runs and sweeps as tables, and the pictures of a table.

use std::ops::ControlFlow;
use std::path::PathBuf;

use lagrange_cli::{Recording, Trace};
use lagrange_loaded::internal::{
    Columns, Law, Moment, Outside, Panel, Playback, Replay, RunRequest, Sweep, stream_until,
};
use lagrange_loaded::{Arguments, Error};
use lagrange_runtime::{Model, Reaction, Simulation};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::errors::{Warnings, detached, guarded, plain};
use crate::mechanism::Mechanism;
use crate::requests::{Rows, Run, Settings, Steering, settings, vectors};
use crate::threads::Interruption;

/// A larger table is taken for a slip in an argument.
const MOST_BYTES: f64 = 20e9;
const LONGER_INTERVAL: &str = "take a longer `interval`";

/// Numbers that become a NumPy array without a copy.
#[derive(Default)]
struct Flat(Vec<f64>);

impl<'py> IntoPyObject<'py> for Flat {
    type Target = PyArray1<f64>;
    type Output = Bound<'py, Self::Target>;
    type Error = std::convert::Infallible;

    fn into_pyobject(self, py: Python<'py>) -> Result<Self::Output, Self::Error> {
        Ok(PyArray1::from_vec(py, self.0))
    }
}

#[derive(Default, IntoPyObject)]
pub struct Table {
    /// With all columns.
    rows: Flat,
    /// The entries of each row's reactions, for its drawings.
    reactions: Flat,
    /// Each with its row.
    events: Vec<(usize, String)>,
    /// As a scenario has set them.
    params: Vec<f64>,
    caption: String,
    summary: Option<Summary>,
    failure: Option<String>,
}

#[derive(IntoPyObject)]
struct Summary {
    steps: u64,
    rejected: u64,
    evaluations: u64,
    energy_balance: f64,
}

impl Table {
    fn add(&mut self, row: &[f64], moment: Moment) -> Result<(), Error> {
        let no_room = |_| Error::advised("the memory does not hold this run's rows", LONGER_INTERVAL);
        self.rows.0.try_reserve(row.len()).map_err(no_room)?;
        self.rows.0.extend(row);
        self.reactions.0.extend(moment.reactions.iter().flat_map(Reaction::entries));
        Ok(())
    }
}

/// Lends work what a run gets from Python. After an exception the inputs are zero, until the run sees that it must end.
fn steered<R>(
    Steering { table, control, period }: Steering,
    interruption: &Interruption,
    is_cancelled: &(dyn Fn() -> bool + Sync),
    work: impl FnOnce(Outside) -> R,
) -> R {
    let playback = table.map(|(times, inputs)| Playback::new(times, vectors(inputs)));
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
    warnings.add(&model, model.sign_warnings().chain(model.output_warning()).chain(late_start));
    let columns = Columns::new(model.interface());
    if plan.rows * (columns.names.len() * size_of::<f64>()) as f64 > MOST_BYTES {
        let message = format!("this run would have {:.1e} rows, past the limit of {} GB", ready.rows, MOST_BYTES / 1e9);
        return Err(Error::advised(message, LONGER_INTERVAL));
    }
    let mut simulation = ready.interval.into_iter().fold(ready.simulation, Simulation::interval);
    if !model.interface().reactions.is_empty() {
        simulation = simulation.with_reactions();
    }

    let mut table = Table { params: model.param_vector().data.into(), caption: ready.caption, ..Table::default() };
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
        let params = model.param_vector().data.into();
        Ok(Table { rows: Flat(rows), params, caption: "recorded".into(), ..Table::default() })
    })
}

/// The names of all columns of a run, and the places of q, q̇, z and u among them.
#[pyfunction]
pub fn columns(mechanism: &Mechanism) -> (Vec<String>, [Vec<usize>; 4]) {
    let columns = Columns::new(mechanism.model.interface());
    let parts = [Panel::Positions, Panel::Velocities, Panel::States, Panel::Inputs].map(|panel| columns.of(panel));
    (columns.names, parts)
}

/// The places of the columns with these names, as `--columns` takes them.
#[pyfunction]
pub fn select(mechanism: &Mechanism, names: Vec<String>) -> PyResult<Vec<usize>> {
    guarded(|| Columns::new(mechanism.model.interface()).select(&names))
}

/// A table for its pictures: the params, the rows, their reactions, and the caption.
#[derive(FromPyObject)]
pub struct Shown<'py>(Vec<f64>, PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, f64>, String);

impl Shown<'_> {
    fn draw<R: Send>(
        &self,
        mechanism: &Mechanism,
        draw: impl FnOnce(&Recording, &str) -> Result<R, Error> + Send,
    ) -> PyResult<R> {
        let Self(params, rows, reactions, caption) = self;
        let py = rows.py();
        let (rows, reactions) = (rows.as_slice()?, reactions.as_slice()?);
        detached(py, |_| {
            if rows.is_empty() {
                return Err(Error::plain("the run has no row to show"));
            }
            let model = mechanism.model.with_param_vector(&params.clone().into());
            let recording = Recording::of_rows(&model, rows, reactions);
            model.failure()?;
            draw(&recording, caption)
        })
    }
}

/// The animated page.
#[pyfunction]
pub fn page(mechanism: &Mechanism, table: Shown) -> PyResult<String> {
    table.draw(mechanism, |recording, caption| Ok(lagrange_cli::html(mechanism.model.interface(), recording, caption)))
}

/// A plot, as the bytes of a file of that name.
#[pyfunction]
pub fn plot(mechanism: &Mechanism, table: Shown, path: PathBuf, chosen: Option<Vec<usize>>) -> PyResult<Vec<u8>> {
    let Shown(_, rows, _, caption) = &table;
    let (py, rows) = (rows.py(), rows.as_slice()?);
    detached(py, |_| {
        if rows.is_empty() {
            return Err(Error::plain("the run has no row to show"));
        }
        let columns = Columns::new(mechanism.model.interface());
        let mut trace = Trace::new(&columns, 0, chosen.as_deref());
        rows.chunks_exact(columns.names.len()).for_each(|row| trace.add(row));
        let title = format!("{}: {caption}", mechanism.model.interface().name);
        lagrange_cli::picture(&path, &trace.figure(title)).map_err(plain)
    })
}
