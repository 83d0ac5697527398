//! Runs a model through time. The methods are written once, for generated and interpreted models.
//!
//! Each part uses only those below it:
//!
//! ```text
//! builder, sweep    what users call, and recast for loaded models
//! driver            the loop of a run
//! switching         finds the first surface that a step crosses, and carries out that instant
//! methods           one step, in which nothing switches
//! system            the differential equation while nothing switches
//! branches, contact, inputs, manifold, reactions
//! trajectory, outcome, failure, settings, rounding
//! ```

mod balance;
mod branches;
mod builder;
mod contact;
mod driver;
mod failure;
mod inputs;
mod manifold;
mod methods;
mod outcome;
#[cfg_attr(not(feature = "alloc"), path = "no_reactions.rs")]
mod reactions;
#[cfg(feature = "alloc")]
mod recast;
mod rounding;
mod settings;
mod slots;
#[cfg(feature = "alloc")]
mod sweep;
mod switching;
mod system;
#[cfg(feature = "alloc")]
mod trajectory;

pub use branches::event_values;
#[cfg(feature = "alloc")]
pub use builder::simulate;
pub use builder::{Simulation, scenario};
pub use failure::{Cause, Failure};
pub use inputs::Controller;
pub use manifold::{assemble, project};
pub use outcome::{Doubt, Sample, Summary};
#[cfg(feature = "alloc")]
pub use recast::stream_on;
pub use settings::{DEFAULT_STEP, Method};
#[cfg(feature = "alloc")]
pub use sweep::sweep;
#[cfg(feature = "alloc")]
pub use trajectory::Trajectory;
