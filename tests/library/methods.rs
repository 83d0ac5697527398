//! The methods of integration, and the runs that use them.

use std::ops::ControlFlow;

use lagrange::prelude::*;
use lagrange::{Cause, Dense};

use crate::support::{assert_close, case, interpret, matrix};

include_model!("models/double_pendulum.lag");
include_model!("models/arm_2r.lag");

lagrangian! {
    /// W depends on the pose, L on the time, and there are forces.
    model Driven;
    derive linearize;
    coords x, y;
    inputs u;
    kinetic (2 + cos(y)) * x_dot^2 / 2 + y_dot^2 / 2 + x_dot * y_dot * sin(t) / 4;
    potential 2 * x^2 - 3 * cos(y - x) + u * y;
    dissipation y_dot^2 / 10;
    force x = u;
}

const ORDERS: [(Method, f64, f64); 8] = [
    (Method::Euler, 1.0, 1.0 / 512.0),
    (Method::SemiImplicitEuler, 1.0, 1.0 / 512.0),
    (Method::Rk4, 4.0, 1.0 / 32.0),
    (Method::Dopri5, 5.0, 1.0 / 32.0),
    (Method::Dop853, 8.0, 1.0 / 6.0),
    (Method::Variational2, 2.0, 1.0 / 32.0),
    (Method::Variational4, 4.0, 1.0 / 16.0),
    (Method::Radau, 5.0, 1.0 / 8.0),
];

/// Halves each method's step, and checks the power by which its error falls. An adaptive method gets a
/// loose tolerance, so that the longest step is the one that it takes.
pub fn assert_orders<M: Dynamics<T = f64>, C: lagrange::Controller<M>>(
    run: impl Fn() -> Simulation<M, C>,
    serves: impl Fn(Method) -> bool,
) {
    let model = run().model().clone();
    let exact = run().tolerance(1e-15).stream(|_| ()).unwrap().end.state;
    for (method, order, step) in ORDERS.into_iter().filter(|row| serves(row.0)) {
        let error = |step| {
            let end = run().method(method).step(step).tolerance(1e-3).stream(|_| ()).unwrap().end.state;
            model.difference(&end, &exact).flat().iter().map(|entry| entry * entry).sum::<f64>().sqrt()
        };
        let measured = (error(step) / error(step / 2.0)).log2();
        assert!(measured > order - 0.35 && measured < order + 1.2, "{method:?} has the order {measured}");
    }
}

fn driven() -> Simulation<Driven, impl lagrange::Controller<Driven>> {
    Simulation::new(&Driven::<f64>::default(), State::new([0.8, -0.5], [0.2, 1.0]))
        .duration(4.0)
        .control(|state| [state.t.cos() - state.q[0]].into())
}

#[test]
fn each_method_converges_at_its_order() {
    assert_orders(driven, |_| true);
}

#[test]
fn dense_output_is_as_accurate_as_the_steps() {
    for method in [Method::Dopri5, Method::Dop853, Method::Radau] {
        let samples = driven().method(method).interval(0.37).run().unwrap().samples;
        assert_eq!((samples.len(), samples[11].state.t), (12, 4.0));
        for sample in samples {
            let exact = driven().duration(sample.state.t).tolerance(1e-14).stream(|_| ()).unwrap().end.state;
            assert_close(sample.state.qd.as_slice(), exact.qd.as_slice(), 1e-8);
        }
    }
}

#[test]
fn the_energy_changes_by_the_work_of_the_forces() {
    let summary = driven().step(1e-3).stream(|_| ()).unwrap();
    assert!(summary.end.work.abs() > 0.1 && summary.energy_balance.abs() < 1e-6, "{summary:?}");
}

#[test]
fn semi_implicit_euler_follows_its_rule() {
    for after in case("arm_2r")["semi_implicit_euler"]["after"].as_array().unwrap() {
        let run = Arm2R::default().scenario_constant_torque().method(Method::SemiImplicitEuler).step(0.01);
        let summary = run.duration(0.01 * after["steps"].as_f64().unwrap()).stream(|_| ()).unwrap();
        assert_eq!(after["steps"], summary.steps);
        assert_close(summary.end.state.q.as_slice(), matrix(&after["q"]).as_slice(), 1e-8);
        assert_close(summary.end.state.qd.as_slice(), matrix(&after["qd"]).as_slice(), 1e-8);
    }
}

#[test]
fn a_held_controller_is_called_once_in_each_period() {
    let model = interpret("coords x; inputs u; kinetic x_dot^2 / 2; force x = u;");
    for method in [Method::Dop853, Method::Rk4, Method::Variational2] {
        let mut times = Vec::new();
        let law = |state: &StateOf<lagrange_loaded::Mechanism>| {
            times.push(state.t);
            vec![state.t].into()
        };
        let end = Simulation::new(&model, model.neutral())
            .method(method)
            .step(0.03)
            .control_every(0.25, law)
            .stream(|_| ())
            .unwrap()
            .end;
        assert_eq!(times, [0.0, 0.25, 0.5, 0.75, 1.0]);
        assert_close(end.state.qd.as_slice(), &[0.375], 1e-13);
    }
}

#[test]
fn a_streamed_run_allocates_nothing() {
    for (method, ..) in ORDERS.into_iter().filter(|row| row.0 != Method::Radau) {
        let run = DoublePendulum::default().scenario_chaos().duration(0.2).method(method).interval(0.01);
        assert_eq!(allocation_counter::measure(|| assert!(run.stream(|_| ()).is_ok())).count_total, 0);
    }
}

#[test]
fn single_precision_runs_too() {
    for method in [Method::Dop853, Method::Rk4, Method::Variational4] {
        let summary = DoublePendulum::<f32>::default()
            .scenario_gentle()
            .duration(2.0)
            .method(method)
            .step(0.01)
            .stream(|_| ())
            .unwrap();
        assert!(summary.energy_balance.abs() < 1e-3, "{method:?}: {summary:?}");
    }
}

#[test]
fn a_pulse_after_a_quiet_stretch_is_not_passed_over() {
    let model = interpret("coords x; kinetic x_dot^2 / 2; force x = if t > 5.01 && t < 5.11 { 10 } else { 0 };");
    assert_close(simulate(&model, model.neutral(), 10.0).unwrap().summary.end.state.qd.as_slice(), &[1.0], 1e-7);
}

#[test]
fn an_observer_can_end_the_run() {
    let until = |sample: &lagrange::Sample<_>| {
        if sample.state.t < 1.0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    assert_eq!(driven().interval(0.5).stream_until(until).unwrap().end.state.t, 1.0);
}

#[test]
fn a_failure_says_when_and_why() {
    let failure = |text: &str, method| {
        let model = interpret(&format!("coords x; {text}"));
        Simulation::new(&model, model.neutral()).duration(3.0).method(method).stream(|_| ()).unwrap_err()
    };
    assert_eq!(failure("kinetic x^2 * x_dot^2; potential x;", Method::Dop853).cause, Cause::Singular);
    for method in [Method::Dop853, Method::Rk4] {
        let undefined = failure("kinetic x_dot^2; force x = sqrt(1 - t);", method);
        assert!(undefined.cause == Cause::NotFinite && (undefined.t - 1.0).abs() < 2e-3, "{undefined}");
    }
    let blown = failure("kinetic x_dot^2 / 2; force x = 1 + x_dot^2;", Method::Dop853);
    assert!(blown.cause == Cause::StepCollapsed && (blown.t - std::f64::consts::FRAC_PI_2).abs() < 1e-6, "{blown}");
    assert!(matches!(failure("states i; rate i = 1; kinetic x_dot^2;", Method::Variational2).cause, Cause::Unfit(_)));
    assert!(
        DoublePendulum::<f64>::default()
            .scenario_chaos()
            .method(Method::Radau)
            .run()
            .unwrap_err()
            .to_string()
            .contains("derive linearize")
    );
}

lagrangian! {
    model Stiff;
    derive linearize;
    coords x;
    kinetic x_dot^2 / 2;
    potential 1e5 * x^2 / 2;
    dissipation (1e5 + 1) * x_dot^2 / 2;
}

#[test]
fn the_implicit_method_takes_few_steps_on_a_stiff_spring() {
    // The rates of decay are 1 and 100,000.
    let exact = (1e5 * (-2.0_f64).exp()) / 99_999.0;
    let [implicit, explicit] = [(Method::Radau, 1e-10), (Method::Dop853, 1e-8)].map(|(method, tolerance)| {
        let run = Simulation::new(&Stiff::default(), State::new([1.0], [0.0]))
            .duration(2.0)
            .step(2.0)
            .method(method)
            .tolerance(tolerance);
        let summary = run.stream(|_| ()).unwrap();
        (summary.steps, (summary.end.state.q[0] - exact).abs().max((summary.end.state.qd[0] + exact).abs()))
    });
    assert!(100 * implicit.0 < explicit.0 && implicit.1 <= explicit.1, "{implicit:?} against {explicit:?}");
}
