//! The methods of integration. Nothing switches within one of their steps.

mod accuracy;
mod adaptive;
mod fixed;
mod moreau;
#[cfg(feature = "alloc")]
mod radau;
mod step_size;
mod stepper;
pub mod tableaux;
mod variational;

pub use adaptive::Adaptive;
pub use fixed::Fixed;
#[cfg(feature = "alloc")]
pub use fixed::Grid;
pub use moreau::{Moreau, TYPED_DEPTH};
#[cfg(feature = "alloc")]
pub use radau::Radau;
pub use stepper::{Path, Reached, Stepper};
pub use variational::Variational;
