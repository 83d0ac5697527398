//! A plan's costs and rows, with their derivatives by (q, q̇, z, u).

use super::Equations;
use super::derivatives::{STATE_AND_INPUT, transposed};
use super::solution::Blocks;
use crate::algebra::{Binary, Deps, Expr, Graph, Kind, Map, Op};
use crate::model::{Plan, Requirement};
use crate::program::plan::{self, Phase};

/// All that a change of the state or the inputs can change.
const MOVING: Deps = Deps::POSITION.with(Deps::VELOCITY).with(Deps::STATE).with(Deps::INPUT).with(Deps::SOLVED);

/// A term w (∇a ∇bᵀ + ∇b ∇aᵀ) of a Hessian.
struct Product {
    weight: Expr,
    factors: [Expr; 2],
}

impl Equations {
    /// The end of the last step is no start of another, so the final rows have the running ones of the state too.
    fn requirements(&self, plan: &Plan, phase: Phase) -> Vec<Requirement> {
        let applies = |row: &&Requirement| row.phase == phase || (phase == Phase::Final && !self.holds_input(row));
        plan.requirements.iter().filter(applies).copied().collect()
    }

    fn holds_input(&self, row: &Requirement) -> bool {
        self.model.graph.holds(row.value, Deps::INPUT | Deps::SOLVED)
    }

    /// The slopes of each entry.
    fn slopes(&mut self, entries: &[Expr]) -> Vec<Vec<Expr>> {
        transposed(&self.total_derivatives(entries, &STATE_AND_INPUT), entries.len())
    }

    fn is_linear(&self, slopes: &[Expr]) -> bool {
        slopes.iter().all(|&slope| !self.model.graph.holds(slope, MOVING))
    }

    pub(super) fn describe_plan(&mut self, plan: &Plan) -> plan::Plan {
        let gradients = self.slopes(&plan.costs).concat();
        let mut is_curved = plan.costs.iter().any(|&cost| self.model.graph.holds(cost, Deps::SOLVED)) || {
            let hessians = self.slopes(&gradients).concat();
            !self.is_linear(&hessians)
        };
        let rows = [Phase::Running, Phase::Final].map(|phase| {
            let rows = self.requirements(plan, phase);
            let slopes = self.slopes(&Vec::from_iter(rows.iter().map(|row| row.value)));
            let described = rows.iter().zip(&slopes).map(|(row, slopes)| {
                let end = slopes.iter().rposition(|slope| !slope.is_zero()).map_or(0, |last| last + 1);
                let columns = slopes.iter().position(|slope| !slope.is_zero()).unwrap_or(0)..end;
                let is_linear = self.is_linear(slopes);
                is_curved |= !is_linear;
                plan::Requirement {
                    number: row.number,
                    is_equality: row.is_equality,
                    holds_input: self.holds_input(row),
                    is_linear,
                    columns,
                }
            });
            described.collect()
        });
        plan::Plan {
            steps: plan.steps,
            comparisons: plan.comparisons.clone(),
            rows,
            is_curved,
            has_guess: plan.has_guess,
        }
    }

    /// The cost, and then the rows.
    fn plan_entries(&self, at: usize, phase: Phase) -> Vec<Expr> {
        let plan = self.model.scenarios[at].plan.as_ref().expect("the catalogue has asked");
        let rows = self.requirements(plan, phase).into_iter().map(|row| row.value);
        [plan.costs[phase as usize]].into_iter().chain(rows).collect()
    }

    fn described_plan(&self, at: usize) -> plan::Plan {
        self.plans[at].clone().expect("the catalogue has asked")
    }

    pub(super) fn plan_values(&mut self, at: usize, phase: Phase) -> Blocks {
        let mut cost = self.solved(&self.plan_entries(at, phase));
        let mut rows = cost.split_off(1);
        rows.resize(self.described_plan(at).most_rows(), Expr::ZERO);
        vec![cost, rows]
    }

    pub(super) fn plan_terms(&mut self, at: usize, phase: Phase) -> Blocks {
        let entries = self.plan_entries(at, phase);
        let described = self.described_plan(at);
        let mut of_rows = self.slopes(&entries);
        let gradient = of_rows.remove(0);
        let rows = of_rows.iter().zip(&described.rows[phase as usize]);
        let mut slopes = Vec::from_iter(rows.flat_map(|(slopes, row)| &slopes[row.columns.clone()]).copied());
        slopes.resize(described.most_slopes(), Expr::ZERO);
        let hessian = self.gauss_newton(entries[0]);
        [self.plan_values(at, phase), vec![gradient, hessian, slopes]].concat()
    }

    /// The Hessian of a cost, but for that of the factors of its products.
    fn gauss_newton(&mut self, cost: Expr) -> Vec<Expr> {
        let width = self.count(Kind::Probe);
        let products = products(self.graph(), cost);
        let weights = self.solved(&Vec::from_iter(products.iter().map(|product| product.weight)));
        let slopes = self.slopes(&Vec::from_iter(products.iter().flat_map(|product| product.factors)));
        let graph = self.graph();
        let mut half = vec![Expr::ZERO; width * width];
        for (&weight, pair) in weights.iter().zip(slopes.chunks(2)) {
            for (i, &a) in pair[0].iter().enumerate().filter(|(_, a)| !a.is_zero()) {
                for (j, &b) in pair[1].iter().enumerate() {
                    let product = graph.mul(a, b);
                    half[i * width + j] = graph.mul_add(weight, product, half[i * width + j]);
                }
            }
        }
        (0..width * width).map(|at| graph.add(half[at], half[at % width * width + at / width])).collect()
    }
}

/// Goes down from the cost through sums and functions to its products. A function counts where it is convex.
fn products(graph: &mut Graph, cost: Expr) -> Vec<Product> {
    let mut weights = Map::from_iter([(cost.node(), Expr::ONE.signed_as(cost))]);
    let mut products = Vec::new();
    for node in graph.reach_holding(&[cost], MOVING).into_iter().rev() {
        let Some(weight) = weights.remove(&node) else { continue };
        let operands = graph.operands(node).to_vec();
        let moves = Vec::from_iter(operands.iter().map(|&operand| graph.holds(operand, MOVING)));
        let passed = match (graph.op(node), &operands[..], &moves[..]) {
            (Op::Add, &[a, b], _) => vec![(a, weight), (b, weight)],
            (Op::Mul, &[a, b], [true, true]) => {
                products.push(Product { weight, factors: [a, b] });
                Vec::new()
            }
            (Op::Mul, &[a, b], _) => vec![(a, graph.mul(weight, b)), (b, graph.mul(weight, a))],
            (Op::Select, &[condition, then, otherwise], _) => vec![
                (then, graph.select(condition, weight, Expr::ZERO)),
                (otherwise, graph.select(condition, Expr::ZERO, weight)),
            ],
            (Op::Unary(_) | Op::Binary(Binary::Pow) | Op::Div, _, [true] | [true, false] | [false, true]) => {
                let slot = usize::from(!moves[0]);
                let [slope, curvature] = derivatives_by(graph, node, slot).map(|own| graph.mul(weight, own));
                let convex = graph.max(curvature, Expr::ZERO);
                products.push(Product { weight: graph.scale(0.5, convex), factors: [operands[slot]; 2] });
                vec![(operands[slot], slope)]
            }
            _ => Vec::new(),
        };
        for (operand, weight) in passed {
            let sum = weights.entry(operand.node()).or_insert(Expr::ZERO);
            *sum = graph.add(*sum, weight.signed_as(operand));
        }
    }
    products
}

/// The first two of a node, by its operand in `slot`.
fn derivatives_by(graph: &mut Graph, node: Expr, slot: usize) -> [Expr; 2] {
    let variable = graph.var(Kind::Probe, 0);
    let mut operands = graph.operands(node).to_vec();
    let operand = std::mem::replace(&mut operands[slot], variable);
    let function = graph.rebuild(node, &operands);
    let slope = graph.gradient(function, &[variable])[0];
    let curvature = graph.gradient(slope, &[variable])[0];
    [slope, curvature].map(|own| graph.with_value(&[own], variable, operand)[0])
}
