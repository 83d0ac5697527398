//! Batches and sweeps in vector lanes, against single calls.

use lagrange::prelude::*;
use lagrange::{Cause, Dense, Float, Linearization, Real};

use crate::support::{assert_close, files, interpret_file, scatter};

include_model!("models/cart_pole.lag");

lagrangian! {
    /// A free body, a constraint, a state, a branch and the time.
    model Mixed;
    derive linearize;
    coords a, b;
    states z;
    inputs push;
    free craft;
    body at craft { mass 2; inertia [1, 2, 2.5]; }
    kinetic a_dot^2 + (2 + sin(a)) * b_dot^2;
    potential tanh(a) * craft.p.x + if b < 0 { b^2 } else { 0 };
    force a = push * z;
    rate z = cos(t) - z;
    constraint a + b + sin(b) / 2 = 0;
}

lagrangian! {
    /// A stop and a friction, and a ball that is often in the ground.
    model Touching;
    coords a;
    inputs push;
    free craft;
    body at craft { mass 2; inertia [1, 2, 2.5]; }
    kinetic a_dot^2;
    force a = push;
    contact a + 0.5, restitution = 0.5;
    friction a = 0.3;
    solid ground: plane() at world;
    solid ball: sphere(0.1) at craft;
    collide ball, ground, friction = 0.4;
}

lagrangian! {
    /// Without solids, its rollouts stay in lanes.
    model Stopped;
    coords a, b;
    inputs push;
    kinetic a_dot^2 + (a_dot + b_dot)^2;
    force a = push;
    contact a + 0.5, restitution = 0.5;
    friction b = 0.3;
}

fn filled<T: Float, D: Dense<T>>(length: usize, seed: usize) -> D {
    let mut vector = D::zeroed(length, 1);
    vector.flat_mut().iter_mut().zip(&scatter(length, seed)).for_each(|(entry, &value)| *entry = T::lit(value));
    vector
}

fn points<M: Model<T: Float>>(model: &M, count: usize) -> (Vec<StateOf<M>>, Vec<M::U>) {
    let state = |at| model.displaced(&model.neutral(), &filled(model.layout().tangent(), at)).at(M::T::lit(at as f64));
    (0..count).map(|at| (state(at), filled(model.layout().inputs, at + 1))).unzip()
}

#[track_caller]
fn assert_same<T: Float, D: Dense<T>>(got: &D, want: &D) {
    let [got, want] = [got, want].map(|vector| Vec::from_iter(vector.flat().iter().map(|entry| entry.to_f64())));
    assert_close(&got, &want, 4096.0 * T::EPSILON.to_f64());
}

fn check_batches<M: Linearize<T: Float>>(model: &M, count: usize) {
    let (states, u) = points(model, count);
    let mut qdd = vec![model.neutral().qd; count];
    let mut forces = vec![model.neutral().qd; count];
    let mut linear: Vec<_> = (0..count).map(|_| Linearization::default()).collect();
    model.forward_dynamics_batch(&states, &u, &mut qdd);
    model.inverse_dynamics_batch(&states, &qdd, &mut forces);
    model.linearize_batch(&states, &u, &mut linear);
    for (at, state) in states.iter().enumerate() {
        assert_same(&qdd[at], &model.forward_dynamics(state, &u[at]));
        assert_same(&forces[at], &model.inverse_dynamics(state, &qdd[at]));
        let single = model.linearize(state, &u[at]);
        assert_same(&linear[at].A(), &single.A());
        assert_same(&linear[at].B(), &single.B());
        assert_same(&linear[at].drates_dq, &single.drates_dq);
    }
}

fn check_rollouts<M: Dynamics<T: Float>>(model: &M, count: usize, method: Explicit) {
    let steps = 3;
    let h = M::T::lit(0.01);
    let starts = points(model, count).0;
    let (mut states, u) = points(model, count * steps);
    model.rollout_batch(method, &starts, &u, h, &mut states);
    for (at, state) in states.iter().enumerate() {
        let before = if at % steps == 0 { &starts[at / steps] } else { &states[at - 1] };
        let single = model.step(method, before, &u[at], h);
        assert_same(&model.state_to_vector(state), &model.state_to_vector(&single));
        assert!(state.t == single.t);
    }
}

#[test]
fn batches_of_any_length_agree_with_single_calls() {
    for count in [0, 1, 7, 16, 35, 1030] {
        check_batches(&CartPole::<f64>::default(), count);
        check_batches(&CartPole::<f32>::default(), count);
        check_rollouts(&CartPole::<f32>::default(), count, Explicit::Rk4);
    }
    check_batches(&Mixed::<f64>::default(), 11);
    for method in [Explicit::Euler, Explicit::SemiImplicitEuler, Explicit::Rk4] {
        check_rollouts(&Mixed::<f64>::default(), 11, method);
        check_rollouts(&Touching::<f64>::default(), 11, method);
        check_rollouts(&Stopped::<f64>::default(), 11, method);
    }
}

#[test]
fn the_interpreter_runs_every_model_in_lanes() {
    for path in files("models", "lag").iter().filter(|path| !path.ends_with("tracking_2r.lag")) {
        let model = interpret_file(path);
        let (states, u) = points(&model, 5);
        let mut qdd = vec![model.neutral().qd; 5];
        model.forward_dynamics_batch(&states, &u, &mut qdd);
        (0..5).for_each(|at| assert_close(qdd[at].flat(), model.forward_dynamics(&states[at], &u[at]).flat(), 1e-9));
    }
}

#[test]
fn a_bad_state_spoils_only_its_own_result() {
    fn check<M: Dynamics<T = f64>>(model: &M) {
        let (mut states, u) = points(model, 12);
        let mut clean = vec![model.neutral().qd; 12];
        let mut spoilt = vec![model.neutral().qd; 12];
        model.forward_dynamics_batch(&states, &u, &mut clean);
        for (at, value) in [(1, f64::NAN), (5, f64::INFINITY), (11, 1e22)] {
            states[at].q.flat_mut()[1] = value;
        }
        model.forward_dynamics_batch(&states, &u, &mut spoilt);
        assert!((0..11).all(|at| (clean[at] == spoilt[at]) != [1, 5].contains(&at)));
        assert_same(&spoilt[11], &model.forward_dynamics(&states[11], &u[11]));
    }
    check(&CartPole::default());
    check(&Mixed::default());
}

#[test]
#[should_panic(expected = "their lengths are [3, 3, 2]")]
fn slices_that_differ_in_length_are_refused() {
    let cart = CartPole::<f64>::default();
    let (states, u) = points(&cart, 3);
    cart.forward_dynamics_batch(&states, &u, &mut [SVector::zeros(); 2]);
}

#[test]
fn a_sweep_ends_as_its_runs_do_alone() {
    let gains: Vec<f64> = (0..21).map(|at| if at == 3 { -1e300 } else { f64::from(at) }).collect();
    for method in [Method::Rk4, Method::SemiImplicitEuler, Method::Dop853] {
        let plan = |&gain: &f64| {
            let cart = CartPole::<f64>::default();
            let cart = cart.with_param_vector(&(cart.param_vector() * (1.0 + gain.max(0.0) / 20.0)));
            let run = Simulation::new(&cart, State::new([0.0, 0.3], [gain.max(0.0), 0.0])).method(method).step(0.01);
            run.duration(if gain == 20.0 { 0.1 } else { 0.255 })
                .control(move |state| SVector::from([-gain * state.qd[0] + 1.0]))
        };
        let ends = lagrange::sweep(&gains, plan);
        assert!(matches!(ends[3].as_ref().unwrap_err().cause, Cause::NotFinite | Cause::StepCollapsed));
        for (gain, swept) in gains.iter().zip(ends) {
            let (swept, alone) = match (swept, plan(gain).stream(|_| ())) {
                (Ok(swept), Ok(alone)) => (swept, alone),
                (swept, alone) => {
                    assert_eq!(swept.err(), alone.err());
                    continue;
                }
            };
            assert_eq!(
                (swept.steps, swept.evaluations, swept.end.state.t),
                (alone.steps, alone.evaluations, alone.end.state.t)
            );
            let [swept, alone] = [swept, alone].map(|run| {
                [run.end.state.q.flat(), run.end.state.qd.flat(), &[run.end.u[0], run.end.work, run.energy_balance]]
                    .concat()
            });
            assert_close(&swept, &alone, 1e-11);
        }
    }
}
