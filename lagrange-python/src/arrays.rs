//! Arguments from whatever Python has, and results as NumPy's arrays.
//!
//! The arguments of a single call are read here if they are plain arrays or lists of floats. All else, and every
//! message about a shape, is left to `_arrays.py`.

use lagrange_core::internal::Shape;
use lagrange_loaded::Error;
use numpy::ndarray::{ArrayView2, ShapeBuilder};
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyList};

use crate::errors::{detached, guarded, plain, raised};
use crate::threads::in_parallel;

const HELPERS: &str = "lagrange_rs._arrays";
/// A batch looks for Ctrl-C after this many operations, and has at least this many calls between two looks.
const OPERATIONS_PER_PIECE: usize = 1 << 27;
const SHORTEST_PIECE: usize = 64;

pub type Object<'py> = Bound<'py, PyAny>;
pub type Optional<'a, 'py> = Option<&'a Object<'py>>;

/// What is given for an argument. One that is left out is zero.
#[derive(Clone, Copy)]
pub struct Given<'a, 'py> {
    name: &'static str,
    value: Optional<'a, 'py>,
    /// Of its last axis. A number has no such axis.
    length: Option<usize>,
}

impl<'a, 'py> Given<'a, 'py> {
    pub fn vector(name: &'static str, value: Optional<'a, 'py>, length: usize) -> Self {
        Self { name, value, length: Some(length) }
    }

    pub fn number(name: &'static str, value: Optional<'a, 'py>) -> Self {
        Self { name, value, length: None }
    }

    fn entries(&self) -> usize {
        self.length.unwrap_or(1)
    }

    /// Writes its entries, if it is that of a single call and needs no conversion.
    #[inline]
    fn read_plain(&self, entries: &mut [f64]) -> Option<()> {
        let Some(value) = self.value else { return Some(()) };
        if self.length.is_none() {
            entries[0] = value.cast::<PyFloat>().ok()?.value();
        } else if let Ok(array) = value.cast_exact::<PyArray1<f64>>() {
            (array.shape() == [entries.len()] && array.is_aligned()).then_some(())?;
            for (at, entry) in entries.iter_mut().enumerate() {
                *entry = array.get_owned(at)?;
            }
        } else {
            let list = value.cast_exact::<PyList>().ok().filter(|list| list.len() == entries.len())?;
            for (entry, item) in entries.iter_mut().zip(list) {
                *entry = item.cast::<PyFloat>().ok()?.value();
            }
        }
        Some(())
    }
}

/// The entries of each argument: those of all calls one after the other, or those that all calls share.
pub struct Values<'a, const N: usize> {
    pub slices: [&'a [f64]; N],
    lengths: [usize; N],
    /// The number of calls.
    pub count: usize,
}

impl<'a, const N: usize> Values<'a, N> {
    pub fn of_call(&self, at: usize) -> [&'a [f64]; N] {
        std::array::from_fn(|argument| {
            let (slice, length) = (self.slices[argument], self.lengths[argument]);
            if slice.len() == length { slice } else { &slice[at * length..][..length] }
        })
    }
}

/// What the calls give.
pub struct Results<'a> {
    pub shapes: &'a [Shape],
    /// A measure of the time that one call takes.
    pub operations: usize,
}

/// Broadcasts the arguments, and gives the one result, or a list of several.
///
/// `fill` writes the results of the calls from the one with a number, as far as it is given room: those of each call one
/// after the other, with matrices by columns.
#[inline]
pub fn map<'py, const N: usize>(
    py: Python<'py>,
    given: [Given<'_, 'py>; N],
    results: Results,
    fill: impl Fn(&Values<N>, usize, &mut [f64]) -> Result<(), Error> + Sync,
) -> PyResult<Object<'py>> {
    let lengths = given.map(|given| given.entries());
    let width: usize = results.shapes.iter().map(|shape| shape.size()).sum();
    let mut memory = vec![0.0; width + lengths.iter().sum::<usize>()];
    let (written, mut rest) = memory.split_at_mut(width);
    let mut slices: [&[f64]; N] = [&[]; N];
    for (slice, argument) in slices.iter_mut().zip(&given) {
        let entries;
        (entries, rest) = rest.split_at_mut(argument.entries());
        if argument.read_plain(entries).is_none() {
            return map_broadcast(py, given, results, &fill);
        }
        *slice = entries;
    }
    guarded(|| fill(&Values { slices, lengths, count: 1 }, 0, written))?;
    of_single_call(py, results.shapes, written)
}

type Fill<'a, const N: usize> = &'a (dyn Fn(&Values<N>, usize, &mut [f64]) -> Result<(), Error> + Sync);

#[inline(never)]
fn map_broadcast<'py, const N: usize>(
    py: Python<'py>,
    given: [Given<'_, 'py>; N],
    Results { shapes, operations }: Results,
    fill: Fill<N>,
) -> PyResult<Object<'py>> {
    let helpers = py.import(HELPERS)?;
    let width: usize = shapes.iter().map(|shape| shape.size()).sum();
    let arguments = Vec::from_iter(given.map(|Given { name, value, length }| (name, value, length)));
    let (axes, arrays, room): (Vec<usize>, Vec<PyReadonlyArray1<f64>>, Bound<PyArray1<f64>>) =
        helpers.call_method1("broadcast", (arguments, width))?.extract()?;
    let slices = arrays.iter().map(|array| array.as_slice()).collect::<Result<Vec<_>, _>>()?;
    let values = Values {
        slices: std::array::from_fn(|at| slices[at]),
        lengths: given.map(|given| given.entries()),
        count: axes.iter().product(),
    };
    let mut borrowed = room.try_readwrite()?;
    let written = borrowed.as_slice_mut()?;
    if axes.is_empty() {
        guarded(|| fill(&values, 0, written))?;
        return of_single_call(py, shapes, written);
    }
    let calls = (OPERATIONS_PER_PIECE / operations.max(1)).max(1).next_multiple_of(SHORTEST_PIECE);
    for (number, piece) in written.chunks_mut(calls * width.max(1)).enumerate() {
        detached(py, |_| in_parallel(|| fill(&values, number * calls, piece)))?;
        py.check_signals()?;
    }
    helpers.call_method1("split", (&room, axes, Vec::from_iter(shapes.iter().copied().map(axes_of))))
}

pub fn axes_of(shape: Shape) -> Vec<usize> {
    match shape {
        Shape::Scalar => Vec::new(),
        Shape::Vector(length) => vec![length],
        Shape::Matrix(rows, columns) => vec![rows, columns],
    }
}

#[inline]
fn of_single_call<'py>(py: Python<'py>, shapes: &[Shape], mut entries: &[f64]) -> PyResult<Object<'py>> {
    let mut next = |&shape: &Shape| {
        let own;
        (own, entries) = entries.split_at(shape.size());
        Ok(match shape {
            Shape::Scalar => PyFloat::new(py, own[0]).into_any(),
            Shape::Vector(_) => PyArray1::from_slice(py, own).into_any(),
            Shape::Matrix(rows, columns) => matrix(py, (rows, columns), own)?.into_any(),
        })
    };
    match shapes {
        [only] => next(only),
        _ => Ok(PyList::new(py, shapes.iter().map(next).collect::<PyResult<Vec<_>>>()?)?.into_any()),
    }
}

/// From entries by columns.
pub fn matrix<'py>(py: Python<'py>, shape: (usize, usize), entries: &[f64]) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let view = ArrayView2::from_shape(shape.f(), entries).map_err(plain).map_err(raised)?;
    Ok(PyArray2::from_array(py, &view))
}
