//! Small motions about a rest, in symbols: M q̈ + (D + G) q̇ + K q = 0.

use crate::algebra::{Deps, Expr, Kind, Map, Rounded, Sampler, Symbol, Tape};
use crate::equations::Equations;
use crate::equations::span::Orthogonal;
use crate::model::Model;

/// The states at which something must be zero, and the sizes at which such are sought.
const SAMPLES: usize = 24;
const SCALES: [f64; 3] = [1.0, 0.1, 1e-4];

/// Whether the forces cancel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Balance {
    Always,
    /// With the params at their defaults.
    AtDefaults,
    Never,
}

pub struct Rest {
    pub balance: Balance,
    /// The force that is left on each coordinate.
    pub forces: Vec<Expr>,
    /// M, D, G and K, by columns.
    pub matrices: [Vec<Expr>; 4],
    /// The constraints' residuals, and A by columns.
    pub residuals: Vec<Expr>,
    pub rows: Vec<Expr>,
    /// Whether all of it is a number there.
    pub is_finite: bool,
}

/// The values of `entries` at the states at which they are numbers.
fn samples(model: &Model, entries: &[Expr], at_defaults: bool, is_roused: bool) -> Vec<Vec<Rounded>> {
    let tape = Tape::new(&model.graph, entries);
    let sample = |seed: usize| {
        let value = |symbol: Symbol| match symbol.kind {
            Kind::Param if at_defaults => model.sample(Sampler(seed), symbol),
            Kind::Param => {
                let default = model.sample(Sampler(seed), symbol);
                (if default == 0.0 { 1.0 } else { default }) * (1.0 + Sampler(seed).unit(symbol) / 4.0)
            }
            Kind::Attitude => model.sample(Sampler(seed), symbol),
            _ => model.sample(Sampler(seed), symbol) * SCALES[seed / SAMPLES],
        };
        let exact = |symbol| Rounded::exact(value(symbol));
        if is_roused { tape.run_roused(exact, Sampler(seed)) } else { tape.run(exact, |_, argument| argument) }
    };
    let all = (0..SAMPLES * SCALES.len()).map(sample);
    all.filter(|values| values.iter().all(|own| own.value.is_finite())).take(SAMPLES).collect()
}

pub fn are_finite(model: &Model, entries: &[Expr]) -> bool {
    !samples(model, entries, true, false).is_empty()
}

pub fn are_zero(model: &Model, entries: &[Expr], at_defaults: bool) -> bool {
    let [plain, roused] = [false, true].map(|is_roused| samples(model, entries, at_defaults, is_roused));
    !plain.is_empty() && plain.iter().chain(&roused).flatten().all(|value| value.is_zero())
}

/// Of a square matrix, at every state.
pub fn is_singular(model: &Model, entries: &[Expr]) -> bool {
    let size = entries.len().isqrt();
    let has_dependent_rows = |values: &Vec<Rounded>| {
        let value =
            |i: usize, j: usize| Some(values[i * size + j]).filter(|own| !own.is_zero()).map_or(0.0, |own| own.value);
        // In the units of its diagonal, a light body counts as much as a heavy one.
        let unit = |j: usize| Some(value(j, j).abs().sqrt()).filter(|&root| root > 0.0).unwrap_or(1.0);
        let mut orthogonal = Orthogonal::default();
        (0..size).any(|i| {
            let row = Vec::from_iter((0..size).map(|j| value(i, j) / unit(j)));
            let length = row.iter().fold(0.0, |length: f64, &entry| length.hypot(entry));
            length == 0.0 || orthogonal.express(row.iter().map(|entry| entry / length).collect(), i).is_some()
        })
    };
    samples(model, entries, false, false).iter().all(has_dependent_rows)
}

impl Equations {
    /// What is not `given` is as in the neutral pose at rest, with no input. Time and multipliers stay as they are.
    pub fn about(&mut self, given: &Map<Symbol, Expr>) -> Rest {
        let n = self.model.chart.nv;
        let residual = self.whole_residual();
        let by = |this: &mut Self, kind| this.partials(&residual, &[kind]).concat();
        let [by_velocity, stiffness] = [Kind::Velocity, Kind::Position].map(|kind| by(self, kind));
        let rows = self.constraint_rows();
        let graph = &mut self.model.graph;
        let [damping, gyroscopic] = [false, true].map(|is_skew| {
            let entry = |at: usize| {
                let sum = graph.add(by_velocity[at], by_velocity[at % n * n + at / n].negate_if(is_skew));
                graph.scale(0.5, sum)
            };
            Vec::from_iter((0..n * n).map(entry))
        });
        let residuals = self.model.constraints.iter().map(|row| row.residual).collect();
        let rows = (0..n).flat_map(|column| rows.iter().map(move |row| row[column])).collect();
        let forces = residual.iter().map(|&e| -e).collect();
        let blocks = [forces, self.masses[0].dense(), damping, gyroscopic, stiffness, residuals, rows];

        let set = Deps::VARYING.without(Deps::TIME);
        let [forces, mass, damping, gyroscopic, stiffness, residuals, rows] = blocks.map(|block: Vec<Expr>| {
            self.model.graph.rewrite(&block, set, |graph, node, operands| match graph.symbol(node) {
                Some(symbol) if given.contains_key(&symbol) => given[&symbol],
                Some(Symbol { kind: Kind::Multiplier, .. }) => node,
                Some(symbol) => graph.constant(self.model.chart.neutral(symbol)),
                None => graph.rebuild(node, operands),
            })
        });
        let left = [&forces[..], &residuals].concat();
        let balance = match [false, true].map(|at_defaults| are_zero(&self.model, &left, at_defaults)) {
            [true, _] => Balance::Always,
            [_, true] => Balance::AtDefaults,
            _ => Balance::Never,
        };
        let matrices = [mass, damping, gyroscopic, stiffness];
        let is_finite = are_finite(&self.model, &[matrices.concat(), left].concat());
        Rest { balance, forces, matrices, residuals, rows, is_finite }
    }
}
