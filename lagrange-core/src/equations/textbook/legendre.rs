//! Legendre's transform in some velocities: the Hamiltonian in all, a Routhian in those of cyclic coordinates.
//!
//! Where L is quadratic in them, p = W q̇ + b, and Σ p q̇ − L = ½ (p − b)ᵀ W⁻¹ (p − b) − L₀, with L₀ for those velocities at zero.
//! A momentum stands in expressions as a [`Kind::Probe`].

use super::{Routes, cramer};
use crate::algebra::{Deps, Expr, Graph, Kind};
use crate::equations::Equations;
use crate::equations::symmetric::Symmetric;

pub struct Transform {
    /// Σ p q̇ − L
    pub function: Routes,
    /// The velocities that were replaced, in the momenta.
    pub velocities: Vec<Expr>,
}

/// ½ yᵀ W⁻¹ y as a sum of squares, by elimination in some order.
fn squares(
    graph: &mut Graph,
    mut mass: Symmetric,
    mut y: Vec<Expr>,
    order: impl Iterator<Item = usize>,
) -> Option<Expr> {
    let mut total = Expr::ZERO;
    for at in order {
        let (pivot, row) = mass.take_row(at);
        (!pivot.is_zero()).then_some(())?;
        let square = graph.mul(y[at], y[at]);
        let term = graph.div(square, pivot);
        total = graph.add(total, term);
        for (&i, &entry) in &row {
            let share = graph.div(entry, pivot);
            y[i] = graph.mul_add(-share, y[at], y[i]);
            for (&j, &other) in row.range(i..) {
                let change = graph.mul(share, other);
                mass.add(graph, i, j, -change);
            }
        }
    }
    Some(graph.scale(0.5, total))
}

impl Equations {
    /// Whether the velocities `chosen` follow from their momenta by a linear system that has one solution.
    pub fn has_transform(&mut self, chosen: &[usize]) -> bool {
        let velocities = Vec::from_iter(chosen.iter().map(|&at| self.model.graph.var(Kind::Velocity, at)));
        let entries = self.masses[0].block(chosen);
        let slopes =
            Vec::from_iter(self.graph().jacobian(&entries, &velocities).into_iter().flatten().map(|slope| slope.1));
        self.vanish(&slopes) && !super::rest::is_singular(&self.model, &entries)
    }

    /// `None` if too many of them are coupled.
    pub fn transform(&mut self, chosen: &[usize]) -> Option<Transform> {
        let momenta = self.momentum();
        let count = chosen.len();
        let mut entries =
            [vec![self.lagrangian], chosen.iter().map(|&at| momenta[at]).collect(), self.masses[0].block(chosen)]
                .concat();
        let graph = &mut self.model.graph;
        for &at in chosen {
            let velocity = graph.var(Kind::Velocity, at);
            entries = graph.with_value(&entries, velocity, Expr::ZERO);
        }
        let (rest, offsets, block) = (entries[0], &entries[1..=count], &entries[count + 1..]);
        let mut mass = Symmetric::new(count);
        block.iter().enumerate().for_each(|(at, &entry)| mass.set(at / count, at % count, entry));
        let excess = |(&at, &offset): (&usize, &Expr)| {
            let momentum = graph.var(Kind::Probe, at);
            graph.sub(momentum, offset)
        };
        let y = Vec::from_iter(chosen.iter().zip(offsets).map(excess));
        let velocities = cramer::solve(graph, &mass, &y)?;
        let twice = graph.dot(&y, &velocities);
        let forms = [
            squares(graph, mass.clone(), y.clone(), (0..count).rev()),
            squares(graph, mass, y, 0..count),
            Some(graph.scale(0.5, twice)),
        ];
        let mut function = Vec::from_iter(forms.into_iter().flatten().map(|form| graph.sub(form, rest)));
        function.dedup();
        Some(Transform { function, velocities })
    }

    /// ṗ = −∂H/∂q + Q + Aᵀλ, for each coordinate.
    pub fn momentum_rates(&mut self, Transform { function, velocities }: &Transform) -> Vec<Routes> {
        let positions = self.vars(Kind::Position);
        let reactions = self.constraint_forces();
        let graph = &mut self.model.graph;
        let mut rates = vec![Routes::new(); positions.len()];
        for &hamiltonian in function {
            for (at, slope) in graph.gradient(hamiltonian, &positions).into_iter().enumerate() {
                let rate = graph.sum([self.forces[at], reactions[at], -slope]);
                rates[at].extend(graph.substitute(&[rate], Deps::VELOCITY, |symbol| velocities[symbol.index]));
            }
        }
        rates
    }

    /// Whether L lacks a coordinate, and whether its momentum is conserved too.
    pub fn cyclicity(&mut self, at: usize) -> (bool, bool) {
        let slope = self.model.chart.pull_back(&mut self.model.graph, &[(self.lagrangian, Expr::ONE)])[at];
        let forces = [self.forces[at], self.constraint_forces()[at]];
        (self.vanish(&[slope]), self.vanish(&forces))
    }
}
