//! Compiles the functions of a loaded model to machine code, with Cranelift. It serves lagrange's own program and its
//! Python package, and changes without notice.
//!
//! The code rounds exactly as the interpreter does: it fuses a multiply-add only where that does, and calls the same
//! sines and solvers. So a function can change engines in the middle of a run.
//!
//! Cranelift takes minutes to build, so nothing that a macro's user builds may depend on this crate.

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod helpers;
#[allow(unsafe_code, reason = "the one place that calls compiled code; its docs give the argument")]
mod kernel;
mod translate;

use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::default_libcall_names;
use lagrange_core::Error;
use lagrange_core::internal::Function;
use lagrange_loaded::internal::{Engine, Frame, Kernel};

/// Each instruction and each entry of a buffer may take a place on the stack, which is 512 KiB for the smallest
/// threads. The code of a larger function would also outgrow the caches.
const LARGEST: usize = 40_000;

/// The order of the instructions is already the one that keeps the fewest values alive, and an optimiser would change it.
const SETTINGS: [(&str, &str); 4] = [
    ("opt_level", "none"),
    ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
    ("enable_probestack", "true"),
    ("probestack_strategy", "inline"),
];

/// The engine. Where Cranelift does not know the processor, or memory cannot be made executable, the interpreter stays.
#[derive(Clone, Copy, Debug)]
pub struct Compiler {
    patience: u32,
}

impl Compiler {
    /// Compiles a function at its first call.
    pub const AT_ONCE: Self = Self { patience: 0 };
    /// Waits until the interpreter has spent about as long on a function as compiling takes. Both grow with its size.
    pub const WHEN_IT_PAYS: Self = Self { patience: 2000 };
}

fn refusal(reason: impl std::fmt::Debug) -> Error {
    Error::plain(format!("the function cannot be compiled: {reason:?}"))
}

impl Engine for Compiler {
    fn patience(&self) -> u32 {
        self.patience
    }

    fn compile(&self, function: &Function, frame: &Frame) -> Result<Box<dyn Kernel>, Error> {
        let buffers: usize = function.calls.iter().map(|routine| routine.buffer_len()).sum();
        if function.instructions.len() + buffers > LARGEST {
            return Err(refusal("it is too large"));
        }
        let mut flags = settings::builder();
        SETTINGS.iter().try_for_each(|(name, value)| flags.set(name, value)).map_err(refusal)?;
        let processor = cranelift_native::builder().map_err(refusal)?;
        let processor = processor.finish(settings::Flags::new(flags)).map_err(refusal)?;
        let module = JITModule::new(JITBuilder::with_isa(processor, default_libcall_names()));
        Ok(Box::new(kernel::Compiled::new(module, function, frame)?))
    }
}
