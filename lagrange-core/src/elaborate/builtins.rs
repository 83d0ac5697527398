//! The table of built-in functions, and those among them that are plain algebra.

use super::value::{Operand, Value};
use super::{Elaborator, Outcome, fail};
use crate::algebra::space::skew;
use crate::algebra::{Binary, Expr, Graph, Joining, Unary};
use crate::source::Span;
use crate::syntax::ast::{Argument, Name, Operator};

type Builtin = fn(&mut Elaborator, &[Operand], Span) -> Outcome<Value>;

const MANY: usize = usize::MAX;

/// The name, the least and the most arguments, and the meaning. [`Unary`] has the rest.
const BUILTINS: &[(&str, usize, usize, Builtin)] = &[
    ("log", 1, 1, |this, a, _| this.logarithm(&a[0])),
    ("atan2", 2, 2, |this, a, _| this.fold(a, |graph, y, x| graph.binary(Binary::Atan2, y, x))),
    ("pow", 2, 2, |this, a, _| this.fold(a, Graph::pow)),
    ("min", 2, MANY, |this, a, _| this.fold(a, Graph::min)),
    ("max", 2, MANY, |this, a, _| this.fold(a, Graph::max)),
    ("clamp", 3, 3, |this, a, _| {
        let raised = this.graph().max(a[0].scalar()?, a[1].scalar()?);
        Ok(Value::scalar(this.graph().min(raised, a[2].scalar()?)))
    }),
    ("hypot", 2, MANY, |this, a, _| {
        let sides = a.iter().map(Operand::scalar).collect::<Outcome<Vec<_>>>()?;
        let square = this.graph().dot(&sides, &sides);
        Ok(Value::scalar(this.graph().unary(Unary::Sqrt, square)))
    }),
    ("spline", 3, 3, |this, a, _| this.curve(Joining::Natural, a)),
    ("periodic_spline", 3, 3, |this, a, _| this.curve(Joining::Periodic, a)),
    ("interpolate", 3, 3, |this, a, _| this.curve(Joining::Lines, a)),
    ("integral", 0, MANY, |_, _, span| fail(span, "`integral` needs a range", "write `integral(x in a..b, e)`")),
    ("sum", 0, MANY, |_, _, span| fail(span, "`sum` needs a range", "write `sum(i in 0..N, e)`")),
    ("dot", 2, 2, |this, a, _| this.dot(&a[0], &a[1]).map(Value::scalar)),
    ("norm_squared", 1, 1, |this, a, _| this.dot(&a[0], &a[0]).map(Value::scalar)),
    ("norm", 1, 1, |this, a, _| {
        let square = this.dot(&a[0], &a[0])?;
        Ok(Value::scalar(this.graph().unary(Unary::Sqrt, square)))
    }),
    ("cross", 2, 2, |this, a, _| this.cross(&a[0], &a[1])),
    ("skew", 1, 1, |_, a, _| Ok(Value::mat3(skew(a[0].vec3()?)))),
    ("transpose", 1, 1, |this, a, span| {
        this.work(a[0].array()?.entries.len(), span)?;
        Ok(Value::Array(a[0].array()?.transposed()))
    }),
    ("trace", 1, 1, |this, a, _| this.trace(&a[0])),
    ("det", 1, 1, |this, a, _| this.determinant(&a[0]).map(Value::scalar)),
    ("inverse", 1, 1, |this, a, _| this.inverse(&a[0])),
    ("solve", 2, 2, |this, a, span| {
        let inverse = Operand { value: this.inverse(&a[0])?, span: a[0].span };
        this.operate(Operator::Mul, span, &inverse, &a[1])
    }),
    ("diag", 1, 1, |this, a, span| {
        let diagonal = a[0].vector()?;
        this.diagonal(diagonal.len(), |at| diagonal[at], span)
    }),
    ("identity", 1, 1, |this, a, span| {
        let size = this.length(&a[0])?;
        this.diagonal(size, |_| Expr::ONE, span)
    }),
    ("columns", 1, MANY, |this, a, span| {
        a[0].vector()?;
        Ok(Value::Array(Operand { value: this.gather(a, span)?, span }.array()?.transposed()))
    }),
    ("concat", 1, MANY, |this, a, span| {
        let parts = a.iter().map(Operand::flat).collect::<Outcome<Vec<_>>>()?;
        this.reserve(parts.iter().map(|part| part.len()).sum(), span)?;
        Ok(Value::vector(parts.concat()))
    }),
    ("rot2", 1, 1, |this, a, _| {
        let (sin, cos) = this.graph().sin_cos(a[0].scalar()?);
        Ok(Value::matrix(2, [cos, -sin, sin, cos]))
    }),
    ("rot_x", 1, 1, |this, a, _| this.elementary_rotation(0, &a[0])),
    ("rot_y", 1, 1, |this, a, _| this.elementary_rotation(1, &a[0])),
    ("rot_z", 1, 1, |this, a, _| this.elementary_rotation(2, &a[0])),
    ("rpy", 1, 3, |this, a, span| this.roll_pitch_yaw(a, span)),
    ("der", 1, 1, |this, a, _| this.der(&a[0])),
    ("drift", 1, 1, |this, a, _| this.drift(&a[0])),
    ("diff", 2, 3, |this, a, _| this.diff(&a[0], &a[1], a.get(2))),
    ("gradient", 1, 2, |this, a, span| this.gradient(&a[0], a.get(1), span).map(Value::vector)),
    ("jacobian", 1, 2, |this, a, span| this.jacobian(a[0].flat()?, a.get(1), span)),
    ("hessian", 1, 2, |this, a, span| {
        let gradient = this.gradient(&a[0], a.get(1), span)?;
        this.jacobian(&gradient, a.get(1), span)
    }),
    ("shift", 1, 1, |this, a, _| this.shift(&a[0])),
    ("frame", 1, 2, |this, a, _| this.explicit_frame(a)),
    ("dh", 4, 4, |this, a, _| this.denavit_hartenberg(a, false)),
    ("dh_modified", 4, 4, |this, a, _| this.denavit_hartenberg(a, true)),
    ("screw", 2, 2, |this, a, _| this.screw(&a[0], &a[1])),
    ("pose", 1, 1, |this, a, _| this.pose_matrix(&a[0])),
    ("angular_velocity", 1, 1, |this, a, _| Ok(Value::vector(this.twists(&a[0])?.world.angular))),
    ("body_angular_velocity", 1, 1, |this, a, _| Ok(Value::vector(this.twists(&a[0])?.body.angular))),
    ("world_twist", 1, 1, |this, a, _| Ok(Value::vector(this.twists(&a[0])?.world.entries()))),
    ("space_twist", 1, 1, |this, a, _| Ok(Value::vector(this.twists(&a[0])?.space.entries()))),
    ("body_twist", 1, 1, |this, a, _| Ok(Value::vector(this.twists(&a[0])?.body.entries()))),
    ("world_jacobian", 1, 1, |this, a, span| this.frame_jacobian(&a[0], |twists| twists.world, span)),
    ("space_jacobian", 1, 1, |this, a, span| this.frame_jacobian(&a[0], |twists| twists.space, span)),
    ("body_jacobian", 1, 1, |this, a, span| this.frame_jacobian(&a[0], |twists| twists.body, span)),
    ("total_mass", 0, 0, |this, _, span| Ok(Value::scalar(this.totals(span)?.mass))),
    ("centre_of_mass", 0, 0, |this, _, span| this.centre_of_mass(span)),
    ("center_of_mass", 0, 0, |this, _, span| this.centre_of_mass(span)),
    ("linear_momentum", 0, 0, |this, _, span| Ok(Value::vector(this.totals(span)?.momentum))),
    ("angular_momentum", 0, 0, |this, _, span| Ok(Value::vector(this.totals(span)?.angular_momentum))),
];

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    Unary::all()
        .map(|function| function.name())
        .chain(BUILTINS.iter().map(|builtin| builtin.0))
        .map(|name| -> &'a str { name })
}

pub fn exists(name: &str) -> bool {
    names().any(|known| known == name)
}

impl Elaborator<'_> {
    pub(super) fn builtin(&mut self, name: &Name, arguments: &[Argument], span: Span) -> Outcome<Value> {
        if let Some(function) = Unary::all().find(|function| *function.name() == *name.text) {
            let arguments = self.positional(name, arguments, 1..=1)?;
            if function == Unary::Abs {
                let value = self.map(&arguments[0], |graph, e| graph.unary(Unary::Abs, e))?;
                return Ok(self.measured(value, |at| arguments[0].value.measure(at)));
            }
            let value = self.elementary(function, &arguments[0])?;
            return self.of_call(value, &name.text, &arguments, span);
        }
        let &(_, least, most, builtin) = BUILTINS.iter().find(|builtin| *builtin.0 == *name.text).expect("it exists");
        let arguments = match &*name.text {
            "dh" | "dh_modified" => self.dh_arguments(name, arguments)?,
            "sum" | "integral" => Vec::new(),
            _ => self.positional(name, arguments, least..=most)?,
        };
        let value = builtin(self, &arguments, span)?;
        self.of_call(value, &name.text, &arguments, span)
    }

    fn elementary(&mut self, function: Unary, x: &Operand) -> Outcome<Value> {
        Ok(Value::scalar(self.graph().unary(function, x.scalar()?)))
    }

    fn fold(&mut self, scalars: &[Operand], function: fn(&mut Graph, Expr, Expr) -> Expr) -> Outcome<Value> {
        let mut result = scalars[0].scalar()?;
        for next in &scalars[1..] {
            result = function(self.graph(), result, next.scalar()?);
        }
        Ok(Value::scalar(result))
    }

    fn dot(&mut self, a: &Operand, b: &Operand) -> Outcome<Expr> {
        // An empty sum of vectors is a plain zero.
        if [a, b].iter().any(|operand| matches!(operand.scalar(), Ok(Expr::ZERO))) {
            return Ok(Expr::ZERO);
        }
        let left = a.vector()?;
        self.work(left.len(), a.span)?;
        Ok(self.graph().dot(left, b.vector_of(left.len())?))
    }

    /// In the plane, the component that points out of it.
    fn cross(&mut self, a: &Operand, b: &Operand) -> Outcome<Value> {
        if let Ok(left) = a.vector_of(2) {
            let right = b.vector_of(2)?;
            return Ok(Value::scalar(self.graph().dot(left, &[right[1], -right[0]])));
        }
        Ok(Value::vector(self.graph().cross(a.vec3()?, b.vec3()?)))
    }

    fn diagonal(&mut self, size: usize, entry: impl Fn(usize) -> Expr, span: Span) -> Outcome<Value> {
        self.reserve(size.saturating_mul(size), span)?;
        Ok(Value::matrix(
            size,
            (0..size * size).map(|at| if at / size == at % size { entry(at / size) } else { Expr::ZERO }),
        ))
    }
}
