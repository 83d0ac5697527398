//! What the program must know of the equations to say that a result at one state is doubtful.

use super::Equations;
use crate::algebra::{Expr, Kind, Rounded, Symbol, Tape};

/// The share of the accelerations that a solve may leave as error in each.
const SOLVED: f64 = 1e-10;

impl Equations {
    /// The first row whose A q̈ + γ is not zero. The solver passes over a row that follows from the others in A,
    /// so this is one that asks for another acceleration than they do. `scale` is the size of the terms of q̈.
    pub fn unmet_row<'a>(&mut self, variables: impl Fn(Kind) -> &'a [f64], scale: &[f64]) -> Option<usize> {
        let rows = self.constraint_accelerations();
        let rows: Vec<Expr> = self.model.chart.lower(&mut self.model.graph, &rows);
        let variable = |Symbol { kind, index }| Rounded {
            value: variables(kind)[index],
            error: if kind == Kind::Acceleration {
                SOLVED * scale[index]
            } else {
                SOLVED * variables(kind)[index].abs()
            },
        };
        let misses = Tape::new(&self.model.graph, &rows).run(variable, |_, argument| argument);
        misses.into_iter().position(|miss| miss.value.is_finite() && !miss.is_zero())
    }
}
