//! The trait of a model that moves.

use super::base::{Model, StateOf};
use super::dense::{Dense, joined};
use super::step::Explicit;
use super::switches::{self, Branch, Event, Row};
use crate::batch::{self, Group};
use crate::stepped::{self, scene::Scene};
use crate::{Float, Real};

/// Writes the derivatives of the state's rate by the state as one vector, then by the inputs.
pub type RateJacobian<M> = fn(&M, &StateOf<M>, &<M as Model>::U, &mut [<M as Model>::T]);

/// The rows at one state, by slot.
pub struct RowValues<M: Dynamics> {
    /// J q̇ + b
    pub rates: M::E,
    /// The rate of that at q̈ = 0.
    pub drifts: M::E,
    /// The size of a friction while it slides. For a slip it is per unit of the contact's force.
    pub sliding: M::E,
    /// The same at rest.
    pub holding: M::E,
    /// Each J, at its offset.
    pub jacobians: M::VE,
}

/// The constraints of a model at one state.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Constraints<M: Dynamics> {
    /// Each row's c.
    pub residuals: M::C,
    /// A q̇ + b: the rate of a holonomic row, and c itself for a velocity row.
    pub rates: M::C,
    /// A
    pub jacobian: M::CV,
}

impl<M: Dynamics> Constraints<M> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn new(residuals: M::C, rates: M::C, jacobian: M::CV) -> Self {
        Self { residuals, rates, jacobian }
    }
}

/// The equations of motion, W q̈ = RHS + Aᵀ λ. The generator implements this for a model with an energy.
#[allow(non_snake_case, reason = "W and RHS are the symbols of the equations")]
pub trait Dynamics: Model {
    /// A square matrix on the velocities.
    type W: Dense<Self::T>;
    /// One number for each row of the constraints.
    type C: Dense<Self::T>;
    /// The rows of the constraints, on the velocities.
    type CV: Dense<Self::T>;
    /// One number for each slot of what switches.
    #[doc(hidden)]
    type E: Dense<Self::T>;
    /// The entries of all [`Row`]s.
    #[doc(hidden)]
    type VE: Dense<Self::T>;
    /// Room for one constrained solve.
    #[doc(hidden)]
    type Scratch: Dense<Self::T>;
    /// The same model on other scalars.
    #[doc(hidden)]
    type Lanes<L: Real<Scalar = <Self::T as Real>::Scalar>>: Dynamics<T = L>;
    /// Lets the implicit method ask any model for the Jacobian that only some have.
    #[doc(hidden)]
    const RATE_JACOBIAN: Option<RateJacobian<Self>> = None;

    /// Whether it may have a [`scene`](Self::scene). If not, no code for one is compiled.
    #[doc(hidden)]
    const MAY_TOUCH: bool = false;

    /// Whether its runs take only explicit methods, so that no code for the others is compiled.
    #[doc(hidden)]
    const ONLY_EXPLICIT: bool = false;

    /// One model from one for each lane.
    #[doc(hidden)]
    fn in_lanes<'a, L: Real<Scalar = <Self::T as Real>::Scalar>>(model: impl Fn(usize) -> &'a Self) -> Self::Lanes<L>;

    #[doc(hidden)]
    #[inline]
    fn has_inputs_in_energy(&self) -> bool {
        false
    }

    /// The fixed step that a robot's file asks for.
    #[doc(hidden)]
    #[inline]
    fn usual_step(&self) -> Option<f64> {
        None
    }

    /// The limit that a robot's file sets on the magnitude of each input, if it sets any.
    #[doc(hidden)]
    #[inline]
    fn most_efforts(&self) -> Option<Self::U> {
        None
    }

    /// Whether a force or an energy is a function of time.
    #[doc(hidden)]
    #[inline]
    fn depends_on_time(&self) -> bool {
        false
    }

    #[doc(hidden)]
    #[inline]
    fn events(&self) -> &[Event] {
        &[]
    }

    #[doc(hidden)]
    #[inline]
    fn branches(&self) -> &[Branch] {
        &[]
    }

    /// By rising `first`.
    #[doc(hidden)]
    fn rows(&self) -> impl Iterator<Item = Row> {
        switches::first_format::rows(self)
    }

    /// The velocities in the order in which rows count them, unless that is their own.
    #[doc(hidden)]
    #[inline]
    fn row_order(&self) -> Option<&[usize]> {
        None
    }

    /// The value of each event and branch, and each event's guard as 1 or 0.
    #[doc(hidden)]
    fn surfaces(&self, state: &StateOf<Self>, u: &Self::U, _modes: &Self::E) -> (Self::E, Self::E) {
        self.event_values(state, u)
    }

    /// q̈, ż and the power, with each branch held in its mode.
    #[doc(hidden)]
    fn locked_dynamics(&self, state: &StateOf<Self>, u: &Self::U, _modes: &Self::E) -> (Self::V, Self::Z, Self::T) {
        (self.forward_dynamics(state, u), self.z_dot(state, u), self.power(state, u))
    }

    /// The momentum and the energy, likewise.
    #[doc(hidden)]
    fn locked_balance(&self, state: &StateOf<Self>, u: &Self::U, _modes: &Self::E) -> (Self::V, Self::T) {
        (self.momentum(state), self.energy(state, u))
    }

    /// A scenario's inputs, likewise, if they have a branch.
    #[doc(hidden)]
    fn locked_control(&self, _scenario: usize, _state: &StateOf<Self>, _modes: &Self::E) -> Option<Self::U> {
        None
    }

    #[doc(hidden)]
    fn row_values(&self, state: &StateOf<Self>, _u: &Self::U, _modes: &Self::E) -> RowValues<Self> {
        switches::first_format::row_values(self, state)
    }

    /// The restitution of each row, by slot.
    #[doc(hidden)]
    fn restitutions(&self, state: &StateOf<Self>, u: &Self::U) -> Self::E {
        switches::first_format::restitutions(self, state, u)
    }

    /// The change of q̇ by an impulse, with the constraints kept.
    #[doc(hidden)]
    fn response(&self, state: &StateOf<Self>, _modes: &Self::E, impulse: &Self::V) -> Self::V {
        switches::first_format::response(self, state, impulse)
    }

    /// (q, q̇, z) after an event. Of an event that has rows, only z counts.
    #[doc(hidden)]
    fn after_event(&self, _event: usize, state: &StateOf<Self>, _u: &Self::U) -> Self::X {
        self.state_to_vector(state)
    }

    /// The tables of its contacts, frictions and solids.
    #[doc(hidden)]
    #[inline]
    fn scene(&self) -> Option<Scene<'_>> {
        None
    }

    /// Hands over the scene's values for a step of length `h`, in which `qdd` has led to this velocity in half that time.
    #[doc(hidden)]
    fn stage(&self, _state: &StateOf<Self>, _qdd: &Self::V, _u: &Self::U, _h: Self::T, _read: impl FnOnce(&[Self::T])) {
    }

    /// Only generated source of format 1 has this, in place of `surfaces`.
    #[doc(hidden)]
    fn event_values(&self, _state: &StateOf<Self>, _u: &Self::U) -> (Self::E, Self::E) {
        (Dense::zeroed(0, 1), Dense::zeroed(0, 1))
    }

    /// Only generated source of format 1 has this: for each event its rate, its drift and its whole row.
    #[doc(hidden)]
    fn contacts(&self, _state: &StateOf<Self>) -> (Self::E, Self::E, Self::VE) {
        (Dense::zeroed(0, 1), Dense::zeroed(0, 1), Dense::zeroed(0, 0))
    }

    /// The mass matrix ∂²L/∂q̇², with both triangles filled.
    fn get_W(&self, state: &StateOf<Self>) -> Self::W;

    /// Q + ∂L/∂q − (∂²L/∂q̇∂q) q̇ − ∂²L/∂q̇∂t
    fn get_RHS(&self, state: &StateOf<Self>, u: &Self::U) -> Self::V;

    /// The accelerations q̈. It never panics; where W is singular, they are not finite.
    fn forward_dynamics(&self, state: &StateOf<Self>, u: &Self::U) -> Self::V;

    /// W q̈ − RHS with the inputs at zero: the generalized force that gives the accelerations `qdd`.
    fn inverse_dynamics(&self, state: &StateOf<Self>, qdd: &Self::V) -> Self::V;

    /// W q̈ − RHS: the generalized force still to supply, besides that of the inputs `u`.
    fn required_force(&self, state: &StateOf<Self>, qdd: &Self::V, u: &Self::U) -> Self::V;

    /// q̇·∂L/∂q̇ − L
    fn energy(&self, state: &StateOf<Self>, u: &Self::U) -> Self::T;

    /// The rate of the energy at constant inputs: the power of the forces, and of explicit time.
    fn power(&self, state: &StateOf<Self>, u: &Self::U) -> Self::T;

    /// ∂L/∂q̇
    fn momentum(&self, state: &StateOf<Self>) -> Self::V;

    /// ∂L/∂q + Q. For coordinates without constraints, that is the rate of the momentum.
    fn momentum_rate(&self, state: &StateOf<Self>, u: &Self::U) -> Self::V;

    /// The rates of the first-order states.
    #[inline]
    fn z_dot(&self, _state: &StateOf<Self>, _u: &Self::U) -> Self::Z {
        Dense::zeroed(0, 1)
    }

    /// λ, with the rows in the order written. Where rows are redundant, it is the least-norm one.
    #[inline]
    fn multipliers(&self, _state: &StateOf<Self>, _u: &Self::U) -> Self::C {
        Dense::zeroed(0, 1)
    }

    /// The residuals of the constraints, and their Jacobian.
    #[inline]
    fn constraints(&self, _state: &StateOf<Self>) -> Constraints<Self> {
        Constraints {
            residuals: Dense::zeroed(0, 1),
            rates: Dense::zeroed(0, 1),
            jacobian: Dense::zeroed(0, self.layout().velocities),
        }
    }

    /// The rate of the state as one vector.
    #[inline(always)]
    fn rate(&self, state: &StateOf<Self>, u: &Self::U) -> Self::X {
        joined([self.position_rate(state).flat(), self.forward_dynamics(state, u).flat(), self.z_dot(state, u).flat()])
    }

    /// The state after one step of length `h` with constant inputs. It keeps quaternions at length 1,
    /// but leaves the drift of constraints, which a [`Simulation`](crate::Simulation) removes.
    ///
    /// Contacts, stops and frictions act by Moreau's method, which has one pass for an Euler method and two for `Rk4`.
    #[inline(always)]
    fn step(&self, method: Explicit, state: &StateOf<Self>, u: &Self::U, h: Self::T) -> StateOf<Self> {
        if Self::MAY_TOUCH
            && let Some(scene) = self.scene()
        {
            return stepped::with_contacts(self, &scene, method, state, u, h);
        }
        method.step(
            self,
            state,
            h,
            #[inline(always)]
            |state, _| self.rate(state, u),
        )
    }

    /// [`forward_dynamics`](Self::forward_dynamics) of each state with its inputs, in the widest vector
    /// registers that the processor has. A state that is singular or not finite spoils only its own result.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    #[track_caller]
    fn forward_dynamics_batch(&self, states: &[StateOf<Self>], u: &[Self::U], qdd: &mut [Self::V])
    where
        Self::T: Float,
    {
        batch::run(self, &batch::Forward, 1, Group { states, given: u, results: qdd });
    }

    /// [`inverse_dynamics`](Self::inverse_dynamics) of each state, as in [`forward_dynamics_batch`](Self::forward_dynamics_batch).
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    #[track_caller]
    fn inverse_dynamics_batch(&self, states: &[StateOf<Self>], qdd: &[Self::V], forces: &mut [Self::V])
    where
        Self::T: Float,
    {
        batch::run(self, &batch::Inverse, 1, Group { states, given: qdd, results: forces });
    }

    /// The same number of [`step`](Self::step)s from each start, as in [`forward_dynamics_batch`](Self::forward_dynamics_batch).
    /// `u` has the inputs of each step, one rollout after the other, and `states` gets the state after each step.
    ///
    /// # Panics
    ///
    /// Unless `u` and `states` have one length, which is a multiple of that of `starts`.
    #[track_caller]
    fn rollout_batch(
        &self,
        method: Explicit,
        starts: &[StateOf<Self>],
        u: &[Self::U],
        h: Self::T,
        states: &mut [StateOf<Self>],
    ) where
        Self::T: Float,
    {
        let steps = u.len().checked_div(starts.len()).unwrap_or(0);
        batch::run(
            self,
            &batch::Rollout { method, h, steps },
            steps,
            Group { states: starts, given: u, results: states },
        );
    }
}
