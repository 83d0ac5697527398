//! What `check` tells of a model on a small processor, and of a URDF with rounded geometry.

use lagrange_core::internal::Loaded;
use lagrange_loaded::Mechanism;
use lagrange_loaded::internal::{Role, State, Vector, affordable_samples, scattered};
use lagrange_runtime::{Dynamics, Model};
use serde_json::{Value, json};

use crate::model::ModelFlags;
use crate::report::values::rounded;

/// The tolerances that take in right angles written with six, four and two decimals.
const LOOSER: [f64; 3] = [1e-5, 1e-4, 2e-3];
const SAMPLES: usize = 20;
/// A larger error of q̈ in `f32`, beside its largest entry, gets a warning.
const POOR: f64 = 1e-3;
/// The singular values, beside the largest, of rows that are neither independent nor redundant.
const NEARLY_SINGULAR: std::ops::Range<f64> = 1e-13..1e-3;

/// Whether the rows of the constraints are about to lose rank. A projection from afar often ends at such a
/// pose, where q̈ has no digits in any precision.
fn is_singular(model: &Mechanism, state: &State) -> bool {
    let rows = model.constraints(state).jacobian;
    if rows.is_empty() || !rows.iter().all(|entry| entry.is_finite()) {
        return false;
    }
    let values = rows.singular_values();
    values.iter().any(|value| NEARLY_SINGULAR.contains(&(value / values[0])))
}

/// The largest error of q̈ in `f32` on sampled states, and on request a warning if it is poor.
pub fn single_precision(model: &Mechanism, warns: bool) -> Value {
    let projected = |seed| {
        let mut state = scattered(model, &model.neutral(), seed, 1.0);
        lagrange_runtime::project(model, &mut state);
        (seed, state)
    };
    let (singular, regular): (Vec<_>, Vec<_>) =
        (1..=affordable_samples(model, SAMPLES)).map(projected).partition(|sample| is_singular(model, &sample.1));
    let samples = if regular.is_empty() { singular } else { regular };
    let error = |(seed, state): (usize, State)| {
        let u = Vector::from_fn(model.layout().inputs, |at, _| ((at + 7 * seed) as f64).sin());
        let exact = model.forward_dynamics(&state, &u);
        let single = model.forward_dynamics_in_f32(&state, &u);
        let error = if single.iter().all(|entry| entry.is_finite()) {
            (single - &exact).amax() / exact.amax().max(f64::MIN_POSITIVE)
        } else {
            1.0
        };
        exact.iter().all(|entry| entry.is_finite()).then_some(error)
    };
    let Some(error) = samples.into_iter().filter_map(error).reduce(f64::max) else { return Value::Null };
    if warns && error > POOR {
        let help = "use f64; or, if W is ill-conditioned, make the masses more alike, as a rotor's inertia does";
        crate::terminal::tell(&format!(
            "warning: f32 is too coarse for this model: q̈ is off by up to {error:.1e}\nhelp: {help}"
        ));
    }
    json!(rounded(error, 2))
}

/// What each looser `--geometry-tolerance` would save in the forward dynamics, and how much it would change W and RHS.
pub fn looser_geometry(flags: &ModelFlags, loaded: &Loaded) -> anyhow::Result<Value> {
    let operations = |loaded: &Loaded| loaded.clone().counts(Role::ForwardDynamics).map(|counts| counts.arithmetic());
    let exact = Mechanism::new(loaded.clone())?;
    let all = operations(loaded)?;
    let mut fewest = all;
    let option = |tolerance: f64| {
        let mut flags = flags.clone();
        flags.geometry_tolerance = Some(tolerance);
        let looser = flags.load_quietly(&[]).ok()?;
        fewest = operations(&looser).ok().filter(|&count| count < fewest)?;
        let model = Mechanism::new(looser).ok()?;
        let u = exact.zero_input();
        let change = |state: State| {
            let mass = exact.get_W(&state);
            let force = exact.get_RHS(&state, &u);
            ((model.get_W(&state) - &mass).amax() / mass.amax())
                .max((model.get_RHS(&state, &u) - &force).amax() / force.amax())
        };
        let error =
            (1..=SAMPLES).map(|seed| change(scattered(&exact, &exact.neutral(), seed, 2.0))).fold(0.0, f64::max);
        Some(
            json!({"geometry_tolerance": tolerance, "operations_saved": all - fewest, "relative_error": rounded(error, 2)}),
        )
    };
    Ok(LOOSER.into_iter().filter(|&tolerance| Some(tolerance) > flags.geometry_tolerance).filter_map(option).collect())
}
