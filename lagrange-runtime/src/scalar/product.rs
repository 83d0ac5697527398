//! The product of two matrices, which each scalar carries out in registers of its own.

use super::{Float, Job, Real};

/// Columns at a time. Their sums do not wait for each other.
const BLOCK: usize = 4;
/// From this many multiply-adds on, it pays to look for wider registers.
const LARGE: usize = 2_000;
const WIDEST_BYTES: usize = 64;

/// In the registers `Usual`, or in `Single` if the matrices are too small for those, or in the widest if they are large.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn matmul_in_widest<Usual: Real, Single: Real<Scalar = Usual::Scalar>>(
    n: usize,
    columns: usize,
    buffer: &mut [Usual::Scalar],
) {
    let product = Product { n, columns, buffer };
    let fills_widest = n * size_of::<Usual::Scalar>() >= WIDEST_BYTES;
    if cfg!(feature = "std") && fills_widest && n * n * columns >= LARGE {
        Float::widest(product);
    } else if n >= Usual::LANES {
        product.run::<Usual>();
    } else {
        product.run::<Single>();
    }
}

struct Product<'a, S> {
    n: usize,
    columns: usize,
    buffer: &'a mut [S],
}

impl<S: Float> Job<S> for Product<'_, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run<L: Real<Scalar = S>>(self) {
        matmul_by(
            self.n,
            self.columns,
            self.buffer,
            L::LANES,
            #[inline(always)]
            |entries| L::from_lanes(|at| entries[at]),
            #[inline(always)]
            |entry| L::from_lanes(|_| entry),
            #[inline(always)]
            |sum, at| sum.lane(at),
        );
    }
}

/// The product with `width` rows at a time in a `P`, which `pack` and `spread` make and `unpack` takes apart. It needs
/// n ≥ `width`.
#[cfg_attr(not(debug_assertions), inline(always))]
#[allow(clippy::needless_range_loop, reason = "an iterator may not be inlined, and would lose the features")]
pub fn matmul_by<T: Copy, P: Real>(
    n: usize,
    columns: usize,
    buffer: &mut [T],
    width: usize,
    pack: impl Fn(&[T]) -> P,
    spread: impl Fn(T) -> P,
    unpack: impl Fn(P, usize) -> T,
) {
    let Some((a, rest)) = buffer.split_at_mut_checked(n * n) else { return };
    let Some((b, product)) = rest.split_at_mut_checked(n * columns) else { return };
    // The last block of rows, and of columns, overlaps the one before instead of being short.
    for block in 0..columns.div_ceil(BLOCK) {
        let starts: [usize; BLOCK] = core::array::from_fn(|at| n * (block * BLOCK + at).min(columns - 1));
        let [Some(b0), Some(b1), Some(b2), Some(b3)] = starts.map(|start| b.get(start..start + n)) else { return };
        for rows in 0..n.div_ceil(width) {
            let row = (rows * width).min(n - width);
            let mut sums = [P::lit(0.0); BLOCK];
            for k in 0..n {
                let Some(entries) = a.get(k * n + row..).and_then(|rest| rest.get(..width)) else { return };
                for (sum, column) in sums.iter_mut().zip([b0, b1, b2, b3]) {
                    *sum = pack(entries).mul_add(spread(column[k]), *sum);
                }
            }
            for (sum, start) in sums.into_iter().zip(starts) {
                let Some(entries) = product.get_mut(start + row..).and_then(|rest| rest.get_mut(..width)) else {
                    return;
                };
                for at in 0..width {
                    entries[at] = unpack(sum, at);
                }
            }
        }
    }
}
