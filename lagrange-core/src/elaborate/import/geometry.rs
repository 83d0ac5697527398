//! A URDF's numbers as exact geometry: what is nearly zero or a right angle becomes one.

use std::f64::consts::FRAC_PI_2;

use crate::algebra::Graph;
use crate::algebra::space::{IDENTITY, Pose, normalised};
use crate::robot::Origin;

fn snapped(value: f64, exact: f64, tolerance: f64) -> f64 {
    if (value - exact).abs() <= tolerance { exact } else { value }
}

pub fn pose(graph: &mut Graph, origin: Origin, tolerance: f64) -> Pose {
    let mut rotation = IDENTITY;
    for (axis, angle) in IDENTITY.into_iter().zip(origin.rpy) {
        let angle = graph.constant(snapped(angle, (angle / FRAC_PI_2).round() * FRAC_PI_2, tolerance));
        let turn = graph.rotation_about(axis, angle);
        rotation = graph.compose(turn, rotation);
    }
    Pose { rotation, origin: graph.constant3(origin.xyz.map(|length| snapped(length, 0.0, tolerance))) }
}

pub fn direction(axis: [f64; 3], tolerance: f64) -> [f64; 3] {
    normalised(normalised(axis).map(|component| snapped(component, 0.0, tolerance)))
}
