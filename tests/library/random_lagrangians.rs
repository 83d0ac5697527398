//! Random Lagrangians, against numerical differences of L itself.

use lagrange::prelude::*;
use lagrange_core::internal::Role;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{Vector, any_state, assert_close, differences, interpret};

/// Smooth expressions of some leaves, which stay of moderate size.
pub fn smooth(leaves: &'static [&'static str]) -> BoxedStrategy<String> {
    let leaf = prop::sample::select(leaves).prop_map(String::from);
    let unary = &[
        "sin(#)",
        "cos(#)",
        "tanh(#)",
        "atan(#)",
        "sqrt(2 + (#)^2)",
        "exp(sin(#))",
        "-(#)",
        "(#)^2",
        "ln(2 + cos(#))",
    ][..];
    let binary = &["(# + @)", "(# - @)", "(# * @)", "(# / (2 + sin(@)))", "atan2(#, 3 + cos(@))", "sin(# + @)"][..];
    let grow = move |inner: BoxedStrategy<String>| {
        let form = prop_oneof![prop::sample::select(unary), prop::sample::select(binary)];
        (form, inner.clone(), inner).prop_map(|(form, a, b)| form.replace('#', &a).replace('@', &b))
    };
    leaf.prop_recursive(3, 10, 2, grow).boxed()
}

/// One term of each kind that has a route of its own.
fn term() -> impl Strategy<Value = String> {
    let position = || smooth(&["x", "y", "z", "t", "a", "0.7"]);
    let any = smooth(&["x", "y", "z", "x_dot", "y_dot", "z_dot", "t", "a", "b"]);
    prop_oneof![
        any.clone(),
        (position(), position()).prop_map(|(p, q)| format!("b * norm_squared(der([{p}, {q}]))")),
        (position(), any).prop_map(|(p, other)| format!("der({p}) * {other}")),
        (position(), position()).prop_map(|(p, q)| format!(
            "{{ let R = rot_z({p}) * rot_x({q}) * rot_y(z); let w = transpose(R) * der(R); \
             w[2][1]^2 + a * w[0][2]^2 + x * w[1][0] * w[2][1] }}"
        )),
        position().prop_map(|p| format!("(if a > 0 {{ der({p})^2 }} else {{ sqrt(-a) * x_dot }})")),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn equations_agree_with_differences_of_the_lagrangian(terms in prop::collection::vec(term(), 1..4), seed in 0..1000_usize) {
        let text = format!("coords x, y, z; params a = 0.8, b = 1.3;
            let L = 20 * (x_dot^2 + y_dot^2 + z_dot^2) + {}; lagrangian L; output L = L;", terms.join(" + "));
        let model = interpret(&text);
        let state = any_state(&model, seed);
        let u = model.zero_input();
        // Of a change of (q, q̇, t).
        let lagrangian = |change: &Vector| {
            let moved = model.displaced(&state, &change.rows(0, 6).into()).at(state.t + change[6]);
            model.values(Role::Output(0), &moved, &u)
        };
        let gradient = |at: &Vector| differences(7, 1e-3, |change| lagrangian(&(at + change))).row(0).transpose();
        let slope = gradient(&Vector::zeros(7));
        let curvature = differences(7, 1e-3, gradient);
        let mass = curvature.view((3, 3), (3, 3)).into_owned();
        let rhs = slope.rows(0, 3) - curvature.view((3, 0), (3, 3)) * &state.qd - curvature.view((3, 6), (3, 1));

        assert_close(model.get_W(&state).as_slice(), mass.as_slice(), 1e-6);
        assert_close(model.get_RHS(&state, &u).as_slice(), rhs.as_slice(), 1e-6);
        assert_close((mass * model.forward_dynamics(&state, &u)).as_slice(), rhs.as_slice(), 1e-6);
        assert_close(&[model.energy(&state, &u)], &[slope.rows(3, 3).dot(&state.qd) - lagrangian(&Vector::zeros(7))[0]], 1e-8);
    }
}
