//! The derivatives of the dynamics, as state-space matrices and as the Jacobians of a step.

use core::array::from_fn;

use super::dense::{add_transposed_product, axpy, copy, gemv, joined, part, part_mut};
use super::free::{self, cross, read};
use super::{Dense, Dynamics, Explicit, Model, StateOf, step_jacobians};
use crate::batch::lanes::{gather, lane};
use crate::batch::{self, Group, Wide, Work};
use crate::model::layout::Freedom;
use crate::{Float, Real};

/// A model with `derive linearize`. Derivatives by a free body's pose are in the axes of its velocities.
#[diagnostic::on_unimplemented(note = "add `derive linearize;` to the model, or pass `--derive linearize`")]
pub trait Linearize: Dynamics {
    /// Accelerations by first-order states.
    type VZ: Dense<Self::T>;
    /// Accelerations by inputs.
    type VU: Dense<Self::T>;
    /// Rates of first-order states by the whole state.
    type ZD: Dense<Self::T>;
    /// Rates of first-order states by inputs.
    type ZU: Dense<Self::T>;
    /// The state by the state.
    type A: Dense<Self::T>;
    /// The state by the inputs.
    type B: Dense<Self::T>;

    /// [`Dynamics::Lanes`] again, which generic code cannot know to have derivatives.
    #[doc(hidden)]
    type LinearLanes<L: Real<Scalar = <Self::T as Real>::Scalar>>: Linearize<
            T = L,
            Q = <Self::Lanes<L> as Model>::Q,
            V = <Self::Lanes<L> as Model>::V,
            Z = <Self::Lanes<L> as Model>::Z,
            U = <Self::Lanes<L> as Model>::U,
        >;

    #[doc(hidden)]
    fn with_derivatives<L: Real<Scalar = <Self::T as Real>::Scalar>>(lanes: &Self::Lanes<L>) -> &Self::LinearLanes<L>;

    /// q̈ with its exact derivatives.
    fn linearize(&self, state: &StateOf<Self>, u: &Self::U) -> Linearization<Self>;

    /// [`linearize`](Self::linearize) at each state, as in [`forward_dynamics_batch`](Dynamics::forward_dynamics_batch).
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    #[track_caller]
    fn linearize_batch(&self, states: &[StateOf<Self>], u: &[Self::U], results: &mut [Linearization<Self>])
    where
        Self::T: Float,
    {
        batch::run(self, &Derivatives, 1, Group { states, given: u, results });
    }

    /// The state after [`step`](Dynamics::step), and its exact derivatives by the state and by the inputs.
    #[inline]
    fn step_jacobians(
        &self,
        method: Explicit,
        state: &StateOf<Self>,
        u: &Self::U,
        h: Self::T,
    ) -> (StateOf<Self>, Self::A, Self::B) {
        if self.layout().has_rotations() || method == Explicit::SemiImplicitEuler {
            step_jacobians::by_columns(self, method, state, u, h)
        } else {
            step_jacobians::by_stages(self, method, state, u, h)
        }
    }
}

/// q̈ and its derivatives at one state.
#[derive(Clone, Debug)]
pub struct Linearization<M: Linearize> {
    /// q̈
    pub qdd: M::V,
    /// ∂q̈/∂q
    pub dqdd_dq: M::W,
    /// ∂q̈/∂q̇
    pub dqdd_dqd: M::W,
    /// ∂q̈/∂z
    pub dqdd_dz: M::VZ,
    /// ∂q̈/∂u
    pub dqdd_du: M::VU,
    /// ∂ż/∂(q, q̇, z)
    pub dzdot_dx: M::ZD,
    /// ∂ż/∂u
    pub dzdot_du: M::ZU,
    /// ∂(A q̇ + b)/∂q of the constraints.
    pub drates_dq: M::CV,
    /// The rate of a change of q by that change, if a free body makes it other than zero.
    drift: Option<M::W>,
}

/// Zeros, as room for [`Linearize::linearize_batch`].
impl<M: Linearize> Default for Linearization<M> {
    fn default() -> Self {
        fn zeros<T, D: Dense<T>>() -> D {
            D::zeroed(0, 1)
        }
        Self {
            qdd: zeros(),
            dqdd_dq: zeros(),
            dqdd_dqd: zeros(),
            dqdd_dz: zeros(),
            dqdd_du: zeros(),
            dzdot_dx: zeros(),
            dzdot_du: zeros(),
            drates_dq: zeros(),
            drift: None,
        }
    }
}

type Results<M> = (
    <M as Model>::V,
    <M as Dynamics>::W,
    <M as Dynamics>::W,
    <M as Linearize>::VZ,
    <M as Linearize>::VU,
    <M as Linearize>::ZD,
    <M as Linearize>::ZU,
    <M as Dynamics>::CV,
);

/// Puts the results of the generated function together.
#[inline(always)]
pub fn linearization<M: Linearize>(model: &M, state: &StateOf<M>, results: Results<M>) -> Linearization<M> {
    let layout = model.layout();
    let n = model.layout().velocities;
    // A change in the body's axes turns with it: its rate is −ad(twist) times itself.
    let drift = layout.has_rotations().then(|| {
        let mut drift = M::W::zeroed(n, n);
        for (&[_, at], axis) in layout.free.iter().flat_map(|body| (0..3).map(move |axis| (body, axis))) {
            let unit = from_fn(|i| M::T::lit(if i == axis { 1.0 } else { 0.0 }));
            let [by_linear, by_angular] = [at, at + 3].map(|first| cross(unit, read(state.qd.flat(), first)));
            copy(drift.flat_mut(), (at + axis) * n + at, &by_angular);
            copy(drift.flat_mut(), (at + 3 + axis) * n + at, [by_linear, by_angular].as_flattened());
        }
        for (&[_, at], axis) in layout.balls.iter().flat_map(|ball| (0..3).map(move |axis| (ball, axis))) {
            let unit = from_fn(|i| M::T::lit(if i == axis { 1.0 } else { 0.0 }));
            copy(drift.flat_mut(), (at + axis) * n + at, &cross(unit, read(state.qd.flat(), at)));
        }
        drift
    });
    let (qdd, dqdd_dq, dqdd_dqd, dqdd_dz, dqdd_du, dzdot_dx, dzdot_du, drates_dq) = results;
    Linearization { qdd, dqdd_dq, dqdd_dqd, dqdd_dz, dqdd_du, dzdot_dx, dzdot_du, drates_dq, drift }
}

/// Copies a matrix with `rows` rows into one with `size`, with its first entry at `(row, column)`.
#[inline]
fn place<T: Copy>(whole: &mut [T], size: usize, (row, column): (usize, usize), block: &[T], rows: usize) {
    for (at, entries) in block.chunks(rows.max(1)).enumerate() {
        copy(whole, (column + at) * size + row, entries);
    }
}

#[allow(non_snake_case, reason = "A and B are the symbols of the state-space form")]
impl<M: Linearize> Linearization<M> {
    /// Writes each lane to its place.
    #[inline(always)]
    pub(crate) fn scatter<N: Linearize<T = <M::T as Real>::Scalar>>(&self, places: &mut [Linearization<N>]) {
        for (at, place) in (0..M::T::LANES).zip(places) {
            place.qdd = lane(&self.qdd, at);
            place.dqdd_dq = lane(&self.dqdd_dq, at);
            place.dqdd_dqd = lane(&self.dqdd_dqd, at);
            place.dqdd_dz = lane(&self.dqdd_dz, at);
            place.dqdd_du = lane(&self.dqdd_du, at);
            place.dzdot_dx = lane(&self.dzdot_dx, at);
            place.dzdot_du = lane(&self.dzdot_du, at);
            place.drates_dq = lane(&self.drates_dq, at);
            place.drift = self.drift.as_ref().map(|drift| lane(drift, at));
        }
    }

    /// The numbers of velocities, of first-order states, and of both with the positions.
    #[inline(always)]
    fn sizes(&self) -> (usize, usize, usize) {
        let n = self.qdd.flat().len();
        let states = self.dqdd_dz.flat().len().checked_div(n).unwrap_or(0);
        (n, states, 2 * n + states)
    }

    /// A of δẋ = A δx + B δu, for x = (q, q̇, z).
    pub fn A(&self) -> M::A {
        let (n, states, size) = self.sizes();
        let mut a = M::A::zeroed(size, size);
        place(a.flat_mut(), size, (0, 0), self.drift.as_ref().map_or(&[], Dense::flat), n);
        (0..n).for_each(|i| copy(a.flat_mut(), (n + i) * size + i, &[M::T::lit(1.0)]));
        for (at, block) in [self.dqdd_dq.flat(), self.dqdd_dqd.flat(), self.dqdd_dz.flat()].into_iter().enumerate() {
            place(a.flat_mut(), size, (n, at * n), block, n);
        }
        place(a.flat_mut(), size, (2 * n, 0), self.dzdot_dx.flat(), states);
        a
    }

    /// B of δẋ = A δx + B δu.
    pub fn B(&self) -> M::B {
        let (n, states, size) = self.sizes();
        let mut b = M::B::zeroed(size, self.dqdd_du.flat().len().checked_div(n).unwrap_or(0));
        place(b.flat_mut(), size, (n, 0), self.dqdd_du.flat(), n);
        place(b.flat_mut(), size, (2 * n, 0), self.dzdot_du.flat(), states);
        b
    }

    /// Adds the gradient of `weights`·(q̈, ż) by (δx, δu). `weights` has the entries of a δx.
    #[inline(always)]
    pub(crate) fn add_gradient(&self, gradient: &mut [M::T], weights: &[M::T]) {
        let (n, _, size) = self.sizes();
        let (of_velocities, of_states) = (part(weights, n..2 * n), part(weights, 2 * n..size));
        let end = gradient.len();
        let mut add = |first, block, weights| add_transposed_product(part_mut(gradient, first..end), block, weights);
        add(0, self.dqdd_dq.flat(), of_velocities);
        add(n, self.dqdd_dqd.flat(), of_velocities);
        add(2 * n, self.dqdd_dz.flat(), of_velocities);
        add(size, self.dqdd_du.flat(), of_velocities);
        add(0, self.dzdot_dx.flat(), of_states);
        add(size, self.dzdot_du.flat(), of_states);
    }

    /// The change of the state's rate for a change `dx` of the state as one vector.
    pub(super) fn rate_tangent(&self, model: &M, state: &StateOf<M>, dx: &M::X, du: &M::U) -> M::X {
        let delta = model.state_from_vector(state.t, dx);
        let one = M::T::lit(1.0);
        let moved = twist_of(model, &state.q, &delta.q);
        let change: M::D = joined([moved.flat(), delta.qd.flat(), delta.z.flat()]);
        let mut qdd = M::V::zeroed(moved.flat().len(), 1);
        let mut z_dot = M::Z::zeroed(delta.z.flat().len(), 1);
        let by = [
            (self.dqdd_dq.flat(), moved.flat()),
            (self.dqdd_dqd.flat(), delta.qd.flat()),
            (self.dqdd_dz.flat(), delta.z.flat()),
            (self.dqdd_du.flat(), du.flat()),
        ];
        by.into_iter().for_each(|(matrix, x)| gemv(qdd.flat_mut(), one, matrix, x));
        gemv(z_dot.flat_mut(), one, self.dzdot_dx.flat(), change.flat());
        gemv(z_dot.flat_mut(), one, self.dzdot_du.flat(), du.flat());
        joined([position_rate_tangent(model, state, &delta).flat(), qdd.flat(), z_dot.flat()])
    }
}

/// A change of q in the axes of the velocities.
pub(super) fn twist_of<M: Dynamics>(model: &M, q: &M::Q, dq: &M::Q) -> M::V {
    let mut twist = M::V::zeroed(model.layout().velocities, 1);
    model.layout().for_each_freedom(|freedom| match freedom {
        Freedom::Coordinate(at, by) => copy(twist.flat_mut(), by, &read::<_, 1>(dq.flat(), at)),
        Freedom::Body(body) => body.set_twist(twist.flat_mut(), free::twist(body.pose(q.flat()), body.pose(dq.flat()))),
    });
    twist
}

/// The change of the rate of q for a change `delta` of the state.
pub(super) fn position_rate_tangent<M: Dynamics>(model: &M, state: &StateOf<M>, delta: &StateOf<M>) -> M::Q {
    let mut tangent = model.position_rate(&StateOf::<M> { qd: delta.qd.clone(), ..state.clone() });
    model.layout().for_each_body(|body| {
        let pose = body.pose(state.q.flat());
        let moved = body.pose(delta.q.flat());
        let twist = body.twist(state.qd.flat());
        let turned = free::rotate(read(&pose, 3), cross(read(&free::twist(pose, moved), 3), read(&twist, 0)));
        let spun = free::product(read(&moved, 3), [twist[3], twist[4], twist[5], M::T::lit(0.0)]);
        let mut own = body.pose(tangent.flat());
        axpy(&mut own, M::T::lit(1.0), &turned);
        axpy(&mut own[3..], M::T::lit(0.5), &spun);
        body.set_pose(tangent.flat_mut(), own);
    });
    tangent
}

/// The [`RateJacobian`](super::RateJacobian) of a model that has its derivatives.
pub fn rate_jacobian<M: Linearize>(model: &M, state: &StateOf<M>, u: &M::U, columns: &mut [M::T]) {
    let linearization = model.linearize(state, u);
    let size = model.state_to_vector(state).flat().len();
    for (at, column) in columns.chunks_mut(size).enumerate() {
        let mut dx = M::X::zeroed(size, 1);
        let mut du = model.zero_input();
        match at.checked_sub(size) {
            None => copy(dx.flat_mut(), at, &[M::T::lit(1.0)]),
            Some(input) => copy(du.flat_mut(), input, &[M::T::lit(1.0)]),
        }
        copy(column, 0, linearization.rate_tangent(model, state, &dx, &du).flat());
    }
}

struct Derivatives;

impl<M: Linearize<T: Float>> Work<M> for Derivatives {
    type Given = M::U;
    type Result = Linearization<M>;

    #[inline(always)]
    fn run<L: Real<Scalar = M::T>>(
        &self,
        wide: &mut Wide<M::Lanes<L>>,
        Group { states, given, results }: Group<M, Self>,
    ) {
        gather(&mut wide.u, states.len(), |at| &given[at]);
        M::with_derivatives(&wide.model).linearize(&wide.state, &wide.u).scatter(results);
    }
}
