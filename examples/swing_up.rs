//! Swings a cart's pole up by the model's plan, and then balances it by LQR. The pole is heavier than was planned for.

use lagrange::analysis::{self, LinearModel};
use lagrange::nalgebra::{DMatrix, Vector1};
use lagrange::prelude::*;

include_model!("models/cart_pole.lag");

const PERIOD: f64 = 0.01;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cart = CartPole::default();
    let mut swing = cart.plan_up();
    let solved = swing.solve()?;
    println!("The swing costs {:.2}, after {} iterations.", solved.cost, solved.iterations);

    let (a, b) = LinearModel::new(&cart, &cart.neutral(), &cart.zero_input(), &[])?.sampled(PERIOD);
    let balance = analysis::discrete_lqr(&a, &b, &DMatrix::identity(4, 4), &DMatrix::repeat(1, 1, 0.1))?;
    let path: Vec<_> = swing.states().copied().collect();
    let law = |state: &StateOf<CartPole>| {
        if state.t < path[path.len() - 1].t {
            swing.feedback(state)
        } else {
            Vector1::new(-(&balance * cart.state_to_vector(state))[0])
        }
    };

    let heavier = CartPole::new(CartPoleParams { m: 0.31, ..cart.params() });
    let end = Simulation::new(&heavier, path[0]).control_every(PERIOD, law).duration(12.0).stream(|_| ())?.end.state;
    println!("After 12 s the pole is {:.1e} rad from upright.", end.q[1].abs());
    assert!(end.q.amax() < 1e-3);
    Ok(())
}
