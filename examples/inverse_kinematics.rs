//! Brings the arm's tip to a target, by Gauss–Newton and by Newton's method on the tracking cost.

use lagrange::nalgebra::Matrix2;
use lagrange::prelude::*;

include_model!("models/tracking_2r.lag");

fn minimise(
    arm: &Tracking2R,
    curvature: impl Fn(&StateOf<Tracking2R>) -> Matrix2<f64>,
) -> Result<(StateOf<Tracking2R>, usize), &'static str> {
    let mut state = State::new([0.0, 1.0], [0.0, 0.0]);
    for iteration in 0..50 {
        let gradient = arm.get_cost_gradient(&state);
        if gradient.norm() < 1e-12 {
            return Ok((state, iteration));
        }
        // Far from the target the Hessian may be indefinite, and damping turns the step downhill.
        let damped = |power| (curvature(&state) + Matrix2::identity() * 10_f64.powi(power)).cholesky();
        let step = (-15..3).find_map(damped).ok_or("the curvature is not finite")?.solve(&gradient);
        state.q -= step.cap_magnitude(0.5);
    }
    Err("it did not converge")
}

fn main() -> Result<(), &'static str> {
    let arm = Tracking2R::default();
    let gauss_newton = minimise(&arm, |state| arm.get_gauss_newton(state))?;
    let newton = minimise(&arm, |state| arm.get_cost_hessian(state))?;
    for (name, (state, iterations)) in [("Gauss–Newton", gauss_newton), ("Newton", newton)] {
        println!("{name}: q = ({:.6}, {:.6}) after {iterations} iterations", state.q[0], state.q[1]);
        assert!((arm.get_tip(&state) - SVector::from(arm.params().target)).norm() < 1e-10);
    }
    Ok(())
}
