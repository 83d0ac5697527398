//! Any bytes as a robot's file. Its root says whether it is a URDF or MJCF, so the seeds choose which is tried.

#![no_main]

mod pipeline;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| pipeline::read_and_generate(bytes, ".xml"));
