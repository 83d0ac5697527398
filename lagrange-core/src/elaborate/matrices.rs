//! The built-in functions that invert a matrix or a frame, and those that turn angles into a rotation and back.

use super::value::{Array, Operand, Value};
use super::{Elaborator, Outcome, fail};
use crate::algebra::space::{IDENTITY, Mat3, negated, transpose};
use crate::algebra::{Binary, Expr, Map, Unary};
use crate::model::{FrameId, Shape, Step};
use crate::source::Span;

/// Determinants go by minors, which need no pivot that could be zero, but whose number doubles with each row.
const LARGEST: usize = 8;

/// The determinants of a matrix's square parts, by the sets of their rows and columns as bits.
struct Minors<'a> {
    matrix: &'a Array,
    known: Map<[u32; 2], Expr>,
}

impl Minors<'_> {
    fn all(&self) -> u32 {
        (1 << self.matrix.rows()) - 1
    }
}

impl Elaborator<'_> {
    fn square<'a>(&mut self, operand: &'a Operand) -> Outcome<&'a Array> {
        match operand.array().map(Array::shape) {
            Ok(Shape::Matrix(rows, columns)) if rows == columns => operand.array(),
            _ => operand.mismatch("a square matrix"),
        }
    }

    fn minors<'a>(&mut self, operand: &'a Operand) -> Outcome<Minors<'a>> {
        let matrix = self.square(operand)?;
        if matrix.rows() > LARGEST {
            let message = format!("this takes a matrix of at most {LARGEST}×{LARGEST}");
            return fail(operand.span, message, "write a larger system as a `constraint`");
        }
        self.work(matrix.entries.len() << matrix.rows(), operand.span)?;
        Ok(Minors { matrix, known: Map::from_iter([([0, 0], Expr::ONE)]) })
    }

    /// By Laplace's expansion along the first of the rows.
    fn minor(&mut self, minors: &mut Minors, [rows, columns]: [u32; 2]) -> Expr {
        if let Some(&known) = minors.known.get(&[rows, columns]) {
            return known;
        }
        let row = minors.matrix.row(rows.trailing_zeros() as usize);
        let mut sum = Expr::ZERO;
        for (place, column) in (0..row.len()).filter(|column| columns >> column & 1 == 1).enumerate() {
            let rest = self.minor(minors, [rows & (rows - 1), columns ^ 1 << column]);
            sum = self.graph().mul_add(row[column].negate_if(place % 2 == 1), rest, sum);
        }
        minors.known.insert([rows, columns], sum);
        sum
    }

    pub(super) fn trace(&mut self, operand: &Operand) -> Outcome<Value> {
        let matrix = self.square(operand)?;
        Ok(Value::scalar(self.graph().sum((0..matrix.rows()).map(|at| matrix.row(at)[at]))))
    }

    pub(super) fn determinant(&mut self, operand: &Operand) -> Outcome<Expr> {
        let mut minors = self.minors(operand)?;
        let all = minors.all();
        Ok(self.minor(&mut minors, [all, all]))
    }

    pub(super) fn inverse(&mut self, operand: &Operand) -> Outcome<Value> {
        if let Value::Frame(frame) = operand.value {
            return self.inverse_frame(frame, operand.span);
        }
        if let Some(rotation) = operand.mat3().ok().filter(|&matrix| self.model.frames.with_rotation(matrix).is_some())
        {
            return Ok(Value::mat3(transpose(rotation)));
        }
        let mut minors = self.minors(operand)?;
        let size = minors.matrix.rows();
        let all = minors.all();
        let determinant = self.minor(&mut minors, [all, all]);
        if determinant.is_zero() {
            return fail(operand.span, "this matrix is singular", "its determinant is zero at every state");
        }
        let entry = |at: usize| {
            let [row, column] = [at / size, at % size];
            let cofactor = self.minor(&mut minors, [all ^ 1 << column, all ^ 1 << row]);
            self.graph().div(cofactor.negate_if((row + column) % 2 == 1), determinant)
        };
        Ok(Value::matrix(size, (0..size * size).map(entry)))
    }

    fn inverse_frame(&mut self, frame: FrameId, span: Span) -> Outcome<Value> {
        let mut inverse = FrameId::WORLD;
        for step in self.model.frames.steps(frame).into_iter().rev() {
            self.work(50, span)?;
            let steps = match step {
                Step::Turn { axis, angle } => vec![Step::Turn { axis, angle: -angle }],
                Step::Fixed(pose) | Step::Move { pose, .. } => vec![
                    Step::rotation(&mut self.model.graph, &mut self.model.chart, transpose(pose.rotation)),
                    self.shift_step(negated(pose.origin)),
                ],
            };
            inverse = self.follow(inverse, steps);
        }
        Ok(Value::Frame(inverse))
    }

    /// A frame's rotation, or a 3×3 matrix.
    pub(super) fn rotation_of(&self, operand: &Operand) -> Option<Mat3> {
        if let Value::Frame(frame) = operand.value {
            Some(self.model.frames.pose(frame).rotation)
        } else {
            operand.mat3().ok()
        }
    }

    /// The natural logarithm, or the axis times the angle of a rotation.
    pub(super) fn logarithm(&mut self, operand: &Operand) -> Outcome<Value> {
        let Some(rotation) = self.rotation_of(operand) else {
            return Ok(Value::scalar(self.graph().unary(Unary::Ln, operand.scalar()?)));
        };
        self.require_rotation(rotation, operand.span)?;
        Ok(Value::vector(self.graph().logarithm(rotation)))
    }

    /// rot_z(yaw) rot_y(pitch) rot_x(roll) of three angles, or the angles of such a rotation.
    pub(super) fn roll_pitch_yaw(&mut self, arguments: &[Operand], span: Span) -> Outcome<Value> {
        let angles = match arguments {
            [roll, pitch, yaw] => [roll.scalar()?, pitch.scalar()?, yaw.scalar()?],
            [one] => match self.rotation_of(one) {
                Some(rotation) => return self.angles_of(rotation, span),
                None => one.vec3()?,
            },
            _ => return fail(span, "`rpy` takes three angles, or a rotation", "write `rpy(roll, pitch, yaw)`"),
        };
        let mut product = IDENTITY;
        for axis in (0..3).rev() {
            let turn = self.elementary_rotation(axis, &Operand { value: Value::scalar(angles[axis]), span })?;
            let turn = Operand { value: turn, span }.mat3()?;
            product = self.rotation_product(product, turn).unwrap_or_else(|| self.graph().compose(product, turn));
        }
        Ok(Value::mat3(product))
    }

    fn angles_of(&mut self, rotation: Mat3, span: Span) -> Outcome<Value> {
        self.require_rotation(rotation, span)?;
        let [[xx, ..], [yx, ..], [zx, zy, zz]] = rotation;
        let graph = self.graph();
        let square = graph.dot(&[xx, yx], &[xx, yx]);
        let cos_pitch = graph.unary(Unary::Sqrt, square);
        Ok(Value::vector([[zy, zz], [-zx, cos_pitch], [yx, xx]].map(|[y, x]| graph.binary(Binary::Atan2, y, x))))
    }
}
