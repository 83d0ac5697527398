//! Any bytes as a URDF.

#![no_main]

mod pipeline;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| pipeline::read_and_generate(bytes, ".urdf"));
