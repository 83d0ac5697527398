//! The links of a robot.

use lagrange_core::internal::Shape;
use lagrange_loaded::internal::{Goal, PointRequest, Vector};
use lagrange_runtime::nalgebra::{Isometry3, Matrix4, Rotation3};
use lagrange_runtime::{Kinematics, Limits, Model};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Given, Object};
use crate::errors::{detached, guarded, raised};
use crate::mechanism::Mechanism;
use crate::requests::Point;
use crate::states::map_each;

/// The rows of a pose, and of a twist.
const POSE: usize = 4;
const TWIST: usize = 6;
/// How far a typed matrix may be from a pose.
const TYPED: f64 = 1e-3;

/// The names of all links.
#[pyfunction]
pub fn links(mechanism: &Mechanism) -> Vec<String> {
    mechanism.model.link_names().map(String::from).collect()
}

/// The lower and the upper positions, the speeds, and the efforts.
#[pyfunction]
pub fn limits(mechanism: &Mechanism) -> [Vec<f64>; 4] {
    let Limits { lower, upper, speed, effort, .. } = mechanism.model.limits();
    [lower, upper, speed, effort].map(|limits| limits.data.into())
}

/// A link's pose, as a matrix.
#[pyfunction]
pub fn pose<'py>(mechanism: &Mechanism, link: &str, q: &Object<'py>) -> PyResult<Object<'py>> {
    let model = &mechanism.model;
    let link = guarded(|| model.link_named(link))?;
    let given = [Given::vector("q", Some(q), model.layout().positions)];
    map_each(q.py(), mechanism, given, &[Shape::Matrix(POSE, POSE)], |[q]| {
        model.pose(link, &Vector::from_column_slice(q)).to_homogeneous().as_slice().to_vec()
    })
}

/// The Jacobian of a link's twist.
#[pyfunction]
pub fn jacobian<'py>(mechanism: &Mechanism, link: &str, q: &Object<'py>, axes: &str) -> PyResult<Object<'py>> {
    let model = &mechanism.model;
    let link = guarded(|| model.link_named(link))?;
    let jacobian = match axes {
        "world" => lagrange_loaded::Mechanism::world_jacobian,
        "body" => Kinematics::body_jacobian,
        "space" => Kinematics::space_jacobian,
        _ => return Err(PyValueError::new_err(format!("`axes` is world, body or space, not `{axes}`"))),
    };
    let given = [Given::vector("q", Some(q), model.layout().positions)];
    map_each(q.py(), mechanism, given, &[Shape::Matrix(TWIST, model.layout().velocities)], |[q]| {
        jacobian(model, link, &Vector::from_column_slice(q)).data.into()
    })
}

/// From a point, a point with a quaternion, or a matrix by rows.
fn goal_of(numbers: &[f64]) -> PyResult<Goal> {
    if numbers.len() != POSE * POSE {
        return Goal::new(numbers).map_err(raised);
    }
    let matrix = Matrix4::from_row_slice(numbers);
    let rotation = Rotation3::from_matrix_unchecked(matrix.fixed_view::<3, 3>(0, 0).into());
    let mut pose = Isometry3::from_parts(matrix.column(3).xyz().into(), rotation.into());
    pose.rotation.renormalize();
    match (pose.to_homogeneous() - matrix).amax() < TYPED {
        true => Ok(Goal::Pose(pose)),
        false => Err(PyValueError::new_err("`goal` is no pose: it needs a rotation, and a last row of 0, 0, 0, 1")),
    }
}

/// Positions within the limits that bring a link to its goal.
#[pyfunction]
pub fn ik(py: Python, mechanism: &Mechanism, link: &str, goal: Vec<f64>, guess: Point) -> PyResult<Vec<f64>> {
    let goal = goal_of(&goal)?;
    detached(py, |warnings| {
        let (model, guess, _) = PointRequest::from(guess).resolve(&mechanism.model)?;
        let (q, warning) = model.reach(link, goal, &guess.state)?;
        warnings.add(&model, warning);
        Ok(q.data.into())
    })
}
