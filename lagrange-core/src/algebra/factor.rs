//! A sum of products in, an expression with its common factors taken out.

use std::collections::BTreeMap;

use super::{Expr, Graph, Map};

/// A product, split into what is fixed for a model and what varies from call to call.
#[derive(Clone)]
pub(super) struct Term {
    pub coefficient: Expr,
    pub factors: Vec<Expr>,
}

impl Term {
    pub const ONE: Self = Self { coefficient: Expr::ONE, factors: Vec::new() };

    pub fn multiply(&mut self, graph: &mut Graph, factor: Expr) {
        if graph.varies(factor) {
            self.coefficient = self.coefficient.signed_as(factor);
            self.factors.push(factor.node());
        } else {
            self.coefficient = graph.mul(self.coefficient, factor);
        }
    }

    /// The earliest factors are multiplied first, so that the last to arrive waits for one operation.
    pub fn build(mut self, graph: &mut Graph) -> Expr {
        self.factors.sort_unstable();
        self.factors.into_iter().fold(self.coefficient, |product, factor| graph.mul(product, factor))
    }

    fn has_coefficient(&self) -> bool {
        self.coefficient.node() != Expr::ONE && !self.factors.is_empty()
    }
}

impl Graph {
    /// Greedy Horner form: the factor that most terms share comes out first.
    pub(super) fn factored_sum(&mut self, terms: Vec<Term>) -> Expr {
        let terms = self.merge_like(terms);
        let mut shares = Map::<Expr, Vec<usize>>::default();
        for (at, term) in terms.iter().enumerate() {
            let coefficient = term.has_coefficient().then_some(term.coefficient.node());
            for factor in term.factors.iter().copied().chain(coefficient) {
                let holders = shares.entry(factor).or_default();
                if holders.last() != Some(&at) {
                    holders.push(at);
                }
            }
        }
        let mut shared: Vec<_> = shares.into_iter().filter(|share| share.1.len() > 1).collect();
        shared.sort_unstable_by_key(|(factor, holders)| {
            std::cmp::Reverse((holders.len(), self.varies(*factor), *factor))
        });

        let mut left: Vec<Option<Term>> = terms.into_iter().map(Some).collect();
        let mut summands = Vec::new();
        for (factor, holders) in shared {
            if holders.iter().filter(|&&at| left[at].is_some()).count() > 1 {
                let group =
                    holders.iter().filter_map(|&at| left[at].take()).map(|term| divided(term, factor)).collect();
                let mut term = Term::ONE;
                let inner = self.factored_sum(group);
                term.multiply(self, inner);
                term.multiply(self, factor);
                summands.push(term);
            }
        }
        summands.extend(left.into_iter().flatten());
        // A plain summand goes first, so that every product can fuse with its addition.
        summands.sort_by_key(|term| term.factors.iter().max().copied());
        let is_plain = |term: &Term| term.factors.len() <= 1 && !term.has_coefficient();
        if let Some(plain) = summands.iter().position(is_plain) {
            summands[..=plain].rotate_right(1);
        }
        summands.into_iter().fold(Expr::ZERO, |sum, term| {
            let product = term.build(self);
            self.add(sum, product)
        })
    }

    fn merge_like(&mut self, terms: Vec<Term>) -> Vec<Term> {
        let mut merged = BTreeMap::new();
        for mut term in terms {
            term.factors.sort_unstable();
            let coefficient = merged.entry(term.factors).or_insert(Expr::ZERO);
            *coefficient = self.add(*coefficient, term.coefficient);
        }
        let terms = merged.into_iter().map(|(factors, coefficient)| Term { coefficient, factors });
        terms.filter(|term| !term.coefficient.is_zero()).collect()
    }
}

fn divided(mut term: Term, factor: Expr) -> Term {
    match term.factors.iter().position(|&own| own == factor) {
        Some(at) => drop(term.factors.remove(at)),
        None => term.coefficient = Expr::ONE.signed_as(term.coefficient),
    }
    term
}
