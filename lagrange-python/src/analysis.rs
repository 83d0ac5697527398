//! The work at one operating point.

use lagrange_loaded::internal::{NamedLinearModel, OperatingPoint, Sought, State, Vector};
use lagrange_loaded::{Error, Mechanism as Loaded};
use lagrange_runtime::nalgebra::{Complex, DMatrix};
use numpy::PyArray2;
use pyo3::prelude::*;

use crate::arrays::matrix;
use crate::errors::{Warnings, detached, plain};
use crate::mechanism::Mechanism;
use crate::requests::{Point, Settings, settings};

/// (t, q, qd, z, u)
#[derive(IntoPyObject)]
pub struct Found(f64, Vec<f64>, Vec<f64>, Vec<f64>, Vec<f64>);

impl Found {
    fn new(State { t, q, qd, z }: State, u: Vector) -> Self {
        Self(t, q.data.into(), qd.data.into(), z.data.into(), u.data.into())
    }
}

/// A matrix on its way to NumPy.
pub struct Matrix(pub DMatrix<f64>);

impl<'py> IntoPyObject<'py> for Matrix {
    type Target = PyArray2<f64>;
    type Output = Bound<'py, Self::Target>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        matrix(py, self.0.shape(), self.0.as_slice())
    }
}

/// Real and imaginary parts.
type Pairs = Vec<(f64, f64)>;

fn pairs<'a>(values: impl IntoIterator<Item = &'a Complex<f64>>) -> Pairs {
    values.into_iter().map(|value| (value.re, value.im)).collect()
}

/// The state of a request, with its guesses solved for.
#[pyfunction]
pub fn assemble(py: Python, mechanism: &Mechanism, point: Point) -> PyResult<Found> {
    detached(py, |_| {
        let (model, start, u) = lagrange_loaded::internal::PointRequest::from(point).resolve(&mechanism.model)?;
        model.require_dynamics()?;
        Ok(Found::new(model.assembled(&start.state, &start.guessed)?, u))
    })
}

/// The least inputs that give the named coordinates these accelerations.
#[pyfunction]
pub fn inputs_for(py: Python, mechanism: &Mechanism, point: Point, accelerations: Settings) -> PyResult<Vec<f64>> {
    detached(py, |_| {
        let request = lagrange_loaded::internal::PointRequest::from(point);
        let (model, start, _) = request.resolve(&mechanism.model)?;
        model.require_dynamics()?;
        let state =
            if request.guess.is_empty() { start.state } else { model.assembled(&start.state, &start.guessed)? };
        Ok(model.inputs_for(&state, &settings(accelerations))?.data.into())
    })
}

/// The equilibrium near a point, or the trim that holds some coordinates.
#[pyfunction]
pub fn trim(py: Python, mechanism: &Mechanism, point: Point, hold: Vec<String>) -> PyResult<Found> {
    let model = &mechanism.model;
    detached(py, |warnings| {
        let point = model.operating_point(&point.into(), &hold, Sought::Equilibrium, &mut |warning| {
            warnings.add(model, [warning])
        })?;
        Ok(Found::new(point.state, point.u))
    })
}

#[derive(FromPyObject)]
pub struct Reduction {
    point: Point,
    hold: Vec<String>,
    equilibrium: bool,
    independent: Vec<String>,
    only: Vec<String>,
}

impl Reduction {
    fn of(self, model: &Loaded, warnings: &mut Warnings) -> Result<(OperatingPoint, NamedLinearModel), Error> {
        let mut warn = |warning| warnings.add(model, [warning]);
        let sought = if self.equilibrium { Sought::Equilibrium } else { Sought::Given };
        let point = model.operating_point(&self.point.into(), &self.hold, sought, &mut warn)?;
        let linear = point.linear_model(&self.independent, &self.only, &mut warn)?;
        Ok((point, linear))
    }
}

#[derive(IntoPyObject)]
pub struct Linear {
    point: Found,
    states: Vec<String>,
    inputs: Vec<String>,
    a: Matrix,
    b: Matrix,
    mass: Matrix,
    eigenvalues: Pairs,
    /// The frequency, the damping and the shape of each.
    modes: Vec<(f64, f64, Pairs)>,
}

/// The linear model in independent coordinates.
#[pyfunction]
pub fn linear_model(py: Python, mechanism: &Mechanism, reduction: Reduction) -> PyResult<Linear> {
    detached(py, |warnings| {
        let (point, NamedLinearModel { linear, states, inputs }) = reduction.of(&mechanism.model, warnings)?;
        let modes = linear.modes().map_err(plain)?;
        Ok(Linear {
            point: Found::new(point.state, point.u),
            states,
            inputs,
            eigenvalues: pairs(&linear.eigenvalues().map_err(plain)?),
            modes: modes.iter().map(|mode| (mode.frequency, mode.damping, pairs(&mode.shape))).collect(),
            a: Matrix(linear.a),
            b: Matrix(linear.b),
            mass: Matrix(linear.mass),
        })
    })
}

#[derive(IntoPyObject)]
pub struct Gain {
    point: Found,
    states: Vec<String>,
    inputs: Vec<String>,
    gain: Matrix,
    eigenvalues: Pairs,
}

/// The gain of LQR, and the eigenvalues of the closed loop.
#[pyfunction]
pub fn lqr(
    py: Python,
    mechanism: &Mechanism,
    reduction: Reduction,
    of_states: Vec<f64>,
    of_inputs: Vec<f64>,
    period: Option<f64>,
) -> PyResult<Gain> {
    detached(py, |warnings| {
        let (point, linear) = reduction.of(&mechanism.model, warnings)?;
        let regulator = linear.regulator(&of_states, &of_inputs, period)?;
        Ok(Gain {
            point: Found::new(point.state, point.u),
            states: linear.states,
            inputs: linear.inputs,
            eigenvalues: pairs(&regulator.closed_loop_eigenvalues),
            gain: Matrix(regulator.gain),
        })
    })
}

/// What stays constant along every motion, each with whether the inputs must be zero for that.
#[pyfunction]
pub fn conserved(py: Python, mechanism: &Mechanism) -> PyResult<Vec<(String, bool)>> {
    let all = detached(py, |_| mechanism.model.conserved())?;
    Ok(all.into_iter().map(|found| (found.name, found.needs_zero_inputs)).collect())
}

/// The rows of the constraints that follow from those before them, at an ordinary state.
#[pyfunction]
pub fn redundant_rows(py: Python, mechanism: &Mechanism) -> PyResult<Vec<usize>> {
    let model = &mechanism.model;
    detached(py, |warnings| {
        Ok(model
            .rank()
            .map(|rank| rank.redundant)
            .map_err(|warning| warnings.add(model, [warning]))
            .unwrap_or_default())
    })
}
