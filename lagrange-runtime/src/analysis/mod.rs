//! Control work on a model, in `f64`: equilibria, linear models with their modes, LQR gains, the
//! inputs for a motion, and params from a log. A search that fails is an [`Error`], never a number.

mod algebra;
mod eigen;
mod fit;
mod freedoms;
mod linear;
mod riccati;
mod rounding;
mod search;
mod trim;

use core::fmt;

pub use fit::{Fit, Log, Repair, fit, fit_observed};
#[doc(hidden)]
pub use fit::{Linear, regress};
#[doc(hidden)]
pub use freedoms::redundant_rows;
pub use linear::{LinearModel, Mode};
pub use riccati::{discrete_lqr, lqr};
pub use trim::{equilibrium, inputs_for, trim};

/// Why an analysis has no result.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// An argument does not fit; the text says which.
    Unfit(&'static str),
    /// The equations or their derivatives are not finite at this state.
    NotFinite,
    /// The search ended with this much of its equations unmet.
    NoConvergence(f64),
    /// No gain makes the system stable with this cost.
    NotStabilisable,
    /// The state misses the constraint in this row.
    Constraint(usize),
    /// This coordinate was named as independent, but the constraints tie it to those named before it.
    Dependent(usize),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unfit(reason) => f.write_str(reason),
            Self::NotFinite => f.write_str("the equations or their derivatives are not finite at this state"),
            Self::NoConvergence(miss) => write!(f, "the search did not converge: {miss:.1e} is left of its equations"),
            Self::NotStabilisable => f.write_str(
                "the system cannot be stabilised: the inputs do not reach a mode that does not decay by itself, or the cost does not see one, or the weights set the poles too far apart for f64",
            ),
            Self::Constraint(row) => write!(f, "the state misses row {row} of the constraints"),
            Self::Dependent(at) => write!(f, "coordinate {at} is not independent of those named before it"),
        }
    }
}

impl core::error::Error for Error {}
