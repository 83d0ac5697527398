//! The rows at one state, each with the motion that a unit force along it gives.

use crate::model::RowValues;
use crate::model::dense::{copy, dot, dot_of_sizes, largest};
use crate::model::switches::Row;
use crate::simulate::rounding::resolution;
use crate::simulate::slots::Slots;
use crate::{Dense, Dynamics, Float, Real, StateOf};

/// A solve leaves the rounding of the fastest velocity in all others: this fraction of the resolution.
const SPILL: f64 = 1e-2;

/// The arguments of a model's functions.
pub struct Moment<'a, M: Dynamics> {
    pub model: &'a M,
    pub u: &'a M::U,
    pub modes: &'a M::E,
}

pub struct Geometry<M: Dynamics> {
    pub values: RowValues<M>,
    /// W⁻¹ Jᵀ, laid out like the rows.
    responses: M::VE,
}

impl<M: Dynamics<T: Float>> Moment<'_, M> {
    /// A vector on the velocities, in the order of the rows.
    pub fn ordered(&self, vector: &[M::T]) -> M::V {
        let mut ordered = self.zeros();
        match self.model.row_order() {
            Some(order) => ordered.flat_mut().iter_mut().zip(order).for_each(|(entry, &at)| *entry = vector[at]),
            None => copy(ordered.flat_mut(), 0, vector),
        }
        ordered
    }

    /// The inverse of [`ordered`](Self::ordered).
    pub fn unordered(&self, ordered: M::V) -> M::V {
        let Some(order) = self.model.row_order() else { return ordered };
        let mut vector = self.zeros();
        ordered.flat().iter().zip(order).for_each(|(&entry, &at)| vector.flat_mut()[at] = entry);
        vector
    }

    pub fn zeros(&self) -> M::V {
        M::V::zeroed(self.model.layout().velocities, 1)
    }
}

impl<M: Dynamics<T: Float>> Geometry<M> {
    /// Only the rows that `is_wanted` accepts get their response.
    pub fn new(moment: &Moment<M>, state: &StateOf<M>, rows: &[Row], is_wanted: impl Fn(&Row) -> bool) -> Self {
        let values = moment.model.row_values(state, moment.u, moment.modes);
        let mut responses = values.jacobians.clone();
        let mut passes = Slots::<M, Option<usize>>::new(values.rates.flat().len(), None);
        // Rows that move different velocities share one solve.
        for pass in 0.. {
            let mut impulse = moment.zeros();
            let mut taken_until = None;
            for row in rows {
                if passes[row.slot].is_none() && taken_until.is_none_or(|end| row.first >= end) && is_wanted(row) {
                    copy(impulse.flat_mut(), row.first, &values.jacobians.flat()[row.entries()]);
                    passes[row.slot] = Some(pass);
                    taken_until = Some(row.freedoms().end);
                }
            }
            if taken_until.is_none() {
                break;
            }
            let change = moment.ordered(moment.model.response(state, moment.modes, &moment.unordered(impulse)).flat());
            for row in rows.iter().filter(|row| passes[row.slot] == Some(pass)) {
                copy(responses.flat_mut(), row.offset, &change.flat()[row.freedoms()]);
            }
        }
        Self { values, responses }
    }

    pub fn entries(&self, row: &Row) -> &[M::T] {
        &self.values.jacobians.flat()[row.entries()]
    }

    pub fn response(&self, row: &Row) -> &[M::T] {
        &self.responses.flat()[row.entries()]
    }

    pub fn rate(&self, row: &Row) -> M::T {
        self.values.rates.flat()[row.slot]
    }

    /// J times an ordered vector.
    pub fn along(&self, row: &Row, motion: &M::V) -> M::T {
        dot(self.entries(row), &motion.flat()[row.freedoms()])
    }

    /// The rate below which a row is still, if the ordered velocities have been as large as `speeds`.
    pub fn stillness(&self, row: &Row, speeds: &Speeds<M>) -> M::T {
        let own = dot_of_sizes(self.entries(row), &speeds.each.flat()[row.freedoms()]);
        resolution::<M::T>() * (own + M::T::lit(SPILL) * speeds.fastest * largest(self.entries(row)))
    }
}

/// The sizes of the velocities.
pub struct Speeds<M: Dynamics> {
    each: M::V,
    fastest: M::T,
}

impl<M: Dynamics<T: Float>> Speeds<M> {
    /// From the sizes of the whole state so far, and its present velocities.
    pub fn new(moment: &Moment<M>, state: &StateOf<M>, sizes: &M::X) -> Self {
        let mut each = state.qd.clone();
        for (speed, &size) in each.flat_mut().iter_mut().zip(&sizes.flat()[moment.model.layout().positions..]) {
            *speed = Float::max(speed.abs(), size);
        }
        Self { fastest: largest(each.flat()), each: moment.ordered(each.flat()) }
    }
}
