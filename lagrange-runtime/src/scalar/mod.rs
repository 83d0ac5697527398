//! The numbers that generated code runs on.

mod floats;
mod product;
mod real;
mod sincos;
pub mod table;
#[cfg(all(
    feature = "simd",
    any(all(target_arch = "x86_64", target_feature = "sse2"), all(target_arch = "aarch64", target_feature = "neon"))
))]
#[allow(unsafe_code, reason = "the one place for vector instructions; its docs give the argument")]
mod vector;
#[cfg(not(all(
    feature = "simd",
    any(all(target_arch = "x86_64", target_feature = "sse2"), all(target_arch = "aarch64", target_feature = "neon"))
)))]
#[path = "no_vector.rs"]
mod vector;

#[cfg(not(all(feature = "simd", feature = "std", target_arch = "x86_64", target_feature = "sse2")))]
#[path = "unfused.rs"]
mod fused;
#[cfg(all(feature = "simd", feature = "std", target_arch = "x86_64", target_feature = "sse2"))]
use vector::fused;

pub use fused::fastest;
pub use real::{Float, Job, Real, fma};
