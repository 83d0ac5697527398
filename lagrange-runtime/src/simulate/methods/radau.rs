//! Radau IIA of order 5 (Hairer and Wanner, Solving Ordinary Differential Equations II, IV.8).
//!
//! The three stages solve Z = h (A ⊗ 1) f(y + Z), by Newton's method on the model's exact Jacobian
//! at the start of the step. The controller, which is a closure, is differenced. So is the whole rate
//! while contacts act or a branch slides, of which the model's Jacobian knows nothing.

use alloc::vec;
use alloc::vec::Vec;

use nalgebra::{DMatrix, DVector};

use super::accuracy::{Accuracy, Attempt};
use super::step_size::StepSize;
use super::stepper::{Reached, Stepper};
use crate::model::dense::largest;
use crate::simulate::failure::Cause;
use crate::simulate::outcome::Sample;
use crate::simulate::system::{Point, System};
use crate::{Dense, Dynamics, Float, Real};

const ROOT6: f64 = 2.449489742783178;
const NODES: [f64; 3] = [(4.0 - ROOT6) / 10.0, (4.0 + ROOT6) / 10.0, 1.0];
const A: [[f64; 3]; 3] = [
    [(88.0 - 7.0 * ROOT6) / 360.0, (296.0 - 169.0 * ROOT6) / 1800.0, (-2.0 + 3.0 * ROOT6) / 225.0],
    [(296.0 + 169.0 * ROOT6) / 1800.0, (88.0 + 7.0 * ROOT6) / 360.0, (-2.0 - 3.0 * ROOT6) / 225.0],
    [(16.0 - ROOT6) / 36.0, (16.0 + ROOT6) / 36.0, 1.0 / 9.0],
];
/// The real eigenvalue of A⁻¹, and the weights of the stages in the error estimate.
const GAMMA: f64 = 3.637834252744496;
const ERROR: [f64; 3] = [(-13.0 - 7.0 * ROOT6) / 3.0, (-13.0 + 7.0 * ROOT6) / 3.0, -1.0 / 3.0];
const MOST_ITERATIONS: usize = 8;
/// The estimate is of order 4 and the result of order 5, so the estimate may be as large as this factor
/// times this power of the tolerance.
const ESTIMATE_ORDER: f64 = 4.0;
const ESTIMATE_FACTOR: f64 = 0.1;
const ESTIMATE_POWER: f64 = 0.75;
/// Newton's method ends at this share of the allowed error or less, but not below this many roundings.
const NEWTON_SHARE: f64 = 0.01;
const NEWTON_ROUNDINGS: f64 = 10.0;

pub struct Radau<M: Dynamics> {
    size: StepSize<M::T>,
    accuracy: Accuracy<M>,
    last: Option<Taken<M>>,
}

/// An attempt at a step.
struct Taken<M: Dynamics> {
    t: M::T,
    h: M::T,
    memory: M::T,
    start: Point<M>,
    /// Each stage's change from the start.
    changes: [Point<M>; 3],
}

impl<M: Dynamics<T: Float>> Taken<M> {
    fn stage(&self, at: usize) -> Point<M> {
        let mut point = self.start.clone();
        point.add(M::T::lit(1.0), &self.changes[at]);
        point
    }
}

fn widened<T: Float>(entries: &[T]) -> impl Iterator<Item = f64> {
    entries.iter().map(|entry| entry.to_f64())
}

/// The norm of one or more changes of the state, in units of what is allowed.
fn norm<M: Dynamics<T: Float>>(accuracy: &Accuracy<M>, changes: &[f64], n: usize) -> M::T {
    let changes: Vec<M::T> = changes.iter().map(|&entry| M::T::lit(entry)).collect();
    changes.chunks(n).fold(M::T::lit(0.0), |sum, change| sum + accuracy.mean_square(change)).sqrt()
}

impl<M: Dynamics<T: Float>> Radau<M> {
    pub fn new(model: &M, tolerance: M::T) -> Self {
        let tolerance = M::T::lit(ESTIMATE_FACTOR) * tolerance.pow(M::T::lit(ESTIMATE_POWER));
        Self { size: StepSize::new(ESTIMATE_ORDER), accuracy: Accuracy::new(model, tolerance), last: None }
    }

    fn jacobian(system: &mut System<M>, from: &Sample<M>) -> DMatrix<f64> {
        let model = system.model;
        let x = model.state_to_vector(&from.state);
        let n = x.flat().len();
        let u = system.input(&from.state);
        let inputs = u.flat().len();
        let mut entries = vec![M::T::lit(0.0); n * (n + inputs)];
        M::RATE_JACOBIAN.into_iter().for_each(|jacobian| jacobian(model, &from.state, &u, &mut entries));
        let both = DMatrix::from_iterator(n, n + inputs, widened(&entries));
        let mut gain = DMatrix::zeros(inputs, n);
        for (at, mut column) in gain.column_iter_mut().enumerate() {
            let delta = M::T::EPSILON.sqrt() * (M::T::lit(1.0) + x.flat()[at].abs());
            let mut moved = x.clone();
            moved.flat_mut()[at] = x.flat()[at] + delta;
            let moved_u = system.input(&model.state_from_vector(from.state.t, &moved));
            for (entry, (&new, &old)) in column.iter_mut().zip(moved_u.flat().iter().zip(u.flat())) {
                *entry = ((new - old) / delta).to_f64();
            }
        }
        both.columns(0, n) + both.columns(n, inputs) * gain
    }

    fn differences(system: &mut System<M>, t: M::T, start: &Point<M>, rate: &Point<M>) -> DMatrix<f64> {
        let n = start.x.flat().len();
        let mut jacobian = DMatrix::zeros(n, n);
        for (at, mut column) in jacobian.column_iter_mut().enumerate() {
            let size = Float::max(system.sizes.flat()[at], M::T::EPSILON.sqrt() * largest(system.sizes.flat()));
            let delta = M::T::EPSILON.sqrt() * if size > M::T::lit(0.0) { size } else { M::T::lit(1.0) };
            let mut moved = start.clone();
            moved.x.flat_mut()[at] = start.x.flat()[at] + delta;
            let mut change = system.rate(t, &moved);
            change.add(M::T::lit(-1.0), rate);
            column
                .iter_mut()
                .zip(widened(change.x.flat()))
                .for_each(|(entry, change)| *entry = change / delta.to_f64());
        }
        jacobian
    }

    /// Finds the stages' changes, if Newton's method converges.
    fn converge(&mut self, system: &mut System<M>, jacobian: &DMatrix<f64>, step: &mut Taken<M>) -> Option<()> {
        let Taken { t, h, .. } = *step;
        let lit = M::T::lit;
        let n = jacobian.nrows();
        let entry = |i: usize, j: usize| f64::from(i == j) - h.to_f64() * A[i / n][j / n] * jacobian[(i % n, j % n)];
        let newton = DMatrix::from_fn(3 * n, 3 * n, entry).lu();
        let enough = Float::max(
            Float::min(self.accuracy.tolerance.sqrt(), lit(NEWTON_SHARE)),
            lit(NEWTON_ROUNDINGS) * M::T::EPSILON / self.accuracy.tolerance,
        );
        let mut last = lit(f64::INFINITY);
        for iteration in 1..=MOST_ITERATIONS {
            let rates = [0, 1, 2].map(|i| system.rate(h.mul_add(lit(NODES[i]), t), &step.stage(i)));
            let lacks = [0, 1, 2].map(|i| {
                let mut lack = step.start.zeroed();
                lack.add(lit(-1.0), &step.changes[i]);
                (0..3).for_each(|j| lack.add(h * lit(A[i][j]), &rates[j]));
                lack
            });
            let correction =
                newton.solve(&DVector::from_iterator(3 * n, lacks.iter().flat_map(|lack| widened(lack.x.flat()))))?;
            for ((change, lack), part) in step.changes.iter_mut().zip(&lacks).zip(correction.as_slice().chunks(n)) {
                change.x.flat_mut().iter_mut().zip(part).for_each(|(entry, &more)| *entry = *entry + lit(more));
                change.work = change.work + lack.work;
            }
            let end = step.stage(2);
            let mut attempt = Attempt { t, h, memory: step.memory, start: &step.start, end: &end, is_shortest: false };
            self.accuracy.allow(system, &attempt);
            let size = norm(&self.accuracy, correction.as_slice(), n);
            if size <= enough {
                return Some(());
            }
            if size >= last || !size.is_finite() || iteration == MOST_ITERATIONS {
                // What no longer shrinks may be the rounding of a variable that has no size yet.
                attempt.is_shortest = self.size.is_shortest(system, t, h);
                let left = |accuracy: &Accuracy<M>| norm(accuracy, correction.as_slice(), n);
                return (self.accuracy.judge(system, &attempt, left) <= lit(1.0)).then_some(());
            }
            last = size;
        }
        None
    }

    /// The error in units of what is allowed, filtered so that stiff components do not inflate it.
    fn error(
        &mut self,
        system: &mut System<M>,
        jacobian: &DMatrix<f64>,
        rate: &Point<M>,
        step: &Taken<M>,
    ) -> Option<M::T> {
        let Taken { t, h, memory, ref start, ref changes } = *step;
        let n = jacobian.nrows();
        let filter = (DMatrix::identity(n, n) * (GAMMA / h.to_f64()) - jacobian).lu();
        let estimate = |mut rate: Point<M>| {
            changes.iter().zip(ERROR).for_each(|(change, weight)| rate.add(M::T::lit(weight) / h, change));
            filter.solve(&DVector::from_iterator(n, widened(rate.x.flat())))
        };
        let end = step.stage(2);
        let attempt = Attempt { t, h, memory, start, end: &end, is_shortest: self.size.is_shortest(system, t, h) };
        let first = estimate(rate.clone())?;
        let error = self.accuracy.judge(system, &attempt, |accuracy| norm(accuracy, first.as_slice(), n));
        if error <= M::T::lit(1.0) || !(self.size.was_rejected() || self.last.is_none()) {
            return Some(error);
        }
        // For a very stiff component the first estimate tends to the error of the start, however short
        // the step. Filtering once more, by the rate at start + estimate, removes that (IV.8, equation 8.20).
        let mut moved = start.clone();
        moved.x.flat_mut().iter_mut().zip(&first).for_each(|(entry, &more)| *entry = *entry + M::T::lit(more));
        let second = estimate(system.rate(t, &moved))?;
        Some(norm(&self.accuracy, second.as_slice(), n))
    }
}

impl<M: Dynamics<T: Float>> Stepper<M> for Radau<M> {
    fn step(&mut self, system: &mut System<M>, from: &Sample<M>, stop: M::T) -> Result<Reached<M>, Cause> {
        let t = from.state.t;
        let start = Point::<M> { x: system.model.state_to_vector(&from.state), work: from.work };
        let rate = system.rate_at(&from.state);
        let jacobian = match system.contacts.any_acts() || !system.branches.sliding().is_empty() {
            true => Self::differences(system, t, &start, &rate),
            false => Self::jacobian(system, from),
        };
        // Newton's method can do without an entry that is undefined at a kink.
        let jacobian = jacobian.map(|entry| if entry.is_finite() { entry } else { 0.0 });
        // Whatever the units, the products of opposite entries are squares of the motion's own rates.
        let quickest = M::T::lit(jacobian.component_mul(&jacobian.transpose()).amax().sqrt().recip());
        loop {
            let end = self.size.propose(system, t, stop, &start, &rate).map_err(|_| Cause::StepCollapsed)?;
            let h = end - t;
            let memory = Float::min(h, quickest);
            let mut step = Taken { t, h, memory, start: start.clone(), changes: [(); 3].map(|()| start.zeroed()) };
            let converged = self.converge(system, &jacobian, &mut step);
            let error = converged.and_then(|()| self.error(system, &jacobian, &rate, &step));
            if self.size.accepts(step.h, error.unwrap_or(M::T::lit(f64::NAN))) {
                self.last = Some(step);
                return self.interpolate(system, end).ok_or(Cause::NoConvergence);
            }
        }
    }

    /// The collocation polynomial.
    fn interpolate(&mut self, system: &mut System<M>, t: M::T) -> Option<Reached<M>> {
        let step = self.last.as_ref()?;
        let fraction = ((t - step.t) / step.h).to_f64();
        let mut point = step.start.clone();
        for (node, change) in NODES.into_iter().zip(&step.changes) {
            let others = NODES.into_iter().filter(|&other| other != node).chain([0.0]);
            point.add(M::T::lit(others.map(|other| (fraction - other) / (node - other)).product()), change);
        }
        Some((system.model.state_from_vector(t, &point.x), point.work))
    }

    fn natural_step(&self) -> M::T {
        self.size.next
    }

    fn met_undefined(&self) -> bool {
        self.size.met_undefined
    }

    fn rejected(&self) -> u64 {
        self.size.rejected
    }
}
