//! The forces along the rows, once it is chosen which rows hold.
//!
//! A motion is an acceleration, a change of velocity or a change of position. Each row has the value
//! J·motion + bias, and the motion is `free` plus each force times its row's response.

use core::ops::Range;

use super::basis::{Basis, Equation};
use super::geometry::Geometry;
use crate::model::dense::{axpy, dot_of_sizes};
use crate::model::switches::{Law, Row};
use crate::simulate::rounding::resolution;
use crate::simulate::slots::Slots;
use crate::{Dense, Dynamics, Float, Real};

/// A row's value is zero within this many times the resolution of its terms.
const NOISE: f64 = 16.0;
/// For a friction, the motions of forces that cancel count as terms with this share.
const CANCELLED_SHARE: f64 = 1e-2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

impl Direction {
    pub fn of<T: Float>(value: T) -> Self {
        if value < T::lit(0.0) { Self::Backward } else { Self::Forward }
    }

    pub fn sign<T: Float>(self) -> T {
        T::lit(if self == Self::Forward { 1.0 } else { -1.0 })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grip {
    /// No force.
    Off,
    /// The force that keeps the row's value at zero.
    Held,
    /// A friction's whole force, against this direction.
    Slipping(Direction),
}

#[derive(Clone, Copy)]
pub struct Unknown<T> {
    pub grip: Grip,
    /// Whether pivoting may change the grip: the contact touches, or the friction is free to stick.
    pub is_open: bool,
    /// For a slip that is not open: the way that it slides.
    pub direction: Direction,
    /// The size of a friction; for a slip, per unit of its contact's force.
    pub limit: T,
    pub bias: T,
    pub force: T,
    /// Where the last solve would take the force.
    pub target: T,
}

impl<T: Float> Unknown<T> {
    pub fn idle() -> Self {
        let zero = T::lit(0.0);
        Self {
            grip: Grip::Off,
            is_open: false,
            direction: Direction::Forward,
            limit: zero,
            bias: zero,
            force: zero,
            target: zero,
        }
    }

    pub fn takes_part(&self) -> bool {
        self.is_open || self.grip != Grip::Off
    }

    /// The force of a friction that slips; for a slip, per unit of its contact's force.
    fn drag(&self) -> Option<T> {
        let Grip::Slipping(direction) = self.grip else { return None };
        Some(-direction.sign::<T>() * self.limit)
    }
}

/// Rows that move the same velocities, and no other row's.
pub struct Island<'a> {
    pub rows: &'a [Row],
    freedoms: Range<usize>,
}

impl Island<'_> {
    /// The friction of the contact at this place.
    pub fn slip_of(&self, at: usize) -> Option<&Row> {
        self.rows.get(at + 1).filter(|row| matches!(row.law, Law::Slip(_)))
    }
}

pub struct Problem<'a, M: Dynamics> {
    pub geometry: &'a Geometry<M>,
    pub unknowns: Slots<M, Unknown<M::T>>,
    pub motion: M::V,
    free: M::V,
    /// The sum of the sizes of the motions that the forces give one by one.
    gross: M::V,
    basis: &'a mut Basis<M>,
}

impl<'a, M: Dynamics<T: Float>> Problem<'a, M> {
    pub fn new(geometry: &'a Geometry<M>, basis: &'a mut Basis<M>, free: M::V) -> Self {
        let unknowns = Slots::new(geometry.values.rates.flat().len(), Unknown::idle());
        let gross = M::V::zeroed(free.flat().len(), 1);
        Self { geometry, unknowns, motion: free.clone(), free, gross, basis }
    }

    /// Takes the next island off the front of `rows`.
    pub fn island<'r>(&self, rows: &mut &'r [Row]) -> Option<Island<'r>> {
        let takes_part = |row: &Row| self.unknowns[row.slot].takes_part();
        let rest = &rows[rows.iter().position(takes_part)?..];
        let mut freedoms = rest[0].freedoms();
        let mut length = 1;
        while let Some(row) = rest.get(length).filter(|row| row.first < freedoms.end) {
            if takes_part(row) {
                freedoms.end = freedoms.end.max(row.freedoms().end);
            }
            length += 1;
        }
        *rows = &rest[length..];
        Some(Island { rows: &rest[..length], freedoms })
    }

    /// Solves for the grips as they are. A redundant row gets no force.
    pub fn hold(&mut self, mut rows: &[Row]) {
        while let Some(island) = self.island(&mut rows) {
            self.solve(&island, false);
            for row in island.rows {
                self.unknowns[row.slot].force = self.unknowns[row.slot].target;
            }
        }
    }

    pub fn value(&self, row: &Row) -> M::T {
        self.geometry.along(row, &self.motion) + self.unknowns[row.slot].bias
    }

    /// The size below which a row's value is rounding.
    pub fn noise(&self, row: &Row) -> M::T {
        let terms = |motion: &M::V| dot_of_sizes(self.geometry.entries(row), &motion.flat()[row.freedoms()]);
        let mut size = terms(&self.free) + terms(&self.motion) + self.unknowns[row.slot].bias.abs();
        // Not so for a contact, which would then sink under a much heavier load.
        if matches!(row.law, Law::Slip(_) | Law::Dry) {
            size = size + M::T::lit(CANCELLED_SHARE) * terms(&self.gross);
        }
        M::T::lit(NOISE) * resolution() * size
    }

    /// Whether the rows that held in the last solve hold this one too.
    pub fn is_redundant(&mut self, row: &Row) -> bool {
        let equation = self.equation(row, None);
        self.basis.reduce(&equation).is_none()
    }

    fn equation(&self, row: &Row, slip: Option<&Row>) -> Equation<'a, M::T> {
        let geometry = self.geometry;
        Equation {
            slot: row.slot,
            freedoms: row.freedoms(),
            entries: geometry.entries(row),
            response: geometry.response(row),
            drag: slip.and_then(|slip| Some((geometry.response(slip), self.unknowns[slip.slot].drag()?))),
            bias: self.unknowns[row.slot].bias,
        }
    }

    /// Sets the motion and the targets of an island.
    ///
    /// If `is_strict` and a row contradicts those before it, that row's place is the result. The targets
    /// are then a direction: forces that move nothing, and that would have to grow without bound.
    pub fn solve(&mut self, island: &Island, is_strict: bool) -> Option<usize> {
        let freedoms = island.freedoms.clone();
        self.motion.flat_mut()[freedoms.clone()].copy_from_slice(&self.free.flat()[freedoms.clone()]);
        self.basis.clear(freedoms);
        for row in island.rows {
            let unknown = &mut self.unknowns[row.slot];
            unknown.target = M::T::lit(0.0);
            if let Some(force) = unknown.drag().filter(|_| row.law == Law::Dry) {
                unknown.target = force;
                axpy(&mut self.motion.flat_mut()[row.freedoms()], force, self.geometry.response(row));
            }
        }

        let contradiction = (0..island.rows.len()).find(|&at| self.contradicts(island, at, is_strict));
        if contradiction.is_none() {
            self.basis.meet(self.motion.flat_mut());
        }
        self.basis.forces(|slot, force| self.unknowns[slot].target = force);
        for (at, row) in island.rows.iter().enumerate() {
            if let Some(slip) = island.slip_of(at)
                && let Some(share) = self.unknowns[slip.slot].drag()
            {
                self.unknowns[slip.slot].target = share * self.unknowns[row.slot].target;
            }
        }
        if is_strict {
            self.add_up(island);
        }
        contradiction
    }

    fn add_up(&mut self, island: &Island) {
        self.gross.flat_mut()[island.freedoms.clone()].fill(M::T::lit(0.0));
        for row in island.rows.iter().filter(|row| self.unknowns[row.slot].grip != Grip::Off) {
            let force = self.unknowns[row.slot].target;
            let sums = self.gross.flat_mut()[row.freedoms()].iter_mut();
            sums.zip(self.geometry.response(row)).for_each(|(sum, &entry)| *sum = *sum + (force * entry).abs());
        }
    }

    /// Adds a row that holds to the basis, or finds that it cannot be met.
    fn contradicts(&mut self, island: &Island, at: usize, is_strict: bool) -> bool {
        let row = &island.rows[at];
        if self.unknowns[row.slot].grip != Grip::Held {
            return false;
        }
        let equation = self.equation(row, island.slip_of(at));
        if let Some(pivot) = self.basis.reduce(&equation) {
            self.basis.keep(equation.slot, pivot);
            return false;
        }
        let miss = self.basis.miss(self.motion.flat());
        if !is_strict || miss.abs() <= self.noise(row) {
            return false;
        }
        island.rows.iter().for_each(|row| self.unknowns[row.slot].target = M::T::lit(0.0));
        self.unknowns[row.slot].target = -miss.sign();
        self.basis.cancel(-miss.sign());
        true
    }
}
