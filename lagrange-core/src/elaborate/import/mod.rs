//! The `import` statement: a URDF's joints become coordinates and inputs, and its links bodies.

mod geometry;
mod members;
mod names;
mod options;
mod shapes;
mod stops;

use std::array::from_fn;
use std::path::Path;

use self::options::Options;
use super::scope::Binding;
use super::value::{Imported, Value};
use super::{Elaborator, Fault, Outcome};
use crate::algebra::space::{Pose, Vec3};
use crate::algebra::{Deps, Expr, Unary};
use crate::model::{Body, FrameId, Friction, Group, Step};
use crate::robot::{Inertial, Joint, JointKind, Link, Robot, urdf};
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::Import;

impl Elaborator<'_> {
    pub(super) fn import(&mut self, import: &Import) -> Outcome<()> {
        let mut base = match &import.at {
            Some(at) => self.evaluate(at).and_then(|at| self.frame(&at))?,
            None => FrameId::WORLD,
        };
        let file = (self.context.open)(self.context.sources, Path::new(&*import.path.text))
            .map_err(|(message, help)| Diagnostic::error(import.path.span, message).help(help))?;
        let robot =
            urdf::read(file, &self.context.sources.0[file].text, self.context.diagnostics).ok_or(Fault(None))?;
        let options = self.import_options(&import.options, &robot)?;
        self.work(100 * robot.links.len(), import.path.span)?;

        let mut imported = Imported { name: import.name.text.to_string(), ..Imported::default() };
        if options.floating {
            let root = &robot.links[robot.root];
            let name = self.claim_name(&mut imported, &root.name);
            let (frame, [velocities, _]) = self.add_free_body(base, &name, root.span)?;
            base = frame;
            imported.base = Some(frame);
            imported.base_dot = Some(velocities);
        }
        let frames = self.import_joints(&robot, base, &options, &mut imported)?;
        if options.collide {
            self.add_shapes(&robot, &frames, &options, &mut imported)?;
        }
        for (link, frame) in robot.links.iter().zip(frames) {
            imported.links.push((link.name.clone(), frame));
            let is_welded = self.model.frames.mount(frame).0 == FrameId::WORLD;
            if let Some(inertial) = link.inertial.as_ref().filter(|_| !is_welded) {
                let body = self.link_body(link, inertial, frame, &options, &mut imported);
                self.add_body(body, import.path.span)?;
            }
        }
        // Even a robot with no mass has dynamics, so that the error names its joints.
        self.add_to_lagrangian(Expr::ZERO);
        self.note_what_is_left_out(&robot, &options);
        self.warn_of_earlier_namesakes(&imported, import.path.span.file);
        self.robots.push(imported);
        self.scope.declare(&import.name, Binding::Fixed(Value::Robot(self.robots.len() - 1)))
    }

    /// Adds a coordinate with its effort.
    fn add_joint_coordinate(&mut self, name: &str, span: Span, imported: &mut Imported) -> Outcome<Expr> {
        let unused = self.claim_name(imported, name);
        let [positions, velocities, _] = self.add_coordinates(Group::scalar(&unused, span))?;
        let effort_name = format!("{unused}_effort");
        let effort = self.add_inputs(Group::scalar(&effort_name, span));
        imported.variables.insert(effort_name);
        self.add_loads(&velocities, &effort, span)?;
        imported.coordinates.extend(&positions);
        imported.efforts.push((name.into(), effort[0]));
        Ok(positions[0])
    }

    /// The frame of each link.
    fn import_joints(
        &mut self,
        robot: &Robot,
        base: FrameId,
        options: &Options,
        imported: &mut Imported,
    ) -> Outcome<Vec<FrameId>> {
        // A follower may come before its leader, so all coordinates are made first.
        let mut positions = Vec::new();
        let mut steps = Vec::new();
        for (at, joint) in robot.joints.iter().enumerate() {
            let mut position = options.locked.get(&at).copied();
            steps.push(match joint.kind {
                _ if position.is_some() || joint.mimic.is_some() => Vec::new(),
                JointKind::Fixed => Vec::new(),
                JointKind::Planar => self.planar_joint(joint, options, imported)?,
                JointKind::Floating => {
                    let (frame, _) =
                        self.add_free_body(FrameId::WORLD, &self.claim_name(imported, &joint.name), joint.span)?;
                    self.model.frames.steps(frame)
                }
                JointKind::Revolute | JointKind::Prismatic => {
                    position = Some(self.add_joint_coordinate(&joint.name, joint.span, imported)?);
                    Vec::new()
                }
            });
            positions.push(position.unwrap_or(Expr::ZERO));
        }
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
                steps.push(self.joint_step(joint.kind, axis, position));
                self.joint_losses(joint, position, options)?;
                self.add_rotor(options.rotor_inertia(at, joint), position);
                imported.joints.push((joint.name.clone(), position));
            }
            let placement = Step::Fixed(geometry::pose(self.graph(), joint.origin, options.tolerance));
            frames[joint.child] = self.follow(frames[joint.parent], [placement].into_iter().chain(steps));
        }
        Ok(frames)
    }

    fn joint_step(&mut self, kind: JointKind, axis: Vec3, position: Expr) -> Step {
        if kind == JointKind::Revolute {
            return Step::turn(self.graph(), axis, position);
        }
        let offset = self.graph().scale3(position, axis);
        self.shift_step(offset)
    }

    /// Two slides in the plane whose normal is the axis, then a turn about it.
    fn planar_joint(&mut self, joint: &Joint, options: &Options, imported: &mut Imported) -> Outcome<Vec<Step>> {
        let normal = geometry::direction(joint.axis, options.tolerance);
        let [x, y] = crate::algebra::space::plane_of(normal);
        let freedoms =
            [("x", JointKind::Prismatic, x), ("y", JointKind::Prismatic, y), ("angle", JointKind::Revolute, normal)];
        let step = |(suffix, kind, axis)| {
            let name = format!("{}_{suffix}", joint.name);
            let position = self.add_joint_coordinate(&name, joint.span, imported)?;
            let axis = self.graph().constant3(axis);
            self.joint_losses(joint, position, options)?;
            imported.joints.push((name, position));
            Ok(self.joint_step(kind, axis, position))
        };
        freedoms.into_iter().map(step).collect()
    }

    fn joint_losses(&mut self, joint: &Joint, position: Expr, options: &Options) -> Outcome<()> {
        let sticks = options.friction == Some(Expr::ZERO) && joint.friction > 0.0;
        if sticks && self.model.graph.holds(position, Deps::POSITION) {
            let size = self.graph().constant(joint.friction);
            self.add_friction(Friction {
                position,
                sliding: size,
                holding: size,
                is_in_smooth_part: true,
                span: joint.span,
            })?;
        }
        let graph = &mut self.model.graph;
        let chart = &mut self.model.chart;
        let rate = chart.der1(graph, position);
        let direction = match options.friction.filter(|_| !sticks) {
            None => Expr::ZERO,
            Some(Expr::ZERO) => graph.unary(Unary::Sign, rate),
            Some(speed) => {
                let ratio = graph.div(rate, speed);
                graph.unary(Unary::Tanh, ratio)
            }
        };
        let coefficients = [joint.damping, joint.friction].map(|number| graph.constant(number));
        let loss = graph.dot(&coefficients, &[rate, direction]);
        self.add_loads(&[rate], &[-loss], joint.span)
    }

    fn add_rotor(&mut self, inertia: Expr, position: Expr) {
        let graph = &mut self.model.graph;
        let chart = &mut self.model.chart;
        let rate = chart.der1(graph, position);
        let half = graph.scale(0.5, inertia);
        let square = graph.mul(rate, rate);
        let energy = graph.mul(half, square);
        self.add_to_lagrangian(energy);
    }

    fn link_body(
        &mut self,
        link: &Link,
        inertial: &Inertial,
        frame: FrameId,
        options: &Options,
        imported: &mut Imported,
    ) -> Body {
        let graph = self.graph();
        // The centre and the principal axes belong to the inertia, which is never rounded.
        let Pose { rotation, origin } = geometry::pose(graph, inertial.origin, 0.0);
        let given = inertial.inertia.map(|number| graph.constant(number));
        let mut body = Body {
            frame,
            mass: graph.constant(inertial.mass),
            centre: origin,
            inertia: graph.congruent(rotation, symmetric(&given)),
        };
        if options.inertial_params {
            let mut params = |suffix: &str, length, entries: &[Expr]| {
                let defaults = entries.iter().map(|&e| self.model.graph.value(e)).collect();
                let plain = format!("{}_{suffix}", link.name);
                let name = self.claim_name(imported, &plain);
                // A declared param that has taken the plain name was likely meant to be this one.
                imported.variables.insert(plain);
                self.add_params(Group { length, ..Group::scalar(name, link.span) }, defaults)
            };
            let [[xx, xy, xz], [_, yy, yz], [_, _, zz]] = body.inertia;
            body.mass = params("mass", None, &[body.mass])[0];
            let centre = params("com", Some(3), &body.centre);
            body.centre = from_fn(|i| centre[i]);
            body.inertia = symmetric(&params("inertia", Some(6), &[xx, xy, xz, yy, yz, zz]));
        }
        body
    }

    fn note_what_is_left_out(&mut self, robot: &Robot, options: &Options) {
        let mut note = |what: &str, help: &str, has: fn(&Joint) -> bool| {
            let joints: Vec<&Joint> = robot.joints.iter().filter(|joint| has(joint)).collect();
            if let Some(first) = joints.first() {
                let others = if joints.len() > 1 { format!(" and {} more", joints.len() - 1) } else { String::new() };
                let message = format!("{what} not applied, at joint `{}`{others}", first.name);
                self.context.diagnostics.push(Diagnostic::note(first.span, message).help(help));
            }
        };
        if options.friction.is_none() {
            note("friction is", "ask for it with `--friction`, or `friction;` in the import", |joint| {
                joint.friction != 0.0
            });
        }
        if options.limits.is_none() {
            note("limits are", "ask for them with `--limits`, or `limits;` in the import", |joint| {
                joint.limits.is_some_and(|[lower, upper]| lower != upper)
            });
        }
    }
}

/// From xx, xy, xz, yy, yz, zz.
fn symmetric(entries: &[Expr]) -> [Vec3; 3] {
    [[0, 1, 2], [1, 3, 4], [2, 4, 5]].map(|row| row.map(|at| entries[at]))
}
