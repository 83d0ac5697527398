//! The size of each row of the constraints, which its miss is measured in. Nothing here allocates or panics.

use super::noise_floor;
use crate::{Constraints, Dense, Dynamics, Float, Real};

pub struct RowSizes<M: Dynamics> {
    /// The largest entry of each row of A; zero for a row that is all rounding.
    pub own: M::C,
    /// The largest entry of any row, on the velocities that this one holds.
    pub shared: M::C,
}

impl<M: Dynamics<T: Float>> RowSizes<M> {
    pub fn new(model: &M, constraints: &Constraints<M>) -> Self {
        let zero = M::T::lit(0.0);
        let mut own = M::C::zeroed(model.layout().holonomic.len(), 1);
        let mut shared = own.clone();
        for column in constraints.columns() {
            let most = column.iter().fold(zero, |most, entry| Float::max(most, entry.abs()));
            for ((own, shared), &entry) in own.flat_mut().iter_mut().zip(shared.flat_mut()).zip(column) {
                *own = Float::max(*own, entry.abs());
                *shared = if entry == zero { *shared } else { Float::max(*shared, most) };
            }
        }
        for (own, &shared) in own.flat_mut().iter_mut().zip(shared.flat()) {
            *own = if *own <= noise_floor::<M::T>() * shared { zero } else { *own };
        }
        Self { own, shared }
    }

    /// The largest |value| / unit among the rows that are more than rounding. It is NaN if a value is.
    pub fn largest_ratio(&self, values: &M::C, units: &M::C) -> M::T {
        let zero = M::T::lit(0.0);
        let mut most = zero;
        for ((&value, &unit), &own) in values.flat().iter().zip(units.flat()).zip(self.own.flat()) {
            if !value.is_finite() {
                return M::T::lit(f64::NAN);
            }
            if own != zero && value != zero {
                most = Float::max(most, value.abs() / unit);
            }
        }
        most
    }

    /// What a row that is all rounding may be missed by; zero for the others.
    #[cfg(feature = "alloc")]
    pub fn floors(&self) -> M::C {
        let zero = M::T::lit(0.0);
        let mut floors = self.shared.clone();
        for (floor, &own) in floors.flat_mut().iter_mut().zip(self.own.flat()) {
            *floor = if own == zero { *floor * noise_floor() } else { zero };
        }
        floors
    }

    /// How far a coordinate must move to make up for the worst of `misses`.
    pub fn distance(&self, misses: &M::C) -> M::T {
        self.largest_ratio(misses, &self.own)
    }
}

impl<M: Dynamics<T: Float>> Constraints<M> {
    pub(crate) fn columns(&self) -> impl Iterator<Item = &[M::T]> {
        self.jacobian.flat().chunks(self.rates.flat().len().max(1))
    }

    /// |A| |x|
    pub(crate) fn terms(&self, x: &[M::T]) -> M::C {
        let mut terms = M::C::zeroed(self.rates.flat().len(), 1);
        for (column, &x) in self.columns().zip(x) {
            terms.flat_mut().iter_mut().zip(column).for_each(|(sum, &entry)| *sum = *sum + (entry * x).abs());
        }
        terms
    }

    /// For each row, the largest difference of an entry of A from that of `other`.
    pub(crate) fn changes(&self, other: &Self) -> M::C {
        let mut changes = M::C::zeroed(self.rates.flat().len(), 1);
        for (own, other) in self.columns().zip(other.columns()) {
            for ((most, &own), &other) in changes.flat_mut().iter_mut().zip(own).zip(other) {
                *most = Float::max(*most, (own - other).abs());
            }
        }
        changes
    }
}
