//! Computed-torque control at 1 kHz, against a simulated plant. It reports its tracking error, and the
//! instructions of each call.

#![no_std]
#![no_main]

use core::hint::black_box;

use cortex_m_semihosting::hprintln;
use firmware::{INSTRUCTIONS_PER_TICK, exit, start_timer, timed};
use lagrange::Real;
use lagrange::prelude::*;
use panic_semihosting as _;

include_model!("robot.lag");

type Arm = Robot<f32>;
type Joints = <Arm as Model>::V;

const PERIOD: f32 = 0.001;
const STEPS: u16 = 2000;

#[inline(never)]
fn inverse_dynamics(arm: &Arm, state: &StateOf<Arm>, qdd: &Joints) -> Joints {
    arm.inverse_dynamics(state, qdd)
}

#[inline(never)]
fn forward_dynamics(arm: &Arm, state: &StateOf<Arm>, torque: &Joints) -> Joints {
    arm.forward_dynamics(state, torque)
}

/// The wanted positions, velocities and accelerations.
fn reference(t: f32) -> [Joints; 3] {
    let rates = Joints::from_fn(|joint, _| 1.0 + joint as f32);
    let (sines, cosines) = f32::sin_cos_all((rates * t).into());
    let (q, qd) = (Joints::from(sines) / 2.0, Joints::from(cosines).component_mul(&rates) / 2.0);
    [q, qd, -q.component_mul(&rates).component_mul(&rates)]
}

/// The mean over enough calls to resolve one instruction, with the loop and the call included.
fn instructions(call: impl Fn() -> Joints) -> u32 {
    let (ticks, ()) = timed(|| {
        for _ in 0..INSTRUCTIONS_PER_TICK {
            black_box(call());
        }
    });
    ticks
}

#[cortex_m_rt::entry]
fn main() -> ! {
    start_timer(cortex_m::Peripherals::take().expect("this is the first take").SYST);

    let arm = Arm::default();
    let (mut state, mut torque, mut error) = (arm.neutral(), Joints::zeros(), 0.0_f32);
    for step in 0..STEPS {
        let [q, qd, qdd] = reference(f32::from(step) * PERIOD);
        torque = inverse_dynamics(&arm, &state, &(qdd + (qd - state.qd) * 40.0 + (q - state.q) * 400.0));
        if step >= STEPS / 2 {
            error = error.max((q - state.q).amax());
        }
        // On a real robot, this line sends the torques and reads the encoders.
        state = arm.step(Explicit::Rk4, &state, &torque, PERIOD);
    }

    let qdd = forward_dynamics(&arm, &state, &torque);
    hprintln!("tracking error: {:.2e} rad", error);
    hprintln!(
        "inverse dynamics: {} instructions",
        instructions(|| inverse_dynamics(&arm, black_box(&state), black_box(&qdd)))
    );
    hprintln!(
        "forward dynamics: {} instructions",
        instructions(|| forward_dynamics(&arm, black_box(&state), black_box(&torque)))
    );
    for (name, values) in
        [("q", state.q), ("qd", state.qd), ("u", torque), ("qdd", qdd), ("force", inverse_dynamics(&arm, &state, &qdd))]
    {
        hprintln!("{} = {:?}", name, values.as_slice());
    }
    exit(error < 0.01)
}
