//! Stands in for `vector/fused.rs` where no instructions are chosen at run time.

use core::convert::Infallible;
use core::marker::PhantomData;

pub const PAYS: bool = false;

pub trait Fusable {}

impl Fusable for f32 {}
impl Fusable for f64 {}

/// There is none.
#[derive(Clone, Copy)]
pub struct Fusing<T>(Infallible, PhantomData<T>);

/// Runs `plain`.
#[inline(always)]
pub fn fastest<T, const IS_LONG: bool, R>(_: impl FnOnce(Fusing<T>) -> R, plain: impl FnOnce() -> R) -> R {
    plain()
}

impl<T> Fusing<T> {
    /// Gives the type that `vector/fused.rs` would change.
    pub fn of<A>(self, _: A) -> A {
        match self.0 {}
    }
}
