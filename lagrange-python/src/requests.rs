//! The classes of `_requests.py`, as the library's own.

use lagrange_loaded::internal::{PointRequest, RunRequest, Setting, Vector};
use pyo3::prelude::*;

/// Names with their values.
pub type Settings = Vec<(String, Vec<f64>)>;
/// The rows of a table.
pub type Rows = Vec<Vec<f64>>;

pub fn settings(given: Settings) -> Vec<Setting> {
    given.into_iter().map(|(name, values)| Setting { name, values }).collect()
}

pub fn vectors(rows: Rows) -> Vec<Vector> {
    rows.into_iter().map(Vector::from).collect()
}

#[derive(FromPyObject)]
pub struct Point {
    q: Option<Vec<f64>>,
    qd: Option<Vec<f64>>,
    z: Option<Vec<f64>>,
    u: Option<Vec<f64>>,
    t: Option<f64>,
    init: Settings,
    guess: Settings,
    set: Settings,
}

impl From<Point> for PointRequest {
    fn from(Point { q, qd, z, u, t, init, guess, set }: Point) -> Self {
        Self { q, qd, z, u, t, init: settings(init), guess: settings(guess), set: settings(set) }
    }
}

#[derive(FromPyObject)]
pub struct Run<'py> {
    scenario: Option<String>,
    duration: Option<f64>,
    method: Option<String>,
    step: Option<f64>,
    steps: Option<u64>,
    tolerance: Option<f64>,
    interval: Option<f64>,
    point: Point,
    table: Option<(Vec<f64>, Rows)>,
    held: bool,
    control: Option<Bound<'py, PyAny>>,
    period: f64,
}

/// The inputs of a run that come from Python.
pub struct Steering {
    pub table: Option<(Vec<f64>, Rows)>,
    pub is_held: bool,
    /// From (t, q, qd, z) to a list of the inputs.
    pub control: Option<Py<PyAny>>,
    pub period: f64,
}

impl Run<'_> {
    pub fn split(self) -> (RunRequest, Steering) {
        let Self { scenario, duration, method, step, steps, tolerance, interval, point, table, held, control, period } =
            self;
        (
            RunRequest { scenario, duration, method, step, steps, tolerance, interval, point: point.into() },
            Steering { table, is_held: held, control: control.map(Bound::unbind), period },
        )
    }
}
