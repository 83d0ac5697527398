//! One step with contacts: half a drift, the kick of all forces at that midpoint, and half a drift.
//!
//! Without contacts that is Verlet's method, which is exact in free fall. The forces that depend on velocities
//! are taken at the start, or in a second pass at the mean, and linear dampers at the end.

use super::kick::{Note, Outcome, kick, with_touches};
use super::room::with_room;
use super::scene::Scene;
use super::touch::{Lines, Stage, TWIST, Touch};
use crate::model::dense::{axpy, copy};
use crate::model::free::{conjugate, normalised, product, read, rotate, square};
use crate::model::layout::Freedom;
use crate::{Dense, Dynamics, Explicit, Float, Model, Real, StateOf};

type Scalar<M> = <<M as Model>::T as Real>::Scalar;

pub struct Stepped<M: Model> {
    pub state: StateOf<M>,
    /// Of the smooth forces, in the middle of the step.
    pub power: M::T,
    /// 1 in the lanes in which anything touched.
    pub touched: M::T,
    pub is_solved: bool,
}

/// [`Dynamics::step`] for a model with a scene.
#[inline(always)]
pub fn with_contacts<M: Dynamics>(
    model: &M,
    scene: &Scene,
    method: Explicit,
    state: &StateOf<M>,
    u: &M::U,
    h: M::T,
) -> StateOf<M> {
    let Stepped { state: mut end, touched, .. } = step(model, scene, method, state, h, |_| u.clone(), None);
    if scene.flies_freely() && touched != M::T::lit(1.0) {
        let smooth = method.step(
            model,
            state,
            h,
            #[inline(always)]
            |state, _| model.rate(state, u),
        );
        let pairs = [
            (end.q.flat_mut(), smooth.q.flat()),
            (end.qd.flat_mut(), smooth.qd.flat()),
            (end.z.flat_mut(), smooth.z.flat()),
        ];
        for (own, other) in pairs {
            own.iter_mut().zip(other).for_each(|(own, &other)| *own = touched.select(*own, other));
        }
    }
    end
}

/// The Euler methods take one pass, and any other two. The touches of the last that had an impulse go to `note`.
#[inline(always)]
pub fn step<M: Dynamics>(
    model: &M,
    scene: &Scene,
    method: Explicit,
    state: &StateOf<M>,
    h: M::T,
    mut input: impl FnMut(&StateOf<M>) -> M::U,
    mut note: Note<Scalar<M>>,
) -> Stepped<M> {
    let zero = M::T::lit(0.0);
    let half = M::T::lit(0.5);
    let n = model.layout().velocities;
    let middle = drifted(model, state, &state.qd, half * h);
    let mut mean = middle.clone();
    let mut qdd = M::V::zeroed(n, 1);
    let mut passes = if method == Explicit::Rk4 { 2 } else { 1 };
    loop {
        passes -= 1;
        let u = input(&mean);
        let mut kicked = Stepped::<M> { state: middle.clone(), power: zero, touched: zero, is_solved: true };
        let mut drift = middle.qd.clone();
        let note = note.as_deref_mut().filter(|_| passes == 0);
        model.stage(
            &mean,
            &qdd,
            &u,
            h,
            #[inline(always)]
            |values| kick_each_lane(model, scene, values, h, &mut kicked, drift.flat_mut(), note),
        );
        axpy(kicked.state.z.flat_mut(), h, model.z_dot(&mean, &u).flat());
        if passes == 0 {
            kicked.state = drifted(model, &kicked.state, &drift, half * h).at(state.t + h);
            return kicked;
        }
        let velocities = middle.qd.flat().iter().zip(kicked.state.qd.flat());
        for ((mean, qdd), (&old, &new)) in mean.qd.flat_mut().iter_mut().zip(qdd.flat_mut()).zip(velocities) {
            *mean = half * (old + new);
            *qdd = h.select((new - old) / h, zero);
        }
        mean.z.flat_mut().iter_mut().zip(kicked.state.z.flat()).for_each(|(mean, &new)| *mean = half * (*mean + new));
    }
}

/// The solver branches on its numbers, so it takes one lane at a time.
#[inline(always)]
fn kick_each_lane<M: Dynamics>(
    model: &M,
    scene: &Scene,
    values: &[M::T],
    h: M::T,
    kicked: &mut Stepped<M>,
    drift: &mut [M::T],
    mut note: Note<Scalar<M>>,
) {
    let n = drift.len();
    let velocity = kicked.state.qd.flat_mut();
    kicked.power = values[n];
    let only_lane = M::T::as_scalars(values).filter(|_| M::T::LANES == 1);
    let copied = if only_lane.is_some() { 0 } else { values.len() };
    let is_done = with_room(2 * n + copied, Scalar::<M>::lit(0.0), |room| {
        let (own_velocity, room) = room.split_at_mut(n);
        let (own_drift, own_values) = room.split_at_mut(n);
        M::T::part(
            #[inline(always)]
            || {
                for at in 0..M::T::LANES {
                    copy_lane(own_velocity, velocity, at);
                    copy_lane(own_values, values, at);
                    let values = only_lane.unwrap_or(own_values);
                    let stage = Stage { scene, events: model.events(), values, h: h.lane(at) };
                    let Outcome { is_solved, has_touched } =
                        kick_forwards(stage, own_velocity, own_drift, note.as_deref_mut());
                    let is_own = M::T::from_lanes(|lane| Scalar::<M>::from_index(usize::from(lane == at)));
                    for (all, own) in [(&mut *velocity, &*own_velocity), (&mut *drift, &*own_drift)] {
                        all.iter_mut()
                            .zip(own)
                            .for_each(|(all, &own)| *all = is_own.select(M::T::from_lanes(|_| own), *all));
                    }
                    kicked.touched = if has_touched { kicked.touched + is_own } else { kicked.touched };
                    kicked.is_solved &= is_solved;
                }
            },
        );
    });
    if is_done.is_none() {
        velocity.fill(M::T::lit(f64::NAN));
    }
}

#[inline(always)]
fn copy_lane<T: Real>(own: &mut [T::Scalar], all: &[T], at: usize) {
    match T::as_scalars(all) {
        Some(all) => own.iter_mut().zip(all.chunks_exact(T::LANES)).for_each(|(own, lanes)| *own = lanes[at]),
        None => own.iter_mut().zip(all).for_each(|(own, all)| *own = all.lane(at)),
    }
}

/// A step without room has no result. One that does not go forwards knows no contacts, whose law cannot be reversed.
fn kick_forwards<T: Float>(stage: Stage<T>, velocity: &mut [T], drift: &mut [T], note: Note<T>) -> Outcome {
    let is_sound = stage.values[..velocity.len()].iter().all(|change| change.is_finite());
    if !(is_sound && stage.h > T::lit(0.0)) {
        axpy(velocity, T::lit(1.0), stage.values);
        drift.copy_from_slice(velocity);
        return Outcome { is_solved: true, has_touched: false };
    }
    kick(stage, velocity, drift, note).unwrap_or_else(|| {
        velocity.fill(T::lit(f64::NAN));
        Outcome { is_solved: false, has_touched: true }
    })
}

/// Moves the positions at `velocity` for the time `span`. A free body's own velocity keeps its direction in the world.
#[inline(always)]
fn drifted<M: Model>(model: &M, state: &StateOf<M>, velocity: &M::V, span: M::T) -> StateOf<M> {
    let lit = M::T::lit;
    let mut moved = state.clone().at(state.t + span);
    let (q, velocity) = (state.q.flat(), velocity.flat());
    model.layout().for_each_freedom(
        #[inline(always)]
        |freedom| match freedom {
            Freedom::Coordinate(at, by) => {
                copy(moved.q.flat_mut(), at, &[span.mul_add(read::<_, 1>(velocity, by)[0], read::<_, 1>(q, at)[0])]);
            }
            Freedom::Body(body) => {
                let [x, y, z, attitude @ ..] = body.pose(q);
                let twist = body.twist(velocity);
                let [dx, dy, dz] = rotate(attitude, read(&twist, 0));
                // A quaternion of any length, from the series of tan(θ / 2) / θ.
                let spin: [M::T; 3] = read(&twist, 3);
                let angle_squared = span * span * square(spin);
                let factor = span * (lit(0.5) + angle_squared * (lit(1.0 / 24.0) + angle_squared * lit(1.0 / 240.0)));
                let turn = [factor * spin[0], factor * spin[1], factor * spin[2], lit(1.0)];
                let [a, b, c, d] = product(attitude, turn);
                let pose = [span.mul_add(dx, x), span.mul_add(dy, y), span.mul_add(dz, z), a, b, c, d];
                body.set_pose(moved.q.flat_mut(), normalised(pose));
                let mut own = body.twist(state.qd.flat());
                let linear = rotate(conjugate(turn), read(&own, 0));
                copy(&mut own, 0, &linear);
                body.set_twist(moved.qd.flat_mut(), own);
            }
        },
    );
    moved
}

type Visitor<'a, T> = &'a mut dyn FnMut(&Touch<T>, Option<T>);

/// Calls `visit` with each line, and each place at which solids touch or overlap, and with half the width of the thinner.
pub fn look<M: Dynamics<T: Float>>(model: &M, scene: &Scene, state: &StateOf<M>, u: &M::U, visit: Visitor<M::T>) {
    let zero = M::T::lit(0.0);
    let still = M::V::zeroed(model.layout().velocities, 1);
    model.stage(state, &still, u, zero, |values| {
        let stage = Stage { scene, events: model.events(), values, h: zero };
        with_room(scene.carriers.len(), [zero; TWIST], |twists| {
            with_touches(stage, still.flat(), twists, Lines::All, &mut |touches, _| {
                touches.iter().for_each(|touch| visit(touch, stage.thinner(touch)));
            })
        });
    });
}
