//! What the runtime makes of a model's functions: steps, state-space matrices, and the arithmetic of states.

#![allow(clippy::too_many_arguments, reason = "they are Python's")]

use lagrange_core::internal::Shape;
use lagrange_loaded::Error;
use lagrange_loaded::internal::{State, Vector, method_named};
use lagrange_runtime::internal::for_each_chunk;
use lagrange_runtime::{Dynamics, Explicit, Layout, Linearize, Method, Model};
use pyo3::prelude::*;

use crate::arrays::{Given, Object, Results, map};
use crate::errors::guarded;
use crate::mechanism::{GivenState, Mechanism};

/// The calls that are worth handing to another thread.
const CALLS_PER_TASK: usize = 64;
/// A step with contacts takes about as long as this many operations, for each velocity.
const OPERATIONS_PER_FREEDOM: usize = 2000;

/// (t, q, qd, z)
#[derive(FromPyObject)]
pub struct StateTuple<'py>(Option<Object<'py>>, Object<'py>, Option<Object<'py>>, Option<Object<'py>>);

impl<'py> StateTuple<'py> {
    fn given(&self, mechanism: &Mechanism) -> [Given<'_, 'py>; 4] {
        let Self(t, q, qd, z) = self;
        GivenState { t: t.as_ref(), q, qd: qd.as_ref(), z: z.as_ref() }.of(&mechanism.model)
    }
}

fn state_of([t, q, qd, z]: [&[f64]; 4]) -> State {
    let [q, qd, z] = [q, qd, z].map(Vector::from_column_slice);
    State { t: t[0], q, qd, z }
}

fn parts(state: &State) -> [&[f64]; 4] {
    [std::slice::from_ref(&state.t), state.q.as_slice(), state.qd.as_slice(), state.z.as_slice()]
}

fn state_shapes(layout: Layout) -> [Shape; 4] {
    [Shape::Scalar, Shape::Vector(layout.positions), Shape::Vector(layout.velocities), Shape::Vector(layout.states)]
}

fn system_shapes(layout: Layout) -> [Shape; 2] {
    [Shape::Matrix(layout.tangent(), layout.tangent()), Shape::Matrix(layout.tangent(), layout.inputs)]
}

fn explicit(word: &str) -> Result<Explicit, Error> {
    match method_named(word)? {
        Method::Euler => Ok(Explicit::Euler),
        Method::SemiImplicitEuler => Ok(Explicit::SemiImplicitEuler),
        Method::Rk4 | Method::Moreau => Ok(Explicit::Rk4),
        _ => Err(Error::advised(format!("`{word}` serves only a run"), "take euler, semi_implicit_euler or rk4")),
    }
}

fn require_motion(Mechanism { model, .. }: &Mechanism) -> PyResult<()> {
    guarded(|| model.require_dynamics().and_then(|()| model.require_params()))
}

/// Broadcasts work that takes one call at a time, and gives all its results in one list.
pub fn map_each<'py, const N: usize>(
    py: Python<'py>,
    Mechanism { model, .. }: &Mechanism,
    given: [Given<'_, 'py>; N],
    shapes: &[Shape],
    work: impl Fn([&[f64]; N]) -> Vec<f64> + Sync,
) -> PyResult<Object<'py>> {
    let width = shapes.iter().map(|shape| shape.size()).sum::<usize>().max(1);
    let operations = OPERATIONS_PER_FREEDOM * model.layout().velocities + width;
    map(py, given, Results { shapes, operations }, |values, first, results| {
        for_each_chunk(results, CALLS_PER_TASK * width, |start, results| {
            for (at, row) in results.chunks_mut(width).enumerate() {
                row.copy_from_slice(&work(values.of_call(first + start / width + at)));
            }
        });
        model.failure()
    })
}

/// The rate of (q, q̇, z).
#[pyfunction]
pub fn rate<'py>(
    py: Python<'py>,
    mechanism: &Mechanism,
    state: StateTuple<'py>,
    u: Option<&Object<'py>>,
) -> PyResult<Object<'py>> {
    require_motion(mechanism)?;
    let layout = mechanism.model.layout();
    let [t, q, qd, z] = state.given(mechanism);
    let shapes = [Shape::Vector(layout.positions + layout.velocities + layout.states)];
    map_each(py, mechanism, [t, q, qd, z, Given::vector("u", u, layout.inputs)], &shapes, |[t, q, qd, z, u]| {
        mechanism.model.rate(&state_of([t, q, qd, z]), &Vector::from_column_slice(u)).data.into()
    })
}

/// The parts of the sum of a state and a change.
#[pyfunction]
pub fn displaced<'py>(mechanism: &Mechanism, state: StateTuple<'py>, change: &Object<'py>) -> PyResult<Object<'py>> {
    let layout = mechanism.model.layout();
    let [t, q, qd, z] = state.given(mechanism);
    let given = [t, q, qd, z, Given::vector("change", Some(change), layout.tangent())];
    map_each(change.py(), mechanism, given, &state_shapes(layout), |[t, q, qd, z, change]| {
        parts(&mechanism.model.displaced(&state_of([t, q, qd, z]), &Vector::from_column_slice(change))).concat()
    })
}

/// The change that leads from `reference` to `state`.
#[pyfunction]
pub fn difference<'py>(
    py: Python<'py>,
    mechanism: &Mechanism,
    state: StateTuple<'py>,
    reference: StateTuple<'py>,
) -> PyResult<Object<'py>> {
    let [t, q, qd, z] = state.given(mechanism);
    let [t0, q0, qd0, z0] = reference.given(mechanism);
    let shapes = [Shape::Vector(mechanism.model.layout().tangent())];
    map_each(py, mechanism, [t, q, qd, z, t0, q0, qd0, z0], &shapes, |[t, q, qd, z, reference @ ..]| {
        mechanism.model.difference(&state_of([t, q, qd, z]), &state_of(reference)).data.into()
    })
}

/// A and B.
#[pyfunction]
pub fn state_space<'py>(
    py: Python<'py>,
    mechanism: &Mechanism,
    state: StateTuple<'py>,
    u: Option<&Object<'py>>,
) -> PyResult<Object<'py>> {
    require_motion(mechanism)?;
    let layout = mechanism.model.layout();
    let [t, q, qd, z] = state.given(mechanism);
    let given = [t, q, qd, z, Given::vector("u", u, layout.inputs)];
    map_each(py, mechanism, given, &system_shapes(layout), |[t, q, qd, z, u]| {
        let linear = mechanism.model.linearize(&state_of([t, q, qd, z]), &Vector::from_column_slice(u));
        [linear.A().as_slice(), linear.B().as_slice()].concat()
    })
}

/// The parts of the next state, and its derivatives by the state and by the inputs.
#[pyfunction]
pub fn step_jacobians<'py>(
    py: Python<'py>,
    mechanism: &Mechanism,
    state: StateTuple<'py>,
    u: Option<&Object<'py>>,
    method: &str,
    h: f64,
) -> PyResult<Object<'py>> {
    require_motion(mechanism)?;
    let method = guarded(|| explicit(method))?;
    let layout = mechanism.model.layout();
    let [t, q, qd, z] = state.given(mechanism);
    let shapes = [&state_shapes(layout)[..], &system_shapes(layout)].concat();
    map_each(py, mechanism, [t, q, qd, z, Given::vector("u", u, layout.inputs)], &shapes, |[t, q, qd, z, u]| {
        let (next, a, b) =
            mechanism.model.step_jacobians(method, &state_of([t, q, qd, z]), &Vector::from_column_slice(u), h);
        [&parts(&next).concat(), a.as_slice(), b.as_slice()].concat()
    })
}

/// The parts of the state after one step, or with `steps` a column for each. `u` has the inputs of all steps in one axis.
#[pyfunction]
pub fn rollout<'py>(
    py: Python<'py>,
    mechanism: &Mechanism,
    state: StateTuple<'py>,
    u: Option<&Object<'py>>,
    method: &str,
    h: f64,
    steps: Option<usize>,
) -> PyResult<Object<'py>> {
    require_motion(mechanism)?;
    let method = guarded(|| explicit(method))?;
    let model = &mechanism.model;
    let layout = model.layout();
    let shapes = state_shapes(layout).map(|shape| steps.map_or(shape, |steps| Shape::Matrix(shape.size(), steps)));
    let steps = steps.unwrap_or(1);
    let width = shapes.iter().map(|shape| shape.size()).sum::<usize>().max(1);
    let [t, q, qd, z] = state.given(mechanism);
    let given = [t, q, qd, z, Given::vector("u", u, steps * layout.inputs)];
    let operations = steps * OPERATIONS_PER_FREEDOM * layout.velocities;
    map(py, given, Results { shapes: &shapes, operations }, |values, first, results| {
        let mut starts = Vec::new();
        let mut inputs = Vec::new();
        for at in first..first + results.len() / width {
            let [t, q, qd, z, u] = values.of_call(at);
            starts.push(state_of([t, q, qd, z]));
            inputs
                .extend((0..steps).map(|step| Vector::from_column_slice(&u[step * layout.inputs..][..layout.inputs])));
        }
        let mut states = Vec::with_capacity(inputs.len());
        if let [start] = &starts[..] {
            inputs.iter().for_each(|u| states.push(model.step(method, states.last().unwrap_or(start), u, h)));
        } else {
            states.resize(inputs.len(), state_of([&[0.0], &[], &[], &[]]));
            model.rollout_batch(method, &starts, &inputs, h, &mut states);
        }
        for (mut row, states) in results.chunks_mut(width).zip(states.chunks(steps.max(1))) {
            for entries in (0..shapes.len()).flat_map(|part| states.iter().map(move |state| parts(state)[part])) {
                let own;
                (own, row) = row.split_at_mut(entries.len());
                own.copy_from_slice(entries);
            }
        }
        model.failure()
    })
}
