//! Models of [lagrange](https://docs.rs/lagrange-rs) that are loaded at run time, for a program that picks
//! its robot from a configuration file. A [`Mechanism`] has the traits of a generated model, on vectors
//! whose length is known at run time, and runs the same instructions, so the two agree to rounding.
//!
//! ```
//! use lagrange_loaded::{Arguments, Mechanism};
//! use lagrange_runtime::{Dynamics, Model};
//!
//! let text = "coords a; params l = 1; kinetic (l * a_dot)^2 / 2; potential -9.81 * l * cos(a);
//!             scenario swing { init a = 0.1; duration 1; }";
//! let pendulum = Mechanism::from_text(text)?.with_param("l", &[0.5])?;
//! assert_eq!(pendulum.get_W(&pendulum.neutral())[0], 0.25);
//!
//! let run = pendulum.scenario("swing")?.run().map_err(|failure| pendulum.explain(failure))?;
//! assert_eq!(run.summary.end.state.t, 1.0);
//!
//! // In a control loop: a call of a prepared function allocates nothing, and never panics.
//! let mut forward_dynamics = pendulum.function("forward_dynamics")?;
//! let mut qdd = [0.0];
//! forward_dynamics.call(&Arguments::new(&[0.3], &[0.0]), &mut qdd)?;
//! assert!((qdd[0] + 19.62 * 0.3_f64.sin()).abs() < 1e-12);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! This crate sees a model only as a closed program. It prints nothing, and knows nothing of formulas.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod batch;
mod columns;
mod doubts;
mod dynamics;
mod engine;
mod explain;
mod fit;
mod frame;
mod function;
mod inputs;
mod interpreter;
mod kinematics;
mod mechanism;
mod names;
mod operating;
mod plan;
mod planned;
mod playback;
mod prepared;
mod rank;
mod replay;
mod request;
mod scenario;
mod scenery;
mod shared;
mod stability;
mod storage;
mod sweep;
mod vibration;

pub use frame::{Arguments, WrongLength};
pub use function::Function;
pub use lagrange_core::Error;
pub use lagrange_core::internal::Options;
pub use mechanism::Mechanism;

/// For lagrange's own program, compiler and Python package. It changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use lagrange_core::internal::{Conserved, Interface, Kind, Quantity, Role, Shape};

    pub use crate::batch::{Batch, Callable};
    pub use crate::columns::{Columns, Moment, Panel};
    pub use crate::doubts::Point;
    pub use crate::engine::{Engine, Kernel};
    pub use crate::explain::Warning;
    pub use crate::fit::Fitted;
    pub use crate::frame::Frame;
    pub use crate::inputs::{Inputs, Law, Outside};
    pub use crate::interpreter::call as run_routine;
    pub use crate::kinematics::Goal;
    pub use crate::mechanism::{State, Vector};
    pub use crate::names::{Setting, find, freedom_names, listed, state_names};
    pub use crate::operating::{NamedLinearModel, OperatingPoint, Regulator, Sought};
    pub use crate::planned::{Bound, Planned};
    pub use crate::playback::Playback;
    pub use crate::rank::{affordable_samples, scattered};
    pub use crate::replay::Replay;
    pub use crate::request::{PointRequest, RunRequest};
    pub use crate::scenario::{Ready, method_named, stream_until};
    pub use crate::stability::{Floquet, Lyapunov};
    pub use crate::sweep::{Case, MOST_RUNS, Sweep};
    pub use crate::vibration::Transfer;
}
