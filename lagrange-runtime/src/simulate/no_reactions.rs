//! Without an allocator, samples have no reactions.

use core::marker::PhantomData;

use crate::model::switches::Row;
use crate::stepped::Touch;
use crate::stepped::scene::Scene;

pub struct Reactions<T>(PhantomData<T>);

impl<T> Reactions<T> {
    pub fn new(_count: usize) -> Self {
        Self(PhantomData)
    }

    pub fn is_wanted(&self) -> bool {
        false
    }

    pub fn clear(&mut self) {}

    pub fn add(&mut self, _scene: &Scene, _touch: &Touch<T>, _h: T) {}

    pub fn set(&mut self, _scene: &Scene, _row: &Row, _force: T, _is_still: bool) {}
}
