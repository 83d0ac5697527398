//! The force of a named contact, or on a solid.

use nalgebra::SVector;

use super::dense::zeros;
use crate::Real;

/// What a run reports of a `contact` or a `solid`. A model's `REACTIONS` has their names.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Reaction<T> {
    /// Of a contact: its normal force, and then its friction along each slip. On a solid: the total, in the world's axes.
    pub force: [T; 3],
    /// On a solid: the mean of the places where it is touched, weighed by their normal forces.
    pub point: [T; 3],
    /// Whether it carries a load.
    pub is_closed: bool,
    /// Whether it does, and its friction keeps it from sliding.
    pub sticks: bool,
}

impl<T: Real> Reaction<T> {
    #[cfg(feature = "alloc")]
    pub(crate) fn open() -> Self {
        Self { force: [T::lit(0.0); 3], point: [T::lit(0.0); 3], is_closed: false, sticks: false }
    }

    /// As a generated function takes it.
    #[doc(hidden)]
    pub fn entries(&self) -> impl Iterator<Item = T> + use<T> {
        let flags = [self.is_closed, self.sticks].map(|flag| T::lit(f64::from(u8::from(flag))));
        self.force.into_iter().chain(self.point).chain(flags)
    }
}

/// The entries of all reactions. Those that are not given are NaN.
pub fn reaction_entries<T: Real, const N: usize>(reactions: &[Reaction<T>]) -> SVector<T, N> {
    let mut vector = zeros::<T, N, 1>();
    let entries = reactions.iter().flat_map(Reaction::entries).chain(core::iter::repeat(T::lit(f64::NAN)));
    vector.iter_mut().zip(entries).for_each(|(place, entry)| *place = entry);
    vector
}
