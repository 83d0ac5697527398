//! The search for the shortest form of a sum. A form is a sum again, whose atoms are printed as they stand.

use std::cmp::Reverse;

use super::Shortener;
use super::atoms::Head;
use super::poly::{Id, Monomial, Poly, WHOLE, coarse_bits};
use super::read::Kept;
use super::waves::Squares;
use crate::algebra::{Expr, Rounded};

/// The terms of a sum, times the ways to part it that are tried.
const BREADTH: usize = 48;
/// A form of an expression that has so many times the terms of another is not searched.
const HOPELESS: usize = 40;

impl Shortener {
    /// The shortest form of an expression that has been read. `None` if it is too large.
    pub(super) fn shortest(&mut self, e: Expr) -> Option<Poly> {
        if let Some(known) = self.of_nodes.get(&e.node()) {
            return Some(known.as_ref()?.negated_if(e.is_negated()));
        }
        self.of_nodes.insert(e.node(), None);
        let mut readings = Vec::from_iter(Kept::EACH.into_iter().filter_map(|kept| self.reading(e.node(), kept)));
        let fewest = readings.iter().map(Poly::len).min()?;
        readings.retain(|reading| reading.len() <= HOPELESS * fewest.max(2));
        let forms = Vec::from_iter(readings.iter().rev().map(|reading| self.best(reading)));
        let form = self.least(forms);
        self.of_nodes.insert(e.node(), Some(form.clone()));
        Some(form.negated_if(e.is_negated()))
    }

    /// The first at a tie.
    pub(super) fn least(&self, forms: Vec<Poly>) -> Poly {
        forms.into_iter().min_by_key(|form| self.atoms.length(form)).expect("there is a form")
    }

    /// The form of each part of an atom.
    fn parts(&mut self, atom: Id) -> Vec<Poly> {
        let count = self.atoms[atom].parts.len();
        let part = |at: usize| {
            let mut forms = vec![self.best(&self.atoms[atom].parts[at].clone())];
            if let Some((origin, share)) = self.atoms[atom].origins.get(at).cloned() {
                let share = self.plain(&share);
                forms.extend(self.shortest(origin).map(|form| form.times(&share)));
            }
            self.least(forms)
        };
        (0..count).map(part).collect()
    }

    /// The form of a power of an atom, which is one term.
    fn power(&mut self, atom: Id, power: i32) -> Poly {
        let parts = self.parts(atom);
        let head = self.atoms[atom].head;
        if head == Head::Sum
            && power % WHOLE == 0
            && let Some((monomial, number)) = self.atoms.bracketed(parts[0].clone()).single()
        {
            let times = power / WHOLE;
            let factors = monomial.0.into_iter().map(|(atom, own)| (atom, own.saturating_mul(times)));
            return Poly::term(Monomial(factors.collect()), number.map(|number| number.powi(times)).rounded());
        }
        let head = if head == Head::Sum { Head::Bracket } else { head };
        Poly::monomial(Monomial::of(self.atoms.add(head, parts, Vec::new()), power))
    }

    /// Each term by itself.
    fn plain(&mut self, sum: &Poly) -> Poly {
        let mut terms = Vec::new();
        for (monomial, number) in sum.terms() {
            let mut product = Poly::term(Monomial::default(), number);
            for factor in self.atoms.joined(&monomial).0 {
                let form = self.of_powers.get(&factor).cloned().unwrap_or_else(|| self.power(factor.0, factor.1));
                product = product.times(&form);
                self.of_powers.insert(factor, form);
            }
            terms.extend(product.0);
        }
        Poly::from_iter(terms)
    }

    fn best(&mut self, sum: &Poly) -> Poly {
        let Some((_, lead)) = sum.lead().filter(|_| sum.len() > 1) else { return self.plain(sum) };
        let is_negative = lead.value < 0.0;
        let sum = sum.negated_if(is_negative);
        let key = sum.key();
        if let Some(known) = self.of_sums.get(&key) {
            return known.negated_if(is_negative);
        }
        self.work += sum.len();
        let mut forms = vec![self.plain(&sum)];
        // This also ends a search that comes back to the same sum.
        self.of_sums.insert(key.clone(), forms[0].clone());
        if self.has_spare_work() {
            forms.extend(self.with_factors(&sum));
        }
        let form = self.least(forms);
        self.of_sums.insert(key, form.clone());
        form.negated_if(is_negative)
    }

    /// `outer` times the form `inner`.
    fn times(&mut self, outer: &Poly, inner: Poly) -> Poly {
        self.plain(outer).times(&self.atoms.bracketed(inner))
    }

    /// With a common factor pulled out, and over a common denominator.
    fn with_factors(&mut self, sum: &Poly) -> Vec<Poly> {
        let mut forms = Vec::new();
        let [common, content] = [sum.common(), sum.content()];
        let (outer, inner) = self.cancelled(common.clone(), sum.over(&common, Rounded::ONE));
        if outer != common {
            forms.push(self.best(&inner.times(&Poly::monomial(outer))));
        }
        let inner = sum.over(&common, Rounded::ONE);
        let mut sizes = Vec::from_iter([Some(Rounded::ONE), inner.measure(), inner.usual_size()].into_iter().flatten());
        sizes.dedup_by_key(|size| coarse_bits(size.value));
        for size in sizes {
            let form = self.arranged(&sum.over(&common, size));
            let outer = Poly::term(common.clone(), size);
            forms.push(if outer.key() == Poly::number(1.0).key() { form } else { self.times(&outer, form) });
        }
        let is_below = |_: &Self, atom| content.power_of(atom) < 0;
        if content != common
            && let Some(above) = self.opened(&sum.over(&content, Rounded::ONE), is_below)
        {
            let above = self.atoms.with_squares(&above, Squares::Sines);
            let (outer, above) = self.cancelled(content, above);
            let form = self.best(&above);
            forms.push(self.times(&Poly::monomial(outer), form));
        }
        forms
    }

    /// The best form of a sum that has no common factor.
    fn arranged(&mut self, sum: &Poly) -> Poly {
        let key = sum.key();
        if let Some(known) = self.arrangements.get(&key) {
            return known.clone();
        }
        self.work += sum.len() * sum.atoms().len() / 4;
        let breadth = if self.has_work() { (BREADTH / sum.len()).max(1) } else { 1 };
        let mut forms = vec![self.plain(sum)];
        for other in self.atoms.other_waves(sum) {
            if (other.len(), self.atoms.length(&other)) < (sum.len(), self.atoms.length(sum)) {
                forms.push(self.best(&other));
            }
        }
        for factors in self.products(sum, breadth.min(2)) {
            let [a, b] = factors.map(|factor| self.best(&factor));
            forms.push(self.atoms.bracketed(a).times(&self.atoms.bracketed(b)));
        }
        for Square { weight, base, rest } in self.squares(sum).into_iter().take(breadth.min(2)) {
            // A square must not bring a division by what may be zero.
            let content = base.content();
            let base = self.whole(&base.over(&content, Rounded::ONE), None).times(&Poly::monomial(content));
            forms.push(self.plain(&weight.times(&base).times(&base)).plus(&self.best(&rest)));
        }
        for part in self.parts_of(sum).into_iter().take(breadth) {
            forms.push(self.best(&part).plus(&self.best(&sum.minus(&part))));
        }
        let form = self.least(forms);
        self.arrangements.insert(key, form.clone());
        form
    }

    /// The ways to complete a square that save terms, the best first.
    fn squares(&mut self, sum: &Poly) -> Vec<Square> {
        let mut squares = Vec::new();
        for atom in sum.atoms() {
            let groups = sum.by_powers(atom);
            let Some((&power, weight)) =
                groups.last_key_value().filter(|(power, _)| **power > 0 && *power % (2 * WHOLE) == 0)
            else {
                continue;
            };
            let Some(((monomial, number), middle)) = weight.single().zip(groups.get(&(power / 2))) else { continue };
            if middle.len().pow(2) > 2 * sum.len() {
                continue;
            }
            let base = middle.over(&monomial, number + number).plus(&Poly::monomial(Monomial::of(atom, power / 2)));
            let rest = sum.minus(&base.times(&base).times(weight));
            let reduced = self.atoms.with_squares(&rest, Squares::Sines);
            let rest = if reduced.len() < rest.len() { reduced } else { rest };
            self.work += sum.len();
            if base.len() + rest.len() < sum.len() {
                squares.push(Square { weight: weight.clone(), base, rest });
            }
        }
        squares.sort_by_key(|square| square.base.len() + square.rest.len());
        squares
    }

    /// The sets of terms that share an atom, a power or a number, those first in which that is longest.
    fn parts_of(&self, sum: &Poly) -> Vec<Poly> {
        let those = |has: &dyn Fn(&Monomial, Rounded) -> bool| {
            Poly(sum.terms().filter(|(monomial, number)| has(monomial, *number)).collect())
        };
        let mut parts = Vec::new();
        for atom in sum.atoms() {
            parts.push(those(&|monomial, _| monomial.power_of(atom) > 0));
            parts.push(those(&|monomial, _| monomial.power_of(atom) < 0));
            let powers = sum.by_powers(atom).into_keys().filter(|&power| power != 0);
            parts.extend(powers.map(|power| those(&|monomial, _| monomial.power_of(atom) == power)));
        }
        let usual = sum.usual_size().map(|size| coarse_bits(size.value));
        parts.push(those(&|_, number| Some(coarse_bits(number.value.abs())) == usual));
        parts.retain(|part| (2..sum.len()).contains(&part.len()));
        parts.sort_by_cached_key(|part| {
            let saved = (part.len() - 1).saturating_mul(self.atoms.length(&Poly::monomial(part.common())));
            (Reverse(saved), Vec::from_iter(part.0.keys().cloned()))
        });
        parts.dedup_by(|a, b| a.0.keys().eq(b.0.keys()));
        parts
    }
}

/// weight × base² + rest
struct Square {
    weight: Poly,
    base: Poly,
    rest: Poly,
}
