//! A robot's joints become coordinates, and its links frames.

use super::super::value::Imported;
use super::super::{Elaborator, Outcome};
use super::gearing::Gearing;
use super::geometry;
use super::options::Options;
use super::placed::{Motion, Placed};
use crate::algebra::Expr;
use crate::algebra::space::Vec3;
use crate::model::{FrameId, Group, Step};
use crate::robot::{Joint, JointKind, Robot};
use crate::source::Span;

impl Elaborator<'_> {
    fn add_joint_coordinate(
        &mut self,
        name: &str,
        span: Span,
        robot: &Robot,
        imported: &mut Imported,
    ) -> Outcome<Expr> {
        let unused = self.claim_name(imported, name);
        let [positions, velocities, _] = self.add_coordinates(Group::scalar(&unused, span))?;
        imported.coordinates.extend(&positions);
        if robot.system.is_none() {
            let effort_name = format!("{unused}_effort");
            let effort = self.add_inputs(Group::scalar(&effort_name, span));
            imported.variables.insert(effort_name);
            self.add_loads(&velocities, &effort, span)?;
            imported.efforts.push((name.into(), effort[0]));
        }
        Ok(positions[0])
    }

    /// Gives variables their values in the neutral pose.
    fn set_neutral(&mut self, variables: &[Expr], values: &[Expr]) {
        for (&variable, &value) in variables.iter().zip(values) {
            let Some((symbol, value)) = self.model.graph.symbol(variable).zip(self.model.graph.value(value)) else {
                continue;
            };
            if self.model.chart.neutral(symbol) != value {
                self.model.chart.start.insert(symbol, value);
            }
        }
    }

    fn add_joint_body(
        &mut self,
        joint: &Joint,
        options: &Options,
        imported: &mut Imported,
    ) -> Outcome<(Motion, Vec<Step>)> {
        let name = self.claim_name(imported, &joint.name);
        let (frame, [velocities, _]) =
            self.add_free_body(FrameId::WORLD, &name, joint.kind == JointKind::Ball, joint.span)?;
        let body = self.model.chart.free.last().expect("it was just added").clone();
        let start = geometry::pose(self.graph(), joint.start, options.tolerance);
        self.set_neutral(&body.pose.origin, &start.origin);
        self.set_neutral(body.pose.rotation.as_flattened(), start.rotation.as_flattened());
        if joint.kind == JointKind::Floating && imported.base.is_none() {
            imported.base = Some(frame);
            imported.base_dot = Some(velocities);
        }
        Ok((Motion::Body(Box::new(body)), self.model.frames.steps(frame)))
    }

    pub(super) fn import_joints<'a>(
        &mut self,
        robot: &'a Robot,
        base: FrameId,
        options: &'a Options,
        imported: &mut Imported,
    ) -> Outcome<Placed<'a>> {
        // A follower may come before its leader, so all coordinates are made first.
        let mut motions = Vec::new();
        let mut steps = Vec::new();
        for (at, joint) in robot.joints.iter().enumerate() {
            let (motion, own) = match (joint.kind, options.locked.get(&at)) {
                (JointKind::Floating, Some(_)) => {
                    (Motion::None, vec![Step::Fixed(geometry::pose(self.graph(), joint.start, options.tolerance))])
                }
                (JointKind::Revolute | JointKind::Prismatic, Some(&position)) => (Motion::Scalar(position), Vec::new()),
                (JointKind::Fixed, _) | (_, Some(_)) => (Motion::None, Vec::new()),
                _ if joint.mimic.is_some() => (Motion::None, Vec::new()),
                (JointKind::Planar, _) => (Motion::None, self.planar_joint(joint, robot, options, imported)?),
                (JointKind::Floating | JointKind::Ball, _) => self.add_joint_body(joint, options, imported)?,
                (JointKind::Revolute | JointKind::Prismatic, _) => {
                    let position = self.add_joint_coordinate(&joint.name, joint.span, robot, imported)?;
                    let reference = self.graph().constant(joint.reference);
                    self.set_neutral(&[position], &[reference]);
                    (Motion::Scalar(position), Vec::new())
                }
            };
            motions.push(motion);
            steps.push(own);
        }
        let positions = Vec::from_iter(motions.iter().map(Motion::position));
        self.add_stops(robot, &positions, options, &imported.name)?;
        let mut frames = vec![base; robot.links.len()];
        for (at, (joint, mut steps)) in robot.joints.iter().zip(steps).enumerate() {
            if matches!(joint.kind, JointKind::Revolute | JointKind::Prismatic) {
                let position = match joint.mimic.filter(|_| !options.locked.contains_key(&at)) {
                    Some(mimic) => {
                        let [multiplier, offset] =
                            [mimic.multiplier, mimic.offset].map(|number| self.graph().constant(number));
                        self.graph().mul_add(multiplier, positions[mimic.leader], offset)
                    }
                    None => positions[at],
                };
                let axis = self.model.graph.constant3(geometry::direction(joint.axis, options.tolerance));
                let reference = self.graph().constant(joint.reference);
                let travel = self.graph().sub(position, reference);
                steps.push(self.joint_step(joint.kind, axis, travel));
                let rate = self.rate_of(position);
                let mut gearing = Gearing { rotor_inertia: options.rotor_inertia(at, joint), ..self.gearing(joint) };
                if joint.mimic.is_none() && !options.locked.contains_key(&at) {
                    self.keep_limits(joint, rate, imported);
                    self.add_joint_params(joint, &mut gearing, options, imported);
                }
                self.joint_losses(gearing, rate, robot, options)?;
                self.add_rotor(gearing.rotor_inertia, rate);
                imported.joints.push((joint.name.clone(), position));
            } else if joint.friction > 0.0 && robot.system.is_some() {
                let gearing = self.gearing(joint);
                self.files_rates_of(&motions[at])
                    .into_iter()
                    .try_for_each(|rate| self.joint_losses(gearing, rate, robot, options))?;
            }
            let placement = Step::Fixed(geometry::pose(self.graph(), joint.origin, options.tolerance));
            frames[joint.child] = self.follow(frames[joint.parent], [placement].into_iter().chain(steps));
        }
        Ok(Placed { robot, options, frames, motions })
    }

    /// Those of speed and effort, for a joint that is a coordinate.
    fn keep_limits(&mut self, joint: &Joint, velocity: Expr, imported: &Imported) {
        let effort = imported.efforts.iter().find(|effort| effort.0 == joint.name).map(|effort| effort.1);
        for (variable, most) in [(Some(velocity), joint.speed), (effort, joint.effort)] {
            let symbol = variable.and_then(|variable| self.model.graph.symbol(variable));
            self.model.limits.extend(symbol.zip(most.map(|most| [-most, most])));
        }
    }

    fn joint_step(&mut self, kind: JointKind, axis: Vec3, position: Expr) -> Step {
        if kind == JointKind::Revolute {
            return Step::turn(self.graph(), axis, position);
        }
        let offset = self.graph().scale3(position, axis);
        self.shift_step(offset)
    }

    /// Two slides in the plane whose normal is the axis, then a turn about it.
    fn planar_joint(
        &mut self,
        joint: &Joint,
        robot: &Robot,
        options: &Options,
        imported: &mut Imported,
    ) -> Outcome<Vec<Step>> {
        let normal = geometry::direction(joint.axis, options.tolerance);
        let [x, y] = crate::algebra::space::plane_of(normal);
        let freedoms =
            [("x", JointKind::Prismatic, x), ("y", JointKind::Prismatic, y), ("angle", JointKind::Revolute, normal)];
        let step = |(suffix, kind, axis)| {
            let name = format!("{}_{suffix}", joint.name);
            let position = self.add_joint_coordinate(&name, joint.span, robot, imported)?;
            let axis = self.graph().constant3(axis);
            let rate = self.rate_of(position);
            let gearing = self.gearing(joint);
            self.joint_losses(gearing, rate, robot, options)?;
            imported.joints.push((name, position));
            Ok(self.joint_step(kind, axis, position))
        };
        freedoms.into_iter().map(step).collect()
    }
}
