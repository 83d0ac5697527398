//! The solver of a plan.

use lagrange_loaded::Error;
use lagrange_loaded::internal::{Columns, Moment, Planned, State};
use lagrange_runtime::plan::Solved;
use pyo3::prelude::*;

use crate::errors::{detached, guarded};
use crate::mechanism::Mechanism;
use crate::requests::{Run, Settings, settings};
use crate::tables::{Flat, Table};

#[pyclass(module = "lagrange_rs._native")]
pub struct Planner(Planned);

#[derive(IntoPyObject)]
pub struct Motion {
    /// One row for each step, and one for the end.
    table: Table,
    /// With the moments between those, for pictures.
    frames: Table,
    /// Each by columns.
    gains: Flat,
}

/// The time, q, q̇ and z. Python has checked the lengths.
#[derive(FromPyObject)]
pub struct Measured(f64, Vec<f64>, Vec<f64>, Vec<f64>);

impl From<Measured> for State {
    fn from(Measured(t, q, qd, z): Measured) -> Self {
        Self { t, q: q.into(), qd: qd.into(), z: z.into() }
    }
}

impl Planner {
    fn table(&self, visit_all: impl FnOnce(&mut dyn FnMut(Moment))) -> Table {
        let model = self.0.planner.model();
        let columns = Columns::new(model.interface());
        let mut table = Table::new(model, self.0.title());
        let mut first_energy = None;
        visit_all(&mut |moment| table.rows.0.extend(columns.row(model, moment, &mut first_energy)));
        table
    }
}

#[pymethods]
impl Planner {
    #[new]
    fn new(py: Python, mechanism: &Mechanism, request: Run) -> PyResult<Self> {
        let (request, _) = request.split();
        detached(py, |warnings| {
            mechanism.model.require_dynamics()?;
            let planned = mechanism.model.planned(&request)?;
            warnings.add(planned.planner.model(), planned.planner.model().sign_warnings());
            Ok(Self(planned))
        })
    }

    fn set_params(&mut self, values: Settings) -> PyResult<()> {
        let model = guarded(|| self.0.planner.model().with_settings(&settings(values)))?;
        self.0.planner.set_model(model);
        Ok(())
    }

    /// The cost, the iterations and the violation.
    fn solve(&mut self, py: Python) -> PyResult<(f64, usize, f64)> {
        detached(py, |warnings| {
            let Solved { cost, iterations, violation, .. } = self.0.solve()?;
            warnings.add(self.0.planner.model(), self.0.coarse_steps());
            Ok((cost, iterations, violation))
        })
    }

    fn tick(&mut self, py: Python, state: Measured) -> PyResult<Flat> {
        detached(py, |_| {
            let inputs = self.0.tick(&state.into());
            self.0.planner.model().failure()?;
            let undefined = || Error::plain("the state, or the motion that is planned from it, is not finite");
            Ok(Flat(inputs.ok_or_else(undefined)?.data.into()))
        })
    }

    fn feedback(&self, state: Measured) -> PyResult<Flat> {
        guarded(|| Ok(Flat(self.0.planner.feedback(&state.into()).data.into())))
    }

    fn motion(&self, py: Python) -> PyResult<Motion> {
        detached(py, |_| {
            let mut frames = self.table(|visit| self.0.frames(visit));
            frames.story.bounds = self.0.bounds().into_iter().map(Into::into).collect();
            let gains = self.0.planner.gains().flat_map(|gain| Vec::from(gain.data));
            let motion = Motion { table: self.table(|visit| self.0.rows(visit)), frames, gains: Flat(gains.collect()) };
            self.0.planner.model().failure().map(|()| motion)
        })
    }
}
