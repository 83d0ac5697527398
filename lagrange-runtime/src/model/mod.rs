//! The traits of a model, which the simulator and generic code take.

mod base;
pub(crate) mod dense;
mod dynamics;
pub(crate) mod free;
pub(crate) mod layout;
mod linearize;
mod reaction;
mod shaped;
mod state;
mod step;
mod step_jacobians;
pub(crate) mod switches;

pub use base::{List, Model, StateOf};
pub use dense::{Dense, IntoVector};
pub use dynamics::{Constraints, Dynamics, RateJacobian, RowValues};
pub use layout::Layout;
pub use linearize::{Linearization, Linearize, linearization, rate_jacobian};
pub use reaction::{Reaction, reaction_entries};
pub use shaped::Shaped;
pub use state::State;
pub use step::Explicit;
