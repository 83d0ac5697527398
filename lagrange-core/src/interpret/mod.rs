//! A model that is loaded at run time, with the same traits as a generated one. It runs the same
//! program as the generated code, so the two agree to rounding.

mod machine;

use std::sync::{Arc, Mutex, OnceLock};

use lagrange_runtime::internal::{
    Branch, Event, Kink, Law, RateJacobian, Row, RowValues, linearization, rate_jacobian,
};
use lagrange_runtime::nalgebra::{DMatrix, DVector};
use lagrange_runtime::{Constraints, Dynamics, Layout, Linearization, Linearize, Model, Real, StateOf};

use self::machine::Machine;
use crate::algebra::{Kind, Map};
use crate::equations::{self, Equations, Role};
use crate::program::{Constants, Function};

/// A function, and the one that computes its constants from the params.
struct Compiled {
    function: Machine,
    setup: Machine,
}

/// What all values of the params share. A function is derived when it is first called.
struct Shared {
    equations: Mutex<Equations>,
    slots: Map<Role, usize>,
    compiled: Vec<OnceLock<Compiled>>,
    sizes: [usize; 4],
    free: Vec<[usize; 2]>,
    holonomic: Vec<bool>,
    events: Vec<Event>,
    branches: Vec<Branch>,
    rows: Vec<Row>,
    row_order: Option<Vec<usize>>,
    depends_on_time: bool,
    has_inputs_in_energy: bool,
}

#[derive(Clone)]
pub struct Interpreted<T = f64> {
    shared: Arc<Shared>,
    params: DVector<T>,
    /// Of each function, for these params.
    constants: Arc<Vec<OnceLock<Vec<T>>>>,
}

impl<T: Real> std::fmt::Debug for Interpreted<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Interpreted").field("params", &self.params.as_slice()).finish_non_exhaustive()
    }
}

impl Interpreted {
    /// A param without a default is NaN until it is set.
    pub fn new(equations: &Equations) -> Self {
        let model = &equations.model;
        let slots: Map<Role, usize> = equations.possible_roles().into_iter().zip(0..).collect();
        let shared = Shared {
            compiled: slots.keys().map(|_| OnceLock::new()).collect(),
            slots,
            sizes: [Kind::Position, Kind::Velocity, Kind::State, Kind::Input].map(|kind| equations.count(kind)),
            free: model.chart.free.iter().map(|body| [body.position, body.velocity]).collect(),
            holonomic: model.constraints.iter().map(|row| row.holonomic).collect(),
            events: model
                .events
                .iter()
                .zip(&equations.rows.contacts)
                .map(|(event, &is_contact)| Event {
                    both_ways: event.both_ways,
                    is_guarded: event.is_guarded(),
                    is_contact,
                    stops: event.stops,
                })
                .collect(),
            branches: (equations.branches.iter())
                .map(|branch| Branch {
                    is_floor: branch.is_floor(),
                    kink: match branch.kink {
                        equations::Kink::None => Kink::None,
                        equations::Kink::Timed => Kink::Timed,
                        equations::Kink::Placed => Kink::Placed,
                    },
                    scenario: branch.scenario,
                })
                .collect(),
            rows: (equations.rows.all.iter())
                .map(|row| Row {
                    law: match row.law {
                        equations::Law::Contact => Law::Contact,
                        equations::Law::Slip(contact) => Law::Slip(contact),
                        equations::Law::Dry => Law::Dry,
                        equations::Law::Strike(event) => Law::Strike(event),
                    },
                    slot: row.slot,
                    first: row.freedoms.start,
                    width: row.freedoms.len(),
                    offset: row.offset,
                })
                .collect(),
            row_order: Some(equations.rows.order.clone()).filter(|order| !order.is_sorted()),
            depends_on_time: equations.depends_on_time,
            has_inputs_in_energy: equations.has_inputs_in_energy(),
            equations: Mutex::new(equations.clone()),
        };
        Self::with(
            Arc::new(shared),
            DVector::from_iterator(
                model.defaults.len(),
                model.defaults.iter().map(|default| default.unwrap_or(f64::NAN)),
            ),
        )
    }

    pub fn forward_dynamics_in_f32(&self, state: &StateOf<Self>, u: &DVector<f64>) -> DVector<f64> {
        let narrow = |values: &[f64]| Vec::from_iter(values.iter().map(|&value| value as f32));
        let (machine, constants) = self.prepared(Role::ForwardDynamics);
        let variables: Map<Kind, Vec<f32>> =
            [Kind::Param, Kind::Time, Kind::Position, Kind::Velocity, Kind::State, Kind::Input]
                .into_iter()
                .map(|kind| (kind, narrow(self.variables(kind, state, u.as_slice(), &[]))))
                .collect();
        DVector::from(machine.run(&narrow(constants), |kind| &variables[&kind]).swap_remove(0)).map(f64::from)
    }
}

impl<T: Real<Scalar = f64>> Interpreted<T> {
    fn with(shared: Arc<Shared>, params: DVector<T>) -> Self {
        Self { constants: Arc::new(shared.compiled.iter().map(|_| OnceLock::new()).collect()), shared, params }
    }

    /// The results of any function, each by columns. `extra` is the accelerations or the probe, if it takes one.
    pub fn call(&self, role: Role, state: &StateOf<Self>, u: &[T], extra: &[T]) -> Vec<Vec<T>> {
        let (machine, constants) = self.prepared(role);
        machine.run(constants, |kind| self.variables(kind, state, u, extra))
    }

    fn has(&self, role: Role) -> bool {
        self.shared.slots.contains_key(&role)
    }

    fn in_modes<const N: usize>(&self, role: Role, state: &StateOf<Self>, u: &[T], modes: &[T]) -> [DVector<T>; N] {
        let (machine, constants) = self.prepared(role);
        let results =
            machine.run(constants, |kind| if kind == Kind::Mode { modes } else { self.variables(kind, state, u, u) });
        let mut results = results.into_iter();
        std::array::from_fn(|_| results.next().unwrap_or_default().into())
    }

    fn prepared(&self, role: Role) -> (&Machine, &[T]) {
        let slot = self.shared.slots[&role];
        let compiled = self.shared.compiled[slot].get_or_init(|| {
            let (mut equations, mut constants) =
                (self.shared.equations.lock().expect("deriving does not panic"), Constants::default());
            let function = Machine::new(&Function::new(&mut equations, role, &mut constants));
            Compiled { function, setup: Machine::new(&constants.setup(&equations)) }
        });
        let setup = || compiled.setup.run(&[], |_| self.params.as_slice()).swap_remove(0);
        (&compiled.function, self.constants[slot].get_or_init(setup))
    }

    fn variables<'a>(&'a self, kind: Kind, state: &'a StateOf<Self>, u: &'a [T], extra: &'a [T]) -> &'a [T] {
        match kind {
            Kind::Param => self.params.as_slice(),
            Kind::Time => std::slice::from_ref(&state.t),
            Kind::Position => state.q.as_slice(),
            Kind::Velocity => state.qd.as_slice(),
            Kind::State => state.z.as_slice(),
            Kind::Input => u,
            _ => extra,
        }
    }

    /// The first result of a function of the state and the inputs.
    pub fn values(&self, role: Role, state: &StateOf<Self>, u: &DVector<T>) -> DVector<T> {
        self.call(role, state, u.as_slice(), &[]).swap_remove(0).into()
    }
}

impl<T: Real<Scalar = f64>> Model for Interpreted<T> {
    type T = T;
    type Q = DVector<T>;
    type V = DVector<T>;
    type Z = DVector<T>;
    type U = DVector<T>;
    type P = DVector<T>;
    type X = DVector<T>;
    type D = DVector<T>;

    fn layout(&self) -> Layout<'_> {
        Layout::new(self.shared.sizes, &self.shared.free, &self.shared.holonomic)
    }

    fn param_vector(&self) -> DVector<T> {
        self.params.clone()
    }

    fn with_param_vector(&self, params: &DVector<T>) -> Self {
        Self::with(self.shared.clone(), params.clone())
    }
}

impl<T: Real<Scalar = f64>> Dynamics for Interpreted<T> {
    type W = DMatrix<T>;
    type C = DVector<T>;
    type CV = DMatrix<T>;
    type E = DVector<T>;
    type VE = DVector<T>;
    type Scratch = DVector<T>;
    type Lanes<L: Real<Scalar = f64>> = Interpreted<L>;
    const RATE_JACOBIAN: Option<RateJacobian<Self>> = Some(rate_jacobian);

    fn in_lanes<'a, L: Real<Scalar = f64>>(model: impl Fn(usize) -> &'a Self) -> Interpreted<L> {
        let params =
            DVector::from_fn(model(0).params.len(), |entry, _| L::from_lanes(|at| model(at).params[entry].lane(0)));
        Interpreted::with(model(0).shared.clone(), params)
    }

    fn has_inputs_in_energy(&self) -> bool {
        self.shared.has_inputs_in_energy
    }

    fn events(&self) -> &[Event] {
        &self.shared.events
    }

    fn depends_on_time(&self) -> bool {
        self.shared.depends_on_time
    }

    fn branches(&self) -> &[Branch] {
        &self.shared.branches
    }

    fn rows(&self) -> impl Iterator<Item = Row> {
        self.shared.rows.iter().copied()
    }

    fn row_order(&self) -> Option<&[usize]> {
        self.shared.row_order.as_deref()
    }

    fn surfaces(&self, state: &StateOf<Self>, u: &DVector<T>, modes: &DVector<T>) -> (DVector<T>, DVector<T>) {
        self.in_modes(Role::Surfaces, state, u.as_slice(), modes.as_slice()).into()
    }

    fn locked_dynamics(
        &self,
        state: &StateOf<Self>,
        u: &DVector<T>,
        modes: &DVector<T>,
    ) -> (DVector<T>, DVector<T>, T) {
        if !self.has(Role::LockedDynamics) {
            return (self.forward_dynamics(state, u), self.z_dot(state, u), self.power(state, u));
        }
        let [qdd, z_dot, power] = self.in_modes(Role::LockedDynamics, state, u.as_slice(), modes.as_slice());
        (qdd, z_dot, power[0])
    }

    fn locked_balance(&self, state: &StateOf<Self>, u: &DVector<T>, modes: &DVector<T>) -> (DVector<T>, T) {
        let [momentum, energy] = self.in_modes(Role::LockedBalance, state, u.as_slice(), modes.as_slice());
        (momentum, energy[0])
    }

    fn locked_control(&self, scenario: usize, state: &StateOf<Self>, modes: &DVector<T>) -> Option<DVector<T>> {
        let role = Role::LockedControl(scenario);
        let [inputs] = self.has(role).then(|| self.in_modes(role, state, &[], modes.as_slice()))?;
        Some(inputs)
    }

    fn row_values(&self, state: &StateOf<Self>, u: &DVector<T>, modes: &DVector<T>) -> RowValues<Self> {
        let [rates, drifts, sliding, holding, jacobians] =
            self.in_modes(Role::RowValues, state, u.as_slice(), modes.as_slice());
        RowValues { rates, drifts, sliding, holding, jacobians }
    }

    fn restitutions(&self, state: &StateOf<Self>, u: &DVector<T>) -> DVector<T> {
        self.values(Role::Restitutions, state, u)
    }

    fn response(&self, state: &StateOf<Self>, modes: &DVector<T>, impulse: &DVector<T>) -> DVector<T> {
        let [change] = self.in_modes(Role::Response, state, impulse.as_slice(), modes.as_slice());
        change
    }

    fn after_event(&self, event: usize, state: &StateOf<Self>, u: &DVector<T>) -> DVector<T> {
        let role = Role::OwnJumps(event);
        if self.has(role) { self.values(role, state, u) } else { self.state_to_vector(state) }
    }

    fn get_W(&self, state: &StateOf<Self>) -> DMatrix<T> {
        DMatrix::from_vec(state.qd.len(), state.qd.len(), self.call(Role::MassMatrix, state, &[], &[]).swap_remove(0))
    }

    fn get_RHS(&self, state: &StateOf<Self>, u: &DVector<T>) -> DVector<T> {
        self.values(Role::Rhs, state, u)
    }

    fn forward_dynamics(&self, state: &StateOf<Self>, u: &DVector<T>) -> DVector<T> {
        self.values(Role::ForwardDynamics, state, u)
    }

    fn inverse_dynamics(&self, state: &StateOf<Self>, qdd: &DVector<T>) -> DVector<T> {
        self.call(Role::InverseDynamics, state, &[], qdd.as_slice()).swap_remove(0).into()
    }

    fn required_force(&self, state: &StateOf<Self>, qdd: &DVector<T>, u: &DVector<T>) -> DVector<T> {
        self.call(Role::RequiredForce, state, u.as_slice(), qdd.as_slice()).swap_remove(0).into()
    }

    fn energy(&self, state: &StateOf<Self>, u: &DVector<T>) -> T {
        self.values(Role::Energy, state, u)[0]
    }

    fn power(&self, state: &StateOf<Self>, u: &DVector<T>) -> T {
        self.values(Role::Power, state, u)[0]
    }

    fn momentum(&self, state: &StateOf<Self>) -> DVector<T> {
        self.call(Role::Momentum, state, &[], &[]).swap_remove(0).into()
    }

    fn momentum_rate(&self, state: &StateOf<Self>, u: &DVector<T>) -> DVector<T> {
        self.values(Role::MomentumRate, state, u)
    }

    fn z_dot(&self, state: &StateOf<Self>, u: &DVector<T>) -> DVector<T> {
        if state.z.is_empty() { DVector::from_vec(Vec::new()) } else { self.values(Role::StateRate, state, u) }
    }

    fn multipliers(&self, state: &StateOf<Self>, u: &DVector<T>) -> DVector<T> {
        self.values(Role::Multipliers, state, u)
    }

    fn constraints(&self, state: &StateOf<Self>) -> Constraints<Self> {
        let [residuals, rates, jacobian] =
            self.call(Role::Constraints, state, &[], &[]).try_into().expect("it has three results");
        let jacobian = DMatrix::from_vec(rates.len(), state.qd.len(), jacobian);
        Constraints::new(residuals.into(), rates.into(), jacobian)
    }
}

impl<T: Real<Scalar = f64>> Linearize for Interpreted<T> {
    type VZ = DMatrix<T>;
    type VU = DMatrix<T>;
    type ZD = DMatrix<T>;
    type ZU = DMatrix<T>;
    type A = DMatrix<T>;
    type B = DMatrix<T>;
    type LinearLanes<L: Real<Scalar = f64>> = Interpreted<L>;

    fn with_derivatives<L: Real<Scalar = f64>>(lanes: &Interpreted<L>) -> &Interpreted<L> {
        lanes
    }

    fn linearize(&self, state: &StateOf<Self>, u: &DVector<T>) -> Linearization<Self> {
        let (n, states, mut results) =
            (state.qd.len(), state.z.len(), self.call(Role::Linearize, state, u.as_slice(), &[]).into_iter());
        let qdd = results.next().unwrap_or_default().into();
        let mut next = |rows, columns| DMatrix::from_vec(rows, columns, results.next().unwrap_or_default());
        linearization(
            self,
            state,
            (
                qdd,
                next(n, n),
                next(n, n),
                next(n, states),
                next(n, u.len()),
                next(states, 2 * n + states),
                next(states, u.len()),
                next(self.shared.holonomic.len(), n),
            ),
        )
    }
}
