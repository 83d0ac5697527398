//! `lagrange_rs._native`: arrays and errors between Python and `lagrange-loaded`. It holds no mechanics.
//!
//! The package beside this folder has the public names, and `_native.pyi` the types of all that is here.

#![forbid(unsafe_code)]

mod analysis;
mod arrays;
mod errors;
mod fit;
mod kinematics;
mod mechanism;
mod plans;
mod requests;
mod runs;
mod source;
mod states;
mod tables;
mod tape;
mod threads;

use pyo3::prelude::*;

/// The native part of lagrange_rs. It changes without notice.
#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::analysis::{assemble, conserved, inputs_for, linear_model, lqr, redundant_rows, trim};
    #[pymodule_export]
    use crate::fit::{Fitted, fit};
    #[pymodule_export]
    use crate::kinematics::{ik, jacobian, limits, links, pose};
    #[pymodule_export]
    use crate::mechanism::{Mechanism, describe, find_param, warn_of_friction, with_settings};
    #[pymodule_export]
    use crate::plans::Planner;
    #[pymodule_export]
    use crate::runs::{replay, simulate, sweep};
    #[pymodule_export]
    use crate::source::{c, is_robot, load, rust, show, texts};
    #[pymodule_export]
    use crate::states::{difference, displaced, rate, rollout, state_space, step_jacobians};
    #[pymodule_export]
    use crate::tables::{columns, page, plot, select};
    #[pymodule_export]
    use crate::tape::tape;

    #[pymodule_export]
    const TEXT: &str = lagrange_core::internal::TEXT;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn add_lists(module: &Bound<PyModule>) -> PyResult<()> {
        module.add("JOINT_PARAMS", lagrange_core::internal::robot::Property::OF_JOINTS.map(|(word, _)| word))
    }

    /// Runs the `lagrange` program, and gives its exit code.
    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> PyResult<u8> {
        crate::errors::detached(py, |_| Ok(lagrange_cli::run(arguments)))
    }
}
