//! Gauss's rules on the interval from 0 to 1, and the degree that tells which of them is exact.

use std::f64::consts::PI;

use super::{Expr, Graph, Map, Op};

/// Newton's method starts within 1e-3 of a root, and doubles the digits each time.
const NEWTON_STEPS: usize = 5;

#[derive(Clone, Copy)]
pub struct Point {
    pub place: f64,
    pub weight: f64,
}

/// Legendre's polynomial of degree n and its slope, by Bonnet's recursion.
fn legendre(n: usize, x: f64) -> (f64, f64) {
    let mut lower = 1.0;
    let mut value = x;
    for degree in (2..=n).map(|degree| degree as f64) {
        (lower, value) = (value, ((2.0 * degree - 1.0) * x * value - (degree - 1.0) * lower) / degree);
    }
    (value, n as f64 * (lower - x * value) / ((1.0 - x) * (1.0 + x)))
}

/// It is exact up to the degree 2 n − 1.
pub fn gauss(n: usize) -> Vec<Point> {
    let point = |at: usize| {
        let guess = -(PI * (at as f64 + 0.75) / (n as f64 + 0.5)).cos();
        let root = (0..NEWTON_STEPS).fold(guess, |x, _| {
            let (value, slope) = legendre(n, x);
            x - value / slope
        });
        let root = if 2 * at + 1 == n { 0.0 } else { root };
        let (_, slope) = legendre(n, root);
        Point { place: (1.0 + root) / 2.0, weight: 1.0 / ((1.0 - root) * (1.0 + root) * slope * slope) }
    };
    (0..n).map(point).collect()
}

/// The same after x = sin²(π u / 2), which makes a square root at either end smooth.
pub fn crowded(n: usize) -> Vec<Point> {
    let moved = |Point { place, weight }| {
        let angle: f64 = PI * place;
        Point { place: (angle / 2.0).sin().powi(2), weight: weight * PI / 2.0 * angle.sin() }
    };
    gauss(n).into_iter().map(moved).collect()
}

impl Graph {
    /// The highest degree of `roots` in a variable, if they are polynomials in it.
    pub fn degree(&self, roots: &[Expr], variable: Expr) -> Option<usize> {
        let mut degrees = Map::<Expr, usize>::default();
        let known = |degrees: &Map<Expr, usize>, e: Expr| degrees.get(&e.node()).copied().unwrap_or(0);
        for node in self.reach_holding(roots, self.deps(variable)) {
            let of: Vec<usize> = self.operands(node).iter().map(|&e| known(&degrees, e)).collect();
            let own = match (self.op(node), &of[..]) {
                (Op::Var(_), _) => usize::from(node == variable),
                (Op::Add, &[a, b]) | (Op::Select, &[0, a, b]) => a.max(b),
                (Op::Mul, &[a, b]) => a.checked_add(b)?,
                (Op::Div, &[a, 0]) => a,
                _ => of.iter().all(|&degree| degree == 0).then_some(0)?,
            };
            degrees.insert(node, own);
        }
        Some(roots.iter().map(|&root| known(&degrees, root)).max().unwrap_or(0))
    }
}
