//! What the programs measure themselves with, and how they end.

#![no_std]

use cortex_m::peripheral::SYST;
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_semihosting::{debug, hio};

/// Under QEMU's `-icount shift=0`.
pub const INSTRUCTIONS_PER_TICK: u32 = 40;
/// As in `memory.x`.
const RAM_BYTES: u32 = 64 * 1024;
const LAST_TICK: u32 = 0x00ff_ffff;

/// Starts SysTick.
pub fn start_timer(mut timer: SYST) {
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(LAST_TICK);
    timer.clear_current();
    timer.enable_counter();
}

/// The ticks that some work takes, and its result.
pub fn timed<R>(work: impl FnOnce() -> R) -> (u32, R) {
    let start = SYST::get_current();
    let result = work();
    (start.wrapping_sub(SYST::get_current()) & LAST_TICK, result)
}

/// The bytes of RAM that have been used so far: all but the gap below the stack that still has its paint.
pub fn used_ram() -> u32 {
    let gap = cortex_m_rt::heap_start()..cortex_m::register::msp::read() as *mut u32;
    let words = (gap.end as usize - gap.start as usize) / size_of::<u32>();
    // SAFETY: The words between the statics and the stack pointer are aligned RAM, which the start-up code has written.
    let is_painted = |&at: &usize| unsafe { gap.start.add(at).read_volatile() } == cortex_m_rt::STACK_PAINT_VALUE;
    RAM_BYTES - ((0..words).take_while(is_painted).count() * size_of::<u32>()) as u32
}

/// Prints a line.
pub fn report(what: &str, number: u32) {
    let Ok(mut out) = hio::hstdout() else { exit(false) };
    let mut digits = itoa::Buffer::new();
    for part in [what, ": ", digits.format(number), "\n"] {
        out.write_all(part.as_bytes()).unwrap_or_else(|()| exit(false));
    }
}

pub fn exit(is_success: bool) -> ! {
    loop {
        debug::exit(if is_success { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    }
}
