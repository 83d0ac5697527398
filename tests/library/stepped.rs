//! `step` of a model with stops, frictions and solids.

use lagrange::prelude::*;

use crate::support::{Vector, assert_close, interpret, interpret_file};

lagrangian! {
    model Flap;
    coords angle;
    inputs torque;
    kinetic angle_dot^2 / 2;
    potential -cos(angle);
    force angle = torque;
    event stop when angle rises to 0.5 { impact angle; }
}

#[test]
fn a_step_keeps_to_a_stop_without_allocating_and_is_the_methods_own_away_from_it() {
    let flap = Flap::<f64>::default();
    let free =
        interpret("coords angle; inputs torque; kinetic angle_dot^2 / 2; potential -cos(angle); force angle = torque;");
    for method in [Explicit::Euler, Explicit::SemiImplicitEuler, Explicit::Rk4] {
        let mut state = State::new([0.1], [0.3]);
        let start = free.state_from_vector(0.0, &Vector::from_vec(vec![0.1, 0.3]));
        let want = free.state_to_vector(&free.step(method, &start, &Vector::from_vec(vec![2.0]), 0.01));
        let got = flap.state_to_vector(&flap.step(method, &state, &[2.0].into(), 0.01));
        assert_close(got.as_slice(), want.as_slice(), 1e-15);

        let allocations = allocation_counter::measure(|| {
            for _ in 0..200 {
                state = flap.step(method, &state, &[2.0].into(), 0.01);
                assert!(state.q[0] <= 0.5 + 1e-12, "{method:?}: {state:?}");
            }
        });
        assert_eq!(allocations.count_total, 0);
        assert_close(&[state.q[0], state.qd[0]], &[0.5, 0.0], 1e-12);
    }
}

#[test]
fn a_light_part_with_a_strong_damper_is_stable_at_a_long_step() {
    let model =
        interpret("coords x; kinetic 1e-4 * x_dot^2 / 2; dissipation 5 * x_dot^2 / 2; force x = 3; friction x = 1;");
    for method in [Explicit::SemiImplicitEuler, Explicit::Rk4] {
        let end = (0..20).fold(model.neutral(), |state, _| model.step(method, &state, &model.zero_input(), 0.01));
        assert_close(end.qd.as_slice(), &[0.4], 1e-12);
    }
}

#[test]
fn a_body_that_spins_in_flight_keeps_its_path_and_its_energy() {
    let model = interpret(
        "free top; body at top { mass 1; inertia [1, 2, 2.5]; }
         solid ground: plane() at shift([0, 0, -99]); solid ball: sphere(1) at top; collide ball, ground;
         scenario toss { init top_dot = [1, 0, 2, 3, 20, 4]; duration 2; }",
    );
    let run = model.scenario("toss").unwrap().run().unwrap();
    let end = &run.summary.end;
    assert_close(&end.state.q.as_slice()[..3], &[2.0, 0.0, 4.0 - 2.0 * 9.81], 1e-10);
    assert!(run.summary.energy_balance.abs() < 1e-4 * model.energy(&end.state, &end.u), "{:?}", run.summary);
}

#[test]
fn a_sweep_steps_with_contacts() {
    let model = interpret_file("tests/jobs/contact/elastic_ball.lag");
    let ends =
        lagrange::sweep(&[0.0, 0.3], |&e| model.with_param("e", &[e]).unwrap().scenario("drop").unwrap().duration(1.5));
    assert_close(&Vec::from_iter(ends.into_iter().map(|end| end.unwrap().end.state.q[0])), &[0.1, 0.1], 1e-9);
}

/// Before a landing, ω² = 4 g sin(α) sin(γ) m l / I / (1 − r²), where a landing leaves the share r of ω.
#[test]
fn the_rimless_wheel_finds_its_gait() {
    let model = interpret_file("models/rimless_wheel.lag");
    let run = model.scenario("walk").unwrap().duration(15.0).run().unwrap();
    let half_angle = std::f64::consts::PI / 8.0;
    let about_foot = 0.05 + 2.0 * 0.25;
    let kept = (0.05 + 2.0 * 0.25 * (2.0 * half_angle).cos()) / about_foot;
    let gain = 4.0 * 9.81 * half_angle.sin() * 0.15_f64.sin() / about_foot;
    let landing = run.samples.iter().rfind(|sample| sample.event.is_some()).unwrap();
    assert_close(&[landing.state.qd[2]], &[kept * (gain / (1.0 - kept * kept)).sqrt()], 1e-6);
}
