//! A small linear system by Cramer's rule, which gives each unknown over one denominator and needs no pivots.

use crate::algebra::{Expr, Graph, Map};
use crate::equations::symmetric::Symmetric;

/// The unknowns that may be coupled. A minor is known by the bits of its columns.
const MOST_COUPLED: usize = 10;

pub fn solve(graph: &mut Graph, matrix: &Symmetric, sides: &[Expr]) -> Option<Vec<Expr>> {
    let mut unknowns = vec![Expr::ZERO; sides.len()];
    for part in matrix.components() {
        (part.len() <= MOST_COUPLED).then_some(())?;
        let rows = Vec::from_iter(part.iter().map(|&i| Vec::from_iter(part.iter().map(|&j| matrix.get(i, j)))));
        let divisor = determinant(graph, &rows);
        for (column, &unknown) in part.iter().enumerate() {
            let mut rows = rows.clone();
            rows.iter_mut().zip(&part).for_each(|(row, &i)| row[column] = sides[i]);
            let dividend = determinant(graph, &rows);
            unknowns[unknown] = graph.div(dividend, divisor);
        }
    }
    Some(unknowns)
}

/// By Laplace's expansion, from the minors of the rows so far.
fn determinant(graph: &mut Graph, rows: &[Vec<Expr>]) -> Expr {
    let mut minors = vec![(0_u32, Expr::ONE)];
    for row in rows {
        let mut larger = Map::<u32, Expr>::default();
        for (columns, minor) in minors {
            for (column, &entry) in
                row.iter().enumerate().filter(|&(column, entry)| !entry.is_zero() && columns >> column & 1 == 0)
            {
                let is_odd = (columns >> column).count_ones() % 2 == 1;
                let sum = larger.entry(columns | 1 << column).or_insert(Expr::ZERO);
                *sum = graph.mul_add(minor, entry.negate_if(is_odd), *sum);
            }
        }
        minors = larger.into_iter().collect();
        minors.sort_unstable();
    }
    minors.first().map_or(Expr::ZERO, |whole| whole.1)
}
