//! Whether a state meets its constraints. Each row's miss is measured in the terms that it is the difference of.
//!
//! A shows most of those terms, as |A| |q| and |A| |q̇|, and a state that was projected needs no more. For any
//! other the rows are probed, since q says nothing of an angle's size, and too much of a rod that is far away.

use core::f64::consts::{FRAC_PI_2, PI, TAU};

use crate::model::dense::{copy, largest};
use crate::model::free::read;
use crate::model::layout::Freedom;
use crate::solve::RowSizes;
use crate::{Cause, Constraints, Dense, Dynamics, Float, Real, StateOf};

/// The share of its terms by which a start may miss a row, in `f64` and in `f32`.
const START: [f64; 2] = [1e-6, 1e-3];
/// A start that is written to six decimals has fewer digits in a small model. It may miss by this share.
const FEW_DIGITS: f64 = 1e-3;
/// The roundings that a projection may leave of a row's terms.
const OF_TERMS: f64 = 256.0;
/// The roundings of 1 that count as zero. A coordinate at zero has no size of its own to tell.
const OF_ZERO: f64 = 16.0;
/// A row has the period of an angle if a whole turn changes it by less than this share of what part of one does.
const PERIODIC: f64 = 1e-3;

/// The size of each coordinate, counted as in q̇. A free body's turns are radians.
pub fn extents<M: Dynamics<T: Float>>(model: &M, state: &StateOf<M>) -> M::V {
    let mut extents = state.qd.clone();
    model.layout().for_each_freedom(|freedom| match freedom {
        Freedom::Coordinate(at, by) => copy(extents.flat_mut(), by, &read::<_, 1>(state.q.flat(), at)),
        Freedom::Body(body) => {
            let distance = largest(&body.pose(state.q.flat())[..3]);
            body.set_twist(
                extents.flat_mut(),
                core::array::from_fn(|at| if at < 3 { distance } else { M::T::lit(1.0) }),
            );
        }
    });
    extents
}

#[derive(Clone, Copy)]
enum Level {
    Positions,
    Rates,
}

struct Judge<'a, M: Dynamics> {
    model: &'a M,
    state: &'a StateOf<M>,
    constraints: &'a Constraints<M>,
    sizes: &'a RowSizes<M>,
    level: Level,
    /// q or q̇
    values: M::V,
}

fn at<T: Real>(entries: &impl Dense<T>, row: usize) -> T {
    read::<_, 1>(entries.flat(), row)[0]
}

fn tolerance<T: Float>() -> T {
    T::lit(if T::EPSILON < T::lit(1e-10) { START[0] } else { START[1] })
}

impl<M: Dynamics<T: Float>> Judge<'_, M> {
    fn misses(&self, constraints: &Constraints<M>) -> M::C {
        match self.level {
            Level::Positions => constraints.of_positions(self.model),
            Level::Rates => constraints.rates.clone(),
        }
    }

    fn rounding(&self, row: usize, terms: M::T) -> M::T {
        let lit = M::T::lit;
        let is_empty = at(&self.sizes.shared, row) == lit(0.0);
        let entries = if is_empty { largest(self.constraints.jacobian.flat()) } else { at(&self.sizes.shared, row) };
        let of_zero = lit(OF_ZERO) * M::T::EPSILON * entries * Float::max(largest(self.values.flat()), lit(1.0));
        lit(OF_TERMS) * M::T::EPSILON * terms + Float::min(of_zero, tolerance())
    }

    /// By how much each row changes as the angles in it turn.
    fn swings(&self, misses: &M::C) -> M::C {
        let layout = self.model.layout();
        let mut swings = M::C::zeroed(layout.holonomic.len(), 1);
        for freedom in 0..layout.velocities {
            let turned = [FRAC_PI_2, PI, TAU].map(|angle| {
                let mut change = M::D::zeroed(layout.tangent(), 1);
                copy(change.flat_mut(), freedom, &[M::T::lit(angle)]);
                self.misses(&self.model.constraints(&self.model.displaced(self.state, &change)))
            });
            for (row, most) in swings.flat_mut().iter_mut().enumerate() {
                let [quarter, half, whole] = turned.each_ref().map(|turned| (at(turned, row) - at(misses, row)).abs());
                let swing = Float::max(quarter, half / M::T::lit(2.0));
                if whole < M::T::lit(PERIODIC) * swing {
                    *most = Float::max(*most, swing);
                }
            }
        }
        swings
    }

    /// How much faster than q itself each row's entries change. It is large for a short rod far from the origin.
    fn bends(&self) -> M::C {
        let nudge = M::T::EPSILON.sqrt();
        let mut nudged = self.state.clone();
        for (place, q) in nudged.q.flat_mut().iter_mut().enumerate() {
            *q = *q + *q * nudge * M::T::sin_cos_all([M::T::from_index(place + 1)]).0[0];
        }
        let mut bends = self.constraints.changes(&self.model.constraints(&nudged));
        bends.flat_mut().iter_mut().zip(self.sizes.own.flat()).for_each(|(bend, &own)| *bend = *bend / (nudge * own));
        bends
    }

    /// The terms that a row would have if it held the whole state, with the masses to compare the coordinates.
    fn borrowed(&self, row: usize, mass: &M::W) -> M::T {
        let zero = M::T::lit(0.0);
        let n = self.values.flat().len();
        let mut entries = zero;
        let mut values = zero;
        for (column, value) in self.values.flat().iter().enumerate() {
            let unit = at(mass, column * n + column).abs().sqrt();
            if unit > zero {
                entries = Float::max(entries, self.constraints.entry(row, column).abs() / unit);
                values = Float::max(values, value.abs() * unit);
            }
        }
        entries * values
    }

    fn check(&self) -> Result<(), Cause> {
        let lit = M::T::lit;
        let misses = self.misses(self.constraints);
        if let Some(row) = misses.flat().iter().position(|miss| !miss.is_finite()) {
            return Err(Cause::Constraint(row));
        }
        let terms = self.constraints.terms(self.values.flat());
        let is_doubtful = |&row: &usize| at(&misses, row).abs() > self.rounding(row, at(&terms, row));
        let doubtful = || (0..misses.flat().len()).filter(is_doubtful);
        if doubtful().next().is_none() {
            return Ok(());
        }

        let bends = self.bends();
        let mass = self.model.get_W(self.state);
        let mut swings = None;
        let is_missed = |&row: &usize| {
            let miss = at(&misses, row).abs();
            let terms = at(&terms, row);
            if miss <= tolerance::<M::T>() * terms / Float::max(lit(1.0), at(&bends, row)) {
                return false;
            }
            // Where no terms cancel, the row asks for zero, and only the rest of the state can say what is near that.
            let asks_for_zero = terms <= lit(2.0) * miss && miss <= terms * lit(1.0 + FEW_DIGITS);
            let mut swing = || at(swings.get_or_insert_with(|| self.swings(&misses)), row);
            let is_near = |size: M::T| miss <= lit(FEW_DIGITS) * size;
            let is_near_zero = asks_for_zero && miss <= tolerance::<M::T>() * self.borrowed(row, &mass);
            if miss <= tolerance() && (is_near(terms) || is_near_zero || is_near(swing())) {
                return false;
            }
            miss > tolerance::<M::T>() * swing()
        };
        let worse = |worst, row| if at(&misses, row).abs() > at(&misses, worst).abs() { row } else { worst };
        doubtful().filter(is_missed).reduce(worse).map_or(Ok(()), |row| Err(Cause::Constraint(row)))
    }
}

/// Names the row that a state misses most, if that is by more than a start may.
pub fn check<M: Dynamics<T: Float>>(model: &M, state: &StateOf<M>) -> Result<(), Cause> {
    if model.layout().holonomic.is_empty() {
        return Ok(());
    }
    let constraints = &model.constraints(state);
    let sizes = &RowSizes::new(model, constraints);
    Judge { model, state, constraints, sizes, level: Level::Positions, values: extents(model, state) }.check()?;
    Judge { model, state, constraints, sizes, level: Level::Rates, values: state.qd.clone() }.check()
}
