//! The ball on the beam under a PD law, from its mass matrix and right-hand side.

use lagrange::nalgebra::{Vector1, Vector4};
use lagrange::prelude::*;

include_model!("models/ball_on_beam.lag");

/// ẋ = f(x) for x = (position, angle, and their rates), in closed loop.
fn state_space(ball: &BallOnBeam, x: Vector4<f64>) -> Vector4<f64> {
    let state = State::new([x[0], x[1]], [x[2], x[3]]);
    let torque = Vector1::new(200.0 * (x[0] - x[1]) + 70.0 * (x[2] - x[3]));
    let factor = ball.get_W(&state).cholesky().expect("W is positive definite");
    let qdd = factor.solve(&ball.get_RHS(&state, &torque));
    Vector4::new(x[2], x[3], qdd[0], qdd[1])
}

fn main() -> Result<(), lagrange::Failure> {
    let ball = BallOnBeam::default();
    let h = 0.005;
    let mut x = Vector4::new(1.0, 0.0, 0.0, 0.0);
    println!("   t        x    theta");
    for step in 0..3000 {
        if step % 200 == 0 {
            println!("{:4.0} {:8.4} {:8.4}", f64::from(step) * h, x[0], x[1]);
        }
        let k1 = state_space(&ball, x);
        let k2 = state_space(&ball, x + k1 * h / 2.0);
        let k3 = state_space(&ball, x + k2 * h / 2.0);
        let k4 = state_space(&ball, x + k3 * h);
        x += (k1 + (k2 + k3) * 2.0 + k4) * h / 6.0;
    }

    // The model's own scenario is the same run in one line.
    let end = ball.scenario_pd().run()?.summary.end.state;
    println!("At 15 s the ball is at {:.3e} m; the scenario says {:.3e} m.", x[0], end.q[0]);
    assert!((x[0] - end.q[0]).abs() < 1e-8);
    Ok(())
}
