//! Expressions in, formulas out, without a search: multiplied out for the comments of generated source, or with names for
//! the parts that repeat.

use std::collections::BTreeMap;

use super::formula::Formula;
use super::trigonometry::shortest;
use crate::algebra::{Binary, Expander, Expr, Graph, Kind, Map, Monomial, Op, Polynomial, Set, Symbol, Unary};
use crate::emit::names::Namer;
use crate::model::Model;

/// The terms that may be formed for, and printed in, one formula that is multiplied out.
const WORK: usize = 30_000;
const LINE_WORK: usize = 3_000;
const TERMS: usize = 200;
/// Operations in one formula of the other kind.
const LINE: usize = 12;

pub struct Writer {
    pub graph: Graph,
    pub names: Map<Kind, Vec<String>>,
    tables: Vec<String>,
    pub namer: Namer,
    parts: Map<Expr, String>,
    /// The named parts, each after those that it uses.
    pub definitions: Vec<(String, Formula)>,
}

impl Writer {
    pub fn new(model: &Model) -> Self {
        use Kind::*;
        let names: Map<_, _> =
            [Param, Time, Position, Attitude, Velocity, Acceleration, State, Input, Multiplier, Reaction]
                .map(|kind| (kind, model.names(kind)))
                .into_iter()
                .collect();
        let outputs = model.outputs.iter().map(|output| &output.name);
        let mut namer = Namer::avoiding(names.values().flatten().chain(outputs).map(String::as_str));
        // A table goes by the first name that `let` gave to a height of it.
        let table = |table: u32| {
            let heights =
                model.labels.iter().filter(|(node, _)| model.graph.op(**node) == Op::Curve { table, order: 0 });
            namer.unique(heights.min().map_or("table", |(_, label)| label))
        };
        let tables = (0..model.graph.tables.len() as u32).map(table).collect();
        Self { graph: model.graph.clone(), names, tables, namer, parts: Map::default(), definitions: Vec::new() }
    }

    /// `e` multiplied out as text, if that takes no more than so many characters.
    pub fn line(&mut self, e: Expr, longest: usize) -> Option<String> {
        let formula = self.expanded(e, &mut Expander::new(LINE_WORK), &mut { longest })?;
        Some(formula.to_string()).filter(|text| text.chars().count() <= longest)
    }

    /// `e` multiplied out as text, if that is within the limits of one formula.
    pub fn whole(&mut self, e: Expr) -> Option<String> {
        Some(self.expanded(e, &mut Expander::new(WORK), &mut { TERMS })?.to_string())
    }

    fn expanded(&mut self, e: Expr, expander: &mut Expander, room: &mut usize) -> Option<Formula> {
        let polynomial = expander.expand(&mut self.graph, e)?;
        self.polynomial(&polynomial, expander, room)
    }

    /// Terms that vary alike stand together, behind the sum of their coefficients.
    fn polynomial(&mut self, polynomial: &Polynomial, expander: &mut Expander, room: &mut usize) -> Option<Formula> {
        let polynomial = shortest(&mut self.graph, polynomial);
        *room = room.checked_sub(polynomial.0.len())?;
        let mut groups = BTreeMap::<Monomial, Vec<(Monomial, f64)>>::new();
        for (monomial, number) in polynomial.0 {
            let (varying, fixed) = monomial.into_iter().partition(|factor| self.graph.varies(factor.0));
            groups.entry(varying).or_default().push((fixed, number));
        }
        let mut terms = Vec::new();
        for (varying, coefficients) in groups {
            if varying.is_empty() || coefficients.len() == 1 {
                for (fixed, number) in coefficients {
                    terms.push((number < 0.0, self.product(number.abs(), &fixed, None, &varying, expander, room)?));
                }
                continue;
            }
            let mut common = coefficients[0].0.clone();
            common.retain(|factor| coefficients.iter().all(|other| other.0.contains(factor)));
            let is_negative = coefficients.iter().all(|term| term.1 < 0.0);
            let mut inner = Vec::new();
            for (mut fixed, number) in coefficients {
                fixed.retain(|factor| !common.contains(factor));
                inner.push((
                    (number < 0.0) != is_negative,
                    self.product(number.abs(), &fixed, None, &[], expander, room)?,
                ));
            }
            terms.push((is_negative, self.product(1.0, &common, Some(sum(inner)), &varying, expander, room)?));
        }
        Some(sum(terms))
    }

    fn product(
        &mut self,
        number: f64,
        fixed: &[(Expr, i32)],
        bracket: Option<Formula>,
        varying: &[(Expr, i32)],
        expander: &mut Expander,
        room: &mut usize,
    ) -> Option<Formula> {
        let (top, bottom) = fraction(number);
        let mut sides = [top, bottom].map(|number| Vec::from_iter((number != 1.0).then_some(Formula::Number(number))));
        let mut bracket = bracket;
        for factors in [fixed, varying] {
            let mut factors = factors.to_vec();
            factors.sort_by_key(|factor| (self.graph.symbol(factor.0).is_none(), self.graph.symbol(factor.0)));
            for (atom, power) in factors {
                let base = self.atom(atom, expander, room)?;
                sides[usize::from(power < 0)].push(Formula::raised(base, power.abs().into()));
            }
            sides[0].extend(bracket.take());
        }
        let [above, below] = sides;
        Some(Formula::Quotient(above, below))
    }

    fn atom(&mut self, atom: Expr, expander: &mut Expander, room: &mut usize) -> Option<Formula> {
        let operands = self.shown_operands(atom);
        let parts = operands
            .iter()
            .map(|&operand| self.expanded(operand.node(), expander, room))
            .collect::<Option<Vec<_>>>()?;
        Some(self.node(atom, parts))
    }

    /// `node` from the formulas of its operands' nodes.
    fn node(&self, node: Expr, parts: Vec<Formula>) -> Formula {
        let signed = |(part, operand): (Formula, Expr)| signed(operand.is_negated(), part);
        let mut parts = Vec::from_iter(parts.into_iter().zip(self.shown_operands(node)).map(signed));
        match extreme(&self.graph, node) {
            Some(name) => Formula::Call(name, parts.split_off(1).into_iter().rev().collect()),
            None => self.applied(self.graph.op(node), parts),
        }
    }

    /// A curve shows where it is read, and not how.
    pub fn shown_operands(&self, node: Expr) -> Vec<Expr> {
        let operands = self.graph.operands(node);
        match self.graph.op(node) {
            Op::Curve { table, .. } => vec![self.graph.unwrapped(table, operands[0])],
            _ => operands.to_vec(),
        }
    }

    pub fn name(&self, symbol: Symbol) -> &str {
        &self.names[&symbol.kind][symbol.index]
    }

    pub fn applied(&self, op: Op, mut parts: Vec<Formula>) -> Formula {
        let mut next = || parts.remove(0);
        match op {
            Op::Const(bits) => Formula::Number(f64::from_bits(bits)),
            Op::Var(symbol) => Formula::Name(self.name(symbol).into()),
            Op::Add => sum(parts
                .into_iter()
                .flat_map(|part| if let Formula::Sum(terms) = part { terms } else { vec![(false, part)] })
                .collect()),
            Op::Mul => Formula::Quotient(parts, Vec::new()),
            Op::Div => Formula::Quotient(vec![next()], vec![next()]),
            Op::Unary(function) => Formula::Call(function.name(), parts),
            Op::Binary(Binary::Atan2) => Formula::Call("atan2", parts),
            Op::Binary(Binary::Pow) => Formula::Power(Box::new(next()), Box::new(next())),
            Op::Binary(comparison) => {
                let mark = if comparison == Binary::Equal {
                    "=="
                } else if comparison == Binary::Less {
                    "<"
                } else {
                    "<="
                };
                let test = Formula::Compare(mark, Box::new([next(), next()]));
                Formula::Cases(Box::new([test, Formula::Number(1.0), Formula::Number(0.0)]))
            }
            Op::Select => Formula::Cases(Box::new([test(next()), next(), next()])),
            Op::Place(_) => Formula::Call("place", parts),
            Op::Curve { table, order } => Formula::Curve(self.tables[table as usize].clone(), order, Box::new(next())),
            Op::Call(_) | Op::Pick(_) => unreachable!("nothing solved is shown"),
        }
    }

    /// With names for the parts that repeat, which join the definitions.
    pub fn shared(&mut self, entries: &[Expr]) -> Vec<Formula> {
        let is_piece = |e| {
            self.graph.op(e) == Op::Unary(Unary::Floor)
                && matches!(self.graph.op(self.graph.operands(e)[0]), Op::Place(_))
        };
        let nodes = self.graph.reach(entries, |e| !self.parts.contains_key(&e));
        let pieces: Set<Expr> = nodes.iter().copied().filter(|&node| is_piece(node)).collect();
        let uses = self.graph.use_counts(&nodes, entries);
        let mut inline = Map::<Expr, (Formula, usize)>::default();
        let get = |this: &Self, inline: &Map<Expr, (Formula, usize)>, e: Expr| match this.parts.get(&e.node()) {
            Some(name) => (Formula::Name(name.clone()), 0),
            None => inline[&e.node()].clone(),
        };
        for node in nodes {
            let (parts, sizes): (Vec<_>, Vec<_>) =
                self.shown_operands(node).into_iter().map(|operand| get(self, &inline, operand)).unzip();
            let size = sizes.iter().sum::<usize>() + usize::from(!parts.is_empty());
            let formula = self.node(node, parts);
            let is_plain_call = size == 1 && matches!(formula, Formula::Call(..));
            if !pieces.contains(&node) && (size >= LINE || (size > 0 && uses[&node] > 1 && !is_plain_call)) {
                let name = self.namer.unique(&format!("w{}", self.definitions.len() + 1));
                self.parts.insert(node, name.clone());
                self.definitions.push((name, formula));
            } else {
                inline.insert(node, (formula, size));
            }
        }
        entries.iter().map(|&entry| signed(entry.is_negated(), get(self, &inline, entry).0)).collect()
    }
}

/// `min` or `max`, if the node chooses between the two sides of its condition.
pub fn extreme(graph: &Graph, node: Expr) -> Option<&'static str> {
    let (Op::Select, &[condition, then, otherwise]) = (graph.op(node), graph.operands(node)) else { return None };
    let sides = graph.pair(condition, Op::Binary(Binary::Less))?;
    (sides == (then, otherwise)).then_some("min").or((sides == (otherwise, then)).then_some("max"))
}

/// A condition that is held as 1 or 0, as a test.
fn test(condition: Formula) -> Formula {
    match condition.bare() {
        Formula::Cases(parts) if matches!(**parts, [_, Formula::Number(1.0), Formula::Number(0.0)]) => parts[0].clone(),
        _ => Formula::Compare("!=", Box::new([condition, Formula::Number(0.0)])),
    }
}

fn signed(negate: bool, formula: Formula) -> Formula {
    match formula {
        _ if !negate => formula,
        Formula::Sum(terms) => sum(terms.into_iter().map(|(minus, term)| (!minus, term)).collect()),
        _ => Formula::Sum(vec![(true, formula)]),
    }
}

/// A term that is added goes first, if there is one.
pub fn sum(mut terms: Vec<(bool, Formula)>) -> Formula {
    match terms.iter().position(|term| !term.0) {
        Some(first) => terms[..=first].rotate_right(1),
        None if terms.is_empty() => return Formula::Number(0.0),
        None => {}
    }
    Formula::Sum(terms)
}

/// A number as a fraction, where a book would write one.
fn fraction(number: f64) -> (f64, f64) {
    let is_whole = |x: f64| (x - x.round()).abs() < 1e-13 * x && x < 1e4;
    let bottom = (1..=400).map(f64::from).find(|bottom| is_whole(number * bottom));
    match bottom.filter(|&bottom| bottom <= 10.0 || 1e4 % bottom != 0.0) {
        Some(bottom) => ((number * bottom).round(), bottom),
        None => (number, 1.0),
    }
}
