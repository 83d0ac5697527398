//! An arm from a URDF reaches a shelf with the least effort, within the limits of its positions and efforts.

use lagrange::nalgebra::Vector3;
use lagrange::prelude::*;

include_model!("models/shelf_arm_reach.lag");

fn main() -> Result<(), lagrange::plan::Unplanned<f64>> {
    let mut planner = ShelfArmReach::default().plan_reach();
    let solved = planner.solve()?;
    println!("The reach costs {:.2}, after {} iterations.", solved.cost, solved.iterations);

    let efforts = planner.inputs().fold(Vector3::zeros(), |most, u| u.abs().sup(&most));
    let elbow = planner.states().map(|state| state.q[2]).fold(0.0, f64::max);
    println!("The largest efforts are {:.2?} N m, and the elbow bends by {elbow:.3} rad.", efforts.as_slice());
    assert!(solved.violation < 1e-7);
    Ok(())
}
