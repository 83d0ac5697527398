//! The storage of the graph: interned nodes in a vector, operands before their users.

use std::hash::BuildHasher;
use std::ops::Neg;
use std::sync::Arc;

use super::{Deps, Kind, Map, Op, Routine, Symbol};
use crate::limits;
use crate::table::Table;

/// A node and a sign. With the sign in the handle, negation is free and `a - b` shares `b - a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Expr(u32);

impl Expr {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(2);

    /// The node at a place in the graph.
    pub(super) fn at(index: usize) -> Self {
        Self((index as u32) << 1)
    }

    /// The node's place in the graph.
    pub fn index(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn is_zero(self) -> bool {
        self.0 == 0
    }

    /// The node without the sign.
    pub fn node(self) -> Self {
        Self(self.0 & !1)
    }

    pub fn negate_if(self, negate: bool) -> Self {
        if negate && self.0 != 0 { Self(self.0 ^ 1) } else { self }
    }

    /// `self`, negated if `other` is.
    pub fn signed_as(self, other: Self) -> Self {
        self.negate_if(other.is_negated())
    }
}

impl Neg for Expr {
    type Output = Self;

    fn neg(self) -> Self {
        self.negate_if(true)
    }
}

#[derive(Clone)]
struct Node {
    op: Op,
    deps: Deps,
    operands: std::ops::Range<u32>,
}

/// All expressions of one model.
#[derive(Clone)]
pub struct Graph {
    nodes: Vec<Node>,
    operands: Vec<Expr>,
    /// Each node under its hash, or the next free number. Whole keys would take more room than the nodes.
    interned: Map<u32, Expr>,
    pub tables: Vec<Arc<Table>>,
    /// What the search for the normal form of some entries has given. Several functions ask for the same.
    pub normal_forms: Map<Vec<Expr>, Option<Vec<Expr>>>,
}

impl Default for Graph {
    fn default() -> Self {
        let mut graph = Self {
            nodes: Vec::new(),
            operands: Vec::new(),
            interned: Map::default(),
            tables: Vec::new(),
            normal_forms: Map::default(),
        };
        graph.constant(0.0);
        graph.constant(1.0);
        graph
    }
}

impl Graph {
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The nodes that were made since the graph had this size.
    pub fn since(&self, size: usize) -> impl Iterator<Item = Expr> + use<> {
        (size..self.nodes.len()).map(Expr::at)
    }

    /// The operation of `e`'s node, whatever its sign.
    pub fn op(&self, e: Expr) -> Op {
        self.nodes[e.index()].op
    }

    /// The operands of `e`'s node, whatever its sign.
    pub fn operands(&self, e: Expr) -> &[Expr] {
        let range = &self.nodes[e.index()].operands;
        &self.operands[range.start as usize..range.end as usize]
    }

    /// The two operands of `e`'s node, if its operation is `op`.
    pub fn pair(&self, e: Expr, op: Op) -> Option<(Expr, Expr)> {
        let node = &self.nodes[e.index()];
        let at = node.operands.start as usize;
        if node.op == op { Some((self.operands[at], self.operands[at + 1])) } else { None }
    }

    pub fn deps(&self, e: Expr) -> Deps {
        self.nodes[e.index()].deps
    }

    pub fn holds(&self, e: Expr, deps: Deps) -> bool {
        self.nodes[e.index()].deps.meets(deps)
    }

    /// Whether `e` can change between two calls on one model.
    pub fn varies(&self, e: Expr) -> bool {
        self.holds(e, Deps::VARYING)
    }

    /// The value of `e`, if it is known at build time.
    pub fn value(&self, e: Expr) -> Option<f64> {
        match self.op(e) {
            Op::Const(bits) if e.is_negated() => Some(-f64::from_bits(bits)),
            Op::Const(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// The variable that `e` is, with no sign.
    pub fn symbol(&self, e: Expr) -> Option<Symbol> {
        match self.op(e) {
            Op::Var(symbol) if !e.is_negated() => Some(symbol),
            _ => None,
        }
    }

    pub fn constant(&mut self, value: f64) -> Expr {
        self.intern(Op::Const(value.abs().to_bits()), &[]).negate_if(value < 0.0)
    }

    pub fn var(&mut self, kind: Kind, index: usize) -> Expr {
        self.intern(Op::Var(Symbol { kind, index }), &[])
    }

    /// The first `count` variables of a kind.
    pub fn vars(&mut self, kind: Kind, count: usize) -> Vec<Expr> {
        (0..count).map(|index| self.var(kind, index)).collect()
    }

    /// The results of a routine.
    pub fn call(&mut self, routine: Routine, arguments: &[Expr]) -> Vec<Expr> {
        let call = self.intern(Op::Call(routine), arguments);
        routine.results().map(|at| self.intern(Op::Pick(at), &[call])).collect()
    }

    /// The node as given, with no simplification.
    pub(super) fn intern(&mut self, op: Op, operands: &[Expr]) -> Expr {
        let mut key = rustc_hash::FxBuildHasher.hash_one((op, operands)) as u32;
        while let Some(&known) = self.interned.get(&key) {
            if self.op(known) == op && self.operands(known) == operands {
                return known;
            }
            key = key.wrapping_add(1);
        }
        let node = self.push(op, operands);
        self.interned.insert(key, node);
        node
    }

    fn push(&mut self, op: Op, operands: &[Expr]) -> Expr {
        let mut deps = if let Op::Var(symbol) = op { Deps::of(symbol.kind) } else { Deps::NONE };
        for &operand in operands {
            deps = deps | self.deps(operand);
        }
        limits::enforce_nodes(self.nodes.len());
        let place = |count: usize| u32::try_from(count).expect("the size limits keep the graph small");
        let start = place(self.operands.len());
        self.operands.extend_from_slice(operands);
        self.nodes.push(Node { op, deps, operands: start..place(self.operands.len()) });
        Expr(place((self.nodes.len() - 1) << 1))
    }
}
