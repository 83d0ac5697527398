//! Runs that are too long for an unoptimised build: `cargo test --release --test long`.

use lagrange::prelude::*;

include_model!("models/double_pendulum.lag");
include_model!("models/four_bar.lag");
include_model!("models/rolling_disc.lag");

#[test]
fn over_a_million_steps_variational_energy_stays_bounded_where_rk4_drifts() {
    let model = DoublePendulum::<f64>::default();
    // The largest error in the first tenth of the run, and in the last.
    let errors = |method| {
        let run = model.scenario_gentle().method(method).step(0.02).duration(20_000.0);
        let mut errors = [0.0_f64; 11];
        let first = model.energy(run.initial_state(), &SVector::zeros());
        let summary = run.stream(|sample| {
            let tenth = &mut errors[(sample.state.t / 2_000.0) as usize];
            *tenth = tenth.max((model.energy(&sample.state, &sample.u) - first).abs());
        });
        assert_eq!(summary.unwrap().steps, 1_000_000);
        println!("{method:?}: {:.1e} J, then {:.1e} J", errors[0], errors[9]);
        (errors[0], errors[9])
    };
    let rk4 = errors(Method::Rk4);
    assert!(rk4.1 > 5.0 * rk4.0);
    for (early, late) in [Method::Variational2, Method::Variational4].map(errors) {
        assert!(late < 1.05 * early && late < rk4.1);
    }
}

fn coasts<M: Dynamics<T = f64>>(run: Simulation<M>) {
    use lagrange::Dense;
    let model = run.model().clone();
    let mut first = None;
    let mut kinetic = 0.0_f64;
    let mut drift = 0.0_f64;
    let mut residual = 0.0_f64;
    let observe = |sample: &lagrange::Sample<M>| {
        let energy = model.energy(&sample.state, &sample.u);
        let constraints = model.constraints(&sample.state);
        kinetic = kinetic.max(
            model.momentum(&sample.state).flat().iter().zip(sample.state.qd.flat()).map(|(p, v)| p * v / 2.0).sum(),
        );
        assert!(energy.is_finite());
        drift = drift.max((energy - *first.get_or_insert(energy)).abs());
        residual = constraints
            .residuals
            .flat()
            .iter()
            .chain(constraints.rates.flat())
            .fold(residual, |most, miss| most.max(miss.abs()));
    };
    run.control(|_| model.zero_input()).duration(1_000.0).interval(0.05).stream(observe).unwrap();
    println!("residual {residual:.1e}, energy {:.1e} of the largest kinetic energy", drift / kinetic);
    assert!(residual < 1e-9 && drift < 1e-4 * kinetic);
}

#[test]
fn a_four_bar_and_a_rolling_disc_coast_for_a_thousand_seconds() {
    coasts(FourBar::default().scenario_driven());
    coasts(RollingDisc::default().scenario_wobble());
}
