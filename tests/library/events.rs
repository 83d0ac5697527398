//! Events, impacts, and contacts that come to rest.

use lagrange::prelude::*;
use lagrange::{Cause, Sample};

use crate::support::{AnyState, any_state, assert_close, interpret};

include_model!("models/bouncing_ball.lag");
include_model!("models/compass_walker.lag");

fn events<M: Dynamics<T = f64>>(run: Simulation<M>) -> Vec<Sample<M>> {
    run.run().unwrap().samples.into_iter().filter(|sample| sample.event.is_some()).collect()
}

#[test]
fn a_ball_bounces_at_the_times_of_the_closed_form_and_comes_to_rest() {
    let ball = BouncingBall::<f64>::default();
    let fall = (2.0 / 9.81_f64).sqrt();
    for method in [Method::Dop853, Method::Dopri5, Method::Rk4] {
        let bounces = events(ball.scenario_throw().method(method));
        let exact: Vec<f64> = (0..bounces.len()).map(|count| fall * (9.0 - 8.0 * 0.8_f64.powi(count as i32))).collect();
        assert!(bounces.len() > 40);
        assert_close(&bounces.iter().map(|sample| sample.state.t).collect::<Vec<_>>(), &exact, 1e-10);
    }
    for method in [Method::Dop853, Method::Rk4, Method::Euler, Method::SemiImplicitEuler] {
        let run = ball.scenario_throw().method(method).duration(8.0);
        let end = run.stream(|sample| assert!(sample.state.q[1] > 0.1 - 1e-9)).unwrap().end.state;
        assert_close(&[end.t, end.q[0], end.q[1], end.qd[1]], &[8.0, 4.0, 0.1, 0.0], 1e-9);
    }
}

#[test]
fn finding_events_allocates_nothing() {
    let run = BouncingBall::<f64>::default().scenario_throw();
    assert_eq!(allocation_counter::measure(|| assert!(run.stream(|_| ()).is_ok())).count_total, 0);
}

#[test]
fn a_resting_contact_lets_go_when_it_is_pulled() {
    let model = interpret(
        "coords z; kinetic z_dot^2 / 2; force z = t - 1; event floor when z falls to 0 { impact z, restitution = 0.5; }",
    );
    let mut start = model.neutral();
    assert_close(simulate(&model, start.clone(), 3.0).unwrap().summary.end.state.q.as_slice(), &[8.0 / 6.0], 1e-8);
    start.q[0] = -0.1;
    assert_eq!(simulate(&model, start, 1.0).unwrap_err().cause, Cause::Beyond(0));
}

#[test]
fn an_elastic_impact_keeps_the_energy_and_none_gains_any() {
    for restitution in [1.0, 0.6, 0.0] {
        // A rod of fixed length between two masses, one of which strikes a wall.
        let model = interpret(&format!(
            "coords a[2], b[2]; kinetic norm_squared(a_dot) + 3 * norm_squared(b_dot); potential 9 * (a.y + b.y); constraint norm(a - b) = 1;
            event first when a.y falls to 0 {{ impact a.y, restitution = {restitution}; }}
            event second when b.y falls to 0 {{ impact b.y, restitution = {restitution}; }}"
        ));
        let start = AnyState { q: vec![0.0, 1.0, 0.6, 1.8].into(), ..model.neutral() };
        let run = simulate(&model, start, 12.0).unwrap();
        let energies: Vec<f64> = run.samples.iter().map(|sample| model.energy(&sample.state, &sample.u)).collect();
        assert!(run.summary.events > 1 && energies.windows(2).all(|pair| pair[1] < pair[0] + 1e-8));
        assert_close(&[energies[energies.len() - 1]], &[if restitution == 1.0 { energies[0] } else { 0.0 }], 1e-8);
    }
}

#[test]
fn a_section_of_a_double_pendulum_lies_on_its_surface() {
    let pendulum = std::fs::read_to_string("models/double_pendulum.lag").unwrap();
    let model =
        interpret(&format!("{pendulum} event section when sin(th[0]) rises to 0 if cos(th[0]) > 0 {{ record; }}"));
    let points = events(Simulation::new(&model, any_state(&model, 1)).duration(40.0));
    assert!(
        points.len() > 10 && points.iter().all(|point| point.state.q[0].sin().abs() < 1e-9 && point.state.qd[0] > 0.0)
    );
}

#[test]
fn an_event_can_reset_stop_and_cross_both_ways() {
    let model = interpret(
        "coords x; states count; rate count = 0; kinetic x_dot^2 / 2; potential (x - 1)^2 / 2;
        event tick when x crosses 1 { reset count = count + 1; } event done when t rises to 10 { stop; }",
    );
    let end = simulate(&model, model.neutral(), 20.0).unwrap().summary.end;
    assert_eq!((end.event, end.state.z[0]), (Some(1), 3.0));
    assert_close(&[end.state.t], &[10.0], 1e-14);
}

#[test]
fn chatter_that_cannot_rest_is_named() {
    let model = interpret(
        "coords z; kinetic z_dot^2 / 2; potential z; event bounce when z falls to -0.5 { reset z_dot = -z_dot / 2; }",
    );
    let failure = simulate(&model, model.neutral(), 10.0).unwrap_err();
    assert!(failure.cause == Cause::Chatter(0) && (failure.t - 3.0).abs() < 1e-4, "{failure}");
}

#[test]
fn joint_limits_are_stops_on_request() {
    let model = interpret("import r = \"urdf_extras.urdf\" { limits 0.3; } force r.q = [40, -20];");
    let run = Simulation::new(&model, model.neutral()).duration(3.0);
    let end = run.stream(|sample| assert!(sample.state.q.amax() < 3.0 + 1e-8)).unwrap().end.state;
    assert_close(model.state_to_vector(&end).as_slice(), &[3.0, -3.0, 0.0, 0.0], 1e-8);
}

#[test]
fn the_compass_walker_settles_into_its_gait() {
    let strikes = events(CompassWalker::default().scenario_walk().duration(40.0));
    // From tests/cases/compass_walker.py, which derives the walker anew in SymPy.
    for pair in strikes[50..].windows(2) {
        assert_close(&[pair[1].state.t - pair[0].state.t], &[0.7344606213], 1e-8);
    }
    assert!(strikes.len() > 52);
}
