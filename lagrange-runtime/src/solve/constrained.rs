//! W x − Aᵀ y = b and A x = c, where A may lose rank and W need be regular only on A's null space.
//!
//! Elimination with complete pivoting gives A = L D U and its rank. Each row of U then removes one
//! unknown from W, what is left of W is solved, and y follows from Lᵀ y = D⁻¹ U⁻ᵀ (W x − b).
//!
//! A pivot that is large beside the first needs no more thought. Only where none is left are the
//! entries weighed one by one, each beside the terms that it is the difference of.

use super::{Grid, SMALLEST_SPARSE, eliminate};
use crate::Float;

/// What is left of a row counts as zero below this fraction of the row's own size.
#[inline(always)]
pub fn rank_tolerance<T: Float>() -> T {
    if T::EPSILON < T::lit(1e-10) { T::lit(1e-10) } else { T::lit(2e-5) }
}

/// A row below this fraction of another on the same unknowns is rounding, as a plane linkage has across its plane.
#[inline(always)]
pub fn noise_floor<T: Float>() -> T {
    if T::EPSILON < T::lit(1e-10) { T::lit(1e-14) } else { T::lit(2e-6) }
}

/// The fractions below which an entry is no pivot.
#[derive(Clone, Copy)]
pub struct Cutoff<T> {
    /// Of the size of its own row.
    pub own: T,
    /// Of the size of the rows that share an unknown with it. It is at most `own`.
    pub shared: T,
}

impl<T: Float> Cutoff<T> {
    /// Each row counts by its own size, unless it is all rounding.
    #[inline(always)]
    pub fn by_row(own: T) -> Self {
        Self { own, shared: noise_floor() }
    }

    /// A row is dropped too if it is weak beside its neighbours, as one is that fades near a singular pose.
    #[inline(always)]
    pub fn by_neighbours(fraction: T) -> Self {
        Self { own: fraction, shared: fraction }
    }
}

/// The length of the buffer of [`solve_constrained`] for one column.
pub const fn constrained_length(n: usize, m: usize) -> usize {
    n * n + n * m + (n + m) + (n + m * (m + 2))
}

/// `buffer` holds W (n×n), Aᵀ (n×m), `columns` columns (b, c) that become (x, y), and n + m (m + 2)
/// entries of scratch. Where rows are redundant, y is the least-norm one.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn solve_constrained<T: Float>(n: usize, m: usize, columns: usize, buffer: &mut [T]) {
    solve_constrained_within(Cutoff::by_row(rank_tolerance()), n, m, columns, buffer);
}

/// The same with another cutoff for the rank, which it returns.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn solve_constrained_within<T: Float>(
    cutoff: Cutoff<T>,
    n: usize,
    m: usize,
    columns: usize,
    mut buffer: &mut [T],
) -> usize {
    let mut system = System {
        n,
        m,
        columns,
        w: Grid::take(&mut buffer, n, n),
        rows: Grid::take(&mut buffer, n, m),
        x: Grid::take(&mut buffer, n + m, columns),
        swaps: Grid::take(&mut buffer, n + m, 1),
    };
    // The search for a pivot would pass over a NaN, and take its row for a redundant one.
    if !system.rows.entries.iter().all(|entry| entry.apart().is_finite()) {
        system.x.entries.fill(T::lit(f64::NAN));
        return m.min(n);
    }
    let rank = system.reduce(cutoff.own);
    // Apart from the other, the usual case has constant bounds, and the compiler unrolls it.
    if rank == m {
        system.solve(m);
        system.multipliers();
        system.restore_order(m);
        m
    } else {
        // A fresh value, since a plain move would pass the address of `system` itself.
        System { ..system }.finish_carefully(rank, cutoff, buffer)
    }
}

struct System<'a, T> {
    n: usize,
    m: usize,
    columns: usize,
    w: Grid<'a, T>,
    /// Row i of A is column i. It becomes U right of the diagonal, D⁻¹ on it, and L D left of it.
    rows: Grid<'a, T>,
    x: Grid<'a, T>,
    /// What each unknown, then each row, was swapped with.
    swaps: Grid<'a, T>,
}

impl<T: Float> System<'_, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn reduce(&mut self, tolerance: T) -> usize {
        let steps = self.m.min(self.n);
        let mut least = T::lit(0.0);
        // The first steps are written out, so that their loops have constant bounds and the compiler unrolls them.
        macro_rules! written_out {
            ($($k:literal)*) => {$(
                if $k >= steps || !self.step($k, tolerance, &mut least) {
                    return $k;
                }
            )*};
        }
        written_out!(0 1 2 3 4 5);
        let mut rank = 6;
        while rank < steps && self.step(rank, tolerance, &mut least) {
            rank += 1;
        }
        rank
    }

    /// Removes one more unknown, if a pivot above `least` is left. The first pivot sets `least`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn step(&mut self, k: usize, tolerance: T, least: &mut T) -> bool {
        let mut size = T::lit(0.0);
        let mut unknown = k;
        let mut row = k;
        // Each row has its own maximum, so that few comparisons wait for each other.
        for i in k..self.m {
            let mut largest = T::lit(0.0);
            for j in k..self.n {
                let entry = self.rows.get(j, i).abs();
                largest = if entry > largest { entry } else { largest };
            }
            if largest > size {
                (size, row) = (largest, i);
            }
        }
        if size <= *least {
            return false;
        }
        if k == 0 {
            *least = size * tolerance;
        }
        for j in (k..self.n).rev() {
            if self.rows.get(j, row).abs() == size {
                unknown = j;
            }
        }
        self.swap(k, unknown, row);
        self.remove(k);
        true
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn swap(&mut self, k: usize, unknown: usize, row: usize) {
        let Self { n, m, columns, .. } = *self;
        self.swaps.set(k, 0, T::from_index(unknown));
        self.swaps.set(n + k, 0, T::from_index(row));
        if unknown != k {
            for i in 0..m {
                self.rows.swap((k, i), (unknown, i));
            }
            for i in 0..n {
                self.w.swap((i, k), (i, unknown));
            }
            for j in 0..n {
                self.w.swap((k, j), (unknown, j));
            }
            for j in 0..columns {
                self.x.swap((k, j), (unknown, j));
            }
        }
        if row != k {
            for j in 0..n {
                self.rows.swap((j, k), (j, row));
            }
            for j in 0..columns {
                self.x.swap((n + k, j), (n + row, j));
            }
        }
    }

    /// Replaces unknown k by cₖ − Σ uⱼ xⱼ, in the rows below and in W. Column k of W is left holding
    /// the equation that gives multiplier k.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn remove(&mut self, k: usize) {
        let Self { n, m, columns, w, rows, x, .. } = self;
        let n = *n;
        let m = *m;
        let is_sparse = n >= SMALLEST_SPARSE;
        let zero = T::lit(0.0);
        let reciprocal = T::lit(1.0) / rows.get(k, k);
        rows.set(k, k, reciprocal);
        for j in k + 1..n {
            rows.set(j, k, rows.get(j, k) * reciprocal);
        }
        for i in k + 1..m {
            if is_sparse && rows.get(k, i) == zero {
                continue;
            }
            for j in k + 1..n {
                rows.reduce(j, i, rows.get(k, i), rows.get(j, k));
            }
        }
        for column in 0..*columns {
            let given = x.get(n + k, column) * reciprocal;
            for i in k + 1..m {
                x.reduce(n + i, column, rows.get(k, i), given);
            }
            x.reduce(k, column, w.get(k, k), given);
            for i in k + 1..n {
                x.reduce(i, column, w.get(i, k), given);
                x.reduce(i, column, rows.get(i, k), x.get(k, column));
            }
            // Unknown k starts from its given part, and multiplier k from the force on it.
            x.set(n + k, column, -x.get(k, column));
            x.set(k, column, given);
        }
        for j in k + 1..n {
            w.reduce(j, k, w.get(k, k), rows.get(j, k));
        }
        for j in k + 1..n {
            if is_sparse && rows.get(j, k) == zero && w.get(k, j) == zero {
                continue;
            }
            for i in k + 1..n {
                w.reduce(i, j, w.get(i, k), rows.get(j, k));
                w.reduce(i, j, rows.get(i, k), w.get(k, j));
            }
        }
    }

    /// Gives x, and μ = (L D)ᵀ y in place of y.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn solve(&mut self, rank: usize) {
        let Self { n, columns, w, rows, x, .. } = self;
        let n = *n;
        eliminate(w, x, rank..n, *columns);
        for column in 0..*columns {
            for k in (0..rank).rev() {
                for j in k + 1..n {
                    x.reduce(k, column, rows.get(j, k), x.get(j, column));
                    x.reduce(n + k, column, -w.get(j, k), x.get(j, column));
                }
            }
        }
    }

    /// Back-substitutes in (L D)ᵀ y = μ.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn multipliers(&mut self) {
        let Self { n, m, columns, rows, x, .. } = self;
        for column in 0..*columns {
            for k in (0..*m).rev() {
                for i in k + 1..*m {
                    x.reduce(*n + k, column, rows.get(k, i), x.get(*n + i, column));
                }
                x.set(*n + k, column, x.get(*n + k, column) * rows.get(k, k));
            }
        }
    }

    /// It takes the system whole: a reference would keep the sizes in memory, where they are no constants.
    #[inline]
    fn finish_carefully(mut self, mut rank: usize, cutoff: Cutoff<T>, scratch: &mut [T]) -> usize {
        while rank < self.m.min(self.n) {
            self.clear_residue(rank, cutoff);
            if !self.step(rank, cutoff.own, &mut T::lit(0.0)) {
                break;
            }
            rank += 1;
        }
        self.solve(rank);
        if rank == self.m {
            self.multipliers();
        } else {
            self.least_multipliers(rank, scratch);
        }
        self.restore_order(rank);
        rank
    }

    /// Sets those entries to zero that are only what `rank` steps have left of a redundant row.
    #[inline]
    fn clear_residue(&mut self, rank: usize, cutoff: Cutoff<T>) {
        let zero = T::lit(0.0);
        for i in rank..self.m {
            for j in rank..self.n {
                let entry = self.rows.get(j, i).abs();
                if entry != zero && (0..rank).any(|k| entry <= self.residue(k, i, j, cutoff)) {
                    self.rows.set(j, i, zero);
                }
            }
        }
    }

    /// How much step k may have left in row i at unknown j, where exact rows would leave nothing.
    #[inline]
    fn residue(&self, k: usize, i: usize, j: usize, cutoff: Cutoff<T>) -> T {
        let zero = T::lit(0.0);
        let in_row = self.rows.get(k, i).abs();
        let in_column = self.rows.get(j, k).abs();
        if in_row == zero && in_column == zero {
            return zero;
        }
        // The masses tell the unknowns' units: beside a picometre, an angle has entries of 1e-12.
        let masses = (self.w.get(j, j) / self.w.get(k, k)).abs();
        let unit = if masses < T::lit(1.0) { masses.sqrt() } else { T::lit(1.0) };
        Float::max(cutoff.own * in_row * Float::max(in_column, unit), cutoff.shared / self.rows.get(k, k).abs())
    }

    /// y = L (Lᵀ L)⁻¹ D⁻¹ μ. No entry of L exceeds 1, so the normal equations are benign.
    #[inline]
    fn least_multipliers(&mut self, rank: usize, mut scratch: &mut [T]) {
        let Self { n, m, columns, rows, x, .. } = self;
        let mut gram = Grid::take(&mut scratch, *m, *m);
        let mut weights = Grid::take(&mut scratch, *m, 1);
        let lower = |i: usize, k: usize| {
            if i > k { rows.get(k, i) * rows.get(k, k) } else { T::from_index(usize::from(i == k)) }
        };
        for column in 0..*columns {
            for k in 0..rank {
                weights.set(k, 0, x.get(*n + k, column) * rows.get(k, k));
                (0..rank).for_each(|l| gram.set(l, k, T::lit(0.0)));
                for i in (k..*m).filter(|&i| lower(i, k) != T::lit(0.0)) {
                    (0..rank).for_each(|l| gram.reduce(l, k, -lower(i, k), lower(i, l)));
                }
            }
            eliminate(&mut gram, &mut weights, 0..rank, 1);
            (0..*m).for_each(|i| {
                x.set(*n + i, column, (0..rank).fold(T::lit(0.0), |sum, k| sum + lower(i, k) * weights.get(k, 0)))
            });
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn restore_order(&mut self, rank: usize) {
        for k in (0..rank).rev() {
            let unknown = self.swaps.get(k, 0).to_index();
            let row = self.swaps.get(self.n + k, 0).to_index();
            for column in 0..self.columns {
                self.x.swap((k, column), (unknown, column));
                self.x.swap((self.n + k, column), (self.n + row, column));
            }
        }
    }
}
