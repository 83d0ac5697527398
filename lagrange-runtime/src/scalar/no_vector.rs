//! Stands in for `vector` where there are no vector instructions.

use super::{Float, Job};

pub type Narrow32 = f32;
pub type Narrow64 = f64;
pub type Wide32 = f32;
pub type Wide64 = f64;

pub fn widest32<S: Float>(job: impl Job<S>) {
    job.run::<S>();
}

pub use widest32 as widest64;
pub use {core::convert::identity as apart32, core::convert::identity as apart64};
