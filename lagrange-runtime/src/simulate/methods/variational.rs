//! Variational integrators: the action of a polynomial path, taken by Lobatto's quadrature, is made
//! stationary. That gives the Lobatto IIIA–IIIB pairs; with constraints, RATTLE and Jay's method.
//!
//! ```text
//! Qᵢ = q + h Σ aᵢⱼ Vⱼ      ∂L/∂q̇ (Qᵢ, Vᵢ) = p + h Σ âᵢⱼ Fⱼ      c(Qᵢ) = 0
//! p' = p + h Σ bⱼ Fⱼ       Fⱼ = ∂L/∂q + Q + Aᵀ Λⱼ at stage j
//! ```
//!
//! The stages are solved by Newton's method, with W and A standing for the whole Jacobian.

use core::array::from_fn;

use super::fixed::Grid;
use super::stepper::{Reached, Stepper};
use crate::model::dense::{axpy, largest};
use crate::simulate::failure::Cause;
use crate::simulate::manifold::Correction;
use crate::simulate::outcome::Sample;
use crate::simulate::system::System;
use crate::solve::rank_tolerance;
use crate::{Constraints, Dense, Dynamics, Float, Real, StateOf};

/// Rows count as redundant within this multiple of their error, but never above this share of their size.
const RANK_MARGIN: f64 = 100.0;
const LOOSEST_RANK: f64 = 1e-3;
const MOST_ITERATIONS: usize = 100;

/// A pair with S stages. The last row of `a` is also the quadrature's weights b.
pub struct Variational<T, const S: usize> {
    grid: Grid<T>,
    a: [[T; S]; S],
    a_hat: [[T; S]; S],
    /// Combinations of the stages that part Newton's system: first the one that no multiplier enters,
    /// then the rows of `a`, which each meet one c(Qᵢ).
    mix: [[T; S]; S],
    /// The inverse of `mix`.
    unmix: [[T; S]; S],
    /// From the impulses on those combinations to the forces Λⱼ: the inverse of `a` times `a_hat`.
    gather: [[T; S]; S],
}

fn table<T: Float, const S: usize>(rows: [[f64; S]; S]) -> [[T; S]; S] {
    rows.map(|row| row.map(T::lit))
}

impl<T: Float> Variational<T, 2> {
    pub fn second_order(start: T, step: T) -> Self {
        Self {
            grid: Grid::new(start, step),
            a: table([[0.0, 0.0], [0.5, 0.5]]),
            a_hat: table([[0.5, 0.0], [0.5, 0.0]]),
            mix: table([[1.0, -1.0], [0.5, 0.5]]),
            unmix: table([[0.5, 1.0], [-0.5, 1.0]]),
            gather: table([[0.0, 2.0], [0.0, 0.0]]),
        }
    }
}

impl<T: Float> Variational<T, 3> {
    pub fn fourth_order(start: T, step: T) -> Self {
        const SIXTH: f64 = 1.0 / 6.0;
        const A: [[f64; 3]; 3] = [[0.0; 3], [5.0 / 24.0, 1.0 / 3.0, -1.0 / 24.0], [SIXTH, 2.0 / 3.0, SIXTH]];
        Self {
            grid: Grid::new(start, step),
            a: table(A),
            a_hat: table([[SIXTH, -SIXTH, 0.0], [SIXTH, 1.0 / 3.0, 0.0], [SIXTH, 5.0 / 6.0, 0.0]]),
            mix: table([[1.0, -2.0, 1.0], A[1], A[2]]),
            unmix: table([[1.0 / 3.0, 4.0, -1.0], [-SIXTH, 0.0, 1.0], [1.0 / 3.0, -4.0, 3.0]]),
            gather: table([[0.0, 16.0, -2.0], [0.0, -8.0, 4.0], [0.0; 3]]),
        }
    }
}

/// The unknowns of one stage, and what follows from them.
struct Stage<M: Dynamics> {
    state: StateOf<M>,
    multipliers: M::C,
    constraints: Constraints<M>,
    force: M::V,
}

/// Decides when an iteration has reached rounding, from the sizes of its corrections.
struct Progress<T>(T);

impl<T: Float> Progress<T> {
    fn is_done(&mut self, correction: T, scale: T) -> Result<bool, Cause> {
        let last = core::mem::replace(&mut self.0, correction);
        if !correction.is_finite() {
            return Err(Cause::NoConvergence);
        }
        // An error that is left has a sign, and would make the energy drift. So go on while there is any gain.
        Ok(correction <= T::EPSILON * scale || (correction >= last && correction <= T::EPSILON.sqrt() * scale))
    }
}

impl<T: Float, const S: usize> Variational<T, S> {
    /// Sets each stage's position from the velocities, and evaluates there.
    fn evaluate<M: Dynamics<T = T>>(
        &self,
        system: &mut System<M>,
        stages: &mut [Stage<M>; S],
        start: &StateOf<M>,
        h: T,
    ) {
        for (i, weights) in self.a.iter().enumerate() {
            let mut q = start.q.clone();
            weights
                .iter()
                .zip(&*stages)
                .for_each(|(&weight, other)| axpy(q.flat_mut(), h * weight, other.state.qd.flat()));
            let stage = &mut stages[i];
            stage.state.q = q;
            stage.constraints = system.model.constraints(&stage.state);
            stage.force = system.model.momentum_rate(&stage.state, &system.input(&stage.state));
            for (column, force) in stage.force.flat_mut().iter_mut().enumerate() {
                let reactions = stage.multipliers.flat().iter().enumerate();
                *force = reactions.fold(*force, |sum, (row, &multiplier)| {
                    stage.constraints.entry(row, column).mul_add(multiplier, sum)
                });
            }
            system.evaluations += 1;
        }
    }

    /// One Newton step on all stages. Gives the size of the correction.
    fn correct<M: Dynamics<T = T>>(
        &self,
        model: &M,
        stages: &mut [Stage<M>; S],
        momentum: &M::V,
        mass: &M::W,
        h: T,
    ) -> T {
        let lacks: [M::V; S] = from_fn(|i| {
            let mut lack = momentum.clone();
            axpy(lack.flat_mut(), T::lit(-1.0), model.momentum(&stages[i].state).flat());
            self.a_hat[i]
                .iter()
                .zip(&*stages)
                .for_each(|(&weight, other)| axpy(lack.flat_mut(), h * weight, other.force.flat()));
            lack
        });
        let corrections: [_; S] = from_fn(|i| {
            let mut lack = M::V::zeroed(momentum.flat().len(), 1);
            let constraints = &stages[i].constraints;
            self.mix[i].iter().zip(&lacks).for_each(|(&weight, other)| axpy(lack.flat_mut(), weight, other.flat()));
            let mut miss = constraints.residuals.clone();
            miss.flat_mut().iter_mut().for_each(|residual| *residual = *residual / h);
            // Off the manifold, redundant rows look independent by about the distance from it, beside the size.
            let size = Float::min(largest(stages[i].state.q.flat()), T::lit(1.0));
            let distance = largest(constraints.residuals.flat()) / largest(constraints.jacobian.flat());
            let tolerance =
                Float::min(T::lit(RANK_MARGIN) * Float::max(rank_tolerance(), distance / size), T::lit(LOOSEST_RANK));
            let entry = |row, column| if i == 0 { T::lit(0.0) } else { constraints.entry(row, column) };
            Correction::new(model, Some(mass), entry).solve(lack.flat(), miss.flat(), tolerance)
        });
        for (i, stage) in stages.iter_mut().enumerate() {
            for (j, (change, impulse, _)) in corrections.iter().enumerate() {
                axpy(stage.state.qd.flat_mut(), self.unmix[i][j], change.flat());
                axpy(stage.multipliers.flat_mut(), self.gather[i][j] / h, impulse.flat());
            }
        }
        largest(&corrections.map(|correction| largest(correction.0.flat())))
    }
}

/// Sets the velocity that has `momentum`, but for an impulse that keeps the constraints.
fn legendre<M: Dynamics<T: Float>>(
    model: &M,
    state: &mut StateOf<M>,
    momentum: &M::V,
    scale: M::T,
) -> Result<(), Cause> {
    let mut progress = Progress(M::T::lit(f64::INFINITY));
    let mass = model.get_W(state);
    for _ in 0..MOST_ITERATIONS {
        let mut lack = momentum.clone();
        let constraints = model.constraints(state);
        axpy(lack.flat_mut(), M::T::lit(-1.0), model.momentum(state).flat());
        let correction = Correction::new(model, Some(&mass), |row, column| constraints.entry(row, column));
        let change = correction.solve(lack.flat(), constraints.rates.flat(), rank_tolerance()).0;
        axpy(state.qd.flat_mut(), M::T::lit(1.0), change.flat());
        if progress.is_done(largest(change.flat()), scale)? {
            return Ok(());
        }
    }
    Err(Cause::NoConvergence)
}

impl<M: Dynamics<T: Float>, const S: usize> Stepper<M> for Variational<M::T, S> {
    fn step(&mut self, system: &mut System<M>, from: &Sample<M>, stop: M::T) -> Result<Reached<M>, Cause> {
        let model = system.model;
        let start = &from.state;
        let lit = M::T::lit;
        let end = self.grid.next(start.t, stop);
        let h = end - start.t;
        let mut momentum = model.momentum(start);
        let mass = model.get_W(start);
        let acceleration = model.forward_dynamics(start, &from.u);
        let multipliers = model.multipliers(start, &from.u);
        let mut stages: [Stage<M>; S] = self.a.map(|weights| {
            let elapsed = h * weights.into_iter().fold(lit(0.0), |sum, weight| sum + weight);
            let mut state = start.clone().at(start.t + elapsed);
            axpy(state.qd.flat_mut(), elapsed, acceleration.flat());
            Stage {
                state,
                multipliers: multipliers.clone(),
                constraints: model.constraints(start),
                force: momentum.clone(),
            }
        });
        stages[S - 1].multipliers.flat_mut().fill(lit(0.0));
        // With constraints, rounding in the positions limits the velocities too.
        let resolution = if multipliers.flat().is_empty() { lit(1e-3) } else { lit(1.0) } * largest(start.q.flat()) / h;
        let scale = largest(start.qd.flat()) + h * largest(acceleration.flat()) + resolution;
        let mut progress = Progress(lit(f64::INFINITY));
        for iteration in 0.. {
            self.evaluate(system, &mut stages, start, h);
            let correction = self.correct(model, &mut stages, &momentum, &mass, h);
            if iteration == 0
                && !correction.is_finite()
                && stages.iter().all(|stage| largest(stage.force.flat()).is_finite())
            {
                return Err(Cause::Unfit(
                    "a variational method cannot serve a W that is singular without its constraints: take `dop853` or `rk4`",
                ));
            }
            if progress.is_done(correction, scale)? {
                break;
            } else if iteration == MOST_ITERATIONS {
                return Err(Cause::NoConvergence);
            }
        }
        self.evaluate(system, &mut stages, start, h);
        let mut work = from.work;
        for (stage, &weight) in stages.iter().zip(&self.a[S - 1]) {
            axpy(momentum.flat_mut(), h * weight, stage.force.flat());
            work = work + h * weight * model.power(&stage.state, &system.input(&stage.state));
        }
        let mut state = stages[S - 1].state.clone().at(end);
        legendre(model, &mut state, &momentum, scale)?;
        Ok((state, work))
    }

    fn natural_step(&self) -> M::T {
        self.grid.step
    }

    fn drifts(&self) -> bool {
        false
    }
}
