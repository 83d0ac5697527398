//! How a search ends.

use core::fmt::{self, Debug, Display, LowerExp};

/// The figures of a plan that is met.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solved<T> {
    /// The sum of its costs.
    pub cost: T,
    /// The iterations that it took.
    pub iterations: usize,
    /// The most by which a row misses, in that row's own unit.
    pub violation: T,
}

/// Where a motion misses its plan most, for the size of the row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Miss<T> {
    /// The place of the comparison among those of the plan's `require`s, from zero.
    pub number: usize,
    /// The comparison as it was written. It is empty for a model that was loaded at run time.
    pub text: &'static str,
    /// The time.
    pub t: T,
    /// The difference of its two sides.
    pub by: T,
}

/// Why there is no plan. The planner keeps the motion at which it gave up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Unplanned<T> {
    /// From each first guess, the search came to a motion that misses a row, and no motion near that misses less.
    Unmet(Miss<T>),
    /// The search did not converge. It may have ended with a row missed.
    Unsettled(Option<Miss<T>>),
    /// At the first guess and this time, the dynamics, a cost, a row or a derivative of those is not finite.
    Undefined(T),
}

impl<T: Display + LowerExp> Display for Miss<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.text {
            "" => write!(f, "`require` number {}", self.number + 1)?,
            text => write!(f, "`require {text}`")?,
        }
        write!(f, " is missed by {:.2e} at t = {:.4}", self.by, self.t)
    }
}

impl<T: Display + LowerExp> Display for Unplanned<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unmet(miss) => write!(f, "no motion was found that meets the plan: {miss}"),
            Self::Unsettled(Some(miss)) => write!(f, "the search did not converge: {miss}"),
            Self::Unsettled(None) => write!(f, "the search did not converge, though it meets every `require`"),
            Self::Undefined(t) => {
                write!(f, "the plan or a derivative of it is not finite at its first guess, at t = {t:.4}")
            }
        }
    }
}

impl<T: Debug + Display + LowerExp> core::error::Error for Unplanned<T> {}
