//! The prepared functions of a model that is loaded at run time.

use lagrange::prelude::*;
use lagrange_loaded::{Arguments, Function, Mechanism};

use crate::support::{AnyState, Vector, any_state, assert_close, interpret, interpret_file, scatter};

/// It has two coordinates, a first-order state and an input.
const SMALL: &str = "coords a, b; states z; inputs u; kinetic a_dot^2 + b_dot^2; force a = u * z; rate z = -z;";

fn arguments<'a>(state: &'a AnyState, u: &'a Vector) -> Arguments<'a> {
    let mut arguments = Arguments::new(state.q.as_slice(), state.qd.as_slice());
    arguments.t = state.t;
    arguments.z = state.z.as_slice();
    arguments.u = u.as_slice();
    arguments
}

fn room_for(function: &Function) -> Vec<f64> {
    vec![f64::NAN; function.results().map(|(_, (rows, columns))| rows * columns).sum()]
}

#[test]
fn a_call_allocates_nothing_and_agrees_with_the_traits() {
    for name in ["puma_560", "four_bar", "geared_motor", "kapitza", "quadrotor", "pivoted"] {
        let model = interpret_file(format!("tests/cases/{name}.lag"));
        let state = any_state(&model, 1);
        let u = scatter(model.layout().inputs, 2);
        let qdd = model.forward_dynamics(&state, &u);
        let mass = model.get_W(&state);
        let linear = model.linearize(&state, &u);
        let derivatives = [qdd.as_slice(), linear.dqdd_dq.as_slice(), linear.dqdd_dqd.as_slice()].concat();
        for (name, want) in
            [("forward_dynamics", qdd.as_slice()), ("get_W", mass.as_slice()), ("linearize", &derivatives)]
        {
            let mut function = model.function(name).unwrap();
            let mut results = room_for(&function);
            let allocations =
                allocation_counter::measure(|| function.call(&arguments(&state, &u), &mut results).unwrap());
            assert_eq!(allocations.count_total, 0, "{name} of {model:?}");
            assert!(results.iter().all(|result| result.is_finite()), "{name} of {model:?}");
            assert_close(&results[..want.len()], want, 1e-12);
        }
    }
}

#[test]
fn a_slice_of_the_wrong_length_is_named_and_nothing_is_written() {
    let model = interpret(SMALL);
    let state = any_state(&model, 1);
    let u = scatter(1, 2);
    let mut function = model.function("required_force").unwrap();
    let mut good = arguments(&state, &u);
    good.qdd = &[0.0, 0.0];

    for wrong in [&[][..], &[1.0; 3]] {
        for (name, wanted) in [("q", 2), ("qd", 2), ("z", 1), ("u", 1), ("qdd", 2)] {
            let mut bad = good;
            match name {
                "q" => bad.q = wrong,
                "qd" => bad.qd = wrong,
                "z" => bad.z = wrong,
                "u" => bad.u = wrong,
                _ => bad.qdd = wrong,
            }
            let mut results = [7.0; 2];
            let message = function.call(&bad, &mut results).unwrap_err().to_string();
            assert_eq!(message, format!("`{name}` has {} value(s), but the model takes {wanted}", wrong.len()));
            assert_eq!(results, [7.0; 2]);
        }
        assert!(function.call(&good, &mut wrong.to_vec()).unwrap_err().to_string().starts_with("`results`"));
    }

    let mut force = [0.0; 2];
    function.call(&good, &mut force).unwrap();
    assert_close(&force, &[-u[0] * state.z[0], 0.0], 1e-15);
}

#[test]
fn the_traits_give_nan_for_a_vector_of_the_wrong_length() {
    let model = interpret(SMALL);
    let qdd = model.forward_dynamics(&model.neutral(), &Vector::zeros(5));
    assert!(qdd.len() == 2 && qdd.iter().all(|entry| entry.is_nan()));
}

#[test]
fn what_cannot_be_prepared_is_an_error() {
    let model = Mechanism::from_text("coords x; params m; kinetic m * x_dot^2 / 2; force x = 1;").unwrap();
    let refusal = |model: &Mechanism, name| model.function(name).unwrap_err().to_string();
    assert!(refusal(&model, "forward_dynamics").contains("`m`"));
    assert!(model.with_param("mass", &[2.0]).is_err() && model.with_param("m", &[2.0, 3.0]).is_err());

    let model = model.with_param("m", &[2.0]).unwrap();
    assert!(refusal(&model, "forward_dynamic").contains("forward_dynamics"));
    assert!(refusal(&model, "multipliers").contains("`multipliers`"));
    let mut qdd = [0.0];
    model.function("forward_dynamics").unwrap().call(&Arguments::new(&[0.0], &[0.0]), &mut qdd).unwrap();
    assert_eq!(qdd, [0.5]);
}
