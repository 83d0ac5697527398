//! The jobs of friction and contact as compiled Rust, and a robot that stands for ten seconds.

use lagrange::prelude::*;
use lagrange::{Float, Real, Sample};

include_model!("tests/jobs/contact/belt.lag");
include_model!("tests/jobs/contact/billiard.lag");
include_model!("tests/jobs/contact/crate.lag");
include_model!("tests/jobs/contact/disc.lag");
include_model!("tests/jobs/contact/heavy_on_light.lag");
include_model!("tests/jobs/contact/incline.lag");
include_model!("tests/jobs/contact/ladder.lag");
include_model!("tests/jobs/contact/spring_sticks.lag");
include_model!("models/quadruped.lag");

lagrangian! { model HeldJoint; import arm = "tests/jobs/contact/held_joint.urdf" { friction; } }

fn end<M: Dynamics<T = f64>>(simulation: Simulation<M>) -> Sample<M> {
    let summary = simulation.stream(|_| ()).unwrap();
    assert_eq!(summary.doubts().next(), None);
    summary.end
}

#[track_caller]
fn assert_within(got: &[f64], want: &[f64], tolerance: f64) {
    assert!(got.iter().zip(want).all(|(got, want)| (got - want).abs() <= tolerance), "got {got:?}, want {want:?}");
}

#[test]
fn frictions() {
    assert_within(end(Belt::default().scenario_ride()).state.q.as_slice(), &[0.02915807269], 1e-7);
    let State { q, qd, .. } = end(SpringSticks::default().scenario_release()).state;
    assert_within(&[q[0], qd[0]], &[-0.02342, 0.0], 1e-8);

    let arm = HeldJoint::default();
    assert_within(end(Simulation::new(&arm, arm.neutral()).duration(10.0)).state.q.as_slice(), &[0.0], 1e-9);
    let stepped = (0..1000).fold(arm.neutral(), |state, _| arm.step(Explicit::Rk4, &state, &arm.zero_input(), 0.01));
    assert_within(stepped.q.as_slice(), &[0.0], 1e-9);
}

#[test]
fn located_contacts() {
    let disc = Disc::default();
    let State { q, qd, .. } = end(disc.scenario_skids()).state;
    assert_within(&[q[0], qd[0], qd[2]], &[4.169894665, 2.0, -20.0], 1e-7);
    assert_within(end(disc.scenario_grips()).state.qd.as_slice(), &[2.0 / 3.0, 0.7327655148, -20.0 / 3.0], 1e-7);
    let qd = end(disc.scenario_glances()).state.qd;
    assert_within(&[qd[0], qd[2]], &[7.308670346, -33.82659309], 1e-7);

    let stack = HeavyOnLight::default();
    let Sample { state, reactions, .. } = end(stack.scenario_drop());
    assert_within(state.q.as_slice(), &[0.0, 1.0, 2.0], 1e-8);
    assert_within(&[stack.get_load(&state, &reactions)], &[9819.81981], 1e-3);

    let block = Incline::default();
    let Sample { state, reactions, .. } = end(block.scenario_holds());
    assert_within(state.q.as_slice(), &[0.0, 0.0], 1e-9);
    assert_within(&[block.get_pressure(&state, &reactions)], &[18.0712167], 1e-6);
    assert!(reactions[0].sticks && Incline::<f64>::REACTIONS == ["slope"]);
    assert_within(end(block.scenario_slides()).state.q.as_slice(), &[2.981742946, 0.0], 1e-7);

    assert_within(&[end(Ladder::default().scenario_stands()).state.q[2]], &[1.2], 1e-9);
    assert_within(&[end(Ladder::default().scenario_falls()).state.qd[0]], &[1.328554684], 1e-7);
}

#[test]
fn solids() {
    let billiard = Billiard::default();
    let state = end(billiard.scenario_masse()).state;
    assert_within(billiard.get_place(&state).as_slice(), &[0.7966410323, 0.2310940215, 0.03], 1e-5);
    assert_within(billiard.get_speed(&state).as_slice(), &[0.7285714286, 0.1857142857, 0.0], 1e-5);

    let wood = Crate::default();
    assert_within(
        wood.get_place(&end(wood.scenario_shove()).state).as_slice(),
        &[0.543662929, 0.4077471967, 0.05],
        1e-5,
    );
    let drop = wood.scenario_drop().run().unwrap();
    assert!(drop.samples.iter().all(|sample| wood.get_lowest(&sample.state) >= -1e-4));
    let state = drop.summary.end.state;
    assert_within(&[wood.get_lowest(&state), wood.get_speed(&state), state.q[2]], &[0.0, 0.0, 0.05], 1e-6);
}

/// From the third second on, when it has settled: the most that a foot creeps and sinks, and the share of the weight that is missed.
fn standing<T: Float>() -> [f64; 3] {
    let run = Quadruped::<T>::default().scenario_stand().run().unwrap();
    assert_eq!(run.summary.doubts().next(), None);
    let settled = &run.samples[3000..];
    let feet = |sample: &Sample<Quadruped<T>>| {
        let named = Quadruped::<T>::REACTIONS.iter().zip(sample.reactions.clone());
        Vec::from_iter(named.filter(|(name, _)| name.starts_with("foot")).map(|(_, foot)| foot))
    };
    let first = feet(&settled[0]);
    let mut worst = [0.0_f64; 3];
    for sample in settled {
        let mut total = SVector::<f64, 3>::zeros();
        for (foot, first) in feet(sample).iter().zip(&first) {
            let [point, start, force] = [foot.point, first.point, foot.force].map(|v| SVector::from(v.map(T::to_f64)));
            assert!(foot.sticks);
            worst[0] = worst[0].max((point - start).xy().norm());
            worst[1] = worst[1].max(-point.z);
            total += force;
        }
        worst[2] = worst[2].max(Real::abs(total.norm() / (12.0 * 9.81) - 1.0));
    }
    worst
}

#[test]
fn a_quadruped_stands_on_a_slope() {
    let [creep, depth, missed] = standing::<f64>();
    assert!(creep < 1e-5 && depth < 1e-6 && missed < 1e-3, "{creep} {depth} {missed}");

    // In `f32` a position is rounded by 3e-8 in each of 7,000 steps, and at 10 s a step's length by a thousandth.
    let [creep, depth, missed] = standing::<f32>();
    assert!(creep < 1e-4 && depth < 1e-5 && missed < 3e-3, "{creep} {depth} {missed}");
}

#[test]
fn a_quadruped_hops_and_lands_on_its_feet() {
    let run = Quadruped::<f64>::default().scenario_hop().run().unwrap();
    let is_flying = |sample: &&Sample<_>| sample.reactions.iter().all(|solid| !solid.is_closed);
    let State { q, .. } = run.summary.end.state;
    assert!(run.samples.iter().filter(is_flying).count() > 300);
    assert!(q[2] > 0.3 && q[6] > 0.99, "{q}");
}
