//! Radau IIA of order 5 (Hairer and Wanner, Solving Ordinary Differential Equations II, IV.8).
//!
//! The three stages solve Z = h (A ⊗ 1) f(y + Z), by Newton's method on the model's exact Jacobian
//! at the start of the step. Only the controller, which is a closure, is differenced.

use alloc::vec;
use alloc::vec::Vec;

use nalgebra::{DMatrix, DVector};

use super::super::system::{Point, System};
use super::super::{Cause, Controller, Sample};
use super::adaptive::StepSize;
use super::{Reached, Stepper};
use crate::{Dense, Dynamics, Float, Real, StateOf};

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

pub struct Radau<M: Dynamics> {
    size: StepSize<M::T>,
    last: Option<Taken<M, M::T>>,
}

/// A step's time and length, its start, and each stage's change from there.
type Taken<M, T> = (T, T, Point<M>, [Point<M>; 3]);

fn widened<T: Float>(entries: &[T]) -> impl Iterator<Item = f64> {
    entries.iter().map(|entry| entry.to_f64())
}

impl<M: Dynamics<T: Float>> Radau<M> {
    pub fn new(tolerance: M::T, longest: M::T) -> Self {
        // The estimate is of order 4 and the result of order 5, so the estimate may be larger.
        let tolerance = M::T::lit(0.1) * tolerance.pow(M::T::lit(0.75));
        Self { size: StepSize::new(tolerance, longest, 4.0), last: None }
    }

    fn jacobian<C: Controller<M>>(system: &mut System<M, C>, from: &Sample<M>) -> DMatrix<f64> {
        let (model, x) = (system.model, system.model.state_to_vector(&from.state));
        let (n, inputs) = (x.flat().len(), from.u.flat().len());
        let mut entries = vec![M::T::lit(0.0); n * (n + inputs)];
        M::RATE_JACOBIAN.into_iter().for_each(|jacobian| jacobian(model, &from.state, &from.u, &mut entries));
        let both = DMatrix::from_iterator(n, n + inputs, widened(&entries));
        let gain = (0..n).flat_map(|at| {
            let (mut moved, delta) = (x.clone(), M::T::EPSILON.sqrt() * (M::T::lit(1.0) + x.flat()[at].abs()));
            moved.flat_mut()[at] = x.flat()[at] + delta;
            let input = system.input(&model.state_from_vector(from.state.t, &moved));
            widened(input.flat())
                .zip(widened(from.u.flat()))
                .map(|(new, old)| (new - old) / delta.to_f64())
                .collect::<Vec<_>>()
        });
        let jacobian = both.columns(0, n) + both.columns(n, inputs) * DMatrix::from_iterator(inputs, n, gain);
        // Newton's method can do without an entry that is undefined at a kink.
        jacobian.map(|entry| if entry.is_finite() { entry } else { 0.0 })
    }

    fn norm(&self, entries: &[f64], start: &Point<M>) -> M::T {
        let entries: Vec<M::T> = entries.iter().map(|&entry| M::T::lit(entry)).collect();
        let x = start.x.flat();
        entries.chunks(x.len()).fold(M::T::lit(0.0), |sum, part| sum + self.size.mean_square(part, x, x)).sqrt()
    }

    /// The stages' changes, if Newton's method converges.
    fn stages<C: Controller<M>>(
        &self,
        system: &mut System<M, C>,
        jacobian: &DMatrix<f64>,
        start: &Point<M>,
        t: M::T,
        h: M::T,
    ) -> Option<[Point<M>; 3]> {
        let (n, lit) = (jacobian.nrows(), M::T::lit);
        let newton = DMatrix::from_fn(3 * n, 3 * n, |i, j| {
            f64::from(i == j) - h.to_f64() * A[i / n][j / n] * jacobian[(i % n, j % n)]
        })
        .lu();
        let (mut changes, mut last) = ([start.zeroed(), start.zeroed(), start.zeroed()], lit(f64::INFINITY));
        for _ in 0..MOST_ITERATIONS {
            let rates = [0, 1, 2].map(|i| {
                let mut point = start.clone();
                point.add(lit(1.0), &changes[i]);
                system.rate(h.mul_add(lit(NODES[i]), t), &point)
            });
            let lacks = [0, 1, 2].map(|i| {
                let mut lack = start.zeroed();
                lack.add(lit(-1.0), &changes[i]);
                (0..3).for_each(|j| lack.add(h * lit(A[i][j]), &rates[j]));
                lack
            });
            let correction =
                newton.solve(&DVector::from_iterator(3 * n, lacks.iter().flat_map(|lack| widened(lack.x.flat()))))?;
            for ((change, lack), part) in changes.iter_mut().zip(&lacks).zip(correction.as_slice().chunks(n)) {
                change.x.flat_mut().iter_mut().zip(part).for_each(|(entry, &more)| *entry = *entry + lit(more));
                change.work = change.work + lack.work;
            }
            let size = self.norm(correction.as_slice(), start);
            if size
                <= Float::max(
                    Float::min(self.size.tolerance.sqrt(), lit(0.01)),
                    lit(10.0) * M::T::EPSILON / self.size.tolerance,
                )
            {
                return Some(changes);
            }
            last = Some(size).filter(|&size| size < last)?;
        }
        None
    }

    /// The error in units of the tolerance, filtered so that stiff components do not inflate it.
    fn error(
        &self,
        jacobian: &DMatrix<f64>,
        start: &Point<M>,
        rate: &Point<M>,
        changes: &[Point<M>; 3],
        h: M::T,
    ) -> Option<M::T> {
        let (n, mut estimate) = (jacobian.nrows(), rate.clone());
        changes.iter().zip(ERROR).for_each(|(change, weight)| estimate.add(M::T::lit(weight) / h, change));
        let filter = DMatrix::identity(n, n) * (GAMMA / h.to_f64()) - jacobian;
        Some(self.norm(filter.lu().solve(&DVector::from_iterator(n, widened(estimate.x.flat())))?.as_slice(), start))
    }
}

impl<M: Dynamics<T: Float>, C: Controller<M>> Stepper<M, C> for Radau<M> {
    fn step(&mut self, system: &mut System<M, C>, from: &Sample<M>, stop: M::T) -> Result<Reached<M>, Cause> {
        let (t, start) = (from.state.t, Point::<M> { x: system.model.state_to_vector(&from.state), work: from.work });
        let (rate, jacobian) = (system.rate_at(&from.state), Self::jacobian(system, from));
        loop {
            let end = self.size.propose(t, stop, start.x.flat(), rate.x.flat())?;
            let changes = self.stages(system, &jacobian, &start, t, end - t);
            let error = changes.as_ref().and_then(|changes| self.error(&jacobian, &start, &rate, changes, end - t));
            if self.size.accepts(end - t, error.unwrap_or(M::T::lit(f64::NAN))) {
                self.last = changes.map(|changes| (t, end - t, start, changes));
                return self.interpolate(system, end).ok_or(Cause::NoConvergence);
            }
        }
    }

    /// The collocation polynomial.
    fn interpolate(&mut self, system: &mut System<M, C>, t: M::T) -> Option<Reached<M>> {
        let (start_time, h, start, changes) = self.last.as_ref()?;
        let (fraction, mut point) = (((t - *start_time) / *h).to_f64(), start.clone());
        for (node, change) in NODES.into_iter().zip(changes) {
            let others = NODES.into_iter().filter(|&other| other != node).chain([0.0]);
            point.add(M::T::lit(others.map(|other| (fraction - other) / (node - other)).product()), change);
        }
        let state: StateOf<M> = system.model.state_from_vector(t, &point.x);
        Some((state, point.work))
    }

    fn rejected(&self) -> u64 {
        self.size.rejected
    }
}
