//! What a run is asked to do.

use super::rounding::slack;
use crate::stepped::scene::{Rule, Scene};
use crate::{Dense, Dynamics, Float, Model, Real, StateOf};

/// In seconds, for a method with a fixed step.
pub const DEFAULT_STEP: f64 = 1e-3;
const DEFAULT_TOLERANCE: f64 = 1e-10;
/// The least default tolerance, in units of the scalar's rounding: 1e-5 in `f32`.
const FINEST_DEFAULT: f64 = 84.0;

#[derive(Clone)]
pub struct Settings<M: Model> {
    pub model: M,
    pub start: StateOf<M>,
    /// The argument of [`assemble`](crate::assemble).
    pub guessed: M::X,
    pub duration: M::T,
    pub method: Option<Method>,
    pub step: Option<M::T>,
    pub tolerance: Option<M::T>,
    pub interval: Option<M::T>,
    /// How long each input is held; zero if it is continuous.
    pub periods: M::U,
    /// The scenario whose control gives the inputs.
    pub scenario: Option<usize>,
    /// Whether a closure gives the inputs at every state, which must then have no memory.
    pub has_closure: bool,
    /// Whether samples have reactions even if no output reads them.
    pub has_reactions: bool,
}

impl<M: Dynamics<T: Float>> Settings<M> {
    pub fn method(&self) -> Method {
        self.method.unwrap_or_else(|| Method::default_for(&self.model))
    }

    /// The model's scene, if its contacts are left to the stepped way.
    pub fn stepped_scene(&self) -> Option<Scene<'_>> {
        scene_of(&self.model).filter(|scene| scene.needs_steps() || self.method == Some(Method::Moreau))
    }

    pub fn fixed_step(&self) -> M::T {
        self.step.unwrap_or(M::T::lit(self.model.usual_step().unwrap_or(DEFAULT_STEP)))
    }

    pub fn tolerance(&self) -> M::T {
        self.tolerance.unwrap_or(Float::max(M::T::lit(DEFAULT_TOLERANCE), M::T::lit(FINEST_DEFAULT) * M::T::EPSILON))
    }

    /// Why no run can start, if none can.
    pub fn check(&self) -> Result<(), &'static str> {
        let zero = M::T::lit(0.0);
        let end = self.start.t.abs() + self.duration;
        let resolves = |span: &M::T| span.is_finite() && *span > slack(end);
        let demand = |holds: bool, reason| if holds { Ok(()) } else { Err(reason) };
        demand(self.duration >= zero && end.is_finite(), "the duration must be finite, and not negative")?;
        demand(self.step.iter().all(resolves), "the step must be positive, and large enough to advance the time")?;
        demand(
            self.interval.iter().all(resolves),
            "the interval must be positive, and large enough to advance the time",
        )?;
        demand(
            self.periods.flat().iter().all(|period| *period == zero || resolves(period)),
            "a control's period must be positive, and large enough to advance the time",
        )?;
        demand(
            self.tolerance() >= M::T::EPSILON && self.tolerance() < M::T::lit(1.0),
            "the tolerance must be between the scalar's rounding and 1",
        )?;
        self.method().serves(&self.model)
    }
}

#[inline]
pub fn scene_of<M: Dynamics>(model: &M) -> Option<Scene<'_>> {
    if M::MAY_TOUCH { model.scene() } else { None }
}

/// How a [`Simulation`](crate::Simulation) steps through time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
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
    /// Moreau and Jean's method, with a fixed step that solves for the impulses of contacts. It is the default for
    /// solids, and for slips of two entries. A model with nothing to touch gets [`Rk4`](Self::Rk4).
    Moreau,
}

impl Method {
    /// Whether it chooses its own steps.
    pub fn is_adaptive(self) -> bool {
        matches!(self, Self::Dopri5 | Self::Dop853 | Self::Radau)
    }

    /// The method of a run that names none.
    #[doc(hidden)]
    pub fn default_for<M: Dynamics>(model: &M) -> Self {
        if scene_of(model).is_some_and(|scene| scene.needs_steps()) { Self::Moreau } else { Self::default() }
    }

    pub(super) fn is_variational(self) -> bool {
        matches!(self, Self::Variational2 | Self::Variational4)
    }

    pub(super) fn explicit(self) -> Option<crate::Explicit> {
        match self {
            Self::Euler => Some(crate::Explicit::Euler),
            Self::SemiImplicitEuler => Some(crate::Explicit::SemiImplicitEuler),
            Self::Rk4 | Self::Moreau => Some(crate::Explicit::Rk4),
            _ => None,
        }
    }

    fn serves<M: Dynamics>(self, model: &M) -> Result<(), &'static str> {
        let layout = model.layout();
        let scene = scene_of(model);
        Err(match self {
            _ if self.explicit().is_none() && scene.is_some_and(|scene| scene.needs_steps()) => {
                "this method cannot serve solids that collide, or a slip of two entries: take `moreau`"
            }
            Self::Moreau if scene.is_none() && model.events().iter().any(|event| event.is_contact) => {
                "this source was generated before `moreau` was: generate it again"
            }
            Self::Radau if M::RATE_JACOBIAN.is_none() => {
                "the Radau method needs the Jacobian: add `derive linearize;` to the model"
            }
            Self::Variational2 | Self::Variational4 => match () {
                () if layout.has_rotations() => {
                    "a variational method cannot serve a free body or a ball joint: take `dop853` or `rk4`"
                }
                () if !model.events().is_empty() => "a variational method cannot serve events: take `dop853` or `rk4`",
                () if scene.is_some_and(|scene| scene.lines.iter().any(|line| line.rule != Rule::Joint)) => {
                    "a variational method cannot serve friction: take `dop853` or `rk4`"
                }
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
