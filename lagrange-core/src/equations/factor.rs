//! A sparse LDLᵀ factor on the graph, and solves with it. It does not pivot on numbers, so it is
//! for matrices that are known to be positive definite.

use super::routes;
use super::symmetric::Symmetric;
use crate::algebra::{Expr, Graph, SparseRow};

/// x[`node`] becomes the new x[`node`] + `weight` x[`other`].
#[derive(Clone, Copy)]
pub struct Shear {
    pub node: usize,
    pub other: usize,
    /// 1 or −1.
    pub weight: Expr,
}

impl Shear {
    /// Adds the one row and column to the other.
    fn apply(self, graph: &mut Graph, matrix: &mut Symmetric) {
        let Self { node, other, weight } = self;
        let add = |graph: &mut Graph, sum: Expr, term: Expr| graph.add_cancelling(sum, term.signed_as(weight));
        let half = add(graph, matrix.get(other, other), matrix.get(other, node));
        for (at, entry) in matrix.rows[node].clone().into_iter().filter(|entry| entry.0 != other) {
            let sum = add(graph, matrix.get(other, at), entry);
            matrix.set(other, at, sum);
        }
        let diagonal = add(graph, half, matrix.get(other, node));
        matrix.set(other, other, diagonal);
    }
}

#[derive(Clone)]
pub enum Step {
    /// An unknown is eliminated, with its column of L.
    Pivot { node: usize, pivot: Expr, multipliers: SparseRow },
    /// A helper unknown is replaced by a sum of others.
    Substitute { node: usize, form: SparseRow },
    /// An unknown is replaced by itself and a multiple of another.
    Shear(Shear),
}

impl Step {
    /// Takes the Schur complement of `matrix` on `node`.
    pub fn eliminate(graph: &mut Graph, matrix: &mut Symmetric, node: usize) -> Self {
        let (pivot, row) = matrix.take_row(node);
        let mut row: Vec<(usize, Expr, Expr)> =
            row.into_iter().map(|(i, entry)| (i, entry, graph.div(entry, pivot))).collect();
        // A multiplier of ±1 goes first, so that its row cancels exactly.
        row.sort_by_key(|entry| (entry.2.node() != Expr::ONE, graph.varies(entry.2)));
        for (at, &(i, _, multiplier)) in row.iter().enumerate() {
            for &(j, entry, _) in &row[at..] {
                let term = graph.mul(multiplier, entry);
                matrix.add(graph, i, j, -term);
            }
        }
        Self::Pivot { node, pivot, multipliers: row.into_iter().map(|(i, _, multiplier)| (i, multiplier)).collect() }
    }

    /// What it does to the right-hand side.
    fn forward(&self, graph: &mut Graph, x: &mut [Expr]) {
        let (node, parts, subtract) = match *self {
            Self::Pivot { node, ref multipliers, .. } => (node, multipliers, true),
            Self::Substitute { node, ref form } => (node, form, false),
            Self::Shear(Shear { node, other, weight }) => {
                x[other] = graph.add_cancelling(x[other], x[node].signed_as(weight));
                return;
            }
        };
        for &(other, weight) in parts {
            x[other] = graph.mul_add(weight.negate_if(subtract), x[node], x[other]);
        }
    }

    /// Finds its unknown from those of the later steps.
    fn backward(&self, graph: &mut Graph, x: &mut [Expr]) {
        let (node, own, parts, subtract) = match *self {
            Self::Pivot { node, pivot, ref multipliers } => (node, graph.div(x[node], pivot), &multipliers[..], true),
            Self::Substitute { node, ref form } => (node, Expr::ZERO, &form[..], false),
            Self::Shear(Shear { node, other, weight }) => (node, x[node], &[(other, weight)][..], false),
        };
        x[node] =
            parts.iter().fold(own, |sum, &(other, weight)| graph.mul_add(weight.negate_if(subtract), x[other], sum));
    }
}

#[derive(Clone)]
pub struct Factor {
    pub steps: Vec<Step>,
    /// Of unknowns, helpers included.
    pub size: usize,
}

impl Factor {
    /// Eliminates the sparsest row first, which fills nothing in on a tree. Among equals a pivot
    /// that is fixed goes first, then the last row, or the first if `forward`. Gives up past
    /// `allowance` updates.
    pub fn new(graph: &mut Graph, matrix: &Symmetric, forward: bool, mut allowance: usize) -> Option<Self> {
        let (mut matrix, size) = (matrix.clone(), matrix.rows.len());
        let mut left: Vec<usize> = if forward { (0..size).collect() } else { (0..size).rev().collect() };
        let mut steps = Vec::new();
        while let Some(best) = (0..left.len())
            .min_by_key(|&at| (matrix.rows[left[at]].len(), graph.varies(matrix.get(left[at], left[at]))))
        {
            let node = left.remove(best);
            // A row of this length starts a dense block, whose whole cost can be told now.
            let length = matrix.rows[node].len();
            allowance.checked_sub(length.pow(3) / 6)?;
            allowance -= length.pow(2).min(length.pow(3) / 3) / 2;
            steps.push(Step::eliminate(graph, &mut matrix, node));
        }
        Some(Self { steps, size })
    }

    /// The same after a change of the unknowns.
    pub fn sheared(graph: &mut Graph, matrix: &Symmetric, shears: &[Shear], allowance: usize) -> Option<Self> {
        let mut matrix = matrix.clone();
        shears.iter().for_each(|shear| shear.apply(graph, &mut matrix));
        let Self { steps, size } = Self::new(graph, &matrix, false, allowance)?;
        Some(Self { steps: shears.iter().copied().map(Step::Shear).chain(steps).collect(), size })
    }

    /// The same factor with its last pivot in normal form, if that is in reach.
    pub fn with_normal_pivots(&self, graph: &mut Graph) -> Option<Self> {
        let mut steps = self.steps.clone();
        let Some(Step::Pivot { pivot, .. }) = steps.last_mut() else { return None };
        *pivot = routes::normal_form(graph, &[*pivot])?[0];
        Some(Self { steps, size: self.size })
    }

    pub fn solve(&self, graph: &mut Graph, rhs: &[Expr]) -> Vec<Expr> {
        let mut x = rhs.to_vec();
        x.resize(self.size, Expr::ZERO);
        for step in &self.steps {
            step.forward(graph, &mut x);
        }
        for step in self.steps.iter().rev() {
            step.backward(graph, &mut x);
        }
        x.truncate(rhs.len());
        x
    }

    /// The inverse of a matrix that [`new`](Self::new) has factored, from its last pivot back (Takahashi):
    /// Pᵢⱼ = δᵢⱼ / dᵢ − Σₖ Lₖᵢ Pₖⱼ, over the k that are eliminated after i.
    pub fn inverse(&self, graph: &mut Graph) -> Symmetric {
        let mut inverse = Symmetric::new(self.size);
        for step in self.steps.iter().rev() {
            let Step::Pivot { node, pivot, multipliers } = step else { unreachable!("`new` only pivots") };
            let mut row = std::collections::BTreeMap::new();
            for &(k, multiplier) in multipliers {
                for (&j, &entry) in &inverse.rows[k] {
                    let sum = row.entry(j).or_insert(Expr::ZERO);
                    *sum = graph.mul_add(-multiplier, entry, *sum);
                }
            }
            row.into_iter().for_each(|(j, entry)| inverse.set(*node, j, entry));
            let own = graph.div(Expr::ONE, *pivot);
            let diagonal = multipliers
                .iter()
                .fold(own, |sum, &(k, multiplier)| graph.mul_add(-multiplier, inverse.get(*node, k), sum));
            inverse.set(*node, *node, diagonal);
        }
        inverse
    }
}
