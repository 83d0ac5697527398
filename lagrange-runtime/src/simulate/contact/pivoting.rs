//! Chooses which rows hold, so that no contact pulls or closes, and no friction passes its limit.
//!
//! It is an active-set method, like Lawson and Hanson's. The forces always obey their bounds. They
//! move towards the solution for the present grips until one meets a bound, and where they arrive,
//! the row whose law is broken most starts to hold. Without Coulomb's coupling of a limit to a
//! contact's force the problem is convex, and this ends at its exact solution.

use super::problem::{Direction, Grip, Island, Problem, Unknown};
use crate::model::switches::{Law, Row};
use crate::simulate::failure::Cause;
use crate::{Dynamics, Float, Real};

/// Pivots for each row, after which the choice is taken to go round in a circle.
const PATIENCE: usize = 24;

/// A row that meets its bound on the way to the targets.
struct Block<T> {
    at: usize,
    distance: T,
    grip: Grip,
}

impl<M: Dynamics<T: Float>> Problem<'_, M> {
    /// From contacts that are off, and frictions with any grip.
    pub fn choose(&mut self, island: &Island) -> Result<(), Cause> {
        let zero = M::T::lit(0.0);
        island.rows.iter().for_each(|row| self.unknowns[row.slot].force = zero);
        let mut last_closed = None;
        let mut last_turned = None;
        for _ in 0..PATIENCE * island.rows.len() {
            let contradiction = self.solve(island, true);
            let is_direction = contradiction.is_some();
            let block = self.first_block(island, is_direction);
            if let (Some(at), None) = (contradiction, &block) {
                return Err(self.jam(island, at));
            }
            let distance = block.as_ref().map_or(M::T::lit(1.0), |block| block.distance);
            for row in island.rows {
                let change = self.change(row.slot, is_direction);
                self.unknowns[row.slot].force = distance.mul_add(change, self.unknowns[row.slot].force);
            }
            if let Some(block) = block {
                self.release(island, &block);
                continue;
            }
            let broken = self.most_broken(island, last_turned.take()).or_else(|| self.most_broken(island, None));
            let Some(at) = broken else { return Ok(()) };
            let is_repeat = last_closed == Some(at);
            if is_repeat && matches!(island.rows[at].law, Law::Slip(_)) {
                // It loses its load faster than its force, so it cannot hold. Another friction gets the next try.
                self.turn_round(&island.rows[at]);
                last_turned = Some(at);
            } else {
                // A contact that opens again at once is pulled in by its own friction, which has to stick first.
                self.engage(island, at, is_repeat);
            }
            last_closed = Some(at);
        }
        let mut slips = island.rows.iter().filter(|row| matches!(row.law, Law::Slip(_)));
        let has_slip = slips.any(|row| self.unknowns[row.slot].limit > zero);
        Err(if has_slip { Cause::Painleve } else { self.jam(island, last_closed.unwrap_or(0)) })
    }

    fn jam(&self, island: &Island, at: usize) -> Cause {
        let row = &island.rows[at];
        match row.law {
            Law::Contact => Cause::Jammed(row.slot),
            Law::Strike(event) => Cause::Jammed(event),
            Law::Slip(_) | Law::Dry => Cause::Painleve,
        }
    }

    fn change(&self, slot: usize, is_direction: bool) -> M::T {
        let unknown = &self.unknowns[slot];
        if is_direction { unknown.target } else { unknown.target - unknown.force }
    }

    fn first_block(&self, island: &Island, is_direction: bool) -> Option<Block<M::T>> {
        let zero = M::T::lit(0.0);
        let mut first: Option<Block<M::T>> = None;
        // `room` is what is left to a bound, and `approach` how fast that shrinks.
        let mut consider = |at, room: M::T, approach: M::T, grip| {
            let distance = Float::max(room, zero) / approach;
            let is_reached = approach > zero && (is_direction || distance < M::T::lit(1.0));
            if is_reached && first.as_ref().is_none_or(|first| distance < first.distance) {
                first = Some(Block { at, distance, grip });
            }
        };
        // Backwards, so that at the tip of a cone the friction gives way before its contact.
        for (at, row) in island.rows.iter().enumerate().rev() {
            let unknown = &self.unknowns[row.slot];
            if unknown.grip != Grip::Held {
                continue;
            }
            let change = self.change(row.slot, is_direction);
            let (load, change_of_load) = match row.law {
                Law::Strike(_) => continue,
                Law::Contact => {
                    consider(at, unknown.force, -change, Grip::Off);
                    continue;
                }
                Law::Dry => (M::T::lit(1.0), zero),
                Law::Slip(contact) => (self.unknowns[contact].force, self.change(contact, is_direction)),
            };
            for direction in [Direction::of(-change), Direction::of(change)] {
                let against = -direction.sign::<M::T>();
                let room = unknown.limit * load - against * unknown.force;
                consider(at, room, against * change - unknown.limit * change_of_load, Grip::Slipping(direction));
            }
        }
        first
    }

    fn release(&mut self, island: &Island, block: &Block<M::T>) {
        let rows = [Some(&island.rows[block.at]), island.slip_of(block.at)];
        for row in rows.into_iter().flatten() {
            let unknown = &mut self.unknowns[row.slot];
            unknown.grip = block.grip;
            if block.grip == Grip::Off {
                unknown.force = M::T::lit(0.0);
            }
        }
    }

    /// A contact that would close, or a friction that would drive its own slip.
    fn most_broken(&self, island: &Island, except: Option<usize>) -> Option<usize> {
        let mut worst = None;
        let mut worst_excess = M::T::lit(1.0);
        for (at, row) in island.rows.iter().enumerate().filter(|(_, row)| self.unknowns[row.slot].is_open) {
            let breach = match (row.law, self.unknowns[row.slot].grip) {
                (Law::Contact, Grip::Off) => -self.value(row),
                (_, Grip::Slipping(direction)) => -direction.sign::<M::T>() * self.value(row),
                _ => continue,
            };
            let excess = breach / self.noise(row);
            if excess > worst_excess && Some(at) != except {
                worst = Some(at);
                worst_excess = excess;
            }
        }
        worst
    }

    fn turn_round(&mut self, row: &Row) {
        let grip = Grip::Slipping(Direction::of(self.value(row)));
        let unknown = &mut self.unknowns[row.slot];
        *unknown = Unknown { grip, force: -unknown.force, ..*unknown };
    }

    fn engage(&mut self, island: &Island, at: usize, sticks: bool) {
        self.unknowns[island.rows[at].slot].grip = Grip::Held;
        let Some(slip) = island.slip_of(at) else { return };
        let tendency = Direction::of(self.value(slip));
        let unknown = &mut self.unknowns[slip.slot];
        unknown.grip = match unknown.is_open {
            true if sticks => Grip::Held,
            true => Grip::Slipping(tendency),
            false => Grip::Slipping(unknown.direction),
        };
    }
}
