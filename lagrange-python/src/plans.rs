//! The solver of a plan.

use lagrange_cli::Story;
use lagrange_loaded::Error;
use lagrange_loaded::internal::{Columns, Moment, Planned, State};
use lagrange_runtime::plan::Solved;
use pyo3::prelude::*;

use crate::errors::{detached, guarded};
use crate::mechanism::Mechanism;
use crate::requests::{Run, Settings, settings};
use crate::tables::{Flat, Table};

#[pyclass(module = "lagrange_rs._native")]
pub struct Planner {
    planned: Planned,
    /// What keywords have set.
    changes: Vec<String>,
}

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
    fn table(&self, story: Story, visit_all: impl FnOnce(&mut dyn FnMut(Moment))) -> Table {
        let model = self.planned.planner.model();
        let columns = Columns::new(model.interface());
        let mut table = Table::new(model, story);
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
            Ok(Self { planned, changes: request.changes() })
        })
    }

    fn set_params(&mut self, values: Settings) -> PyResult<()> {
        let values = settings(values);
        let model = guarded(|| self.planned.planner.model().with_settings(&values))?;
        for setting in values {
            self.changes.retain(|change| !change.starts_with(&format!("{} =", setting.name)));
            self.changes.push(setting.to_string());
        }
        self.planned.planner.set_model(model);
        Ok(())
    }

    /// The cost, the iterations and the violation.
    fn solve(&mut self, py: Python) -> PyResult<(f64, usize, f64)> {
        detached(py, |warnings| {
            let Solved { cost, iterations, violation, .. } = self.planned.solve()?;
            warnings.add(self.planned.planner.model(), self.planned.coarse_steps());
            Ok((cost, iterations, violation))
        })
    }

    fn tick(&mut self, py: Python, state: Measured) -> PyResult<Flat> {
        detached(py, |_| {
            let inputs = self.planned.tick(&state.into());
            self.planned.planner.model().failure()?;
            let undefined = || Error::plain("the state, or the motion that is planned from it, is not finite");
            Ok(Flat(inputs.ok_or_else(undefined)?.data.into()))
        })
    }

    fn feedback(&self, state: Measured) -> PyResult<Flat> {
        guarded(|| Ok(Flat(self.planned.planner.feedback(&state.into()).data.into())))
    }

    fn motion(&self, py: Python) -> PyResult<Motion> {
        detached(py, |_| {
            let model = self.planned.planner.model();
            let mut story = Story::new(model, self.planned.title(), self.changes.clone());
            let table = self.table(story.clone(), |visit| self.planned.rows(visit));
            story.bounds = self.planned.bounds();
            story.note(model, self.planned.coarse_steps());
            let frames = self.table(story, |visit| self.planned.frames(visit));
            let gains = self.planned.planner.gains().flat_map(|gain| Vec::from(gain.data));
            let motion = Motion { table, frames, gains: Flat(gains.collect()) };
            self.planned.planner.model().failure().map(|()| motion)
        })
    }
}
