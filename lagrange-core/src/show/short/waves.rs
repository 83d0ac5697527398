//! The identities of the circular and the hyperbolic functions.

use std::collections::BTreeMap;

use super::atoms::Atoms;
use super::poly::{Id, Monomial, Poly, WHOLE};
use crate::algebra::{Rounded, Unary};

/// A product of more sines and cosines is left as it is.
const HIGHEST_DEGREE: i32 = 6;
/// Sums of more angles, and higher multiples, are not opened.
const MOST_ANGLES: usize = 4;

/// The function whose squares stay, while those of the other go.
#[derive(Clone, Copy, PartialEq)]
pub enum Squares {
    Sines,
    Cosines,
}

impl Atoms {
    /// The square of an atom as `one + factor × other²`, if it is to go.
    fn square(&mut self, atom: Id, kept: Squares) -> Option<Poly> {
        let (one, factor, other) = match (self.function(atom)?, kept) {
            (Unary::Cos, Squares::Sines) => (1.0, -1.0, Unary::Sin),
            (Unary::Sin, Squares::Cosines) => (1.0, -1.0, Unary::Cos),
            (Unary::Cosh, Squares::Sines) => (1.0, 1.0, Unary::Sinh),
            (Unary::Sinh, Squares::Cosines) => (-1.0, 1.0, Unary::Cosh),
            _ => return None,
        };
        let other = Monomial::of(self.sibling(atom, other), 2 * WHOLE);
        Some(Poly::term(other, Rounded::exact(factor)).plus(&Poly::number(one)))
    }

    pub fn with_squares(&mut self, sum: &Poly, kept: Squares) -> Poly {
        let mut terms = Vec::new();
        for (monomial, number) in sum.terms() {
            let mut product = Poly::term(monomial.clone(), number);
            for (atom, power) in monomial.0.into_iter().filter(|factor| factor.1 <= 2 * HIGHEST_DEGREE * WHOLE) {
                for _ in 0..power / (2 * WHOLE) {
                    let Some(square) = self.square(atom, kept) else { break };
                    product = product.over(&Monomial::of(atom, 2 * WHOLE), Rounded::ONE).times(&square);
                }
            }
            terms.extend(product.0);
        }
        Poly::from_iter(terms)
    }

    /// The sine and the cosine of an angle as it is.
    fn waves(&mut self, angle: &Poly) -> [Poly; 2] {
        if angle.len() == 0 {
            return [Poly::default(), Poly::number(1.0)];
        }
        let is_reversed = angle.lead().is_some_and(|lead| lead.1.value < 0.0);
        let [sin, cos] = [Unary::Sin, Unary::Cos].map(|function| self.call(function, angle.negated_if(is_reversed)));
        [Poly::atom(sin).negated_if(is_reversed), Poly::atom(cos)]
    }

    /// The same in those of single angles, if the angle is a short sum of such.
    pub fn opened_waves(&mut self, angle: &Poly) -> Option<[Poly; 2]> {
        let mut singles = Vec::new();
        for (monomial, number) in angle.terms() {
            (!monomial.0.is_empty()).then_some(())?;
            let size = number.value.abs();
            let times = if size.fract() == 0.0 && size <= MOST_ANGLES as f64 { size } else { 1.0 };
            singles.extend(vec![Poly::term(monomial, number / Rounded::exact(times)); times as usize]);
        }
        let sum = |[sin, cos]: [Poly; 2], single: &Poly| {
            let [other_sin, other_cos] = self.waves(single);
            [sin.times(&other_cos).plus(&cos.times(&other_sin)), cos.times(&other_cos).minus(&sin.times(&other_sin))]
        };
        (2..=MOST_ANGLES)
            .contains(&singles.len())
            .then(|| singles.iter().fold([Poly::default(), Poly::number(1.0)], sum))
    }

    /// The Fourier series of a sum of products of sines and cosines, by sin x = (eⁱˣ − e⁻ⁱˣ) / 2i and cos x = (eⁱˣ + e⁻ⁱˣ) / 2.
    fn series(&mut self, waves: &Poly) -> Option<Poly> {
        let mut series = Vec::new();
        for (monomial, number) in waves.terms() {
            (monomial.0.iter().map(|factor| factor.1 / WHOLE).sum::<i32>() <= HIGHEST_DEGREE).then_some(())?;
            let mut phasors = vec![(Poly::default(), [1.0, 0.0])];
            for atom in monomial.0.iter().flat_map(|&(atom, power)| std::iter::repeat_n(atom, (power / WHOLE) as usize))
            {
                let is_sine = self.function(atom) == Some(Unary::Sin);
                let turned = |(angle, [re, im]): &(Poly, [f64; 2]), way: f64| {
                    let parts = if is_sine { [im * way, -re * way] } else { [*re, *im] };
                    (angle.plus(&self[atom].parts[0].negated_if(way < 0.0)), parts.map(|part| part / 2.0))
                };
                phasors = phasors.iter().flat_map(|phasor| [turned(phasor, 1.0), turned(phasor, -1.0)]).collect();
            }
            for (angle, [re, im]) in phasors {
                let [sin, cos] = self.waves(&angle);
                let real = cos.times(&Poly::number(re)).minus(&sin.times(&Poly::number(im)));
                series.extend(real.times(&Poly::term(Monomial::default(), number)).0);
            }
        }
        Some(Poly::from_iter(series))
    }

    /// Equal sums with other sines and cosines. In the last, each factor that holds none has its own shortest.
    pub fn other_waves(&mut self, sum: &Poly) -> Vec<Poly> {
        let is_wave = |atom| matches!(self.function(atom), Some(Unary::Sin | Unary::Cos | Unary::Sinh | Unary::Cosh));
        let mut groups = BTreeMap::<Monomial, Poly>::new();
        for (monomial, number) in sum.terms() {
            let waves = monomial.only(|atom, power| power > 0 && power % WHOLE == 0 && is_wave(atom));
            groups.entry(monomial.over(&waves)).or_default().add_term(waves, number);
        }
        if groups.values().all(|waves| waves.atoms().is_empty()) {
            return Vec::new();
        }
        let mut mixed = Vec::new();
        for (rest, waves) in groups {
            let is_circular =
                waves.atoms().into_iter().all(|atom| matches!(self.function(atom), Some(Unary::Sin | Unary::Cos)));
            let series = (is_circular && waves.len() > 1).then(|| self.series(&waves)).flatten();
            let squares = [Squares::Sines, Squares::Cosines].map(|kept| self.with_squares(&waves, kept));
            let forms = [waves].into_iter().chain(squares).chain(series);
            let shortest = forms.min_by_key(|form| (form.len(), self.length(form))).expect("there are forms");
            mixed.extend(shortest.times(&Poly::monomial(rest)).0);
        }
        vec![self.with_squares(sum, Squares::Sines), self.with_squares(sum, Squares::Cosines), Poly::from_iter(mixed)]
    }

    /// The same product with tangents for quotients, and with one exponential.
    pub fn joined(&mut self, monomial: &Monomial) -> Monomial {
        let mut joined = monomial.clone();
        let mut exponents = Vec::new();
        for &(atom, power) in &monomial.0 {
            let [cosine, tangent] = match self.function(atom) {
                Some(Unary::Sin) => [Unary::Cos, Unary::Tan],
                Some(Unary::Sinh) => [Unary::Cosh, Unary::Tanh],
                Some(Unary::Exp) => {
                    exponents.push((atom, power));
                    continue;
                }
                _ => continue,
            };
            let cosine = self.sibling(atom, cosine);
            if monomial.power_of(cosine) == -power {
                let tangent = Monomial::of(self.sibling(atom, tangent), power);
                joined = joined.only(|own, _| own != atom && own != cosine).times(&tangent);
            }
        }
        if matches!(exponents[..], [] | [(_, WHOLE)]) {
            return joined;
        }
        let scaled = |&(atom, power): &(Id, i32)| {
            self[atom].parts[0].times(&Poly::number(f64::from(power) / f64::from(WHOLE))).0
        };
        let exponent: Poly = exponents.iter().flat_map(scaled).collect();
        let power = if exponent.len() == 0 { 0 } else { WHOLE };
        joined.over(&Monomial(exponents)).times(&Monomial::of(self.call(Unary::Exp, exponent), power))
    }
}
