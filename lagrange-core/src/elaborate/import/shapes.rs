//! A robot's shapes as solids, the pairs that its file makes collide, and which solids are meant to overlap.

use super::super::value::Imported;
use super::super::{Elaborator, Outcome};
use super::placed::Placed;
use crate::algebra::space::transpose;
use crate::algebra::{Expr, Map};
use crate::model::{Collision, Solid};
use crate::program::scene::Form;
use crate::robot::Geometry;
use crate::robot::system::{Place, ShapePair};
use crate::source::Diagnostic;

/// Places along a capsule at which it is compared with another solid.
const PLACES_ALONG: i32 = 8;

/// The form and the half sizes, if it is a solid's.
fn form_of(geometry: Geometry) -> Option<(Form, [f64; 3])> {
    Some(match geometry {
        Geometry::Sphere { radius } => (Form::Sphere, [radius, 0.0, 0.0]),
        Geometry::Capsule { radius, length } => (Form::Capsule, [radius, 0.0, length / 2.0]),
        Geometry::Cylinder { radius, length } => (Form::Cylinder, [radius, 0.0, length / 2.0]),
        Geometry::Box { size } => (Form::Box, size.map(|side| side / 2.0)),
        Geometry::Ellipsoid { radii } => (Form::Ellipsoid, radii),
        Geometry::Plane => (Form::Plane, [0.0; 3]),
        Geometry::Other => return None,
    })
}

impl Elaborator<'_> {
    pub(super) fn add_shapes(&mut self, placed: &Placed, imported: &mut Imported) -> Outcome<()> {
        let robot = placed.robot;
        let mut others = Vec::new();
        let mut solids = Map::default();
        for (at, link) in robot.links.iter().enumerate() {
            for (number, shape) in link.shapes.iter().enumerate() {
                let shape = shape.as_ref().map_err(Diagnostic::clone)?;
                let Some((form, half_sizes)) = form_of(shape.geometry) else {
                    others.extend(shape.is_solid.then_some(shape.span));
                    continue;
                };
                let index = if number > 0 { format!("[{number}]") } else { String::new() };
                let name = shape.name.clone().unwrap_or_else(|| format!("{}{index}", link.name));
                let solid = Solid {
                    form,
                    half_sizes: self.graph().constant3(half_sizes),
                    frame: self.frame_of(placed, Place { link: at, origin: shape.origin }),
                    colour: shape.colour.clone(),
                    reaction: self.add_reaction(format!("{}.{name}", imported.name), None),
                };
                let solid = self.add_solid(solid, shape.span)?;
                solids.insert((at, number), (solid, shape.span));
                imported.solids.extend(shape.is_solid.then(|| (link.name.clone(), solid)));
            }
        }
        let mount = |link: usize| self.model.frames.mount(placed.frames[link]).0;
        imported.joined.extend(robot.joints.iter().map(|joint| [mount(joint.parent), mount(joint.child)]));
        if let Some(&span) = others.first() {
            let warning = Diagnostic::warning(
                span,
                format!("{} collision shape(s) are left out, such as this one", others.len()),
            );
            self.context
                .diagnostics
                .push(warning.help("a mesh or a terrain cannot collide; add a `solid` at its link"));
        }

        let mut left_out = Vec::new();
        for &ShapePair { shapes, friction } in robot.system.iter().flat_map(|system| &system.pairs) {
            let [Some(&(first, _)), Some(&(second, span))] = shapes.map(|shape| solids.get(&shape)) else { continue };
            let solids = self.in_order_of_forms([first, second]);
            let friction = self.graph().constant(friction);
            if self.can_approach(solids)
                && !self.add_collision(Collision { solids, friction, restitution: Expr::ZERO, span })?
            {
                left_out.push((solids, span));
            }
        }
        left_out.first().into_iter().for_each(|&(example, span)| self.warn_of_pairs(left_out.len(), example, span));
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
        let [own, theirs] = [rounded, other].map(|solid| self.neutral_solid(solid));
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

    /// Its centre, its three axes and its half sizes, in the neutral pose.
    fn neutral_solid(&self, solid: &Solid) -> [[f64; 3]; 5] {
        let pose = self.model.frames.pose(solid.frame);
        let entries = [&pose.origin, transpose(pose.rotation).as_flattened(), &solid.half_sizes].concat();
        let values = self.neutral_values(&entries);
        std::array::from_fn(|at| values.as_chunks().0[at])
    }
}
