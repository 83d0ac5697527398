//! What the factors of a term can be, and how long each is in print.

use std::ops::Index;
use std::rc::Rc;

use super::numbers::fraction;
use super::poly::{Id, Key, Monomial, Poly, WHOLE};
use crate::algebra::{Deps, Expr, Map, Op, Rounded, Unary};

/// The length of a name or a number.
pub const WORD: usize = 32;
/// These only decide ties: against brackets and divisions, and for `x*(1 + y)` over `x + x*y`.
const BRACKET: usize = 1;
const DIVISION: usize = 1;
const ONE: usize = WORD - 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Head {
    /// A variable, or a function of the parts.
    Op(Op),
    /// `min` or `max`
    Extreme(&'static str),
    /// A sum that is not multiplied out, and whose form is still to be chosen.
    Sum,
    /// One that is printed as it stands.
    Bracket,
}

pub struct Atom {
    pub head: Head,
    pub parts: Vec<Rc<Poly>>,
    /// For each part, an expression that it was read from, with the term that makes the part of that.
    pub origins: Vec<(Expr, Poly)>,
    pub deps: Deps,
    length: usize,
}

#[derive(Default)]
pub struct Atoms {
    all: Vec<Atom>,
    known: Map<(Head, Vec<Key>), Id>,
}

impl Index<Id> for Atoms {
    type Output = Atom;

    fn index(&self, id: Id) -> &Atom {
        &self.all[id]
    }
}

impl Atoms {
    pub fn add(&mut self, head: Head, parts: Vec<Poly>, origins: Vec<(Expr, Poly)>) -> Id {
        let key = (head, parts.iter().map(Poly::key).collect());
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let own = if let Head::Op(Op::Var(symbol)) = head { Deps::of(symbol.kind) } else { Deps::NONE };
        let deps = parts.iter().flat_map(Poly::atoms).fold(own, |deps, atom| deps | self[atom].deps);
        let name = if matches!(head, Head::Sum | Head::Bracket) { BRACKET } else { WORD };
        let length = parts.iter().map(|part| self.length(part)).fold(name, usize::saturating_add);
        self.all.push(Atom { head, parts: parts.into_iter().map(Rc::new).collect(), origins, deps, length });
        *self.known.entry(key).or_insert(self.all.len() - 1)
    }

    pub fn call(&mut self, function: Unary, argument: Poly) -> Id {
        self.add(Head::Op(Op::Unary(function)), vec![argument], Vec::new())
    }

    pub fn function(&self, atom: Id) -> Option<Unary> {
        if let Head::Op(Op::Unary(function)) = self[atom].head { Some(function) } else { None }
    }

    /// Another function of the same argument.
    pub fn sibling(&mut self, atom: Id, function: Unary) -> Id {
        let Atom { parts, origins, .. } = &self[atom];
        self.add(Head::Op(Op::Unary(function)), vec![Poly::clone(&parts[0])], origins.clone())
    }

    pub fn deps(&self, monomial: &Monomial) -> Deps {
        monomial.0.iter().fold(Deps::NONE, |deps, factor| deps | self[factor.0].deps)
    }

    /// Whether each term is a number, or a number times a name.
    pub fn is_linear(&self, sum: &Poly) -> bool {
        sum.0.keys().all(|monomial| match monomial.0[..] {
            [] => true,
            [(atom, WHOLE)] => matches!(self[atom].head, Head::Op(Op::Var(_))),
            _ => false,
        })
    }

    /// Whether a book would write the negative: it has `x - l`, but `1 - cos(x)` and `l^2 - x^2`.
    pub fn is_reversed(&self, sum: &Poly) -> bool {
        let fixed = sum.terms().rfind(|(monomial, _)| !self.deps(monomial).meets(Deps::VARYING));
        let simplicity =
            |(monomial, _): &(Monomial, Rounded)| if monomial.0.is_empty() { usize::MAX } else { monomial.0.len() };
        let first = fixed.filter(|_| !self.is_linear(sum)).or_else(|| sum.terms().rev().min_by_key(simplicity));
        first.is_some_and(|(_, number)| number.value < 0.0)
    }

    /// A chosen form as one term.
    pub fn bracketed(&mut self, form: Poly) -> Poly {
        if form.len() <= 1 {
            return form;
        }
        let is_reversed = self.is_reversed(&form);
        Poly::atom(self.add(Head::Bracket, vec![form.negated_if(is_reversed)], Vec::new())).negated_if(is_reversed)
    }

    /// That of the sum as it stands.
    pub fn length(&self, sum: &Poly) -> usize {
        let of_factor = |&(atom, power): &(Id, i32)| {
            let words = match power.abs() {
                WHOLE => 0,
                power if power % WHOLE == 0 || 2 * power == WHOLE => 1,
                _ => 2,
            };
            self[atom].length.saturating_add(words * WORD + if power < 0 { DIVISION } else { 0 })
        };
        let of_term = |(monomial, number): (&Monomial, f64)| {
            let [top, bottom] = fraction(number.abs());
            let one = if top == 1.0 && monomial.0.iter().all(|factor| factor.1 < 0) { ONE } else { 0 };
            let numbers = usize::from(top != 1.0) + usize::from(bottom != 1.0);
            monomial.0.iter().map(of_factor).fold(one + numbers * WORD, usize::saturating_add)
        };
        sum.0.iter().map(|(monomial, number)| of_term((monomial, number.value))).fold(0, usize::saturating_add)
    }
}
