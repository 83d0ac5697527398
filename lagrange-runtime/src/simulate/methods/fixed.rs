//! The explicit methods with a fixed step.

use super::super::system::{Point, System, slack};
use super::super::{Cause, Controller, Sample};
use super::{Reached, Stepper};
use crate::{Dynamics, Explicit, Float, Real};

/// The times `start + k step`. They are counted, since a sum would drift.
pub struct Grid<T> {
    start: T,
    step: T,
    passed: usize,
}

impl<T: Float> Grid<T> {
    pub fn new(start: T, step: T) -> Self {
        Self { start, step, passed: 0 }
    }

    /// The end of the step from `t`: the next time of the grid, or `stop` if that is first.
    pub fn next(&mut self, t: T, stop: T) -> T {
        let time = |passed: usize| T::from_index(passed + 1).mul_add(self.step, self.start);
        while time(self.passed) <= t + slack(t) {
            self.passed += 1;
        }
        if time(self.passed) < stop - slack(stop) { time(self.passed) } else { stop }
    }
}

pub struct Fixed<T> {
    method: Explicit,
    grid: Grid<T>,
}

impl<T: Float> Fixed<T> {
    pub fn new(method: Explicit, start: T, step: T) -> Self {
        Self { method, grid: Grid::new(start, step) }
    }
}

impl<M: Dynamics<T: Float>, C: Controller<M>> Stepper<M, C> for Fixed<M::T> {
    fn step(&mut self, system: &mut System<M, C>, from: &Sample<M>, stop: M::T) -> Result<Reached<M>, Cause> {
        let (end, mut work) = (self.grid.next(from.state.t, stop), from.work);
        let state = self.method.step(system.model, &from.state, end - from.state.t, |stage, share| {
            let rate = system.rate_at(stage);
            work = work + share * rate.work;
            rate.x
        });
        Ok((state.at(end), work))
    }
}

/// The cubic through the ends of a step and their rates, for a method without a dense output.
pub struct Hermite<M: Dynamics> {
    times: [M::T; 2],
    points: [Point<M>; 2],
    rates: [Point<M>; 2],
}

impl<M: Dynamics<T: Float>> Hermite<M> {
    pub fn new<C: Controller<M>>(system: &mut System<M, C>, ends: [&Reached<M>; 2]) -> Self {
        let points = ends.map(|(state, work)| Point { x: system.model.state_to_vector(state), work: *work });
        Self { times: ends.map(|end| end.0.t), points, rates: ends.map(|end| system.rate_at(&end.0)) }
    }

    pub fn at(&self, model: &M, t: M::T) -> Reached<M> {
        let (one, h) = (M::T::lit(1.0), self.times[1] - self.times[0]);
        let (done, mut point) = ((t - self.times[0]) / h, self.points[0].clone());
        let (left, mut change) = (one - done, self.points[1].clone());
        change.add(-one, &self.points[0]);
        point.add(done * done * (one + left + left), &change);
        point.add(h * done * left * left, &self.rates[0]);
        point.add(-h * done * done * left, &self.rates[1]);
        (model.state_from_vector(t, &point.x), point.work)
    }
}
