//! A sparse symmetric matrix of expressions.

use std::collections::BTreeMap;

use crate::algebra::{Expr, Graph};

/// Each row holds its entries that are not zero, on both sides of the diagonal.
#[derive(Clone, PartialEq)]
pub struct Symmetric {
    pub rows: Vec<BTreeMap<usize, Expr>>,
}

impl Symmetric {
    pub fn new(size: usize) -> Self {
        Self { rows: vec![BTreeMap::new(); size] }
    }

    pub fn get(&self, i: usize, j: usize) -> Expr {
        self.rows[i].get(&j).copied().unwrap_or(Expr::ZERO)
    }

    pub fn set(&mut self, i: usize, j: usize, entry: Expr) {
        for (row, column) in [(i, j), (j, i)] {
            if entry.is_zero() {
                self.rows[row].remove(&column);
            } else {
                self.rows[row].insert(column, entry);
            }
        }
    }

    pub fn add(&mut self, graph: &mut Graph, i: usize, j: usize, term: Expr) {
        if !term.is_zero() {
            self.set(i, j, graph.add(self.get(i, j), term));
        }
    }

    /// Clears row and column `at`, and gives the diagonal entry and the others.
    pub fn take_row(&mut self, at: usize) -> (Expr, BTreeMap<usize, Expr>) {
        let mut row = std::mem::take(&mut self.rows[at]);
        let diagonal = row.remove(&at).unwrap_or(Expr::ZERO);
        for &other in row.keys() {
            self.rows[other].remove(&at);
        }
        (diagonal, row)
    }

    /// The entries on and above the diagonal.
    pub fn upper(&self) -> impl Iterator<Item = (usize, usize, Expr)> {
        self.rows.iter().enumerate().flat_map(|(i, row)| row.range(i..).map(move |(&j, &entry)| (i, j, entry)))
    }

    /// All entries of the rows and columns `indices`.
    pub fn block(&self, indices: &[usize]) -> Vec<Expr> {
        indices.iter().flat_map(|&i| indices.iter().map(move |&j| self.get(i, j))).collect()
    }

    pub fn dense(&self) -> Vec<Expr> {
        self.block(&Vec::from_iter(0..self.rows.len()))
    }

    /// The sets of indices that no entry couples to the others.
    pub fn components(&self) -> Vec<Vec<usize>> {
        let mut seen = vec![false; self.rows.len()];
        let mut components = Vec::new();
        for first in 0..self.rows.len() {
            let mut component = Vec::new();
            let mut pending = vec![first];
            while let Some(at) = pending.pop() {
                if !std::mem::replace(&mut seen[at], true) {
                    component.push(at);
                    pending.extend(self.rows[at].keys());
                }
            }
            component.sort_unstable();
            components.extend((!component.is_empty()).then_some(component));
        }
        components
    }
}
