//! Curves through points, as nodes that look up a [`Table`], and their derivatives.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Binary, Deps, Expander, Expr, Graph, Monomial, Op, Polynomial, Unary};
use crate::table::{Table, falling_factorial};

/// Heights that are made of no more than this many terms of params become as many tables of numbers.
const MOST_TERMS: usize = 3;
/// The terms that may be formed for each height while that is tried.
const WORK_PER_HEIGHT: usize = 40;
/// The operands of a curve that come before its coefficients: x and the piece.
pub(super) const ARGUMENTS: usize = 2;

/// How points are joined.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Joining {
    /// By straight lines, and level past the ends.
    Lines,
    /// By a cubic without curvature at the ends, and straight past them.
    Natural,
    Periodic,
}

/// A sum of tables, each with its factor and the coefficients that it lacks.
#[derive(Clone)]
pub struct Joined {
    parts: Vec<(Expr, u32, Vec<Expr>)>,
}

/// What coefficients are computed in: plain numbers, or expressions of params.
trait Space {
    type Value: Copy;
    const ZERO: Self::Value;

    /// Σ weight × value
    fn mix(&mut self, terms: &[(f64, Self::Value)]) -> Self::Value;
}

struct Numbers;

impl Space for Numbers {
    type Value = f64;
    const ZERO: f64 = 0.0;

    fn mix(&mut self, terms: &[(f64, f64)]) -> f64 {
        terms.iter().map(|(weight, value)| weight * value).sum()
    }
}

impl Space for Graph {
    type Value = Expr;
    const ZERO: Expr = Expr::ZERO;

    fn mix(&mut self, terms: &[(f64, Expr)]) -> Expr {
        let terms: Vec<Expr> = terms.iter().map(|&(weight, value)| self.scale(weight, value)).collect();
        self.sum(terms)
    }
}

/// c = y″/2 at each knot, with zero at the ends, from hᵢ₋₁ cᵢ₋₁ + 2 (hᵢ₋₁ + hᵢ) cᵢ + hᵢ cᵢ₊₁ = sideᵢ by Thomas's algorithm.
fn natural_bends<S: Space>(space: &mut S, widths: &[f64], sides: &[S::Value]) -> Vec<S::Value> {
    let mut bends = vec![S::ZERO; widths.len() + 1];
    let mut uppers = vec![0.0; widths.len()];
    for at in 1..widths.len() {
        let pivot = 2.0 * (widths[at - 1] + widths[at]) - widths[at - 1] * uppers[at - 1];
        uppers[at] = widths[at] / pivot;
        bends[at] = space.mix(&[(1.0 / pivot, sides[at]), (-widths[at - 1] / pivot, bends[at - 1])]);
    }
    for at in (1..widths.len()).rev() {
        bends[at] = space.mix(&[(1.0, bends[at]), (-uppers[at], bends[at + 1])]);
    }
    bends
}

/// The natural ones, plus as much of the response to a bend of both ends as makes the slopes there agree.
fn periodic_bends<S: Space>(space: &mut S, widths: &[f64], sides: &[S::Value]) -> Vec<S::Value> {
    let last = widths.len() - 1;
    let natural = natural_bends(space, widths, sides);
    let mut pushes = vec![0.0; widths.len() + 1];
    pushes[1] -= widths[0];
    pushes[last] -= widths[last];
    let mut response = natural_bends(&mut Numbers, widths, &pushes);
    response[0] = 1.0;
    response[last + 1] = 1.0;
    let pivot = widths[0] * (2.0 + response[1]) + widths[last] * (2.0 + response[last]);
    let end =
        space.mix(&[(1.0 / pivot, sides[0]), (-widths[0] / pivot, natural[1]), (-widths[last] / pivot, natural[last])]);
    natural.into_iter().zip(response).map(|(own, share)| space.mix(&[(1.0, own), (share, end)])).collect()
}

/// As a [`Table`] holds them.
fn coefficients<S: Space>(space: &mut S, joining: Joining, knots: &[f64], heights: &[S::Value]) -> Vec<S::Value> {
    let widths: Vec<f64> = knots.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let count = widths.len();
    let slope = |at: usize| {
        let rise = space.mix(&[(1.0, heights[at + 1]), (-1.0, heights[at])]);
        space.mix(&[(1.0 / widths[at], rise)])
    };
    let slopes: Vec<S::Value> = (0..count).map(slope).collect();
    if joining == Joining::Lines {
        let lines = heights.iter().zip(slopes).flat_map(|(&height, slope)| [height, slope]);
        return [heights[0], S::ZERO].into_iter().chain(lines).chain([heights[count], S::ZERO]).collect();
    }
    let side = |at: usize| space.mix(&[(3.0, slopes[at]), (-3.0, slopes[(at + count - 1) % count])]);
    let sides: Vec<S::Value> = (0..count).map(side).collect();
    let bends = match joining {
        Joining::Periodic => periodic_bends(space, &widths, &sides),
        _ => natural_bends(space, &widths, &sides),
    };
    let mut pieces = Vec::new();
    for (at, width) in widths.iter().enumerate() {
        let slope = space.mix(&[(1.0, slopes[at]), (-2.0 * width / 3.0, bends[at]), (-width / 3.0, bends[at + 1])]);
        let cubic = space.mix(&[(1.0 / (3.0 * width), bends[at + 1]), (-1.0 / (3.0 * width), bends[at])]);
        pieces.extend([heights[at], slope, bends[at], cubic]);
    }
    let width = widths[count - 1];
    let end_slope =
        space.mix(&[(1.0, slopes[count - 1]), (width / 3.0, bends[count - 1]), (2.0 * width / 3.0, bends[count])]);
    [&[heights[0], pieces[1], bends[0], S::ZERO], &pieces[..], &[heights[count], end_slope, bends[count], S::ZERO]]
        .concat()
}

impl Graph {
    /// The curve through some points. The knots rise, and the heights hold params at most.
    pub fn join(&mut self, joining: Joining, knots: &[f64], heights: &[Expr]) -> Joined {
        let Some(terms) = self.terms_of(heights) else {
            let coefficients = coefficients(self, joining, knots, heights);
            let table = self.add_table(joining, knots, Vec::new(), coefficients.iter().map(|e| e.is_zero()).collect());
            return Joined { parts: vec![(Expr::ONE, table, coefficients)] };
        };
        let part = |(term, heights): (Monomial, Vec<f64>)| {
            let coefficients = coefficients(&mut Numbers, joining, knots, &heights);
            let zeros = coefficients.iter().map(|&number| number == 0.0).collect();
            (
                Polynomial::single(term, 1.0).to_expr(self),
                self.add_table(joining, knots, coefficients, zeros),
                Vec::new(),
            )
        };
        Joined { parts: terms.into_iter().map(part).collect() }
    }

    /// The few terms of params that all heights are made of, each with its share in each height.
    fn terms_of(&mut self, heights: &[Expr]) -> Option<BTreeMap<Monomial, Vec<f64>>> {
        if let Some(numbers) = heights.iter().map(|&height| self.value(height)).collect() {
            return Some(BTreeMap::from([(Monomial::new(), numbers)]));
        }
        let mut expander = Expander::new(WORK_PER_HEIGHT * heights.len());
        let mut terms = BTreeMap::new();
        for (at, &height) in heights.iter().enumerate() {
            for (term, share) in expander.expand(self, height)?.0 {
                terms.entry(term).or_insert_with(|| vec![0.0; heights.len()])[at] = share;
            }
            if terms.len() > MOST_TERMS {
                return None;
            }
        }
        Some(terms)
    }

    fn add_table(&mut self, joining: Joining, knots: &[f64], coefficients: Vec<f64>, zeros: Vec<bool>) -> u32 {
        let width = zeros.len() / (knots.len() + 1);
        let zeros_in = |&piece: &usize| zeros[piece * width..][1..width].iter().filter(|&&is_zero| is_zero).count();
        let liveliest = (0..=knots.len()).min_by_key(zeros_in).expect("there are pieces");
        self.tables.push(Arc::new(Table {
            knots: knots.to_vec(),
            width,
            coefficients,
            is_periodic: joining == Joining::Periodic,
            liveliest,
        }));
        self.tables.len() as u32 - 1
    }

    pub fn table(&self, number: u32) -> &Table {
        &self.tables[number as usize]
    }

    /// The height of a curve at x.
    pub fn look_up(&mut self, Joined { parts }: &Joined, mut x: Expr) -> Expr {
        let Some(&(_, first, _)) = parts.first() else { return Expr::ZERO };
        if self.table(first).is_periodic {
            let knots = &self.table(first).knots;
            let [start, period] = [knots[0], knots[knots.len() - 1] - knots[0]].map(|number| self.constant(number));
            let distance = self.sub(x, start);
            let periods = self.div(distance, period);
            let whole = self.unary(Unary::Floor, periods);
            x = self.mul_add(-whole, period, x);
        }
        let place = self.place_in(first, x);
        let piece = self.unary(Unary::Floor, place);
        parts.iter().fold(Expr::ZERO, |sum, (factor, table, coefficients)| {
            let height = self.curve(*table, 0, &[&[x, piece], &coefficients[..]].concat());
            self.mul_add(*factor, height, sum)
        })
    }

    /// What a curve is read at, before a periodic one takes its whole periods off.
    pub fn unwrapped(&self, table: u32, x: Expr) -> Expr {
        let is_floor = |e| self.op(e) == Op::Unary(Unary::Floor);
        match self.pair(x, Op::Add).filter(|_| self.table(table).is_periodic) {
            Some((given, periods)) if is_floor(periods) || self.operands(periods).iter().any(|&e| is_floor(e)) => {
                given.signed_as(x)
            }
            _ => x,
        }
    }

    pub(super) fn place_in(&mut self, table: u32, x: Expr) -> Expr {
        match self.value(x) {
            Some(x) => self.constant(self.table(table).place(x)),
            None => self.intern(Op::Place(table), &[x]),
        }
    }

    pub(super) fn curve(&mut self, number: u32, order: u8, operands: &[Expr]) -> Expr {
        let table = self.tables[number as usize].clone();
        let (&[x, piece], coefficients) = operands.split_first_chunk().expect("a curve has its arguments");
        if usize::from(order) >= table.width {
            return Expr::ZERO;
        }
        if coefficients.is_empty() {
            return match self.value(x).zip(self.value(piece)) {
                Some((x, piece)) => self.constant(table.curve(order.into(), x, piece, |at| table.coefficients[at])),
                None => self.intern(Op::Curve { table: number, order }, operands),
            };
        }
        if coefficients.iter().all(|e| e.is_zero()) {
            return Expr::ZERO;
        }
        // Only a function that runs many times has the array of constants that such a curve reads.
        if self.varies(x) && coefficients.iter().all(|&e| !self.varies(e)) {
            return self.intern(Op::Curve { table: number, order }, operands);
        }
        self.weighted_sum(&table, order, [x, piece], coefficients)
    }

    fn weighted_sum(&mut self, table: &Table, order: u8, arguments: [Expr; ARGUMENTS], coefficients: &[Expr]) -> Expr {
        let weights: Vec<Expr> = (0..coefficients.len()).map(|at| self.weight(table, order, arguments, at)).collect();
        self.dot(&weights, coefficients)
    }

    /// `roots` for a function without constants: each curve that would read some is a sum over its coefficients.
    pub fn without_fitted_curves(&mut self, roots: &[Expr]) -> Vec<Expr> {
        if self.tables.iter().all(|table| !table.coefficients.is_empty()) {
            return roots.to_vec();
        }
        self.rewrite(roots, Deps::VARYING, |graph, node, operands| match (graph.op(node), operands) {
            (Op::Curve { table, order }, &[x, piece, _, ..]) => {
                graph.weighted_sum(&graph.tables[table as usize].clone(), order, [x, piece], &operands[ARGUMENTS..])
            }
            _ => graph.rebuild(node, operands),
        })
    }

    /// The derivative of a curve by the coefficient `at`.
    fn weight(&mut self, table: &Table, order: u8, [x, piece]: [Expr; ARGUMENTS], at: usize) -> Expr {
        let own = at / table.width;
        let power = at % table.width;
        let Some(left) = power.checked_sub(order.into()) else { return Expr::ZERO };
        let [origin, own] = [table.origin(own), own as f64].map(|number| self.constant(number));
        let offset = self.sub(x, origin);
        let raised = self.powi(offset, left as i32);
        let weight = self.scale(falling_factorial(power, order.into()), raised);
        let is_own = self.binary(Binary::Equal, piece, own);
        self.select(is_own, weight, Expr::ZERO)
    }

    pub(super) fn curve_partial(&mut self, node: Expr, table: u32, order: u8, slot: usize) -> Expr {
        let operands = self.operands(node);
        match slot.checked_sub(ARGUMENTS) {
            Some(at) => self.weight(&self.tables[table as usize].clone(), order, [operands[0], operands[1]], at),
            None if slot == 0 => self.curve(table, order + 1, &Vec::from(operands)),
            None => Expr::ZERO,
        }
    }

    /// A curve is linear in its coefficients, so their change makes one more curve.
    pub(super) fn curve_tangent(&mut self, node: Expr, table: u32, order: u8, of_operands: &[Expr]) -> Expr {
        let slope = if of_operands[0].is_zero() { Expr::ZERO } else { self.curve_partial(node, table, order, 0) };
        let changed = [&self.operands(node)[..ARGUMENTS], &of_operands[ARGUMENTS..]].concat();
        let change = if changed.len() > ARGUMENTS { self.curve(table, order, &changed) } else { Expr::ZERO };
        self.mul_add(slope, of_operands[0], change)
    }
}
