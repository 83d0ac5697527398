//! Where a function's values stand in the one block of memory that the interpreter works on.

use std::fmt;
use std::ops::Range;

use lagrange_core::internal::{Array, Function, Interface, Kind};
use lagrange_runtime::{Dense, Real, State};

/// What a function is called with. It reads only those that it takes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Arguments<'a, T = f64> {
    /// The time.
    pub t: T,
    /// The positions.
    pub q: &'a [T],
    /// The velocities.
    pub qd: &'a [T],
    /// The first-order states.
    pub z: &'a [T],
    /// The inputs.
    pub u: &'a [T],
    /// The accelerations, for the inverse dynamics.
    pub qdd: &'a [T],
    /// The vector that a derivative is multiplied with.
    pub probe: &'a [T],
    pub(crate) modes: &'a [T],
    #[doc(hidden)]
    pub reactions: &'a [T],
}

impl<'a> Arguments<'a> {
    /// At time zero, with nothing else.
    pub fn new(q: &'a [f64], qd: &'a [f64]) -> Self {
        Self::at(0.0, q, qd)
    }
}

impl<'a, T> Arguments<'a, T> {
    pub(crate) fn at(t: T, q: &'a [T], qd: &'a [T]) -> Self {
        Self { t, q, qd, z: &[], u: &[], qdd: &[], probe: &[], modes: &[], reactions: &[] }
    }

    /// The values of a kind, and their name here.
    #[doc(hidden)]
    #[inline(always)]
    pub fn of(&self, kind: Kind) -> (&[T], &'static str) {
        match kind {
            Kind::Time => (std::slice::from_ref(&self.t), "t"),
            Kind::Position => (self.q, "q"),
            Kind::Velocity => (self.qd, "qd"),
            Kind::State => (self.z, "z"),
            Kind::Input => (self.u, "u"),
            Kind::Acceleration => (self.qdd, "qdd"),
            Kind::Mode => (self.modes, "modes"),
            Kind::Reaction => (self.reactions, "reactions"),
            _ => (self.probe, "probe"),
        }
    }
}

impl<'a, T: Real> Arguments<'a, T> {
    #[inline(always)]
    pub(crate) fn of_state(state: &'a State<T, impl Dense<T>, impl Dense<T>, impl Dense<T>>, u: &'a [T]) -> Self {
        Self { z: state.z.flat(), u, ..Self::at(state.t, state.q.flat(), state.qd.flat()) }
    }

    /// For a `T` that is a single number.
    #[inline(always)]
    pub(crate) fn as_scalars(&self) -> Option<Arguments<'a, T::Scalar>> {
        Some(Arguments {
            t: self.t.lane(0),
            q: T::as_scalars(self.q)?,
            qd: T::as_scalars(self.qd)?,
            z: T::as_scalars(self.z)?,
            u: T::as_scalars(self.u)?,
            qdd: T::as_scalars(self.qdd)?,
            probe: T::as_scalars(self.probe)?,
            modes: T::as_scalars(self.modes)?,
            reactions: T::as_scalars(self.reactions)?,
        })
    }
}

/// A slice of a call has another length than the model's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WrongLength {
    name: &'static str,
    given: usize,
    wanted: usize,
}

impl WrongLength {
    #[doc(hidden)]
    #[inline(always)]
    pub fn check(name: &'static str, given: usize, wanted: usize) -> Result<(), Self> {
        if given == wanted { Ok(()) } else { Err(Self { name, given, wanted }) }
    }
}

impl fmt::Display for WrongLength {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` has {} value(s), but the model takes {}", self.name, self.given, self.wanted)
    }
}

impl std::error::Error for WrongLength {}

/// The memory of a call: what follows from the params, the arguments, the results, and then the interpreter's scratch.
pub struct Frame {
    /// The params, and then the constants.
    pub fixed: Range<usize>,
    params: usize,
    /// The arguments that the function takes.
    pub variables: Vec<(Kind, Range<usize>)>,
    pub(crate) results: Vec<Range<usize>>,
    pub(crate) size: usize,
}

impl Frame {
    pub(crate) fn new(function: &Function, model: &Interface, constants: usize) -> Self {
        let signature = &function.signature;
        let mut size = 0;
        let mut next = |length: usize| {
            size += length;
            size - length..size
        };
        let params = model.count(Kind::Param);
        let fixed = next(params + if signature.runs_once { 0 } else { constants });
        let kinds = signature.arguments.iter().flat_map(|argument| argument.kinds());
        let variables = kinds.map(|&kind| (kind, next(signature.count(model, kind)))).collect();
        let results = signature.results.iter().map(|result| next(result.shape.size())).collect();
        Self { fixed, params, variables, results, size }
    }

    /// Where an array starts, unless it is an engine's own.
    pub fn start(&self, array: Array) -> Option<usize> {
        match array {
            Array::Variables(Kind::Param) => Some(self.fixed.start),
            Array::Constants => Some(self.fixed.start + self.params),
            Array::Variables(kind) => self.variables.iter().find(|(own, _)| *own == kind).map(|(_, place)| place.start),
            Array::Result(at) => Some(self.results[at].start),
            Array::Buffer(_) | Array::Carry => None,
        }
    }

    /// All results, one after the other.
    #[inline]
    pub fn all_results(&self) -> Range<usize> {
        self.results[0].start..self.size
    }

    #[inline]
    pub(crate) fn load<T: Copy>(&self, arguments: &Arguments<T>, memory: &mut [T]) -> Result<(), WrongLength> {
        for (kind, place) in &self.variables {
            let (values, name) = arguments.of(*kind);
            WrongLength::check(name, values.len(), place.len())?;
            memory[place.clone()].iter_mut().zip(values).for_each(|(place, value)| *place = *value);
        }
        Ok(())
    }
}
