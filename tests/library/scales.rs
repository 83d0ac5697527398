//! The same mechanics in other units gives the same answers: constraints, trims, modes, gains and conserved quantities.

use lagrange::analysis::{self, Error, LinearModel};
use lagrange::prelude::*;
use lagrange::{Cause, Method, assemble};
use lagrange_loaded::Mechanism;

use crate::support::{AnyState, Matrix, Vector, assert_close, interpret, load};

/// Of length, mass and time: an atom, a bench and an orbit.
const UNITS: [[f64; 3]; 3] = [[1e-12, 1e-26, 1e-13], [1.0, 1.0, 1.0], [1.5e11, 6e24, 3e7]];

/// A model in which `L`, `M` and `T` are the units.
fn in_units([length, mass, time]: [f64; 3], text: &str) -> String {
    format!("const L = {length:e}; const M = {mass:e}; const T = {time:e}; {text}")
}

fn at(model: &Mechanism, q: &[f64]) -> AnyState {
    AnyState { q: Vector::from_column_slice(q), ..model.neutral() }
}

fn linear(model: &Mechanism, q: &[f64]) -> LinearModel {
    LinearModel::new(model, &at(model, q), &model.zero_input(), &[]).unwrap()
}

fn frequencies(linear: &LinearModel) -> Vec<f64> {
    linear.modes().unwrap().iter().map(|mode| mode.frequency).collect()
}

#[track_caller]
fn assert_ratios(got: &[f64], want: &[f64], tolerance: f64) {
    assert_eq!(got.len(), want.len(), "{got:?}");
    assert_close(
        &Vec::from_iter(got.iter().zip(want).map(|(got, want)| got / want)),
        &vec![1.0; want.len()],
        tolerance,
    );
}

const PENDULUM: &str =
    "coords x, y; kinetic M * (x_dot^2 + y_dot^2) / 2; potential M * L / T^2 * y; constraint x^2 + y^2 = L^2;";

#[test]
fn a_row_counts_whatever_it_is_multiplied_by() {
    for factor in [1e-13, 1e-11, 1e13] {
        let model = interpret(&format!(
            "coords x, y, z; kinetic (x_dot^2 + y_dot^2 + z_dot^2) / 2; force x = 3;
             constraint x = y; constraint {factor:e} * (y - z) = 0;"
        ));
        let u = model.zero_input();
        assert_close(model.forward_dynamics(&model.neutral(), &u).as_slice(), &[1.0; 3], 1e-14);
        assert_ratios(model.multipliers(&model.neutral(), &u).as_slice(), &[-2.0, -1.0 / factor], 1e-14);
        assert!(analysis::redundant_rows(&model, &model.neutral()).is_empty());
        assert_eq!(linear(&model, &[0.0; 3]).states, [0, 3]);
    }
    let apart =
        interpret("coords x, y; kinetic x_dot^2 + y_dot^2; force y = 1; constraint x = 0; constraint 1e-30 * y = 0;");
    assert_eq!(apart.forward_dynamics(&apart.neutral(), &apart.zero_input())[1], 0.0);
}

#[test]
fn a_row_of_rounding_locks_nothing() {
    let model = interpret(
        "coords x, y; params tilt = pi / 2; kinetic (x_dot^2 + y_dot^2) / 2; force x = 2;
         constraint x = y; constraint cos(tilt) * (x + 2 * y) = 0;",
    );
    let end = simulate(&model, model.neutral(), 2.0).unwrap().summary.end.state;
    assert_close(end.q.as_slice(), &[2.0, 2.0], 1e-9);
    assert_eq!(analysis::redundant_rows(&model, &end), [1]);
}

#[test]
fn a_lever_counts_in_any_unit_of_length() {
    for units @ [length, _, time] in UNITS {
        let model = interpret(&in_units(
            units,
            "coords x, a; kinetic M * (x_dot^2 + L^2 * a_dot^2) / 2; force a = M * L^2 / T^2;
             constraint x + L * sin(a) = L / 2; constraint x - L * sin(a) = 0;",
        ));
        let state = assemble(&model, &model.neutral(), &Vector::repeat(4, 1.0)).unwrap();
        assert_ratios(state.q.as_slice(), &[length / 4.0, 0.25_f64.asin()], 1e-12);
        assert_close(&[model.forward_dynamics(&state, &model.zero_input())[1] * time * time], &[0.0], 1e-12);
        assert!(analysis::redundant_rows(&model, &state).is_empty());
    }
}

#[test]
fn a_start_is_judged_assembled_and_kept_in_its_own_size() {
    for units @ [length, _, time] in UNITS {
        let model = interpret(&in_units(units, PENDULUM));
        let start = |x: f64, y: f64| at(&model, &[x * length, y * length]);
        let fixed = Vector::zeros(4);
        assert!(assemble(&model, &start(0.841471, -0.5403023), &fixed).is_ok());
        assert_eq!(assemble(&model, &start(0.6, -0.81), &fixed), Err(Cause::Constraint(0)));
        let sliding = AnyState { qd: vec![length / time, 0.0].into(), ..start(0.6, -0.8) };
        assert_eq!(assemble(&model, &sliding, &fixed), Err(Cause::Constraint(0)));

        let state = assemble(&model, &start(0.6, -0.5), &vec![0.0, 1.0, 0.0, 0.0].into()).unwrap();
        assert_ratios(state.q.as_slice(), start(0.6, -0.8).q.as_slice(), 1e-14);
        let run = Simulation::new(&model, state).method(Method::Euler).step(0.05 * time).duration(3.0 * time);
        run.stream(|sample| assert_close(&[sample.state.q.norm() / length], &[1.0], 1e-14)).unwrap();
    }
}

#[test]
fn a_start_may_have_few_digits_but_not_hide_behind_its_distance() {
    let accepts = |row: &str, q: &[f64], qd: &[f64]| {
        let model = interpret(&format!("coords x, y; kinetic x_dot^2 + y_dot^2; constraint {row};"));
        assemble(&model, &AnyState { qd: qd.to_vec().into(), ..at(&model, q) }, &Vector::zeros(4)).is_ok()
    };
    assert!(accepts("x^2 + y^2 = 0.01", &[0.070711, 0.070711], &[0.0; 2]));
    assert!(accepts("x^2 + y^2 = 1", &[0.0, -1.0], &[1.0, 3e-7]));
    assert!(accepts("sin(x + 0.5235988) = 0.5 + y", &[0.0; 2], &[0.0; 2]));
    assert!(accepts("cos(x) + cos(y) = 2.0000001", &[0.0; 2], &[0.0; 2]));
    assert!(!accepts("(x - 1e6)^2 + y^2 = 1", &[1e6 + 1.1, 0.0], &[0.0; 2]));
    assert!(!accepts("1e-12 * (x - y) = 0", &[1.0, 2.0], &[0.0; 2]));
    assert!(!accepts("x = 1e-12 * sin(y)", &[0.0, 1.0], &[0.0; 2]));
}

#[test]
fn equilibria_trims_and_modes_are_found_in_any_units() {
    for units @ [length, mass, time] in UNITS {
        let well = interpret(&in_units(
            units,
            "coords r; inputs f; kinetic M * r_dot^2 / 2; potential M * L^2 / T^2 * (L^2 / r^2 / 2 - L / r); force r = f;",
        ));
        let u = well.zero_input();
        let rest = analysis::equilibrium(&well, &at(&well, &[0.8 * length]), &u).unwrap();
        assert_ratios(rest.q.as_slice(), &[length], 1e-13);
        assert_ratios(&frequencies(&linear(&well, &[length])), &[1.0 / time], 1e-12);
        assert!(linear(&well, &[length]).imbalance == 0.0 && linear(&well, &[1.01 * length]).imbalance > 0.0);
        let force = mass * length / (time * time);
        let held = at(&well, &[2.0 * length]);
        assert_ratios(analysis::trim(&well, &held, &u, &[0]).unwrap().1.as_slice(), &[force / 8.0], 1e-13);
        let pushed = analysis::inputs_for(&well, &held, &[(0, length / (time * time))]).unwrap();
        assert_ratios(pushed.as_slice(), &[force * 9.0 / 8.0], 1e-12);

        let pendulum = interpret(&in_units(units, PENDULUM));
        let guess = at(&pendulum, &[0.3 * length, -0.8 * length]);
        let rest = analysis::equilibrium(&pendulum, &guess, &pendulum.zero_input()).unwrap();
        assert_close((&rest.q / length).as_slice(), &[0.0, -1.0], 1e-12);
        assert_ratios(&frequencies(&linear(&pendulum, rest.q.as_slice())), &[1.0 / time], 1e-12);

        let falling = interpret(&in_units(units, "coords r; kinetic M * r_dot^2; potential -M * L^3 / T^2 / r;"));
        let found = analysis::equilibrium(&falling, &at(&falling, &[length]), &falling.zero_input());
        assert!(matches!(found, Err(Error::NoConvergence(_))), "{found:?}");
    }
}

#[test]
fn a_stiff_coordinate_hides_no_soft_one() {
    let model =
        interpret("coords x, a; kinetic (1e-12 * x_dot^2 + a_dot^2) / 2; potential 1e6 * (x - 0.1)^2 / 2 - cos(a);");
    let rest = analysis::equilibrium(&model, &at(&model, &[0.0, 1.0]), &model.zero_input()).unwrap();
    assert_close(rest.q.as_slice(), &[0.1, 0.0], 1e-14);
    assert_ratios(&frequencies(&linear(&model, &[0.1, 0.0])), &[1.0, 1e9], 1e-12);

    let joined =
        interpret("coords x, y; kinetic (x_dot^2 + y_dot^2) / 2; potential 1e10 * (x - y)^2 / 2 + (y - 3)^2 / 2;");
    let rest = analysis::equilibrium(&joined, &at(&joined, &[1.0, 1.0]), &joined.zero_input()).unwrap();
    assert_close(rest.q.as_slice(), &[3.0, 3.0], 1e-9);

    let pushed = interpret("coords x, y; kinetic x_dot^2 + y_dot^2; potential 1e6 * x^2 + 1e-12 * y;");
    assert!(analysis::equilibrium(&pushed, &pushed.neutral(), &pushed.zero_input()).is_err());
}

#[test]
fn rounding_is_no_mode_and_no_way_to_steer() {
    let level = interpret("coords a; inputs u; kinetic a_dot^2 / 2; potential -cos(a); force a = u * cos(a);");
    let linear = linear(&level, &[std::f64::consts::FRAC_PI_2]);
    assert!(frequencies(&linear).is_empty());
    let gain = analysis::lqr(&linear.a, &linear.b, &Matrix::identity(2, 2), &Matrix::identity(1, 1));
    assert_eq!(gain, Err(Error::NotStabilisable));
}

#[test]
fn a_chain_of_springs_has_its_modes_in_closed_form() {
    const N: usize = 12;
    let chain = "kinetic norm_squared(x_dot) / 2; potential sum(i in 1..N, (x[i] - x[i - 1])^2) / 2;";
    let modes = linear(&interpret(&format!("const N = {N}; coords x[N]; {chain}")), &[0.0; N]).modes().unwrap();
    assert_eq!(modes.len(), N - 1);
    for (mode, number) in modes.iter().zip(1..) {
        let wave = std::f64::consts::PI * f64::from(number) / N as f64;
        let shape = Vector::from_fn(N, |i, _| (wave * (i as f64 + 0.5)).cos());
        assert_close(&[mode.frequency], &[2.0 * (wave / 2.0).sin()], 1e-12);
        assert_close((&mode.shape / mode.shape[0]).map(|x| x.re * shape[0]).as_slice(), shape.as_slice(), 1e-10);
    }
}

#[test]
fn repeated_and_one_way_modes_have_their_shapes() {
    let shapes = |forces: &str| {
        let model = interpret(&format!("coords x, y; kinetic (x_dot^2 + y_dot^2) / 2; {forces}"));
        let linear = linear(&model, &[0.0; 2]);
        let shapes = linear.modes().unwrap().into_iter().flat_map(|mode| [mode.shape[0].re, mode.shape[1].re]);
        (shapes.collect::<Vec<_>>(), linear)
    };
    let (round, _) = shapes("potential x^2 + y^2;");
    assert_close(&[(round[0] * round[3] - round[1] * round[2]).abs()], &[1.0], 1e-14);
    let (driven, linear) = shapes("force x = -x; force y = x - 4 * y;");
    assert_close(&driven, &[1.0, 1.0 / 3.0, 0.0, 1.0], 1e-14);
    assert!(linear.only(&[0]).is_ok() && linear.only(&[1]).is_err());
}

#[test]
fn gains_are_the_same_in_any_units() {
    let text = "coords x, a; inputs f; force x = f;
        let bob = [x + 0.6 * L * sin(a), 0.6 * L * cos(a)];
        kinetic M * x_dot^2 / 2 + 0.3 * M * norm_squared(der(bob)) / 2; potential 0.3 * M * 9.81 * L / T^2 * bob.y;";
    let gains = |units @ [length, mass, time]: [f64; 3], cost: f64| {
        let linear = linear(&interpret(&in_units(units, text)), &[0.0; 2]);
        let states = Vector::from(vec![length, 1.0, length / time, 1.0 / time]);
        let force = mass * length / (time * time);
        let q = Matrix::from_diagonal(&states.map(|unit| unit.powi(-2)));
        let r = Matrix::repeat(1, 1, cost / (force * force));
        let (a, b) = linear.sampled(0.02 * time);
        [analysis::lqr(&linear.a, &linear.b, &q, &r), analysis::discrete_lqr(&a, &b, &q, &r)]
            .map(|gain| gain.unwrap().transpose().component_mul(&states) / force)
    };
    // SciPy's solve_continuous_are.
    assert_ratios(gains(UNITS[1], 1e-10)[0].as_slice(), &[-1e5, -765304.93, -160007.15, -212626.96], 1e-5);
    for cost in [1e-16, 1e-10, 1.0, 1e10] {
        let plain = gains(UNITS[1], cost);
        // The cart's position does not act on anything, so its gain is √(Q / R).
        assert_ratios(&[plain[0][0]], &[-cost.powf(-0.5)], 1e-6);
        for units in UNITS {
            let [continuous, sampled] = gains(units, cost);
            assert_ratios(continuous.as_slice(), plain[0].as_slice(), 1e-6);
            assert_ratios(sampled.as_slice(), plain[1].as_slice(), 1e-6);
        }
    }
}

#[test]
fn a_mode_that_neither_decays_nor_costs_has_no_best_gain() {
    let model = interpret(
        "coords x, y; inputs u; kinetic x_dot^2 + y_dot^2; potential x^2 + 4 * y^2; force x = u; force y = u;",
    );
    let linear = linear(&model, &[0.0; 2]);
    let q = Matrix::from_diagonal(&vec![1.0, 0.0, 1.0, 0.0].into());
    let r = Matrix::identity(1, 1);
    let (a, b) = linear.sampled(0.1);
    assert_eq!(analysis::lqr(&linear.a, &linear.b, &q, &r), Err(Error::NotStabilisable));
    assert_eq!(analysis::discrete_lqr(&a, &b, &q, &r), Err(Error::NotStabilisable));
}

#[test]
fn what_is_conserved_does_not_depend_on_the_units() {
    for units in UNITS {
        let names = |text: &str| {
            let model =
                in_units(units, &format!("coords a, b; kinetic M * (a_dot^2 + b_dot^2); const K = M / T^2; {text}"));
            Vec::from_iter(load(&model).conserved().unwrap().into_iter().map(|found| found.name)).join("; ")
        };
        assert_eq!(names("potential K * (a^2 + b^2); dissipation 1e-9 * M / T * a_dot^2;"), "");
        assert_eq!(names("potential K * (a - b)^2;"), "energy; p(a) + p(b)");
        assert_eq!(names("potential K * (a - b)^2 + 1e-11 * K * b^2;"), "energy");
        assert_eq!(names("potential K * a^2 + 1e-20 * K * b^2;"), "energy");
        assert_eq!(names("potential K * (a - 1e-12 * b)^2;"), "energy; 1e-12 p(a) + p(b)");
        assert_eq!(names("force a = 0.3 * M / T * b_dot; force b = -0.1 * 3 * M / T * a_dot;"), "energy");
        assert_eq!(names("potential K * L * sqrt(L^2 - a^2);"), "energy; p(b)");
    }
}
