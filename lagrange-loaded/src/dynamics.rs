//! The traits of a generated model, for a loaded one.

use lagrange_core::internal::Role;
use lagrange_runtime::internal::scene::Scene;
use lagrange_runtime::internal::{
    Branch, Event, List, RateJacobian, Row, RowValues, copy, joined, linearization, rate_jacobian,
};
use lagrange_runtime::nalgebra::DMatrix;
use lagrange_runtime::{Constraints, Dense, Dynamics, Layout, Linearization, Linearize, Model, Real, StateOf};

use crate::frame::Arguments;
use crate::mechanism::{Mechanism, Results, Vector};
use crate::scenery::Scenery;
use crate::storage::Storage;

impl<T: Real> Results<'_, T> {
    #[inline]
    pub(crate) fn vector<D: Dense<T>>(&self, at: usize) -> D {
        joined([self.get(at)])
    }

    pub(crate) fn matrix(&self, at: usize, rows: usize, columns: usize) -> DMatrix<T> {
        DMatrix::from_vec(rows, columns, self.get(at).to_vec())
    }
}

impl<T: Real<Scalar = f64>, S: Storage> Mechanism<T, S> {
    #[inline]
    fn in_modes<'a>(state: &'a StateOf<Self>, u: &'a [T], modes: &'a S::List<T>) -> Arguments<'a, T> {
        Arguments { modes: modes.flat(), ..Arguments::of_state(state, u) }
    }

    /// A function whose result has one entry for each velocity.
    #[inline]
    fn by_freedom(&self, role: Role, arguments: &Arguments<T>) -> S::V<T> {
        self.sized(self.layout().velocities, role, arguments)
    }

    #[inline(always)]
    fn scalar(&self, role: Role, state: &StateOf<Self>, u: &S::U<T>) -> T {
        let mut value = [T::lit(0.0)];
        self.write(role, &Arguments::of_state(state, u.flat()), &mut value);
        value[0]
    }
}

impl<T: Real<Scalar = f64>, S: Storage> Model for Mechanism<T, S> {
    type T = T;
    type Q = S::Q<T>;
    type V = S::V<T>;
    type Z = S::Z<T>;
    type U = S::U<T>;
    type P = Vector<T>;
    type X = S::X<T>;
    type D = Vector<T>;

    #[inline(always)]
    fn layout(&self) -> Layout<'_> {
        S::layout(&self.shared)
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

impl<T: Real<Scalar = f64>, S: Storage> Dynamics for Mechanism<T, S> {
    type W = DMatrix<T>;
    type C = S::List<T>;
    type CV = DMatrix<T>;
    type E = S::List<T>;
    type VE = S::List<T>;
    type Scratch = Vector<T>;
    type Lanes<L: Real<Scalar = f64>> = Mechanism<L>;
    const RATE_JACOBIAN: Option<RateJacobian<Self>> = Some(rate_jacobian);
    const MAY_TOUCH: bool = !S::IS_PLAIN;
    const ONLY_EXPLICIT: bool = S::IS_PLAIN;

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

    fn most_efforts(&self) -> Option<Self::U> {
        let skeleton = self.shared.interface.skeleton.as_ref().filter(|skeleton| skeleton.limits_efforts())?;
        Some(joined([&Vec::from_iter(skeleton.effort.iter().copied().map(T::lit))]))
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

    fn surfaces(&self, state: &StateOf<Self>, u: &Self::U, modes: &Self::E) -> (Self::E, Self::E) {
        self.call(Role::Surfaces, &Self::in_modes(state, u.flat(), modes), |results| {
            (results.vector(0), results.vector(1))
        })
    }

    fn locked_dynamics(&self, state: &StateOf<Self>, u: &Self::U, modes: &Self::E) -> (Self::V, Self::Z, T) {
        if !self.has(Role::LockedDynamics) {
            return (self.forward_dynamics(state, u), self.z_dot(state, u), self.power(state, u));
        }
        let arguments = Self::in_modes(state, u.flat(), modes);
        self.call(Role::LockedDynamics, &arguments, |results| (results.vector(0), results.vector(1), results.get(2)[0]))
    }

    fn locked_balance(&self, state: &StateOf<Self>, u: &Self::U, modes: &Self::E) -> (Self::V, T) {
        let arguments = Self::in_modes(state, u.flat(), modes);
        self.call(Role::LockedBalance, &arguments, |results| (results.vector(0), results.get(1)[0]))
    }

    fn locked_control(&self, scenario: usize, state: &StateOf<Self>, modes: &Self::E) -> Option<Self::U> {
        let role = Role::LockedControl(scenario);
        self.has(role).then(|| self.sized(self.layout().inputs, role, &Self::in_modes(state, &[], modes)))
    }

    fn row_values(&self, state: &StateOf<Self>, u: &Self::U, modes: &Self::E) -> RowValues<Self> {
        self.call(Role::RowValues, &Self::in_modes(state, u.flat(), modes), |results| {
            let [rates, drifts, sliding, holding, jacobians] = std::array::from_fn(|at| results.vector(at));
            RowValues { rates, drifts, sliding, holding, jacobians }
        })
    }

    fn restitutions(&self, state: &StateOf<Self>, u: &Self::U) -> Self::E {
        self.call(Role::Restitutions, &Arguments::of_state(state, u.flat()), |results| results.vector(0))
    }

    fn response(&self, state: &StateOf<Self>, modes: &Self::E, impulse: &Self::V) -> Self::V {
        self.by_freedom(Role::Response, &Arguments { probe: impulse.flat(), ..Self::in_modes(state, &[], modes) })
    }

    fn scene(&self) -> Option<Scene<'_>> {
        self.shared.scenery.as_ref().map(Scenery::scene)
    }

    fn stage(&self, state: &StateOf<Self>, qdd: &Self::V, u: &Self::U, h: T, read: impl FnOnce(&[T])) {
        let arguments = Arguments { qdd: qdd.flat(), probe: &[h], ..Arguments::of_state(state, u.flat()) };
        self.call(Role::Stage, &arguments, |results| read(results.get(0)));
    }

    fn after_event(&self, event: usize, state: &StateOf<Self>, u: &Self::U) -> Self::X {
        let role = Role::OwnJumps(event);
        match self.has(role) {
            true => self.call(role, &Arguments::of_state(state, u.flat()), |results| results.vector(0)),
            false => self.state_to_vector(state),
        }
    }

    fn get_W(&self, state: &StateOf<Self>) -> DMatrix<T> {
        let n = self.layout().velocities;
        self.call(Role::MassMatrix, &Arguments::of_state(state, &[]), |results| results.matrix(0, n, n))
    }

    fn get_RHS(&self, state: &StateOf<Self>, u: &Self::U) -> Self::V {
        self.by_freedom(Role::Rhs, &Arguments::of_state(state, u.flat()))
    }

    fn forward_dynamics(&self, state: &StateOf<Self>, u: &Self::U) -> Self::V {
        self.by_freedom(Role::ForwardDynamics, &Arguments::of_state(state, u.flat()))
    }

    fn inverse_dynamics(&self, state: &StateOf<Self>, qdd: &Self::V) -> Self::V {
        self.by_freedom(Role::InverseDynamics, &Arguments { qdd: qdd.flat(), ..Arguments::of_state(state, &[]) })
    }

    fn required_force(&self, state: &StateOf<Self>, qdd: &Self::V, u: &Self::U) -> Self::V {
        self.by_freedom(Role::RequiredForce, &Arguments { qdd: qdd.flat(), ..Arguments::of_state(state, u.flat()) })
    }

    fn energy(&self, state: &StateOf<Self>, u: &Self::U) -> T {
        self.scalar(Role::Energy, state, u)
    }

    #[inline(always)]
    fn power(&self, state: &StateOf<Self>, u: &Self::U) -> T {
        // A run asks at each evaluation, and for most small models in vain.
        let is_zero = self.prepared(Role::Power).is_some_and(|(prepared, _)| prepared.is_zero);
        if is_zero { T::lit(0.0) } else { self.scalar(Role::Power, state, u) }
    }

    fn momentum(&self, state: &StateOf<Self>) -> Self::V {
        self.by_freedom(Role::Momentum, &Arguments::of_state(state, &[]))
    }

    fn momentum_rate(&self, state: &StateOf<Self>, u: &Self::U) -> Self::V {
        self.by_freedom(Role::MomentumRate, &Arguments::of_state(state, u.flat()))
    }

    fn z_dot(&self, state: &StateOf<Self>, u: &Self::U) -> Self::Z {
        self.sized(self.layout().states, Role::StateRate, &Arguments::of_state(state, u.flat()))
    }

    fn multipliers(&self, state: &StateOf<Self>, u: &Self::U) -> Self::C {
        self.sized(self.layout().holonomic.len(), Role::Multipliers, &Arguments::of_state(state, u.flat()))
    }

    fn constraints(&self, state: &StateOf<Self>) -> Constraints<Self> {
        let Layout { velocities: n, holonomic, .. } = self.layout();
        if holonomic.is_empty() {
            return Constraints::new(Dense::zeroed(0, 1), Dense::zeroed(0, 1), DMatrix::from_vec(0, n, Vec::new()));
        }
        self.call(Role::Constraints, &Arguments::of_state(state, &[]), |results| {
            Constraints::new(results.vector(0), results.vector(1), results.matrix(2, holonomic.len(), n))
        })
    }

    /// As the trait's own, but each part is written straight to its place. A run calls nothing else as often.
    #[inline(always)]
    fn rate(&self, state: &StateOf<Self>, u: &Self::U) -> Self::X {
        let Layout { positions, velocities, states, .. } = self.layout();
        let mut rate = Self::X::zeroed(positions + velocities + states, 1);
        let (of_positions, rest) = rate.flat_mut().split_at_mut(positions);
        let (qdd, z_dot) = rest.split_at_mut(velocities);
        match positions == velocities {
            true => copy(of_positions, 0, state.qd.flat()),
            false => copy(of_positions, 0, self.position_rate(state).flat()),
        }
        let arguments = Arguments::of_state(state, u.flat());
        self.write(Role::ForwardDynamics, &arguments, qdd);
        if states > 0 {
            self.write(Role::StateRate, &arguments, z_dot);
        }
        rate
    }
}

impl<T: Real<Scalar = f64>, S: Storage> Linearize for Mechanism<T, S> {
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

    fn linearize(&self, state: &StateOf<Self>, u: &Self::U) -> Linearization<Self> {
        let layout @ Layout { velocities: n, states, inputs, holonomic, .. } = self.layout();
        let blocks = self.call(Role::Linearize, &Arguments::of_state(state, u.flat()), |results| {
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
