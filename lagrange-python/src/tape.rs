//! A function's program as one list of operations, which Python carries out on SymPy's or CasADi's symbols.

use std::collections::BTreeMap;

use lagrange_core::internal::{Array, Code, Curve, Function, Instruction, Kind, Operand, Place, Table};
use pyo3::prelude::*;

use crate::arrays::axes_of;
use crate::errors::detached;
use crate::mechanism::Mechanism;

/// Its word, the numbers of the operations that it takes, and plain numbers: a literal, a place, or a routine's sizes.
#[derive(IntoPyObject)]
struct Operation(&'static str, Vec<usize>, Vec<f64>);

/// Its name, its axes, and the operation of each entry, by columns.
#[derive(IntoPyObject)]
struct Block(&'static str, Vec<usize>, Vec<usize>);

#[derive(Default, IntoPyObject)]
pub struct Tape {
    operations: Vec<Operation>,
    /// The vectors that it takes, with their lengths.
    arguments: Vec<(&'static str, usize)>,
    results: Vec<Block>,
}

/// The first operation.
const ZERO: usize = 0;

fn word_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Param => "p",
        _ => lagrange_loaded::Arguments::new(&[], &[]).of(kind).1,
    }
}

impl Tape {
    fn push(&mut self, word: &'static str, operands: Vec<usize>, numbers: Vec<f64>) -> usize {
        self.operations.push(Operation(word, operands, numbers));
        self.operations.len() - 1
    }

    /// It takes x and the coefficients, and has its order and the knots as numbers.
    fn curve(&mut self, curve: Curve, table: &Table, x: usize, constants: &[usize]) -> usize {
        let mut operands = vec![x];
        match curve.constants {
            Some(first) => operands.extend(&constants[first..][..table.size()]),
            None => {
                operands.extend(table.coefficients.iter().map(|&number| self.push("literal", Vec::new(), vec![number])))
            }
        }
        self.push("curve", operands, [&[curve.order as f64], &table.knots[..]].concat())
    }

    /// Appends a function that reads these constants, and gives the entries of its results.
    fn append(&mut self, function: &Function, constants: &[usize]) -> Vec<Vec<usize>> {
        let zeros = |length| vec![ZERO; length];
        let mut results = Vec::from_iter(function.signature.results.iter().map(|block| zeros(block.shape.size())));
        let mut buffers = Vec::from_iter(function.calls.iter().map(|routine| zeros(routine.buffer_len())));
        let mut calls = zeros(buffers.len());
        let mut angles = BTreeMap::new();
        let mut values: Vec<usize> = Vec::new();
        for Instruction { code, operands, .. } in &function.instructions {
            let operand = |&operand: &Operand| match operand {
                Operand::Literal(number) => self.push("literal", Vec::new(), vec![number]),
                Operand::Value { at, negated: true } => self.push("neg", vec![values[at]], Vec::new()),
                Operand::Value { at, negated: false } => values[at],
            };
            let taken: Vec<usize> = operands.iter().map(operand).collect();
            let value = match *code {
                Code::Load(Place { array: Array::Variables(kind), index }) => {
                    self.push(word_of(kind), Vec::new(), vec![index as f64])
                }
                Code::Load(Place { array: Array::Buffer(number), index }) => {
                    let place = index - function.calls[number].results().start;
                    self.push("pick", vec![calls[number]], vec![place as f64])
                }
                Code::Load(Place { index, .. }) => constants[index],
                Code::Store(Place { array, index }) => {
                    match array {
                        Array::Buffer(number) => buffers[number][index] = taken[0],
                        Array::Result(number) => results[number][index] = taken[0],
                        _ => unreachable!("only buffers and results are written"),
                    }
                    ZERO
                }
                Code::Call(number) => {
                    let routine = function.calls[number];
                    let sizes = routine.sizes().into_iter().map(|size| size as f64).collect();
                    calls[number] = self.push(routine.name(), buffers[number].clone(), sizes);
                    ZERO
                }
                // Its value is the key to its angles.
                Code::SinCos => {
                    angles.insert(values.len(), taken);
                    values.len()
                }
                Code::Sin(lane) => self.push("sin", vec![angles[&taken[0]][lane]], Vec::new()),
                Code::Cos(lane) => self.push("cos", vec![angles[&taken[0]][lane]], Vec::new()),
                Code::Add => self.push("add", taken, Vec::new()),
                Code::Mul => self.push("mul", taken, Vec::new()),
                Code::Div => self.push("div", taken, Vec::new()),
                Code::MulAdd => self.push("mul_add", taken, Vec::new()),
                Code::Select => self.push("select", taken, Vec::new()),
                // Python chooses the piece by x itself.
                Code::Place(_) => ZERO,
                Code::Curve(curve) => self.curve(curve, &function.tables[curve.table], taken[0], constants),
                Code::Unary(function) => self.push(function.name(), taken, Vec::new()),
                Code::Binary(function) => self.push(function.name(), taken, Vec::new()),
            };
            values.push(value);
        }
        results
    }
}

/// The operations of the function that generated code has under this name, from the params on.
#[pyfunction]
pub fn tape(py: Python, mechanism: &Mechanism, name: &str) -> PyResult<Tape> {
    let role = mechanism.role_named(name)?;
    detached(py, |_| {
        let program = mechanism.model.loaded().function(role)?;
        let signature = &program.functions[0].signature;
        let mut tape = Tape::default();
        tape.push("literal", Vec::new(), vec![0.0]);
        let constants = tape.append(&program.setup, &[]).concat();
        let entries = tape.append(&program.functions[0], &constants);
        let blocks = signature.results.iter().zip(entries);
        tape.results = blocks.map(|(block, entries)| Block(block.name, axes_of(block.shape), entries)).collect();
        let kinds = signature.arguments.iter().flat_map(|argument| argument.kinds());
        tape.arguments = kinds.map(|&kind| (word_of(kind), signature.count(&program.interface, kind))).collect();
        Ok(tape)
    })
}
