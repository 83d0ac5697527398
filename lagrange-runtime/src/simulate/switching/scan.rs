//! Finds the first time in a step at which a margin runs out.
//!
//! The step is covered by pieces. On each, the margins' values and rates at the ends give cubics, which
//! a third place checks. A piece is shortened until each cubic, widened by its error, stays clear of
//! zero or is monotone. Then the ends tell all, however brief a crossing is, and however many there are.
//! A cubic that misses the shape of its margin may be at the foot of a narrow bump, and is shortened too.

use super::watch::{Phase, Watches};
use crate::model::dense::{axpy, largest};
use crate::simulate::methods::{Path, Reached};
use crate::simulate::outcome::Doubts;
use crate::simulate::rounding::{resolution, slack};
use crate::simulate::system::System;
use crate::{Dense, Dynamics, Float, Real};

/// Where a piece is checked. By the golden section, no period of a margin fits both of its parts.
const CHECK: f64 = 0.381966011250105;
/// A rate is a difference over this share of the piece.
const NUDGE: f64 = 1.0 / 512.0;
/// The error of a cubic is taken as this multiple of that at the check.
const CAUTION: f64 = 2.0;
/// A cubic has the shape of its margin if its error is below this share of its rise.
const SHAPELY: f64 = 0.1;
/// A piece is not shortened for its shape below this share of the widest, since a corner never gets one.
const FINE_SHARE: f64 = 1.0 / 32.0;
/// No piece is shorter than this share of the step, or this many roundings of the time.
const SHORTEST_SHARE: f64 = 1e-10;
const SHORTEST_ROUNDINGS: f64 = 16.0;
/// Every third round is a halving, and this many reach rounding.
const MOST_ROUNDS: usize = 192;

/// The margins at one time.
#[derive(Clone)]
struct Probe<M: Dynamics> {
    t: M::T,
    values: M::E,
    rates: M::E,
}

#[derive(Clone, Copy)]
struct Length {
    is_fine: bool,
    is_shortest: bool,
}

struct Scan<'a, 'b, 'c, M: Dynamics> {
    system: &'a mut System<'b, M>,
    path: &'a mut Path<'c, M>,
    watches: &'a mut Watches<M>,
    /// For each margin, an error that no shorter piece removes: it jumps, or is rounding.
    roughness: M::E,
}

/// The first crossing in the last step, if it has one, by pieces up to the `widest` for their time.
/// The watches that cross there are marked.
pub fn first_crossing<M: Dynamics<T: Float>>(
    system: &mut System<M>,
    path: &mut Path<M>,
    watches: &mut Watches<M>,
    widest: impl Fn(M::T) -> M::T,
    doubts: &mut Doubts,
) -> Option<Reached<M>> {
    if !system.branches.is_locked && watches.each.len() == system.model.branches().len() {
        return None;
    }
    let start = path.start.state.t;
    let end = path.end.0.t;
    let shortest = Float::max(M::T::lit(SHORTEST_SHARE) * (end - start), M::T::lit(SHORTEST_ROUNDINGS) * slack(end));
    let roughness = M::E::zeroed(watches.each.len(), 1);
    let fine = M::T::lit(FINE_SHARE) * Float::min(widest(start), end - start);
    // What is only just leaving zero gets its band from where it is going.
    system.note_sizes(&path.end.0);
    let mut width = Float::min(Float::min(end - start, widest(start)), Float::max(watches.piece, fine));
    let mut scan = Scan { system, path, watches, roughness };

    let mut from = scan.probe(start, width);
    scan.watches.measure(scan.system, &scan.path.start.state, &from.values);
    while from.t < end {
        let t = if from.t + width < end - shortest { from.t + width } else { end };
        width = t - from.t;
        let to = scan.probe(t, -width);
        let check = scan.probe(M::T::lit(CHECK).mul_add(width, from.t), width);
        let length = Length { is_fine: width <= fine, is_shortest: width <= shortest + shortest };
        if !scan.is_plain([&from, &check, &to], length) {
            width = Float::max(check.t - from.t, shortest);
            scan.watches.piece = width;
            from = scan.probe(from.t, width);
            continue;
        }
        scan.watches.piece = Float::max(scan.watches.piece, width + width);
        for next in [check, to] {
            while scan.any_crosses(&next.values) {
                if let Some(crossing) = scan.cross(&mut from, &next) {
                    return Some(crossing);
                }
            }
            for (slot, watch) in scan.watches.each.iter_mut().enumerate() {
                watch.pass(slot, next.values.flat()[slot], doubts);
            }
            from = next;
        }
        width = Float::min(width + width, widest(from.t));
    }
    scan.at_edge_of_domain(&from.values)
}

impl<M: Dynamics<T: Float>> Scan<'_, '_, '_, M> {
    fn values(&mut self, t: M::T) -> M::E {
        let state = self.path.at(self.system, t).0;
        self.watches.margins(self.system, &state)
    }

    /// The rates look `towards` the inside of the piece, which is that long.
    fn probe(&mut self, t: M::T, towards: M::T) -> Probe<M> {
        let values = self.values(t);
        let beside = t + towards.sign() * Float::max(M::T::lit(NUDGE) * towards.abs(), slack(t));
        let mut change = self.values(beside);
        axpy(change.flat_mut(), M::T::lit(-1.0), values.flat());
        change.flat_mut().iter_mut().for_each(|entry| *entry = *entry / (beside - t));
        Probe { t, values, rates: change }
    }

    /// Whether no margin can cross zero and come back within the piece. The shortest piece counts as plain.
    fn is_plain(&mut self, [from, check, to]: [&Probe<M>; 3], length: Length) -> bool {
        let lit = M::T::lit;
        let third = (to.t - from.t) / lit(3.0);
        let done = (check.t - from.t) / (to.t - from.t);
        for (slot, watch) in self.watches.each.iter().enumerate() {
            let value = |probe: &Probe<M>| probe.values.flat()[slot];
            let lead = |probe: &Probe<M>| third * probe.rates.flat()[slot];
            // A cubic lies between its Bézier points, and its rate between their differences.
            let points = [value(from), value(from) + lead(from), value(to) - lead(to), value(to)];
            let (expected, expected_lead) = on_bezier(points, done);
            let error = lit(CAUTION) * ((expected - value(check)).abs() + (expected_lead - lead(check)).abs());
            let rises = [points[1] - points[0], points[2] - points[1], points[3] - points[2]];

            let roughness = &mut self.roughness.flat_mut()[slot];
            let doubt = error - watch.band - *roughness;
            let all_beyond = |entries: &[M::T], least: M::T| {
                entries.iter().all(|&entry| entry >= least) || entries.iter().all(|&entry| entry <= -least)
            };
            // A margin without a value has nothing to find, but one that loses it may cross before.
            let is_plain = match error.is_finite() {
                true => all_beyond(&points, error) || all_beyond(&rises, doubt),
                false => !value(from).is_finite() && !value(to).is_finite(),
            };
            let allowed = lit(SHAPELY) * largest(&rises) + resolution::<M::T>() * largest(&points);
            let is_misshapen = !length.is_fine && doubt > allowed;
            if (!is_plain || is_misshapen) && !length.is_shortest {
                return false;
            }
            if !is_plain && error.is_finite() {
                *roughness = Float::max(*roughness + *roughness, error);
            }
        }
        true
    }

    fn any_crosses(&self, values: &M::E) -> bool {
        self.watches.each.iter().zip(values.flat()).any(|(watch, &value)| watch.crosses(value))
    }

    /// Locates the first crossing before `to`, and moves `from` there. An event whose guard fails there is passed.
    fn cross(&mut self, from: &mut Probe<M>, to: &Probe<M>) -> Option<Reached<M>> {
        (from.t, from.values) = self.locate(from, to);
        let reached = self.path.at(self.system, from.t);
        let guards = self.system.surfaces(&reached.0).1;
        let events = self.system.model.events().len();
        let mut any_counts = false;
        for (slot, watch) in self.watches.each.iter_mut().enumerate() {
            let is_barred = slot < events && guards.flat()[slot] == M::T::lit(0.0) && !self.system.contacts.acts(slot);
            if watch.crosses(from.values.flat()[slot]) {
                watch.has_crossed = !is_barred;
                any_counts |= !is_barred;
                if is_barred {
                    watch.phase = Phase::Idle;
                }
            }
        }
        any_counts.then_some(reached)
    }

    /// The first time that has crossed, down to rounding, with the margins there. It is the rule of false
    /// position with the Illinois weights, and every third round a halving.
    fn locate(&mut self, from: &Probe<M>, to: &Probe<M>) -> (M::T, M::E) {
        let half = M::T::lit(0.5);
        let one = M::T::lit(1.0);
        let mut times = [from.t, to.t];
        let mut values = [from.values.clone(), to.values.clone()];
        let mut weights = [one; 2];
        let mut last_moved = None;
        // Near t = 0 the rounding of the time sets no end.
        let finest = M::T::EPSILON * M::T::lit(FINE_SHARE) * (to.t - from.t);
        for round in 1..=MOST_ROUNDS {
            let [early, late] = times;
            let middle = half * (early + late);
            if middle <= early || middle >= late || late - early <= finest {
                break;
            }
            let crossed =
                self.watches.each.iter().enumerate().filter(|(slot, watch)| watch.crosses(values[1].flat()[*slot]));
            let shares = crossed.map(|(slot, watch)| {
                let [above, below] =
                    [0, 1].map(|end| weights[end] * (watch.oriented(values[end].flat()[slot]) - watch.level()));
                above / (above - below)
            });
            // A guess that is exact must still move the other end.
            let least = M::T::EPSILON * middle.abs();
            let guess = shares.fold(one, Float::min).mul_add(late - early, early);
            let guess = Float::min(Float::max(guess, early + least), late - least);
            let t = if early < guess && guess < late && !round.is_multiple_of(3) { guess } else { middle };

            let found = self.values(t);
            let moved = usize::from(self.any_crosses(&found));
            times[moved] = t;
            values[moved] = found;
            weights[moved] = one;
            if last_moved.replace(moved) == Some(moved) {
                weights[1 - moved] = half * weights[1 - moved];
            }
        }
        let [_, values] = values;
        (times[1], values)
    }

    /// Where the rate has no value beyond an event, no step crosses it. It happens once the steps have come within its band.
    fn at_edge_of_domain(&mut self, values: &M::E) -> Option<Reached<M>> {
        if !self.path.stepper.met_undefined() {
            return None;
        }
        let mut any_reached = false;
        for (watch, &value) in self.watches.each.iter_mut().zip(&values.flat()[..self.system.model.events().len()]) {
            watch.has_crossed = watch.phase == Phase::Clear && watch.oriented(value) <= watch.band;
            any_reached |= watch.has_crossed;
        }
        any_reached.then(|| self.path.end.clone())
    }
}

/// A Bézier cubic's value at a share of its length, and a third of its derivative by that share (de Casteljau).
fn on_bezier<T: Real>([a, b, c, d]: [T; 4], share: T) -> (T, T) {
    let between = |from: T, to: T| share.mul_add(to - from, from);
    let middle = between(b, c);
    let left = between(between(a, b), middle);
    let right = between(middle, between(c, d));
    (between(left, right), right - left)
}
