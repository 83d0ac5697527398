//! Reassociates the sums and products of one function: params gather into one coefficient that can
//! be computed ahead, common factors come out, and quotients share a reciprocal.

use super::factor::Term;
use super::{Binary, Deps, Expr, Graph, Map, Op, Set, Unary};

/// Functions up to this cost are worth a second attempt.
const SMALL: usize = 2_000;
/// Longer products are cut, which bounds the depth of factoring.
const LONGEST_PRODUCT: usize = 32;

impl Graph {
    /// The same values by fewer operations, equal up to rounding.
    pub fn regroup(&mut self, roots: &[Expr]) -> Vec<Expr> {
        let verbatim = self.before_a_jump(roots);
        let roots = self.share_reciprocals(roots, &verbatim);
        let mut candidates = vec![Regrouping::run(self, &roots, false)];
        if self.cost(&candidates[0]) <= SMALL {
            let opened = Regrouping::run(self, &roots, true);
            let again = Regrouping::run(self, &opened, false);
            candidates.extend([opened, again, roots]);
        }
        self.cheapest(candidates)
    }

    /// The nodes whose last bit matters, because they decide a jump: `floor(t / 49)` must be 1 at 49.
    fn before_a_jump(&self, roots: &[Expr]) -> Set<Expr> {
        let jumps = |&node: &Expr| match self.op(node) {
            Op::Unary(function) => matches!(function, Unary::Floor | Unary::Sign),
            Op::Binary(function) => function.is_comparison(),
            _ => false,
        };
        let jumps: Vec<Expr> = self.reach_holding(roots, Deps::VARYING).into_iter().filter(jumps).collect();
        self.reach_holding(&jumps, Deps::VARYING).into_iter().collect()
    }

    fn share_reciprocals(&mut self, roots: &[Expr], verbatim: &Set<Expr>) -> Vec<Expr> {
        let nodes = self.reach(roots, |e| self.varies(e) && !verbatim.contains(&e));
        let mut new = Map::default();
        for node in nodes {
            let operands: Vec<Expr> = self.operands(node).iter().map(|&e| image(&new, e)).collect();
            let replaced = match self.op(node) {
                Op::Div => {
                    let reciprocal = self.div(Expr::ONE, operands[1]);
                    self.mul(operands[0], reciprocal)
                }
                Op::Binary(Binary::Pow) => self.power_by_root(operands[0], operands[1]),
                _ if operands == self.operands(node) => continue,
                _ => self.rebuild(node, &operands),
            };
            new.insert(node, replaced);
        }
        roots.iter().map(|&root| image(&new, root)).collect()
    }

    /// x^(k + ½) = xᵏ √x. Derivatives are taken before this, since the right side has none at zero.
    fn power_by_root(&mut self, base: Expr, exponent: Expr) -> Expr {
        let Some(power) = self.value(exponent).filter(|power| power.abs().fract() == 0.5 && power.abs() < 16.0) else {
            return self.pow(base, exponent);
        };
        let whole = self.powi(base, power.abs() as i32);
        let root = self.unary(Unary::Sqrt, base);
        let positive = self.mul(whole, root);
        if power < 0.0 { self.div(Expr::ONE, positive) } else { positive }
    }
}

fn image(new: &Map<Expr, Expr>, e: Expr) -> Expr {
    new.get(&e.node()).map_or(e, |image| image.signed_as(e))
}

struct Regrouping<'a> {
    graph: &'a mut Graph,
    uses: Map<Expr, usize>,
    new: Map<Expr, Expr>,
    /// Sums and products with one user, which that user takes apart.
    open: Map<Expr, Vec<Term>>,
    /// Whether a coefficient moves on to the users of a shared `coefficient × x`.
    open_scales: bool,
}

impl Regrouping<'_> {
    fn run(graph: &mut Graph, roots: &[Expr], open_scales: bool) -> Vec<Expr> {
        let verbatim = graph.before_a_jump(roots);
        let nodes = graph.reach(roots, |e| graph.varies(e) && !verbatim.contains(&e));
        let uses = graph.use_counts(&nodes, roots);
        let mut pass = Regrouping { graph, uses, new: Map::default(), open: Map::default(), open_scales };
        for node in nodes {
            pass.visit(node);
        }
        roots.iter().map(|&root| pass.closed(root)).collect()
    }

    fn visit(&mut self, node: Expr) {
        let operands = self.graph.operands(node).to_vec();
        let terms = match self.graph.op(node) {
            Op::Add => {
                let mut a = self.terms(operands[0]);
                let mut b = self.terms(operands[1]);
                if a.len() < b.len() {
                    std::mem::swap(&mut a, &mut b);
                }
                a.append(&mut b);
                a
            }
            Op::Mul => self.product(operands[0], operands[1]),
            _ => {
                let operands: Vec<Expr> = operands.into_iter().map(|e| self.closed(e)).collect();
                let rebuilt = self.graph.rebuild(node, &operands);
                self.new.insert(node, rebuilt);
                return;
            }
        };
        let is_scale = matches!(&terms[..], [term] if term.factors.len() == 1);
        if self.uses[&node] == 1 || (self.open_scales && is_scale) {
            self.open.insert(node, terms);
        } else {
            let built = self.build(terms);
            self.new.insert(node, built);
        }
    }

    fn product(&mut self, a: Expr, b: Expr) -> Vec<Term> {
        let (a, b) = if self.graph.varies(b) { (b, a) } else { (a, b) };
        let mut terms = self.terms(a);
        // c (a x + b y) = (c a) x + (c b) y saves the outer multiplication.
        let absorbs = |term: &Term| term.coefficient.node() != Expr::ONE || term.factors.is_empty();
        if !self.graph.varies(b) && terms.len() <= LONGEST_PRODUCT && terms.iter().all(absorbs) {
            terms.iter_mut().for_each(|term| term.multiply(self.graph, b));
            return terms;
        }
        let mut product = self.one_term(terms);
        let terms = self.terms(b);
        let other = self.one_term(terms);
        product.multiply(self.graph, other.coefficient);
        product.factors.extend(other.factors);
        vec![product]
    }

    fn one_term(&mut self, mut terms: Vec<Term>) -> Term {
        if terms.len() == 1 && terms[0].factors.len() < LONGEST_PRODUCT {
            return terms.swap_remove(0);
        }
        let mut term = Term::ONE;
        let whole = self.build(terms);
        term.multiply(self.graph, whole);
        term
    }

    fn terms(&mut self, e: Expr) -> Vec<Term> {
        let open = match self.uses.get(&e.node()) {
            Some(1) => self.open.remove(&e.node()),
            _ => self.open.get(&e.node()).cloned(),
        };
        let mut terms = open.unwrap_or_else(|| {
            let mut term = Term::ONE;
            term.multiply(self.graph, image(&self.new, e.node()));
            vec![term]
        });
        if e.is_negated() {
            terms.iter_mut().for_each(|term| term.coefficient = -term.coefficient);
        }
        terms
    }

    fn closed(&mut self, e: Expr) -> Expr {
        if self.open.contains_key(&e.node()) {
            let terms = self.terms(e);
            self.build(terms)
        } else {
            image(&self.new, e)
        }
    }

    fn build(&mut self, mut terms: Vec<Term>) -> Expr {
        if terms.len() == 1 { terms.swap_remove(0).build(self.graph) } else { self.graph.factored_sum(terms) }
    }
}
