//! The batches alone, for `run` to take to other processors.

#[path = "../library/batches.rs"]
mod batches;
#[allow(dead_code)]
#[path = "../library/support.rs"]
mod support;

/// `run` says which registers it means to test, so that a change of the emulator cannot leave them out.
#[test]
fn the_processor_has_the_registers_that_are_meant() {
    #[cfg(target_arch = "x86_64")]
    let widest = match (is_x86_feature_detected!("avx512dq"), is_x86_feature_detected!("avx2")) {
        (true, _) => "avx512",
        (false, true) => "avx2",
        (false, false) => "sse2",
    };
    #[cfg(not(target_arch = "x86_64"))]
    let widest = if cfg!(target_arch = "aarch64") { "neon" } else { "none" };
    println!("the widest registers are {widest}");
    assert!(std::env::var("REGISTERS").ok().is_none_or(|meant| meant == widest));
}
