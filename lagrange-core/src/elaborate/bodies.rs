//! The `body`, `gravity`, `torque` and `wrench` statements, and sums over all bodies.

use std::array::from_fn;

use super::units::{Measure, Unit};
use super::value::{Operand, Value};
use super::{Elaborator, Outcome, fail};
use crate::algebra::space::{Mat3, ORIGIN, Vec3};
use crate::algebra::{Deps, Expr, Sampler};
use crate::model::Body;
use crate::source::{Diagnostic, Span, did_you_mean};
use crate::syntax::ast::{Expression, Item, Property};

/// Sums over all bodies, in world axes and about the world's origin.
pub struct Totals {
    pub mass: Expr,
    pub first_moment: Vec3,
    pub momentum: Vec3,
    pub angular_momentum: Vec3,
}

impl Elaborator<'_> {
    pub(super) fn body(&mut self, at: &Expression, properties: &[Property], span: Span) -> Outcome<()> {
        let frame = self.evaluate(at)?;
        let mut body = Body { frame: self.frame(&frame)?, mass: Expr::ZERO, centre: ORIGIN, inertia: [ORIGIN; 3] };
        for (at, property) in properties.iter().enumerate() {
            let word = &*property.word.text;
            let units = [
                ("mass", Unit::KILOGRAM),
                ("com", Unit::METRE),
                ("inertia", Unit::KILOGRAM * Unit::METRE * Unit::METRE),
            ];
            let Some((_, unit)) = units.into_iter().find(|(own, _)| *own == word) else {
                let help = did_you_mean(word, units.map(|(own, _)| own))
                    .unwrap_or("a body has `mass`, `com` and `inertia`".into());
                return fail(property.word.span, format!("a body has no `{word}`"), help);
            };
            if properties[..at].iter().any(|earlier| *earlier.word.text == *word) {
                return fail(property.word.span, format!("`{word}` is given twice"), "remove one");
            }
            let value = self.sole_value(property)?;
            value.require_unit(&format!("a body's `{word}`"), unit)?;
            let help = "it may depend on params; to move a mass, move its frame";
            self.settled(&value.array()?.entries, Deps::VARYING, value.span, &format!("a body's `{word}`"), help)?;
            match word {
                "mass" => body.mass = value.scalar()?,
                "com" => body.centre = value.vec3()?,
                _ => body.inertia = self.inertia(&value)?,
            }
            let sizes = [body.mass, body.inertia[0][0], body.inertia[1][1], body.inertia[2][2]];
            if sizes.iter().any(|&size| self.model.graph.value(size).is_some_and(|size| size < 0.0)) {
                return fail(
                    value.span,
                    format!("this {word} is negative"),
                    "no mass and no moment of inertia is below zero",
                );
            }
        }
        if !properties.iter().any(|property| &*property.word.text == "mass") {
            return fail(span, "this body has no mass", "add `mass m;`, or `mass 0;` if it has only inertia");
        }
        self.add_body(body, span)
    }

    pub(super) fn sole_value(&mut self, property: &Property) -> Outcome<Operand> {
        let [Item { subject, value: None }] = &property.items[..] else {
            let word = &property.word.text;
            return fail(property.word.span, format!("`{word}` takes one value"), "a vector is written `[a, b, c]`");
        };
        self.evaluate(subject)
    }

    fn inertia(&self, operand: &Operand) -> Outcome<Mat3> {
        if let Ok(diagonal) = operand.vec3() {
            return Ok(from_fn(|i| from_fn(|j| if i == j { diagonal[i] } else { Expr::ZERO })));
        }
        let matrix = operand.mat3().or_else(|_| operand.mismatch("a 3×3 matrix, or its diagonal as a vector"))?;
        let m = self.model.graph.evaluate(matrix.as_flattened(), |symbol| self.model.sample(Sampler(0), symbol));
        let size = m.iter().map(|x| x.abs()).sum::<f64>();
        if [(1, 3), (2, 6), (5, 7)].iter().any(|&(a, b)| (m[a] - m[b]).abs() > 1e-9 * size) {
            return fail(
                operand.span,
                "this inertia is not symmetric",
                "give each product of inertia on both sides of the diagonal",
            );
        }
        Ok(from_fn(|i| from_fn(|j| matrix[i.min(j)][i.max(j)])))
    }

    pub(super) fn add_body(&mut self, body: Body, span: Span) -> Outcome<()> {
        if self.bodies_sealed.is_some() {
            return fail(
                span,
                "this body comes after a sum over all bodies",
                "move it before `centre_of_mass()` and its kin",
            );
        }
        self.model.bodies.push(body);
        self.work(100, span)
    }

    pub(super) fn gravity(&mut self, gravity: &Expression, span: Span) -> Outcome<()> {
        let gravity = self.evaluate(gravity)?;
        gravity.require_unit("`gravity`", Unit::NEWTON / Unit::KILOGRAM)?;
        let forbidden = Deps::VARYING.without(Deps::TIME);
        self.settled(
            &gravity.vec3()?,
            forbidden,
            gravity.span,
            "`gravity`",
            "it is uniform; write any other field as a `potential`",
        )?;
        if self.gravity_set.replace(span).is_some() {
            return fail(span, "`gravity` is given twice", "remove one");
        }
        self.model.gravity = gravity.vec3()?;
        Ok(())
    }

    /// Gravity that acts on nothing is more likely a misunderstanding than a wish.
    pub(super) fn warn_of_idle_gravity(&mut self) {
        if let Some(span) = self.gravity_set.filter(|_| self.model.bodies.is_empty()) {
            let warning = Diagnostic::warning(span, "`gravity` acts only on bodies, and the model has none");
            self.context.diagnostics.push(warning.help("write the weight as a `potential`"));
        }
    }

    pub(super) fn torque(&mut self, moment: &Expression, frame: &Expression) -> Outcome<()> {
        let moment = self.evaluate(moment)?;
        let frame = self.evaluate(frame)?;
        moment.require_unit("a torque", Unit::JOULE)?;
        let omega = self.twists(&frame)?.world.angular;
        self.add_loads(&omega, &moment.vec3()?, moment.span)
    }

    /// A moment and a force at the frame's origin, both in the frame's own axes.
    pub(super) fn wrench(&mut self, wrench: &Expression, frame: &Expression) -> Outcome<()> {
        let wrench = self.evaluate(wrench)?;
        let frame = self.evaluate(frame)?;
        wrench
            .require("that part of a wrench", |at| Measure::Implied(if at < 3 { Unit::JOULE } else { Unit::NEWTON }))?;
        let twist = self.twists(&frame)?.body;
        self.add_loads(&twist.entries(), wrench.vector_of(6)?, wrench.span)
    }

    pub(super) fn totals(&mut self, span: Span) -> Outcome<Totals> {
        if self.model.bodies.is_empty() {
            return fail(span, "there is no body before this", "it sums over `body` statements and imports");
        }
        self.bodies_sealed.get_or_insert(span);
        self.work(100 * self.model.bodies.len(), span)?;
        let mut totals = Totals { mass: Expr::ZERO, first_moment: ORIGIN, momentum: ORIGIN, angular_momentum: ORIGIN };
        for body in self.model.bodies.clone() {
            let twist = self.twists_of(body.frame).body;
            let pose = self.model.frames.pose(body.frame);
            let graph = self.graph();
            let centre = graph.place(pose, body.centre);
            let velocity = graph.cross_add(twist.angular, body.centre, twist.linear);
            let own = [graph.scale3(body.mass, velocity), graph.apply(body.inertia, twist.angular)];
            let [momentum, spin] = own.map(|v| graph.apply(pose.rotation, v));
            let first_moment = graph.scale3(body.mass, centre);
            let angular_momentum = graph.cross_add(centre, momentum, spin);
            totals = Totals {
                mass: graph.add(totals.mass, body.mass),
                first_moment: graph.add3(totals.first_moment, first_moment),
                momentum: graph.add3(totals.momentum, momentum),
                angular_momentum: graph.add3(totals.angular_momentum, angular_momentum),
            };
        }
        Ok(totals)
    }

    pub(super) fn centre_of_mass(&mut self, span: Span) -> Outcome<Value> {
        let totals = self.totals(span)?;
        Ok(Value::vector(totals.first_moment.map(|e| self.graph().div(e, totals.mass))))
    }
}
