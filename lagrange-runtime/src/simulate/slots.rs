//! One value for each thing that switches.

use core::ops::{Deref, DerefMut};

use crate::model::switches::Law;
use crate::{Dense, Dynamics, Model};

pub fn slots<M: Dynamics>(model: &M) -> usize {
    let own_slots = model.rows().filter(|row| row.law != Law::Contact).count();
    model.events().len() + model.branches().len() + own_slots
}

/// One `U` for each slot. For a generated model it is an array.
pub struct Slots<M: Dynamics, U: Copy>(<M::E as Dense<<M as Model>::T>>::Each<U>);

impl<M: Dynamics, U: Copy> Slots<M, U> {
    pub fn new(length: usize, value: U) -> Self {
        Self(M::E::each(length, value))
    }
}

impl<M: Dynamics, U: Copy> Deref for Slots<M, U> {
    type Target = [U];

    #[inline]
    fn deref(&self) -> &[U] {
        self.0.as_ref()
    }
}

impl<M: Dynamics, U: Copy> DerefMut for Slots<M, U> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [U] {
        self.0.as_mut()
    }
}
