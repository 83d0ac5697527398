//! The tables of a plan, as the runtime's `plan::problem` describes them.

use std::ops::Range;

use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Running,
    Final,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub steps: usize,
    /// Those of its `require`s, in order.
    pub comparisons: Vec<Comparison>,
    /// By phase.
    pub rows: [Vec<Requirement>; 2],
    pub is_curved: bool,
    /// Whether it has a `control`.
    pub has_guess: bool,
}

#[derive(Clone, Debug)]
pub struct Comparison {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Requirement {
    /// The place of its comparison.
    pub number: usize,
    pub is_equality: bool,
    pub holds_input: bool,
    pub is_linear: bool,
    pub columns: Range<usize>,
}

impl Requirement {
    /// Whether it is an inequality, and linear in a single variable.
    pub fn is_bound(&self) -> bool {
        self.is_linear && !self.is_equality && self.columns.len() == 1
    }

    pub fn is_input_bound(&self) -> bool {
        self.is_bound() && self.holds_input
    }
}

impl Plan {
    /// Those of the phase that has more. The other's results are filled up with zeros.
    pub fn most_rows(&self) -> usize {
        self.rows.iter().map(Vec::len).max().unwrap_or(0)
    }

    pub fn most_slopes(&self) -> usize {
        self.rows.iter().map(|rows| rows.iter().map(|row| row.columns.len()).sum()).max().unwrap_or(0)
    }
}
