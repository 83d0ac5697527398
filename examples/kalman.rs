//! An extended Kalman filter finds the two-link arm's whole state from a noisy encoder on its first joint.

use lagrange::nalgebra::{Matrix4, Vector2};
use lagrange::prelude::*;
use rand::{Rng, SeedableRng};

include_model!("models/arm_2r.lag");

const PERIOD: f64 = 0.005;
/// The encoder's error is uniform up to this many radians.
const NOISE: f64 = 0.01;

fn main() -> Result<(), lagrange::Failure> {
    let arm = Arm2R::default();
    let torque = Vector2::new(0.2, 0.05);
    let truth = Simulation::new(&arm, State::new([-1.0, 0.4], [0.0, 0.0]))
        .control(|_| torque)
        .duration(4.0)
        .interval(PERIOD)
        .run()?;
    let mut random = rand::rngs::StdRng::seed_from_u64(1);

    let mut estimate = State::new([-1.0, 0.0], [0.0, 0.0]);
    let mut covariance = Matrix4::identity() * 0.2;
    for sample in &truth.samples[1..] {
        let (predicted, a, _) = arm.step_jacobians(Explicit::Rk4, &estimate, &torque, PERIOD);
        covariance = a * covariance * a.transpose() + Matrix4::identity() * 1e-8;

        let measured = sample.state.q[0] + random.random_range(-NOISE..NOISE);
        let gain = covariance.column(0) / (covariance[(0, 0)] + NOISE * NOISE / 3.0);
        estimate = arm.displaced(&predicted, &(gain * (measured - predicted.q[0])));
        covariance -= gain * covariance.row(0);
    }

    let error = arm.difference(&estimate, &truth.summary.end.state);
    println!("The joint without an encoder is found to {:.1e} rad and {:.1e} rad/s.", error[1].abs(), error[3].abs());
    assert!(error[1].abs() < 0.01 && error[3].abs() < 0.2);
    Ok(())
}
