//! Any bytes as a model file.

#![no_main]

mod pipeline;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| pipeline::read_and_generate(bytes, ".lag"));
