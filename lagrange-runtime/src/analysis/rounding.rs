//! Tells a small value from the rounding of one that is zero, such as cos(π/2).
//!
//! An analysis that follows each variable's own size would take either at its word. So the state, the inputs
//! and the params are moved by a few roundings, and what changes by more than itself has no digit.

use super::algebra::Matrix;
use crate::{Dense, Model, StateOf};

/// The relative size of the least nudge.
const NUDGE: f64 = 16.0 * f64::EPSILON;

/// The values of a function at a point, and how far rounding moves each.
pub struct Rounded {
    /// With zero for those that are all rounding.
    pub values: Matrix,
    pub noise: Matrix,
}

impl Rounded {
    pub fn new<M: Model<T = f64>>(
        model: &M,
        state: &StateOf<M>,
        u: &M::U,
        function: impl Fn(&M, &StateOf<M>, &M::U) -> Matrix,
    ) -> Self {
        let values = function(model, state, u);
        let change = |nudges: f64| {
            let mut x = model.state_to_vector(state);
            let mut u = u.clone();
            let mut params = model.param_vector();
            let mut t = state.t;
            let all = x.flat_mut().iter_mut().chain(u.flat_mut()).chain(params.flat_mut()).chain([&mut t]);
            for (at, entry) in all.enumerate() {
                // No two move alike, so that their difference moves too.
                *entry *= 1.0 + nudges * NUDGE * (1.0 + libm::sin((at * at) as f64) / 2.0);
            }
            let nudged = function(&model.with_param_vector(&params), &model.state_from_vector(t, &x), &u);
            (nudged - &values).map(|change| if change.is_finite() { change.abs() } else { 0.0 })
        };
        // A jump at this very point is on one side only, and is no rounding.
        let [above, below] = [1.0, -1.0].map(|side| change(side).sup(&change(2.0 * side)));
        let noise = above.inf(&below);
        Self { values: without_noise(&values, &noise), noise }
    }
}

pub fn without_noise(values: &Matrix, noise: &Matrix) -> Matrix {
    values.zip_map(noise, |value, noise| if value.abs() <= noise { 0.0 } else { value })
}
