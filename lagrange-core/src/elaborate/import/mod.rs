//! The `import` statement: a robot's joints become coordinates, and its links bodies.

mod actuators;
mod gearing;
mod geometry;
mod joints;
mod members;
mod names;
mod options;
mod passive;
mod placed;
mod shapes;
mod stops;
mod system;

use std::array::from_fn;
use std::path::Path;

use self::options::Options;
use super::scope::Binding;
use super::value::{Imported, Value};
use super::{Context, Elaborator, Fault, Outcome};
use crate::algebra::space::{Pose, Vec3};
use crate::algebra::{Expr, Set};
use crate::model::{Body, Energy, FrameId, Group};
use crate::program::robot::{FileParam, Property};
use crate::robot::{self, Inertial, Joint, Link, Robot};
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::Import;

impl Elaborator<'_> {
    pub(super) fn import(&mut self, import: &Import) -> Outcome<()> {
        let mut base = match &import.at {
            Some(at) => self.evaluate(at).and_then(|at| self.frame(&at))?,
            None => FrameId::WORLD,
        };
        let Context { sources, open, diagnostics, .. } = &mut self.context;
        let robot = robot::read(Path::new(&*import.path.text), import.path.span, sources, *open, diagnostics)
            .ok_or(Fault(None))?;
        let options = self.import_options(&import.options, &robot)?;
        self.work(100 * robot.links.len(), import.path.span)?;

        let mut imported = Imported { name: import.name.text.to_string(), ..Imported::default() };
        if options.floating {
            let root = &robot.links[robot.root];
            let name = self.claim_name(&mut imported, &root.name);
            let (frame, [velocities, _]) = self.add_free_body(base, &name, false, root.span)?;
            base = frame;
            imported.base = Some(frame);
            imported.base_dot = Some(velocities);
        }
        let placed = self.import_joints(&robot, base, &options, &mut imported)?;
        for (link, &frame) in robot.links.iter().zip(&placed.frames).filter(|(link, _)| !link.name.is_empty()) {
            imported.links.push((link.name.clone(), frame));
            let is_welded = self.model.frames.mount(frame).0 == FrameId::WORLD;
            if let Some(inertial) = link.inertial.as_ref().filter(|_| !is_welded) {
                let body = self.link_body(link, inertial, frame, &options, &mut imported);
                self.add_body(body, import.path.span)?;
            }
        }
        if let Some(system) = &robot.system {
            self.add_system(&placed, system, &mut imported)?;
        }
        if options.collide {
            self.add_shapes(&placed, &mut imported)?;
        }
        // Even a robot with no mass has dynamics, so that the error names its joints.
        self.add_energy(Energy::Kinetic, Expr::ZERO);
        self.note_what_is_left_out(&robot, &options);
        self.warn_of_earlier_namesakes(&imported, import.path.span.file);
        self.keep_links(&imported);
        self.robots.push(imported);
        self.scope.declare(&import.name, Binding::Fixed(Value::Robot(self.robots.len() - 1)))
    }

    /// A name that an earlier import has too gets this one's in front.
    fn keep_links(&mut self, imported: &Imported) {
        let earlier = Set::from_iter(self.model.links.iter().map(|link| link.0.clone()));
        let unused =
            |name: &String| if earlier.contains(name) { format!("{}.{name}", imported.name) } else { name.clone() };
        self.model.links.extend(imported.links.iter().map(|(name, frame)| (unused(name), *frame)));
    }

    /// Params that stand for numbers of the file.
    fn add_file_params(&mut self, imported: &mut Imported, group: Group, defaults: &[Expr]) -> Vec<Expr> {
        let defaults = defaults.iter().map(|&e| self.model.graph.value(e)).collect();
        let name = self.claim_name(imported, &group.name);
        // A declared param that has taken the plain name was likely meant to be this one.
        imported.variables.insert(group.name);
        self.add_params(Group { name, ..group }, defaults)
    }

    /// Says whose the params are, from the place `first` on.
    fn note_file_params(&mut self, owner: &str, property: Property, first: usize, span: Span) {
        let written = self.model.defaults[first..].iter().map(|default| default.unwrap_or(f64::NAN)).collect();
        self.model.file_params.push(FileParam { owner: owner.into(), property, first, written, span });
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
            let first = self.model.defaults.len();
            let mut params = |suffix: &str, length, entries: &[Expr]| {
                let group = Group { length, ..Group::scalar(format!("{}_{suffix}", link.name), link.span) };
                self.add_file_params(imported, group, entries)
            };
            let [[xx, xy, xz], [_, yy, yz], [_, _, zz]] = body.inertia;
            body.mass = params("mass", None, &[body.mass])[0];
            let centre = params("com", Some(3), &body.centre);
            body.centre = from_fn(|i| centre[i]);
            body.inertia = symmetric(&params("inertia", Some(6), &[xx, xy, xz, yy, yz, zz]));
            self.note_file_params(&link.name, Property::Inertial, first, link.span);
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
