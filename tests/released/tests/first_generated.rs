//! Source that the first release generated, in `models/*.first.rs`: it compiles against today's library, and gives
//! the answers of what today's generator makes of the same model.

use lagrange::prelude::*;
use lagrange::Dense;

mod first {
    include!("../models/arm_2r.first.rs");
    include!("../models/ball_on_beam.first.rs");
    include!("../models/bouncing_ball.first.rs");
    include!("../models/four_bar.first.rs");
    include!("../models/pendulum_oscillator.first.rs");
    include!("../models/tracking_2r.first.rs");
}

mod today {
    lagrange::include_model!("models/arm_2r.lag");
    lagrange::include_model!("models/ball_on_beam.lag");
    lagrange::include_model!("models/bouncing_ball.lag");
    lagrange::include_model!("models/four_bar.lag");
    lagrange::include_model!("models/pendulum_oscillator.lag");
    lagrange::include_model!("models/tracking_2r.lag");
}

/// Evaluates the expression with `$model` as the first release's type, and as today's.
macro_rules! assert_same {
    ($type:ident, $tolerance:expr, |$model:ident| $answers:expr) => {
        let $model = first::$type::<f64>::default();
        let first: Vec<f64> = $answers;
        let $model = today::$type::<f64>::default();
        assert_close(&first, &$answers, $tolerance);
    };
}

#[track_caller]
fn assert_close(got: &[f64], want: &[f64], tolerance: f64) {
    assert_eq!(got.len(), want.len());
    for (at, (got, want)) in got.iter().zip(want).enumerate() {
        assert!((got - want).abs() <= tolerance * want.abs().max(1.0), "answer {at} is {got}, but should be {want}");
    }
}

/// The model with other params than its defaults, a state and inputs.
fn somewhere<M: Model<T = f64>>(model: &M) -> (M, StateOf<M>, M::U) {
    let mut params = model.param_vector();
    let mut state = model.neutral();
    let mut u = model.zero_input();
    params.flat_mut().iter_mut().zip(1..).for_each(|(param, at)| *param *= 1.0 + f64::from(at).sin() / 5.0);
    let entries = state.q.flat_mut().iter_mut().chain(state.qd.flat_mut()).chain(u.flat_mut());
    entries.zip(1..).for_each(|(entry, at)| *entry = f64::from(at * at).sin());
    (model.with_param_vector(&params), state, u)
}

fn dynamics<M: Dynamics<T = f64>>(defaults: &M) -> Vec<f64> {
    let (changed, state, u) = somewhere(defaults);
    let answers = |model: &M| {
        let constraints = model.constraints(&state);
        let mut batch = vec![state.qd.clone(); 3];
        model.forward_dynamics_batch(&vec![state.clone(); 3], &vec![u.clone(); 3], &mut batch);
        [
            model.get_W(&state).flat(),
            model.get_RHS(&state, &u).flat(),
            model.forward_dynamics(&state, &u).flat(),
            model.inverse_dynamics(&state, &state.qd).flat(),
            model.required_force(&state, &state.qd, &u).flat(),
            &[model.energy(&state, &u), model.power(&state, &u)],
            model.momentum(&state).flat(),
            model.momentum_rate(&state, &u).flat(),
            model.multipliers(&state, &u).flat(),
            constraints.residuals.flat(),
            constraints.rates.flat(),
            constraints.jacobian.flat(),
            batch[2].flat(),
        ]
        .concat()
    };
    [answers(defaults), answers(&changed)].concat()
}

fn end<M: Dynamics<T = f64>>(run: Simulation<M>) -> Vec<f64> {
    let state = run.stream(|_| ()).unwrap().end.state;
    [&[state.t], state.q.flat(), state.qd.flat()].concat()
}

#[test]
fn the_dynamics_are_the_same() {
    assert_same!(Arm2R, 1e-11, |model| dynamics(&model));
    assert_same!(BallOnBeam, 1e-11, |model| dynamics(&model));
    assert_same!(BouncingBall, 1e-11, |model| dynamics(&model));
    assert_same!(FourBar, 1e-11, |model| dynamics(&model));
    assert_same!(PendulumOscillator, 1e-11, |model| dynamics(&model));
}

#[test]
fn outputs_and_derivatives_are_the_same() {
    assert_same!(Arm2R, 1e-11, |model| {
        let (model, state, u) = somewhere(&model);
        let linear = model.linearize(&state, &u);
        [
            model.get_tip(&state).as_slice(),
            linear.A().as_slice(),
            linear.B().as_slice(),
            model.coriolis_matrix(&state).as_slice(),
            model.potential_forces(&state).as_slice(),
            model.dqdd_dp(&state, &u).as_slice(),
            // Which base params are chosen is the generator's affair.
            (model.regressor(&state, &state.qd) * model.base_params()).as_slice(),
        ]
        .concat()
    });
    assert_same!(BallOnBeam, 1e-13, |model| {
        let (model, state, _) = somewhere(&model);
        [model.get_ball_position(&state).as_slice(), model.get_ball_jacobian(&state).as_slice()].concat()
    });
    assert_same!(PendulumOscillator, 1e-13, |model| {
        let (model, state, _) = somewhere(&model);
        model.get_bob_position(&state).as_slice().to_vec()
    });
    assert_same!(Tracking2R, 1e-13, |model| {
        let (model, state, _) = somewhere(&model);
        [
            model.get_tip(&state).as_slice(),
            model.get_J(&state).as_slice(),
            &[model.get_cost(&state)],
            model.get_cost_gradient(&state).as_slice(),
            model.get_cost_hessian(&state).as_slice(),
            model.get_gauss_newton(&state).as_slice(),
        ]
        .concat()
    });
}

#[test]
fn scenarios_end_at_the_same_state() {
    assert_same!(Arm2R, 1e-6, |model| end(model.scenario_constant_torque()));
    assert_same!(BallOnBeam, 1e-6, |model| end(model.scenario_pd()));
    assert_same!(BouncingBall, 1e-6, |model| end(model.scenario_throw()));
    assert_same!(FourBar, 1e-6, |model| end(model.scenario_driven()));
    assert_same!(PendulumOscillator, 1e-6, |model| end(model.scenario_release()));
    assert_same!(PendulumOscillator, 1e-6, |model| end(model.scenario_stiff_spring()));
}

#[test]
fn the_ball_bounces_at_the_times_of_the_closed_form_and_then_glides() {
    let run = first::BouncingBall::<f64>::default().scenario_throw().run().unwrap();
    let mut bounces = Vec::from_iter(run.samples.iter().filter(|sample| sample.event.is_some()).map(|at| at.state.t));
    bounces.dedup();
    // It falls for one metre, and each flight lasts 0.8 of the one before.
    let fall = (2.0 / 9.81_f64).sqrt();
    let exact = Vec::from_iter((0..10).map(|done| fall * (9.0 - 8.0 * 0.8_f64.powi(done))));
    assert_close(&bounces[..10], &exact, 1e-9);
    let end = run.summary.end.state;
    assert_close(&[end.t, end.q[0], end.q[1], end.qd[0], end.qd[1]], &[5.0, 2.5, 0.1, 0.5, 0.0], 1e-8);
}
