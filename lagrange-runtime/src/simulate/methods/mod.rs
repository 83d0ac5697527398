//! The methods of integration.

mod adaptive;
mod fixed;
#[cfg(feature = "alloc")]
mod radau;
pub mod tableaux;
mod variational;

pub use adaptive::Adaptive;
#[cfg(feature = "alloc")]
pub use fixed::Grid;
pub use fixed::{Fixed, Hermite};
#[cfg(feature = "alloc")]
pub use radau::Radau;
pub use variational::Variational;

use super::system::System;
use super::{Cause, Sample};
use crate::{Dynamics, Model, StateOf};

/// In seconds, for a method with a fixed step.
pub const DEFAULT_STEP: f64 = 1e-3;

/// How a [`Simulation`](super::Simulation) steps through time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Explicit Euler: order 1, with a fixed step. It gains energy.
    Euler,
    /// Order 1, with a fixed step: the velocities first, then the positions with the new ones.
    SemiImplicitEuler,
    /// The classical Runge–Kutta method: order 4, with a fixed step.
    Rk4,
    /// Dormand and Prince's adaptive 5(4) pair.
    Dopri5,
    /// Dormand and Prince's adaptive method of order 8.
    #[default]
    Dop853,
    /// Variational, of order 2, with a fixed step. Its energy error stays bounded, and it keeps
    /// holonomic constraints exactly.
    Variational2,
    /// The same of order 4.
    Variational4,
    /// Radau IIA: implicit, adaptive and of order 5, for stiff models. It needs `derive linearize`.
    Radau,
}

impl Method {
    /// Whether it chooses its own steps.
    pub fn is_adaptive(self) -> bool {
        matches!(self, Self::Dopri5 | Self::Dop853 | Self::Radau)
    }

    #[cfg(feature = "alloc")]
    pub(super) fn explicit(self) -> Option<crate::Explicit> {
        match self {
            Self::Euler => Some(crate::Explicit::Euler),
            Self::SemiImplicitEuler => Some(crate::Explicit::SemiImplicitEuler),
            Self::Rk4 => Some(crate::Explicit::Rk4),
            _ => None,
        }
    }

    pub(super) fn serves<M: Dynamics>(self, model: &M) -> Result<(), &'static str> {
        let layout = model.layout();
        Err(match self {
            Self::Radau if M::RATE_JACOBIAN.is_none() => {
                "the Radau method needs the Jacobian: add `derive linearize;` to the model"
            }
            Self::Variational2 | Self::Variational4 => match () {
                () if !layout.free.is_empty() => {
                    "a variational method cannot serve a free body: take `dop853` or `rk4`"
                }
                () if !model.events().is_empty() => "a variational method cannot serve events: take `dop853` or `rk4`",
                () if layout.states > 0 => {
                    "a variational method cannot serve first-order states: take `dop853` or `rk4`"
                }
                () if layout.holonomic.contains(&false) => {
                    "a variational method cannot serve a velocity constraint: take `dop853` or `rk4`"
                }
                () => return Ok(()),
            },
            _ => return Ok(()),
        })
    }
}

/// A state, and the work of the forces up to it.
pub type Reached<M> = (StateOf<M>, <M as Model>::T);

pub trait Stepper<M: Dynamics, C> {
    /// One step, which ends at `stop` or before.
    fn step(&mut self, system: &mut System<M, C>, from: &Sample<M>, stop: M::T) -> Result<Reached<M>, Cause>;

    /// The solution inside the last step, if the method has it.
    fn interpolate(&mut self, _system: &mut System<M, C>, _t: M::T) -> Option<Reached<M>> {
        None
    }

    /// The next step does not go on smoothly from the last.
    fn restart(&mut self) {}

    /// Whether its steps must be projected onto the constraints.
    fn drifts(&self) -> bool {
        true
    }

    fn rejected(&self) -> u64 {
        0
    }
}
