//! What runs a function's instructions.

use lagrange_core::Error;
use lagrange_core::internal::Function;

use crate::frame::Frame;
use crate::interpreter::Machine;

/// Makes functions runnable.
pub trait Engine: Send + Sync {
    /// The function, on memory that is laid out by `frame`.
    ///
    /// # Errors
    ///
    /// If this engine cannot serve it.
    fn prepare(&self, function: &Function, frame: &Frame) -> Result<Box<dyn Kernel>, Error>;
}

/// A function that is ready to run.
pub trait Kernel: Send + Sync {
    /// The length of its memory: the frame, and then its own scratch.
    fn memory(&self) -> usize;

    /// Reads the frame's constants and arguments, and writes all of its results. It neither panics nor allocates.
    fn run(&self, memory: &mut [f64]);

    /// The same function for other scalars: vector registers, and `f32`.
    fn portable(&self) -> &Machine;
}

/// The engine that serves on every processor, and is ready at once.
pub struct Interpreter;

impl Engine for Interpreter {
    fn prepare(&self, function: &Function, frame: &Frame) -> Result<Box<dyn Kernel>, Error> {
        Ok(Box::new(Machine::new(function, frame)))
    }
}

impl Kernel for Machine {
    fn memory(&self) -> usize {
        self.memory
    }

    fn run(&self, memory: &mut [f64]) {
        self.run_single(memory);
    }

    fn portable(&self) -> &Machine {
        self
    }
}
