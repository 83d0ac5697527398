//! Expressions in, formulas as short as a book's out.
//!
//! An expression is read as a sum of terms in three ways, from multiplied out to as written. For each, a search tries
//! common factors, exact divisors, squares, partial sums and the identities of sines. The fewest names and numbers win.
//! Counted work bounds it, and no build runs it.

mod atoms;
mod factors;
mod numbers;
mod order;
mod poly;
mod read;
mod search;
mod waves;

use std::cmp::Reverse;
use std::rc::Rc;

use self::atoms::{Atoms, Head, WORD};
use self::poly::{Id, Key, Poly};
use self::read::Kept;
use super::Writer;
use super::formula::Formula;
use crate::algebra::{Expr, Kind, Map, Op, Symbol};
use crate::model::Model;

/// The terms that may be formed for one formula before the search turns greedy. At twice that it ends.
const WORK: usize = 12_000;
/// Those for all formulas of one call.
const ALL_WORK: usize = 80_000;
/// More nodes than this are not read.
const MOST_NODES: usize = 1_200;
/// The names and numbers of a formula that can still be read.
const MOST_WORDS: usize = 300;
/// No search makes a formula shorter by more than this factor.
const MOST_GAIN: usize = 3;

pub struct Shortener {
    pub writer: Writer,
    defaults: Vec<Option<f64>>,
    atoms: Atoms,
    readings: Map<(Expr, Kept), Option<Rc<Poly>>>,
    /// The sums that are atoms, in the order of their first sight and by their shapes.
    sums: Vec<Id>,
    shapes: Map<Key, Id>,
    /// The forms that have been found.
    of_nodes: Map<Expr, Option<Poly>>,
    of_powers: Map<(Id, i32), Poly>,
    of_sums: Map<Key, Poly>,
    arrangements: Map<Key, Poly>,
    work: usize,
    /// The value of `work` at which the current formula was begun.
    begun: usize,
}

impl Shortener {
    pub fn new(model: &Model) -> Self {
        Self {
            writer: Writer::new(model),
            defaults: model.defaults.clone(),
            atoms: Atoms::default(),
            readings: Map::default(),
            sums: Vec::new(),
            shapes: Map::default(),
            of_nodes: Map::default(),
            of_powers: Map::default(),
            of_sums: Map::default(),
            arrangements: Map::default(),
            work: 0,
            begun: 0,
        }
    }

    /// For each list of equal expressions, the shortest formula of any. `None` if one would be too long to read.
    pub fn formulas(&mut self, entries: &[Vec<Expr>]) -> Option<Vec<Formula>> {
        let firsts = Vec::from_iter(entries.iter().map(|routes| routes[0]));
        (self.writer.graph.reach(&firsts, |_| true).len() <= MOST_NODES).then_some(())?;
        self.work = 0;
        // What is too long shows soonest in the largest.
        let mut order = Vec::from_iter(0..entries.len());
        order.sort_by_cached_key(|&at| Reverse(self.writer.graph.reach(&firsts[at..=at], |_| true).len()));
        let mut formulas = vec![Formula::Number(0.0); entries.len()];
        for at in order {
            formulas[at] = self.formula(&entries[at])?;
        }
        Some(formulas)
    }

    fn formula(&mut self, routes: &[Expr]) -> Option<Formula> {
        (self.work < ALL_WORK).then_some(())?;
        let shortest = |&route: &Expr| {
            self.begun = self.work;
            self.read_all(&[route]);
            self.begun = self.work;
            let is_near = |kept| {
                self.reading(route, kept).is_some_and(|sum| self.atoms.length(&sum) <= MOST_GAIN * MOST_WORDS * WORD)
            };
            Kept::EACH.into_iter().any(is_near).then(|| self.shortest(route))?
        };
        let forms = Vec::from_iter(routes.iter().filter_map(shortest));
        let form = (!forms.is_empty()).then(|| self.least(forms))?;
        (self.atoms.length(&form) <= MOST_WORDS * WORD).then(|| self.spelt(&form))
    }

    fn has_work(&self) -> bool {
        self.work < self.begun + WORK
    }

    fn has_spare_work(&self) -> bool {
        self.work < self.begun + 2 * WORK
    }

    /// Books take a length or a mass out of a root. So does this, unless the param's default is not positive.
    fn is_positive(&self, atom: Id) -> bool {
        let Head::Op(Op::Var(Symbol { kind: Kind::Param, index })) = self.atoms[atom].head else { return false };
        self.defaults[index].is_none_or(|default| default > 0.0)
    }
}
