//! The drawing of a model that has no `draw` statement: its joints, its bodies, and the outputs that are points.
//! Solids and the forces on them are drawn in any case.

use std::collections::BTreeMap;

use super::{Drawing, FrameId, Model, Shape, Solid, Step};
use crate::algebra::space::{ORIGIN, Vec3, transpose};
use crate::algebra::{Deps, Expr, Kind, Unary};
use crate::program::scene::{Form, Reaction};

impl Model {
    pub fn sketch(&mut self) {
        if self.drawings.is_empty() {
            let mount = |frame| self.frames.mount(frame).0;
            if !self.bodies.iter().all(|body| self.solids.iter().any(|solid| mount(solid.frame) == mount(body.frame))) {
                self.sketch_bodies();
            }
            self.sketch_points();
        }
        self.solids.clone().iter().for_each(|solid| self.draw_solid(solid));
    }

    fn draw_solid(&mut self, solid: &Solid) {
        let pose = self.frames.pose(solid.frame);
        let axes = transpose(pose.rotation);
        let sizes = solid.half_sizes.map(|half| self.graph.scale(2.0, half));
        let radius = solid.half_sizes[0];
        let values = match solid.form {
            Form::Sphere => [&pose.origin[..], &[radius]].concat(),
            Form::Plane => [&pose.origin, axes.as_flattened()].concat(),
            Form::Box | Form::Ellipsoid => [&pose.origin, axes.as_flattened(), &sizes].concat(),
            Form::Capsule | Form::Cylinder => [&pose.origin, axes.as_flattened(), &[radius, sizes[2]]].concat(),
        };
        self.drawings.push(Drawing { shape: solid.form.word(), colour: solid.colour.clone(), planar: false, values });
        if self.frames.mount(solid.frame).0 != FrameId::WORLD && solid.form != Form::Plane {
            let first = solid.reaction * Reaction::SIZE;
            let arrow = Vec::from_iter(Reaction::arrow().map(|place| self.graph.var(Kind::Reaction, first + place)));
            self.draw("force", false, &[&arrow]);
        }
    }

    fn draw(&mut self, shape: &'static str, planar: bool, values: &[&[Expr]]) {
        self.drawings.push(Drawing { shape, colour: None, planar, values: values.concat() });
    }

    fn sketch_bodies(&mut self) {
        // Where each joint is drawn, in its own frame: on its axis, beside its first body.
        let mut anchors = BTreeMap::<FrameId, Vec3>::new();
        for body in &self.bodies {
            let (mut frame, pose) = self.frames.mount(body.frame);
            let mut near = pose.origin;
            while let Some((before, step)) = self.frames.origin_of(frame).filter(|_| !anchors.contains_key(&frame)) {
                let axis = if let Step::Turn { axis, .. } = step { axis } else { ORIGIN };
                let along = self.graph.dot(&axis, &near);
                anchors.insert(frame, self.graph.scale3(along, axis));
                (frame, near) = (self.frames.mount(before).0, ORIGIN);
            }
        }
        let anchor = |model: &mut Self, frame| {
            model.graph.place(model.frames.pose(frame), anchors.get(&frame).copied().unwrap_or(ORIGIN))
        };
        for &frame in anchors.keys() {
            let (before, step) = self.frames.origin_of(frame).expect("a joint is not the world");
            let parent = self.frames.mount(before).0;
            let from = anchor(self, parent);
            let to = anchor(self, frame);
            if parent != FrameId::WORLD || matches!(step, Step::Turn { .. }) {
                self.draw("rod", false, &[&from, &to]);
            }
            if let Step::Turn { axis, .. } = step {
                let axis = self.graph.apply(self.frames.pose(frame).rotation, axis);
                self.draw("joint", false, &[&to, &axis]);
            }
        }
        let total = self.graph.sum(self.bodies.iter().map(|body| body.mass));
        for body in self.bodies.clone() {
            let from = anchor(self, self.frames.mount(body.frame).0);
            let centre = self.graph.place(self.frames.pose(body.frame), body.centre);
            let share = self.graph.div(body.mass, total);
            let size = self.graph.unary(Unary::Sqrt, share);
            self.draw("line", false, &[&from, &centre]);
            self.draw("mass", false, &[&centre, &[size]]);
        }
    }

    fn sketch_points(&mut self) {
        for output in self.outputs.clone() {
            let holds = |deps| output.entries.iter().any(|&e| self.graph.holds(e, deps));
            if matches!(output.shape, Shape::Vector(2 | 3))
                && holds(Deps::POSITION)
                && !holds(Deps::VARYING.without(Deps::POSITION | Deps::TIME))
            {
                let point = &[&output.entries[..], &[Expr::ZERO]].concat()[..3];
                self.draw("trace", output.entries.len() == 2, &[point]);
                self.draw("sphere", output.entries.len() == 2, &[point, &[Expr::ZERO]]);
            }
        }
    }
}
