//! Gauss–Newton with the shortest step and a line search, for equations whose rows and unknowns are in any units.
//!
//! The rows first count as they are written. If that leaves one unmet, because others drown it, each
//! is weighed by its own size. A point is a solution only if every row is met beside its own terms.

use super::Error;
use super::algebra::{Matrix, Vector, equilibrated_inverse, finite, pseudo_inverse, reciprocals, row_sizes};

const MOST_ITERATIONS: usize = 200;
const MOST_HALVINGS: i32 = 30;
/// The longest first step of a coordinate, as for an angle. A longer one may pass over the nearest solution.
const FIRST_REACH: f64 = 0.5;
/// A large coordinate may move by this share of itself, so that the step shows in the residual.
const LEAST_SHARE: f64 = 1e-6;
/// The reach grows by `GROWTH` after a step that did what the derivatives said, to within `LINEAR`.
const GROWTH: f64 = 4.0;
const LINEAR: f64 = 0.02;
/// Singular values below this share of the largest count as zero.
const CUTOFF: f64 = 1e-12;
/// The share of its terms at which a row cannot be improved, and that at which it counts as met.
const EXACT: f64 = 2.0 * f64::EPSILON;
const MET: f64 = 64.0 * f64::EPSILON;
/// A search that is stuck has converged if Newton's step is below this share of each unknown.
const CONVERGED: f64 = 1e-10;
/// A last step is kept if the one after it would be shorter by this factor.
const POLISHED: f64 = 0.01;
/// An unknown on its way to zero has no size of its own. It keeps this share of the largest that it had.
const KEPT_SIZE: f64 = 1e-6;

pub trait Problem {
    type Point: Clone;

    /// How many unknowns, from the first, are coordinates.
    fn coordinates(&self) -> usize;
    fn unknowns(&self, point: &Self::Point) -> Vector;
    fn moved(&self, point: &Self::Point, step: &Vector) -> Self::Point;
    fn residual(&self, point: &Self::Point) -> Vector;
    fn jacobian(&self, point: &Self::Point) -> Matrix;
    /// The same, with zero for the entries that are all rounding.
    fn significant_jacobian(&self, point: &Self::Point) -> Matrix;
    /// The rounding of each row, with that of the terms that hold no unknown.
    fn noise(&self, point: &Self::Point) -> Vector;
}

#[derive(Clone, Copy, PartialEq)]
enum Weights {
    AsWritten,
    ByRow,
}

struct Search<'a, P: Problem> {
    problem: &'a P,
    point: P::Point,
    miss: Vector,
    /// The largest that each unknown has been.
    sizes: Vector,
    reach: f64,
}

pub fn solve<P: Problem>(problem: &P, guess: P::Point) -> Result<P::Point, Error> {
    let mut search = Search {
        problem,
        miss: problem.residual(&guess),
        sizes: problem.unknowns(&guess).abs(),
        point: guess,
        reach: FIRST_REACH,
    };
    for weights in [Weights::AsWritten, Weights::ByRow] {
        let mut is_stuck = false;
        for _ in 0..MOST_ITERATIONS {
            is_stuck = !search.improve(weights)?;
            if is_stuck {
                break;
            }
        }
        if let Some(solution) = search.solution(is_stuck && weights == Weights::ByRow)? {
            return Ok(solution);
        }
    }
    Err(Error::NoConvergence(search.miss.norm()))
}

fn is_within(values: &Vector, bounds: &Vector) -> bool {
    values.iter().zip(bounds).all(|(value, &bound)| value.abs() <= bound)
}

/// With zero for each value that is within its noise.
fn excess(values: &Vector, noise: &Vector) -> Vector {
    values.zip_map(noise, |value, noise| if value.abs() <= noise { 0.0 } else { value })
}

impl<P: Problem> Search<'_, P> {
    /// Takes one step, if one helps.
    fn improve(&mut self, weights: Weights) -> Result<bool, Error> {
        let problem = self.problem;
        let point = &self.point;
        let miss = &self.miss;
        let is_plain = weights == Weights::AsWritten;
        let jacobian = finite(if is_plain { problem.jacobian(point) } else { problem.significant_jacobian(point) })?;
        if !miss.iter().all(|entry| entry.is_finite()) {
            return Err(Error::NotFinite);
        }
        let unknowns = problem.unknowns(point).abs();
        if is_within(miss, &(jacobian.abs() * unknowns.sup(&(&self.sizes * KEPT_SIZE)) * EXACT)) {
            return Ok(false);
        }
        let (step, scales, noise) = if is_plain {
            (-pseudo_inverse(&jacobian, CUTOFF)? * miss, miss.map(|_| 1.0), miss * 0.0)
        } else {
            // A row that is down to its rounding must not hide the progress of another.
            let step = -equilibrated_inverse(&jacobian)? * miss;
            (step, reciprocals(&row_sizes(&jacobian)), problem.noise(point))
        };
        let merit = |miss: &Vector| excess(miss, &noise).component_mul(&scales).norm();
        let room = |at: usize| self.reach.max(LEAST_SHARE * unknowns[at]) / step[at].abs();
        let share = (0..problem.coordinates()).map(room).fold(1.0, f64::min);
        for halvings in 0..MOST_HALVINGS {
            let step = &step * (share / f64::from(1 << halvings));
            let trial = problem.moved(point, &step);
            let left = problem.residual(&trial);
            if merit(&left) < merit(miss) {
                let expected = &jacobian * step;
                if share < 1.0 && halvings == 0 && merit(&(&left - miss - &expected)) < LINEAR * merit(&expected) {
                    self.reach *= GROWTH;
                }
                self.sizes = self.sizes.sup(&problem.unknowns(&trial).abs());
                self.point = trial;
                self.miss = left;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The point, if every row is met there.
    fn solution(&self, is_stuck: bool) -> Result<Option<P::Point>, Error> {
        let jacobian = finite(self.problem.significant_jacobian(&self.point))?;
        let inverse = equilibrated_inverse(&jacobian)?;
        let step = -&inverse * &self.miss;
        let allowed = jacobian.abs() * &self.sizes * MET + self.problem.noise(&self.point);
        if is_within(&self.miss, &allowed) {
            // Beside a stiff spring a soft one is within the rounding of each row, but Newton's step still sees it.
            let polished = self.problem.moved(&self.point, &step);
            let left = self.problem.residual(&polished);
            let is_better = is_within(&left, &allowed) && (inverse * left).norm() < POLISHED * step.norm();
            return Ok(Some(if is_better { polished } else { self.point.clone() }));
        }
        // Rounding that no nudge shows, as of sin(x + π) at zero, stops the search a negligible step away.
        let mut negligible = &self.sizes * CONVERGED;
        negligible.rows_mut(0, self.problem.coordinates()).add_scalar_mut(MET);
        let left = &self.miss + &jacobian * &step;
        let is_near = is_within(&step, &negligible) && is_within(&left, &(allowed + jacobian.abs() * step.abs()));
        Ok((is_stuck && is_near).then(|| self.point.clone()))
    }
}
