//! The dense loops that generated code calls. Each works in one buffer, with matrices by columns.
//! None can panic: a singular matrix gives results that are not finite.

mod constrained;
mod rows;

pub use constrained::{
    Cutoff, constrained_length, noise_floor, rank_tolerance, solve_constrained, solve_constrained_within,
};
pub use rows::RowSizes;

use crate::{Float, Real};

/// From this many unknowns on, a test for zeros saves more than it costs.
const SMALLEST_SPARSE: usize = 24;

/// A matrix in a slice. An index out of range reads NaN and writes nothing, so that firmware links
/// no panic; with constant sizes the compiler removes most of those tests.
struct Grid<'a, T> {
    entries: &'a mut [T],
    rows: usize,
}

impl<'a, T: Real> Grid<'a, T> {
    /// Splits a matrix off the front of `buffer`.
    #[inline(always)]
    fn take(buffer: &mut &'a mut [T], rows: usize, columns: usize) -> Self {
        let (entries, rest) = core::mem::take(buffer).split_at_mut_checked(rows * columns).unwrap_or_default();
        *buffer = rest;
        Self { entries, rows }
    }

    /// Entries are read one by one. A vector load of what was just stored in pieces would stall.
    #[inline(always)]
    fn get(&self, i: usize, j: usize) -> T {
        self.entries.get(j * self.rows + i).copied().unwrap_or(T::lit(f64::NAN)).apart()
    }

    #[inline(always)]
    fn set(&mut self, i: usize, j: usize, value: T) {
        if let Some(entry) = self.entries.get_mut(j * self.rows + i) {
            *entry = value.apart();
        }
    }

    /// Subtracts `a b` from an entry.
    #[inline(always)]
    fn reduce(&mut self, i: usize, j: usize, a: T, b: T) {
        self.set(i, j, (-a).mul_add(b, self.get(i, j)));
    }

    #[inline(always)]
    fn swap(&mut self, (i, j): (usize, usize), (k, l): (usize, usize)) {
        let a = self.get(i, j);
        let b = self.get(k, l);
        self.set(i, j, b);
        self.set(k, l, a);
    }
}

/// `buffer` holds an n×n matrix A, then `columns` columns B, which become A⁻¹ B.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn solve_pivoted<T: Float>(n: usize, columns: usize, mut buffer: &mut [T]) {
    let mut a = Grid::take(&mut buffer, n, n);
    let mut b = Grid::take(&mut buffer, n, columns);
    eliminate(&mut a, &mut b, 0..n, columns);
}

/// Gaussian elimination with row pivots, on the rows and columns `block` of `a`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn eliminate<T: Float>(a: &mut Grid<T>, b: &mut Grid<T>, block: core::ops::Range<usize>, columns: usize) {
    let end = block.end;
    for k in block.clone() {
        let best = (k + 1..end).fold(k, |best, i| if a.get(i, k).abs() > a.get(best, k).abs() { i } else { best });
        if best != k {
            for j in k..end {
                a.swap((k, j), (best, j));
            }
            for j in 0..columns {
                b.swap((k, j), (best, j));
            }
        }
        let reciprocal = T::lit(1.0) / a.get(k, k);
        a.set(k, k, reciprocal);
        for i in k + 1..end {
            let multiplier = a.get(i, k) * reciprocal;
            if end >= SMALLEST_SPARSE && multiplier == T::lit(0.0) {
                continue;
            }
            for j in k + 1..end {
                a.reduce(i, j, multiplier, a.get(k, j));
            }
            for j in 0..columns {
                b.reduce(i, j, multiplier, b.get(k, j));
            }
        }
    }
    for j in 0..columns {
        for k in block.clone().rev() {
            let solved = b.get(k, j) * a.get(k, k);
            b.set(k, j, solved);
            for i in block.start..k {
                b.reduce(i, j, a.get(i, k), solved);
            }
        }
    }
}

/// `buffer` holds an n×n matrix A, `columns` columns B, and room for A B.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn matmul<T: Real>(n: usize, columns: usize, buffer: &mut [T]) {
    T::matmul(n, columns, buffer);
}
