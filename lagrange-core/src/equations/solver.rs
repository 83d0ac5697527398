//! The ways to solve W x = b, with constraints or without.

use super::factor::Factor;
use super::symmetric::Symmetric;
use crate::algebra::{Expr, Graph, Routine};

#[derive(Clone)]
pub enum Solver {
    /// For a W that is known to be positive definite.
    Factor(Factor),
    /// For any W, block by block: Cramer's rule up to 2×2, and pivoting at run time beyond.
    General(Symmetric),
    /// W x − Aᵀ y = b and A x = c, with A by rows. A column is (b, c) going in and (x, y) coming out.
    Constrained { mass: Symmetric, rows: Vec<Vec<Expr>> },
}

impl Solver {
    pub fn solve(&self, graph: &mut Graph, rhs: &[Expr]) -> Vec<Expr> {
        self.solve_many(graph, &[rhs.to_vec()]).swap_remove(0)
    }

    pub fn solve_many(&self, graph: &mut Graph, columns: &[Vec<Expr>]) -> Vec<Vec<Expr>> {
        match self {
            Self::Factor(factor) => columns.iter().map(|column| factor.solve(graph, column)).collect(),
            Self::General(mass) => {
                blockwise(mass, columns, |indices, parts| solve_block(graph, mass.block(indices), indices.len(), parts))
            }
            Self::Constrained { mass, rows } => {
                let n = mass.rows.len();
                let m = rows.len();
                let arguments = [mass.dense(), rows.concat(), columns.concat()].concat();
                let solved = graph.call(Routine::SolveConstrained { n, m, columns: columns.len() }, &arguments);
                solved.chunks(n + m).map(<[Expr]>::to_vec).collect()
            }
        }
    }
}

/// Applies a linear map to each uncoupled block of each column. `apply` gets the block's indices and
/// the parts that are not zero, one after the other.
pub fn blockwise(
    mass: &Symmetric,
    columns: &[Vec<Expr>],
    mut apply: impl FnMut(&[usize], Vec<Expr>) -> Vec<Expr>,
) -> Vec<Vec<Expr>> {
    let mut results = columns.to_vec();
    for indices in mass.components() {
        let used: Vec<usize> =
            (0..columns.len()).filter(|&at| indices.iter().any(|&i| !columns[at][i].is_zero())).collect();
        let places = || used.iter().flat_map(|&at| indices.iter().map(move |&i| (at, i)));
        if !used.is_empty() {
            let mapped = apply(&indices, places().map(|(at, i)| columns[at][i]).collect());
            places().zip(mapped).for_each(|((at, i), entry)| results[at][i] = entry);
        }
    }
    results
}

fn solve_block(graph: &mut Graph, matrix: Vec<Expr>, n: usize, parts: Vec<Expr>) -> Vec<Expr> {
    match matrix[..] {
        [pivot] => parts.into_iter().map(|entry| graph.div(entry, pivot)).collect(),
        [a, b, _, d] => {
            let determinant = graph.dot(&[a, -b], &[d, b]);
            let adjugate = parts.chunks(2).flat_map(|part| [(part, [d, -b]), (part, [-b, a])]);
            let products: Vec<Expr> = adjugate.map(|(part, row)| graph.dot(&row, part)).collect();
            products.into_iter().map(|product| graph.div(product, determinant)).collect()
        }
        _ => graph.call(Routine::SolvePivoted { n, columns: parts.len() / n }, &[matrix, parts].concat()),
    }
}
