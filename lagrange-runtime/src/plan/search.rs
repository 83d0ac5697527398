//! The search for a plan's optimum, from the motion that the knots hold.
//!
//! It is differential dynamic programming on the cost with the penalties of `penalty.rs`. Each time that is near its
//! minimum, a round ends: the penalties are centred on the multipliers, and made sharper. The knots may have gaps at
//! first, which each step closes by its share (Mastalli and others, 2020).

use super::damping::Damping;
use super::knot::Knot;
use super::outcome::{Miss, Solved, Unplanned};
use super::penalty::Penalty;
use super::problem::{Plan, Problem};
use super::scales::Scales;
use super::sharpness::Sharpness;
use crate::model::dense::{axpy, entry, largest, scale};
use crate::{Dense, Float, Real};

const MOST_ITERATIONS: usize = 500;
/// A step is halved at most so many times.
const MOST_HALVINGS: usize = 10;
/// The merit is known to this many roundings of its terms.
const NOISE: f64 = 100.0;
/// A round ends once a step promises less than this share of what the barriers add. If it ends sooner, a motion that is
/// still far from its optimum has to creep along the sharper barriers.
const NEAR: f64 = 0.3;
/// The share of the estimates' imbalance that counts as distance from the minimum.
const IMBALANCE: f64 = 0.1;
/// A step must keep this share of its promise. One that closes gaps may cost so many times what was expected.
const LEAST_GAIN: f64 = 0.05;
const MOST_COST: f64 = 2.0;
/// A step that is off its promise by this share shows that second derivatives matter.
const CURVED: f64 = 0.2;

pub struct Search<'a, M: Plan<P>, const P: usize> {
    problem: &'a Problem<M, P>,
    knots: &'a mut [Knot<M, P>],
    expected: &'a M::Wide,
    scales: Scales<M, P>,
    sharpness: Sharpness<M::T>,
    penalty: Penalty<M, P>,
    damping: Damping<M::T>,
    has_gaps: bool,
    wants_curvature: bool,
    pub iterations: usize,
}

enum Progress {
    Far,
    Near,
    Stuck,
}

struct Misses<T> {
    /// The largest for the size of its row, and its share of that.
    worst: Option<Miss<T>>,
    share: T,
    /// The largest as a number.
    most: T,
}

impl<'a, M: Plan<P>, const P: usize> Search<'a, M, P> {
    /// The knots must be expanded. The rows start with this `softness`.
    pub fn new(
        problem: &'a Problem<M, P>,
        knots: &'a mut [Knot<M, P>],
        expected: &'a M::Wide,
        tolerance: M::T,
        softness: M::T,
    ) -> Self {
        let scales = problem.scales(knots, expected);
        let sharpness = Sharpness::new(tolerance, softness, scales.cost);
        let penalty = Penalty::new(problem, &scales, sharpness.softness, sharpness.barrier());
        penalty.start_duals(problem, knots);
        Self {
            problem,
            knots,
            expected,
            scales,
            sharpness,
            penalty,
            damping: Damping::new(),
            has_gaps: true,
            wants_curvature: false,
            iterations: 0,
        }
    }

    pub fn run(&mut self) -> Result<Solved<M::T>, Unplanned<M::T>> {
        if let Some(t) = self.undefined() {
            return Err(Unplanned::Undefined(t));
        }
        while self.iterations < MOST_ITERATIONS {
            self.iterations += 1;
            let progress = self.iterate();
            self.problem.expand(self.knots);
            match progress {
                Progress::Far => continue,
                Progress::Stuck => break,
                Progress::Near => {}
            }
            let Misses { worst, share, most } = self.misses();
            if self.sharpness.is_done(share) {
                let cost = self.knots.iter().fold(M::T::lit(0.0), |sum, knot| sum + knot.now.cost);
                return Ok(Solved { cost, iterations: self.iterations, violation: most });
            }
            if let Some(worst) = worst.filter(|_| self.sharpness.is_hopeless(share)) {
                return Err(Unplanned::Unmet(worst));
            }
            self.next_round(share);
        }
        let misses = self.misses();
        Err(Unplanned::Unsettled(misses.worst.filter(|_| misses.share > self.sharpness.tolerance)))
    }

    fn undefined(&self) -> Option<M::T> {
        let is_undefined = |knot: &&Knot<M, P>| {
            let of_step = [knot.a.flat(), knot.b.flat(), knot.gap.flat()];
            let of_terms = [&[knot.now.cost], knot.now.rows.flat(), knot.gradient.flat(), knot.slopes.flat()];
            of_step.iter().chain(&of_terms).any(|entries| !largest(entries).is_finite())
        };
        self.knots.iter().find(is_undefined).map(|knot| knot.now.state.t)
    }

    fn misses(&self) -> Misses<M::T> {
        let mut misses = Misses { worst: None, share: M::T::lit(0.0), most: M::T::lit(0.0) };
        for knot in &*self.knots {
            self.problem.for_each_row(knot.place, |at, row, _| {
                let by = row.miss(entry(knot.now.rows.flat(), at));
                let share = by / self.scales.of_row(knot.place, at);
                misses.most = Float::max(misses.most, by);
                if share > misses.share {
                    misses.share = share;
                    misses.worst = Some(Miss { number: row.number, text: row.text, t: knot.now.state.t, by });
                }
            });
        }
        misses
    }

    fn next_round(&mut self, missed: M::T) {
        self.scales = self.problem.scales(self.knots, self.expected);
        let spent = self.knots.iter().fold(M::T::lit(0.0), |sum, knot| sum + knot.now.cost.abs());
        self.sharpness.sharpen(missed, self.scales.cost, spent);
        self.penalty = Penalty::new(self.problem, &self.scales, self.sharpness.softness, self.sharpness.barrier());
        self.knots.iter_mut().for_each(|knot| knot.anchors = knot.duals.clone());
    }

    /// Gives the knots their policies, with as much curvature and as little damping as leaves a minimum.
    fn promise(&mut self) -> Option<M::T> {
        let mut is_curved = self.wants_curvature;
        if is_curved {
            self.problem.add_curvature(self.knots, &self.scales.variables);
        } else {
            self.problem.add_bends(self.knots, &self.scales.variables);
        }
        while !self.damping.is_spent() {
            let damping = self.scales.damping(self.problem, self.damping.share * self.sharpness.worth);
            if let Some(promise) = self.problem.backward(self.knots, &self.penalty, &damping) {
                return Some(promise);
            }
            if is_curved && self.damping.is_heavy() {
                self.knots.iter_mut().for_each(|knot| self.problem.expand_terms(knot));
                self.problem.add_bends(self.knots, &self.scales.variables);
                is_curved = false;
            } else {
                self.damping.found_no_minimum(is_curved);
            }
        }
        None
    }

    fn iterate(&mut self) -> Progress {
        let lit = M::T::lit;
        let Some(promise) = self.promise() else { return Progress::Stuck };
        let forecast = self.problem.forward(self.knots, &self.penalty);
        let before = self.penalty.merit(self.problem, self.knots, |knot| &knot.now);
        let noise = lit(NOISE) * M::T::EPSILON * before.size;
        let undamped = promise.abs() * Float::max(self.damping.share, lit(1.0));
        let distance = Float::max(undamped, lit(IMBALANCE) * forecast.imbalance);
        let is_near = !self.has_gaps && distance <= lit(NEAR) * self.sharpness.barrier() + noise;
        let progress = if is_near { Progress::Near } else { Progress::Far };

        let mut share = lit(1.0);
        for halvings in 0..MOST_HALVINGS {
            self.problem.roll_out(self.knots, &self.penalty, share, self.has_gaps);
            let change = self.penalty.merit(self.problem, self.knots, |knot| &knot.trial).value - before.value;
            let expected = share * (forecast.slope + share * (promise - forecast.slope));
            let allowed = expected * lit(if expected > lit(0.0) { MOST_COST } else { LEAST_GAIN });
            if change.is_finite() && change <= allowed + noise {
                self.accept(share);
                self.has_gaps &= halvings > 0;
                let is_off = (change - expected).abs() > lit(CURVED) * expected.abs();
                self.wants_curvature |= is_off && !self.has_gaps && !self.sharpness.is_first_round();
                self.damping.stepped(halvings);
                return progress;
            }
            share = share * lit(0.5);
        }
        self.damping.found_no_step();
        progress
    }

    fn accept(&mut self, share: M::T) {
        for knot in &mut *self.knots {
            core::mem::swap(&mut knot.now, &mut knot.trial);
            scale(knot.duals.flat_mut(), M::T::lit(1.0) - share);
            axpy(knot.duals.flat_mut(), share, knot.next_duals.flat());
        }
    }
}
