//! A function that is a polynomial between knots. The graph and a program share it.
//!
//! n knots make n + 1 pieces. The first and the last go on without end, and each piece is written in the distance from the
//! knot at its left, or the first from the first knot. The runtime's `table.rs` and `emit/c/table.c` look up the same way.

#[derive(Debug)]
pub struct Table {
    /// They rise, and there are at least two.
    pub knots: Vec<f64>,
    /// The coefficients of one piece.
    pub width: usize,
    /// Piece by piece, by rising power. It is empty if they hold params.
    pub coefficients: Vec<f64>,
    pub is_periodic: bool,
    /// A piece in which the fewest coefficients are zero.
    pub liveliest: usize,
}

/// The factor that `order` derivatives give the power `power`.
pub fn falling_factorial(power: usize, order: usize) -> f64 {
    (power + 1 - order..=power).product::<usize>() as f64
}

impl Table {
    /// The coefficients of all pieces.
    pub fn size(&self) -> usize {
        (self.knots.len() + 1) * self.width
    }

    /// The number of x's piece, and as its fraction how far x is along that. It rises with x without a jump, so a run
    /// finds each knot as it finds the step of a `floor`.
    pub fn place(&self, x: f64) -> f64 {
        let piece = self.knots.partition_point(|&knot| knot <= x);
        let left = piece.clamp(1, self.knots.len() - 1) - 1;
        let along = (x - self.knots[left]) / (self.knots[left + 1] - self.knots[left]);
        let inside = along.clamp(0.0, 1.0);
        let beyond = along - inside;
        (left + 1) as f64 + inside + beyond / (1.0 + 2.0 * beyond.abs())
    }

    /// The knot that a piece is written from.
    pub fn origin(&self, piece: usize) -> f64 {
        self.knots[piece.saturating_sub(1)]
    }

    /// A derivative of one piece's polynomial, at any x.
    pub fn curve(&self, order: usize, x: f64, piece: f64, coefficient: impl Fn(usize) -> f64) -> f64 {
        let piece = (piece as usize).min(self.knots.len());
        let offset = x - self.origin(piece);
        let term = |power| falling_factorial(power, order) * coefficient(piece * self.width + power);
        (order..self.width).rev().fold(0.0, |sum, power| sum * offset + term(power))
    }
}
