//! The mass matrix as W = Jᵀ K J, where J is a sparse network of sums and K is nearly diagonal.
//!
//! On a chain W is dense, but each link's velocity is only the one before plus a term. Those shared
//! sums are the *junctions*. Substituting them into K one by one, from the last, gives W as the
//! composite-body recursion does. Eliminating each velocity as soon as nothing else holds it gives
//! the articulated-body recursion, and a solve in linear time.

use std::collections::BTreeSet;

use super::euler_lagrange::under_branches;
use super::factor::{Factor, Step};
use super::symmetric::Symmetric;
use crate::algebra::{Deps, Expr, Graph, Map, Op, Set, SparseRow};

#[derive(Clone)]
pub struct Network {
    /// The velocities, then the junctions.
    pub nodes: Vec<Expr>,
    /// Each junction as a sum of earlier nodes; empty for a velocity.
    forms: Vec<SparseRow>,
    /// K: the Hessian of L by the nodes.
    pub hessian: Symmetric,
    velocities: usize,
}

impl Network {
    pub fn new(graph: &mut Graph, lagrangian: Expr, velocities: &[Expr]) -> Self {
        let nodes = [velocities, &junctions(graph, lagrangian)].concat();
        let places: Map<Expr, usize> = nodes.iter().copied().zip(0..).collect();
        let partials = graph.reverse(&[(lagrangian, Expr::ONE)], Deps::VELOCITY, |e| places.contains_key(&e));

        // One sweep gives the rows of K, and both operands of each junction in terms of nodes.
        let mut roots: Vec<Expr> = partials.iter().map(|partial| partial.1).collect();
        roots.extend(nodes[velocities.len()..].iter().flat_map(|&junction| graph.operands(junction)));
        let rows = graph.jacobian(&roots, &nodes);
        let mut hessian = Symmetric::new(nodes.len());
        for ((node, _), row) in partials.iter().zip(&rows) {
            row.iter()
                .filter(|entry| entry.0 <= places[node])
                .for_each(|&(other, entry)| hessian.set(places[node], other, entry));
        }
        let mut forms = vec![Vec::new(); velocities.len()];
        for (&junction, operands) in nodes[velocities.len()..].iter().zip(rows[partials.len()..].chunks(2)) {
            let entry = |slot: usize, node| {
                operands[slot].iter().find(|entry| entry.0 == node).map_or(Expr::ZERO, |entry| entry.1)
            };
            let parts: BTreeSet<usize> = operands.iter().flatten().map(|entry| entry.0).collect();
            forms.push(
                parts
                    .into_iter()
                    .map(|node| (node, graph.tangent(junction, &[entry(0, node), entry(1, node)])))
                    .collect(),
            );
        }
        Self { nodes, forms, hessian, velocities: velocities.len() }
    }

    pub fn mass_matrix(&self, graph: &mut Graph) -> Symmetric {
        let mut matrix = self.hessian.clone();
        for node in self.order().into_iter().filter(|&node| node >= self.velocities) {
            substitute(graph, &mut matrix, node, &self.forms[node]);
        }
        matrix.rows.truncate(self.velocities);
        matrix
    }

    /// A factor of a positive definite W, unless it takes more than `allowance` new nodes.
    pub fn factor(&self, graph: &mut Graph, allowance: usize) -> Option<Factor> {
        let mut matrix = self.hessian.clone();
        let limit = graph.size() + allowance;
        let mut steps = Vec::new();
        for node in self.order() {
            if node < self.velocities {
                steps.push(Step::eliminate(graph, &mut matrix, node));
            } else {
                substitute(graph, &mut matrix, node, &self.forms[node]);
                steps.push(Step::Substitute { node, form: self.forms[node].clone() });
            }
            if graph.size() > limit {
                return None;
            }
        }
        Some(Factor { steps, size: self.nodes.len() })
    }

    /// The nodes, each after all that are made of it. The velocity with the fewest junctions on it,
    /// the tip of a chain, comes as early as it can.
    fn order(&self) -> Vec<usize> {
        let mut supports: Vec<Vec<u64>> = Vec::new();
        let mut dependents = vec![0; self.velocities];
        for (node, form) in self.forms.iter().enumerate() {
            let mut support = vec![0; self.velocities.div_ceil(64)];
            if node < self.velocities {
                support[node / 64] = 1 << (node % 64);
            }
            for &(part, _) in form {
                support.iter_mut().zip(&supports[part]).for_each(|(own, inherited)| *own |= inherited);
            }
            (0..self.velocities)
                .for_each(|velocity| dependents[velocity] += support[velocity / 64] >> (velocity % 64) & 1);
            supports.push(support);
        }
        let mut due: Vec<(u64, isize)> = dependents.into_iter().zip((0..).map(|velocity: isize| -velocity)).collect();
        for form in &self.forms[self.velocities..] {
            due.push(form.iter().map(|&(part, _)| due[part]).min().unwrap_or((u64::MAX, 0)));
        }
        let mut order = Vec::from_iter(0..self.nodes.len());
        order.sort_by_key(|&node| (due[node], std::cmp::Reverse(node)));
        order
    }
}

/// The nodes of L that are affine in the velocities, have several users, and are no mere multiples.
fn junctions(graph: &Graph, lagrangian: Expr) -> Vec<Expr> {
    let nodes = graph.reach_holding(&[lagrangian], Deps::VELOCITY);
    let branched = under_branches(graph, lagrangian);
    let mut affine = Set::default();
    for &node in &nodes {
        let moving: Vec<Expr> =
            graph.operands(node).iter().map(|e| e.node()).filter(|&e| graph.holds(e, Deps::VELOCITY)).collect();
        let is_affine = match graph.op(node) {
            Op::Var(_) | Op::Add => true,
            Op::Mul => moving.len() == 1,
            Op::Div => !graph.holds(graph.operands(node)[1], Deps::VELOCITY),
            _ => false,
        };
        if is_affine && moving.iter().all(|e| affine.contains(e)) {
            affine.insert(node);
        }
    }
    let is_multiple =
        |node: Expr| graph.op(node) != Op::Add && graph.operands(node).iter().filter(|&&e| graph.varies(e)).count() < 2;
    // The users of a multiple count as users of what it multiplies.
    let mut uses = graph.use_counts(&nodes, &[]);
    for node in nodes.iter().rev().filter(|&&node| affine.contains(&node) && is_multiple(node)) {
        let extra = uses.get(node).map_or(0, |count| count - 1);
        graph.operands(*node).iter().for_each(|e| *uses.entry(e.node()).or_default() += extra);
    }
    let is_junction = |node: &Expr| {
        affine.contains(node) && !is_multiple(*node) && uses.get(node) > Some(&1) && !branched.contains(node)
    };
    nodes.into_iter().filter(is_junction).collect()
}

/// Replaces `node` in the quadratic form of `matrix` by Σ aᵢ xᵢ.
fn substitute(graph: &mut Graph, matrix: &mut Symmetric, node: usize, form: &SparseRow) {
    let (diagonal, row) = matrix.take_row(node);
    let coupling = |other: &usize| row.get(other).copied().unwrap_or(Expr::ZERO);
    for (at, &(i, a)) in form.iter().enumerate() {
        for (&j, &entry) in row.iter().filter(|(j, _)| form.binary_search_by_key(*j, |part| part.0).is_err()) {
            let term = graph.mul(a, entry);
            matrix.add(graph, i, j, term);
        }
        // Within the form, K_ij gains a_i (d a_j + k_j) + a_j k_i.
        for &(j, b) in &form[at..] {
            let ((i, a), (j, b)) =
                if graph.varies(a) || !graph.varies(b) { ((j, b), (i, a)) } else { ((i, a), (j, b)) };
            let pulled = graph.mul_add(diagonal, b, coupling(&j));
            let term = graph.dot(&[a, b], &[pulled, coupling(&i)]);
            matrix.add(graph, i, j, term);
        }
    }
}
