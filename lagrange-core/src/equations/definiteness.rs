//! What can be told about W at build time: that it needs no pivoting, or that it is always singular.

use super::network::Network;
use super::symmetric::Symmetric;
use crate::algebra::{Deps, Expr, Kind, Map, Op, Sampler, Unary};
use crate::model::Model;
use crate::source::Diagnostic;

/// Beyond this many velocities, only empty rows are looked for.
const LARGEST_SAMPLED: usize = 150;

/// Whether Jᵀ K J is positive semidefinite at every state: K is made of inertia tensors, constant
/// semidefinite blocks and weights that are not negative. A param keeps the sign of its default.
pub fn is_semidefinite(model: &Model, network: &Network) -> bool {
    let graph = &model.graph;
    let signs = signs(model, &network.hessian.upper().map(|entry| entry.2).collect::<Vec<_>>());
    network.hessian.components().iter().all(|indices| {
        let block = network.hessian.block(indices);
        if let [weight] = block[..] {
            return sign_of(&signs, weight) == Some(true);
        }
        let is_tensor = indices
            .iter()
            .all(|&at| model.chart.body_rate(network.nodes[at]).is_some() && graph.symbol(network.nodes[at]).is_none());
        let varying = if is_tensor { Deps::VARYING } else { Deps::ALL };
        let values = || graph.evaluate(&block, |symbol| model.sample(Sampler(0), symbol));
        !block.iter().any(|&e| graph.holds(e, varying)) && has_positive_pivots(values(), indices.len())
    })
}

/// The params that [`is_semidefinite`] takes to keep their sign, each with whether it is not negative.
pub fn assumed_signs(model: &Model, network: &Network) -> Vec<(usize, bool)> {
    // With constraints, every solve pivots.
    if !model.constraints.is_empty() {
        return Vec::new();
    }
    let graph = &model.graph;
    let of_energies = (0..network.nodes.len()).map(|at| network.hessian.get(at, at));
    let of_bodies =
        model.bodies.iter().flat_map(|body| [0, 1, 2].map(|i| body.inertia[i][i]).into_iter().chain([body.mass]));
    let weights: Vec<Expr> = of_energies.chain(of_bodies).collect();
    let passes_sign = |e: Expr| match graph.op(e) {
        Op::Mul => graph.operands(e)[0] != graph.operands(e)[1],
        op => matches!(op, Op::Var(_) | Op::Add | Op::Div | Op::Select),
    };
    let signs = signs(model, &weights);
    let assumed = graph.reach(&weights, |e| signs[&e].is_some() && passes_sign(e)).into_iter();
    assumed.filter_map(|e| Some((graph.symbol(e)?.index, signs[&e]?))).collect()
}

fn sign_of(signs: &Map<Expr, Option<bool>>, e: Expr) -> Option<bool> {
    if e.is_zero() { Some(true) } else { signs[&e.node()].map(|positive| positive != e.is_negated()) }
}

/// For each node, whether it is never negative (`true`) or never positive (`false`).
fn signs(model: &Model, roots: &[Expr]) -> Map<Expr, Option<bool>> {
    let graph = &model.graph;
    let mut signs = Map::default();
    for node in graph.reach(roots, |_| true) {
        let operands = graph.operands(node);
        let of = |slot: usize| sign_of(&signs, operands[slot]);
        let sign = match graph.op(node) {
            Op::Const(_) | Op::Unary(Unary::Sqrt | Unary::Exp | Unary::Cosh | Unary::Abs) => Some(true),
            Op::Var(symbol) if symbol.kind == Kind::Param => Some(model.sample(Sampler(0), symbol) >= 0.0),
            Op::Mul if operands[0] == operands[1] => Some(true),
            Op::Mul | Op::Div => of(0).zip(of(1)).map(|(a, b)| a == b),
            Op::Add if of(0) == of(1) => of(0),
            Op::Select if of(1) == of(2) => of(1),
            _ => None,
        };
        signs.insert(node, sign);
    }
    signs
}

fn has_positive_pivots(mut matrix: Vec<f64>, n: usize) -> bool {
    (0..n).all(|k| {
        reduce_below(&mut matrix, n, k);
        matrix[k * n + k] > 0.0
    })
}

fn reduce_below(matrix: &mut [f64], n: usize, k: usize) {
    for i in k + 1..n {
        let multiplier = matrix[i * n + k] / matrix[k * n + k];
        if multiplier != 0.0 {
            (k..n).for_each(|j| matrix[i * n + j] -= multiplier * matrix[k * n + j]);
        }
    }
}

/// The first column that is a combination of those before it.
fn dependent_column(mut matrix: Vec<f64>, n: usize) -> Option<usize> {
    let scales: Vec<f64> =
        (0..n).map(|i| if matrix[i * n + i] == 0.0 { 1.0 } else { matrix[i * n + i].abs().sqrt() }).collect();
    (0..n * n).for_each(|at| matrix[at] /= scales[at / n] * scales[at % n]);
    (0..n).find(|&k| {
        let largest = (0..n).map(|i| matrix[i * n + k].abs()).fold(0.0, f64::max);
        let best = (k..n).max_by(|&a, &b| matrix[a * n + k].abs().total_cmp(&matrix[b * n + k].abs())).unwrap_or(k);
        (0..n).for_each(|j| matrix.swap(k * n + j, best * n + j));
        reduce_below(&mut matrix, n, k);
        matrix[k * n + k].abs() <= 1e-14 * largest
    })
}

/// An error for each coordinate that moves no mass of its own.
pub fn massless(model: &Model, mass: &Symmetric) -> Vec<Diagnostic> {
    let graph = &model.graph;
    let n = mass.rows.len();
    let groups =
        model.chart.velocities.iter().flat_map(|group| group.names().into_iter().map(|name| (name, group.span)));
    let places: Vec<_> = groups
        .map(|(name, span)| {
            (name.rsplit_once("_dot").map_or(name.clone(), |(stem, index)| stem.to_owned() + index), span)
        })
        .collect();
    let error = |at: usize, what: &str| {
        let (name, span) = &places[at];
        let help = match span.file {
            0 => "give it kinetic energy, or tie it to the others with a `constraint`",
            _ => "give an <inertial> to a link that it moves, or lock the joint",
        };
        Diagnostic::error(*span, format!("`{name}` moves no mass{what}")).help(help)
    };
    let empty: Vec<_> = (0..n).filter(|&at| mass.rows[at].is_empty()).map(|at| error(at, "")).collect();
    if !empty.is_empty() || n > LARGEST_SAMPLED {
        return empty;
    }
    let entries = mass.dense();
    if graph
        .reach(&entries, |_| true)
        .into_iter()
        .any(|e| matches!(graph.op(e), Op::Select | Op::Unary(Unary::Floor | Unary::Sign)))
    {
        return empty;
    }
    // The params are sampled too: a mass that is zero by default can still be set.
    let dependent = |sampler: Sampler| {
        let values = graph.evaluate(&entries, |symbol| {
            model.sample(sampler, symbol) + f64::from(symbol.kind == Kind::Param) * sampler.unit(symbol)
        });
        // A mass may be so far from the samples that it underflows.
        let is_sound = |(value, entry): (&f64, &Expr)| value.is_normal() || entry.is_zero();
        values.iter().zip(&entries).all(is_sound).then(|| dependent_column(values, n)).flatten()
    };
    let always = dependent(Sampler(0)).filter(|_| (1..4).all(|sample| dependent(Sampler(sample)).is_some()));
    always.map(|at| error(at, " that the coordinates before it do not move in the same way")).into_iter().collect()
}
