//! Expressions of the graph as sums of terms, multiplied out wholly, partly or hardly at all.

use std::rc::Rc;

use super::Shortener;
use super::atoms::Head;
use super::poly::{Monomial, Poly, WHOLE};
use super::waves::Squares;
use crate::algebra::{Binary, Deps, Expr, Op, Rounded, Unary};
use crate::show::writer::extreme;

/// A sum of more terms is not formed, nor a product of more pairs of them.
const MOST_TERMS: usize = 400;
const MOST_PAIRS: usize = 4_000;

/// The sums that stay whole in a product.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kept {
    /// This shows all that cancels.
    None,
    /// Those such as `R - a`, and those of params.
    Simple,
    All,
}

impl Kept {
    pub const EACH: [Self; 3] = [Self::None, Self::Simple, Self::All];
}

impl Shortener {
    /// Reads all nodes under `roots`, operands first, so that no reading goes deep.
    pub(super) fn read_all(&mut self, roots: &[Expr]) {
        for node in self.writer.graph.reach(roots, |node| !self.readings.contains_key(&(node, Kept::All))) {
            for kept in Kept::EACH {
                let reading = self.read(node, kept).filter(|sum| sum.len() <= MOST_TERMS);
                self.readings.insert((node, kept), reading.map(Rc::new));
            }
        }
    }

    pub(super) fn reading(&self, e: Expr, kept: Kept) -> Option<Poly> {
        Some(self.readings[&(e.node(), kept)].as_ref()?.negated_if(e.is_negated()))
    }

    /// The most open one that is in reach.
    fn open(&self, e: Expr) -> Option<Poly> {
        Kept::EACH.into_iter().find_map(|kept| self.reading(e, kept))
    }

    fn read(&mut self, node: Expr, kept: Kept) -> Option<Poly> {
        let operands = self.writer.graph.operands(node).to_vec();
        match (self.writer.graph.op(node), &operands[..]) {
            (Op::Const(bits), _) => Some(Poly::number(f64::from_bits(bits))),
            (Op::Add, &[a, b]) => Some(self.reading(a, kept)?.plus(&self.reading(b, kept)?)),
            (Op::Mul, &[a, b]) => {
                let factors = [self.factor(a, kept)?, self.factor(b, kept)?];
                self.product(factors, kept)
            }
            (Op::Div, &[a, b]) => {
                let factors = [self.factor(a, kept)?, self.reciprocal(b, kept)?];
                self.product(factors, kept)
            }
            (Op::Unary(Unary::Sqrt), &[base]) => self.root(base, WHOLE / 2, kept),
            (Op::Binary(Binary::Pow), &[base, exponent]) if let Some(power) = self.in_parts(exponent) => {
                self.root(base, power, kept)
            }
            (Op::Unary(function), &[argument]) => self.elementary(function, argument, kept),
            (Op::Select, &[_, a, b]) if let Some(name) = extreme(&self.writer.graph, node) => {
                self.applied(Head::Extreme(name), &[b, a])
            }
            (op, _) => self.applied(Head::Op(op), &self.writer.shown_operands(node)),
        }
    }

    fn in_parts(&self, exponent: Expr) -> Option<i32> {
        let parts = self.writer.graph.value(exponent)? * f64::from(WHOLE);
        ((parts - parts.round()).abs() < 1e-12 && parts.abs() < f64::from(i16::MAX)).then_some(parts.round() as i32)
    }

    fn applied(&mut self, head: Head, operands: &[Expr]) -> Option<Poly> {
        let parts = operands.iter().map(|&operand| self.open(operand)).collect::<Option<_>>()?;
        let origins = operands.iter().map(|&operand| (operand, Poly::number(1.0))).collect();
        Some(Poly::atom(self.atoms.add(head, parts, origins)))
    }

    fn elementary(&mut self, function: Unary, argument: Expr, kept: Kept) -> Option<Poly> {
        use Unary::*;
        let value = self.open(argument)?;
        if value.atoms().is_empty() {
            return Some(Poly::number(function.apply(value.lead().map_or(0.0, |lead| lead.1.value))));
        }
        let is_odd = matches!(function, Sin | Tan | Asin | Atan | Sinh | Tanh | Asinh | Atanh | Sign);
        let is_even = matches!(function, Cos | Cosh | Abs);
        if (is_odd || is_even) && value.lead()?.1.value < 0.0 {
            return Some(self.elementary(function, -argument, kept)?.negated_if(is_odd));
        }
        let quotient = |this: &mut Self, parts: [Unary; 2]| {
            let [above, below] = parts.map(|part| this.applied(Head::Op(Op::Unary(part)), &[argument])?.single());
            Some(Poly::monomial(above?.0.over(&below?.0)))
        };
        match function {
            Sin | Cos if let Some(plain) = self.of_inverse(function, &value, kept) => Some(plain),
            Sin | Cos
                if kept == Kept::None
                    && let Some([sin, cos]) = self.atoms.opened_waves(&value) =>
            {
                Some(self.atoms.with_squares(if function == Sin { &sin } else { &cos }, Squares::Sines))
            }
            Tan => quotient(self, [Sin, Cos]),
            Tanh => quotient(self, [Sinh, Cosh]),
            _ => self.applied(Head::Op(Op::Unary(function)), &[argument]),
        }
    }

    /// The sine or the cosine of an angle that is given by one of them.
    fn of_inverse(&mut self, function: Unary, angle: &Poly, kept: Kept) -> Option<Poly> {
        let (monomial, _) = angle.single().filter(|(_, number)| number.value == 1.0)?;
        let [(atom, WHOLE)] = monomial.0[..] else { return None };
        let side = Poly::clone(self.atoms[atom].parts.first()?);
        match (function, self.atoms.function(atom)?) {
            (Unary::Sin, Unary::Asin) | (Unary::Cos, Unary::Acos) => Some(side),
            (Unary::Sin, Unary::Acos) | (Unary::Cos, Unary::Asin) => {
                let square = self.product([side.clone(), side], kept)?;
                Some(self.raised(&Poly::number(1.0).minus(&square), None, WHOLE / 2))
            }
            _ => None,
        }
    }

    /// `e` as it stands in a product.
    fn factor(&mut self, e: Expr, kept: Kept) -> Option<Poly> {
        let own = self.reading(e, kept)?;
        if kept == Kept::None || own.len() <= 1 {
            return Some(own);
        }
        let open = self.open(e)?;
        Some(if self.stays_whole(&open, kept) || open.len() <= 1 { self.whole(&open, Some(e)) } else { own })
    }

    fn stays_whole(&self, sum: &Poly, kept: Kept) -> bool {
        let is_fixed = || sum.0.keys().all(|monomial| !self.atoms.deps(monomial).meets(Deps::VARYING));
        kept == Kept::All || (kept == Kept::Simple && (self.atoms.is_linear(sum) || is_fixed()))
    }

    /// 1 / e, with the factors of `e` apart, so that each can cancel.
    fn reciprocal(&mut self, e: Expr, kept: Kept) -> Option<Poly> {
        let graph = &self.writer.graph;
        self.work += 1;
        self.has_work().then_some(())?;
        let factors = match (graph.op(e), graph.operands(e)) {
            (Op::Mul, &[a, b]) => [self.reciprocal(a, kept)?, self.reciprocal(b, kept)?],
            (Op::Div, &[a, b]) => [self.reciprocal(a, kept)?, self.factor(b, kept)?],
            _ => {
                let (monomial, number) = self.factorised(&self.open(e)?, Some(e)).single()?;
                return self.product([Poly::number(1.0), Poly::number(1.0).over(&monomial, number)], kept);
            }
        };
        Some(self.product(factors, kept)?.negated_if(e.is_negated()))
    }

    fn root(&mut self, base: Expr, power: i32, kept: Kept) -> Option<Poly> {
        let root = self.raised(&self.open(base)?, Some(base), power);
        self.product([root, Poly::number(1.0)], kept)
    }

    fn product(&mut self, [a, b]: [Poly; 2], kept: Kept) -> Option<Poly> {
        let pairs = a.len() * b.len();
        if kept != Kept::All {
            (pairs <= MOST_PAIRS && (pairs <= 1 || self.has_work())).then_some(())?;
        }
        self.work += pairs;
        let product = a.times(&b);
        if kept == Kept::All {
            return Some(product);
        }
        let opened = self.opened(&product, |this, sum| !this.stays_whole(&this.atoms[sum].parts[0], kept))?;
        Some(self.atoms.with_squares(&opened, Squares::Sines))
    }

    /// With the whole powers of some sums multiplied out.
    pub(super) fn opened(&mut self, sum: &Poly, is_chosen: impl Fn(&Self, usize) -> bool) -> Option<Poly> {
        let mut terms = Vec::new();
        for (monomial, number) in sum.terms() {
            let is_whole_sum = |atom, power: i32| power > 0 && power % WHOLE == 0 && self.atoms[atom].head == Head::Sum;
            let sums = monomial.only(|atom, power| is_whole_sum(atom, power) && is_chosen(self, atom));
            let mut product = Poly::term(monomial.over(&sums), number);
            for atom in sums.0.into_iter().flat_map(|(atom, power)| std::iter::repeat_n(atom, (power / WHOLE) as usize))
            {
                let pairs = product.len() * self.atoms[atom].parts[0].len();
                self.work += pairs;
                (pairs <= MOST_PAIRS && self.has_work()).then_some(())?;
                product = product.times(&self.atoms[atom].parts[0]);
            }
            terms.extend(product.0);
        }
        Some(Poly::from_iter(terms))
    }

    /// A power that is not whole. Of its factors only even powers of positive params come out, since the others have signs.
    fn raised(&mut self, base: &Poly, origin: Option<Expr>, power: i32) -> Poly {
        let exponent = f64::from(power) / f64::from(WHOLE);
        let scaled =
            |monomial: &Monomial| Monomial(monomial.0.iter().map(|&(atom, own)| (atom, own / WHOLE * power)).collect());
        let base = [self.atoms.with_squares(base, Squares::Cosines), base.clone()]
            .into_iter()
            .rev()
            .min_by_key(Poly::len)
            .expect("there are two");
        let comes_out = |atom, own: i32| own > 0 && own % (2 * WHOLE) == 0 && self.is_positive(atom);
        let outer = base.common().only(comes_out);
        let inner = base.over(&outer, Rounded::ONE);
        let root = match inner.single() {
            _ if inner.len() == 0 => Poly::number(0.0_f64.powf(exponent)),
            Some((monomial, number)) if monomial.0.is_empty() => Poly::number(number.value.powf(exponent)),
            Some((monomial, Rounded { value: 1.0, .. })) if matches!(monomial.0[..], [(_, WHOLE)]) => {
                Poly::monomial(scaled(&monomial))
            }
            _ => {
                let origin = origin.map(|e| (e, Poly::monomial(Monomial::default().over(&outer))));
                Poly::monomial(Monomial::of(self.add_sum(inner, origin), power))
            }
        };
        root.times(&Poly::monomial(scaled(&outer)))
    }
}
