//! What an instant does to the branches: they flip, follow jumps, and start or end sliding.

use super::watch::Watches;
use crate::model::dense::{axpy, largest};
use crate::model::switches::Kink;
use crate::simulate::branches::branches_of;
use crate::simulate::failure::Cause;
use crate::simulate::outcome::{Doubt, Doubts};
use crate::simulate::rounding::resolution;
use crate::simulate::system::System;
use crate::{Dense, Dynamics, Float, Real, StateOf};

/// Newton's steps to the velocities of a given momentum. One is enough unless W holds velocities.
const MOST_ITERATIONS: usize = 50;

/// Puts each branch that has crossed on its new side, and those that hold it on theirs.
pub fn flip<M: Dynamics<T: Float>>(system: &mut System<M>, watches: &Watches<M>, state: &StateOf<M>, values: &M::E) {
    let slid = system.branches.sliding().iter().any(|&slot| watches.each[slot].has_crossed);
    let shares = slid.then(|| system.evaluate(state).shares);
    let mut modes = system.branches.modes.clone();
    for (slot, branch) in branches_of(system.model) {
        let mode = &mut modes.flat_mut()[slot];
        *mode = match system.branches.sliding().iter().position(|&other| other == slot).zip(shares) {
            Some((at, shares)) if shares[at] > M::T::lit(0.5) => *mode + branch.stride(),
            Some(_) => *mode,
            None => branch.mode_at(values.flat()[slot]),
        };
    }
    for (slot, _) in branches_of(system.model).filter(|(slot, _)| watches.each[*slot].has_crossed) {
        system.branches.set(slot, modes.flat()[slot]);
    }
}

/// After a jump of the state, the inputs or other modes: each branch whose value is no longer that
/// `before` takes the side that it is on. A change within its band is the rounding of a projection.
pub fn follow<M: Dynamics<T: Float>>(system: &mut System<M>, state: &StateOf<M>, before: &M::E, bands: &M::E) {
    let mut before = before.clone();
    for _ in 0..system.model.branches().len() {
        let values = system.surfaces(state).0;
        let mut has_changed = false;
        for (slot, branch) in branches_of(system.model) {
            let new = values.flat()[slot];
            let old = before.flat()[slot];
            let has_stayed = (new - old).abs() <= bands.flat()[slot];
            let has_landed = new == M::T::lit(0.0) && old != new && !system.branches.sliding().contains(&slot);
            if !has_stayed || has_landed {
                has_changed |= system.branches.set(slot, branch.mode_at(new));
            }
        }
        if !has_changed {
            return;
        }
        before = values;
    }
}

/// Lets each branch that has just crossed slide, if both of its sides head for it, and ends the
/// sliding of those that no blend holds any more. Says whether anything changed.
pub fn slide<M: Dynamics<T: Float>>(
    system: &mut System<M>,
    watches: &Watches<M>,
    state: &StateOf<M>,
    bands: &M::E,
) -> bool {
    let values = system.surfaces(state).0;
    let mut has_changed = release(system, state, bands);
    for (slot, branch) in branches_of(system.model).filter(|(slot, _)| watches.each[*slot].has_crossed) {
        let mode = system.branches.modes.flat()[slot];
        let value = values.flat()[slot];
        let nearest = if branch.is_floor { (value + M::T::lit(0.5)).floor() } else { M::T::lit(0.0) };
        let at = system.branches.sliding().len();
        if system.branches.sliding().contains(&slot) || !system.branches.start_sliding(slot, nearest - M::T::lit(1.0)) {
            continue;
        }
        let evaluation = system.evaluate(state);
        // A value that a jump has taken far from the branch does not slide, whatever its rates.
        let is_on = (value - nearest).abs()
            <= evaluation.effects[at].abs() * M::T::EPSILON.sqrt() * system.natural_step + bands.flat()[slot];
        if is_on && is_held(evaluation.shares[at], evaluation.effects[at] * system.natural_step, bands.flat()[slot]) {
            release(system, state, bands);
            has_changed = true;
        } else {
            system.branches.set(slot, mode);
        }
    }
    has_changed
}

/// `effect` is how far the upper side would move the value in a step, beyond what the lower does.
fn is_held<T: Float>(share: T, effect: T, band: T) -> bool {
    effect < -band && T::lit(0.0) < share && share < T::lit(1.0)
}

fn release<M: Dynamics<T: Float>>(system: &mut System<M>, state: &StateOf<M>, bands: &M::E) -> bool {
    let count = system.branches.sliding().len();
    while !system.branches.sliding().is_empty() {
        let evaluation = system.evaluate(state);
        let is_loose = |&(at, &slot): &(usize, &usize)| {
            !is_held(evaluation.shares[at], evaluation.effects[at] * system.natural_step, bands.flat()[slot])
        };
        let Some((at, &slot)) = system.branches.sliding().iter().enumerate().find(is_loose) else { break };
        // The lower side's rate is −share × effect.
        let rises = evaluation.shares[at] * evaluation.effects[at] < M::T::lit(0.0);
        let stride = system.model.branches()[slot - system.model.events().len()].stride();
        let lower = system.branches.modes.flat()[slot];
        system.branches.set(slot, if rises { lower + stride } else { lower });
    }
    system.branches.sliding().len() < count
}

/// The first branch in L or in a constraint whose mode differs from that in `old`; one at a place before others.
pub fn kink<M: Dynamics<T: Float>>(system: &System<M>, old: &M::E) -> Option<(usize, Kink)> {
    let flipped =
        branches_of(system.model).filter(|(slot, _)| old.flat()[*slot] != system.branches.modes.flat()[*slot]);
    let kinks = flipped.map(|(slot, branch)| (slot - system.model.events().len(), branch.kink));
    kinks.filter(|(_, kink)| *kink != Kink::None).min_by_key(|(_, kink)| *kink != Kink::Placed)
}

/// Sets the velocities that have this momentum in the present modes, but for impulses of the constraints.
pub fn keep_momentum<M: Dynamics<T: Float>>(
    system: &mut System<M>,
    state: &mut StateOf<M>,
    momentum: &M::V,
) -> Result<(), Cause> {
    let model = system.model;
    let u = system.input(state);
    let mut scale = largest(state.qd.flat());
    for _ in 0..MOST_ITERATIONS {
        let mut lack = momentum.clone();
        axpy(lack.flat_mut(), M::T::lit(-1.0), model.locked_balance(state, &u, &system.branches.modes).0.flat());
        let change = model.response(state, &system.branches.modes, &lack);
        axpy(state.qd.flat_mut(), M::T::lit(1.0), change.flat());
        scale = Float::max(scale, largest(change.flat()));
        if largest(change.flat()) <= resolution::<M::T>() * scale {
            return Ok(());
        }
    }
    Err(Cause::NoConvergence)
}

/// Raises a doubt if a quantity differs between the sides of a kink by more than the run could tell.
pub fn doubt_jump<T: Float>(branch: usize, before: &[T], after: &[T], scale: T, doubts: &mut Doubts) {
    let jumps = before
        .iter()
        .zip(after)
        .any(|(&before, &after)| (after - before).abs() > T::EPSILON.sqrt() * (before.abs() + after.abs() + scale));
    if jumps {
        doubts.raise(Doubt::Kink(branch));
    }
}
