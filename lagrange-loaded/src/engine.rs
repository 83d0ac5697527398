//! What takes a function over from the interpreter.

use lagrange_core::Error;
use lagrange_core::internal::Function;

use crate::frame::{Arguments, Frame, WrongLength};

/// Makes machine code. Its results must be the interpreter's to the last bit, so that nobody sees it take over.
pub trait Engine: Send + Sync {
    /// The calls of a function that are left to the interpreter.
    fn patience(&self) -> u32;

    /// The function, with the sizes that `frame` gives its arrays.
    ///
    /// # Errors
    ///
    /// If this engine cannot serve it. The interpreter then goes on.
    fn compile(&self, function: &Function, frame: &Frame) -> Result<Box<dyn Kernel>, Error>;
}

/// A function in machine code.
pub trait Kernel: Send + Sync {
    /// Writes all results, one after the other. `fixed` is the params and the constants. It neither panics nor allocates.
    ///
    /// # Errors
    ///
    /// If a slice has another length than in the frame.
    fn run(&self, fixed: &[f64], arguments: &Arguments, results: &mut [f64]) -> Result<(), WrongLength>;
}
