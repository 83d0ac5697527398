//! The impulses of one instant, by Newton's law in Moreau's form.
//!
//! The contacts that close and those that carry a load are solved together: each leaves at no less
//! than −e times its rate before, and only one that leaves at just that rate pushes. That may make
//! other contacts close, which touch but carry no load. They follow in a round of their own.

use super::geometry::{Geometry, Moment, Speeds};
use super::problem::{Grip, Island, Problem, Unknown};
use super::rest::{Contacts, Gap, Parts, is_near};
use crate::model::dense::axpy;
use crate::model::switches::{Law, Row};
use crate::simulate::failure::Cause;
use crate::simulate::outcome::{Doubt, Doubts};
use crate::simulate::rounding::resolution;
use crate::simulate::slots::Slots;
use crate::{Dense, Dynamics, Float, Real, StateOf};

/// A light body between heavy ones passes a blow back and forth. With any loss the limit is that all
/// move together, which a last round without restitution gives.
const MOST_ROUNDS: usize = 20_000;
/// Halvings in the search for the most restitution that adds no energy.
const HALVINGS: usize = 40;

/// What a row brings to a round.
#[derive(Clone, Copy)]
struct Blow<T> {
    takes_part: bool,
    rate: T,
    restitution: T,
}

/// Carries out the impacts of the contacts that touch, and of the events for which `happens` holds.
/// Gives the contacts that were struck.
pub fn strike<M: Dynamics<T: Float>>(
    contacts: &mut Contacts<M>,
    moment: &Moment<M>,
    state: &mut StateOf<M>,
    gaps: &[Option<Gap<M::T>>],
    happens: impl Fn(usize) -> bool,
    sizes: &M::X,
    doubts: &mut Doubts,
) -> Result<Slots<M, bool>, Cause> {
    let zero = M::T::lit(0.0);
    let Parts { rows, status, basis } = contacts.parts();
    let is_struck = |row: &Row| matches!(row.law, Law::Strike(event) if happens(event));
    let is_wanted = |row: &Row| is_struck(row) || (row.law != Law::Dry && is_near(row, gaps));
    let geometry = Geometry::new(moment, state, rows, is_wanted);
    let speeds = Speeds::new(moment, state, sizes);

    let mut struck = Slots::new(gaps.len(), false);
    let mut blows = Slots::<M, _>::new(gaps.len(), Blow { takes_part: false, rate: zero, restitution: zero });
    let mut change = moment.zeros();
    for round in 0..=MOST_ROUNDS {
        let is_last = round == MOST_ROUNDS;
        let closes = |row: &Row, rate: M::T| match row.law {
            Law::Contact => rate < -geometry.stillness(row, &speeds),
            _ => round == 0 && is_struck(row),
        };
        let rate_of = |row: &Row| geometry.rate(row) + geometry.along(row, &change);
        if !rows.iter().any(|row| is_wanted(row) && closes(row, rate_of(row))) {
            break;
        }
        let mut now = state.clone();
        axpy(now.qd.flat_mut(), M::T::lit(1.0), moment.unordered(change.clone()).flat());
        let restitutions = moment.model.restitutions(&now, moment.u);
        for row in rows.iter().filter(|row| is_wanted(row)) {
            let rate = rate_of(row);
            let restitution = restitutions.flat()[row.slot];
            // A contact that has closed without a bounce stays shut, which spares an endless series of rounds.
            let is_shut = status[row.slot].is_loaded || (struck[row.slot] && restitution == zero);
            let takes_part = match row.law {
                Law::Slip(contact) => blows[contact].takes_part,
                Law::Contact => is_last || closes(row, rate) || (is_shut && rate <= geometry.stillness(row, &speeds)),
                _ => closes(row, rate),
            };
            let bounces = closes(row, rate) && !is_last;
            blows[row.slot] = Blow { takes_part, rate, restitution: if bounces { restitution } else { zero } };
            struck[row.slot] |= row.law == Law::Contact && closes(row, rate);
        }

        let mut problem = Problem::new(&geometry, basis, moment.zeros());
        pose(&mut problem, rows, &blows, M::T::lit(1.0));
        let mut rest = rows;
        while let Some(island) = problem.island(&mut rest) {
            bounce(&mut problem, &island, &blows)?;
        }
        axpy(change.flat_mut(), M::T::lit(1.0), problem.motion.flat());
        if is_last {
            doubts.raise(Doubt::StoppedShort);
        }
    }
    axpy(state.qd.flat_mut(), M::T::lit(1.0), moment.unordered(change).flat());
    Ok(struck)
}

/// Each row's value is its rate after plus e times its rate before, with this `share` of every e.
fn pose<M: Dynamics<T: Float>>(problem: &mut Problem<M>, rows: &[Row], blows: &[Blow<M::T>], share: M::T) {
    for row in rows.iter().filter(|row| blows[row.slot].takes_part) {
        let Blow { rate, restitution, .. } = blows[row.slot];
        problem.unknowns[row.slot] = Unknown {
            grip: if matches!(row.law, Law::Strike(_)) { Grip::Held } else { Grip::Off },
            is_open: true,
            limit: problem.geometry.values.sliding.flat()[row.slot],
            bias: (share * restitution).mul_add(rate, rate),
            ..Unknown::idle()
        };
    }
}

/// Solves an island with the most restitution for which there are impulses that add no energy.
fn bounce<M: Dynamics<T: Float>>(problem: &mut Problem<M>, island: &Island, blows: &[Blow<M::T>]) -> Result<(), Cause> {
    let mut attempt = |share: M::T| {
        pose(problem, island.rows, blows, share);
        problem.choose(island).map(|()| !gains_by_friction(problem, island, blows))
    };
    if attempt(M::T::lit(1.0)) == Ok(true) {
        return Ok(());
    }
    let mut possible = M::T::lit(0.0);
    let mut step = M::T::lit(1.0);
    for _ in 0..HALVINGS {
        step = step * M::T::lit(0.5);
        if attempt(possible + step) == Ok(true) {
            possible = possible + step;
        }
    }
    attempt(possible).map(drop)
}

/// The energy changes by Σ impulse × the mean of the rates before and after. Without friction no term is positive.
fn gains_by_friction<M: Dynamics<T: Float>>(problem: &Problem<M>, island: &Island, blows: &[Blow<M::T>]) -> bool {
    let zero = M::T::lit(0.0);
    let mut gain = zero;
    let mut size = zero;
    let mut has_friction = false;
    for row in island.rows.iter().filter(|row| blows[row.slot].takes_part) {
        let impulse = problem.unknowns[row.slot].force;
        let before = blows[row.slot].rate;
        let after = before + problem.geometry.along(row, &problem.motion);
        gain = impulse.mul_add(before + after, gain);
        size = size + (impulse * before).abs();
        has_friction |= matches!(row.law, Law::Slip(_)) && impulse != zero;
    }
    has_friction && gain > resolution::<M::T>() * size
}
