//! Equilibria, modes, regulators, conserved quantities and the fit.

use lagrange::analysis::{self, Error, LinearModel, Log};
use lagrange::prelude::*;
use rand::{Rng, SeedableRng};

use crate::support::{Matrix, Vector, assert_close, interpret, interpret_file, load, load_file};

include_model!("models/cart_pole.lag");

#[test]
fn regulators_agree_with_scipy() {
    // SciPy's solve_continuous_are, expm and solve_discrete_are, on A and B in closed form.
    let continuous = [-3.1622776601683755, -47.391251997087345, -5.3289053995463735, -10.779087967287332];
    let discrete = [-2.786930997798515, -43.76270292998074, -4.737353700909479, -9.942675168186158];
    let model = CartPole::default();
    let linear = LinearModel::new(&model, &model.neutral(), &model.zero_input(), &[]).unwrap();
    let q = Matrix::from_diagonal(&vec![1.0, 10.0, 0.5, 0.2].into());
    let r = Matrix::repeat(1, 1, 0.1);
    assert_close(analysis::lqr(&linear.a, &linear.b, &q, &r).unwrap().as_slice(), &continuous, 1e-11);
    let (a, b) = linear.sampled(0.02);
    assert_close(analysis::discrete_lqr(&a, &b, &q, &r).unwrap().as_slice(), &discrete, 1e-11);
}

#[test]
fn what_cannot_be_stabilised_is_an_error() {
    let b = Matrix::from_vec(2, 1, vec![1.0, 0.0]);
    let one = Matrix::identity(1, 1);
    for (regulator, neutral) in [(analysis::lqr as fn(&_, &_, &_, &_) -> _, 0.0), (analysis::discrete_lqr, 1.0)] {
        for growth in [0.0, 0.5] {
            let a = Matrix::from_diagonal(&vec![neutral + 1.0, neutral + growth].into());
            assert_eq!(regulator(&a, &b, &Matrix::identity(2, 2), &one), Err(Error::NotStabilisable));
        }
        assert!(matches!(regulator(&one, &one, &one, &-&one), Err(Error::Unfit(_))));
        // A growing mode that costs nothing is still stabilised: it is mirrored.
        let gain = regulator(&(&one * 2.0), &one, &(&one * 0.0), &one).unwrap();
        assert_close(gain.as_slice(), &[4.0 - 2.5 * neutral], 1e-9);
    }
}

#[test]
fn the_oscillator_has_its_equilibrium_and_modes() {
    let model = interpret_file("models/pendulum_oscillator.lag");
    let rest = analysis::equilibrium(&model, &model.neutral(), &model.zero_input()).unwrap();
    assert_close(rest.q.as_slice(), &[0.1 - 3.0 * 9.81 / 50.0, 0.0], 1e-13);
    let modes = LinearModel::new(&model, &rest, &model.zero_input(), &[]).unwrap().modes().unwrap();
    let found: Vec<f64> =
        modes.iter().flat_map(|mode| [mode.frequency, mode.damping, mode.shape[0].re, mode.shape[1].re]).collect();
    assert_close(&found, &[(50.0_f64 / 3.0).sqrt(), 0.0, 1.0, 0.0, (9.81_f64 / 0.5).sqrt(), 0.0, 0.0, 1.0], 1e-12);
}

#[test]
fn a_trim_solves_for_inputs_and_first_order_states() {
    let motor = interpret_file("tests/cases/geared_motor.lag");
    let mut guess = motor.neutral();
    guess.q[0] = 1.0;
    let (state, u) = analysis::trim(&motor, &guess, &motor.zero_input(), &[0]).unwrap();
    let current = 0.8 * 9.81 * 0.3 * 1.0_f64.sin() / (20.0 * 0.03);
    assert_close(&[state.q[0], state.z[0], u[0]], &[1.0, current, 1.5 * current], 1e-12);

    let falling = interpret("coords x; kinetic x_dot^2; potential x;");
    assert!(matches!(
        analysis::equilibrium(&falling, &falling.neutral(), &falling.zero_input()),
        Err(Error::NoConvergence(_))
    ));
}

#[test]
fn conserved_quantities_are_found_and_no_others() {
    let names = |mut loaded: lagrange_core::internal::Loaded| {
        let conserved = loaded.conserved().unwrap().into_iter();
        conserved
            .map(|found| found.name + if found.needs_zero_inputs { "?" } else { "" })
            .collect::<Vec<_>>()
            .join("; ")
    };
    let pair = "coords a, b; inputs u; kinetic a_dot^2 + b_dot^2;";
    assert_eq!(names(load_file("tests/cases/heavy_top.lag")), "energy; p(phi); p(psi)");
    assert_eq!(names(load_file("tests/cases/kapitza.lag")), "");
    assert_eq!(names(load(&format!("{pair} potential (a - 2 * b)^2; force a = u;"))), "energy?; 2 p(a) + p(b)?");
    assert_eq!(names(load(&format!("{pair} dissipation (a_dot - b_dot)^2;"))), "p(a) + p(b)");
    assert_eq!(names(load(&format!("{pair} potential if a > 1000 {{ a^2 }} else {{ 0 }};"))), "energy; p(b)");
    assert_eq!(names(load(&format!("{pair} force a = exp(-(t - 50)^2) - a_dot * (1 + tanh(a - 100));"))), "p(b)");
    assert_eq!(names(load(&format!("{pair} constraint a = b;"))), "energy; p(a) + p(b)");
    assert_eq!(
        names(load("free top; body at top { mass 1; com [0.1, 0, 0]; inertia [1, 2, 2.5]; }")),
        "energy; linear_momentum.x; linear_momentum.y; angular_momentum.z"
    );
}

lagrangian! {
    model Swing;
    coords a;
    params m = 1.2, l = 0.5, b = 0.1, g = 9.81, idle = 1;
    inputs u;
    kinetic m * (l * a_dot)^2 / 2;
    potential -m * g * l * cos(a);
    dissipation b * a_dot^2 / 2;
    force a = u;
}

fn noisy_log(period: f64) -> Log<Swing> {
    let run = Simulation::new(&Swing::default(), State::new([1.0], [0.0])).duration(5.0).interval(0.02);
    let samples = run
        .control_every(period, |state| [(3.0 * state.t).sin() + (7.0 * state.t).cos()].into())
        .run()
        .unwrap()
        .samples;
    let mut random = rand::rngs::StdRng::seed_from_u64(1);
    let mut noisy = |sample: lagrange::Sample<Swing>| {
        (State::new([sample.state.q[0] + random.random_range(-0.01..0.01)], [0.0]).at(sample.state.t), sample.u)
    };
    Log::new(samples.into_iter().map(&mut noisy)).without_velocities()
}

#[test]
fn the_fit_recovers_params_within_its_own_uncertainty() {
    let guess = Swing::new(SwingParams { m: 1.0, l: 0.6, b: 0.05, ..Default::default() });
    for period in [0.0, 0.02] {
        let fit = analysis::fit(&guess, &noisy_log(period), &[0, 1, 2]).unwrap();
        let truth = Vector::from(vec![1.2, 0.5, 0.1]);
        let found = fit.model.param_vector();
        for at in 0..3 {
            assert!(
                (found[at] - truth[at]).abs() < 3.0 * fit.deviations[at] && fit.deviations[at] < 0.02 * truth[at],
                "{fit:?}"
            );
        }
        assert!(
            fit.confounded.is_empty() && (fit.residuals[0] / (0.01 / 3.0_f64.sqrt()) - 1.0).abs() < 0.15,
            "{fit:?}"
        );
    }
}

#[test]
fn the_fit_names_what_the_log_cannot_tell_apart() {
    let fit = analysis::fit(&Swing::default(), &noisy_log(0.0), &[0, 1, 2, 3, 4]).unwrap();
    assert_eq!(fit.confounded, [vec![0, 1, 3], vec![4]]);
    assert!(fit.deviations[2].is_finite() && fit.deviations[0].is_infinite());
}
