//! Predictive control of a cart-pole at 50 Hz, against a simulated plant that gets a hard push.
//!
//! It prints without `core::fmt`, so that its symbols show that the planner links no panic, allocator or double.

#![no_std]
#![no_main]

use core::hint::black_box;

use firmware::{INSTRUCTIONS_PER_TICK, exit, report, start_timer, timed, used_ram};
use lagrange::plan::Planner;
use lagrange::prelude::*;

include_model!("cart_pole.lag");

type Cart = CartPole<f32>;

const PERIOD: f32 = 0.02;
const TICKS: u16 = 400;
const PUSHED_AT: u16 = 25;
/// What the push adds to the pole's angular velocity, in rad/s.
const PUSH: f32 = 1.15;

const MOST_INSTRUCTIONS: u32 = 100_000;
const MOST_BYTES: u32 = 16_000;
/// In m and rad.
const AT_REST: f32 = 1e-3;

#[inline(never)]
fn control(planner: &mut Planner<Cart>, state: &StateOf<Cart>) -> Option<<Cart as Model>::U> {
    planner.tick(state)
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let Some(peripherals) = cortex_m::Peripherals::take() else { exit(false) };
    start_timer(peripherals.SYST);

    let cart = black_box(Cart::default());
    let mut planner = cart.plan_balance();
    let mut state = cart.neutral();
    let (mut longest, mut furthest, mut saturated) = (0, 0.0_f32, 0);
    for tick in 0..TICKS {
        if tick == PUSHED_AT {
            state.qd[1] += PUSH;
        }
        let (ticks, Some(force)) = timed(|| control(&mut planner, &state)) else { exit(false) };
        // The first tick also makes a first guess.
        if tick > 0 {
            longest = longest.max(ticks * INSTRUCTIONS_PER_TICK);
        }
        saturated += u32::from(force[0].abs() > 0.99 * cart.params().most_force);
        // On a real cart, this line sends the force and reads the encoders.
        state = cart.step(Explicit::Rk4, &state, &force, PERIOD);
        furthest = furthest.max(state.q[0].abs());
    }

    let bytes = used_ram();
    report("instructions in the longest tick", longest);
    report("bytes of RAM, with the stack", bytes);
    report("ticks with the force at its bound", saturated);
    report("mm that the cart has gone", (1e3 * furthest) as u32);
    let has_recovered = state.q.iter().all(|q| q.abs() < AT_REST) && saturated > 0 && furthest <= cart.params().rail;
    exit(has_recovered && longest < MOST_INSTRUCTIONS && bytes < MOST_BYTES)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    exit(false)
}
