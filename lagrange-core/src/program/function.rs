//! One function as straight-line instructions.

use std::sync::Arc;

use super::catalogue::Role;
use super::signature::Signature;
use crate::operations::{Binary, Kind, Routine, Unary};
use crate::table::Table;

/// An array that instructions read or write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Array {
    /// The values that are computed once from the params.
    Constants,
    Variables(Kind),
    /// Of the function's call with this number.
    Buffer(usize),
    /// Values that pass from one part of a split function to another.
    Carry,
    Result(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub array: Array,
    pub index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Literal(f64),
    /// The result of an earlier instruction.
    Value {
        at: usize,
        negated: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Code {
    Load(Place),
    Store(Place),
    Add,
    Mul,
    Div,
    /// `a b + c`, fused where the hardware can.
    MulAdd,
    Unary(Unary),
    Binary(Binary),
    Select,
    /// Of all operands at once. It has no value: the next two pick from it.
    SinCos,
    Sin(usize),
    Cos(usize),
    /// Runs the call with this number on its buffer.
    Call(usize),
    /// Where its operand stands among the knots of the table with this number.
    Place(usize),
    /// Of x and a piece.
    Curve(Curve),
}

/// A derivative of one piece of a table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Curve {
    pub table: usize,
    pub order: usize,
    /// Where its coefficients start among the constants, if the table lacks them.
    pub constants: Option<usize>,
}

impl Code {
    /// The number of the table that it looks up.
    pub fn table(self) -> Option<usize> {
        match self {
            Self::Place(table) | Self::Curve(Curve { table, .. }) => Some(table),
            _ => None,
        }
    }

    /// The value of a look-up in `table` at x, in a piece. A place passes over the piece.
    pub fn look_up(self, table: &Table, x: f64, piece: f64, constant: impl Fn(usize) -> f64) -> f64 {
        let Self::Curve(Curve { order, constants, .. }) = self else { return table.place(x) };
        table
            .curve(order, x, piece, |at| constants.map_or_else(|| table.coefficients[at], |first| constant(first + at)))
    }
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub code: Code,
    pub operands: Vec<Operand>,
    /// The user's name for the value, or for a constant one that tells its formula.
    pub label: Option<String>,
}

/// Results and buffers start at zero, and no instruction stores a zero.
#[derive(Clone)]
pub struct Function {
    pub role: Role,
    pub signature: Signature,
    pub calls: Vec<Routine>,
    /// Those of the whole model.
    pub tables: Vec<Arc<Table>>,
    pub instructions: Vec<Instruction>,
    /// What it computes, as lines in the model's own syntax. Only source that people read has them.
    pub equations: Vec<String>,
}
