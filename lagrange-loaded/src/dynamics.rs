//! The traits of a generated model, for a loaded one.

use lagrange_core::internal::Role;
use lagrange_runtime::internal::scene::Scene;
use lagrange_runtime::internal::{Branch, Event, List, RateJacobian, Row, RowValues, linearization, rate_jacobian};
use lagrange_runtime::nalgebra::DMatrix;
use lagrange_runtime::{Constraints, Dynamics, Layout, Linearization, Linearize, Model, Real};

use crate::frame::Arguments;
use crate::mechanism::{Mechanism, Results, State, Vector};
use crate::scenery::Scenery;

impl<T: Real> Results<'_, T> {
    #[inline]
    fn vector(&self, at: usize) -> Vector<T> {
        self.get(at).to_vec().into()
    }

    fn matrix(&self, at: usize, rows: usize, columns: usize) -> DMatrix<T> {
        DMatrix::from_vec(rows, columns, self.get(at).to_vec())
    }
}

fn empty<T: Real>() -> Vector<T> {
    Vec::new().into()
}

fn in_modes<'a, T: Real>(state: &'a State<T>, u: &'a [T], modes: &'a Vector<T>) -> Arguments<'a, T> {
    Arguments { modes: modes.as_slice(), ..Arguments::of_state(state, u) }
}

impl<T: Real<Scalar = f64>> Mechanism<T> {
    /// A function that a model has only if the result has entries.
    #[inline]
    fn optional(&self, length: usize, role: Role, state: &State<T>, u: &Vector<T>) -> Vector<T> {
        if length == 0 { empty() } else { self.values(role, state, u) }
    }

    #[inline]
    fn scalar(&self, role: Role, state: &State<T>, u: &Vector<T>) -> T {
        self.call(role, &Arguments::of_state(state, u.as_slice()), |results| results.get(0)[0])
    }
}

impl<T: Real<Scalar = f64>> Model for Mechanism<T> {
    type T = T;
    type Q = Vector<T>;
    type V = Vector<T>;
    type Z = Vector<T>;
    type U = Vector<T>;
    type P = Vector<T>;
    type X = Vector<T>;
    type D = Vector<T>;

    #[inline]
    fn layout(&self) -> Layout<'_> {
        self.shared.layout()
    }

    fn name_in(&self, list: List, at: usize) -> Option<&str> {
        let interface = &self.shared.interface;
        let declared = |place: usize| self.shared.names[place].get(at);
        let name = match list {
            List::Positions => declared(0),
            List::Velocities => declared(1),
            List::States => declared(2),
            List::Inputs => declared(3),
            List::Events => interface.events.get(at).map(|event| &event.name),
            List::Constraints => interface.constraints.get(at).map(|row| &row.name),
        };
        name.map(String::as_str)
    }

    fn param_vector(&self) -> Vector<T> {
        self.params.clone()
    }

    fn with_param_vector(&self, params: &Vector<T>) -> Self {
        Self::with_params(self.shared.clone(), params.clone())
    }
}

impl<T: Real<Scalar = f64>> Dynamics for Mechanism<T> {
    type W = DMatrix<T>;
    type C = Vector<T>;
    type CV = DMatrix<T>;
    type E = Vector<T>;
    type VE = Vector<T>;
    type Scratch = Vector<T>;
    type Lanes<L: Real<Scalar = f64>> = Mechanism<L>;
    const RATE_JACOBIAN: Option<RateJacobian<Self>> = Some(rate_jacobian);
    const MAY_TOUCH: bool = true;

    fn in_lanes<'a, L: Real<Scalar = f64>>(model: impl Fn(usize) -> &'a Self) -> Mechanism<L> {
        let param = |entry: usize, _| L::from_lanes(|at| model(at).params[entry].lane(0));
        Mechanism::with_params(model(0).shared.clone(), Vector::from_fn(model(0).params.len(), param))
    }

    fn has_inputs_in_energy(&self) -> bool {
        self.shared.interface.has_inputs_in_energy
    }

    fn usual_step(&self) -> Option<f64> {
        self.shared.interface.step
    }

    fn most_efforts(&self) -> Option<Vector<T>> {
        let skeleton = self.shared.interface.skeleton.as_ref().filter(|skeleton| skeleton.limits_efforts())?;
        Some(Vec::from_iter(skeleton.effort.iter().copied().map(T::lit)).into())
    }

    fn depends_on_time(&self) -> bool {
        self.shared.interface.depends_on_time
    }

    fn events(&self) -> &[Event] {
        &self.shared.events
    }

    fn branches(&self) -> &[Branch] {
        &self.shared.branches
    }

    fn rows(&self) -> impl Iterator<Item = Row> {
        self.shared.rows.iter().copied()
    }

    fn row_order(&self) -> Option<&[usize]> {
        self.shared.interface.row_order.as_deref()
    }

    fn surfaces(&self, state: &State<T>, u: &Vector<T>, modes: &Vector<T>) -> (Vector<T>, Vector<T>) {
        self.call(Role::Surfaces, &in_modes(state, u.as_slice(), modes), |results| {
            (results.vector(0), results.vector(1))
        })
    }

    fn locked_dynamics(&self, state: &State<T>, u: &Vector<T>, modes: &Vector<T>) -> (Vector<T>, Vector<T>, T) {
        if !self.has(Role::LockedDynamics) {
            return (self.forward_dynamics(state, u), self.z_dot(state, u), self.power(state, u));
        }
        let arguments = in_modes(state, u.as_slice(), modes);
        self.call(Role::LockedDynamics, &arguments, |results| (results.vector(0), results.vector(1), results.get(2)[0]))
    }

    fn locked_balance(&self, state: &State<T>, u: &Vector<T>, modes: &Vector<T>) -> (Vector<T>, T) {
        let arguments = in_modes(state, u.as_slice(), modes);
        self.call(Role::LockedBalance, &arguments, |results| (results.vector(0), results.get(1)[0]))
    }

    fn locked_control(&self, scenario: usize, state: &State<T>, modes: &Vector<T>) -> Option<Vector<T>> {
        let role = Role::LockedControl(scenario);
        self.has(role).then(|| self.first(role, &in_modes(state, &[], modes)))
    }

    fn row_values(&self, state: &State<T>, u: &Vector<T>, modes: &Vector<T>) -> RowValues<Self> {
        self.call(Role::RowValues, &in_modes(state, u.as_slice(), modes), |results| {
            let [rates, drifts, sliding, holding, jacobians] = std::array::from_fn(|at| results.vector(at));
            RowValues { rates, drifts, sliding, holding, jacobians }
        })
    }

    fn restitutions(&self, state: &State<T>, u: &Vector<T>) -> Vector<T> {
        self.values(Role::Restitutions, state, u)
    }

    fn response(&self, state: &State<T>, modes: &Vector<T>, impulse: &Vector<T>) -> Vector<T> {
        self.first(Role::Response, &Arguments { probe: impulse.as_slice(), ..in_modes(state, &[], modes) })
    }

    fn scene(&self) -> Option<Scene<'_>> {
        self.shared.scenery.as_ref().map(Scenery::scene)
    }

    fn stage(&self, state: &State<T>, qdd: &Vector<T>, u: &Vector<T>, h: T, read: impl FnOnce(&[T])) {
        let arguments = Arguments { qdd: qdd.as_slice(), probe: &[h], ..Arguments::of_state(state, u.as_slice()) };
        self.call(Role::Stage, &arguments, |results| read(results.get(0)));
    }

    fn after_event(&self, event: usize, state: &State<T>, u: &Vector<T>) -> Vector<T> {
        let role = Role::OwnJumps(event);
        if self.has(role) { self.values(role, state, u) } else { self.state_to_vector(state) }
    }

    fn get_W(&self, state: &State<T>) -> DMatrix<T> {
        let n = self.layout().velocities;
        self.call(Role::MassMatrix, &Arguments::of_state(state, &[]), |results| results.matrix(0, n, n))
    }

    fn get_RHS(&self, state: &State<T>, u: &Vector<T>) -> Vector<T> {
        self.values(Role::Rhs, state, u)
    }

    fn forward_dynamics(&self, state: &State<T>, u: &Vector<T>) -> Vector<T> {
        self.values(Role::ForwardDynamics, state, u)
    }

    fn inverse_dynamics(&self, state: &State<T>, qdd: &Vector<T>) -> Vector<T> {
        self.first(Role::InverseDynamics, &Arguments { qdd: qdd.as_slice(), ..Arguments::of_state(state, &[]) })
    }

    fn required_force(&self, state: &State<T>, qdd: &Vector<T>, u: &Vector<T>) -> Vector<T> {
        self.first(Role::RequiredForce, &Arguments { qdd: qdd.as_slice(), ..Arguments::of_state(state, u.as_slice()) })
    }

    fn energy(&self, state: &State<T>, u: &Vector<T>) -> T {
        self.scalar(Role::Energy, state, u)
    }

    fn power(&self, state: &State<T>, u: &Vector<T>) -> T {
        self.scalar(Role::Power, state, u)
    }

    fn momentum(&self, state: &State<T>) -> Vector<T> {
        self.values(Role::Momentum, state, &empty())
    }

    fn momentum_rate(&self, state: &State<T>, u: &Vector<T>) -> Vector<T> {
        self.values(Role::MomentumRate, state, u)
    }

    fn z_dot(&self, state: &State<T>, u: &Vector<T>) -> Vector<T> {
        self.optional(self.layout().states, Role::StateRate, state, u)
    }

    fn multipliers(&self, state: &State<T>, u: &Vector<T>) -> Vector<T> {
        self.optional(self.layout().holonomic.len(), Role::Multipliers, state, u)
    }

    fn constraints(&self, state: &State<T>) -> Constraints<Self> {
        let Layout { velocities: n, holonomic, .. } = self.layout();
        if holonomic.is_empty() {
            return Constraints::new(empty(), empty(), DMatrix::from_vec(0, n, Vec::new()));
        }
        self.call(Role::Constraints, &Arguments::of_state(state, &[]), |results| {
            Constraints::new(results.vector(0), results.vector(1), results.matrix(2, holonomic.len(), n))
        })
    }

    /// As the trait's own, but with one allocation. A run calls nothing else as often.
    fn rate(&self, state: &State<T>, u: &Vector<T>) -> Vector<T> {
        let Layout { positions, velocities, states, .. } = self.layout();
        let mut rate = Vec::with_capacity(positions + velocities + states);
        match positions == velocities {
            true => rate.extend_from_slice(state.qd.as_slice()),
            false => rate.extend_from_slice(self.position_rate(state).as_slice()),
        }
        let arguments = Arguments::of_state(state, u.as_slice());
        for role in [Role::ForwardDynamics].into_iter().chain((states > 0).then_some(Role::StateRate)) {
            self.call(role, &arguments, |results| rate.extend_from_slice(results.get(0)));
        }
        rate.into()
    }
}

impl<T: Real<Scalar = f64>> Linearize for Mechanism<T> {
    type VZ = DMatrix<T>;
    type VU = DMatrix<T>;
    type ZD = DMatrix<T>;
    type ZU = DMatrix<T>;
    type A = DMatrix<T>;
    type B = DMatrix<T>;
    type LinearLanes<L: Real<Scalar = f64>> = Mechanism<L>;

    fn with_derivatives<L: Real<Scalar = f64>>(lanes: &Mechanism<L>) -> &Mechanism<L> {
        lanes
    }

    fn linearize(&self, state: &State<T>, u: &Vector<T>) -> Linearization<Self> {
        let layout @ Layout { velocities: n, states, inputs, holonomic, .. } = self.layout();
        let blocks = self.call(Role::Linearize, &Arguments::of_state(state, u.as_slice()), |results| {
            (
                results.vector(0),
                results.matrix(1, n, n),
                results.matrix(2, n, n),
                results.matrix(3, n, states),
                results.matrix(4, n, inputs),
                results.matrix(5, states, layout.tangent()),
                results.matrix(6, states, inputs),
                results.matrix(7, holonomic.len(), n),
            )
        });
        linearization(self, state, blocks)
    }
}
