//! The product of two matrices, which each scalar carries out in registers of its own.

use super::Real;

/// Columns at a time. Their sums do not wait for each other.
const BLOCK: usize = 4;

/// In registers `P` of `W` lanes. It needs n ≥ `W`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn matmul_in<P: Real, const W: usize>(n: usize, columns: usize, buffer: &mut [P::Scalar]) {
    let pack = |entries: [P::Scalar; W]| P::from_lanes(|at| entries[at]);
    matmul_by(n, columns, buffer, pack, |pack| core::array::from_fn(|at| pack.lane(at)), P::lit(0.0), P::mul_add);
}

/// The product with `W` rows at a time in a `P`, which `pack` makes and `unpack` takes apart. It needs n ≥ `W`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn matmul_by<T: Copy, P: Copy, const W: usize>(
    n: usize,
    columns: usize,
    buffer: &mut [T],
    pack: impl Fn([T; W]) -> P,
    unpack: impl Fn(P) -> [T; W],
    zero: P,
    mul_add: impl Fn(P, P, P) -> P,
) {
    let Some((a, rest)) = buffer.split_at_mut_checked(n * n) else { return };
    let Some((b, product)) = rest.split_at_mut_checked(n * columns) else { return };
    // The last block of rows, and of columns, overlaps the one before instead of being short.
    for block in 0..columns.div_ceil(BLOCK) {
        let starts: [usize; BLOCK] = core::array::from_fn(|at| n * (block * BLOCK + at).min(columns - 1));
        let [Some(b0), Some(b1), Some(b2), Some(b3)] = starts.map(|start| b.get(start..start + n)) else { return };
        for rows in 0..n.div_ceil(W) {
            let row = (rows * W).min(n - W);
            let mut sums = [zero; BLOCK];
            for k in 0..n {
                let Some(&entries) = a.get(k * n + row..).and_then(<[T]>::first_chunk) else { return };
                for (sum, column) in sums.iter_mut().zip([b0, b1, b2, b3]) {
                    *sum = mul_add(pack(entries), pack([column[k]; W]), *sum);
                }
            }
            for (sum, start) in sums.into_iter().zip(starts) {
                if let Some(entries) = product.get_mut(start + row..).and_then(<[T]>::first_chunk_mut) {
                    *entries = unpack(sum);
                }
            }
        }
    }
}
