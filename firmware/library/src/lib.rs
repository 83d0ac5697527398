//! A whole simulation, events included, behind a C function.

#![no_std]

include!(concat!(env!("OUT_DIR"), "/bouncing_ball.rs"));

/// The height of the ball after `seconds`.
#[unsafe(no_mangle)]
pub extern "C" fn ball_height(seconds: f32) -> f32 {
    let run = BouncingBall::default().scenario_throw().duration(seconds);
    run.stream(|_| ()).map_or(f32::NAN, |summary| summary.end.state.q[1])
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
