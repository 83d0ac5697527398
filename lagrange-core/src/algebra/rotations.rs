//! Rotations in their other forms, with expressions as entries.

use std::array::from_fn;

use super::space::{Mat3, Vec3, skew};
use super::{Binary, Expr, Graph, Unary};

/// Below this squared sine of half an angle, a series gives the angle to rounding.
const SMALL_TURN: f64 = 1e-8;

impl Graph {
    /// R = 1 + 2 (w [v]× + [v]×²) / |q|² for q = (v, w).
    pub fn quaternion_matrix(&mut self, quaternion: [Expr; 4]) -> Mat3 {
        let two = self.constant(2.0);
        let norm_squared = self.dot(&quaternion, &quaternion);
        let factor = self.div(two, norm_squared);
        let [x, y, z, w] = quaternion;
        let v = [x, y, z];
        let scaled = self.scale3(factor, [x, y, z]);
        from_fn(|i| {
            from_fn(|j| {
                let (a, b) = if i == j { ((i + 1) % 3, (i + 2) % 3) } else { (i.min(j), i.max(j)) };
                match i == j {
                    true => self.dot(&[Expr::ONE, -scaled[a], -scaled[b]], &[Expr::ONE, v[a], v[b]]),
                    false => self.dot(&[scaled[a], skew(scaled)[i][j]], &[v[b], w]),
                }
            })
        })
    }

    /// The unit quaternion (x, y, z, w) of a rotation: the largest column of 4 q qᵀ, normalised.
    pub fn quaternion(&mut self, r: Mat3) -> [Expr; 4] {
        let outer: [[Expr; 4]; 4] = from_fn(|i| {
            from_fn(|j| match (i.min(j), i.max(j)) {
                (i, j) if i == j => self.sum((0..3).map(|k| r[k][k].negate_if(i != 3 && i != k)).chain([Expr::ONE])),
                (i, 3) => self.sub(r[(i + 2) % 3][(i + 1) % 3], r[(i + 1) % 3][(i + 2) % 3]),
                (i, j) => self.add(r[i][j], r[j][i]),
            })
        });
        let mut best = outer[3];
        let mut largest = outer[3][3];
        for (i, column) in outer.into_iter().enumerate().take(3) {
            let better = self.binary(Binary::Less, largest, column[i]);
            best = from_fn(|k| self.select(better, column[k], best[k]));
            largest = self.max(largest, column[i]);
        }
        let square = self.dot(&best, &best);
        let length = self.unary(Unary::Sqrt, square);
        best.map(|e| self.div(e, length))
    }

    /// The axis times the angle, which is at most π.
    pub fn logarithm(&mut self, rotation: Mat3) -> Vec3 {
        let [x, y, z, w] = self.quaternion(rotation);
        let square = self.dot(&[x, y, z], &[x, y, z]);
        let sine = self.unary(Unary::Sqrt, square);
        let is_negative = self.binary(Binary::Less, w, Expr::ZERO);
        let cosine = self.select(is_negative, -w, w);
        let half_angle = self.binary(Binary::Atan2, sine, cosine);
        let exact = self.div(half_angle, sine);
        let [bound, sixth] = [SMALL_TURN, 1.0 / 6.0].map(|number| self.constant(number));
        let series = self.mul_add(sixth, square, Expr::ONE);
        let is_small = self.binary(Binary::Less, square, bound);
        let ratio = self.select(is_small, series, exact);
        let factor = self.scale(2.0, ratio);
        let factor = self.select(is_negative, -factor, factor);
        self.scale3(factor, [x, y, z])
    }

    /// Half of R − Rᵀ as a vector: the axis times the sine of the angle.
    pub fn sine_of_turn(&mut self, rotation: Mat3) -> Vec3 {
        from_fn(|i| {
            let (j, k) = ((i + 1) % 3, (i + 2) % 3);
            let twice = self.sub(rotation[k][j], rotation[j][k]);
            self.scale(0.5, twice)
        })
    }
}
