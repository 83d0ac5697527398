//! The built-in functions that make frames, and those that ask how a frame moves.

use std::array::from_fn;

use super::value::{Operand, Value};
use super::{Elaborator, Outcome, fail};
use crate::algebra::space::{IDENTITY, Mat3, ORIGIN, Pose, Vec3, negated, skew, transpose};
use crate::algebra::{Deps, Expr, Kind, Sampler};
use crate::model::{FrameId, Shape, Step, Twist};
use crate::source::Span;
use crate::syntax::ast::{Argument, Name};

/// How far Rᵀ R may be from 1 in a rotation that the user typed.
const TYPED_ROTATION: f64 = 1e-6;
/// A product of matrices is followed through at most this many steps; a longer one is just a matrix.
const LONGEST_REPLAY: usize = 16;
const DH_NAMES: [&str; 4] = ["a", "alpha", "d", "theta"];

/// A frame's motion, three ways.
pub struct Twists {
    /// Of its origin, in its own axes.
    pub body: Twist,
    /// Of its origin, in world axes.
    pub world: Twist,
    /// Of the point of it that is passing the world's origin, in world axes.
    pub space: Twist,
}

impl Elaborator<'_> {
    pub(super) fn follow(&mut self, frame: FrameId, steps: impl IntoIterator<Item = Step>) -> FrameId {
        self.model.frames.follow(&mut self.model.graph, frame, steps)
    }

    pub(super) fn shift_step(&mut self, offset: Vec3) -> Step {
        Step::shift(&mut self.model.graph, &mut self.model.chart, offset)
    }

    fn along(&mut self, axis: usize, distance: Expr) -> Step {
        self.shift_step(from_fn(|i| if i == axis { distance } else { Expr::ZERO }))
    }

    fn about(&mut self, axis: usize, angle: Expr) -> Step {
        Step::turn(self.graph(), IDENTITY[axis], angle)
    }

    /// Checks that a frame may be made of an operand.
    fn geometric(&self, operand: &Operand) -> Outcome<()> {
        let forbidden = Deps::VARYING.without(Deps::POSITION | Deps::TIME);
        self.forbid(
            &operand.array()?.entries,
            forbidden,
            operand.span,
            "a frame",
            "it may depend on coordinates, params and time",
        )
    }

    /// A frame, or a rotation matrix as the frame that it turns the world into.
    pub(super) fn frame(&mut self, operand: &Operand) -> Outcome<FrameId> {
        match operand.value {
            Value::Frame(frame) => Ok(frame),
            _ if operand.mat3().is_ok() => self.turned(FrameId::WORLD, operand.mat3()?, operand),
            _ => operand.mismatch("a frame"),
        }
    }

    fn turned(&mut self, frame: FrameId, rotation: Mat3, operand: &Operand) -> Outcome<FrameId> {
        self.geometric(operand)?;
        let steps = match self.model.frames.with_rotation(rotation) {
            Some(known) => self.model.frames.turns(known),
            None => {
                self.require_rotation(rotation, operand.span)?;
                vec![Step::rotation(&mut self.model.graph, &mut self.model.chart, rotation)]
            }
        };
        self.work(50 * steps.len(), operand.span)?;
        Ok(self.follow(frame, steps))
    }

    pub(super) fn require_rotation(&self, matrix: Mat3, span: Span) -> Outcome<()> {
        if self.rotation_error(matrix) > TYPED_ROTATION {
            let help = "its columns must be right-handed unit vectors at right angles, to six digits; `rot_x`, `rot_y` and `rot_z` are exact";
            return fail(span, "this matrix is not a rotation", help);
        }
        Ok(())
    }

    /// How far a matrix is from a rotation, at a state that is nothing special.
    fn rotation_error(&self, matrix: Mat3) -> f64 {
        let m = self.model.graph.evaluate(matrix.as_flattened(), |symbol| self.model.sample(Sampler(0), symbol));
        let entry = |i: usize, j: usize| m[i % 3 * 3 + j % 3];
        // A rotation is its own matrix of cofactors, and has rows of length 1.
        let cofactor = |i, j| entry(i + 1, j + 1) * entry(i + 2, j + 2) - entry(i + 1, j + 2) * entry(i + 2, j + 1);
        let length = m[..3].iter().map(|x| x * x).sum::<f64>();
        (0..9).map(|at| (m[at] - cofactor(at / 3, at % 3)).abs()).fold((length - 1.0).abs(), f64::max)
    }

    pub(super) fn frame_product(&mut self, frame: FrameId, right: &Operand) -> Outcome<Value> {
        if let Value::Frame(other) = right.value {
            let steps = self.model.frames.steps(other);
            self.work(50 * steps.len(), right.span)?;
            Ok(Value::Frame(self.follow(frame, steps)))
        } else if let Ok(point) = right.vec3() {
            Ok(Value::vector(self.model.graph.place(self.model.frames.pose(frame), point)))
        } else if let Ok(rotation) = right.mat3() {
            self.turned(frame, rotation, right).map(Value::Frame)
        } else {
            right.mismatch("a frame, a 3×3 rotation or a point in three dimensions")
        }
    }

    /// `a b` by the rules of rotations, where they apply. The result is then known as a rotation or
    /// an angular velocity, which keeps the energies that are made of it cheap.
    pub(super) fn rotation_product(&mut self, a: Mat3, b: Mat3) -> Option<Mat3> {
        for (transposed, rate, axes) in [(a, b, 0), (b, a, 1)] {
            let rotation = transpose(transposed);
            if let Some(frame) = self.model.frames.with_rotation(rotation)
                && rate != [ORIGIN; 3]
                && rate == rotation.map(|row| row.map(|e| self.model.chart.known_der(e)))
                && rate == rotation.map(|row| self.model.chart.der3(&mut self.model.graph, row))
            {
                return Some(skew(
                    self.model.frames.twists(&mut self.model.graph, &mut self.model.chart, frame)[axes].angular,
                ));
            }
        }
        let first = self.known_rotation(a)?;
        let second = self.known_rotation(b)?;
        let steps = Some(self.model.frames.turns(second)).filter(|steps| steps.len() <= LONGEST_REPLAY)?;
        let product = self.follow(first, steps);
        Some(self.model.frames.pose(product).rotation)
    }

    fn known_rotation(&mut self, matrix: Mat3) -> Option<FrameId> {
        self.model.frames.with_rotation(matrix).or_else(|| {
            let is_exact = self.deps_of(matrix.as_flattened()) == Deps::NONE && self.rotation_error(matrix) < 1e-14;
            is_exact.then(|| self.follow(FrameId::WORLD, [Step::Fixed(Pose::turn(matrix))]))
        })
    }

    pub(super) fn elementary_rotation(&mut self, axis: usize, angle: &Operand) -> Outcome<Value> {
        let rotation = self.graph().rotation_about(IDENTITY[axis], angle.scalar()?);
        if self.geometric(angle).is_ok() {
            let step = self.about(axis, angle.scalar()?);
            self.follow(FrameId::WORLD, [step]);
        }
        Ok(Value::mat3(rotation))
    }

    pub(super) fn shift(&mut self, offset: &Operand) -> Outcome<Value> {
        self.geometric(offset)?;
        let step = self.shift_step(offset.vec3()?);
        Ok(Value::Frame(self.follow(FrameId::WORLD, [step])))
    }

    /// `frame(R, p)` or `frame(T)`.
    pub(super) fn explicit_frame(&mut self, arguments: &[Operand]) -> Outcome<Value> {
        let first = &arguments[0];
        arguments.iter().try_for_each(|argument| self.geometric(argument))?;
        let (rotation, origin) = match (arguments.get(1), first.array()?) {
            (Some(origin), _) => (first.mat3()?, origin.vec3()?),
            (None, pose) if pose.shape() != Shape::Matrix(4, 4) => return first.mismatch("a 4×4 pose"),
            (None, pose) if pose.row(3) != [Expr::ZERO, Expr::ZERO, Expr::ZERO, Expr::ONE] => {
                return fail(first.span, "the last row of a pose must be [0, 0, 0, 1]", "the matrix may be transposed");
            }
            (None, pose) => (from_fn(|i| from_fn(|j| pose.row(i)[j])), from_fn(|i| pose.row(i)[3])),
        };
        let step = self.shift_step(origin);
        let shifted = self.follow(FrameId::WORLD, [step]);
        self.turned(shifted, rotation, first).map(Value::Frame)
    }

    /// The arguments of `dh`, in the order of [`DH_NAMES`]. Books differ in theirs, so each is named.
    pub(super) fn dh_arguments(&mut self, call: &Name, arguments: &[Argument]) -> Outcome<Vec<Operand>> {
        let help = format!("write `{}(a = …, alpha = …, d = …, theta = …)`; one that is left out is zero", call.text);
        let mut values = [const { None }; 4];
        for argument in arguments {
            let Some(name) = &argument.name else {
                return fail(argument.value.span, format!("the arguments of `{}` need their names", call.text), help);
            };
            match DH_NAMES.iter().position(|known| **known == *name.text) {
                Some(at) if values[at].is_none() => values[at] = Some(self.evaluate(&argument.value)?),
                Some(_) => return fail(name.span, format!("`{}` is given twice", name.text), help),
                None => return fail(name.span, format!("`{}` has no argument `{}`", call.text, name.text), help),
            }
        }
        Ok(values.map(|value| value.unwrap_or(Operand { value: Value::scalar(Expr::ZERO), span: call.span })).into())
    }

    pub(super) fn denavit_hartenberg(&mut self, arguments: &[Operand], modified: bool) -> Outcome<Value> {
        arguments.iter().try_for_each(|argument| self.geometric(argument))?;
        let on_x = [self.about(0, arguments[1].scalar()?), self.along(0, arguments[0].scalar()?)];
        let on_z = [self.about(2, arguments[3].scalar()?), self.along(2, arguments[2].scalar()?)];
        let steps = if modified { [on_x, on_z] } else { [on_z, on_x] };
        Ok(Value::Frame(self.follow(FrameId::WORLD, steps.concat())))
    }

    /// exp([S] q): a turn by |ω| q about the line through ω × v / |ω|², and a slide along it.
    pub(super) fn screw(&mut self, axis: &Operand, amount: &Operand) -> Outcome<Value> {
        let entries = axis.vector_of(6)?;
        let q = amount.scalar()?;
        self.geometric(amount)?;
        self.forbid(entries, Deps::ALL, axis.span, "a screw axis", "it must be a constant")?;
        let omega: Vec3 = from_fn(|i| entries[i]);
        let v: Vec3 = from_fn(|i| entries[i + 3]);
        let graph = self.graph();
        let square = graph.dot(&omega, &omega);
        let rate = graph.value(square).map_or(0.0, f64::sqrt);
        let steps = if rate == 0.0 {
            let offset = graph.scale3(q, v);
            vec![self.shift_step(offset)]
        } else {
            let rate = if (rate - 1.0).abs() < 1e-15 { 1.0 } else { rate };
            let unit = omega.map(|e| graph.scale(1.0 / rate, e));
            let angle = graph.scale(rate, q);
            let point = graph.cross(unit, v).map(|e| graph.scale(1.0 / rate, e));
            let pitch = graph.dot(&unit, &v);
            let advance = graph.mul(pitch, q);
            let turn = Step::turn(graph, unit, angle);
            let slide = graph.scale3(advance, unit);
            vec![self.shift_step(point), turn, self.shift_step(slide), self.shift_step(negated(point))]
        };
        Ok(Value::Frame(self.follow(FrameId::WORLD, steps)))
    }

    pub(super) fn either_frame(&mut self, condition: Expr, then: FrameId, otherwise: FrameId) -> FrameId {
        let [a, b] = [then, otherwise].map(|frame| self.model.frames.pose(frame));
        let graph = &mut self.model.graph;
        let mut either = |a: Vec3, b: Vec3| from_fn(|i| graph.select(condition, a[i], b[i]));
        let origin = either(a.origin, b.origin);
        let rotation = from_fn(|i| either(a.rotation[i], b.rotation[i]));
        let steps = [self.shift_step(origin), Step::rotation(&mut self.model.graph, &mut self.model.chart, rotation)];
        self.follow(FrameId::WORLD, steps)
    }

    pub(super) fn pose_matrix(&mut self, operand: &Operand) -> Outcome<Value> {
        let frame = self.frame(operand)?;
        let Pose { rotation, origin } = self.model.frames.pose(frame);
        let rows = rotation.into_iter().zip(origin).chain([(ORIGIN, Expr::ONE)]);
        Ok(Value::matrix(4, rows.flat_map(|([x, y, z], w)| [x, y, z, w])))
    }

    pub(super) fn twists(&mut self, operand: &Operand) -> Outcome<Twists> {
        let frame = self.frame(operand)?;
        Ok(self.twists_of(frame))
    }

    pub(super) fn twists_of(&mut self, frame: FrameId) -> Twists {
        let [body, world] = self.model.frames.twists(&mut self.model.graph, &mut self.model.chart, frame);
        let linear = self.model.graph.cross_add(self.model.frames.pose(frame).origin, world.angular, world.linear);
        Twists { body, world, space: Twist { linear, ..world } }
    }

    pub(super) fn frame_jacobian(
        &mut self,
        frame: &Operand,
        choose: fn(Twists) -> Twist,
        span: Span,
    ) -> Outcome<Value> {
        let twist = choose(self.twists(frame)?);
        self.coordinates_sealed.get_or_insert(span);
        let velocities = Value::vector(self.model.graph.vars(Kind::Velocity, self.model.chart.nv));
        self.jacobian(&twist.entries(), Some(&Operand { value: velocities, span }), span)
    }
}
