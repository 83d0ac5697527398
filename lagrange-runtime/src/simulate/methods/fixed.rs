//! The explicit methods with a fixed step.

use super::stepper::{Reached, Stepper};
use crate::simulate::failure::Cause;
use crate::simulate::outcome::Sample;
use crate::simulate::rounding::slack;
use crate::simulate::system::System;
use crate::{Dynamics, Explicit, Float};

/// The times `start + k step`. They are counted, since a sum would drift.
pub struct Grid<T> {
    start: T,
    pub step: T,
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
    pub method: Explicit,
    pub grid: Grid<T>,
}

impl<T: Float> Fixed<T> {
    pub fn new(method: Explicit, start: T, step: T) -> Self {
        Self { method, grid: Grid::new(start, step) }
    }
}

impl<M: Dynamics<T: Float>> Stepper<M> for Fixed<M::T> {
    fn step(&mut self, system: &mut System<M>, from: &Sample<M>, stop: M::T) -> Result<Reached<M>, Cause> {
        let end = self.grid.next(from.state.t, stop);
        let mut work = from.work;
        let state = self.method.step(system.model, &from.state, end - from.state.t, |stage, share| {
            let rate = system.rate_at(stage);
            work = work + share * rate.work;
            rate.x
        });
        Ok((state.at(end), work))
    }

    fn natural_step(&self) -> M::T {
        self.grid.step
    }
}
