//! Runs a function's instructions, with the runtime's own arithmetic and loops.
//!
//! A loop that asks each instruction what it is spends its time on that question. Here every value
//! stands in a register beside its opposite, so that sums, differences and products are all one
//! operation, a b + c, on three registers. The instructions are sorted by their depth, which puts those
//! of one kind into long runs in which none waits for the one before. Registers are used again, so that
//! those of a robot fit the first-level cache even as vectors.
//!
//! To store a vector takes twice as long as to load one. So in a batch the place of the opposite holds a second
//! group of states, and a sign is a product.

mod assembly;
mod run;

use std::sync::Arc;

use lagrange_core::internal::{Code, Routine, Table};

pub use self::run::call;

/// The angles whose sines one vector instruction takes.
const ANGLES: usize = 4;

/// Twice a value's number, and one more for its opposite.
type Register = u32;
/// The registers of a value.
const PAIR: Register = 2;
/// The groups of states that a batch takes through each instruction.
pub const GROUPS: usize = PAIR as usize;

/// Each value that a stage makes goes to the next of the machine's targets.
enum Stage {
    /// The second factor is never an opposite.
    MultiplyAdds(Vec<[Register; 3]>),
    Quotients(Vec<[Register; 2]>),
    /// Each angle makes its sine, then its cosine.
    Angles(Vec<Register>),
    Function(Code, [Register; 3]),
    /// Fills places of the buffer, runs the routine, and makes a value of each place that is picked.
    Call {
        routine: Routine,
        length: usize,
        stores: Vec<Store>,
        picks: Vec<usize>,
    },
}

#[derive(Clone, Copy)]
struct Store {
    place: usize,
    from: Register,
}

pub struct Machine {
    literals: Vec<f64>,
    /// Places in the frame, which make the values after the literals.
    loads: Vec<usize>,
    stages: Vec<Stage>,
    /// The pair of registers of each value after the literals, in the order in which they are made.
    targets: Vec<Register>,
    /// One for each of the frame's results.
    results: Vec<Register>,
    tables: Vec<Arc<Table>>,
    /// Where the constants start in the frame.
    constants: usize,
    frame: usize,
    registers: usize,
    /// The frame, the registers, and the longest buffer.
    pub(crate) memory: usize,
}

impl Machine {
    /// A measure of the time that a run takes.
    pub(crate) fn operations(&self) -> usize {
        self.targets.len() + self.memory
    }

    /// The length of the memory for [`GROUPS`] groups of states, which has a frame and a buffer for each.
    pub(crate) fn memory_of_groups(&self) -> usize {
        GROUPS * self.memory - (GROUPS - 1) * self.registers
    }
}
