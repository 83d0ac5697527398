//! What is kept of a derivation, since several functions start from it.

use super::solver::Solver;
use crate::algebra::{Expr, Graph};

/// A function's results in the order of its row, each by columns.
pub type Blocks = Vec<Vec<Expr>>;

/// The cheapest way found to q̈ and λ.
#[derive(Clone)]
pub struct Solution {
    pub solver: Solver,
    /// q̈, then λ.
    pub unknowns: Vec<Expr>,
    /// The same, regrouped on their own.
    pub regrouped: Vec<Expr>,
}

#[derive(Clone)]
pub struct Regressor {
    pub columns: Vec<Vec<Expr>>,
    /// Each depends on params at most.
    pub parameters: Vec<Expr>,
}

pub fn difference(graph: &mut Graph, a: &[Expr], b: &[Expr]) -> Vec<Expr> {
    a.iter().zip(b).map(|(&a, &b)| graph.sub(a, b)).collect()
}
