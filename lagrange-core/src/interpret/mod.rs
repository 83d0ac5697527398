//! A model that is loaded at run time, with the same traits as a generated one. It runs the same
//! program as the generated code, so the two agree to rounding.

mod machine;

use std::sync::{Arc, Mutex, OnceLock};

use lagrange_runtime::internal::{Event, RateJacobian, linearization, rate_jacobian};
use lagrange_runtime::nalgebra::{DMatrix, DVector};
use lagrange_runtime::{Constraints, Dynamics, Float, Layout, Linearization, Linearize, Model, StateOf};

use self::machine::Machine;
use crate::algebra::{Kind, Map};
use crate::equations::{Equations, Role};
use crate::program::{Constants, Function};

type Vector = DVector<f64>;
type Matrix = DMatrix<f64>;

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
    has_inputs_in_energy: bool,
}

#[derive(Clone)]
pub struct Interpreted {
    shared: Arc<Shared>,
    params: Vector,
    /// Of each function, for these params.
    constants: Arc<Vec<OnceLock<Vec<f64>>>>,
}

impl std::fmt::Debug for Interpreted {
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
                .zip(&equations.contacts)
                .map(|(event, &is_contact)| Event {
                    both_ways: event.both_ways,
                    is_guarded: event.is_guarded(),
                    is_contact,
                    stops: event.stops,
                })
                .collect(),
            has_inputs_in_energy: equations.has_inputs_in_energy(),
            equations: Mutex::new(equations.clone()),
        };
        Self::with(
            Arc::new(shared),
            Vector::from_iterator(
                model.defaults.len(),
                model.defaults.iter().map(|default| default.unwrap_or(f64::NAN)),
            ),
        )
    }

    fn with(shared: Arc<Shared>, params: Vector) -> Self {
        Self { constants: Arc::new(shared.compiled.iter().map(|_| OnceLock::new()).collect()), shared, params }
    }

    /// The results of any function, each by columns. `extra` is the accelerations or the probe, if it takes one.
    pub fn call(&self, role: Role, state: &StateOf<Self>, u: &[f64], extra: &[f64]) -> Vec<Vec<f64>> {
        self.call_in::<f64>(role, state, u, extra)
    }

    pub fn forward_dynamics_in_f32(&self, state: &StateOf<Self>, u: &Vector) -> Vector {
        self.call_in::<f32>(Role::ForwardDynamics, state, u.as_slice(), &[]).swap_remove(0).into()
    }

    fn call_in<T: Float>(&self, role: Role, state: &StateOf<Self>, u: &[f64], extra: &[f64]) -> Vec<Vec<f64>> {
        let slot = self.shared.slots[&role];
        let compiled = self.shared.compiled[slot].get_or_init(|| {
            let (mut equations, mut constants) =
                (self.shared.equations.lock().expect("deriving does not panic"), Constants::default());
            let function = Machine::new(&Function::new(&mut equations, role, &mut constants));
            Compiled { function, setup: Machine::new(&constants.setup(&equations)) }
        });
        let constants = self.constants[slot]
            .get_or_init(|| compiled.setup.run::<f64>(&[], |_| self.params.as_slice()).swap_remove(0));
        compiled.function.run::<T>(constants, |kind| match kind {
            Kind::Param => self.params.as_slice(),
            Kind::Time => std::slice::from_ref(&state.t),
            Kind::Position => state.q.as_slice(),
            Kind::Velocity => state.qd.as_slice(),
            Kind::State => state.z.as_slice(),
            Kind::Input => u,
            _ => extra,
        })
    }

    /// The first result of a function of the state and the inputs.
    pub fn values(&self, role: Role, state: &StateOf<Self>, u: &Vector) -> Vector {
        self.call(role, state, u.as_slice(), &[]).swap_remove(0).into()
    }
}

impl Model for Interpreted {
    type T = f64;
    type Q = Vector;
    type V = Vector;
    type Z = Vector;
    type U = Vector;
    type P = Vector;
    type X = Vector;
    type D = Vector;

    fn layout(&self) -> Layout<'_> {
        Layout::new(self.shared.sizes, &self.shared.free, &self.shared.holonomic)
    }

    fn param_vector(&self) -> Vector {
        self.params.clone()
    }

    fn with_param_vector(&self, params: &Vector) -> Self {
        Self::with(self.shared.clone(), params.clone())
    }
}

impl Dynamics for Interpreted {
    type W = Matrix;
    type C = Vector;
    type CV = Matrix;
    type E = Vector;
    type VE = Matrix;
    type Scratch = Vector;
    const RATE_JACOBIAN: Option<RateJacobian<Self>> = Some(rate_jacobian);

    fn has_inputs_in_energy(&self) -> bool {
        self.shared.has_inputs_in_energy
    }

    fn events(&self) -> &[Event] {
        &self.shared.events
    }

    fn event_values(&self, state: &StateOf<Self>, u: &Vector) -> (Vector, Vector) {
        let [gaps, guards] =
            self.call(Role::EventValues, state, u.as_slice(), &[]).try_into().expect("it has two results");
        (gaps.into(), guards.into())
    }

    fn contacts(&self, state: &StateOf<Self>) -> (Vector, Vector, Matrix) {
        let [rates, drifts, rows] =
            self.call(Role::Contacts, state, &[], &[]).try_into().expect("it has three results");
        let rows = Matrix::from_vec(state.qd.len(), rates.len(), rows);
        (rates.into(), drifts.into(), rows)
    }

    fn after_event(&self, event: usize, state: &StateOf<Self>, u: &Vector) -> Vector {
        self.values(Role::AfterEvent(event), state, u)
    }

    fn get_W(&self, state: &StateOf<Self>) -> Matrix {
        Matrix::from_vec(state.qd.len(), state.qd.len(), self.call(Role::MassMatrix, state, &[], &[]).swap_remove(0))
    }

    fn get_RHS(&self, state: &StateOf<Self>, u: &Vector) -> Vector {
        self.values(Role::Rhs, state, u)
    }

    fn forward_dynamics(&self, state: &StateOf<Self>, u: &Vector) -> Vector {
        self.values(Role::ForwardDynamics, state, u)
    }

    fn inverse_dynamics(&self, state: &StateOf<Self>, qdd: &Vector) -> Vector {
        self.call(Role::InverseDynamics, state, &[], qdd.as_slice()).swap_remove(0).into()
    }

    fn required_force(&self, state: &StateOf<Self>, qdd: &Vector, u: &Vector) -> Vector {
        self.call(Role::RequiredForce, state, u.as_slice(), qdd.as_slice()).swap_remove(0).into()
    }

    fn energy(&self, state: &StateOf<Self>, u: &Vector) -> f64 {
        self.values(Role::Energy, state, u)[0]
    }

    fn power(&self, state: &StateOf<Self>, u: &Vector) -> f64 {
        self.values(Role::Power, state, u)[0]
    }

    fn momentum(&self, state: &StateOf<Self>) -> Vector {
        self.call(Role::Momentum, state, &[], &[]).swap_remove(0).into()
    }

    fn momentum_rate(&self, state: &StateOf<Self>, u: &Vector) -> Vector {
        self.values(Role::MomentumRate, state, u)
    }

    fn z_dot(&self, state: &StateOf<Self>, u: &Vector) -> Vector {
        if state.z.is_empty() { Vector::zeros(0) } else { self.values(Role::StateRate, state, u) }
    }

    fn multipliers(&self, state: &StateOf<Self>, u: &Vector) -> Vector {
        self.values(Role::Multipliers, state, u)
    }

    fn constraints(&self, state: &StateOf<Self>) -> Constraints<Self> {
        let [residuals, rates, jacobian] =
            self.call(Role::Constraints, state, &[], &[]).try_into().expect("it has three results");
        Constraints {
            jacobian: Matrix::from_vec(rates.len(), state.qd.len(), jacobian),
            residuals: residuals.into(),
            rates: rates.into(),
        }
    }
}

impl Linearize for Interpreted {
    type VZ = Matrix;
    type VU = Matrix;
    type ZD = Matrix;
    type ZU = Matrix;
    type A = Matrix;
    type B = Matrix;

    fn linearize(&self, state: &StateOf<Self>, u: &Vector) -> Linearization<Self> {
        let (n, states, mut results) =
            (state.qd.len(), state.z.len(), self.call(Role::Linearize, state, u.as_slice(), &[]).into_iter());
        let qdd = results.next().unwrap_or_default().into();
        let mut next = |rows, columns| Matrix::from_vec(rows, columns, results.next().unwrap_or_default());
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
