//! Calls each kind of generated function and prints nothing, so that its symbols show what those link.

#![no_std]
#![no_main]

use core::hint::black_box;

use firmware::exit;
use lagrange::prelude::*;

include_model!("../models/whipple_bicycle.lag");
include_model!("../models/quadrotor.lag");
include_model!("../tests/cases/functions.lag");
include_model!("../tests/cases/tables.lag");
include_model!("../tests/cases/emit_hidden_double.lag");

fn exercise<M: Linearize<T = f32> + Default>() {
    let model = black_box(M::default());
    let (mut state, u, method) = black_box((model.neutral(), model.zero_input(), Explicit::Rk4));
    lagrange::project(&model, &mut state);
    let linear = model.linearize(&state, &u);
    black_box((linear.A(), linear.B(), model.multipliers(&state, &u), model.step(method, &state, &u, 0.01)));
    black_box((model.step_jacobians(method, &state, &u, 0.01), model.with_param_vector(&model.param_vector())));
}

#[cortex_m_rt::entry]
fn main() -> ! {
    exercise::<WhippleBicycle<f32>>();
    exercise::<Quadrotor<f32>>();
    let tables = black_box(Tables::<f32>::default());
    black_box(tables.forward_dynamics(&black_box(tables.neutral()), &tables.zero_input()));
    let functions = black_box(Functions::<f32>::default());
    black_box(functions.forward_dynamics(&black_box(functions.neutral()), &functions.zero_input()));

    // −9.81 sin(0.5)
    let qdd =
        EmitHiddenDouble::<f32>::default().forward_dynamics(&black_box(State::new([0.5], [0.0])), &SVector::zeros());
    exit((qdd[0] + 4.703_164_6).abs() < 1e-6)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    exit(false)
}
