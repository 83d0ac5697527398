//! Write coordinates and energies; get closed-form dynamics at build time.
//!
//! ```
//! use lagrange::prelude::*;
//!
//! lagrangian! {
//!     model Pendulum;
//!     coords theta;
//!     params m = 1, l = 0.5, g = 9.81;
//!     inputs torque;
//!
//!     kinetic m * (l * theta_dot)^2 / 2;
//!     potential -m * g * l * cos(theta);
//!     force theta = torque;
//! }
//!
//! let pendulum = Pendulum::<f64>::new(PendulumParams { l: 2.0, ..Default::default() });
//! let state = State::new([0.3], [0.0]);
//!
//! let qdd = pendulum.forward_dynamics(&state, &SVector::from([0.0]));
//! assert!((qdd[0] + 9.81 / 2.0 * 0.3_f64.sin()).abs() < 1e-12);
//!
//! let damped = Simulation::new(&pendulum, state)
//!     .control(|state| SVector::from([-4.0 * state.qd[0]]))
//!     .duration(30.0)
//!     .run()?;
//! assert!(damped.summary.end.state.q[0].abs() < 1e-6);
//! # Ok::<(), lagrange::Failure>(())
//! ```
//!
//! A model comes from [`lagrangian!`], from [`include_model!`], or from `lagrange_core::build` in a
//! build script. It implements [`Model`], [`Dynamics`] if it has an energy, and [`Linearize`] after
//! `derive linearize`. [`Simulation`] runs it.
//!
//! # Features
//!
//! | feature | gives |
//! | --- | --- |
//! | `std` (default) | `alloc`, the platform's elementary functions, and fused multiply-add |
//! | `simd` (default) | sines, cosines and batches in vector registers |
//! | `alloc` | stored trajectories, sweeps, the implicit method, and the analysis |
//! | `rayon` | batches and sweeps on all cores |
//! | `serde` | `Serialize` and `Deserialize` for states, params and runs |
//!
//! With `default-features = false` the macros still work, and nothing needs an allocator.

#![no_std]
#![forbid(unsafe_code)]

/// Generates a model from a model, URDF or MJCF file, whose path is from the crate's root.
///
/// The type is named by the file's `model` statement, or else after the file. Editing the file
/// rebuilds the crate. A robot's file may have the options of an `import` after it, as in
/// `include_model!("arm.urdf", { floating; })`, and its model implements [`Kinematics`].
///
/// ```
/// use lagrange::prelude::*;
///
/// include_model!("models/arm_2r.lag");
///
/// let arm = Arm2R::<f32>::default();
/// assert!(arm.get_W(&arm.neutral())[(0, 0)] > 0.0);
/// ```
#[macro_export]
macro_rules! include_model {
    ($($path:tt)*) => { $crate::__derive::include_model! { $crate $($path)* } };
}

/// Generates a model from its statements, which are those of a `.lag` file.
///
/// `model Name;` gives the types `Name<T>` and `NameParams<T>`. Besides the methods of the traits,
/// the model has `new`, `params`, a `get_…` for each output, a `scenario_…` for each scenario, and
/// a `plan_…` for each plan.
#[macro_export]
macro_rules! lagrangian {
    ($($statements:tt)*) => { $crate::__derive::lagrangian! { $crate $($statements)* } };
}

/// The macros above hand these `$crate`, which names this crate whatever its user calls it.
#[doc(hidden)]
pub use lagrange_derive as __derive;
pub use lagrange_runtime::*;

/// What most programs use.
pub mod prelude {
    #[cfg(feature = "alloc")]
    pub use crate::simulate;
    pub use crate::{
        Dynamics, Explicit, Linearize, Method, Model, SMatrix, SVector, Shaped, Simulation, State, StateOf,
        include_model, lagrangian,
    };
}

/// Compiles and runs the Rust in the manual.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/robots.md")]
#[doc = include_str!("../docs/rust.md")]
#[doc = include_str!("../docs/simulation.md")]
#[doc = include_str!("../docs/contact.md")]
#[doc = include_str!("../docs/tutorial.md")]
#[doc = include_str!("../docs/coming-from.md")]
#[doc = include_str!("../docs/firmware.md")]
#[doc = include_str!("../docs/plans.md")]
#[doc = include_str!("../docs/package.md")]
struct Manual;
