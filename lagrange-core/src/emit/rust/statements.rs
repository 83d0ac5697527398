//! The statements of a kernel, one to a line.
//!
//! They are nearly all of a model's source. As tokens and syntax trees they would take ten times the time and the memory
//! that they take as text.

use std::fmt::{self, Write};

use super::spelling::Number;
use super::tables;
use crate::emit::listing::{Part, Statement, array_name};
use crate::emit::tree::{Binding, Tree};
use crate::operations::{Kind, Routine};
use crate::program::{Array, Code, Function, Place, Program, Shape};

/// Statements of a part after which the compiler must forget what it has read of the carry.
const BETWEEN_RELOADS: usize = 80;
/// The instructions from which a function of bodies is a long recursion.
const SHORTEST_IRREGULAR: usize = 200;
/// The sines of more angles take two lines.
const ANGLES_IN_A_LINE: usize = 2;

pub struct Statements<'a> {
    function: &'a Function,
    /// A compiler packs the arithmetic behind neighbouring stores into vectors. That pays for the like
    /// terms of a sum of energies, but in a long recursion over bodies the shuffles cost more than it saves.
    is_irregular: bool,
    text: String,
}

impl<'a> Statements<'a> {
    pub fn of(program: &Program, function: &'a Function, part: &Part) -> String {
        let is_irregular = program.interface.has_bodies && function.instructions.len() > SHORTEST_IRREGULAR;
        let mut statements = Self { function, is_irregular, text: String::new() };
        statements.part(part).expect("a string takes any text");
        statements.text
    }

    /// A compiler would load an entry of the carry once and spill it, where reading it again costs nothing.
    fn part(&mut self, part: &Part) -> fmt::Result {
        for run in part.statements.chunks(BETWEEN_RELOADS) {
            for statement in run {
                self.statement(statement)?;
                self.text.push_str(";\n");
            }
            if part.read.contains(&Array::Carry) {
                self.text.push_str("::core::hint::black_box(&mut *carry);\n");
            }
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> fmt::Result {
        match statement {
            Statement::Let(name, tree) => {
                self.text.extend(["let ", name, " = "]);
                self.expression(tree, Binding::Sum)
            }
            Statement::Set(place, tree) => {
                self.place(*place)?;
                self.text.push_str(" = ");
                if self.is_irregular && !matches!(tree, Tree::Literal(_) | Tree::Entry(_)) {
                    self.call("T::apart(", std::slice::from_ref(tree))
                } else {
                    self.expression(tree, Binding::Sum)
                }
            }
            Statement::Copy { to, from, count } => {
                let start = self.column(*to)?;
                write!(self.text, "[{start}..{}].copy_from_slice(&", start + count)?;
                let start = self.column(*from)?;
                write!(self.text, "[{start}..{}])", start + count)
            }
            Statement::SinCos { angles, sines, cosines } => {
                let [sines, cosines] = [sines, cosines]
                    .map(|names| Vec::from_iter(names.iter().map(|name| name.as_deref().unwrap_or("_"))).join(", "));
                let gap = if angles.len() > ANGLES_IN_A_LINE { "\n    " } else { " " };
                write!(self.text, "let ([{sines}], [{cosines}]) ={gap}T::sin_cos_all([")?;
                self.list(angles)?;
                self.text.write_str("])")
            }
            Statement::Call(number) => {
                let routine = self.function.calls[*number];
                let buffer = array_name(Array::Buffer(*number), self.function);
                let name = routine.name();
                let sizes: String = routine.sizes().iter().map(|size| format!("{size}, ")).collect();
                match routine {
                    Routine::Matmul { .. } => write!(self.text, "internal::{name}({sizes}{buffer})"),
                    _ => write!(self.text, "T::each_lane({buffer}, |buffer| internal::{name}({sizes}buffer))"),
                }
            }
        }
    }

    fn shape(&self, array: Array) -> Option<Shape> {
        if let Array::Result(at) = array { Some(self.function.signature.results[at].shape) } else { None }
    }

    /// Writes the column that a place is in, and gives its row.
    fn column(&mut self, Place { array, index }: Place) -> Result<usize, fmt::Error> {
        self.text.push_str(&array_name(array, self.function));
        let Some(Shape::Matrix(rows, _)) = self.shape(array) else { return Ok(index) };
        write!(self.text, "[{}]", index / rows)?;
        Ok(index % rows)
    }

    fn place(&mut self, place: Place) -> fmt::Result {
        let is_scalar = self.shape(place.array) == Some(Shape::Scalar);
        self.text.extend(is_scalar.then_some('*'));
        let row = self.column(place)?;
        if is_scalar || place.array == Array::Variables(Kind::Time) { Ok(()) } else { write!(self.text, "[{row}]") }
    }

    /// `tree`, in brackets if it binds less tightly than `least`.
    fn expression(&mut self, tree: &Tree, least: Binding) -> fmt::Result {
        let binding = match tree {
            Tree::Apply(Code::Add, _) => Binding::Sum,
            Tree::Apply(Code::Mul | Code::Div, _) => Binding::Product,
            Tree::Negated(_) => Binding::Sign,
            _ => Binding::Atom,
        };
        if binding < least {
            return self.call("(", std::slice::from_ref(tree));
        }
        match tree {
            Tree::Name(name) => self.text.write_str(name),
            Tree::Literal(number) => write!(self.text, "{}", Number(*number)),
            Tree::Entry(place) => self.place(*place),
            Tree::Negated(inner) => {
                self.text.push('-');
                self.expression(inner, Binding::Atom)
            }
            Tree::Apply(code, operands) => self.operation(*code, operands, binding),
        }
    }

    fn operation(&mut self, code: Code, operands: &[Tree], binding: Binding) -> fmt::Result {
        let (left, mark, right, least) = match (code, operands) {
            (Code::Add, [left, Tree::Negated(right)]) => (left, " - ", &**right, Binding::Product),
            (Code::Add, [left, right]) => (left, " + ", right, Binding::Product),
            (Code::Mul, [left, right]) => (left, " * ", right, Binding::Sign),
            (Code::Div, [left, right]) => (left, " / ", right, Binding::Sign),
            (Code::MulAdd, _) => return self.call("fma(", operands),
            (Code::Place(_) | Code::Curve(_), _) => return self.call(&tables::look_up(code, self.function), operands),
            (Code::Unary(function), _) => return self.call(&format!("T::{}(", function.name()), operands),
            (Code::Binary(function), _) => return self.call(&format!("T::{}(", function.name()), operands),
            _ => return self.call("T::select(", operands),
        };
        self.expression(left, binding)?;
        self.text.push_str(mark);
        self.expression(right, least)
    }

    /// `opening` has the bracket, and the arguments before the `operands`.
    fn call(&mut self, opening: &str, operands: &[Tree]) -> fmt::Result {
        self.text.push_str(opening);
        self.list(operands)?;
        self.text.write_char(')')
    }

    fn list(&mut self, trees: &[Tree]) -> fmt::Result {
        for (at, tree) in trees.iter().enumerate() {
            if at > 0 {
                self.text.push_str(", ");
            }
            self.expression(tree, Binding::Sum)?;
        }
        Ok(())
    }
}
