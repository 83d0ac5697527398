//! Dense arithmetic on rows that are padded to whole chunks. A chunk fits a vector register, and no loop has a remainder.

use core::array::from_fn;

use super::scene::CHUNK;
use crate::Float;

/// Chunks whose sums stay in registers.
const GROUP: usize = 6;

pub type Chunk<T> = [T; CHUNK];

/// Calls `work` with `count`, as a constant if it is small. The compiler then writes the loops over so many chunks out.
#[inline(always)]
pub fn unrolled<R>(count: usize, mut work: impl FnMut(usize) -> R) -> R {
    // Firmware has less room for code than time.
    match count {
        1 if cfg!(feature = "std") => work(1),
        2 if cfg!(feature = "std") => work(2),
        3 if cfg!(feature = "std") => work(3),
        4 if cfg!(feature = "std") => work(4),
        6 if cfg!(feature = "std") => work(6),
        _ => work(count),
    }
}

#[inline(always)]
pub fn zero<T: Float>() -> Chunk<T> {
    [T::lit(0.0); CHUNK]
}

/// a x + y
#[inline(always)]
pub fn mul_add<T: Float>(a: T, x: Chunk<T>, y: Chunk<T>) -> Chunk<T> {
    from_fn(|i| a.mul_add(x[i], y[i]))
}

/// y += a x
#[inline(always)]
pub fn axpy<T: Float>(y: &mut [Chunk<T>], a: T, x: &[Chunk<T>]) {
    for (y, &x) in y.iter_mut().zip(x) {
        *y = mul_add(a, x, *y);
    }
}

#[inline(always)]
pub fn dot<T: Float>(a: &[Chunk<T>], b: &[Chunk<T>]) -> T {
    let sums = a.iter().zip(b).fold(zero(), |sums: Chunk<T>, (a, b)| from_fn(|i| a[i].mul_add(b[i], sums[i])));
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}

/// A row with few entries that are not zero, times a matrix whose rows are as long as the product.
#[inline(always)]
pub fn times_matrix<T: Float>(row: &[T], matrix: &[Chunk<T>], product: &mut [Chunk<T>]) {
    unrolled(
        product.len(),
        #[inline(always)]
        |stride| {
            for (group, product) in product[..stride].chunks_mut(GROUP).enumerate() {
                let mut sums = [zero(); GROUP];
                let sums = &mut sums[..product.len()];
                for (&entry, own) in
                    row.iter().zip(matrix.chunks_exact(stride)).filter(|(entry, _)| **entry != T::lit(0.0))
                {
                    axpy(sums, entry, &own[group * GROUP..]);
                }
                product.copy_from_slice(sums);
            }
        },
    );
}

/// Solves S x = b by Gauss–Jordan. `columns` has those of S, each of `stride` chunks, and then b, which becomes x.
/// It does not pivot: S is definite but for friction, and a step that is spoilt by that is not finite, or is no better.
#[inline(always)]
pub fn eliminate<T: Float>(mut columns: &mut [Chunk<T>], stride: usize) {
    for at in 0..(columns.len() / stride).saturating_sub(1) {
        let (own, later) = columns.split_at_mut(stride);
        let pivot = own.as_flattened()[at];
        let reciprocal = T::lit(-1.0) / pivot;
        // With this, the sum that clears the other rows also divides the pivot's own.
        own.as_flattened_mut()[at] = pivot - T::lit(1.0);
        for column in later.chunks_exact_mut(stride) {
            axpy(column, reciprocal * column.as_flattened()[at], own);
        }
        columns = later;
    }
}
