//! The generated functions and whole runs, for the models of this repository.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use lagrange::Dense;
use lagrange::prelude::*;

include_model!("../../models/ball_on_beam.lag");
include_model!("../../models/double_pendulum.lag");
include_model!("../../models/puma_560.lag");
include_model!("../../models/four_bar.lag");

fn functions<M: Dynamics<T = f64> + Default>(criterion: &mut Criterion, name: &str) {
    let (model, mut group) = (M::default(), criterion.benchmark_group(name));
    let (mut state, u) = (model.neutral(), model.zero_input());
    state.q.flat_mut().iter_mut().zip(1..).for_each(|(q, at)| *q = f64::from(at).sin());
    group.bench_function("forward_dynamics", |bench| {
        bench.iter(|| model.forward_dynamics(black_box(&state), black_box(&u)))
    });
    group.bench_function("inverse_dynamics", |bench| {
        bench.iter(|| model.inverse_dynamics(black_box(&state), black_box(&state.qd)))
    });
    group.bench_function("get_W", |bench| bench.iter(|| model.get_W(black_box(&state))));
}

fn all(criterion: &mut Criterion) {
    functions::<BallOnBeam>(criterion, "ball_on_beam");
    functions::<Puma560>(criterion, "puma_560");
    functions::<FourBar>(criterion, "four_bar");
    let pendulum = DoublePendulum::<f64>::default();
    for method in [Method::Dop853, Method::Rk4, Method::Variational4] {
        let run = || pendulum.scenario_chaos().method(method).step(0.01).stream(|_| ());
        criterion.bench_function(&format!("double_pendulum/{method:?}"), |bench| bench.iter(run));
    }
}

criterion_group!(benches, all);
criterion_main!(benches);
