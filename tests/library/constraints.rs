//! Closed loops and rolling.

use lagrange::analysis::{self, Error, LinearModel};
use lagrange::prelude::*;
use lagrange::{Cause, assemble};

use crate::methods::assert_orders;
use crate::support::{Matrix, assert_close, case, interpret, interpret_file, matrix};

include_model!("models/whipple_bicycle.lag");
include_model!("models/four_bar.lag");
include_model!("tests/cases/andrews_squeezer.lag");
include_model!("tests/cases/double_four_bar.lag");

/// Lean and steer about upright, straight running. They are minus `psi` and minus `psi_f`.
fn bicycle_at(speed: f64) -> LinearModel {
    use std::f64::consts::PI;
    let state = State::new(
        [0.0, 0.0, 0.3, 0.0, PI / 2.0, PI, 0.0, 0.0, 0.0],
        [-speed, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, speed / 0.3, speed / 0.35],
    );
    LinearModel::new(&WhippleBicycle::default(), &state, &SVector::zeros(), &[4, 6, 7]).unwrap().only(&[4, 6]).unwrap()
}

#[test]
fn the_bicycle_has_its_published_matrices_eigenvalues_and_speeds() {
    let published = &case("whipple_bicycle")["linear"];
    let check = |key: &str, got: Matrix| assert_close(got.as_slice(), matrix(&published[key]).as_slice(), 1e-10);
    let [still, moving] = [0.0, 1.0].map(|speed| -&bicycle_at(speed).mass * bicycle_at(speed).a.rows(2, 2));
    check("M", bicycle_at(5.0).mass);
    check("C1", moving.columns(2, 2).into());
    check("K0", still.columns(0, 2) / 9.81);
    check("K2", (moving - still).columns(0, 2).into());
    let eigenvalues = bicycle_at(5.0).eigenvalues().unwrap();
    let mut expected: Vec<[f64; 2]> = serde_json::from_value(published["eigenvalues_at_5"].clone()).unwrap();
    expected.sort_by(|a, b| a.partial_cmp(b).unwrap());
    assert_close(
        &eigenvalues.iter().flat_map(|value| [value.re, value.im]).collect::<Vec<_>>(),
        expected.as_flattened(),
        1e-10,
    );

    let is_stable = |speed| bicycle_at(speed).eigenvalues().unwrap().iter().all(|value| value.re < 0.0);
    for (key, unstable) in [("weave_speed", 3.0), ("capsize_speed", 7.0)] {
        let bisect = |[stable, unstable]: [f64; 2], _| {
            let middle = (stable + unstable) / 2.0;
            if is_stable(middle) { [middle, unstable] } else { [stable, middle] }
        };
        assert_close(&(0..40).fold([5.0, unstable], bisect)[..1], matrix(&published[key]).as_slice(), 1e-9);
    }
}

#[test]
fn andrews_squeezer_ends_with_its_published_accelerations_and_multipliers() {
    let model = AndrewsSqueezer::default();
    let published = &case("andrews_squeezer")["at_the_end"];
    let end = model.scenario_squeeze().stream(|_| ()).unwrap().end;
    assert_close(model.forward_dynamics(&end.state, &end.u).as_slice(), matrix(&published["qdd"]).as_slice(), 1e-6);
    assert_close(model.multipliers(&end.state, &end.u).as_slice(), matrix(&published["lambda"]).as_slice(), 1e-6);
}

#[test]
fn the_double_four_bar_keeps_its_branch_through_the_flat_poses() {
    let model = DoubleFourBar::<f64>::default();
    let exact = &case("double_four_bar")["exact_motion"];
    for (method, step) in [(Method::Dop853, 1.0), (Method::Dopri5, 1.0), (Method::Rk4, 0.005)] {
        let samples = model.scenario_tumble().method(method).step(step).interval(0.01).run().unwrap().samples;
        let energy = |sample: &lagrange::Sample<_>| model.energy(&sample.state, &sample.u);
        assert!(samples.iter().all(|sample| (energy(sample) - energy(&samples[0])).abs() < 0.1), "{method:?}");
        for (at, sample) in samples.iter().step_by(100).enumerate() {
            for (got, key) in [(sample.state.q, "crank"), (sample.state.qd, "crank_dot")] {
                let want = exact[key][at].as_f64().unwrap();
                assert!(
                    (got - SVector::from([want, want, want, 0.0, 0.0])).amax() < 1e-3,
                    "{method:?} at {at} s: {got}"
                );
            }
        }
    }
}

#[test]
fn each_method_keeps_its_order_and_the_constraints() {
    let run = || {
        FourBar::new(FourBarParams { g: 0.3, ..Default::default() })
            .scenario_driven()
            .control(|_| [0.002].into())
            .duration(2.0)
    };
    assert_orders(run, |method| !method.is_adaptive());
    for method in [Method::Euler, Method::Dop853, Method::Variational2, Method::Variational4] {
        let check = |sample: &lagrange::Sample<FourBar>| {
            let constraints = FourBar::default().constraints(&sample.state);
            assert!(
                constraints.residuals.amax() < 1e-14 && constraints.rates.amax() < 1e-14,
                "{method:?}: {constraints:?}"
            );
        };
        run().method(method).step(0.02).stream(check).unwrap();
    }
}

#[test]
fn redundant_rows_do_not_lock_the_motion() {
    let plank = interpret_file("tests/cases/redundant.lag");
    let pendulum = interpret("coords a; kinetic (0.9 * a_dot)^2 / 2; potential -9.81 * 0.9 * cos(a);");
    let mut start = plank.neutral();
    let mut angle = pendulum.neutral();
    (start.q[0], start.q[1], angle.q[0]) = (0.9 * 0.8_f64.sin(), -0.9 * 0.8_f64.cos(), 0.8);
    let angle = simulate(&pendulum, angle, 2.0).unwrap().summary.end.state.q[0];
    for method in [Method::Dop853, Method::Rk4, Method::Variational4] {
        let end = Simulation::new(&plank, start.clone())
            .duration(2.0)
            .method(method)
            .step(0.01)
            .stream(|_| ())
            .unwrap()
            .end
            .state;
        assert_close(end.q.as_slice(), &[0.9 * angle.sin(), -0.9 * angle.cos(), 0.0], 1e-6);
    }
}

#[test]
fn a_massless_coordinate_and_a_driven_one_work_through_their_constraints() {
    let model = interpret(
        "coords x, gear, drive; kinetic gear_dot^2 / 2; constraint gear = 3 * x + drive; constraint drive = t^3; force x = 6;",
    );
    let summary = simulate(&model, model.neutral(), 1.0).unwrap().summary;
    assert_close(&[summary.end.state.q.as_slice(), &[summary.energy_balance]].concat(), &[0.0, 1.0, 1.0, 0.0], 1e-9);
    let refusal = Simulation::new(&model, model.neutral()).method(Method::Variational2).run().unwrap_err();
    assert!(matches!(refusal.cause, Cause::Unfit(_)));
}

#[test]
fn assembly_moves_only_the_guesses_and_names_what_it_cannot_meet() {
    let model = FourBar::default();
    let rough = State::new([std::f64::consts::FRAC_PI_2, 0.5, 1.4], [2.0, 0.0, 0.0]);
    let state = assemble(&model, &rough, &[0.0, 1.0, 1.0, 0.0, 1.0, 1.0].into()).unwrap();
    assert_close(
        &[state.q[0], state.q[1], state.q[2], state.qd[0]],
        &[rough.q[0], 0.75_f64.atan(), rough.q[0], 2.0],
        1e-14,
    );
    assert!(model.constraints(&state).rates.amax() < 1e-14);
    assert_eq!(assemble(&model, &rough, &SVector::zeros()), Err(Cause::Constraint(1)));
    let short = FourBar::<f64>::new(FourBarParams { ground: 2.0, ..Default::default() });
    assert_eq!(short.scenario_driven().run().unwrap_err().cause, Cause::Constraint(0));
}

#[test]
fn a_closed_loop_has_inverse_dynamics() {
    let model = FourBar::default();
    let state = model.scenario_driven().duration(0.4).stream(|_| ()).unwrap().end.state;
    let u = analysis::inputs_for(&model, &state, &[(0, 5.0)]).unwrap();
    assert_close(&[model.forward_dynamics(&state, &u)[0]], &[5.0], 1e-12);
    assert!(matches!(analysis::inputs_for(&model, &state, &[(0, 5.0), (2, 100.0)]), Err(Error::NoConvergence(_))));
}

#[test]
fn equilibria_and_modes_respect_the_constraints() {
    let model = interpret_file("tests/cases/cartesian_pendulum.lag");
    let mut guess = model.neutral();
    let u = model.zero_input();
    (guess.q[0], guess.q[1]) = (0.3, -0.5);
    let rest = analysis::equilibrium(&model, &guess, &u).unwrap();
    assert_close(rest.q.as_slice(), &[0.0, -0.8], 1e-12);
    let linear = LinearModel::new(&model, &rest, &u, &[]).unwrap();
    assert_eq!(linear.states, [0, 2]);
    assert_close(&[linear.modes().unwrap()[0].frequency, linear.mass[0]], &[(9.81_f64 / 0.8).sqrt(), 1.5], 1e-12);
    assert_eq!(LinearModel::new(&model, &rest, &u, &[1]), Err(Error::Dependent(1)));
    assert_eq!(LinearModel::new(&model, &guess, &u, &[]), Err(Error::Constraint(0)));
}
