//! The class that `Model` inherits its most called methods from, so that no Python stands between them and the caller.

use std::collections::HashMap;
use std::sync::OnceLock;

use lagrange_core::internal::{Kind, Role, Shape};
use lagrange_loaded::Arguments;
use lagrange_loaded::internal::{Batch, find};
use lagrange_runtime::Model;
use pyo3::prelude::*;

use crate::arrays::{Given, Object, Optional, Results, axes_of, map};
use crate::errors::{detached, guarded, plain};
use crate::requests::{Settings, settings};

/// No function of the catalogue has more results.
const MOST_RESULTS: usize = 8;

/// A loaded model with values for its params.
#[pyclass(frozen, subclass, module = "lagrange_rs._native")]
pub struct Mechanism {
    pub model: lagrange_loaded::Mechanism,
    has_params: bool,
    roles: OnceLock<HashMap<String, Role>>,
    /// Outside a run, the forces of contacts count as zero.
    no_reactions: Vec<f64>,
}

impl From<lagrange_loaded::Mechanism> for Mechanism {
    fn from(model: lagrange_loaded::Mechanism) -> Self {
        let no_reactions = vec![0.0; model.interface().count(Kind::Reaction)];
        Self { has_params: model.require_params().is_ok(), model, roles: OnceLock::new(), no_reactions }
    }
}

/// The arguments that a state is made of.
#[derive(Clone, Copy)]
pub struct GivenState<'a, 'py> {
    pub t: Optional<'a, 'py>,
    pub q: &'a Object<'py>,
    pub qd: Optional<'a, 'py>,
    pub z: Optional<'a, 'py>,
}

/// What a function may take besides.
#[derive(Clone, Copy, Default)]
struct Others<'a, 'py> {
    u: Optional<'a, 'py>,
    qdd: Optional<'a, 'py>,
    probe: Optional<'a, 'py>,
}

impl<'a, 'py> GivenState<'a, 'py> {
    #[inline]
    pub fn of(self, model: &lagrange_loaded::Mechanism) -> [Given<'a, 'py>; 4] {
        let layout = model.layout();
        [
            Given::number("t", self.t),
            Given::vector("q", Some(self.q), layout.positions),
            Given::vector("qd", self.qd, layout.velocities),
            Given::vector("z", self.z, layout.states),
        ]
    }
}

impl Mechanism {
    pub fn role_named(&self, name: &str) -> PyResult<Role> {
        let known = self.roles.get_or_init(|| self.model.named_roles().into_iter().collect()).get(name);
        let lack = || self.model.require_dynamics().and_then(|()| self.model.role_named(name));
        known.copied().map_or_else(|| guarded(lack), Ok)
    }

    fn evaluate<'py>(&self, role: Role, state: GivenState<'_, 'py>, others: Others<'_, 'py>) -> PyResult<Object<'py>> {
        let function = guarded(|| {
            if !self.has_params {
                self.model.require_params()?;
            }
            self.model.callable(role)
        })?;
        let blocks = &function.signature().results;
        let shapes: [Shape; MOST_RESULTS] =
            std::array::from_fn(|at| blocks.get(at).map_or(Shape::Scalar, |block| block.shape));
        let [t, q, qd, z] = state.of(&self.model);
        let u = Given::vector("u", others.u, self.model.layout().inputs);
        let qdd = Given::vector("qdd", others.qdd, function.length_of(Kind::Acceleration).unwrap_or(0));
        let probe = Given::vector("probe", others.probe, function.length_of(Kind::Probe).unwrap_or(0));
        let results = Results { shapes: &shapes[..blocks.len()], operations: function.operations() };
        map(state.q.py(), [t, q, qd, z, u, qdd, probe], results, |values, first, results| {
            let [times, q, qd, z, u, qdd, probe] = values.slices;
            let mut arguments = Arguments::new(q, qd);
            arguments.t = times[0];
            arguments.z = z;
            arguments.u = u;
            arguments.qdd = qdd;
            arguments.probe = probe;
            arguments.reactions = &self.no_reactions;
            match values.count {
                1 => function.call(&arguments, results).map_err(plain),
                count => function.call_many(&Batch { times, arguments, count }, first, results).map_err(plain),
            }
        })
    }
}

#[pymethods]
#[allow(non_snake_case, reason = "W and RHS are the symbols of the equations")]
impl Mechanism {
    #[new]
    fn new(other: &Self) -> Self {
        other.model.clone().into()
    }

    /// The accelerations q̈, from W q̈ = RHS. They are not finite where W is singular.
    #[pyo3(signature = (q, qd=None, u=None, *, t=None, z=None))]
    fn forward_dynamics<'py>(
        &self,
        q: &Object<'py>,
        qd: Option<&Object<'py>>,
        u: Option<&Object<'py>>,
        t: Option<&Object<'py>>,
        z: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        self.evaluate(Role::ForwardDynamics, GivenState { t, q, qd, z }, Others { u, ..Others::default() })
    }

    /// W q̈ − RHS with the inputs at zero: the generalized force that gives the accelerations `qdd`.
    #[pyo3(signature = (q, qd=None, qdd=None, *, t=None, z=None))]
    fn inverse_dynamics<'py>(
        &self,
        q: &Object<'py>,
        qd: Option<&Object<'py>>,
        qdd: Option<&Object<'py>>,
        t: Option<&Object<'py>>,
        z: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        self.evaluate(Role::InverseDynamics, GivenState { t, q, qd, z }, Others { qdd, ..Others::default() })
    }

    /// The mass matrix W = ∂²L/∂q̇².
    #[pyo3(signature = (q, qd=None, *, t=None, z=None))]
    fn get_W<'py>(
        &self,
        q: &Object<'py>,
        qd: Option<&Object<'py>>,
        t: Option<&Object<'py>>,
        z: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        self.evaluate(Role::MassMatrix, GivenState { t, q, qd, z }, Others::default())
    }

    /// The right-hand side of W q̈ = RHS.
    #[pyo3(signature = (q, qd=None, u=None, *, t=None, z=None))]
    fn get_RHS<'py>(
        &self,
        q: &Object<'py>,
        qd: Option<&Object<'py>>,
        u: Option<&Object<'py>>,
        t: Option<&Object<'py>>,
        z: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        self.evaluate(Role::Rhs, GivenState { t, q, qd, z }, Others { u, ..Others::default() })
    }

    /// The function that generated code has under this name.
    #[pyo3(signature = (name, q, qd, t, z, u=None, qdd=None, probe=None))]
    #[allow(clippy::too_many_arguments, reason = "they are Python's")]
    fn _call<'py>(
        &self,
        name: &str,
        q: &Object<'py>,
        qd: Option<&Object<'py>>,
        t: Option<&Object<'py>>,
        z: Option<&Object<'py>>,
        u: Option<&Object<'py>>,
        qdd: Option<&Object<'py>>,
        probe: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        self.evaluate(self.role_named(name)?, GivenState { t, q, qd, z }, Others { u, qdd, probe })
    }

    /// Whether the function of this name runs as machine code by now.
    fn _is_compiled(&self, name: &str) -> PyResult<bool> {
        let role = self.role_named(name)?;
        guarded(|| Ok(self.model.callable(role)?.is_compiled()))
    }
}

#[derive(IntoPyObject)]
pub struct Description {
    name: String,
    coords: Vec<String>,
    velocities: Vec<String>,
    states: Vec<String>,
    inputs: Vec<String>,
    params: Vec<String>,
    values: Vec<f64>,
    neutral: Vec<f64>,
    /// Each with the axes of its value.
    outputs: Vec<(String, Vec<usize>)>,
    outputs_of_reactions: Vec<String>,
    scenarios: Vec<String>,
    plans: Vec<String>,
    events: Vec<String>,
    constraints: usize,
}

/// The names and the sizes.
#[pyfunction]
pub fn describe(mechanism: &Mechanism) -> Description {
    let model = &mechanism.model;
    let written = model.interface();
    let of_reactions = written.outputs.iter().filter(|output| output.reads_reactions);
    Description {
        name: written.name.clone(),
        coords: model.coords(),
        velocities: written.names(Kind::Velocity),
        states: model.states(),
        inputs: model.inputs(),
        params: model.params(),
        values: model.param_vector().data.into(),
        neutral: model.neutral().q.data.into(),
        outputs: written.outputs.iter().map(|output| (output.name.clone(), axes_of(output.shape))).collect(),
        outputs_of_reactions: of_reactions.map(|output| output.name.clone()).collect(),
        scenarios: written.scenario_names(false),
        plans: written.scenario_names(true),
        events: written.events.iter().map(|event| event.name.clone()).collect(),
        constraints: written.constraints.len(),
    }
}

/// The same model with other params.
#[pyfunction]
pub fn with_settings(py: Python, mechanism: &Mechanism, values: Settings) -> PyResult<Mechanism> {
    detached(py, |warnings| {
        let model = mechanism.model.with_settings(&settings(values))?;
        warnings.add(&model, model.sign_warnings());
        Ok(model.into())
    })
}

/// The places of a scalar, an entry or an array among the params.
#[pyfunction]
pub fn find_param(mechanism: &Mechanism, name: &str) -> PyResult<Vec<usize>> {
    guarded(|| find(&mechanism.model.params(), name, "param"))
}

/// For a result that has only the smooth part of the equations.
#[pyfunction]
pub fn warn_of_friction(py: Python, mechanism: &Mechanism) -> PyResult<()> {
    detached(py, |warnings| {
        warnings.add(&mechanism.model, mechanism.model.friction_warning());
        Ok(())
    })
}
