//! Params from a log.

use std::ops::ControlFlow;

use lagrange_loaded::internal::State;
use lagrange_runtime::Model;
use pyo3::prelude::*;

use crate::errors::detached;
use crate::mechanism::Mechanism;
use crate::requests::{Rows, vectors};
use crate::threads::Interruption;

/// A fit that has ended.
#[pyclass(frozen, module = "lagrange_rs._native")]
pub struct Fitted(lagrange_loaded::internal::Fitted);

#[derive(IntoPyObject)]
struct Estimate {
    /// The name, the value and the deviation of each that was fitted.
    params: Vec<(String, f64, f64)>,
    confounded: Vec<Vec<String>>,
    residuals: Vec<(String, f64)>,
    correlation: f64,
}

#[pymethods]
impl Fitted {
    /// Its numbers.
    fn estimate(&self) -> Estimate {
        let fit = &self.0.fit;
        let names = fit.model.params();
        let values = fit.model.param_vector();
        let params = self.0.places.iter().zip(&fit.deviations);
        Estimate {
            params: params.map(|(&at, &deviation)| (names[at].clone(), values[at], deviation)).collect(),
            confounded: self.0.confounded(),
            residuals: self.0.channels.iter().cloned().zip(fit.residuals.iter().copied()).collect(),
            correlation: fit.correlation,
        }
    }

    /// Raises if the estimate is only the best so far.
    fn require_convergence(&self, py: Python) -> PyResult<()> {
        detached(py, |_| self.0.require_convergence())
    }

    /// The combinations of params that a log can tell, by their formulas.
    fn base_params(&self, py: Python) -> PyResult<Vec<(String, f64)>> {
        detached(py, |_| self.0.base_params())
    }

    /// The robot's file with the fitted numbers.
    fn urdf(&self, py: Python) -> PyResult<Vec<u8>> {
        detached(py, |warnings| {
            let (urdf, warning) = self.0.urdf()?;
            warnings.add(&self.0.fit.model, warning);
            Ok(urdf)
        })
    }
}

/// Fits the named params to rows of (q, q̇, z) and of u, in which NaN is what is not measured.
#[pyfunction]
pub fn fit(
    py: Python,
    mechanism: &Mechanism,
    times: Vec<f64>,
    x: Rows,
    u: Rows,
    names: Vec<String>,
) -> PyResult<Fitted> {
    let model = &mechanism.model;
    let states = times.into_iter().zip(vectors(x)).map(|(t, x)| model.state_from_vector(t, &x));
    let rows: Vec<(State, _)> = states.zip(vectors(u)).collect();
    let interruption = Interruption::new();
    interruption.or(detached(py, |warnings| {
        model.require_dynamics()?;
        model.require_params()?;
        let observe = || if interruption.is_raised() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let fitted = interruption.beside(|| model.fit(rows, &names, observe))?;
        warnings.add(model, fitted.messages().into_iter().filter(|_| !interruption.is_raised()));
        Ok(Fitted(fitted))
    }))
}
