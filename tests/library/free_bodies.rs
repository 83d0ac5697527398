//! Bodies with six freedoms.

use lagrange::prelude::*;

use crate::methods::assert_orders;
use crate::support::{any_state, assert_close, interpret, interpret_file, scatter};

include_model!("models/quadrotor.lag");
include_model!("models/soft_ground.lag");

#[test]
fn each_method_keeps_its_order_and_a_unit_quaternion() {
    let model = interpret("free b; body at b { mass 1; com [0.1, 0, 0]; inertia [1, 2, 2.8]; } gravity [0, 0, -0.1];");
    let run = || Simulation::new(&model, any_state(&model, 2)).duration(6.0);
    assert_orders(run, |method| !matches!(method, Method::Variational2 | Method::Variational4));
    for method in [Method::Euler, Method::Dop853] {
        let samples = run().method(method).step(0.02).interval(0.03).run().unwrap().samples;
        let quaternions: Vec<_> = samples.iter().map(|sample| sample.state.q.rows(3, 4)).collect();
        assert!(quaternions.windows(2).all(|pair| (pair[1].norm() - 1.0).abs() < 1e-15 && pair[0].dot(&pair[1]) > 0.9));
    }
}

#[test]
fn a_body_spun_about_its_middle_axis_flips_with_the_elliptic_period() {
    let inertia = [1.0, 2.0, 2.8_f64];
    let spin = [0.05, 3.0_f64];
    let moment = |power| inertia[0].powi(power) * spin[0].powi(2) + inertia[1].powi(power) * spin[1].powi(2);
    let rate = (inertia[1] - inertia[0]) * (moment(1) * inertia[2] - moment(2));
    let modulus = (inertia[2] - inertia[1]) * (moment(2) - moment(1) * inertia[0]) / rate;
    // K(m) is π/2 over the arithmetic-geometric mean of 1 and √(1 − m), and a flip takes 2 K.
    let mean = (0..12).fold([1.0, (1.0 - modulus).sqrt()], |[a, b], _| [(a + b) / 2.0, (a * b).sqrt()])[0];
    let flip = std::f64::consts::PI / mean * (inertia.iter().product::<f64>() / rate).sqrt();

    let text = std::fs::read_to_string("models/tumbling_body.lag").unwrap();
    let model = interpret(&format!("{text} event flip when box_dot[4] crosses 0 {{ record; }}"));
    let mut start = model.neutral();
    (start.qd[3], start.qd[4]) = (spin[0], spin[1]);
    let run = Simulation::new(&model, start).duration(100.0 * flip).tolerance(1e-12).run().unwrap();
    let flips: Vec<_> = run.samples.iter().filter(|sample| sample.event.is_some()).collect();
    assert_eq!(flips.len(), 100);
    for pair in flips.windows(2) {
        assert_close(&[pair[1].state.t - pair[0].state.t], &[flip], 1e-7);
        let momentum = model.values(lagrange_core::internal::Role::Output(0), &pair[1].state, &pair[1].u);
        assert_close(momentum.as_slice(), &[0.05, 6.0, 0.0], 1e-9);
    }
}

#[test]
fn several_free_bodies_mix_with_coordinates_and_constraints() {
    let model = interpret(
        "free a; coords x; free b; gravity [0, 0, 0];
        body at a { mass 2; inertia [1, 2, 2]; } body at b { mass 1; com [0, 0.3, 0]; inertia [1, 1, 1]; }
        body at a * shift([x, 1, 0]) { mass 0.5; } potential x^2 + norm_squared(a * [1, 0, 0] - b * [0, 0, 1]);
        constraint a.p = b.p; output momenta = concat(linear_momentum(), angular_momentum());",
    );
    let mut start = lagrange::State { qd: scatter(13, 1), ..model.neutral() };
    lagrange::project(&model, &mut start);
    let momenta = |state| model.values(lagrange_core::internal::Role::Output(0), state, &model.zero_input());
    let summary = simulate(&model, start.clone(), 3.0).unwrap().summary;
    assert_close(momenta(&summary.end.state).as_slice(), momenta(&start).as_slice(), 1e-9);
    assert!(summary.energy_balance.abs() < 1e-9);
}

#[test]
fn the_sum_and_the_difference_of_states_undo_each_other() {
    let model = interpret_file("models/tumbling_body.lag");
    for size in [1e-9, 5e-3, 1.5] {
        let state = any_state(&model, 3);
        let change = scatter(12, 4) * size;
        assert_close(model.difference(&model.displaced(&state, &change), &state).as_slice(), change.as_slice(), 1e-13);
    }
}

#[test]
fn lqr_holds_the_quadrotor() {
    let model = Quadrotor::<f64>::default();
    let end = model.scenario_hover().duration(10.0).stream(|_| ()).unwrap().end.state;
    assert!(model.difference(&end, &model.neutral()).amax() < 0.01, "{end:?}");
}

#[test]
fn a_die_comes_to_rest_on_soft_ground() {
    let end = SoftGround::<f64>::default().scenario_throw().duration(4.0).stream(|_| ()).unwrap().end.state;
    let dent = (0.5 * 9.81 / 4.0 / 1e5_f64).powf(2.0 / 3.0);
    assert!((end.q[2] - (0.1 - dent)).abs() < 1e-5 && end.qd.amax() < 1e-3, "{end:?}");
}
