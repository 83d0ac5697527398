//! A release build without flags takes other instructions at run time. Its results must be the interpreter's.

use lagrange::prelude::*;
use lagrange::{Dense, Float};
use lagrange_loaded::{Mechanism, Options};

include_model!("models/cart_pole.lag");
include_model!("models/quadrotor.lag");

lagrangian! {
    model Arm;
    derive linearize;
    import arm = "models/desk_arm.urdf";
}

fn results<M: Linearize<T: Float>>(model: &M, size: f64) -> Vec<f64> {
    let mut change = M::D::zeroed(model.layout().tangent(), 1);
    let mut u = model.zero_input();
    for (at, entry) in change.flat_mut().iter_mut().chain(u.flat_mut()).enumerate() {
        *entry = lagrange::Real::lit(f64::from((at as f32 + 1.0).sin()) * if at == 1 { size } else { 1.0 });
    }
    let state = model.displaced(&model.neutral(), &change);
    let linear = model.linearize(&state, &u);
    let (qdd, mass, energy) = (model.forward_dynamics(&state, &u), model.get_W(&state), [model.energy(&state, &u)]);
    let forces = model.inverse_dynamics(&state, &state.qd);
    let all = [qdd.flat(), mass.flat(), &energy, forces.flat(), linear.dqdd_dq.flat(), linear.dqdd_dqd.flat()];
    all.concat().into_iter().map(Float::to_f64).collect()
}

fn compare(double: &impl Linearize<T = f64>, single: &impl Linearize<T = f32>, file: &str, size: f64) {
    let wanted = results(&Mechanism::load(file, &Options::default()).unwrap(), size);
    let largest = wanted.iter().fold(0.0, |most: f64, entry| most.max(entry.abs()));
    for (got, tolerance) in [(results(double, size), 1e-12), (results(single, size), 1e-4)] {
        assert!(got.iter().zip(&wanted).all(|(got, wanted)| (got - wanted).abs() < tolerance * largest), "{file}");
    }
}

#[test]
fn fused_calls_agree_with_the_interpreter() {
    // A power of two keeps the huge angle the same in both precisions.
    for size in [1.0, 2_f64.powi(20)] {
        compare(&CartPole::default(), &CartPole::default(), "models/cart_pole.lag", size);
        compare(&Arm::default(), &Arm::default(), "models/desk_arm.urdf", size);
    }
    compare(&Quadrotor::default(), &Quadrotor::default(), "models/quadrotor.lag", 1.0);
}
