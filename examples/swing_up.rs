//! Swings a cart's pole up along a path from iLQR, and then balances it by LQR.

use lagrange::analysis::{self, LinearModel};
use lagrange::nalgebra::{DMatrix, Matrix4, RowVector4, Vector1, Vector4};
use lagrange::prelude::*;

include_model!("models/cart_pole.lag");

const PERIOD: f64 = 0.02;
const STEPS: usize = 100;
/// The weights of each step's squared state and push, and of the last state.
const STATE: f64 = 0.01;
const PUSH: f64 = 0.01;
const END: f64 = 100.0;

/// One step of a path, and how to correct its push.
#[derive(Clone, Copy, Default)]
struct Knot {
    x: Vector4<f64>,
    push: f64,
    nudge: f64,
    gain: RowVector4<f64>,
}

/// Follows a path from its start, with this share of each nudge. Gives the new path and its cost.
fn roll_out(cart: &CartPole, path: &[Knot], share: f64) -> (Vec<Knot>, f64) {
    let mut x = path[0].x;
    let mut cost = 0.0;
    let mut new = path.to_vec();
    for knot in &mut new {
        (knot.x, knot.push) = (x, knot.push + share * knot.nudge + (knot.gain * (x - knot.x)).x);
        cost += STATE * x.norm_squared() + PUSH * knot.push.powi(2);
        x = cart.state_to_vector(&cart.step(
            Explicit::Rk4,
            &cart.state_from_vector(0.0, &x),
            &Vector1::new(knot.push),
            PERIOD,
        ));
    }
    (new, cost + END * x.norm_squared())
}

/// The Riccati recursion along the path, on the exact Jacobians of each step.
fn improve(cart: &CartPole, path: &mut [Knot]) {
    let mut slope = None;
    let mut curvature = Matrix4::identity() * END;
    for knot in path.iter_mut().rev() {
        let (next, a, b) =
            cart.step_jacobians(Explicit::Rk4, &cart.state_from_vector(0.0, &knot.x), &Vector1::new(knot.push), PERIOD);
        let ahead: Vector4<f64> = slope.unwrap_or(cart.state_to_vector(&next) * END);
        let stiffness = PUSH + b.dot(&(curvature * b));
        let coupling = b.transpose() * curvature * a;
        (knot.nudge, knot.gain) = (-(PUSH * knot.push + b.dot(&ahead)) / stiffness, -coupling / stiffness);
        slope = Some(knot.x * STATE + a.transpose() * ahead + coupling.transpose() * knot.nudge);
        curvature = Matrix4::identity() * STATE + a.transpose() * curvature * a + coupling.transpose() * knot.gain;
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cart = CartPole::default();
    let hanging = Vector4::new(0.0, std::f64::consts::PI, 0.0, 0.0);
    let (mut path, mut cost) = roll_out(&cart, &[Knot { x: hanging, push: 0.1, ..Knot::default() }; STEPS], 0.0);
    for iteration in 1..=200 {
        improve(&cart, &mut path);
        match (0..12)
            .map(|halvings| roll_out(&cart, &path, 0.5_f64.powi(halvings)))
            .find(|trial| trial.1 < 0.9999 * cost)
        {
            Some(better) => (path, cost) = better,
            None => {
                println!("iLQR ends at a cost of {cost:.2} after {iteration} iterations.");
                break;
            }
        }
    }

    let (a, b) = LinearModel::new(&cart, &cart.neutral(), &cart.zero_input(), &[])?.sampled(PERIOD);
    let balance = analysis::discrete_lqr(&a, &b, &DMatrix::identity(4, 4), &DMatrix::repeat(1, 1, 0.1))?;
    let mut knots = path.iter();
    let law = |state: &StateOf<CartPole>| {
        let x = cart.state_to_vector(state);
        Vector1::new(knots.next().map_or_else(|| -(&balance * x)[0], |knot| knot.push + (knot.gain * (x - knot.x)).x))
    };
    let end = Simulation::new(&cart, cart.state_from_vector(0.0, &hanging))
        .control_every(PERIOD, law)
        .duration(12.0)
        .stream(|_| ())?
        .end
        .state;
    println!("After 12 s the pole is {:.1e} rad from upright.", end.q[1].abs());
    assert!(end.q.amax() < 1e-3);
    Ok(())
}
