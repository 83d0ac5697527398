//! The inverse dynamics as Y(q, q̇, q̈) θ, with as few parameters θ as a log can tell apart.

use std::collections::BTreeMap;

use super::bodies::Inertia;
use super::derivatives::{dense_rows, transposed};
use super::solution::{Regressor, difference};
use super::span::Orthogonal;
use super::{Equations, euler_lagrange};
use crate::algebra::{Deps, Expr, Graph, Kind, Map, Op, Sampler};

/// A node with more coefficients than this is left whole.
const MOST_COEFFICIENTS: usize = 400;
/// Two numbers that come of samples are the same within this share, and so many samples of the params are compared.
const SAME_RATIO: f64 = 1e-13;
const PARAMETER_SAMPLES: usize = 4;
/// The digits after the point of a weight that counts as a short decimal.
const MOST_DIGITS: usize = 8;

impl Equations {
    pub(super) fn regressor(&mut self) -> Regressor {
        if self.regressor.is_none() {
            let of_bodies = self.body_columns();
            let of_energies = self.energy_columns();
            self.regressor = Some(self.base([of_bodies, of_energies].concat()));
        }
        self.regressor.clone().expect("just computed")
    }

    /// Each inertial parameter that its joint moves, with its column.
    fn body_columns(&mut self) -> Vec<(Expr, Vec<Expr>)> {
        let velocities = self.vars(Kind::Velocity);
        let graph = &mut self.model.graph;
        let mut tree = self.tree.clone();
        let mut parameters = Vec::new();
        for link in &mut tree.links {
            let mut unknowns = [Expr::ZERO; 10];
            for &slot in link.moved {
                unknowns[slot] = graph.var(Kind::Probe, parameters.len());
                parameters.push(link.inertia.entries()[slot]);
            }
            link.inertia = Inertia::from_entries(unknowns);
        }
        let loads = tree.joint_loads(graph, &mut self.model.chart);
        let unknowns = graph.vars(Kind::Probe, parameters.len());
        let forces = euler_lagrange::generalized(graph, &loads, &velocities);
        let rows = dense_rows(graph.jacobian(&forces, &unknowns), unknowns.len());
        parameters.into_iter().zip(transposed(&rows, unknowns.len())).collect()
    }

    /// Each product of params that multiplies a term of the other energies and forces, with its column.
    fn energy_columns(&mut self) -> Vec<(Expr, Vec<Expr>)> {
        let velocities = self.vars(Kind::Velocity);
        let graph = &mut self.model.graph;
        let loads =
            euler_lagrange::inertial_loads(graph, &mut self.model.chart, self.model.lagrangian.unwrap_or(Expr::ZERO));
        let inertial = euler_lagrange::generalized(graph, &loads, &velocities);
        let forces = self.forces.clone();
        let residual = difference(graph, &inertial, &forces);
        let residual = graph.at_zero(&residual, Deps::INPUT);
        let mut columns = BTreeMap::new();
        for (row, terms) in separate(graph, &residual).into_iter().enumerate() {
            for (coefficient, term) in terms {
                columns.entry(coefficient).or_insert_with(|| vec![Expr::ZERO; residual.len()])[row] = term;
            }
        }
        columns.into_iter().collect()
    }

    /// Keeps the columns that are independent on sampled states, and folds the others' parameters
    /// into theirs. The params are sampled too, so that the result holds for all their values.
    fn base(&mut self, all: Vec<(Expr, Vec<Expr>)>) -> Regressor {
        let n = self.model.chart.nv;
        let entries: Vec<Expr> = all.iter().flat_map(|pair| pair.1.clone()).collect();
        let sample = |number| {
            let sampler = Sampler(number);
            let spread = |symbol: crate::algebra::Symbol| {
                if symbol.kind == Kind::Param { 0.2 * sampler.unit(symbol) } else { 0.0 }
            };
            let stretch = |kind| if kind == Kind::Position { 1.0 + (number % 3) as f64 } else { 1.0 };
            self.model
                .graph
                .evaluate(&entries, |symbol| self.model.sample(sampler, symbol) * stretch(symbol.kind) + spread(symbol))
        };
        let wanted = 20 + 3 * all.len().div_ceil(n);
        let samples: Vec<Vec<f64>> =
            (0..10 * wanted).map(sample).filter(|values| values.iter().all(|x| x.is_finite())).take(wanted).collect();
        // Samples can miss a branch altogether, so its column is never dropped.
        let graph = &mut self.model.graph;
        let is_sampled = |graph: &Graph, column: &[Expr]| {
            let has_branches = |&e: &Expr| matches!(graph.op(e), Op::Select | Op::Curve { .. });
            samples.len() == wanted && !graph.reach(column, |_| true).iter().any(has_branches)
        };

        let mut base = Regressor { columns: Vec::new(), parameters: Vec::new() };
        let mut orthogonal = Orthogonal::default();
        for (at, (parameter, column)) in all.into_iter().enumerate() {
            let values = samples.iter().flat_map(|values| values[at * n..][..n].iter().copied()).collect();
            match is_sampled(graph, &column).then(|| orthogonal.express(values, base.columns.len())).flatten() {
                Some(weights) => {
                    for (kept, weight) in weights {
                        let share = graph.scale(simplest(weight), parameter);
                        base.parameters[kept] = graph.add(base.parameters[kept], share);
                    }
                }
                None => {
                    base.columns.push(column);
                    base.parameters.push(parameter);
                }
            }
        }
        self.merged(base)
    }

    /// Parameters that are multiples of one formula are one parameter, whose column is the sum of theirs.
    fn merged(&mut self, base: Regressor) -> Regressor {
        let model = &mut self.model;
        let sample = |number| {
            model
                .graph
                .evaluate(&base.parameters, |symbol| model.sample(Sampler(0), symbol) + Sampler(number).unit(symbol))
        };
        let samples: Vec<Vec<f64>> = (1..=PARAMETER_SAMPLES).map(sample).collect();
        let graph = &mut model.graph;
        let mut merged = Regressor { columns: Vec::new(), parameters: Vec::new() };
        let mut kept: Vec<usize> = Vec::new();
        for (at, (&parameter, column)) in base.parameters.iter().zip(base.columns).enumerate() {
            let ratio_to = |other: usize| {
                let ratio = samples[0][at] / samples[0][other];
                let agrees = |values: &Vec<f64>| (values[at] / values[other] / ratio - 1.0).abs() < SAME_RATIO;
                (graph.holds(parameter, Deps::PARAM) && samples.iter().all(agrees)).then_some(simplest(ratio))
            };
            match kept.iter().enumerate().find_map(|(place, &other)| Some((place, ratio_to(other)?))) {
                Some((place, ratio)) => {
                    let ratio = graph.constant(ratio);
                    merged.columns[place]
                        .iter_mut()
                        .zip(column)
                        .for_each(|(sum, entry)| *sum = graph.mul_add(ratio, entry, *sum));
                }
                None => {
                    kept.push(at);
                    merged.parameters.push(parameter);
                    merged.columns.push(column);
                }
            }
        }
        merged
    }
}

/// A weight that samples gave, without their rounding: the shortest decimal that they cannot tell from it.
fn simplest(weight: f64) -> f64 {
    let rounded = |digits: usize| format!("{weight:.digits$e}").parse().unwrap_or(weight);
    (0..MOST_DIGITS).map(rounded).find(|short: &f64| (short / weight - 1.0).abs() < SAME_RATIO).unwrap_or(weight)
}

/// Each root as Σ coefficient × term, where only the coefficients hold params, as far as that goes.
fn separate(graph: &mut Graph, roots: &[Expr]) -> Vec<BTreeMap<Expr, Expr>> {
    let mut known = Map::<Expr, BTreeMap<Expr, Expr>>::default();
    let terms_of = |graph: &Graph, known: &Map<Expr, BTreeMap<Expr, Expr>>, e: Expr| -> Vec<(Expr, Expr)> {
        match known.get(&e.node()) {
            Some(terms) => terms.iter().map(|(&coefficient, term)| (coefficient, term.signed_as(e))).collect(),
            None if graph.deps(e) == Deps::PARAM => vec![(e.node(), Expr::ONE.signed_as(e))],
            None => vec![(Expr::ONE, e)],
        }
    };
    for node in graph.reach(roots, |e| graph.varies(e) && graph.holds(e, Deps::PARAM)) {
        let operands = graph.operands(node).to_vec();
        let parts: Vec<Vec<(Expr, Expr)>> = operands.iter().map(|&e| terms_of(graph, &known, e)).collect();
        let terms = match graph.op(node) {
            Op::Add => parts.concat(),
            Op::Mul if parts[0].len() * parts[1].len() <= MOST_COEFFICIENTS => {
                let pairs = parts[0].iter().flat_map(|a| parts[1].iter().map(move |b| (a, b)));
                pairs.map(|(&(c, e), &(other_c, other_e))| (graph.mul(c, other_c), graph.mul(e, other_e))).collect()
            }
            Op::Div if parts[1].len() == 1 => {
                let (other_c, other_e) = parts[1][0];
                parts[0].iter().map(|&(c, e)| (graph.div(c, other_c), graph.div(e, other_e))).collect()
            }
            Op::Select => {
                let branches = parts[1]
                    .iter()
                    .map(|&(c, e)| (c, e, Expr::ZERO))
                    .chain(parts[2].iter().map(|&(c, e)| (c, Expr::ZERO, e)));
                branches
                    .map(|(coefficient, then, otherwise)| (coefficient, graph.select(operands[0], then, otherwise)))
                    .collect()
            }
            _ => continue,
        };
        let mut merged = BTreeMap::new();
        for (coefficient, term) in terms {
            let sum = merged.entry(coefficient).or_insert(Expr::ZERO);
            *sum = graph.add(*sum, term);
        }
        known.insert(node, merged);
    }
    roots.iter().map(|&root| terms_of(graph, &known, root).into_iter().collect()).collect()
}
