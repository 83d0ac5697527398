//! The `draw` statement.

use super::value::{Operand, Value};
use super::{Elaborator, Outcome, fail};
use crate::algebra::Expr;
use crate::algebra::space::{IDENTITY, Pose, Vec3, transpose};
use crate::model::Drawing;
use crate::source::did_you_mean;
use crate::syntax::ast::{Argument, Expression, Form};

/// Each shape, its least and most arguments, and how it is written.
const SHAPES: [(&str, usize, usize, &str); 7] = [
    ("sphere", 1, 1, "sphere(radius) at point"),
    ("box", 1, 1, "box([x, y, z]) at frame"),
    ("cylinder", 2, 2, "cylinder(radius, length) at frame"),
    ("arrow", 1, 1, "arrow(vector) at point"),
    ("line", 2, usize::MAX, "line(a, b)"),
    ("spring", 2, 2, "spring(a, b)"),
    ("trace", 1, 1, "trace(point)"),
];

impl Elaborator<'_> {
    pub(super) fn draw(&mut self, shape: &Expression, at: Option<&Expression>, options: &[Argument]) -> Outcome<()> {
        let names = SHAPES.map(|shape| shape.0);
        let all = format!("the shapes are {}", SHAPES.map(|shape| format!("`{}`", shape.3)).join(", "));
        let Form::Call(name, arguments) = &shape.form else {
            return fail(shape.span, "expected a shape", all);
        };
        let Some((shape, least, most, usage)) = SHAPES.into_iter().find(|shape| *shape.0 == *name.text) else {
            return fail(
                name.span,
                format!("there is no shape `{}`", name.text),
                did_you_mean(&name.text, names).unwrap_or(all),
            );
        };
        if at.is_some() != usage.contains(" at ") {
            return fail(
                name.span,
                format!("a {shape} takes {} `at`", if at.is_some() { "no" } else { "an" }),
                format!("write `draw {usage};`"),
            );
        }
        let arguments = self.positional(name, arguments, least..=most)?;
        let mut drawing = Drawing { shape, colour: None, planar: false, values: Vec::new() };
        let mut pose = match at {
            Some(at) => self.evaluate(at).and_then(|at| self.place(&at, &mut drawing))?,
            None => Pose::IDENTITY,
        };
        for option in options {
            self.draw_option(option, &mut drawing, &mut pose)?;
        }
        let axes = transpose(pose.rotation);
        drawing.values = match shape {
            "sphere" => [&pose.origin[..], &[arguments[0].scalar()?]].concat(),
            "box" => [&pose.origin, axes.as_flattened(), &lifted(&arguments[0], &mut drawing)?].concat(),
            "cylinder" => {
                [&pose.origin, axes.as_flattened(), &[arguments[0].scalar()?, arguments[1].scalar()?]].concat()
            }
            "arrow" => [pose.origin, self.model.graph.add3(pose.origin, lifted(&arguments[0], &mut drawing)?)].concat(),
            _ => arguments
                .iter()
                .map(|point| Ok(self.place(point, &mut drawing)?.origin))
                .collect::<Outcome<Vec<_>>>()?
                .concat(),
        };
        self.model.drawings.push(drawing);
        Ok(())
    }

    fn place(&mut self, operand: &Operand, drawing: &mut Drawing) -> Outcome<Pose> {
        if matches!(operand.value, Value::Frame(_)) || operand.mat3().is_ok() {
            let frame = self.frame(operand)?;
            return Ok(self.model.frames.pose(frame));
        }
        lifted(operand, drawing).map(Pose::shift)
    }

    fn draw_option(&mut self, option: &Argument, drawing: &mut Drawing, pose: &mut Pose) -> Outcome<()> {
        let value = self.evaluate(&option.value)?;
        match option.name.as_ref().map(|name| &*name.text) {
            Some("color" | "colour") => drawing.colour = Some(value.text()?.into()),
            Some("angle") => {
                let turn = self.graph().rotation_about(IDENTITY[2], value.scalar()?);
                pose.rotation = self.graph().compose(pose.rotation, turn);
            }
            _ => {
                let span = option.name.as_ref().map_or(value.span, |name| name.span);
                return fail(span, "a drawing has no such option", "its options are `color = \"red\"` and `angle = …`");
            }
        }
        Ok(())
    }
}

/// A vector of the plane lies at z = 0.
fn lifted(operand: &Operand, drawing: &mut Drawing) -> Outcome<Vec3> {
    if let Ok(&[x, y]) = operand.vector() {
        drawing.planar = true;
        return Ok([x, y, Expr::ZERO]);
    }
    operand.vec3().or_else(|_| operand.mismatch("a vector of length 2 or 3"))
}
