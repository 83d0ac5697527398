//! Where a model's vectors keep their entries.
//!
//! A run makes a dozen vectors for each evaluation, and for a small model their allocation would take most of its
//! time. So such a run is carried out on a twin of the model whose vectors hold their entries themselves. If nothing in
//! it switches and nothing is constrained, the twin has the very types of a generated model.

use lagrange_runtime::nalgebra::{DVector, SVector};
use lagrange_runtime::{Dense, Layout, Real};

use crate::shared::Shared;

/// The most positions, and the most inputs, of a model on the [`Stack`].
const PART: usize = 8;
/// Its most first-order states.
const STATES: usize = 4;

/// The types of the vectors that a run makes most often.
pub trait Storage: Clone + Send + Sync + 'static {
    type Q<T: Real>: Dense<T>;
    type V<T: Real>: Dense<T>;
    type Z<T: Real>: Dense<T>;
    type U<T: Real>: Dense<T>;
    type X<T: Real>: Dense<T>;
    /// Of constraints, and of what switches.
    type List<T: Real>: Dense<T>;
    /// Whether it serves only explicit methods, on a model that has none of those.
    const IS_PLAIN: bool = false;

    /// Whether it serves this model.
    fn holds(model: &Shared) -> bool;

    /// The layout of such a model, with as much as possible known to the compiler.
    #[inline(always)]
    fn layout(model: &Shared) -> Layout<'_> {
        model.layout()
    }
}

/// For a model of any size.
#[derive(Clone, Copy, Debug)]
pub struct Heap;

impl Storage for Heap {
    type Q<T: Real> = DVector<T>;
    type V<T: Real> = DVector<T>;
    type Z<T: Real> = DVector<T>;
    type U<T: Real> = DVector<T>;
    type X<T: Real> = DVector<T>;
    type List<T: Real> = DVector<T>;

    fn holds(_: &Shared) -> bool {
        true
    }
}

/// For any small model.
#[derive(Clone, Copy, Debug)]
pub struct Stack;

impl Storage for Stack {
    type Q<T: Real> = Short<T, PART>;
    type V<T: Real> = Short<T, PART>;
    type Z<T: Real> = Short<T, STATES>;
    type U<T: Real> = Short<T, PART>;
    type X<T: Real> = Short<T, { 2 * PART + STATES }>;
    type List<T: Real> = DVector<T>;

    fn holds(model: &Shared) -> bool {
        let layout = model.layout();
        layout.positions <= PART && layout.inputs <= PART && layout.states <= STATES
    }
}

/// For a plain model with these numbers of positions, of velocities, and of both. One more position is a free body.
#[derive(Clone, Copy, Debug)]
pub struct Exact<const Q: usize, const V: usize, const X: usize>;

impl<const Q: usize, const V: usize, const X: usize> Storage for Exact<Q, V, X> {
    type Q<T: Real> = SVector<T, Q>;
    type V<T: Real> = SVector<T, V>;
    type Z<T: Real> = SVector<T, 0>;
    type U<T: Real> = Short<T, V>;
    type X<T: Real> = SVector<T, X>;
    type List<T: Real> = SVector<T, 0>;
    const IS_PLAIN: bool = true;

    fn holds(model: &Shared) -> bool {
        let switches = !(model.events.is_empty() && model.branches.is_empty() && model.rows.is_empty());
        !switches && model.scenery.is_none() && model.layout().inputs <= V && Self::layout(model) == model.layout()
    }

    #[inline(always)]
    fn layout(model: &Shared) -> Layout<'_> {
        let free: &[[usize; 2]] = if Q > V { &[[0, 0]] } else { &[] };
        Layout::new([Q, V, 0, model.layout().inputs], free, &[]).with_start(model.interface.start.as_deref())
    }
}

/// A vector of at most `N` entries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Short<T, const N: usize> {
    entries: [T; N],
    length: usize,
}

impl<T: Real, const N: usize> Dense<T> for Short<T, N> {
    type Each<U: Copy> = Vec<U>;

    fn each<U: Copy>(rows: usize, value: U) -> Vec<U> {
        vec![value; rows]
    }

    #[inline(always)]
    fn zeroed(rows: usize, columns: usize) -> Self {
        assert!(rows * columns <= N, "only a model that the stack holds is put there");
        Self { entries: [T::lit(0.0); N], length: rows * columns }
    }

    #[inline(always)]
    fn dimensions(&self) -> (usize, usize) {
        (self.length, 1)
    }

    #[inline(always)]
    fn flat(&self) -> &[T] {
        &self.entries[..self.length.min(N)]
    }

    #[inline(always)]
    fn flat_mut(&mut self) -> &mut [T] {
        &mut self.entries[..self.length.min(N)]
    }
}
