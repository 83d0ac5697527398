//! Every derivative, against differences at seeded states.

use lagrange::prelude::*;
use lagrange_core::internal::{Role, Scalar};
use lagrange_loaded::Mechanism;

use crate::support::{
    AnyState, Matrix, Vector, any_state, assert_close, differences, interpret, interpret_file, load_file, scatter,
};

/// Between them they have bodies, mimics, time, a free body, first-order states, constraints, and outputs with accelerations.
const MODELS: [&str; 10] = [
    "accelerometer.lag",
    "charged_particle.lag",
    "furuta.lag",
    "geared_motor.lag",
    "kapitza.lag",
    "payload.lag",
    "quadrotor.lag",
    "rod_tension.lag",
    "rolling_disc.lag",
    "urdf_mimic.urdf",
];

struct Point {
    model: Mechanism,
    outputs: usize,
    state: AnyState,
    u: Vector,
    /// Of a change of the state and the inputs.
    width: usize,
}

impl Point {
    fn moved(&self, change: &Vector) -> (AnyState, Vector) {
        let size = self.model.layout().tangent();
        (self.model.displaced(&self.state, &change.rows(0, size).into()), &self.u + change.rows_range(size..))
    }

    fn differences(&self, function: impl Fn(&AnyState, &Vector) -> Vector) -> Matrix {
        differences(self.width, 2e-4, |change| {
            let (state, u) = self.moved(change);
            function(&state, &u)
        })
    }

    fn call(&self, role: Role, extra: &Vector) -> Vec<f64> {
        self.model.results(role, &self.state, self.u.as_slice(), extra.as_slice()).concat()
    }
}

fn points() -> impl Iterator<Item = (usize, Point)> {
    MODELS.into_iter().flat_map(|name| {
        let model = interpret_file(format!("tests/cases/{name}"));
        let outputs = model.interface().outputs.len();
        (1..4).map(move |seed| {
            let state = any_state(&model, seed);
            let u = scatter(model.layout().inputs, seed + 9);
            (seed, Point { width: model.layout().tangent() + u.len(), model: model.clone(), outputs, state, u })
        })
    })
}

#[test]
fn products_with_the_jacobian_and_second_derivatives() {
    for (seed, point) in points() {
        let jacobian = point.differences(|state, u| point.model.forward_dynamics(state, u));
        let direction = scatter(point.width, seed + 20);
        let weights = scatter(jacobian.nrows(), seed + 30);
        assert_close(&point.call(Role::Jvp, &direction), (&jacobian * &direction).as_slice(), 1e-8);
        assert_close(&point.call(Role::Vjp, &weights), (jacobian.transpose() * &weights).as_slice(), 1e-8);
        // The gradient's axes turn with a free body, which adds a skew part to its differences.
        let second = point.differences(|state, u| {
            point.model.results(Role::Vjp, state, u.as_slice(), weights.as_slice()).concat().into()
        });
        assert_close(&point.call(Role::Hessian, &weights), ((&second + second.transpose()) / 2.0).as_slice(), 1e-8);
    }
}

#[test]
fn derivatives_of_inverse_dynamics_outputs_and_by_params() {
    for (seed, point) in points() {
        let model = &point.model;
        let n = point.state.qd.len();
        let qdd = scatter(n, seed + 40);
        let inverse = point.differences(|state, _| model.inverse_dynamics(state, &qdd));
        assert_close(&point.call(Role::InverseDerivatives, &qdd), &inverse.as_slice()[..2 * n * n], 1e-8);
        for output in 0..point.outputs {
            let jacobian = point.differences(|state, u| model.values(Role::Output(output), state, u));
            assert_close(&point.call(Role::OutputDerivatives(output), &qdd), jacobian.as_slice(), 1e-8);
        }
        let params = model.param_vector();
        let by_params = differences(params.len(), 1e-7, |change| {
            model.with_param_vector(&(&params + change)).forward_dynamics(&point.state, &point.u)
        });
        assert_close(&point.call(Role::ParamDerivatives, &qdd), by_params.as_slice(), 1e-6);
    }
}

#[test]
fn jacobians_of_a_step_and_the_state_space_form() {
    for (_, point) in points() {
        let model = &point.model;
        let over = |method, h: f64| {
            let end = model.step(method, &point.state, &point.u, h);
            point.differences(|state, u| model.difference(&model.step(method, state, u, h), &end))
        };
        for method in [Explicit::Euler, Explicit::SemiImplicitEuler, Explicit::Rk4] {
            let (end, a, b) = model.step_jacobians(method, &point.state, &point.u, 0.02);
            assert_close(
                model.state_to_vector(&end).as_slice(),
                model.state_to_vector(&model.step(method, &point.state, &point.u, 0.02)).as_slice(),
                1e-13,
            );
            assert_close(&[a.as_slice(), b.as_slice()].concat(), over(method, 0.02).as_slice(), 1e-8);
        }
        // A and B are the rates at which the flow's Jacobians leave the identity.
        let linear = model.linearize(&point.state, &point.u);
        let rates = (over(Explicit::Rk4, 1e-5) - over(Explicit::Rk4, -1e-5)) / 2e-5;
        assert_close(&[linear.A().as_slice(), linear.B().as_slice()].concat(), rates.as_slice(), 1e-6);
    }
}

#[test]
fn the_regressor_times_the_base_params_is_the_inverse_dynamics() {
    for (seed, point) in points() {
        let params = point.model.param_vector();
        let qdd = scatter(point.state.qd.len(), seed);
        let point = Point {
            model: point.model.with_param_vector(&(&params + params.component_mul(&scatter(params.len(), seed)) / 3.0)),
            ..point
        };
        let base = Vector::from(point.call(Role::BaseParams, &qdd));
        let regressor = Matrix::from_vec(qdd.len(), base.len(), point.call(Role::Regressor, &qdd));
        assert_close((regressor * base).as_slice(), point.model.inverse_dynamics(&point.state, &qdd).as_slice(), 1e-11);
    }
}

#[test]
fn a_six_joint_arm_has_36_base_params() {
    let puma = interpret_file("models/puma_560.lag");
    assert_eq!(puma.values(Role::BaseParams, &puma.neutral(), &puma.zero_input()).len(), 36);
}

#[test]
fn no_base_param_is_a_multiple_of_another() {
    for path in ["models/arm_2r.lag", "models/cart_pole.lag", "models/double_pendulum.lag", "tests/cases/furuta.lag"] {
        let model = interpret_file(path);
        let params = model.param_vector();
        let base_at = |seed| {
            let model = model.with_param_vector(&(&params + scatter(params.len(), seed) / 10.0));
            model.values(Role::BaseParams, &model.neutral(), &model.zero_input())
        };
        let growth = base_at(1).component_div(&base_at(2));
        for (at, own) in growth.iter().enumerate() {
            assert!(growth.iter().take(at).all(|other| (own - other).abs() > 1e-9), "base[{at}] of {path}");
        }
    }
}

#[test]
fn the_weights_of_the_regressor_show_no_rounding() {
    let source = load_file("models/arm_2r.lag").rust().unwrap();
    for name in ["regressor", "base_params"] {
        let kernel = source.split_once(&format!("pub fn {name}<T")).unwrap().1.split_once("\n        }").unwrap().0;
        assert!(!kernel.contains("99999") && !kernel.contains("00000"), "{kernel}");
    }
}

#[test]
fn a_case_compiles_the_pivoted_solve() {
    let mut loaded = load_file("tests/cases/pivoted.lag");
    assert!(loaded.rust().unwrap().contains("solve_pivoted("));
    assert!(loaded.c("pivoted", Scalar::Float).unwrap()[0].contains("solve_pivoted("));
}

lagrangian! {
    model Everything;
    derive param_derivatives, inverse_derivatives, output_derivatives, jvp, vjp, hessian, regressor, manipulator;
    coords x;
    params m = 2, k = 3;
    inputs u;
    kinetic m * x_dot^2 / 2;
    potential k * x^3 / 3;
    force x = x * u;
    output a = x_ddot;
}

#[test]
fn each_word_of_derive_generates_its_function() {
    // q̈ = (x u − k x²) / m
    let model = Everything::default();
    let state = State::new([0.5], [0.0]);
    let u = SVector::from([4.0]);
    let two = SVector::from([2.0]);
    assert_eq!(model.dqdd_dp(&state, &u).as_slice(), [-0.3125, -0.125]);
    assert_eq!(model.inverse_derivatives(&state, &two), (SMatrix::from([[3.0]]), SMatrix::from([[0.0]])));
    assert_eq!(model.linearize_a(&state, &u).as_slice(), [0.5, 0.0, 0.25]);
    assert_eq!(model.forward_dynamics_jvp(&state, &u, &[1.0, 1.0, 2.0].into())[0], 1.0);
    assert_eq!(model.forward_dynamics_vjp(&state, &u, &two).as_slice(), [1.0, 0.0, 0.5]);
    assert_eq!(
        model.forward_dynamics_hessian(&state, &u, &two).as_slice(),
        [-6.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0]
    );
    assert_eq!((model.regressor(&state, &two) * model.base_params())[0], 4.75);
    assert_eq!(model.potential_forces(&state)[0], 0.75);
}

#[test]
fn a_model_without_derive_has_no_derivative() {
    let source = load_file("models/ball_on_beam.lag").rust().unwrap();
    assert!(["inearize", "dqdd", "regressor", "JACOBIAN"].iter().all(|word| !source.contains(word)));
}

/// Long enough for the recursion to be the cheapest route, with slides, gears, a branch, and hinges that are parallel or opposed.
#[test]
fn trees_of_plain_joints() {
    let joints = [
        "rot_z(q[0]) rot_y(q[1]) rot_y(q[2]) rot_y(-q[3]) rot_x(q[4]) rot_z(q[5]) rot_x(q[6])",
        "shift([q[0],0,0]) rot_x(q[1]) rot_z(q[2]) shift([0,2*q[3],0]) rot_y(q[4]) rot_x(q[5]) rot_z(q[6])",
        "rot_y(q[0]) rot_x(q[1]) rot_z(-1.5*q[0]) rot_y(q[2])*rot_x(q[3]) rot_x(q[4]) rot_z(q[5]) screw([0,1,0,0.1,0.2,0],q[6])",
        "rot_z(q[0]) rot_z(q[1]) rot_z(q[2]) rot_x(pi)*rot_z(q[3]) rot_z(q[4]) rot_z(q[5]) rot_z(q[6])",
    ];
    for (seed, joints) in joints.into_iter().enumerate() {
        let mut text = String::from("coords q[7], side; let mut F = world; potential q[1]^2 * side;");
        for (at, joint) in joints.split(' ').enumerate() {
            let [offset, centre] = [0, 50].map(|first| format!("{:?}", scatter(3, first + 7 * seed + at).as_slice()));
            text +=
                &format!("F = F * shift({offset}) * {joint}; body at F {{ mass 1; com {centre}; inertia [2, 3, 4]; }}");
            if at == 2 {
                text += "body at F * rot_y(side) { mass 2; com [0.3, 0.1, 0]; inertia [1, 1, 1]; }";
            }
        }
        let model = interpret(&text);
        let state = any_state(&model, seed);
        let point = Point { width: model.layout().tangent(), outputs: 0, u: model.zero_input(), model, state };
        let linear = point.model.linearize(&point.state, &point.u);
        let jacobian = point.differences(|state, u| point.model.forward_dynamics(state, u));
        assert_close(&[linear.dqdd_dq.as_slice(), linear.dqdd_dqd.as_slice()].concat(), jacobian.as_slice(), 1e-7);
        assert_close(point.model.inverse_dynamics(&point.state, &linear.qdd).as_slice(), &[0.0; 8], 1e-9);
    }
}
