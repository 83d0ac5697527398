//! A chosen form as a formula, with its terms and factors in the order of a book.

use std::cmp::Ordering;

use super::Shortener;
use super::atoms::Head;
use super::numbers::{factors, fraction};
use super::poly::{Id, Monomial, Poly, WHOLE};
use crate::algebra::{Deps, Kind, Op, Symbol, Unary};
use crate::show::formula::Formula;
use crate::show::writer::sum;

/// Velocities, accelerations and momenta.
const RATES: Deps = Deps::VELOCITY.with(Deps::ACCELERATION).with(Deps::of(Kind::Probe));

/// The places in a product, as in `G*m*g*l*x*(1 + x^2)*x_dot*(x_dot + y_dot)*sin(x)`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Gravitation,
    Mass,
    Gravity,
    Param,
    Position,
    Bracket,
    Rate,
    BracketOfRates,
    Function,
}

impl Shortener {
    /// With the first variable that it holds, which decides among equals.
    fn place(&self, id: Id) -> (Place, bool, Option<Symbol>) {
        let atom = &self.atoms[id];
        if let Head::Op(Op::Var(symbol)) = atom.head {
            let place = match self.writer.name(symbol) {
                _ if atom.deps.meets(RATES) => Place::Rate,
                _ if symbol.kind != Kind::Param => Place::Position,
                "G" => Place::Gravitation,
                "g" => Place::Gravity,
                name if name.starts_with(['m', 'M']) => Place::Mass,
                _ => Place::Param,
            };
            return (place, false, Some(symbol));
        }
        let inner = Vec::from_iter(atom.parts.iter().flat_map(|part| part.atoms()).map(|own| self.place(own)));
        let place = match atom.head {
            Head::Bracket if atom.deps.meets(RATES) => Place::BracketOfRates,
            Head::Bracket if atom.deps.meets(Deps::VARYING) => Place::Bracket,
            Head::Bracket => inner.iter().map(|own| own.0).max().unwrap_or(Place::Param).min(Place::Param),
            _ => Place::Function,
        };
        let is_cosine = self.atoms.function(id) == Some(Unary::Cos);
        (
            place,
            atom.head == Head::Bracket || is_cosine,
            inner.into_iter().filter_map(|own| own.2).max_by_key(|symbol| symbol.kind != Kind::Param),
        )
    }

    /// The terms, without the brackets that are terms by themselves.
    fn flattened(&self, form: &Poly) -> Vec<(Monomial, f64)> {
        let terms = form.terms().flat_map(|(monomial, number)| match monomial.0[..] {
            [(atom, WHOLE)] if self.atoms[atom].head == Head::Bracket && fraction(number.value.abs()) == [1.0, 1.0] => {
                self.flattened(&self.atoms[atom].parts[0].negated_if(number.value < 0.0))
            }
            _ => vec![(monomial, number.value)],
        });
        terms.collect()
    }

    /// Accelerations come first, then velocities. What is constant leads in `1 + x^2`, and trails in `x + l`.
    fn ordered(&self, form: &Poly) -> Vec<(Monomial, f64)> {
        let is_linear = self.atoms.is_linear(form);
        let mut terms = self.flattened(form);
        terms.sort_by_cached_key(|(monomial, number)| {
            let deps = self.atoms.deps(monomial);
            let varying = monomial.only(|atom, _| self.atoms[atom].deps.meets(Deps::VARYING));
            let symbols = |factors: &Monomial| Vec::from_iter(factors.0.iter().map(|factor| self.place(factor.0).2));
            let place = if !varying.0.is_empty() {
                Ordering::Equal
            } else if is_linear || *number < 0.0 {
                Ordering::Greater
            } else {
                Ordering::Less
            };
            let degree: i32 = varying.0.iter().map(|factor| factor.1.abs().min(WHOLE)).sum();
            let is_number = monomial.0.is_empty() && is_linear;
            (
                !deps.meets(Deps::ACCELERATION),
                place,
                !deps.meets(RATES),
                degree,
                symbols(&varying),
                is_number,
                symbols(monomial),
            )
        });
        terms
    }

    pub(super) fn spelt(&self, form: &Poly) -> Formula {
        let mut terms = self.ordered(form);
        let mut turned = None;
        // A sum that has no term to add starts with one whose bracket can take the sign.
        if terms.iter().all(|term| term.1 < 0.0)
            && let Some((monomial, number)) = terms.first_mut()
        {
            let can_turn = |&&(atom, power): &&(Id, i32)| {
                let is_odd_bracket = self.atoms[atom].head == Head::Bracket && power.abs() % (2 * WHOLE) == WHOLE;
                let has_minus =
                    |part: &Poly| part.0.values().any(|number| number.value < 0.0) && !self.atoms.is_linear(part);
                is_odd_bracket && power > 0 && has_minus(&self.atoms[atom].parts[0])
            };
            turned = monomial.0.iter().find(can_turn).map(|factor| factor.0);
            *number *= if turned.is_some() { -1.0 } else { 1.0 };
        }
        sum(terms
            .iter()
            .map(|(monomial, number)| (*number < 0.0, self.term(monomial, number.abs(), turned.take())))
            .collect())
    }

    /// The bracket `turned` is written with the other sign.
    fn term(&self, monomial: &Monomial, number: f64, turned: Option<Id>) -> Formula {
        let mut sides = factors(number, self.writer.names.values().flatten().all(|name| name != "pi"));
        let mut powers = monomial.0.clone();
        powers.sort_by_cached_key(|factor| self.place(factor.0));
        for (id, power) in powers {
            let atom = &self.atoms[id];
            let mut parts =
                Vec::from_iter(atom.parts.iter().map(|part| self.spelt(&part.negated_if(turned == Some(id)))));
            let base = match atom.head {
                Head::Op(op) => self.writer.applied(op, parts),
                Head::Extreme(name) => Formula::Call(name, parts),
                Head::Sum | Head::Bracket => parts.remove(0),
            };
            let factor = match fraction(f64::from(power.abs()) / f64::from(WHOLE)) {
                [1.0, 2.0] => Formula::Call("sqrt", vec![base]),
                [top, 1.0] => Formula::raised(base, top),
                parts => {
                    let [above, below] = parts.map(|part| vec![Formula::Number(part)]);
                    Formula::Power(Box::new(base), Box::new(Formula::Quotient(above, below)))
                }
            };
            sides[usize::from(power < 0)].push(factor);
        }
        let [above, below] = sides;
        Formula::Quotient(above, below)
    }
}
