//! A robot's collision shapes as solids, and which of them are meant to overlap.

use super::super::value::Imported;
use super::super::{Elaborator, Outcome};
use super::geometry;
use super::options::Options;
use crate::algebra::space::transpose;
use crate::algebra::{Kind, Symbol};
use crate::model::{FrameId, Solid, Step};
use crate::program::scene::Form;
use crate::robot::{Geometry, Robot};
use crate::source::Diagnostic;

/// Places along a capsule at which it is compared with another solid.
const PLACES_ALONG: i32 = 8;

impl Elaborator<'_> {
    /// `frames` are those of the links.
    pub(super) fn add_shapes(
        &mut self,
        robot: &Robot,
        frames: &[FrameId],
        options: &Options,
        imported: &mut Imported,
    ) -> Outcome<()> {
        let mut others = Vec::new();
        for (link, &frame) in robot.links.iter().zip(frames) {
            for (number, shape) in link.shapes.iter().enumerate() {
                let shape = shape.as_ref().map_err(Diagnostic::clone)?;
                let (form, half_sizes) = match shape.geometry {
                    Geometry::Sphere { radius } => (Form::Sphere, [radius, 0.0, 0.0]),
                    Geometry::Capsule { radius, length } => (Form::Capsule, [radius, 0.0, length / 2.0]),
                    Geometry::Cylinder { radius, length } => (Form::Cylinder, [radius, 0.0, length / 2.0]),
                    Geometry::Box { size } => (Form::Box, size.map(|side| side / 2.0)),
                    Geometry::Other => {
                        others.push(shape.span);
                        continue;
                    }
                };
                let placement = Step::Fixed(geometry::pose(self.graph(), shape.origin, options.tolerance));
                let index = if number > 0 { format!("[{number}]") } else { String::new() };
                let solid = Solid {
                    form,
                    half_sizes: self.graph().constant3(half_sizes),
                    frame: self.follow(frame, [placement]),
                    colour: None,
                    reaction: self.add_reaction(format!("{}.{}{index}", imported.name, link.name), None),
                };
                imported.solids.push((link.name.clone(), self.add_solid(solid, shape.span)?));
            }
        }
        let mount = |link: usize| self.model.frames.mount(frames[link]).0;
        imported.joined.extend(robot.joints.iter().map(|joint| [mount(joint.parent), mount(joint.child)]));
        if let Some(&span) = others.first() {
            let warning = Diagnostic::warning(
                span,
                format!("{} collision shape(s) are left out, such as this one", others.len()),
            );
            self.context.diagnostics.push(warning.help("a mesh cannot collide; add a `solid` at its link"));
        }
        Ok(())
    }

    /// Whether two solids of a robot are on the two sides of a joint, or overlap in its neutral pose.
    /// The first one's form does not come after the second's.
    pub(in crate::elaborate) fn are_neighbours(&self, robot: usize, solids: [usize; 2]) -> bool {
        let [first, second] = solids.map(|solid| &self.model.solids[solid]);
        let [a, b] = [first, second].map(|solid| self.model.frames.mount(solid.frame).0);
        let joined = &self.robots[robot].joined;
        joined.contains(&[a, b])
            || joined.contains(&[b, a])
            || (first.form.meets(second.form) && self.overlap(first, second))
    }

    /// `rounded` is a sphere or a capsule.
    fn overlap(&self, rounded: &Solid, other: &Solid) -> bool {
        let [own, theirs] = [rounded, other].map(|solid| self.neutral_values(solid));
        let ([centre, _, _, axis, [radius, _, half_length]], [origin, x, y, z, half]) = (own, theirs);
        // Each is all that lies within a radius of a box, which may be a segment or a point.
        let (core, rim) = if other.form == Form::Box { (half, 0.0) } else { ([0.0, 0.0, half[2]], half[0]) };
        (-PLACES_ALONG..=PLACES_ALONG).any(|place| {
            let along = half_length * f64::from(place) / f64::from(PLACES_ALONG);
            let outside = [x, y, z].into_iter().zip(core).map(|(direction, half)| {
                let local: f64 = (0..3).map(|i| (centre[i] + along * axis[i] - origin[i]) * direction[i]).sum();
                (local.abs() - half).max(0.0)
            });
            outside.fold(0.0, f64::hypot) < radius + rim
        })
    }

    /// Its centre, its three axes and its half sizes, with all coordinates at zero.
    fn neutral_values(&self, solid: &Solid) -> [[f64; 3]; 5] {
        let pose = self.model.frames.pose(solid.frame);
        let neutral = |Symbol { kind, index }| match kind {
            Kind::Param => self.model.defaults[index].unwrap_or(0.0),
            Kind::Attitude => f64::from(index % 9 / 3 == index % 3),
            _ => 0.0,
        };
        let entries = [&pose.origin, transpose(pose.rotation).as_flattened(), &solid.half_sizes].concat();
        let values = self.model.graph.evaluate(&entries, neutral);
        std::array::from_fn(|at| values.as_chunks().0[at])
    }
}
