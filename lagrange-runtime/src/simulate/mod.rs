//! Runs a model through time. The methods are written once, for generated and interpreted models.

mod builder;
mod contacts;
mod driver;
mod events;
mod manifold;
mod methods;
mod outcome;
#[cfg(feature = "alloc")]
mod sweep;
mod system;

#[cfg(feature = "alloc")]
pub use builder::simulate;
pub use builder::{Controller, Simulation, scenario};
pub use manifold::{assemble, project};
pub use methods::Method;
#[cfg(feature = "alloc")]
pub use outcome::Trajectory;
pub use outcome::{Cause, Failure, Sample, Summary};
#[cfg(feature = "alloc")]
pub use sweep::sweep;
