//! Eigenvalues and eigenvectors, from nalgebra's real Schur form.
//!
//! The states are first split into groups that act on each other. Each group is balanced and decomposed
//! alone, so a fast one costs a slow one no digits, and independent parts cost the sum of their costs.

use alloc::vec::Vec;
use core::ops::Range;

use nalgebra::{Complex, DVector, Schur};

use super::Error;
use super::algebra::{Matrix, Vector, finite, power_of_two};
use crate::Real;

type Value = Complex<f64>;

const BALANCING_SWEEPS: usize = 100;
/// The QR iteration gets this many tries, each with this many steps for each state.
const ATTEMPTS: usize = 8;
const STEPS_PER_STATE: usize = 12;
const SPARE_STEPS: usize = 200;
/// The roundings of a matrix that must be too few to give a pair of eigenvalues its imaginary part.
const SPLIT: f64 = 1e3;
/// An eigenvector is scaled down before its entries overflow.
const LARGEST_ENTRY: f64 = 1e100;

pub fn magnitude(value: &Value) -> f64 {
    libm::hypot(value.re, value.im)
}

/// The eigenvalues, by rising real part.
pub fn eigenvalues(a: &Matrix) -> Result<Vec<Value>, Error> {
    let mut values = Vec::new();
    for group in groups(a)? {
        values.extend(blocks(&group.t).flat_map(|block| block_eigenvalues(&group.t, &block)));
    }
    values.sort_by(|a, b| a.re.total_cmp(&b.re).then(a.im.total_cmp(&b.im)));
    Ok(values)
}

/// The norm that the rounding of the eigenvalues is a fraction of.
pub fn balanced_size(a: &Matrix) -> f64 {
    let mut balanced = a.clone();
    balance(&mut balanced);
    balanced.amax()
}

/// Each eigenvalue with a positive imaginary part that is more than rounding, and its eigenvector.
pub fn oscillations(a: &Matrix) -> Result<Vec<(Value, DVector<Value>)>, Error> {
    let groups = groups(a)?;
    let mut right = Matrix::zeros(a.nrows(), a.nrows());
    let mut left = right.clone();
    let mut starts = Vec::new();
    let mut next = 0;
    for group in &groups {
        for (at, &state) in group.states.iter().enumerate() {
            right.view_mut((state, next), (1, group.states.len())).copy_from(&(group.q.row(at) * group.units[at]));
            left.view_mut((state, next), (1, group.states.len())).copy_from(&(group.q.row(at) / group.units[at]));
        }
        starts.push(next);
        next += group.states.len();
    }
    let mut t = left.transpose() * a * &right;
    for (group, &start) in groups.iter().zip(&starts) {
        t.view_mut((start, start), group.t.shape()).copy_from(&group.t);
    }

    let all: Vec<Range<usize>> = blocks(&t).collect();
    let mut found = Vec::new();
    for (group, &start) in groups.iter().zip(&starts) {
        let size = group.t.amax();
        for block in blocks(&group.t) {
            // Rounding splits a repeated real eigenvalue by the root of itself times what couples the two.
            let coupling = group.t.rows_range(block.clone()).amax().max(group.t.columns_range(block.clone()).amax());
            let value = block_eigenvalues(&group.t, &block)[0];
            if value.im * value.im > SPLIT * f64::EPSILON * size * coupling {
                let x = eigenvector(&t, &all, start + block.start, value);
                let [real, imaginary] = [x.map(|entry| entry.re), x.map(|entry| entry.im)].map(|part| &right * part);
                found.push((value, real.zip_map(&imaginary, Value::new)));
            }
        }
    }
    Ok(found)
}

/// Some states that all act on each other. Their part of A is D Q T Qᵀ D⁻¹, with `units` as D.
struct Group {
    states: Vec<usize>,
    units: Vector,
    q: Matrix,
    t: Matrix,
}

fn groups(a: &Matrix) -> Result<Vec<Group>, Error> {
    let a = finite(a.clone())?;
    let group = |states: Vec<usize>| {
        let mut part = a.select_rows(&states).select_columns(&states);
        let units = balance(&mut part);
        let (q, t) = (0..ATTEMPTS).find_map(|attempt| schur(&part, attempt)).ok_or(Error::NoConvergence(f64::NAN))?;
        Ok(Group { states, units, q, t })
    };
    strong_components(&a).into_iter().map(group).collect()
}

/// The QR iteration can cycle on a matrix with much structure. A reflection keeps the eigenvalues and removes that.
fn schur(a: &Matrix, attempt: usize) -> Option<(Matrix, Matrix)> {
    let n = a.nrows();
    let mut mirror = Matrix::identity(n, n);
    if attempt > 0 {
        let normal = Vector::from_fn(n, |i, _| libm::sin(((i + 1) * attempt).pow(2) as f64)).normalize();
        mirror.ger(-2.0, &normal, &normal, 1.0);
    }
    let tolerance = f64::EPSILON * (1 << (2 * attempt)) as f64;
    let (q, t) = Schur::try_new(&mirror * a * &mirror, tolerance, STEPS_PER_STATE * n + SPARE_STEPS)?.unpack();
    Some((mirror * q, finite(t).ok()?))
}

/// In an order that makes A block triangular, by Kosaraju's two searches.
fn strong_components(a: &Matrix) -> Vec<Vec<usize>> {
    let n = a.nrows();
    let mut seen = alloc::vec![false; n];
    let finished: Vec<usize> = (0..n).flat_map(|first| search(first, &mut seen, |i, j| a[(i, j)] != 0.0)).collect();
    seen.fill(false);
    let mut components: Vec<Vec<usize>> =
        finished.iter().rev().map(|&first| search(first, &mut seen, |i, j| a[(j, i)] != 0.0)).collect();
    components.retain(|component| !component.is_empty());
    components.iter_mut().for_each(|component| component.sort_unstable());
    components
}

/// The unseen states that `first` leads to, each after all that it leads to itself.
fn search(first: usize, seen: &mut [bool], leads: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    let mut finished = Vec::new();
    let mut path = Vec::new();
    if !core::mem::replace(&mut seen[first], true) {
        path.push((first, 0..seen.len()));
    }
    while let Some((from, untried)) = path.last_mut() {
        if let Some(to) = untried.find(|&to| !seen[to] && leads(*from, to)) {
            seen[to] = true;
            path.push((to, 0..seen.len()));
        } else {
            finished.push(*from);
            path.pop();
        }
    }
    finished
}

/// Scales states by powers of two until rows and columns are alike in size, and gives the scales.
/// nalgebra's own has no bound on its sweeps.
fn balance(a: &mut Matrix) -> Vector {
    let mut units = Vector::repeat(a.nrows(), 1.0);
    for _ in 0..BALANCING_SWEEPS {
        let before = units.clone();
        for at in 0..a.nrows() {
            let factor = power_of_two(Real::sqrt(a.row(at).abs().sum() / a.column(at).abs().sum()));
            a.column_mut(at).scale_mut(factor);
            a.row_mut(at).unscale_mut(factor);
            units[at] *= factor;
        }
        if units == before {
            break;
        }
    }
    units
}

/// The 1×1 and 2×2 blocks on the diagonal of a Schur form.
fn blocks(t: &Matrix) -> impl Iterator<Item = Range<usize>> {
    let block = |start: usize| {
        let is_pair = start + 1 < t.nrows() && t[(start + 1, start)] != 0.0;
        (start < t.nrows()).then_some(start..start + 1 + usize::from(is_pair))
    };
    core::iter::successors(block(0), move |last| block(last.end))
}

/// The one with a positive imaginary part comes first.
fn block_eigenvalues(t: &Matrix, block: &Range<usize>) -> Vec<Value> {
    let i = block.start;
    let j = block.end - 1;
    if i == j {
        return alloc::vec![t[(i, i)].into()];
    }
    let mean = (t[(i, i)] + t[(j, j)]) / 2.0;
    let gap = (t[(i, i)] - t[(j, j)]) / 2.0;
    let square = gap * gap + t[(i, j)] * t[(j, i)];
    let offset = if square < 0.0 { Value::new(0.0, Real::sqrt(-square)) } else { Real::sqrt(square).into() };
    alloc::vec![mean + offset, mean - offset]
}

/// Back-substitutes in (T − λ) x = 0, from the 2×2 block at `start` that has the eigenvalue λ.
fn eigenvector(t: &Matrix, blocks: &[Range<usize>], start: usize, value: Value) -> DVector<Value> {
    let shifted = |i: usize| t[(i, i)] - value;
    // Above the solved entries, x holds what is left of the right-hand side.
    let mut x = DVector::<Value>::zeros(t.nrows());
    for block in blocks.iter().rev().filter(|block| block.start <= start) {
        let i = block.start;
        let j = block.end - 1;
        if i == start {
            x[i] = (t[(i, j)] / value.im).into();
            x[j] = -shifted(i) / value.im;
        } else if i == j {
            x[i] /= shifted(i);
        } else {
            // A repeated eigenvalue is taken as apart by rounding, which gives it a vector of its own.
            let least = f64::EPSILON * value.norm_sqr();
            let exact = shifted(i) * shifted(j) - t[(i, j)] * t[(j, i)];
            let determinant = if magnitude(&exact) < least { least.into() } else { exact };
            let first = (shifted(j) * x[i] - t[(i, j)] * x[j]) / determinant;
            x[j] = (shifted(i) * x[j] - t[(j, i)] * x[i]) / determinant;
            x[i] = first;
        }
        if magnitude(&x[i]).max(magnitude(&x[j])) > LARGEST_ENTRY {
            x /= Value::from(LARGEST_ENTRY);
        }
        for column in block.clone() {
            let solved = x[column];
            x.rows_mut(0, i).zip_apply(&t.column(column).rows(0, i), |side, entry| *side -= solved * entry);
        }
    }
    x
}
