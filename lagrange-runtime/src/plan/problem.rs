//! What the generator gives of a plan: its costs and rows, their derivatives, and room of the right size.

use core::ops::Range;

use super::knot::Knot;
use crate::{Dense, Explicit, Float, Linearize, StateOf, project};

/// Where a cost or a row applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// At the start of each step.
    Running,
    /// At the end of the last. It repeats the running rows that hold no input.
    Final,
}

/// One scalar row of a `require`, as c ≤ 0 or c = 0.
#[derive(Clone, Debug)]
pub struct Requirement {
    /// As it was written.
    pub text: &'static str,
    /// The place of its comparison among those of the plan.
    pub number: usize,
    /// Whether it is c = 0.
    pub is_equality: bool,
    /// Whether it applies at the start of the first step too.
    pub holds_input: bool,
    /// Whether its slopes are the same at every state and input.
    pub is_linear: bool,
    /// Whether it bounds one input by a function of time alone.
    pub is_input_bound: bool,
    /// The entries of (δx, δu) outside which its slopes are zero.
    pub columns: Range<usize>,
}

impl Requirement {
    /// By how much this value of c misses it.
    #[inline(always)]
    pub(crate) fn miss<T: Float>(&self, value: T) -> T {
        if self.is_equality { value.abs() } else { Float::max(value, T::lit(0.0)) }
    }
}

/// A plan's cost and rows at one state, with their derivatives by (δx, δu).
pub struct Terms<M: Plan<P>, const P: usize> {
    /// The cost. A running one is per second.
    pub cost: M::T,
    /// The value of each row.
    pub rows: M::Rows,
    /// Of the cost.
    pub gradient: M::Wide,
    /// Of the cost, after Gauss and Newton: what is inside a square counts as linear.
    pub hessian: M::Square,
    /// Those of each row in its columns, one row after the other.
    pub slopes: M::Slopes,
}

/// The plan number `P` of a model. A model that is loaded at run time has one implementation, and goes by `plan`.
pub trait Plan<const P: usize>: Linearize<T: Float> {
    /// One number for each entry of (δx, δu).
    type Wide: Dense<Self::T>;
    /// Such a column for each of those entries.
    type Square: Dense<Self::T>;
    /// One for each entry of δx.
    type ByState: Dense<Self::T>;
    /// One for each input.
    type ByInput: Dense<Self::T>;
    /// The inputs by the state.
    type Gain: Dense<Self::T>;
    /// One number for each row of the phase that has more.
    type Rows: Dense<Self::T>;
    /// Likewise for each slope.
    type Slopes: Dense<Self::T>;
    /// One for each step, and one for the end.
    type Knots: Store<Knot<Self, P>>;

    /// The rows of a phase.
    fn requirements(&self, plan: usize, phase: Phase) -> &[Requirement];

    /// Whether a row is not linear, or the cost has another Hessian than that of [`Terms`].
    fn is_curved(&self, plan: usize) -> bool;

    /// The cost and the rows.
    fn plan_values(&self, plan: usize, phase: Phase, state: &StateOf<Self>, u: &Self::U) -> (Self::T, Self::Rows);

    /// The same with their derivatives.
    fn plan_terms(&self, plan: usize, phase: Phase, state: &StateOf<Self>, u: &Self::U) -> Terms<Self, P>;

    /// The plan's `control`, if it has one.
    fn first_guess(&self, plan: usize, state: &StateOf<Self>) -> Option<Self::U>;
}

/// A list whose length the plan gives.
pub trait Store<K>: AsRef<[K]> + AsMut<[K]> + Clone {
    /// An array ignores `count`.
    fn filled(count: usize, entry: &K) -> Self;
}

/// Only a repeated copy that a call returns is built in its place. Anything else takes twice the stack.
impl<K: Copy, const N: usize> Store<K> for [K; N] {
    #[inline(never)]
    fn filled(_: usize, entry: &K) -> Self {
        [*entry; N]
    }
}

#[cfg(feature = "alloc")]
impl<K: Clone> Store<K> for alloc::vec::Vec<K> {
    fn filled(count: usize, entry: &K) -> Self {
        alloc::vec![entry.clone(); count]
    }
}

/// Where generated code keeps `N` knots. A long plan of a robot would not fit on a thread's stack.
#[cfg(feature = "alloc")]
pub type Knots<K, const N: usize> = alloc::vec::Vec<K>;
/// Where generated code keeps `N` knots.
#[cfg(not(feature = "alloc"))]
pub type Knots<K, const N: usize> = [K; N];

/// A plan of a model, cut into steps.
#[derive(Clone)]
pub struct Problem<M: Plan<P>, const P: usize> {
    pub model: M,
    pub plan: usize,
    pub steps: usize,
    /// The length of one step.
    pub h: M::T,
}

impl<M: Plan<P>, const P: usize> Problem<M, P> {
    /// The length of δx.
    #[inline(always)]
    pub fn states(&self) -> usize {
        self.model.layout().tangent()
    }

    #[inline(always)]
    pub fn inputs(&self) -> usize {
        self.model.layout().inputs
    }

    /// The length of (δx, δu).
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.states() + self.inputs()
    }

    #[inline(always)]
    pub fn wide(&self) -> M::Wide {
        Dense::zeroed(self.width(), 1)
    }

    #[inline(always)]
    pub fn requirements(&self, phase: Phase) -> &[Requirement] {
        self.model.requirements(self.plan, phase)
    }

    pub fn zero_rows(&self) -> M::Rows {
        Dense::zeroed(self.requirements(Phase::Running).len().max(self.requirements(Phase::Final).len()), 1)
    }

    /// Takes out what a state has drifted from the model's constraints. Else a search would steer that error, to meet
    /// rows that follow from the constraints, or that those forbid.
    #[inline(always)]
    pub fn settle(&self, state: &mut StateOf<M>) {
        if !self.model.layout().holonomic.is_empty() {
            project(&self.model, state);
        }
    }

    /// The state after one step.
    #[inline(always)]
    pub fn step(&self, state: &StateOf<M>, u: &M::U) -> StateOf<M> {
        let mut end = self.model.step(Explicit::Rk4, state, u, self.h);
        self.settle(&mut end);
        end
    }

    /// What a cost is multiplied with.
    #[inline(always)]
    pub fn weight(&self, phase: Phase) -> M::T {
        if phase == Phase::Running { self.h } else { crate::Real::lit(1.0) }
    }

    /// Hands over each row that applies at a knot, with its place and those of its slopes.
    #[inline(always)]
    pub fn for_each_row(&self, place: Place, mut visit: impl FnMut(usize, &Requirement, Range<usize>)) {
        // Each arm has a constant table, so that its loop can be unrolled.
        match place {
            Place::Last => Self::visit_rows(self.requirements(Phase::Final), false, &mut visit),
            _ => Self::visit_rows(self.requirements(Phase::Running), place == Place::First, &mut visit),
        }
    }

    #[inline(always)]
    fn visit_rows(rows: &[Requirement], is_first: bool, visit: &mut impl FnMut(usize, &Requirement, Range<usize>)) {
        let mut offset = 0;
        for (at, row) in rows.iter().enumerate() {
            let end = offset + row.columns.len();
            if row.holds_input || !is_first {
                visit(at, row, offset..end);
            }
            offset = end;
        }
    }
}

/// Where a knot stands in the plan.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// Its state is given.
    First,
    Inner,
    /// It has no inputs.
    Last,
}

impl Place {
    #[inline(always)]
    pub fn phase(self) -> Phase {
        if self == Self::Last { Phase::Final } else { Phase::Running }
    }
}
