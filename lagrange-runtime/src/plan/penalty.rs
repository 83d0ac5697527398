//! What stands for a row c ≤ 0 in the objective: a barrier on its slack s, and an augmented Lagrangian on c + s = 0.
//!
//! ```text
//! φ(c) = min over s > 0 of  −μ ln s + z₀ (c + s) + (c + s)² / 2δ
//! ```
//!
//! That is smooth and defined for every c, so a motion need not meet its rows on the way. Its slope is the force
//! ẑ = μ / s. An equality has s = 0. As z₀ follows the multiplier and μ tends to zero, the row is met exactly.

use super::knot::{Knot, Point};
use super::problem::{Phase, Place, Plan, Problem, Requirement};
use super::scales::Scales;
use crate::model::dense::{copy, entry};
use crate::{Dense, Float, Real};

/// A bound on an input can be kept from the start, and is so many times stiffer than other rows.
const STIFFER_BOUNDS: f64 = 1e3;
/// A product of slacks is turned into a logarithm before it leaves this range, which `f32` can square.
const WIDEST_PRODUCT: f64 = 1e15;

#[derive(Clone)]
pub struct Penalty<M: Plan<P>, const P: usize> {
    /// μ
    pub barrier: M::T,
    /// δ of each row.
    running: M::Rows,
    last: M::Rows,
}

/// One row's penalty at one value.
pub struct Pressure<T> {
    pub slack: T,
    pub force: T,
    /// δ
    pub softness: T,
}

impl<T: Float> Pressure<T> {
    /// The slope of the force by c. With the estimate `dual` in the place of ẑ, a step is primal-dual.
    #[inline(always)]
    pub fn stiffness(&self, row: &Requirement, dual: T) -> T {
        if row.is_equality { T::lit(1.0) / self.softness } else { dual / self.softness.mul_add(dual, self.slack) }
    }
}

impl<M: Plan<P>, const P: usize> Penalty<M, P> {
    /// `softness` is the share of its size by which a row gives way under a force that is worth the whole cost.
    /// `barrier` is about what all barriers add to the cost.
    pub fn new(problem: &Problem<M, P>, scales: &Scales<M, P>, softness: M::T, barrier: M::T) -> Self {
        let steps = M::T::from_index(problem.steps);
        let of_phase = |phase, sizes: &M::Rows, knots: M::T| {
            let mut all = sizes.clone();
            for (own, row) in all.flat_mut().iter_mut().zip(problem.requirements(phase)) {
                let stiffer = M::T::lit(if row.is_input_bound { STIFFER_BOUNDS } else { 1.0 });
                *own = softness * knots * (*own / scales.cost) * *own / stiffer;
            }
            all
        };
        let inequalities = |phase| problem.requirements(phase).iter().filter(|row| !row.is_equality).count();
        let count = problem.steps * inequalities(Phase::Running) + inequalities(Phase::Final);
        Self {
            barrier: barrier / M::T::from_index(count.max(1)),
            running: of_phase(Phase::Running, &scales.running, steps),
            last: of_phase(Phase::Final, &scales.last, M::T::lit(1.0)),
        }
    }

    #[inline(always)]
    fn softness(&self, place: Place, at: usize) -> M::T {
        entry(if place == Place::Last { &self.last } else { &self.running }.flat(), at)
    }

    /// Of the row `at` of a knot, if it has the values `rows`.
    #[inline(always)]
    pub fn pressure(&self, knot: &Knot<M, P>, rows: &M::Rows, at: usize, row: &Requirement) -> Pressure<M::T> {
        let lit = M::T::lit;
        let softness = self.softness(knot.place, at);
        let shifted = softness.mul_add(entry(knot.anchors.flat(), at), entry(rows.flat(), at));
        if row.is_equality {
            return Pressure { slack: lit(0.0), force: shifted / softness, softness };
        }
        // The roots of s² + (c + δ z₀) s = δ μ are s and −δ ẑ. The larger one has no cancellation.
        let half = lit(0.5) * shifted.abs();
        let larger = half + half.mul_add(half, softness * self.barrier).sqrt();
        if shifted < lit(0.0) {
            Pressure { slack: larger, force: self.barrier / larger, softness }
        } else {
            Pressure { slack: softness * self.barrier / larger, force: larger / softness, softness }
        }
    }

    /// The value of an inequality at which it has this force.
    #[inline(always)]
    pub fn value_at(&self, knot: &Knot<M, P>, at: usize, force: M::T) -> M::T {
        self.softness(knot.place, at) * (force - entry(knot.anchors.flat(), at)) - self.barrier / force
    }

    /// Starts each estimate of a multiplier at its row's force.
    pub fn start_duals(&self, problem: &Problem<M, P>, knots: &mut [Knot<M, P>]) {
        for knot in knots {
            knot.anchors = problem.zero_rows();
            let mut duals = problem.zero_rows();
            problem.for_each_row(knot.place, |at, row, _| {
                copy(duals.flat_mut(), at, &[self.pressure(knot, &knot.now.rows, at, row).force]);
            });
            knot.duals = duals;
        }
    }

    /// The cost with all penalties, at one of the two points of each knot.
    pub fn merit(
        &self,
        problem: &Problem<M, P>,
        knots: &[Knot<M, P>],
        point: impl Fn(&Knot<M, P>) -> &Point<M, P>,
    ) -> Merit<M::T> {
        let lit = M::T::lit;
        let mut merit = Merit { value: lit(0.0), size: lit(0.0) };
        let mut slacks = lit(1.0);
        for knot in knots {
            let Point { cost, rows, .. } = point(knot);
            merit.add(*cost);
            problem.for_each_row(knot.place, |at, row, _| {
                let Pressure { slack, force, softness } = self.pressure(knot, rows, at, row);
                let anchor = entry(knot.anchors.flat(), at);
                merit.add(lit(0.5) * softness * (force - anchor) * (force + anchor));
                if !row.is_equality {
                    slacks = slacks * slack;
                    if slacks > lit(WIDEST_PRODUCT) || slacks < lit(1.0 / WIDEST_PRODUCT) {
                        merit.add(-self.barrier * core::mem::replace(&mut slacks, lit(1.0)).ln());
                    }
                }
            });
        }
        merit.add(-self.barrier * slacks.ln());
        merit
    }
}

#[derive(Clone, Copy)]
pub struct Merit<T> {
    pub value: T,
    /// The sum of its terms' magnitudes, which its rounding goes with.
    pub size: T,
}

impl<T: Float> Merit<T> {
    #[inline(always)]
    fn add(&mut self, term: T) {
        self.value = self.value + term;
        self.size = self.size + term.abs();
    }
}
