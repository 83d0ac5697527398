//! Passes over the part of the graph that some roots need. None recurses, so depth is no danger.

use std::hash::BuildHasher;

use super::{Deps, Expr, Graph, Map, Op, Rounded, Routine, Set, Symbol, Tape};

impl Graph {
    /// The nodes under `roots` that `enter` accepts, operands first. The walk ends at a refused node.
    pub fn reach(&self, roots: &[Expr], mut enter: impl FnMut(Expr) -> bool) -> Vec<Expr> {
        const BITS: usize = u64::BITS as usize;
        // Operands come before their users, so one sweep down a set of bits needs no hashing and no sorting.
        let mut pending = vec![0_u64; roots.iter().max().map_or(0, |last| last.index() / BITS + 1)];
        let pending = &mut pending[..];
        for root in roots {
            pending[root.index() / BITS] |= 1 << (root.index() % BITS);
        }
        let mut found = Vec::new();
        let mut word = pending.len();
        while word > 0 {
            if pending[word - 1] == 0 {
                word -= 1;
                continue;
            }
            let bit = BITS - 1 - pending[word - 1].leading_zeros() as usize;
            pending[word - 1] ^= 1 << bit;
            let node = Expr::at((word - 1) * BITS + bit);
            if enter(node) {
                found.push(node);
                for operand in self.operands(node) {
                    pending[operand.index() / BITS] |= 1 << (operand.index() % BITS);
                }
            }
        }
        found.reverse();
        found
    }

    /// The nodes under `roots` that hold one of `deps`, operands first.
    pub fn reach_holding(&self, roots: &[Expr], deps: Deps) -> Vec<Expr> {
        self.reach(roots, |e| self.holds(e, deps))
    }

    /// How often each node is a root or an operand of one of `nodes`.
    pub fn use_counts(&self, nodes: &[Expr], roots: &[Expr]) -> Map<Expr, usize> {
        let mut counts = Map::default();
        for used in nodes.iter().flat_map(|&node| self.operands(node)).chain(roots) {
            *counts.entry(used.node()).or_default() += 1;
        }
        counts
    }

    /// `roots` with a new image of each node that holds one of `deps`. `image` gets the node and those of its operands.
    pub fn rewrite(
        &mut self,
        roots: &[Expr],
        deps: Deps,
        mut image: impl FnMut(&mut Self, Expr, &[Expr]) -> Expr,
    ) -> Vec<Expr> {
        let mut new = Map::default();
        let known = |new: &Map<Expr, Expr>, e: Expr| new.get(&e.node()).map_or(e, |image| image.signed_as(e));
        for node in self.reach_holding(roots, deps) {
            let operands: Vec<Expr> = self.operands(node).iter().map(|&e| known(&new, e)).collect();
            new.insert(node, image(self, node, &operands));
        }
        roots.iter().map(|&root| known(&new, root)).collect()
    }

    /// `roots` with each variable among `deps` replaced by what `replace` gives for it.
    pub fn substitute(&mut self, roots: &[Expr], deps: Deps, replace: impl Fn(Symbol) -> Expr) -> Vec<Expr> {
        self.rewrite(roots, deps, |graph, node, operands| match graph.op(node) {
            Op::Var(symbol) => replace(symbol),
            _ => graph.rebuild(node, operands),
        })
    }

    /// `roots` with `value` in the place of one variable.
    pub fn with_value(&mut self, roots: &[Expr], variable: Expr, value: Expr) -> Vec<Expr> {
        self.rewrite(
            roots,
            self.deps(variable),
            |graph, node, operands| {
                if node == variable { value } else { graph.rebuild(node, operands) }
            },
        )
    }

    /// `roots` with the variables among `deps` at zero.
    pub fn at_zero(&mut self, roots: &[Expr], deps: Deps) -> Vec<Expr> {
        self.substitute(roots, deps, |_| Expr::ZERO)
    }

    /// The values of `roots`, for decisions at build time. The results of routines count as NaN.
    pub fn evaluate(&self, roots: &[Expr], variable: impl Fn(Symbol) -> f64) -> Vec<f64> {
        let values = Tape::new(self, roots).run(|symbol| Rounded::exact(variable(symbol)), |_, argument| argument);
        values.into_iter().map(|rounded| rounded.value).collect()
    }

    /// Whether [`cost`](Self::cost) is above `limit`. It looks no further than it must.
    pub fn costs_more_than(&self, roots: &[Expr], limit: usize) -> bool {
        let mut operations = 0;
        self.reach(roots, |e| {
            operations += usize::from(self.varies(e) && !matches!(self.op(e), Op::Var(_) | Op::Pick(_)));
            self.varies(e) && operations <= limit
        });
        operations > limit || self.cost(roots) > limit
    }

    /// An estimate of the time of one call, in multiplications. Work on params alone is free.
    pub fn cost(&self, roots: &[Expr]) -> usize {
        let mut divisors = Set::default();
        let cost = |node: Expr| match self.op(node) {
            Op::Const(_) | Op::Var(_) | Op::Pick(_) => 0,
            // Quotients share the reciprocal of their divisor.
            Op::Div if self.varies(self.operands(node)[1]) && divisors.insert(self.operands(node)[1]) => 5,
            Op::Add | Op::Mul | Op::Div | Op::Select => 1,
            Op::Unary(_) | Op::Binary(_) | Op::Place(_) | Op::Curve { .. } => 4,
            // Vector instructions do the products, but each entry is stored and loaded.
            Op::Call(routine @ Routine::Matmul { n, columns }) => n * n * columns / 3 + routine.buffer_len(),
            Op::Call(routine) => routine.buffer_len() * routine.sizes()[0] / 2,
        };
        self.reach_holding(roots, Deps::VARYING).into_iter().map(cost).sum()
    }

    /// The candidate of the lowest [`cost`](Self::cost); the first at a tie.
    pub fn cheapest(&self, mut candidates: Vec<Vec<Expr>>) -> Vec<Expr> {
        candidates.dedup();
        if candidates.len() == 1 {
            return candidates.swap_remove(0);
        }
        candidates.into_iter().min_by_key(|roots| self.cost(roots)).expect("there is a candidate")
    }
}

/// Values for variables that look random but are the same in every build.
#[derive(Clone, Copy)]
pub struct Sampler(pub usize);

impl Sampler {
    /// A value between 0 and 1.
    pub fn unit(self, symbol: Symbol) -> f64 {
        let mix = |x: u64| rustc_hash::FxBuildHasher.hash_one(x ^ x >> 29);
        let bits = mix(mix(mix(self.0 as u64 + 1) ^ symbol.kind as u64) ^ symbol.index as u64);
        (mix(bits) % (1 << 30)) as f64 / f64::from(1 << 30)
    }
}
