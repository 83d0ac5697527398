//! What the code that [lagrange](https://docs.rs/lagrange-rs) generates calls: scalars, the traits of
//! a model, dense solvers and integrators. Depend on `lagrange-rs`, which re-exports all of it.
//!
//! This crate runs on microcontrollers, so it must not depend on the generator, and needs `std` or
//! an allocator only behind the features of those names.

#![no_std]
#![deny(unsafe_code)]
#![warn(missing_docs)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(feature = "alloc")]
pub mod analysis;
mod batch;
mod kinematics;
mod model;
pub mod plan;
mod scalar;
mod simulate;
mod solve;
mod stepped;
mod stored;

pub use kinematics::{Kinematics, Limits, Link, Unreached};
pub use model::{
    Constraints, Dense, Dynamics, Explicit, IntoVector, Layout, Linearization, Linearize, Model, Reaction, Shaped,
    State, StateOf,
};
pub use nalgebra::{self, SMatrix, SVector};
pub use scalar::{Float, Real};

pub use simulate::{Cause, Controller, Doubt, Failure, Method, Sample, Simulation, Summary, assemble, project};
#[cfg(feature = "alloc")]
pub use simulate::{Trajectory, simulate, sweep};

/// For generated code and the interpreter. It changes with the generator.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "serde")]
    pub use serde;

    pub use crate::batch::lanes::of_models;
    pub use crate::batch::threads::for_each_chunk;
    pub use crate::kinematics::{Drive, Motion, Node};
    pub use crate::model::dense::{copy, entries, entries_mut, joined, vector, zeros};
    pub use crate::model::switches::{Branch, Event, Kink, Law, Row};
    pub use crate::model::{List, RateJacobian, RowValues, linearization, rate_jacobian, reaction_entries};
    pub use crate::params_with_serde;
    pub use crate::plan::knot::Knot;
    pub use crate::plan::planner::{assembled, planner};
    pub use crate::plan::problem::{Knots, Phase, Plan, Requirement, Terms};
    pub use crate::scalar::table::{Column, curve, narrowed, place};
    pub use crate::scalar::{Job, fastest, fma};
    #[cfg(feature = "alloc")]
    pub use crate::simulate::stream_on;
    pub use crate::simulate::{DEFAULT_STEP, event_values, scenario};
    pub use crate::solve::{matmul, solve_constrained, solve_pivoted};
    pub use crate::stepped::scene;
    pub use crate::table_column as column;
}
