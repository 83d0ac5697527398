//! Plans against closed forms, IPOPT's costs, and runs of their inputs.

use std::f64::consts::PI;

use lagrange::plan::Unplanned;
use lagrange::prelude::*;

use crate::support::{assert_close, interpret, interpret_file, try_load};

lagrangian! {
    model Mass;
    coords x;
    params m = 1, goal = 1;
    inputs push;
    kinetic m * x_dot^2 / 2;
    force x = push;

    plan free { duration 2; steps 20; cost push^2; final require x == goal, x_dot == 0; }
    plan hasty { duration 1; steps 20; require abs(push) <= 1; final require x == goal, x_dot == 0; }
    plan follow {
        duration 2;
        steps 20;
        cost 100 * (x - goal)^2 + 10 * x_dot^2 + push^2;
        require abs(push) <= 1, x_dot <= 0.5;
    }
}

/// The least Σ h u² that moves a unit mass by 1 from rest to rest.
fn least_effort(duration: f64, steps: f64) -> f64 {
    12.0 / duration.powi(3) / (1.0 - steps.powi(-2))
}

#[test]
fn a_move_has_the_cost_of_its_closed_form_in_any_unit() {
    for (m, goal) in [(1.0, 1.0), (1e-9, 1e-6), (1e6, 1e3)] {
        let solved = Mass::new(MassParams { m, goal }).plan_free().solve().unwrap();
        assert_close(&[solved.cost / f64::powi(m * goal, 2)], &[least_effort(2.0, 20.0)], 1e-7);
    }
    let single = Mass::<f32>::default().plan_free().solve().unwrap();
    assert_close(&[single.cost.into()], &[least_effort(2.0, 20.0)], 1e-3);
}

#[test]
fn the_horizon_and_the_start_can_be_changed() {
    let mut planner = Mass::<f64>::default().plan_free();
    planner.set_duration(3.0);
    planner.set_steps(500);
    planner.set_start(State::new([-1.0], [0.0]));
    assert_close(&[planner.solve().unwrap().cost], &[4.0 * least_effort(3.0, 500.0)], 1e-7);
}

#[test]
fn a_plan_that_cannot_be_met_names_its_row() {
    let failure = Mass::<f64>::default().plan_hasty().solve().unwrap_err();
    assert!(matches!(failure, Unplanned::Unmet(miss) if miss.text == "x == goal"), "{failure}");
}

#[test]
fn solving_and_ticking_allocate_nothing() {
    let mut planner = Mass::<f64>::default().plan_follow();
    let counted = allocation_counter::measure(|| {
        planner.solve().unwrap();
        planner.tick(&State::new([0.1], [0.0]).at(0.05)).unwrap();
    });
    assert_eq!(counted.count_total, 0);
}

#[test]
fn the_gains_are_the_slopes_of_the_optimum() {
    let mut planner = Mass::new(MassParams { m: 1.0, goal: 0.01 }).plan_follow();
    planner.solve().unwrap();
    let beside = State::new([1e-3], [2e-3]);
    let (u, gain) = (*planner.inputs().next().unwrap(), planner.gains().next().unwrap());
    let expected = u - gain * SVector::from([1e-3, 2e-3]);
    assert_close(planner.feedback(&beside).as_slice(), expected.as_slice(), 1e-12);
    planner.set_start(beside);
    planner.solve().unwrap();
    assert_close(planner.inputs().next().unwrap().as_slice(), expected.as_slice(), 1e-6);
}

#[test]
fn ticks_keep_their_bounds_and_follow_a_new_target() {
    let plant = Mass::<f64>::default();
    let mut planner = plant.plan_follow();
    let mut state = plant.neutral();
    let (mut strongest, mut fastest) = (0.0_f64, 0.0_f64);
    for goal in [2.0, -1.0] {
        planner.set_model(Mass::new(MassParams { m: 1.0, goal }));
        for _ in 0..300 {
            let u = planner.tick(&state).unwrap();
            state = plant.step(Explicit::Rk4, &state, &u, 0.03);
            (strongest, fastest) = (strongest.max(u[0].abs()), fastest.max(state.qd[0]));
        }
        assert_close(&[state.q[0]], &[goal], 2e-3);
    }
    assert!((0.99..=1.0).contains(&strongest) && (0.49..0.505).contains(&fastest), "{strongest} {fastest}");
}

#[test]
fn a_tick_without_a_finite_state_gives_nothing_and_the_next_recovers() {
    let mut planner = Mass::<f64>::default().plan_follow();
    assert!(planner.tick(&State::new([f64::NAN], [0.0])).is_none());
    assert!(planner.tick(&State::new([0.0], [0.0])).unwrap()[0] > 0.0);
}

#[test]
fn a_stretched_arm_reaches_at_the_cost_that_ipopt_finds() {
    let solved = interpret_file("models/shelf_arm_reach.lag").plan("reach").unwrap().solve().unwrap();
    assert_close(&[solved.cost], &[30.641079], 1e-6);
}

#[test]
fn more_steps_do_not_make_the_arm_creep_along_its_limits() {
    let model = interpret_file("models/shelf_arm_reach.lag");
    let mut planner = model.plan("reach").unwrap();
    planner.set_steps(200);
    let solved = planner.solve().unwrap();
    assert!(solved.iterations < 200, "{}", solved.iterations);
}

#[test]
fn a_free_body_turns_about_its_axis_as_a_mass_moves() {
    let model = interpret(
        "free b; inputs moment[3]; gravity [0, 0, 0];
         body at b { mass 1; inertia [1, 1, 1]; }
         torque moment on b;
         plan turn {
             duration 2; steps 20; cost norm_squared(moment);
             let goal = rot_x(0.3) * rot_z(2) * rot_x(-0.3);
             final require log(transpose(goal) * b.R) == [0, 0, 0], angular_velocity(b) == [0, 0, 0];
         }",
    );
    assert_close(&[model.plan("turn").unwrap().solve().unwrap().cost], &[4.0 * least_effort(2.0, 20.0)], 1e-5);
}

#[test]
fn a_car_that_cannot_steer_at_rest_parks_sideways() {
    let model = interpret(
        "coords s; states x, y, heading; inputs push, steer;
         kinetic s_dot^2 / 2; force s = push;
         rate x = s_dot * cos(heading); rate y = s_dot * sin(heading); rate heading = s_dot * tan(steer) / 2;
         plan park {
             duration 8; steps 40; cost push^2 + steer^2; require abs(steer) <= 0.6;
             final require x == 0, y == 1, heading == 0, s_dot == 0;
         }",
    );
    let mut planner = model.plan("park").unwrap();
    planner.solve().unwrap();
    let end = planner.inputs().fold(model.neutral(), |state, u| model.step(Explicit::Rk4, &state, u, 0.2));
    assert_close(end.z.as_slice(), &[0.0, 1.0, 0.0], 1e-6);
}

#[test]
fn a_weak_motor_pumps_a_pendulum_up() {
    let model = interpret(
        "coords a; inputs u; kinetic a_dot^2 / 2; potential -9.81 * cos(a); force a = u;
         plan up { duration 6; steps 100; cost u^2; require abs(u) <= 3; final require a == pi, a_dot == 0; }",
    );
    let mut planner = model.plan("up").unwrap();
    planner.solve().unwrap();
    let end = planner.inputs().fold(model.neutral(), |state, u| model.step(Explicit::Rk4, &state, u, 0.06));
    assert_close(&[end.q[0], end.qd[0]], &[PI, 0.0], 1e-6);
    assert!(planner.inputs().all(|u| u[0].abs() < 3.0 + 1e-7));
}

#[test]
fn faults_in_a_plan_are_named() {
    let faults = [
        ("plan p { duration 1; steps 0; cost u^2; }", "at least one step"),
        ("plan p { duration 1; steps 5; final cost u^2; }", "input"),
        ("plan p { duration 1; steps 5; require x < 1; }", "<="),
        ("plan p { duration 1; steps 5; cost [x, u]; }", "scalar"),
        ("scenario s { cost u^2; }", "plan"),
        ("contact floor: x + 1; plan p { duration 1; steps 5; cost u^2; }", "floor"),
        ("friction x_dot = 1; plan p { duration 1; steps 5; cost u^2; }", "friction"),
    ];
    for (plan, word) in faults {
        let message = try_load(&format!("coords x; inputs u; kinetic x_dot^2 / 2; force x = u;\n{plan}")).err();
        let said = message.iter().flat_map(|text| text.lines()).filter(|line| !line.contains(plan));
        assert!(said.clone().any(|line| line.contains(word)), "{plan}: {message:?}");
    }
}

fn least_cost(text: &str) -> f64 {
    interpret(text).plan("p").unwrap().solve().unwrap().cost
}

#[test]
fn a_plan_keeps_to_the_constraints_of_its_model() {
    let by_angle = least_cost(
        "coords a; inputs u; kinetic a_dot^2 / 2; potential -9.81 * cos(a); force a = u;
        plan p { duration 2; cost u^2; final require a == asin(0.6), a_dot == 0; }",
    );
    let on_a_rod = |end: &str| {
        format!(
            "coords x, y; inputs u; kinetic (x_dot^2 + y_dot^2) / 2; potential 9.81 * y; constraint x^2 + y^2 = 1;
            force x = -u * y; force y = u * x;
            plan p {{ init y = -1; duration 2; tolerance 1e-6; cost u^2; final require {end}; }}"
        )
    };
    for end in ["x == 0.6, x_dot == 0, y_dot == 0", "x == 0.6, y == -0.8, x_dot == 0, y_dot == 0"] {
        assert_close(&[least_cost(&on_a_rod(end))], &[by_angle], 1e-4);
    }
    assert!(interpret(&on_a_rod("x == 0.7, y == -0.75")).plan("p").unwrap().solve().is_err());
}

#[test]
fn a_small_change_of_a_fast_motion_is_found() {
    let orbit = "coords r, a; inputs f[2]; kinetic 500 * (r_dot^2 + r^2 * a_dot^2); potential -3.986e17 / r;
        force r = f[0]; force a = r * f[1];
        plan p {
            init r = 7e6, a_dot = sqrt(3.986e14 / 7e6^3); duration 6000; cost norm_squared(f);
            final require r == 7.001e6, r_dot == 0, a_dot == sqrt(3.986e14 / 7.001e6^3);
        }";
    // IPOPT's cost.
    assert_close(&[least_cost(orbit)], &[48.47216], 1e-5);
}

#[test]
fn ticks_keep_rows_that_are_no_plain_bounds() {
    type Measure = fn([f64; 4]) -> f64;
    let rows: [(&str, Measure, f64); 4] = [
        ("norm(f) <= 2", |[a, b, ..]| a.hypot(b), 2.0 + 1e-9),
        ("abs(f[0] + f[1]) <= 2, abs(f[0] - f[1]) <= 2", |[a, b, ..]| a.abs() + b.abs(), 2.0 + 1e-9),
        ("abs(f[0] + x_dot) <= 1", |[a, _, speed, _]| (a + speed).abs(), 1.0 + 1e-9),
        ("x_dot^2 + y_dot^2 <= 1, abs(f) <= 2", |[.., a, b]| a.hypot(b), 1.1),
    ];
    for ((row, measure, most), period) in rows.into_iter().flat_map(|row| [(row, 0.02), (row, 0.1)]) {
        let model = interpret(&format!(
            "coords x, y; inputs f[2]; kinetic (x_dot^2 + y_dot^2) / 2; force x = f[0]; force y = f[1];
            plan p {{
                duration 2; steps 10; require {row};
                cost 0.01 * norm_squared(f) + (x - 5)^2 + (y - 3)^2 + 0.1 * (x_dot^2 + y_dot^2);
            }}"
        ));
        let mut planner = model.plan("p").unwrap();
        let mut state = model.neutral();
        while state.t < 12.0 {
            let u = planner.tick(&state).unwrap();
            let value = measure([u[0], u[1], state.qd[0], state.qd[1]]);
            assert!(value <= most, "`{row}` has {value} at {} with the period {period}", state.t);
            state = model.step(Explicit::Rk4, &state, &u, period);
        }
        assert_close(state.q.as_slice(), &[5.0, 3.0], 1e-2);
    }
}
