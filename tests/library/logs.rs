//! The fit on logs as people have them. Each is made from known params, and then spoiled.

use std::f64::consts::{PI, TAU};
use std::ops::ControlFlow;

use lagrange::analysis::{Log, Repair, fit, fit_observed};
use lagrange::prelude::*;
use lagrange_loaded::{Mechanism, Options};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::support::{AnyState, Vector, interpret, interpret_file};

type Rows = Vec<(AnyState, Vector)>;

const ROTOR: &str = "coords a; params w = 12, b = 0.3; inputs u;
    kinetic a_dot^2 / 2; potential -w * cos(a); dissipation b * a_dot^2 / 2; force a = u;
    scenario s { init a_dot = 10; control u = 3 + 2 * sin(2 * t); duration 6; }";

/// Uniform noise with this standard deviation.
fn noise(random: &mut StdRng, deviation: f64) -> f64 {
    deviation * 3.0_f64.sqrt() * random.random_range(-1.0..1.0)
}

/// The positions alone, with noise of 1e-3.
fn recorded(model: &Mechanism, interval: f64) -> Rows {
    let mut random = StdRng::seed_from_u64(1);
    let run = model.scenario("s").unwrap().interval(interval).run().unwrap();
    let mut rows = Vec::from_iter(run.samples.into_iter().map(|sample| (sample.state, sample.u)));
    for (state, _) in &mut rows {
        state.q.apply(|q| *q += noise(&mut random, 1e-3));
        state.qd.fill(f64::NAN);
    }
    rows
}

/// What was done to the log. Each param must be found from a start 20% off, within its own uncertainty.
#[track_caller]
fn repairs_of(model: &Mechanism, rows: Rows, precision: f64) -> Vec<Repair> {
    let truth = model.param_vector();
    let found = fit(&model.with_param_vector(&(&truth * 0.8)), &Log::new(rows), &[0, 1]).unwrap();
    let misses = (found.model.param_vector() - &truth).abs();
    assert!(misses < &found.deviations * 4.0 && found.deviations < truth * precision, "{found:?}");
    found.repairs
}

#[test]
fn a_clean_log_needs_no_repair() {
    let model = interpret(ROTOR);
    assert_eq!(repairs_of(&model, recorded(&model, 0.02), 1e-3), []);
}

#[test]
fn turns_holes_wild_rows_and_gaps_are_mended_together() {
    let model = interpret(ROTOR);
    let mut rows = recorded(&model, 0.02);
    rows.iter_mut().for_each(|(state, _)| state.q[0] = (state.q[0] + PI).rem_euclid(TAU) - PI);
    rows[20].0.q[0] = f64::NAN;
    rows[21].1[0] = f64::NAN;
    rows[50].0.q[0] = 999.0;
    rows[50].1[0] = 999.0;
    rows[90].0.q[0] += 0.05;
    rows.drain(150..190);
    let repairs = repairs_of(&model, rows, 2e-3);
    let expected = [
        Repair::Missing { channel: 0, count: 1 },
        Repair::Wild { channel: 0, count: 2, t: 1.0 },
        Repair::MissingInput { input: 0, count: 2 },
        Repair::Gaps { count: 1 },
    ];
    assert!(expected.iter().all(|repair| repairs.contains(repair)), "{repairs:?}");
    assert!(repairs.iter().any(|repair| matches!(repair, Repair::Unwrapped { .. })), "{repairs:?}");
}

#[test]
fn noisy_inputs_widen_the_deviations() {
    let model = interpret(ROTOR);
    let mut random = StdRng::seed_from_u64(2);
    let mut rows = recorded(&model, 0.01);
    rows.iter_mut().for_each(|(_, u)| u[0] += noise(&mut random, 0.5));
    let repairs = repairs_of(&model, rows, 0.03);
    assert!(matches!(repairs[..], [Repair::NoisyInput { noise: 0.4..0.6, .. }]), "{repairs:?}");
}

#[test]
fn a_coordinate_needs_no_sensor() {
    let model = interpret(
        "coords a, b; params k = 5, c = 0.2; kinetic (a_dot^2 + b_dot^2) / 2; potential 2 * a^2 + k * (a - b)^2 / 2;
        dissipation c * a_dot^2 / 2; scenario s { init a = 1, b = -0.4; duration 8; }",
    );
    let mut rows = recorded(&model, 0.05);
    rows.iter_mut().for_each(|(state, _)| state.q[1] = f64::NAN);
    assert_eq!(repairs_of(&model, rows, 0.01), [Repair::Unmeasured { channel: 1 }]);
}

#[test]
fn a_search_that_is_ended_gives_its_best_so_far() {
    let model = interpret(ROTOR);
    let log = Log::new(recorded(&model, 0.05));
    let ended = fit_observed(&model.with_param("w", &[9.0]).unwrap(), &log, &[0], || ControlFlow::Break(())).unwrap();
    assert!(!ended.has_converged && (ended.model.param_vector()[0] - 12.0).abs() < 1.0, "{ended:?}");
}

/// Sines of other frequencies on each joint, with the efforts that `truth` needs for them.
fn excited(truth: &Mechanism, pace: f64, [position_noise, effort_noise]: [f64; 2]) -> Vec<(AnyState, Vector, Vector)> {
    let mut random = StdRng::seed_from_u64(3);
    let joints = truth.layout().velocities;
    let row = |at: usize| {
        let t = at as f64 / 200.0;
        let [q, qd, qdd] = [0, 1, 2].map(|order| {
            let wave = |rate: f64| 0.5 * rate.powi(order) * (rate * t + rate + f64::from(order) * PI / 2.0).sin();
            Vector::from_fn(joints, |joint, _| {
                wave(pace * (1.0 + 0.37 * joint as f64)) + wave(pace * (3.1 - 0.43 * joint as f64))
            })
        });
        let mut state = AnyState { q, qd, ..truth.neutral().at(t) };
        let effort = truth.inverse_dynamics(&state, &qdd).map(|effort| effort + noise(&mut random, effort_noise));
        state.q.apply(|q| *q += noise(&mut random, position_noise));
        (state, effort, qdd)
    };
    (0..1200).map(row).collect()
}

#[test]
fn a_payload_and_a_joints_losses_are_found_and_written_to_the_urdf() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["old.urdf", "new.urdf"].map(|name| folder.path().join(name));
    let text = std::fs::read_to_string("models/desk_arm.urdf").unwrap().replace('\n', "\r\n");
    let bytes = [text.as_bytes(), b"<!-- \xe9 in Latin-1 -->"].concat();
    std::fs::write(&old, &bytes).unwrap();
    let truth = interpret(
        "import r = \"../../models/desk_arm.urdf\"; body at r.link(\"tool\") { mass 0.4; com [0.02, 0.01, 0.03]; }
        force r.joint(\"elbow\") = -0.2 * der(r.joint(\"elbow\")) - 0.1 * sign(der(r.joint(\"elbow\")));",
    );
    let mut options = Options::default();
    options.inertial_params = true;
    options.joint_params = vec!["damping".into(), "friction".into()];
    let mut rows =
        Rows::from_iter(excited(&truth, 1.0, [1e-4, 0.01]).into_iter().map(|(state, effort, _)| (state, effort)));
    rows[300].1[1] += 20.0;
    let fitted = Mechanism::load(&old, &options).unwrap().fit(rows, &[], || ControlFlow::Continue(())).unwrap();
    assert!(
        fitted.is_regression && matches!(fitted.fit.repairs[..], [Repair::WildEfforts { .. }]),
        "{:?}",
        fitted.fit.repairs
    );
    let written = fitted.urdf().unwrap().0;
    std::fs::write(&new, &written).unwrap();

    let mut options = Options::default();
    options.friction = Some(0.0);
    let after = Mechanism::load(&new, &options).unwrap();
    assert_eq!(after.warnings(), "");
    let error = |model: &Mechanism| {
        let motion = excited(&truth, 1.3, [0.0; 2]);
        motion
            .iter()
            .map(|(state, effort, qdd)| (model.inverse_dynamics(state, qdd) - effort).norm_squared())
            .sum::<f64>()
            .sqrt()
    };
    assert!(error(&after) < 0.01 * error(&interpret_file(&old)));

    // No motion tells the mass of what only turns about the vertical.
    assert!(String::from_utf8_lossy(&written).contains("<origin xyz=\"0 0 0.04\"/>\r\n      <mass value=\"1.2\"/>"));
    assert!(written.ends_with(b"<!-- \xe9 in Latin-1 -->"));
    assert_eq!(written.split(|&byte| byte == b'\r').count(), bytes.split(|&byte| byte == b'\r').count());
}
