//! Sampling-based control (MPPI) of an arm: at each step, try many noisy plans and blend the best.

use std::time::{Duration, Instant};

use lagrange::nalgebra::{Vector3, Vector4};
use lagrange::prelude::*;
use rand::{Rng, SeedableRng};

lagrangian! {
    model Arm;
    import arm = "models/desk_arm.urdf" { rotor_inertia 0.01; }
    output tool = arm.link("tool").p;
}

const ROLLOUTS: usize = 256;
const HORIZON: usize = 20;
const PERIOD: f32 = 0.02;
const STEPS: usize = 75;
/// In N m. The heavier a joint's load, the more it takes to matter.
const NOISE: Vector4<f32> = Vector4::new(0.3, 0.3, 0.1, 0.03);
/// How much worse than the best a plan may be and still count.
const TEMPERATURE: f32 = 0.02;

fn main() {
    let arm = Arm::<f32>::default();
    let goal = Vector3::new(0.1, 0.3, 0.3);
    let miss = |state: &StateOf<Arm<f32>>| (arm.get_tool(state) - goal).norm();
    let cost = |state: &StateOf<Arm<f32>>| miss(state) + 0.001 * state.qd.norm_squared();

    let mut random = rand::rngs::StdRng::seed_from_u64(1);
    let mut state = arm.neutral();
    let mut plan = [arm.inverse_dynamics(&state, &Vector4::zeros()); HORIZON];
    let mut torques = [plan; ROLLOUTS].concat();
    let mut futures = vec![state; ROLLOUTS * HORIZON];
    let mut spent = Duration::ZERO;
    for _ in 0..STEPS {
        // An arm filters out white noise, so each try adds a ramp between two random torques.
        for tried in torques.chunks_mut(HORIZON) {
            let [first, last] = [(); 2].map(|()| NOISE.map(|size| random.random_range(-size..size)));
            for (at, torque) in tried.iter_mut().enumerate() {
                *torque = plan[at] + first.lerp(&last, at as f32 / HORIZON as f32);
            }
        }
        let start = Instant::now();
        arm.rollout_batch(Explicit::SemiImplicitEuler, &[state; ROLLOUTS], &torques, PERIOD, &mut futures);
        spent += start.elapsed();

        let costs: Vec<f32> = futures.chunks(HORIZON).map(|future| future.iter().map(cost).sum()).collect();
        let best = costs.iter().copied().fold(f32::INFINITY, f32::min);
        let weights: Vec<f32> = costs.iter().map(|cost| ((best - cost) / (TEMPERATURE * best)).exp()).collect();
        for (at, planned) in plan.iter_mut().enumerate() {
            let tried = torques.chunks(HORIZON).zip(&weights).map(|(tried, &weight)| tried[at] * weight);
            *planned = tried.sum::<Vector4<f32>>() / weights.iter().sum::<f32>();
        }
        state = arm.step(Explicit::Rk4, &state, &plan[0], PERIOD);
        plan.copy_within(1.., 0);
    }
    let rate = (ROLLOUTS * STEPS) as f64 / spent.as_secs_f64();
    println!(
        "The tool starts {:.0} mm from the goal, and ends {:.0} mm from it.",
        1e3 * miss(&arm.neutral()),
        1e3 * miss(&state)
    );
    println!("{rate:.0} rollouts of {HORIZON} steps in a second.");
    assert!(miss(&state) < 0.02);
}
