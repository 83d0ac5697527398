//! Constructors that fold constants and signs, so that equal things become one node.

use std::f64::consts::FRAC_PI_2;

use super::{Binary, Expr, Graph, Op, Unary};

/// Constants that agree to this fraction differ by rounding alone, and cancel.
pub(super) const ROUNDING: f64 = 32.0 * f64::EPSILON;
/// Whole powers up to this one become products.
const LARGEST_UNROLLED_POWER: f64 = 64.0;

/// `a + b`, or zero where all that is left is rounding.
pub(super) fn cancelling_sum(a: f64, b: f64) -> f64 {
    let sum = a + b;
    if sum.is_finite() && sum.abs() <= ROUNDING * a.abs() { 0.0 } else { sum }
}

impl Graph {
    pub fn add(&mut self, a: Expr, b: Expr) -> Expr {
        let (a, b) = if a.index() <= b.index() { (a, b) } else { (b, a) };
        if a.is_zero() {
            return b;
        }
        if let (Some(a), Some(b)) = (self.value(a), self.value(b)) {
            return self.constant(cancelling_sum(a, b));
        }
        if a.index() == b.index() {
            return if a == b { self.scale(2.0, a) } else { Expr::ZERO };
        }
        if let Some((x, y)) = self.pair(b, Op::Add) {
            let x = x.signed_as(b);
            let y = y.signed_as(b);
            if x == -a || y == -a {
                return if x == -a { y } else { x };
            }
        }
        self.intern(Op::Add, &[a.node(), b.signed_as(a)]).signed_as(a)
    }

    pub fn sub(&mut self, a: Expr, b: Expr) -> Expr {
        self.add(a, -b)
    }

    pub fn sum(&mut self, terms: impl IntoIterator<Item = Expr>) -> Expr {
        terms.into_iter().fold(Expr::ZERO, |sum, term| self.add(sum, term))
    }

    pub fn mul(&mut self, a: Expr, b: Expr) -> Expr {
        let negate = a.is_negated() != b.is_negated();
        let (a, b) = if a.index() <= b.index() { (a.node(), b.node()) } else { (b.node(), a.node()) };
        if a.is_zero() {
            return Expr::ZERO;
        }
        if a == Expr::ONE {
            return b.negate_if(negate);
        }
        let simpler = match (self.value(a), self.value(b)) {
            (Some(a), Some(b)) => Some(self.constant(a * b)),
            (Some(a), None) => self.rescale(a, b),
            (None, Some(b)) => self.rescale(b, a),
            (None, None) => self.square_of_root(a, b),
        };
        simpler.unwrap_or_else(|| self.intern(Op::Mul, &[a, b])).negate_if(negate)
    }

    /// `c (d x) = (c d) x` for numbers `c` and `d`.
    fn rescale(&mut self, factor: f64, product: Expr) -> Option<Expr> {
        let (x, y) = self.pair(product, Op::Mul)?;
        let (inner, rest) = self.value(x).map(|c| (c, y)).or_else(|| self.value(y).map(|c| (c, x)))?;
        Some(self.scale(factor * inner, rest))
    }

    /// `(c √e) (d √e) = c d e`, which has a slope at `e = 0`; likewise |e| |e| = e².
    fn square_of_root(&mut self, a: Expr, b: Expr) -> Option<Expr> {
        let (root, c) = self.root_factor(a)?;
        let (other, d) = self.root_factor(b)?;
        if root != other {
            return None;
        }
        let weight = self.mul(c, d);
        let inner = self.operands(root)[0];
        let square = if self.op(root) == Op::Unary(Unary::Abs) { self.mul(inner, inner) } else { inner };
        Some(self.mul(weight, square))
    }

    fn root_factor(&self, e: Expr) -> Option<(Expr, Expr)> {
        let is_root = |e| matches!(self.op(e), Op::Unary(Unary::Sqrt | Unary::Abs));
        match self.pair(e, Op::Mul) {
            Some((x, y)) if is_root(y) => Some((y, x)),
            Some((x, y)) if is_root(x) => Some((x, y)),
            _ => is_root(e).then_some((e, Expr::ONE)),
        }
    }

    pub fn scale(&mut self, factor: f64, e: Expr) -> Expr {
        let factor = self.constant(factor);
        self.mul(factor, e)
    }

    /// `a b + c`
    pub fn mul_add(&mut self, a: Expr, b: Expr, c: Expr) -> Expr {
        let product = self.mul(a, b);
        self.add(product, c)
    }

    pub fn dot(&mut self, a: &[Expr], b: &[Expr]) -> Expr {
        a.iter().zip(b).fold(Expr::ZERO, |sum, (&a, &b)| self.mul_add(a, b, sum))
    }

    pub fn div(&mut self, a: Expr, b: Expr) -> Expr {
        let negate = a.is_negated() != b.is_negated();
        let a = a.node();
        let b = b.node();
        let quotient = match (self.value(a), self.value(b)) {
            (Some(a), Some(b)) => self.constant(a / b),
            // The reciprocal of a power of two is exact.
            (None, Some(b)) if b.to_bits() << 12 == 0 => self.scale(1.0 / b, a),
            _ if a.is_zero() => Expr::ZERO,
            _ if a == b => Expr::ONE,
            _ => self.multiple_of(a, b).unwrap_or_else(|| self.intern(Op::Div, &[a, b])),
        };
        quotient.negate_if(negate)
    }

    /// The number c, if `product` is c times `factor`.
    fn multiple_of(&self, product: Expr, factor: Expr) -> Option<Expr> {
        let (x, y) = self.pair(product, Op::Mul)?;
        [(x, y), (y, x)].into_iter().find(|&(c, rest)| rest == factor && self.value(c).is_some()).map(|(c, _)| c)
    }

    pub fn pow(&mut self, base: Expr, exponent: Expr) -> Expr {
        let Some(power) = self.value(exponent) else {
            return self.intern(Op::Binary(Binary::Pow), &[base, exponent]);
        };
        if let Some(base) = self.value(base) {
            return self.constant(base.powf(power));
        }
        if self.op(base) == Op::Unary(Unary::Sqrt) && !base.is_negated() {
            let half = self.constant(power / 2.0);
            return self.pow(self.operands(base)[0], half);
        }
        if power == 0.5 {
            self.unary(Unary::Sqrt, base)
        } else if power.fract() == 0.0 && power.abs() <= LARGEST_UNROLLED_POWER {
            self.powi(base, power as i32)
        } else {
            self.intern(Op::Binary(Binary::Pow), &[base, exponent])
        }
    }

    pub fn powi(&mut self, base: Expr, power: i32) -> Expr {
        match power {
            ..0 => {
                let positive = self.powi(base, -power);
                self.div(Expr::ONE, positive)
            }
            0 => Expr::ONE,
            1 => base,
            _ => {
                let half = self.powi(base, power / 2);
                let even = self.mul(half, half);
                if power % 2 == 0 { even } else { self.mul(even, base) }
            }
        }
    }

    pub fn unary(&mut self, function: Unary, x: Expr) -> Expr {
        use Unary::*;
        if matches!(function, Sin | Cos)
            && let Some(turned) = self.quarter_turned(function, x)
        {
            return turned;
        }
        if let Some(x) = self.value(x) {
            return self.constant(function.apply(x));
        }
        match function {
            Sin | Tan | Asin | Atan | Sinh | Tanh | Asinh | Atanh | Sign => {
                self.intern(Op::Unary(function), &[x.node()]).signed_as(x)
            }
            Cos | Cosh | Abs => self.intern(Op::Unary(function), &[x.node()]),
            Acos | Acosh | Exp | Ln | Sqrt | Floor => self.intern(Op::Unary(function), &[x]),
        }
    }

    /// The sine or cosine of `x + k π/2`, exactly: whoever writes `cos(pi/2)` means zero.
    fn quarter_turned(&mut self, function: Unary, angle: Expr) -> Option<Expr> {
        let (offset, rest) = match self.pair(angle, Op::Add) {
            Some((a, b)) if self.value(a).is_some() => (a.signed_as(angle), b.signed_as(angle)),
            Some((a, b)) => (b.signed_as(angle), a.signed_as(angle)),
            None => (angle, Expr::ZERO),
        };
        let quarters = self.value(offset)? / FRAC_PI_2;
        let whole = quarters.round();
        if !(1.0..=64.0).contains(&whole.abs()) || (quarters - whole).abs() > 4.0 * f64::EPSILON * whole.abs() {
            return None;
        }
        let phase = (whole as i32 + i32::from(function == Unary::Cos)).rem_euclid(4);
        let function = if phase % 2 == 0 { Unary::Sin } else { Unary::Cos };
        Some(self.unary(function, rest).negate_if(phase >= 2))
    }

    pub fn sin_cos(&mut self, angle: Expr) -> (Expr, Expr) {
        (self.unary(Unary::Sin, angle), self.unary(Unary::Cos, angle))
    }

    pub fn binary(&mut self, function: Binary, a: Expr, b: Expr) -> Expr {
        match (self.value(a), self.value(b)) {
            (Some(a), Some(b)) => self.constant(function.apply(a, b)),
            _ if function == Binary::Pow => self.pow(a, b),
            _ => self.intern(Op::Binary(function), &[a, b]),
        }
    }

    pub fn select(&mut self, condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        if let Some(known) = self.value(condition) {
            return if known != 0.0 { then } else { otherwise };
        }
        if then == otherwise {
            return then;
        }
        if let (Op::Select, &[inner, Expr::ZERO, Expr::ONE]) = (self.op(condition), self.operands(condition)) {
            return self.select(inner, otherwise, then);
        }
        self.intern(Op::Select, &[condition, then, otherwise])
    }

    pub fn not(&mut self, condition: Expr) -> Expr {
        self.select(condition, Expr::ZERO, Expr::ONE)
    }

    pub fn and(&mut self, a: Expr, b: Expr) -> Expr {
        if a == b || b == Expr::ONE { a } else { self.select(a, b, Expr::ZERO) }
    }

    pub fn or(&mut self, a: Expr, b: Expr) -> Expr {
        if a == b || b.is_zero() { a } else { self.select(a, Expr::ONE, b) }
    }

    /// The smaller of two; the first at a tie.
    pub fn min(&mut self, a: Expr, b: Expr) -> Expr {
        let second = self.binary(Binary::Less, b, a);
        self.select(second, b, a)
    }

    /// The larger of two; the first at a tie.
    pub fn max(&mut self, a: Expr, b: Expr) -> Expr {
        let second = self.binary(Binary::Less, a, b);
        self.select(second, b, a)
    }

    /// The operation of `node` on other operands.
    pub fn rebuild(&mut self, node: Expr, operands: &[Expr]) -> Expr {
        match self.op(node) {
            Op::Const(_) | Op::Var(_) => node,
            Op::Add => self.add(operands[0], operands[1]),
            Op::Mul => self.mul(operands[0], operands[1]),
            Op::Div => self.div(operands[0], operands[1]),
            Op::Unary(function) => self.unary(function, operands[0]),
            Op::Binary(function) => self.binary(function, operands[0], operands[1]),
            Op::Select => self.select(operands[0], operands[1], operands[2]),
            Op::Call(routine) => self.intern(Op::Call(routine), operands),
            Op::Place(table) => self.place_in(table, operands[0]),
            Op::Curve { table, order } => self.curve(table, order, operands),
            op @ Op::Pick(_) => self.intern(op, operands),
        }
    }
}
