//! Machine code, and the calls between it and Rust.
//!
//! The code is sound to call because [`translate`] checks every place that it reads or writes against the length of its
//! array, and [`Compiled::run`] checks each slice against the same lengths. Its other addresses are those of functions,
//! of its own stack, and of the [`Tables`], which live as long as it does. It keeps no state, so threads may share it.

use std::sync::{Mutex, PoisonError};

use cranelift_jit::JITModule;
use cranelift_module::Module;
use lagrange_core::Error;
use lagrange_core::internal::{Code, Function, Routine, Table};
use lagrange_loaded::internal::{Frame, Kernel, run_routine};
use lagrange_loaded::{Arguments, WrongLength};

use crate::refusal;
use crate::translate::{KINDS, Tables, translate};

/// Takes the fixed values, the start of the arguments of each of the [`KINDS`], and the results.
type Entry = unsafe extern "C" fn(*const f64, &[*const f64; KINDS.len()], *mut f64);

/// Frees the code, which a bare module would leak.
struct Memory(Mutex<Option<JITModule>>);

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(module) = self.0.get_mut().unwrap_or_else(PoisonError::into_inner).take() {
            // The only pointer to the code is the `entry` that is dropped with this.
            unsafe { module.free_memory() };
        }
    }
}

pub struct Compiled {
    entry: Entry,
    fixed: usize,
    /// Of each of the [`KINDS`]. Its mask has all bits if the function takes it, and else none.
    lengths: [usize; KINDS.len()],
    masks: [usize; KINDS.len()],
    results: usize,
    _tables: Tables,
    _memory: Memory,
}

impl Compiled {
    pub fn new(module: JITModule, function: &Function, frame: &Frame) -> Result<Self, Error> {
        let mut memory = Memory(Mutex::new(None));
        let module = memory.0.get_mut().unwrap_or_else(PoisonError::into_inner).insert(module);
        let lengths =
            KINDS.map(|kind| frame.variables.iter().find(|(own, _)| *own == kind).map(|(_, place)| place.len()));
        let tables = Tables::new(function, fill_with_zeros, call_routine, look_up);
        let mut context = module.make_context();
        translate(function, frame, &tables, module.target_config(), &mut context.func);
        let id = module.declare_anonymous_function(&context.func.signature).map_err(refusal)?;
        module.define_function(id, &mut context).map_err(refusal)?;
        module.finalize_definitions().map_err(refusal)?;
        // `translate` gave it this signature, in the platform's own convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
        Ok(Self {
            entry,
            fixed: frame.fixed.len(),
            lengths: lengths.map(Option::unwrap_or_default),
            masks: lengths.map(|length| if length.is_some() { usize::MAX } else { 0 }),
            results: frame.all_results().len(),
            _tables: tables,
            _memory: memory,
        })
    }

    /// Finds the slice that has the wrong length.
    #[cold]
    fn explain(&self, fixed: &[f64], arguments: &Arguments, results: &[f64]) -> Result<(), WrongLength> {
        for ((kind, length), mask) in KINDS.into_iter().zip(self.lengths).zip(self.masks) {
            let (values, name) = arguments.of(kind);
            WrongLength::check(name, values.len() & mask, length)?;
        }
        WrongLength::check("params", fixed.len(), self.fixed)?;
        WrongLength::check("results", results.len(), self.results)
    }
}

impl Kernel for Compiled {
    fn run(&self, fixed: &[f64], arguments: &Arguments, results: &mut [f64]) -> Result<(), WrongLength> {
        // Spelled out, since a run calls nothing as often.
        let of = |at: usize| arguments.of(KINDS[at]).0;
        let slices = [of(0), of(1), of(2), of(3), of(4), of(5), of(6), of(7), of(8)];
        // One branch for each: a vector load would wait for the caller's stores.
        let fits = |at: usize| slices[at].len() & self.masks[at] == self.lengths[at];
        if !(fixed.len() == self.fixed && results.len() == self.results && (0..KINDS.len()).all(fits)) {
            return self.explain(fixed, arguments, results);
        }
        unsafe { (self.entry)(fixed.as_ptr(), &slices.map(<[f64]>::as_ptr), results.as_mut_ptr()) };
        Ok(())
    }
}

/// `buffer` is the results, or a place of that length on the caller's stack.
unsafe extern "C" fn fill_with_zeros(buffer: *mut f64, length: usize) {
    unsafe { buffer.write_bytes(0, length) };
}

/// Likewise, and it has been filled.
unsafe extern "C" fn call_routine(routine: &Routine, buffer: *mut f64, length: usize) {
    run_routine(*routine, unsafe { std::slice::from_raw_parts_mut(buffer, length) });
}

/// `constants` is the end of the fixed values, which has that length.
unsafe extern "C" fn look_up(
    code: &Code,
    table: &Table,
    constants: *const f64,
    length: usize,
    x: f64,
    piece: f64,
) -> f64 {
    let constants = unsafe { std::slice::from_raw_parts(constants, length) };
    code.look_up(table, x, piece, |at| constants[at])
}
