//! The exact derivatives of an explicit step, by the chain rule through its stages.

use super::dense::{add_product, add_to, axpy, columns_mut, copy, joined, part, piece};
use super::linearize::{position_rate_tangent, twist_of};
use super::{Dense, Explicit, Linearization, Linearize, Model, StateOf};
use crate::Real;

/// How far into the step the stage after each one stands.
const NEXT_STAGES: [f64; 4] = [0.5, 0.5, 1.0, 1.0];

/// All columns through one stage after the other. It serves where q changes as a vector, and with q̇ of the same stage.
#[inline(always)]
pub fn by_stages<M: Linearize>(
    model: &M,
    method: Explicit,
    state: &StateOf<M>,
    u: &M::U,
    h: M::T,
) -> (StateOf<M>, M::A, M::B) {
    let layout = model.layout();
    let (n, size, one) = (layout.velocities, layout.tangent(), M::T::lit(1.0));
    let mut a = M::A::zeroed(size, size);
    let mut b = M::B::zeroed(size, layout.inputs);
    (0..size).for_each(|at| copy(a.flat_mut(), at * (size + 1), &[one]));
    let (mut stage_a, mut stage_b) = (a.clone(), b.clone());
    let mut next_stages = NEXT_STAGES.map(M::T::lit).into_iter();
    let mut slope = M::D::zeroed(size, 1);
    let end = method.step(model, state, h, |stage, share| {
        let own = model.linearize(stage, u);
        let ahead = h * next_stages.next().unwrap_or(one);
        for (at, (total, dx)) in columns_mut(a.flat_mut(), size).zip(columns_mut(stage_a.flat_mut(), size)).enumerate()
        {
            rate_change(&own, &mut slope, dx, [&[], &[]]);
            carry(total, dx, slope.flat(), share, ahead);
            add_to(dx, at, one);
        }
        for (at, (total, dx)) in columns_mut(b.flat_mut(), size).zip(columns_mut(stage_b.flat_mut(), size)).enumerate()
        {
            let of_velocities = part(own.dqdd_du.flat(), at * n..(at + 1) * n);
            let of_states = part(own.dzdot_du.flat(), at * layout.states..(at + 1) * layout.states);
            rate_change(&own, &mut slope, dx, [of_velocities, of_states]);
            carry(total, dx, slope.flat(), share, ahead);
        }
        joined([stage.qd.flat(), own.qdd.flat(), model.z_dot(stage, u).flat()])
    });
    (end, a, b)
}

/// The change of (q̇, q̈, ż) for a change `dx` of the state, and with what an input adds `directly` to the last two.
#[inline(always)]
fn rate_change<M: Linearize>(own: &Linearization<M>, slope: &mut M::D, dx: &[M::T], directly: [&[M::T]; 2]) {
    let n = own.qdd.flat().len();
    slope.flat_mut().fill(M::T::lit(0.0));
    let (qd, rest) = slope.flat_mut().split_at_mut_checked(n).unwrap_or_default();
    let (qdd, z_dot) = rest.split_at_mut_checked(n).unwrap_or_default();
    copy(qd, 0, part(dx, n..2 * n));
    copy(qdd, 0, directly[0]);
    copy(z_dot, 0, directly[1]);
    add_product(qdd, own.dqdd_dq.flat(), dx);
    add_product(qdd, own.dqdd_dqd.flat(), part(dx, n..2 * n));
    add_product(qdd, own.dqdd_dz.flat(), part(dx, 2 * n..dx.len()));
    add_product(z_dot, own.dzdot_dx.flat(), dx);
}

/// Adds a stage's `share` of its slope to the step, and gives the next stage what it adds there.
#[inline(always)]
fn carry<T: Real>(total: &mut [T], next: &mut [T], slope: &[T], share: T, ahead: T) {
    axpy(total, share, slope);
    next.iter_mut().zip(slope).for_each(|(next, &slope)| *next = ahead * slope);
}

/// One column after the other through all stages. It serves every method, and free bodies.
pub fn by_columns<M: Linearize>(
    model: &M,
    method: Explicit,
    state: &StateOf<M>,
    u: &M::U,
    h: M::T,
) -> (StateOf<M>, M::A, M::B) {
    let mut stages = [const { None }; 4];
    let mut unfilled = stages.iter_mut();
    let end = method.step(model, state, h, |stage, share| {
        let linearization = model.linearize(stage, u);
        let rate = joined([model.position_rate(stage).flat(), linearization.qdd.flat(), model.z_dot(stage, u).flat()]);
        unfilled
            .next()
            .into_iter()
            .for_each(|slot| *slot = Some((stage.clone(), share, linearization.clone(), M::X::clone(&rate))));
        rate
    });
    let size = model.layout().tangent();
    let inputs = model.layout().inputs;
    let mut a = M::A::zeroed(size, size);
    let mut b = M::B::zeroed(size, inputs);
    for column in 0..size + inputs {
        let mut change = M::D::zeroed(size, 1);
        let mut du = model.zero_input();
        let (unit, jacobian, at) = if column < size {
            (change.flat_mut(), a.flat_mut(), column)
        } else {
            (du.flat_mut(), b.flat_mut(), column - size)
        };
        copy(unit, at, &[M::T::lit(1.0)]);
        copy(jacobian, at * size, step_tangent(model, method, &stages, (state, &end), (&change, &du), h).flat());
    }
    (end, a, b)
}

/// A stage's state, its share of the step, and its linearization and rate.
type Stage<M> = Option<(StateOf<M>, <M as Model>::T, Linearization<M>, <M as Model>::X)>;

/// Carries one change of the start and the inputs through the stages of a step.
fn step_tangent<M: Linearize>(
    model: &M,
    method: Explicit,
    stages: &[Stage<M>; 4],
    (start, end): (&StateOf<M>, &StateOf<M>),
    (change, du): (&M::D, &M::U),
    h: M::T,
) -> M::D {
    let layout = model.layout();
    let n = model.layout().velocities;
    let dq = model.position_rate(&StateOf::<M> { qd: piece(change.flat(), 0, n), ..start.clone() });
    let first: M::X = joined([dq.flat(), change.flat().get(n..).unwrap_or_default()]);
    // The end before its quaternions were normalised, and its change.
    let mut raw = model.state_to_vector(start);
    let mut total = first.clone();
    let mut dx = first.clone();
    for ((state, share, linearization, rate), next) in stages.iter().flatten().zip(NEXT_STAGES.map(M::T::lit)) {
        let slope = linearization.rate_tangent(model, state, &dx, du);
        axpy(raw.flat_mut(), *share, rate.flat());
        axpy(total.flat_mut(), *share, slope.flat());
        dx = first.clone();
        axpy(dx.flat_mut(), h * next, slope.flat());
    }
    let mut delta = model.state_from_vector(end.t, &total);
    let mut raw: M::Q = piece(raw.flat(), 0, layout.positions);
    if method == Explicit::SemiImplicitEuler {
        let midway = StateOf::<M> { q: start.q.clone(), ..end.clone() };
        (delta.q, raw) = (dq, start.q.clone());
        let slope = position_rate_tangent(model, &midway, &delta);
        axpy(delta.q.flat_mut(), h, slope.flat());
        axpy(raw.flat_mut(), h, model.position_rate(&midway).flat());
    }
    joined([twist_of(model, &raw, &delta.q).flat(), delta.qd.flat(), delta.z.flat()])
}
