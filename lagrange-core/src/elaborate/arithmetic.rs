//! The operators on scalars, vectors and matrices.

use super::value::{Array, Layout, Operand, Value};
use super::{Elaborator, Outcome, fail};
use crate::algebra::{Binary, Expr, Graph};
use crate::source::Span;
use crate::syntax::ast::Operator;

/// Numbers that the user wrote add exactly: the graph would cancel a difference in the last bits.
fn add(graph: &mut Graph, a: Expr, b: Expr) -> Expr {
    match (graph.value(a), graph.value(b)) {
        (Some(a), Some(b)) => graph.constant(a + b),
        _ => graph.add(a, b),
    }
}

impl Elaborator<'_> {
    pub(super) fn operate(&mut self, operator: Operator, at: Span, left: &Operand, right: &Operand) -> Outcome<Value> {
        let value = self.combine(operator, at, left, right)?;
        self.of_operation(value, operator, at, [left, right])
    }

    fn combine(&mut self, operator: Operator, at: Span, left: &Operand, right: &Operand) -> Outcome<Value> {
        match operator {
            Operator::Add => self.entrywise("add", at, left, right, add),
            Operator::Sub => self.entrywise("take the difference of", at, left, right, |graph, a, b| add(graph, a, -b)),
            Operator::Mul => self.multiply(at, left, right),
            Operator::Div => {
                let divisor = right.scalar()?;
                self.map(left, |graph, e| graph.div(e, divisor))
            }
            Operator::Pow => {
                if matches!(&left.value, Value::Array(array) if array.layout != Layout::Scalar) {
                    let help = "the square of a vector's length is `norm_squared(v)`, and a matrix's square `A * A`";
                    return fail(at, format!("{} has no power", left.value.describe()), help);
                }
                let base = left.scalar()?;
                let exponent = right.scalar()?;
                Ok(Value::scalar(self.graph().pow(base, exponent)))
            }
            Operator::And | Operator::Or => {
                let combine = if operator == Operator::And { Graph::and } else { Graph::or };
                Ok(Value::Condition(combine(self.graph(), left.condition()?, right.condition()?)))
            }
            _ => Ok(Value::Condition(compare(self.graph(), operator, left.scalar()?, right.scalar()?))),
        }
    }

    pub(super) fn map(&mut self, operand: &Operand, function: impl Fn(&mut Graph, Expr) -> Expr) -> Outcome<Value> {
        let array = operand.array()?;
        self.work(array.entries.len(), operand.span)?;
        Ok(Value::Array(array.with(array.entries.iter().map(|&e| function(self.graph(), e)))))
    }

    /// Combines two arrays of one shape. A plain zero, such as an empty sum, has every shape.
    pub(super) fn entrywise(
        &mut self,
        verb: &str,
        at: Span,
        left: &Operand,
        right: &Operand,
        function: impl Fn(&mut Graph, Expr, Expr) -> Expr,
    ) -> Outcome<Value> {
        let a = left.array()?;
        let b = right.array()?;
        if a.is_like(b) {
            self.work(a.entries.len(), at)?;
            let entries = a.entries.iter().zip(&*b.entries).map(|(&a, &b)| function(self.graph(), a, b));
            Ok(Value::Array(a.with(entries)))
        } else if is_plain_zero(a) {
            self.map(right, |graph, b| function(graph, Expr::ZERO, b))
        } else if is_plain_zero(b) {
            self.map(left, |graph, a| function(graph, a, Expr::ZERO))
        } else {
            fail(at, format!("cannot {verb} {} and {}", a.describe(), b.describe()), "both must have the same shape")
        }
    }

    fn multiply(&mut self, at: Span, left: &Operand, right: &Operand) -> Outcome<Value> {
        if let Value::Frame(frame) = left.value {
            return self.frame_product(frame, right);
        }
        if let Value::Frame(_) = right.value
            && left.mat3().is_ok()
        {
            let frame = self.frame(left)?;
            return self.frame_product(frame, right);
        }
        let a = left.array()?;
        let b = right.array()?;
        let layout = match (a.layout, b.layout) {
            (Layout::Scalar, _) => return self.map(right, |graph, e| graph.mul(a.entries[0], e)),
            (_, Layout::Scalar) => return self.map(left, |graph, e| graph.mul(e, b.entries[0])),
            (Layout::Vector, Layout::Vector) => {
                return fail(at, "a vector times a vector is ambiguous", "write `dot(a, b)` or `cross(a, b)`");
            }
            _ if a.columns() != b.rows() => {
                let help = "the left side needs as many columns as the right has rows; `transpose` may be missing";
                return fail(at, format!("cannot multiply {} by {}", a.describe(), b.describe()), help);
            }
            (Layout::Row, Layout::Vector) => Layout::Scalar,
            (Layout::Row, _) => Layout::Row,
            (_, Layout::Vector) => Layout::Vector,
            _ => Layout::Matrix { columns: b.columns() },
        };
        self.reserve(a.rows() * b.columns(), at)?;
        self.work(a.entries.len() * b.columns(), at)?;
        if let Some(product) = a.as_mat3().zip(b.as_mat3()).and_then(|(a, b)| self.rotation_product(a, b)) {
            return Ok(Value::mat3(product));
        }
        let columns = b.transposed().entries;
        let width = a.columns();
        let entry =
            |at: usize| self.graph().dot(a.row(at / b.columns()), &columns[at % b.columns() * width..][..width]);
        Ok(Value::Array(Array::new(layout, (0..a.rows() * b.columns()).map(entry))))
    }
}

fn is_plain_zero(array: &Array) -> bool {
    array.layout == Layout::Scalar && array.entries[0].is_zero()
}

fn compare(graph: &mut Graph, operator: Operator, a: Expr, b: Expr) -> Expr {
    match operator {
        Operator::Less => graph.binary(Binary::Less, a, b),
        Operator::LessEq => graph.binary(Binary::LessEq, a, b),
        Operator::Greater => graph.binary(Binary::Less, b, a),
        Operator::GreaterEq => graph.binary(Binary::LessEq, b, a),
        Operator::Equal => graph.binary(Binary::Equal, a, b),
        _ => {
            let equal = graph.binary(Binary::Equal, a, b);
            graph.not(equal)
        }
    }
}
