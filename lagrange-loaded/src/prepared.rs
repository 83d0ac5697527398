//! A function that has been derived, and the choice of what runs it.

use std::any::Any;
use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use lagrange_core::internal::{Function, Interface, Program, Signature};
use lagrange_runtime::Real;

use crate::engine::{Engine, Kernel};
use crate::frame::{Arguments, Frame, WrongLength};
use crate::interpreter::Machine;

/// Compiled code writes up to this many results to the stack.
const FEW_RESULTS: usize = 12;

thread_local! {
    /// The memory of this thread's last call, as a `Vec` of its scalar.
    static MEMORY: Cell<Option<Box<dyn Any>>> = const { Cell::new(None) };
}

pub struct Prepared {
    pub signature: Signature,
    pub frame: Frame,
    pub machine: Machine,
    /// Whether all its results are zero.
    pub is_zero: bool,
    /// What computes its constants from the params, unless it runs once and has none.
    setup: Option<(Frame, Machine)>,
    /// `None` without an engine.
    candidate: Option<Candidate>,
    /// `None` inside if the engine has refused.
    kernel: OnceLock<Option<Box<dyn Kernel>>>,
}

/// A function that is compiled once it has been called often enough to pay for that.
struct Candidate {
    engine: Arc<dyn Engine>,
    function: Function,
    calls: AtomicU32,
}

impl Prepared {
    /// Of a program with one function.
    pub fn new(mut program: Program, model: &Interface, engine: Option<Arc<dyn Engine>>) -> Self {
        let constants = program.constants();
        let function = program.functions.swap_remove(0);
        let frame = Frame::new(&function, model, constants);
        let setup = (!function.signature.runs_once).then(|| {
            let frame = Frame::new(&program.setup, model, 0);
            let machine = Machine::new(&program.setup, &frame);
            (frame, machine)
        });
        Self {
            signature: function.signature.clone(),
            machine: Machine::new(&function, &frame),
            is_zero: function.instructions.is_empty(),
            frame,
            setup,
            candidate: engine.map(|engine| Candidate { engine, function, calls: AtomicU32::new(0) }),
            kernel: OnceLock::new(),
        }
    }

    /// The first part of its frame, for these params.
    pub fn fixed<T: Real>(&self, params: &[T]) -> Vec<T> {
        let Some((frame, machine)) = &self.setup else { return params.to_vec() };
        let mut memory = params.to_vec();
        memory.resize(machine.memory, T::lit(0.0));
        machine.run_lanes(&mut memory);
        [params, &memory[frame.all_results()]].concat()
    }

    pub fn is_compiled(&self) -> bool {
        self.kernel.get().is_some_and(Option::is_some)
    }

    /// The machine code, if there is any by now. It counts as a call.
    #[inline]
    fn kernel(&self) -> Option<&dyn Kernel> {
        match self.kernel.get() {
            Some(kernel) => kernel.as_deref(),
            None => self.count_call(),
        }
    }

    #[inline(never)]
    fn count_call(&self) -> Option<&dyn Kernel> {
        let Candidate { engine, function, calls } = self.candidate.as_ref()?;
        if calls.fetch_add(1, Ordering::Relaxed) < engine.patience() {
            return None;
        }
        self.kernel.get_or_init(|| engine.compile(function, &self.frame).ok()).as_deref()
    }

    /// Writes all results, one after the other.
    #[inline(always)]
    pub fn write<T: Real<Scalar = f64>>(
        &self,
        fixed: &[T],
        arguments: &Arguments<T>,
        results: &mut [T],
    ) -> Result<(), WrongLength> {
        if T::LANES == 1
            && let Some(kernel) = self.kernel()
            && let Some(((fixed, arguments), results)) =
                T::as_scalars(fixed).zip(arguments.as_scalars()).zip(T::as_scalars_mut(results))
        {
            return kernel.run(fixed, &arguments, results);
        }
        self.interpret(fixed, arguments, results)
    }

    /// Lets `read` take what it wants of all results. They are NaN if an argument has the wrong length.
    #[inline]
    pub fn read<T: Real<Scalar = f64>, R>(
        &self,
        fixed: &[T],
        arguments: &Arguments<T>,
        read: impl FnOnce(&[T]) -> R,
    ) -> R {
        let count = self.frame.all_results().len();
        let mut few = [T::lit(0.0); FEW_RESULTS];
        let mut many = Vec::new();
        let results = few.get_mut(..count).unwrap_or_else(|| {
            many.resize(count, T::lit(0.0));
            &mut many
        });
        if self.write(fixed, arguments, results).is_err() {
            results.fill(T::lit(f64::NAN));
        }
        read(results)
    }

    #[inline(never)]
    fn interpret<T: Real>(&self, fixed: &[T], arguments: &Arguments<T>, results: &mut [T]) -> Result<(), WrongLength> {
        WrongLength::check("results", results.len(), self.frame.all_results().len())?;
        let mut memory = MEMORY.take().and_then(|memory| memory.downcast::<Vec<T>>().ok()).unwrap_or_default();
        if memory.len() < self.machine.memory {
            memory.resize(self.machine.memory, T::lit(0.0));
        }
        memory[self.frame.fixed.clone()].copy_from_slice(fixed);
        self.frame.load(arguments, &mut memory)?;
        match (&mut *memory as &mut dyn Any).downcast_mut::<Vec<f64>>() {
            Some(numbers) => self.machine.run_single(numbers),
            None => self.machine.run_lanes(&mut memory),
        }
        results.copy_from_slice(&memory[self.frame.all_results()]);
        MEMORY.set(Some(memory));
        Ok(())
    }
}
