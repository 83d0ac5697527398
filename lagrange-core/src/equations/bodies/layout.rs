//! Bodies on frames in, the cheapest equivalent tree of links out.
//!
//! A revolute link may be described in any frame on its axis. Choosing it as Denavit and Hartenberg
//! do leaves one constant rotation and two lengths between neighbours, however the robot was written.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;

use super::{Inertia, Link, Tree, Turn};
use crate::algebra::space::{IDENTITY, Mat3, ORIGIN, Pose, plane_of, rotation, transpose};
use crate::algebra::{Expr, Graph};
use crate::model::{FrameId, Model, Step, Twist};

/// An angle this near to a right angle is one, and only rounding says otherwise.
const ROUNDING: f64 = 1e-14;
/// Axes with a smaller sine between them have a common normal too far away to be of use.
const NEARLY_PARALLEL: f64 = 0.3;

/// A moving frame as the user built it.
struct Joint {
    parent: Option<usize>,
    /// In the parent, before the motion.
    placement: Pose,
    step: Step,
    inertia: Inertia,
    /// The frame that the link is described in, in the user's.
    chosen: Pose,
}

impl Tree {
    pub fn new(model: &mut Model) -> Self {
        let (mut joints, ground) = collect(model);
        choose_frames(&mut model.graph, &mut joints);
        let links = (0..joints.len()).map(|at| link(model, &joints, at)).collect();
        let mut tree = Self { links, ground, gravity: model.gravity };
        tree.regroup(&mut model.graph, &joints);
        tree
    }

    /// Hands each link's parent the part of the inertia that the joint does not move (Gautier and
    /// Khalil): what is symmetric about a revolute axis, or the tensor of a link that only slides.
    fn regroup(&mut self, graph: &mut Graph, joints: &[Joint]) {
        for (at, joint) in joints.iter().enumerate().rev() {
            let mut link = self.links[at].clone();
            let Inertia { mass, moment, tensor } = link.inertia;
            let (still, moved): (_, &[usize]) = match joint.step {
                Step::Turn { .. } => {
                    link.turns.pop();
                    let o = Expr::ZERO;
                    let across = tensor[1][1];
                    (
                        Inertia { mass, moment: [o, o, moment[2]], tensor: [[across, o, o], [o, across, o], ORIGIN] },
                        &[1, 2, 4, 5, 6, 8, 9],
                    )
                }
                Step::Move { pose, .. } if pose.rotation == IDENTITY => {
                    (Inertia { tensor, ..Inertia::ZERO }, &[0, 1, 2, 3])
                }
                _ => continue,
            };
            (self.links[at].inertia, self.links[at].moved) = (link.inertia.minus(graph, still), moved);
            let handed = still.in_parent_of(graph, &link);
            let parent = link.parent.map_or(&mut self.ground, |parent| &mut self.links[parent].inertia);
            *parent = parent.plus(graph, handed);
        }
    }
}

fn collect(model: &mut Model) -> (Vec<Joint>, Inertia) {
    let graph = &mut model.graph;
    let frames = &model.frames;
    let mut moving = BTreeMap::new();
    for body in &model.bodies {
        let mut frame = frames.mount(body.frame).0;
        while let Some((before, step)) = frames.origin_of(frame).filter(|_| !moving.contains_key(&frame)) {
            moving.insert(frame, (frames.mount(before), step));
            frame = frames.mount(before).0;
        }
    }
    let order: Vec<FrameId> = moving.keys().copied().collect();
    let place = |frame| order.binary_search(&frame).ok();
    let joint = |((parent, placement), step)| Joint {
        parent: place(parent),
        placement,
        step,
        inertia: Inertia::ZERO,
        chosen: Pose::IDENTITY,
    };
    let mut joints: Vec<Joint> = moving.into_values().map(joint).collect();
    let mut ground = Inertia::ZERO;
    for body in &model.bodies {
        let (frame, pose) = frames.mount(body.frame);
        let added = Inertia::of(graph, body).placed(graph, pose);
        let total = place(frame).map_or(&mut ground, |at| &mut joints[at].inertia);
        *total = total.plus(graph, added);
    }
    (joints, ground)
}

/// From the leaves to the root, each revolute link turns and slides its frame to suit its main child.
fn choose_frames(graph: &mut Graph, joints: &mut [Joint]) {
    for joint in joints.iter_mut() {
        if let Step::Turn { axis, .. } = joint.step {
            let [x, y] = plane_of(graph.value3(axis).expect("an axis is constant")).map(|v| graph.constant3(v));
            joint.chosen = Pose::turn(transpose([x, y, axis]));
        }
    }
    // For each joint, the child with the longest chain below it, and that length.
    let mut main: Vec<Option<(usize, usize)>> = vec![None; joints.len()];
    for at in (0..joints.len()).rev() {
        if let Some(parent) = joints[at].parent {
            main[parent] = main[parent].max(Some((main[at].map_or(1, |below| below.0 + 1), at)));
        }
        if matches!(joints[at].step, Step::Turn { .. }) {
            let (angle, slide) = match main[at] {
                Some((_, child)) => toward_child(graph, joints, child),
                None => for_leaf(graph, joints, at),
            };
            let change = Pose { rotation: rotation(2, sin_cos(graph, angle)), origin: [Expr::ZERO, Expr::ZERO, slide] };
            joints[at].chosen = graph.compose_poses(joints[at].chosen, change);
        }
    }
}

/// The turn that puts x along the common normal to the child's axis, and the slide to the child's origin.
fn toward_child(graph: &mut Graph, joints: &[Joint], child: usize) -> (f64, Expr) {
    let Pose { rotation, origin } = placement(graph, joints, child);
    let is_revolute = matches!(joints[child].step, Step::Turn { .. });
    let angle = heading(graph, rotation[0][2], rotation[1][2]).filter(|_| is_revolute).map(|angle| angle + FRAC_PI_2);
    (angle.or(heading(graph, origin[0], origin[1])).unwrap_or(0.0), origin[2])
}

/// The turn that puts x toward the centre of mass, and the slide to the parent's axis.
fn for_leaf(graph: &mut Graph, joints: &[Joint], at: usize) -> (f64, Expr) {
    let moment = graph.apply(transpose(joints[at].chosen.rotation), joints[at].inertia.moment);
    let Pose { rotation, origin } = placement(graph, joints, at);
    let axis = [rotation[0][2], rotation[1][2]];
    let lean = graph.dot(&axis, &axis);
    let ahead = graph.dot(&axis, &origin);
    let is_crossing = graph.value(lean).is_some_and(|lean| lean > NEARLY_PARALLEL.powi(2));
    (
        heading(graph, moment[0], moment[1]).unwrap_or(0.0),
        if is_crossing { -graph.div(ahead, lean) } else { Expr::ZERO },
    )
}

/// The angle of a constant vector in the plane, if it has one.
fn heading(graph: &Graph, x: Expr, y: Expr) -> Option<f64> {
    let x = graph.value(x)?;
    let y = graph.value(y)?;
    (x != 0.0 || y != 0.0).then(|| y.atan2(x))
}

fn exact(angle: f64) -> f64 {
    let right = (angle / FRAC_PI_2).round() * FRAC_PI_2;
    if (angle - right).abs() < ROUNDING { right } else { angle }
}

fn sin_cos(graph: &mut Graph, angle: f64) -> (Expr, Expr) {
    let angle = graph.constant(exact(angle));
    graph.sin_cos(angle)
}

/// A joint's chosen frame in its parent's, before the motion.
fn placement(graph: &mut Graph, joints: &[Joint], at: usize) -> Pose {
    let back = graph.invert_pose(joints[at].parent.map_or(Pose::IDENTITY, |parent| joints[parent].chosen));
    let placed = graph.compose_poses(back, joints[at].placement);
    graph.compose_poses(placed, joints[at].chosen)
}

/// The angles of a constant rotation as rot_z(γ) rot_x(α) rot_z(δ), with γ as small as can be.
fn euler_angles(graph: &Graph, rotation: Mat3) -> Option<[f64; 3]> {
    let r = [graph.value3(rotation[0])?, graph.value3(rotation[1])?, graph.value3(rotation[2])?];
    let flip = if r[1][2] > 0.0 { -1.0 } else { 1.0 };
    let gamma = if r[0][2].abs() < ROUNDING { 0.0 } else { exact((flip * r[0][2]).atan2(-flip * r[1][2])) };
    // α and δ come from what γ leaves, so the three are consistent even where γ is barely defined.
    let (sin, cos) = gamma.sin_cos();
    let alpha = (sin * r[0][2] - cos * r[1][2]).atan2(r[2][2]);
    let delta = (-cos * r[0][1] - sin * r[1][1]).atan2(cos * r[0][0] + sin * r[1][0]);
    Some([gamma, alpha, delta].map(exact))
}

fn link(model: &mut Model, joints: &[Joint], at: usize) -> Link {
    let graph = &mut model.graph;
    let joint = &joints[at];
    let fixed = placement(graph, joints, at);
    let back = graph.invert_pose(joint.chosen);
    let (offset, turns, twist) = match joint.step {
        Step::Turn { angle, .. } => {
            let (mut turns, zero) = match euler_angles(graph, fixed.rotation) {
                Some([gamma, alpha, delta]) => {
                    (vec![Turn::About(2, sin_cos(graph, gamma)), Turn::About(0, sin_cos(graph, alpha))], delta)
                }
                None => (vec![Turn::General(fixed.rotation)], 0.0),
            };
            let zero = graph.constant(zero);
            let rate = model.chart.der1(graph, angle);
            let angle = graph.add(angle, zero);
            turns.push(Turn::About(2, graph.sin_cos(angle)));
            (fixed.origin, turns, Twist { angular: [Expr::ZERO, Expr::ZERO, rate], ..Twist::REST })
        }
        Step::Move { pose, twist } => {
            (graph.place(fixed, pose.origin), vec![Turn::General(fixed.rotation), Turn::General(pose.rotation)], twist)
        }
        Step::Fixed(_) => unreachable!("a joint moves"),
    };
    Link {
        parent: joint.parent,
        offset,
        turns,
        twist,
        inertia: joint.inertia.placed(graph, back),
        moved: &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9],
    }
}
