//! Storage whose size a generated model knows at build time, and an interpreted one at run time.

use core::fmt::Debug;
use core::ops::Range;

use nalgebra::{ArrayStorage, SMatrix, SVector};

use crate::Real;

/// A vector or a matrix: nalgebra's `SMatrix`, or its `DVector` and `DMatrix`. Do not implement it.
pub trait Dense<T>: Clone + Debug + PartialEq + Send + Sync + 'static {
    /// Whether the type can hold no entry. Code that such a model does not need is then not compiled.
    #[doc(hidden)]
    const IS_EMPTY: bool = false;

    /// One value of another type for each row.
    #[doc(hidden)]
    type Each<U: Copy>: AsRef<[U]> + AsMut<[U]> + Clone;

    #[doc(hidden)]
    fn each<U: Copy>(rows: usize, value: U) -> Self::Each<U>;

    /// Zeros. A type of fixed size ignores the arguments.
    fn zeroed(rows: usize, columns: usize) -> Self;

    /// The numbers of rows and of columns.
    fn dimensions(&self) -> (usize, usize);

    /// The entries, by columns.
    fn flat(&self) -> &[T];

    /// The entries, by columns.
    fn flat_mut(&mut self) -> &mut [T];
}

impl<T: Real, const R: usize, const C: usize> Dense<T> for SMatrix<T, R, C> {
    const IS_EMPTY: bool = R * C == 0;
    type Each<U: Copy> = [U; R];

    #[inline]
    fn each<U: Copy>(_: usize, value: U) -> [U; R] {
        [value; R]
    }

    #[inline(always)]
    fn zeroed(_: usize, _: usize) -> Self {
        zeros()
    }

    #[inline(always)]
    fn dimensions(&self) -> (usize, usize) {
        (R, C)
    }

    #[inline(always)]
    fn flat(&self) -> &[T] {
        self.data.0.as_flattened()
    }

    #[inline(always)]
    fn flat_mut(&mut self) -> &mut [T] {
        self.data.0.as_flattened_mut()
    }
}

#[cfg(feature = "alloc")]
impl<T: Real, C: nalgebra::Dim> Dense<T>
    for nalgebra::Matrix<T, nalgebra::Dyn, C, nalgebra::VecStorage<T, nalgebra::Dyn, C>>
where
    nalgebra::VecStorage<T, nalgebra::Dyn, C>: nalgebra::RawStorageMut<T, nalgebra::Dyn, C>,
{
    type Each<U: Copy> = alloc::vec::Vec<U>;

    fn each<U: Copy>(rows: usize, value: U) -> Self::Each<U> {
        alloc::vec![value; rows]
    }

    fn zeroed(rows: usize, columns: usize) -> Self {
        Self::from_data(nalgebra::VecStorage::new(
            nalgebra::Dyn(rows),
            C::from_usize(columns),
            alloc::vec![T::lit(0.0); rows * columns],
        ))
    }

    fn dimensions(&self) -> (usize, usize) {
        self.shape()
    }

    fn flat(&self) -> &[T] {
        self.data.as_vec()
    }

    fn flat_mut(&mut self) -> &mut [T] {
        nalgebra::VecStorage::as_mut_slice(&mut self.data)
    }
}

/// An array or a vector.
pub trait IntoVector<T> {
    /// The vector of the same length.
    type Vector;

    /// The same entries as a vector.
    fn into_vector(self) -> Self::Vector;
}

impl<T, const N: usize> IntoVector<T> for [T; N] {
    type Vector = SVector<T, N>;

    #[inline(always)]
    fn into_vector(self) -> Self::Vector {
        vector(self)
    }
}

impl<T, R, S> IntoVector<T> for nalgebra::Vector<T, R, S> {
    type Vector = Self;

    #[inline(always)]
    fn into_vector(self) -> Self {
        self
    }
}

/// A matrix of zeros.
#[inline(always)]
pub fn zeros<T: Real, const R: usize, const C: usize>() -> SMatrix<T, R, C> {
    SMatrix::from_array_storage(ArrayStorage([[T::lit(0.0); R]; C]))
}

/// An array as a vector.
#[inline(always)]
pub fn vector<T, const N: usize>(entries: [T; N]) -> SVector<T, N> {
    SVector::from_array_storage(ArrayStorage([entries]))
}

/// A vector as an array.
#[inline(always)]
pub fn entries<T, const N: usize>(vector: &SVector<T, N>) -> &[T; N] {
    &vector.data.0[0]
}

/// A vector as an array.
#[inline(always)]
pub fn entries_mut<T, const N: usize>(vector: &mut SVector<T, N>) -> &mut [T; N] {
    &mut vector.data.0[0]
}

/// A vector of these slices, one after the other.
#[inline(always)]
pub fn joined<T: Real, X: Dense<T>, const N: usize>(parts: [&[T]; N]) -> X {
    let mut whole = X::zeroed(parts.iter().map(|part| part.len()).sum(), 1);
    let mut start = 0;
    for part in parts {
        copy(whole.flat_mut(), start, part);
        start += part.len();
    }
    whole
}

/// A vector of `length` entries of `whole`, from `start`.
#[inline(always)]
pub fn piece<T: Real, X: Dense<T>>(whole: &[T], start: usize, length: usize) -> X {
    let mut piece = X::zeroed(length, 1);
    copy(piece.flat_mut(), 0, whole.get(start..).unwrap_or_default());
    piece
}

/// Copies as much as fits, from `start` on. Like all here, it cannot panic.
#[inline(always)]
pub fn copy<T: Copy>(to: &mut [T], start: usize, from: &[T]) {
    for (to, from) in to.get_mut(start..).unwrap_or_default().iter_mut().zip(from) {
        *to = *from;
    }
}

/// y += a x
#[inline(always)]
pub fn axpy<T: Real>(y: &mut [T], a: T, x: &[T]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y = a.mul_add(*x, *y);
    }
}

#[inline(always)]
pub fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    a.iter().zip(b).fold(T::lit(0.0), |sum, (&a, &b)| a.mul_add(b, sum))
}

/// Σ |aᵢ bᵢ|: the size of the terms of a dot product, which its rounding goes with.
#[inline]
pub fn dot_of_sizes<T: Real>(a: &[T], b: &[T]) -> T {
    a.iter().zip(b).fold(T::lit(0.0), |sum, (&a, &b)| sum + (a * b).abs())
}

/// y += a M x, for M by columns.
#[inline]
pub fn gemv<T: Real>(y: &mut [T], a: T, matrix: &[T], x: &[T]) {
    for (column, &x) in matrix.chunks(y.len().max(1)).zip(x) {
        axpy(y, a * x, column);
    }
}

/// The largest magnitude, or NaN if there is one.
#[inline]
pub fn largest<T: crate::Float>(entries: &[T]) -> T {
    entries.iter().fold(T::lit(0.0), |most, entry| {
        if entry.is_finite() { crate::Float::max(most, entry.abs()) } else { T::lit(f64::NAN) }
    })
}

/// One entry, or zero past the end.
#[inline(always)]
pub fn entry<T: Real>(entries: &[T], at: usize) -> T {
    entries.get(at).copied().unwrap_or(T::lit(0.0))
}

/// Some entries, or none past the end.
#[inline(always)]
pub fn part<T>(entries: &[T], places: Range<usize>) -> &[T] {
    entries.get(places).unwrap_or_default()
}

#[inline(always)]
pub fn part_mut<T>(entries: &mut [T], places: Range<usize>) -> &mut [T] {
    entries.get_mut(places).unwrap_or_default()
}

/// Adds to one entry.
#[inline(always)]
pub fn add_to<T: Real>(entries: &mut [T], at: usize, term: T) {
    axpy(part_mut(entries, at..at + 1), T::lit(1.0), &[term]);
}

/// y = a y
#[inline(always)]
pub fn scale<T: Real>(y: &mut [T], a: T) {
    y.iter_mut().for_each(|y| *y = a * *y);
}

/// The columns of a matrix with so many rows.
#[inline(always)]
pub fn columns<T>(matrix: &[T], rows: usize) -> core::slice::ChunksExact<'_, T> {
    matrix.chunks_exact(rows.max(1))
}

#[inline(always)]
pub fn columns_mut<T>(matrix: &mut [T], rows: usize) -> core::slice::ChunksExactMut<'_, T> {
    matrix.chunks_exact_mut(rows.max(1))
}

/// y += M x, for M by columns. The sum stays in registers if `y` is a local of fixed size.
#[inline(always)]
pub fn add_product<T: Real>(y: &mut [T], matrix: &[T], x: &[T]) {
    for (column, &x) in columns(matrix, y.len()).zip(x) {
        axpy(y, x, column);
    }
}

/// y += Mᵀ x
#[inline(always)]
pub fn add_transposed_product<T: Real>(y: &mut [T], matrix: &[T], x: &[T]) {
    for (y, column) in y.iter_mut().zip(columns(matrix, x.len())) {
        *y = *y + dot(column, x);
    }
}
