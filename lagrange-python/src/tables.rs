//! The rows of a run on their way to Python, and back for their pictures.

use std::path::PathBuf;

use lagrange_cli::{Recording, Trace};
use lagrange_loaded::Error;
use lagrange_loaded::internal::{self, Columns, Moment, Panel};
use lagrange_runtime::{Model, Reaction};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::errors::{detached, guarded, plain};
use crate::mechanism::Mechanism;

pub const LONGER_INTERVAL: &str = "take a longer `interval`";

/// Numbers that become a NumPy array without a copy.
#[derive(Default)]
pub struct Flat(pub Vec<f64>);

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
    pub rows: Flat,
    /// The entries of each row's reactions, for its drawings.
    reactions: Flat,
    /// Each with its row.
    pub events: Vec<(usize, String)>,
    /// As a scenario has set them.
    params: Vec<f64>,
    pub story: Story,
    pub summary: Option<Summary>,
    pub failure: Option<String>,
}

#[derive(IntoPyObject)]
pub struct Summary {
    pub steps: u64,
    pub rejected: u64,
    pub evaluations: u64,
    pub energy_balance: f64,
}

impl Table {
    pub fn new(model: &lagrange_loaded::Mechanism, story: lagrange_cli::Story) -> Self {
        Self { params: model.param_vector().data.into(), story: story.into(), ..Self::default() }
    }

    pub fn add(&mut self, row: &[f64], moment: Moment) -> Result<(), Error> {
        let no_room = |_| Error::advised("the memory does not hold this run's rows", LONGER_INTERVAL);
        self.rows.0.try_reserve(row.len()).map_err(no_room)?;
        self.rows.0.extend(row);
        self.reactions.0.extend(moment.reactions.iter().flat_map(Reaction::entries));
        Ok(())
    }
}

/// The program's `Story` as plain values, so that a run can be pickled.
#[derive(Clone, Default, FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Story {
    caption: String,
    changes: Vec<String>,
    notes: Vec<String>,
    bounds: Vec<Limit>,
}

#[derive(Clone, FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Limit {
    text: String,
    column: Option<usize>,
    points: Vec<[f64; 2]>,
}

impl From<lagrange_cli::Story> for Story {
    fn from(lagrange_cli::Story { caption, changes, notes, bounds }: lagrange_cli::Story) -> Self {
        let limit = |internal::Bound { text, column, points }| Limit { text, column, points };
        Self { caption, changes, notes, bounds: bounds.into_iter().map(limit).collect() }
    }
}

impl From<Story> for lagrange_cli::Story {
    fn from(Story { caption, changes, notes, bounds }: Story) -> Self {
        let bound = |Limit { text, column, points }| internal::Bound { text, column, points };
        Self { caption, changes, notes, bounds: bounds.into_iter().map(bound).collect() }
    }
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

/// What the pictures need of a [`Table`].
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Shown<'py> {
    params: Vec<f64>,
    rows: PyReadonlyArray1<'py, f64>,
    reactions: PyReadonlyArray1<'py, f64>,
    story: Story,
}

impl Shown<'_> {
    fn rows(&self) -> PyResult<&[f64]> {
        let rows = self.rows.as_slice()?;
        guarded(|| if rows.is_empty() { Err(Error::plain("the run has no row to show")) } else { Ok(rows) })
    }
}

/// The animated page.
#[pyfunction]
pub fn page(py: Python, mechanism: &Mechanism, table: Shown) -> PyResult<String> {
    let (rows, reactions) = (table.rows()?, table.reactions.as_slice()?);
    let model = mechanism.model.with_param_vector(&table.params.clone().into());
    let story = table.story.clone().into();
    detached(py, |_| {
        let recording = Recording::of_rows(&model, rows, reactions);
        model.failure()?;
        Ok(lagrange_cli::html(model.interface(), &recording, &story))
    })
}

/// A plot, as the bytes of a file of that name.
#[pyfunction]
pub fn plot(
    py: Python,
    mechanism: &Mechanism,
    table: Shown,
    path: PathBuf,
    chosen: Option<Vec<usize>>,
) -> PyResult<Vec<u8>> {
    let rows = table.rows()?;
    let story = lagrange_cli::Story::from(table.story.clone());
    detached(py, |_| {
        let columns = Columns::new(mechanism.model.interface());
        let mut trace = Trace::new(&columns, 0, chosen.as_deref());
        rows.chunks_exact(columns.names.len()).for_each(|row| trace.add(row));
        let title = format!("{}: {}", mechanism.model.interface().name, story.caption);
        lagrange_cli::picture(&path, &trace.figure(title, &story.bounds)).map_err(plain)
    })
}
