//! The trait of a generated plan, for a loaded model.

use lagrange_core::internal::{Role, plan};
use lagrange_runtime::Model;
use lagrange_runtime::internal::{Knot, Phase, Plan, Requirement, Terms};
use lagrange_runtime::nalgebra::DMatrix;

use crate::frame::Arguments;
use crate::mechanism::{Mechanism, State, Vector};

impl Mechanism {
    /// The tables of the scenario with this number, which must be a plan.
    pub(crate) fn plan_at(&self, at: usize) -> &plan::Plan {
        self.interface().scenarios[at].plan.as_ref().expect("a planner is made only of a plan")
    }
}

/// A plan goes by its number among the scenarios.
impl Plan<0> for Mechanism {
    type Wide = Vector;
    type Square = DMatrix<f64>;
    type ByState = DMatrix<f64>;
    type ByInput = DMatrix<f64>;
    type Gain = DMatrix<f64>;
    type Rows = Vector;
    type Slopes = Vector;
    type Knots = Vec<Knot<Self, 0>>;

    fn requirements(&self, plan: usize, phase: Phase) -> &[Requirement] {
        &self.shared.requirements[plan][phase as usize]
    }

    fn is_curved(&self, plan: usize) -> bool {
        self.plan_at(plan).is_curved
    }

    fn plan_values(&self, plan: usize, phase: Phase, state: &State, u: &Vector) -> (f64, Vector) {
        let role = if phase == Phase::Running { Role::RunningValues(plan) } else { Role::FinalValues(plan) };
        self.call(role, &Arguments::of_state(state, u.as_slice()), |results| (results.get(0)[0], results.vector(1)))
    }

    fn plan_terms(&self, plan: usize, phase: Phase, state: &State, u: &Vector) -> Terms<Self, 0> {
        let role = if phase == Phase::Running { Role::RunningTerms(plan) } else { Role::FinalTerms(plan) };
        let width = self.layout().tangent() + self.layout().inputs;
        self.call(role, &Arguments::of_state(state, u.as_slice()), |results| Terms {
            cost: results.get(0)[0],
            rows: results.vector(1),
            gradient: results.vector(2),
            hessian: results.matrix(3, width, width),
            slopes: results.vector(4),
        })
    }

    fn first_guess(&self, plan: usize, state: &State) -> Option<Vector> {
        self.plan_at(plan).has_guess.then(|| self.values(Role::ScenarioControl(plan), state, &self.zero_input()))
    }
}
