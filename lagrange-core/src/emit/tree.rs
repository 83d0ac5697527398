//! An expression as a printer gets it.

use crate::program::{Code, Place};

/// How tightly an expression binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Binding {
    Sum,
    Product,
    Sign,
    Atom,
}

pub enum Tree {
    Name(String),
    Literal(f64),
    Entry(Place),
    Negated(Box<Tree>),
    Apply(Code, Vec<Tree>),
}

impl Tree {
    /// Minus this. The sign goes inside where it cancels one there, so that signs do not pile up.
    pub fn negated(self) -> Self {
        match self {
            Self::Negated(inner) => *inner,
            Self::Apply(code, operands) if operands.iter().any(Self::is_negated) => Self::opposite(code, operands),
            plain => Self::Negated(Box::new(plain)),
        }
    }

    fn is_negated(&self) -> bool {
        matches!(self, Self::Negated(_))
    }

    /// Minus an operation, of whose operands one has a sign. Each of these rounds alike either way.
    fn opposite(code: Code, mut operands: Vec<Self>) -> Self {
        let factor = usize::from(!operands[0].is_negated() && operands[1..].first().is_some_and(Self::is_negated));
        let flipped: &[usize] = match code {
            Code::Add => &[0, 1],
            Code::Mul | Code::Div => &[factor],
            Code::MulAdd => &[factor, 2],
            _ => return Self::Negated(Box::new(Self::Apply(code, operands))),
        };
        for &slot in flipped {
            let operand = operands.remove(slot);
            operands.insert(slot, operand.negated());
        }
        if code == Code::Add && operands[0].is_negated() {
            operands.reverse();
        }
        Self::Apply(code, operands)
    }
}
