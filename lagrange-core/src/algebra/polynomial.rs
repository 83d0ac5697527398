//! A normal form: polynomials in variables, sines and cosines, modulo sin² + cos² = 1 and the
//! angle sums. Equal expressions get equal forms, so whatever cancels disappears.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::construct::cancelling_sum;
use super::factor::Term;
use super::{Deps, Expr, Graph, Map, Op, Unary};

/// Atoms and their powers, sorted by atom. A power may be negative.
pub type Monomial = Vec<(Expr, i32)>;

/// A sum of monomials with numbers as their coefficients.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Polynomial(pub BTreeMap<Monomial, f64>);

impl Polynomial {
    pub fn single(monomial: Monomial, coefficient: f64) -> Self {
        let mut polynomial = Self::default();
        polynomial.add_term(monomial, coefficient);
        polynomial
    }

    pub fn add_term(&mut self, monomial: Monomial, coefficient: f64) {
        let sum = self.0.get(&monomial).map_or(coefficient, |&old| cancelling_sum(old, coefficient));
        if sum == 0.0 {
            self.0.remove(&monomial);
        } else {
            self.0.insert(monomial, sum);
        }
    }

    fn add_scaled(&mut self, other: &Self, factor: f64) {
        for (monomial, coefficient) in &other.0 {
            self.add_term(monomial.clone(), coefficient * factor);
        }
    }

    pub fn product(a: &[(Expr, i32)], b: &[(Expr, i32)]) -> Monomial {
        let mut product = a.to_vec();
        for &(atom, power) in b {
            let at = product.partition_point(|&(other, _)| other < atom);
            match product.get_mut(at).filter(|(other, _)| *other == atom) {
                Some((_, own)) if *own == -power => drop(product.remove(at)),
                Some((_, own)) => *own += power,
                None => product.insert(at, (atom, power)),
            }
        }
        product
    }

    /// The same value as an expression, with common factors taken out.
    pub fn to_expr(&self, graph: &mut Graph) -> Expr {
        let mut terms = Vec::new();
        for (monomial, &number) in &self.0 {
            let mut term = Term { coefficient: graph.constant(number), factors: Vec::new() };
            for &(atom, power) in monomial {
                let base = if power < 0 { graph.div(Expr::ONE, atom) } else { atom };
                for _ in 0..power.abs() {
                    term.multiply(graph, base);
                }
            }
            terms.push(term);
        }
        graph.factored_sum(terms)
    }
}

/// Expands expressions until its allowance of work is spent.
pub struct Expander {
    known: Map<Expr, Rc<Polynomial>>,
    work_left: usize,
}

impl Expander {
    /// `work` counts the terms that may be formed.
    pub fn new(work: usize) -> Self {
        Self { known: Map::default(), work_left: work }
    }

    pub fn expand(&mut self, graph: &mut Graph, e: Expr) -> Option<Polynomial> {
        self.spend(1)?;
        let is_arithmetic = |node| matches!(graph.op(node), Op::Add | Op::Mul | Op::Div);
        for node in graph.reach(&[e], |node| is_arithmetic(node) && !self.known.contains_key(&node)) {
            let polynomial = self.combine(graph, node)?;
            self.known.insert(node, Rc::new(polynomial));
        }
        let mut result = Polynomial::default();
        result.add_scaled(&*self.form(graph, e.node())?, sign(e));
        Some(result)
    }

    fn spend(&mut self, work: usize) -> Option<()> {
        let left = self.work_left.checked_sub(work);
        self.work_left = left.unwrap_or(0);
        left.map(drop)
    }

    /// The form of a node that is no arithmetic, or is already expanded.
    fn form(&mut self, graph: &mut Graph, node: Expr) -> Option<Rc<Polynomial>> {
        if let Some(known) = self.known.get(&node) {
            return Some(known.clone());
        }
        let polynomial = match graph.op(node) {
            Op::Const(bits) => Polynomial::single(Vec::new(), f64::from_bits(bits)),
            Op::Unary(function @ (Unary::Sin | Unary::Cos)) => {
                let (sin, cos) = self.angle_sum(graph, graph.operands(node)[0])?;
                if function == Unary::Sin { sin } else { cos }
            }
            _ => atom(node),
        };
        Some(self.known.entry(node).or_insert(Rc::new(polynomial)).clone())
    }

    fn combine(&mut self, graph: &mut Graph, node: Expr) -> Option<Polynomial> {
        let a = graph.operands(node)[0];
        let b = graph.operands(node)[1];
        let left = self.form(graph, a.node())?;
        let right = self.form(graph, b.node())?;
        match graph.op(node) {
            Op::Add => {
                self.spend(left.0.len() + right.0.len())?;
                let mut sum = (*left).clone();
                sum.add_scaled(&right, sign(b));
                Some(if is_offset(graph, node, &sum) { atom(node) } else { sum })
            }
            Op::Mul => self.multiply(graph, &left, &right),
            _ => {
                let reciprocal = match right.0.first_key_value() {
                    Some((monomial, number)) if right.0.len() == 1 => {
                        Polynomial::single(monomial.iter().map(|&(atom, power)| (atom, -power)).collect(), 1.0 / number)
                    }
                    _ => Polynomial::single(vec![(b, -1)], 1.0),
                };
                self.multiply(graph, &left, &reciprocal)
            }
        }
    }

    fn multiply(&mut self, graph: &mut Graph, a: &Polynomial, b: &Polynomial) -> Option<Polynomial> {
        self.spend(a.0.len() * b.0.len())?;
        let mut pending = Vec::new();
        for (left, x) in &a.0 {
            pending.extend(b.0.iter().map(|(right, y)| (Polynomial::product(left, right), x * y)));
        }
        let mut product = Polynomial::default();
        while let Some((monomial, number)) = pending.pop() {
            match monomial.iter().find(|&&(atom, power)| power >= 2 && graph.op(atom) == Op::Unary(Unary::Cos)) {
                None => product.add_term(monomial, number),
                Some(&(cos, _)) => {
                    self.spend(2)?;
                    let sin = graph.unary(Unary::Sin, graph.operands(cos)[0]);
                    let rest = Polynomial::product(&monomial, &[(cos, -2)]);
                    pending.push((Polynomial::product(&rest, &[(sin, 2)]), -number));
                    pending.push((rest, number));
                }
            }
        }
        Some(product)
    }

    /// The sine and cosine of a sum, from those of its parts.
    fn angle_sum(&mut self, graph: &mut Graph, angle: Expr) -> Option<(Polynomial, Polynomial)> {
        let mut sin = Polynomial::default();
        let mut cos = Polynomial::single(Vec::new(), 1.0);
        let mut parts = vec![angle];
        while let Some(part) = parts.pop() {
            self.spend(1)?;
            if let Some((a, b)) = graph.pair(part, Op::Add).filter(|_| graph.varies(part)) {
                parts.extend([a.signed_as(part), b.signed_as(part)]);
                continue;
            }
            let (s, c) = graph.sin_cos(part);
            let [s, c] = [s, c].map(|e| match graph.value(e) {
                Some(number) => Polynomial::single(Vec::new(), number),
                None => Polynomial::single(vec![(e.node(), 1)], sign(e)),
            });
            let mut next_sin = self.multiply(graph, &sin, &c)?;
            let mut next_cos = self.multiply(graph, &cos, &c)?;
            next_sin.add_scaled(&self.multiply(graph, &cos, &s)?, 1.0);
            next_cos.add_scaled(&self.multiply(graph, &sin, &s)?, -1.0);
            (sin, cos) = (next_sin, next_cos);
        }
        Some((sin, cos))
    }
}

fn atom(node: Expr) -> Polynomial {
    Polynomial::single(vec![(node, 1)], 1.0)
}

fn sign(e: Expr) -> f64 {
    if e.is_negated() { -1.0 } else { 1.0 }
}

/// Whether a sum is like `x - x0`: small where its terms are large. Such a sum stays whole, since
/// its expanded powers would lose every digit far from the origin.
fn is_offset(graph: &Graph, node: Expr, sum: &Polynomial) -> bool {
    let is_bare = |monomial: &Monomial| {
        let mut varying = monomial.iter().filter(|factor| graph.varies(factor.0));
        let first = varying.next().filter(|_| varying.next().is_none());
        first.is_some_and(|&(atom, power)| power == 1 && matches!(graph.op(atom), Op::Var(_) | Op::Add))
    };
    sum.0.len() > 1 && !graph.holds(node, Deps::VELOCITY | Deps::SOLVED | Deps::INPUT) && sum.0.keys().any(is_bare)
}
