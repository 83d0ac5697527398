//! Identifies the two-link arm from a noisy log of its angles.

use lagrange::analysis::{self, Log};
use lagrange::nalgebra::Vector2;
use lagrange::prelude::*;
use rand::{Rng, SeedableRng};

include_model!("models/arm_2r.lag");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let real = Arm2R::new(Arm2RParams { m1: 0.62, m2: 0.43, lc2: 0.12, ..Default::default() });
    let excite = |state: &StateOf<Arm2R>| {
        Vector2::new(0.4 * (5.0 * state.t).sin(), 0.08 * (11.0 * state.t).cos()) - state.qd * 0.01
    };
    let run = Simulation::new(&real, State::new([-1.2, 0.3], [0.0, 0.0]))
        .control_every(0.01, excite)
        .duration(4.0)
        .interval(0.01)
        .run()?;

    let mut random = rand::rngs::StdRng::seed_from_u64(1);
    let mut measure = |state: StateOf<Arm2R>| {
        State::new(state.q.map(|q| q + random.random_range(-0.003..0.003)), [0.0; 2]).at(state.t)
    };
    let log = Log::new(run.samples.iter().map(|sample| (measure(sample.state), sample.u))).without_velocities();

    let names = Arm2R::<f64>::PARAMS;
    let fitted: Vec<usize> = (0..names.len()).filter(|&at| ["m1", "m2", "lc2"].contains(&names[at])).collect();
    let fit = analysis::fit(&Arm2R::default(), &log, &fitted)?;
    for (&at, deviation) in fitted.iter().zip(&fit.deviations) {
        let found = fit.model.param_vector()[at];
        let truth = real.param_vector()[at];
        println!("{:>3} = {found:.5} ± {deviation:.5}, and really {truth}", names[at]);
        assert!((found - truth).abs() < 3.0 * deviation && *deviation < 0.02 * truth);
    }
    println!(
        "At most {} combinations of the params can be identified: {:.5?}",
        fit.model.base_params().len(),
        fit.model.base_params().as_slice()
    );
    Ok(())
}
