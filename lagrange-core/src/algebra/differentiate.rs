//! Forward and reverse differentiation on the graph.
//!
//! Both keep a NaN in a branch that is not taken out of the result: they select after multiplying
//! by the local partial, never before.

use super::{Binary, Deps, Expr, Graph, Map, Op, Unary};

/// The entries of a vector that are not zero, by rising index.
pub type SparseRow = Vec<(usize, Expr)>;

/// The derivatives of the nodes at which a forward sweep starts.
pub type Seeds = Map<Expr, SparseRow>;

/// A node's adjoint, which counts only where `guard` holds.
#[derive(Clone, Copy)]
struct Adjoint {
    guard: Expr,
    value: Expr,
}

impl Graph {
    /// The derivative of `node` by its operand in `slot`.
    fn partial(&mut self, node: Expr, slot: usize) -> Expr {
        let operands = self.operands(node);
        let a = operands[0];
        let b = operands[operands.len() - 1];
        match (self.op(node), slot) {
            (Op::Add, _) => Expr::ONE,
            (Op::Mul, 0) => b,
            (Op::Mul, _) => a,
            (Op::Div, 0) => self.div(Expr::ONE, b),
            (Op::Div, _) => -self.div(node, b),
            (Op::Unary(function), _) => self.slope(function, a, node),
            (Op::Binary(Binary::Atan2), _) => {
                let radius_squared = self.dot(&[a, b], &[a, b]);
                self.div(if slot == 0 { b } else { -a }, radius_squared)
            }
            (Op::Binary(Binary::Pow), 0) => {
                let lower = self.sub(b, Expr::ONE);
                let power = self.pow(a, lower);
                self.mul(b, power)
            }
            (Op::Binary(Binary::Pow), _) => {
                // aᵇ ln a tends to zero with aᵇ.
                let logarithm = self.unary(Unary::Ln, a);
                let slope = self.mul(node, logarithm);
                if self.value(a).is_some_and(|base| base > 0.0) {
                    return slope;
                }
                let vanishes = self.binary(Binary::Equal, node, Expr::ZERO);
                self.select(vanishes, Expr::ZERO, slope)
            }
            (Op::Binary(_) | Op::Place(_), _) => Expr::ZERO,
            (Op::Curve { table, order }, _) => self.curve_partial(node, table, order, slot),
            (op, _) => unreachable!("{op:?} has no partial derivative"),
        }
    }

    /// The slope of `y = function(x)`.
    fn slope(&mut self, function: Unary, x: Expr, y: Expr) -> Expr {
        match function {
            Unary::Sin => self.unary(Unary::Cos, x),
            Unary::Cos => -self.unary(Unary::Sin, x),
            Unary::Tan => self.mul_add(y, y, Expr::ONE),
            Unary::Asin | Unary::Acos => {
                let rest = self.mul_add(-x, x, Expr::ONE);
                let root = self.unary(Unary::Sqrt, rest);
                self.div(Expr::ONE, root).negate_if(function == Unary::Acos)
            }
            Unary::Atan => {
                let divisor = self.mul_add(x, x, Expr::ONE);
                self.div(Expr::ONE, divisor)
            }
            Unary::Sinh => self.unary(Unary::Cosh, x),
            Unary::Cosh => self.unary(Unary::Sinh, x),
            Unary::Tanh => self.mul_add(-y, y, Expr::ONE),
            Unary::Asinh | Unary::Acosh => {
                let square = self.mul_add(x, x, Expr::ONE.negate_if(function == Unary::Acosh));
                let root = self.unary(Unary::Sqrt, square);
                self.div(Expr::ONE, root)
            }
            Unary::Atanh => {
                let divisor = self.mul_add(-x, x, Expr::ONE);
                self.div(Expr::ONE, divisor)
            }
            Unary::Exp => y,
            Unary::Ln => self.div(Expr::ONE, x),
            Unary::Sqrt => {
                let reciprocal = self.div(Expr::ONE, y);
                self.scale(0.5, reciprocal)
            }
            Unary::Abs => self.unary(Unary::Sign, x),
            Unary::Sign | Unary::Floor => Expr::ZERO,
        }
    }

    /// `partial × tangent`. Where the tangent is zero by selection the product is too, however steep
    /// the partial: that gives `sqrt(max(0, e))` its slope where `e` is negative.
    fn chain(&mut self, partial: Expr, tangent: Expr) -> Expr {
        let mut gates = Vec::new();
        let mut core = tangent;
        while let (Op::Select, &[condition, then, otherwise]) = (self.op(core), self.operands(core))
            && (then.is_zero() || otherwise.is_zero())
        {
            gates.push((condition, otherwise.is_zero()));
            core = if otherwise.is_zero() { then } else { otherwise }.signed_as(core);
        }
        let product = self.mul(partial, core);
        gates.into_iter().rfold(product, |inner, (condition, open)| match open {
            true => self.select(condition, inner, Expr::ZERO),
            false => self.select(condition, Expr::ZERO, inner),
        })
    }

    /// The derivative of `node` in one direction, from those of its operands.
    pub fn tangent(&mut self, node: Expr, of_operands: &[Expr]) -> Expr {
        let operands = self.operands(node);
        match self.op(node) {
            Op::Select => self.select(operands[0], of_operands[1], of_operands[2]),
            Op::Add => self.add(of_operands[0], of_operands[1]),
            Op::Curve { table, order } => self.curve_tangent(node, table, order, of_operands),
            Op::Mul if operands[0] == operands[1] => {
                let twice = self.scale(2.0, operands[0]);
                self.chain(twice, of_operands[0])
            }
            _ => {
                let mut total = Expr::ZERO;
                for (slot, &tangent) in of_operands.iter().enumerate() {
                    if !tangent.is_zero() {
                        let partial = self.partial(node, slot);
                        let term = self.chain(partial, tangent);
                        total = self.add(total, term);
                    }
                }
                total
            }
        }
    }

    /// The derivatives of `roots` in all of the seeds' directions, by one sparse forward sweep.
    /// A seeded node counts as a variable, even if it is none.
    pub fn forward(&mut self, roots: &[Expr], seeds: &Seeds) -> Vec<SparseRow> {
        let deps = seeds.keys().fold(Deps::NONE, |deps, &seed| deps | self.own_deps(seed));
        let nodes = self.reach(roots, |e| self.holds(e, deps) && !seeds.contains_key(&e));
        let mut uses = self.use_counts(&nodes, roots);
        let mut rows = Seeds::default();
        for node in nodes {
            let operands = self.operands(node).to_vec();
            let mut unread: Vec<&[(usize, Expr)]> = Vec::new();
            for operand in &operands {
                let row = rows.get(&operand.node()).or_else(|| seeds.get(&operand.node()));
                unread.push(row.map_or(&[], Vec::as_slice));
            }
            let mut row = Vec::new();
            let mut tangents = operands.clone();
            while let Some(column) = unread.iter().filter_map(|row| Some(row.first()?.0)).min() {
                tangents.fill(Expr::ZERO);
                for (slot, rest) in unread.iter_mut().enumerate() {
                    if rest.first().is_some_and(|entry| entry.0 == column) {
                        tangents[slot] = rest[0].1.signed_as(operands[slot]);
                        *rest = &rest[1..];
                    }
                }
                let tangent = self.tangent(node, &tangents);
                if !tangent.is_zero() {
                    row.push((column, tangent));
                }
            }
            rows.insert(node, row);
            // Rows are dropped after their last use: a long sum would else take quadratic memory.
            for operand in operands {
                let left = uses.entry(operand.node()).or_default();
                *left -= 1;
                if *left == 0 {
                    rows.remove(&operand.node());
                }
            }
        }
        let row_of = |root: &Expr| {
            let row = rows.get(&root.node()).or_else(|| seeds.get(&root.node()));
            row.into_iter().flatten().map(|&(column, e)| (column, e.signed_as(*root))).collect()
        };
        roots.iter().map(row_of).collect()
    }

    /// A part of `e`'s dependencies that every user of `e` must have too, and few others.
    fn own_deps(&self, e: Expr) -> Deps {
        if self.holds(e, Deps::VELOCITY) { Deps::VELOCITY } else { self.deps(e) }
    }

    /// The derivatives of `roots` by `variables`, as sparse rows.
    pub fn jacobian(&mut self, roots: &[Expr], variables: &[Expr]) -> Vec<SparseRow> {
        let mut seeds = Seeds::default();
        for (column, &variable) in variables.iter().enumerate() {
            seeds.entry(variable).or_default().push((column, Expr::ONE));
        }
        self.forward(roots, &seeds)
    }

    /// Σ weight × ∂root/∂x by one reverse sweep, for each `x` that is a variable among `deps` or a
    /// node that `stop` accepts. The pairs are (root, weight) and (x, derivative).
    pub fn reverse(&mut self, weighted: &[(Expr, Expr)], deps: Deps, stop: impl Fn(Expr) -> bool) -> Vec<(Expr, Expr)> {
        let roots: Vec<Expr> = weighted.iter().map(|pair| pair.0).collect();
        let inner = |graph: &Self, e| graph.holds(e, deps) && !matches!(graph.op(e), Op::Var(_)) && !stop(e);
        let nodes = self.reach(&roots, |e| inner(self, e));
        let mut adjoints = Map::default();
        for &(root, value) in weighted {
            self.accumulate(&mut adjoints, deps, root, Adjoint { guard: Expr::ONE, value });
        }
        for &node in nodes.iter().rev() {
            if let Some(adjoint) = adjoints.remove(&node) {
                self.pass_down(&mut adjoints, deps, node, adjoint);
            }
        }
        let mut ends: Vec<(Expr, Adjoint)> = adjoints.into_iter().collect();
        ends.sort_unstable_by_key(|end| end.0);
        ends.into_iter().map(|(x, adjoint)| (x, self.guarded(adjoint))).collect()
    }

    /// Σ weight × ∂root/∂x for each `x` of `variables`.
    pub fn pull_back(&mut self, weighted: &[(Expr, Expr)], variables: &[Expr]) -> Vec<Expr> {
        let deps = variables.iter().fold(Deps::NONE, |deps, &x| deps | self.deps(x));
        let found: Map<Expr, Expr> = self.reverse(weighted, deps, |_| false).into_iter().collect();
        variables.iter().map(|x| found.get(x).copied().unwrap_or(Expr::ZERO)).collect()
    }

    pub fn gradient(&mut self, root: Expr, variables: &[Expr]) -> Vec<Expr> {
        self.pull_back(&[(root, Expr::ONE)], variables)
    }

    fn pass_down(&mut self, adjoints: &mut Map<Expr, Adjoint>, deps: Deps, node: Expr, adjoint: Adjoint) {
        let Adjoint { guard, value } = adjoint;
        match (self.op(node), self.operands(node)) {
            (Op::Select, &[condition, then, otherwise]) => {
                let opposite = self.not(condition);
                for (branch, taken) in [(then, condition), (otherwise, opposite)] {
                    let guard = self.and(guard, taken);
                    self.accumulate(adjoints, deps, branch, Adjoint { guard, value });
                }
            }
            (Op::Mul, &[a, b]) if a == b => {
                let twice = self.scale(2.0, value);
                let value = self.mul(twice, a);
                self.accumulate(adjoints, deps, a, Adjoint { guard, value });
            }
            (_, operands) => {
                for slot in 0..operands.len() {
                    let operand = self.operands(node)[slot];
                    if self.holds(operand, deps) {
                        let partial = self.partial(node, slot);
                        let value = self.mul(value, partial);
                        self.accumulate(adjoints, deps, operand, Adjoint { guard, value });
                    }
                }
            }
        }
    }

    fn accumulate(&mut self, adjoints: &mut Map<Expr, Adjoint>, deps: Deps, target: Expr, part: Adjoint) {
        if part.value.is_zero() || !self.holds(target, deps) {
            return;
        }
        let part = Adjoint { value: part.value.signed_as(target), ..part };
        let total = match adjoints.get(&target.node()).copied() {
            None => part,
            Some(old) if old.guard == part.guard => Adjoint { value: self.add(old.value, part.value), ..old },
            Some(old) => {
                let a = self.guarded(old);
                let b = self.guarded(part);
                // Nothing is multiplied below a variable, so its sum needs no guard.
                let guard =
                    if self.symbol(target.node()).is_some() { Expr::ONE } else { self.or(old.guard, part.guard) };
                Adjoint { guard, value: self.add(a, b) }
            }
        };
        adjoints.insert(target.node(), total);
    }

    fn guarded(&mut self, adjoint: Adjoint) -> Expr {
        self.select(adjoint.guard, adjoint.value, Expr::ZERO)
    }
}
