//! Optimal motion, and predictive control.
//!
//! A `plan` of a model gives a [`Planner`]. It finds the inputs that meet the plan's `require`s at the least cost,
//! and its work is linear in the number of steps.

mod curvature;
mod damping;
mod expand;
mod guess;
pub(crate) mod knot;
mod outcome;
mod penalty;
pub(crate) mod planner;
pub(crate) mod problem;
mod recede;
mod riccati;
mod rollout;
mod scales;
mod search;
mod sharpness;

pub use outcome::{Miss, Solved, Unplanned};
pub use planner::Planner;
