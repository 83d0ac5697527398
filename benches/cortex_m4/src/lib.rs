//! Each function takes `x` = (q, q̇, u or q̈), and writes its result to `y`.

#![no_std]

use lagrange::prelude::*;

include!(concat!(env!("OUT_DIR"), "/robot.rs"));

type Joints = <Robot<f32> as Model>::V;

#[unsafe(no_mangle)]
extern "C" fn fd(x: &[Joints; 3], y: &mut Joints) {
    *y = Robot::default().forward_dynamics(&State::new(x[0], x[1]), &x[2]);
}

#[unsafe(no_mangle)]
extern "C" fn id(x: &[Joints; 3], y: &mut Joints) {
    *y = Robot::default().inverse_dynamics(&State::new(x[0], x[1]), &x[2]);
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
