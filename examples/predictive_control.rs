//! A quadrotor catches a moving target and stays with it, under predictive control with bounded thrust.

use lagrange::prelude::*;

include_model!("models/quadrotor.lag");

const PERIOD: f64 = 0.02;
const SETTLED: f64 = 4.0;

fn main() -> Result<(), lagrange::Failure> {
    let controller = Quadrotor::default().plan_chase();
    let drone = *controller.model();
    let run = Simulation::new(&drone, drone.neutral()).control_by(PERIOD, controller).duration(8.0).run()?;

    let miss = |state: &StateOf<Quadrotor>| (drone.get_position(state) - drone.get_target_position(state)).norm();
    let settled = run.samples.iter().filter(|sample| sample.state.t > SETTLED);
    let worst = settled.map(|sample| miss(&sample.state)).fold(0.0, f64::max);
    let strongest = run.samples.iter().map(|sample| sample.u.max()).fold(0.0, f64::max);
    println!("The target starts {:.2} m away.", miss(&drone.neutral()));
    println!("After {SETTLED} s it is never more than {:.0} mm away.", 1e3 * worst);
    println!("The largest thrust is {strongest:.3} N of {} N.", drone.params().most_thrust);
    assert!(worst < 0.05 && strongest <= drone.params().most_thrust);
    Ok(())
}
