//! How many operations a function takes.

use std::fmt;

use super::function::{Code, Function, Operand};
use crate::operations::{Routine, Unary};

/// A fused multiply-add counts as two, a reciprocal as a division, and a sign as none. An angle's
/// sine and cosine always come together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub mul: usize,
    pub add: usize,
    pub div: usize,
    pub trig: usize,
    pub other: usize,
}

impl Counts {
    /// Multiplications, additions and divisions.
    pub fn arithmetic(self) -> usize {
        self.mul + self.add + self.div
    }

    fn multiply_adds(&mut self, count: usize) {
        self.mul += count;
        self.add += count;
    }

    /// The arithmetic of the runtime's loops, for constraints of full rank. The search for pivots is left out.
    fn routine(&mut self, routine: Routine) {
        match routine {
            Routine::Matmul { n, columns } => self.multiply_adds(n * n * columns.next_multiple_of(4)),
            Routine::SolvePivoted { n, columns } => {
                self.multiply_adds((0..n).map(|below| below * (below + 2 * columns)).sum());
                self.mul += n * n.saturating_sub(1) / 2 + n * columns;
                self.div += n;
            }
            Routine::SolveConstrained { n, m, columns } => {
                let rank = m.min(n);
                for (right, below) in (1..=rank).map(|done| (n - done, m - done)) {
                    self.multiply_adds(right * (below + 2 * right + 1) + columns * (2 * below + 4 * right + 1));
                    self.mul += right + 2 * columns;
                }
                self.mul += 1;
                self.div += rank;
                self.routine(Routine::SolvePivoted { n: n - rank, columns });
            }
        }
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} mul, {} add, {} div, {} trig, {} other", self.mul, self.add, self.div, self.trig, self.other)
    }
}

impl Function {
    /// The most scalars that are held at once, buffers and results included: an estimate of the stack.
    pub fn most_alive(&self) -> usize {
        let mut is_alive = vec![false; self.instructions.len()];
        let mut alive = 0;
        let mut most = 0;
        for (at, instruction) in self.instructions.iter().enumerate().rev() {
            alive -= usize::from(is_alive[at]);
            for operand in &instruction.operands {
                if let Operand::Value { at, .. } = *operand
                    && !matches!(self.instructions[at].code, Code::Load(_))
                {
                    alive += usize::from(!std::mem::replace(&mut is_alive[at], true));
                }
            }
            most = most.max(alive);
        }
        most + self
            .calls
            .iter()
            .map(|call| call.buffer_len())
            .chain(self.signature.results.iter().map(|result| result.shape.size()))
            .sum::<usize>()
    }

    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for instruction in &self.instructions {
            match instruction.code {
                Code::Load(_) | Code::Store(_) | Code::Sin(_) | Code::Cos(_) => {}
                Code::Add => counts.add += 1,
                Code::Mul => counts.mul += 1,
                Code::Div => counts.div += 1,
                Code::MulAdd => counts.multiply_adds(1),
                Code::SinCos => counts.trig += 2 * instruction.operands.len(),
                Code::Unary(Unary::Tan) => counts.trig += 1,
                Code::Unary(_) | Code::Binary(_) | Code::Select | Code::Place(_) => counts.other += 1,
                Code::Curve(curve) => counts.multiply_adds(self.tables[curve.table].width - curve.order),
                Code::Call(number) => counts.routine(self.calls[number]),
            }
        }
        counts
    }
}
