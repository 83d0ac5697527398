//! One function as straight-line instructions.

use super::catalogue::Role;
use super::signature::Signature;
use crate::operations::{Binary, Kind, Routine, Unary};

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
    pub instructions: Vec<Instruction>,
    /// What it computes, as lines in the model's own syntax. Only source that people read has them.
    pub equations: Vec<String>,
}
