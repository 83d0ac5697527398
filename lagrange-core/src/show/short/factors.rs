//! Sums as factors: one atom for all multiples of a sum, and the sums that divide another.

use super::Shortener;
use super::atoms::Head;
use super::poly::{Id, Key, Monomial, Poly, WHOLE};
use super::waves::Squares;
use crate::algebra::{Expr, Rounded};

/// What a sum shares with all its multiples by a term.
fn shape(sum: &Poly) -> Key {
    sum.lead().map_or(Key::new(), |(monomial, number)| sum.over(&monomial, number).key())
}

impl Shortener {
    pub(super) fn add_sum(&mut self, sum: Poly, origin: Option<(Expr, Poly)>) -> Id {
        let shape = shape(&sum);
        let is_long = sum.len() > 1;
        let atom = self.atoms.add(Head::Sum, vec![sum], Vec::from_iter(origin));
        if is_long && !self.shapes.contains_key(&shape) {
            self.shapes.insert(shape, atom);
            self.sums.push(atom);
        }
        atom
    }

    /// A sum as one term.
    pub(super) fn whole(&mut self, sum: &Poly, origin: Option<Expr>) -> Poly {
        let Some((monomial, number)) = sum.lead().filter(|_| sum.len() > 1) else { return sum.clone() };
        let atom = self.shapes.get(&shape(sum)).copied().unwrap_or_else(|| {
            let size = sum.measure().unwrap_or(Rounded::ONE);
            let share = Poly::number(1.0).over(&sum.common(), size);
            self.add_sum(sum.times(&share), origin.map(|e| (e, share)))
        });
        let (lead, size) = self.atoms[atom].parts[0].lead().expect("it is a sum");
        Poly::term(monomial.times(&Monomial::of(atom, WHOLE)), number).over(&lead, size)
    }

    /// The same with an atom for each factor that is found.
    pub(super) fn factorised(&mut self, sum: &Poly, origin: Option<Expr>) -> Poly {
        let in_cosines = self.atoms.with_squares(sum, Squares::Cosines);
        if in_cosines.len() == 1 {
            return in_cosines;
        }
        let is_known = self.shapes.contains_key(&shape(sum));
        match if is_known { None } else { self.products(sum, 1).pop() } {
            Some([a, b]) => self.factorised(&a, None).times(&self.factorised(&b, None)),
            None => self.whole(sum, origin),
        }
    }

    /// Some pairs of shorter sums whose product it is. A factor that lacks an atom divides the coefficient of each of its
    /// powers, and the sums that the model holds are likely factors too.
    pub(super) fn products(&mut self, sum: &Poly, most: usize) -> Vec<[Poly; 2]> {
        let atoms = sum.atoms();
        let coefficients = atoms.iter().filter_map(|&atom| sum.by_powers(atom).into_values().min_by_key(Poly::len));
        let known = self.sums.iter().map(|&known| &self.atoms[known].parts[0]);
        let is_within = |part: &Poly| part.0.keys().flat_map(|own| &own.0).all(|factor| atoms.contains(&factor.0));
        let known = known.filter(|part| part.len() < sum.len() && is_within(part)).map(|part| Poly::clone(part));
        let mut divisors =
            Vec::from_iter(known.chain(coefficients).filter(|part| (2..sum.len()).contains(&part.len())));
        divisors.sort_by_key(Poly::len);
        let mut tried = Vec::new();
        let mut products = Vec::new();
        for divisor in divisors {
            let shape = shape(&divisor);
            if products.len() == most || tried.contains(&shape) || !self.has_work() {
                continue;
            }
            tried.push(shape);
            self.work += divisor.len();
            let divisor = divisor.over(&divisor.content(), divisor.measure().unwrap_or(Rounded::ONE));
            let quotient = sum.divided(&divisor).filter(|quotient| quotient.len() < sum.len());
            products.extend(quotient.map(|quotient| [divisor, quotient]));
        }
        products
    }

    /// Takes the sums that stand below the line in `outer` out of `inner`, as far as they divide it.
    pub(super) fn cancelled(&mut self, mut outer: Monomial, mut inner: Poly) -> (Monomial, Poly) {
        for (atom, _) in outer.only(|atom, power| power < 0 && self.atoms[atom].head == Head::Sum).0 {
            let divisor = self.atoms[atom].parts[0].clone();
            while outer.power_of(atom) < 0 && divisor.len() > 1 && inner.len() > 1 {
                self.work += inner.len();
                let quotient = inner.divided(&divisor).or_else(|| {
                    let [inner, divisor] =
                        [&inner, &*divisor].map(|sum| self.atoms.with_squares(sum, Squares::Cosines));
                    inner.divided(&divisor)
                });
                let Some(quotient) = quotient else { break };
                inner = quotient;
                outer = outer.times(&Monomial::of(atom, WHOLE));
            }
        }
        (outer, inner)
    }
}
