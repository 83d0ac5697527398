//! Params from a log. `log` mends what real logs have. Then `shooting` serves any model, and `regression` the params
//! that enter a robot's inverse dynamics linearly.

mod bodies;
mod log;
mod outcome;
mod prior;
mod regression;
mod shooting;
mod signal;

use core::ops::ControlFlow;

pub use self::bodies::Linear;
pub use self::log::{Log, Repair};
pub use self::outcome::Fit;
pub use self::regression::regress;
use super::Error;
use crate::{Dense, Dynamics};

/// Fits the params at the places `fitted` of the param vector to a log, starting from those of `model`.
/// Between rows the inputs are taken as held, or as going in a straight line, whichever fits better.
///
/// # Errors
///
/// If the log is too short or out of order, or the search does not converge.
pub fn fit<M: Dynamics<T = f64>>(model: &M, log: &Log<M>, fitted: &[usize]) -> Result<Fit<M>, Error> {
    let fit = fit_observed(model, log, fitted, || ControlFlow::Continue(()))?;
    if fit.has_converged { Ok(fit) } else { Err(Error::NoConvergence(fit.residuals.max())) }
}

/// Like [`fit`], but it calls `observe` before each iteration, which can end the search. A search that does not converge
/// gives its best estimate: see [`Fit::has_converged`].
///
/// # Errors
///
/// If the log is too short or out of order, or the model is not finite on it.
pub fn fit_observed<M: Dynamics<T = f64>>(
    model: &M,
    log: &Log<M>,
    fitted: &[usize],
    mut observe: impl FnMut() -> ControlFlow<()>,
) -> Result<Fit<M>, Error> {
    let count = model.param_vector().flat().len();
    if fitted.is_empty() || fitted.iter().enumerate().any(|(at, place)| *place >= count || fitted[..at].contains(place))
    {
        return Err(Error::Unfit("name each param to fit once"));
    }
    if !model.events().is_empty() {
        return Err(Error::Unfit("the fit cannot serve a model with events"));
    }
    shooting::fit(model, log.mended(model)?, fitted, &mut observe)
}
