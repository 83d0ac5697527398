//! What a fit gives, and how certain that is.

use alloc::vec::Vec;

use nalgebra::DVector;

use super::log::Repair;
use crate::analysis::Error;
use crate::analysis::algebra::{Matrix, Vector, pseudo_inverse};

/// A combination of params with less effect than this, beside the strongest, has none.
pub const BLIND: f64 = 1e-6;
/// A param is in such a combination from this squared share on, and two are in the same from this product of shares on.
const LEAST_SHARE: f64 = 1e-6;
const LEAST_TIE: f64 = 1e-4;

/// What a log says about the params.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit<M> {
    /// The model with the fitted params.
    pub model: M,
    /// The standard deviation of each fitted param, for independent noise on the measurements. With noisy
    /// inputs it comes from the scatter between parts of the log. It is infinite for a param in `confounded`.
    pub deviations: DVector<f64>,
    /// Groups of places in the param vector that the log cannot tell apart; a param that is alone in
    /// its group has no effect. Along those directions the params stay as they started.
    pub confounded: Vec<Vec<usize>>,
    /// The entries of a change of state that the log measures.
    pub channels: Vec<usize>,
    /// The root mean square of what is left in each of those.
    pub residuals: DVector<f64>,
    /// How alike the residuals of neighbouring rows are: near 0 for noise. Near 1, they are an error of
    /// the model or of the inputs, and the deviations are too small.
    pub correlation: f64,
    /// Whether the search ended before the best params: it made no more progress where its derivatives promised
    /// some, or the rows are too far apart to integrate between them. The params and deviations are then in doubt.
    pub stopped_short: bool,
    /// If not, the search was ended, or ran out of iterations, and the params are only the best so far.
    pub has_converged: bool,
    /// What was done about the log's flaws.
    pub repairs: Vec<Repair>,
}

/// What the triangular factor of a least squares problem, in units of the noise, says of its unknowns.
pub struct Certainty {
    pub inverse: Matrix,
    /// Places among the unknowns.
    confounded: Vec<Vec<usize>>,
}

impl Certainty {
    pub fn of(triangle: &Matrix) -> Result<Self, Error> {
        let inverse = pseudo_inverse(triangle, BLIND)?;
        let count = triangle.ncols();
        Ok(Self { confounded: groups(&(Matrix::identity(count, count) - &inverse * triangle)), inverse })
    }

    /// `deviation` of each unknown that is determined.
    pub fn deviations(&self, deviation: impl Fn(usize) -> f64) -> Vector {
        let is_blind = |at: usize| self.confounded.iter().flatten().any(|&blind| blind == at);
        Vector::from_fn(self.inverse.nrows(), |at, _| if is_blind(at) { f64::INFINITY } else { deviation(at) })
    }

    /// By places in the param vector.
    pub fn confounded(&self, fitted: &[usize]) -> Vec<Vec<usize>> {
        self.confounded.iter().map(|group| group.iter().map(|&at| fitted[at]).collect()).collect()
    }
}

/// How alike the columns of `misses` are to those `lag` after them.
pub fn correlation(misses: &Matrix, lag: usize) -> f64 {
    let pairs = misses.ncols().saturating_sub(lag);
    misses.columns(misses.ncols() - pairs, pairs).dot(&misses.columns(0, pairs))
        / misses.norm_squared().max(f64::MIN_POSITIVE)
}

/// The sets of params that a projector onto the directions without effect ties together.
fn groups(projector: &Matrix) -> Vec<Vec<usize>> {
    let mut groups = Vec::<Vec<usize>>::new();
    for at in (0..projector.nrows()).filter(|&at| projector[(at, at)] > LEAST_SHARE) {
        let (tied, others): (Vec<_>, Vec<_>) =
            groups.into_iter().partition(|group| group.iter().any(|&other| projector[(at, other)].abs() > LEAST_TIE));
        let mut group = [tied.concat(), alloc::vec![at]].concat();
        group.sort_unstable();
        groups = [others, alloc::vec![group]].concat();
    }
    groups
}
