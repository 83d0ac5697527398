//! A robot from a URDF follows a motion by computed torque, with a digital controller at 1 kHz.

use lagrange::nalgebra::Vector4;
use lagrange::prelude::*;

include_model!("models/desk_arm.urdf");

/// The wanted positions, velocities and accelerations.
fn reference(t: f64) -> [Vector4<f64>; 3] {
    let rates = Vector4::new(1.0, 2.0, 3.0, 4.0);
    [
        rates.map(|w: f64| 0.5 * (w * t).sin()),
        rates.map(|w| 0.5 * w * (w * t).cos()),
        rates.map(|w| -0.5 * w * w * (w * t).sin()),
    ]
}

fn main() -> Result<(), lagrange::Failure> {
    let arm = DeskArm::default();
    let law = |state: &StateOf<DeskArm>| {
        let [q, qd, qdd] = reference(state.t);
        arm.inverse_dynamics(state, &(qdd + (qd - state.qd) * 40.0 + (q - state.q) * 400.0))
    };
    let run = Simulation::new(&arm, arm.neutral()).control_every(0.001, law).method(Method::Rk4).duration(3.0).run()?;

    let settled = run.samples.iter().filter(|sample| sample.state.t > 1.0);
    let error = settled.map(|sample| (reference(sample.state.t)[0] - sample.state.q).amax()).fold(0.0, f64::max);
    println!("After the first second, the largest error is {error:.1e} rad.");
    assert!(error < 2e-3);
    Ok(())
}
