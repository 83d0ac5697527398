//! Sums of expressions that have terms in common.

use std::collections::BTreeMap;

use super::{Expr, Graph, Op};

/// The inner sums that are opened in the search for such terms.
const MOST_OPENED: usize = 24;

impl Graph {
    /// a + b, without the terms that one has and the other takes away.
    pub fn add_cancelling(&mut self, a: Expr, b: Expr) -> Expr {
        let mut terms = self.left_of_sum(a, b).unwrap_or(vec![a, b]);
        for later in 1..terms.len() {
            let merged = (0..later).find_map(|at| Some((at, self.cancelled_inside(terms[at], terms[later])?)));
            if let Some((at, sum)) = merged {
                (terms[at], terms[later]) = (sum, Expr::ZERO);
            }
        }
        self.sum(terms)
    }

    /// f x + f y as f (x + y), if something cancels there.
    fn cancelled_inside(&mut self, a: Expr, b: Expr) -> Option<Expr> {
        let orders = |(x, y): (Expr, Expr)| [(x, y), (y, x)];
        let [of_a, of_b] = [self.pair(a, Op::Mul)?, self.pair(b, Op::Mul)?].map(orders);
        let mut pairs = of_a.into_iter().flat_map(|first| of_b.map(|second| (first, second)));
        let ((factor, x), (_, y)) = pairs.find(|(first, second)| first.0 == second.0)?;
        let left = self.left_of_sum(x.signed_as(a), y.signed_as(b))?;
        let sum = self.sum(left);
        Some(self.mul(factor, sum))
    }

    /// The terms that are left of a + b, if any cancel.
    fn left_of_sum(&mut self, a: Expr, b: Expr) -> Option<Vec<Expr>> {
        let mut counts = BTreeMap::<Expr, i32>::new();
        let mut left = None;
        let mut pending = vec![a, b];
        for _ in 0..MOST_OPENED {
            let mut has_cancelled = false;
            for term in pending {
                let count = counts.entry(term.node()).or_default();
                *count += if term.is_negated() { -1 } else { 1 };
                has_cancelled |= *count == 0;
            }
            counts.retain(|_, count| *count != 0);
            if has_cancelled {
                left = Some(counts.iter().map(|(&node, &count)| self.scale(count.into(), node)).collect());
            }
            // The newest is a part of no other.
            let is_sum = |&(&node, &count): &(&Expr, &i32)| count.abs() == 1 && self.op(node) == Op::Add;
            let Some((&sum, &count)) = counts.iter().rfind(is_sum) else { break };
            counts.remove(&sum);
            pending = self.operands(sum).iter().map(|term| term.negate_if(count < 0)).collect();
        }
        left
    }
}
