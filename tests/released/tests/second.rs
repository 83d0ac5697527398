//! What the second release added to the Rust interface, with its types. It runs on the source that this release generated.

#![allow(non_snake_case)]

use std::ops::ControlFlow;

use lagrange::analysis::{self, Fit, LinearModel, Log, Repair};
use lagrange::nalgebra::{DVector, Isometry3, Vector1, Vector4};
use lagrange::plan::{Miss, Planner, Solved, Unplanned};
use lagrange::prelude::*;
use lagrange::{Cause, Doubt, Failure, Kinematics, Limits, Link, Reaction, Real, Trajectory, Unreached};
use lagrange_loaded::{Arguments, Error, Function, Mechanism, Options, WrongLength};

include!("../models/book.second.rs");
include!("../models/reach.second.rs");
include!("../models/solids.second.rs");
include!("../models/touch.second.rs");

mod today {
    lagrange::include_model!("models/book.lag");
    lagrange::include_model!("models/reach.lag");
    lagrange::include_model!("models/touch.lag");
    lagrange::include_model!("models/hopper.xml", { lock "lean"; });
}

fn loaded(name: &str) -> Mechanism {
    Mechanism::load(format!("models/{name}.lag"), &Options::default()).unwrap()
}

#[track_caller]
fn assert_same(got: &[f64], want: &[f64]) {
    assert!(got.len() == want.len() && got.iter().zip(want).all(|(got, want)| (got - want).abs() < 1e-7), "{got:?}");
}

#[test]
fn tables_and_generic_code() {
    fn inertia<M: Shaped<3, 1, 3>>(model: &M) -> f64 {
        model.get_W(&model.neutral()).trace()
    }
    let (stored, fresh) = (Book::<f64>::default(), today::Book::<f64>::default());
    let (state, u) = (State::new([0.1, 0.2, 0.3], [0.4, 0.5, 0.6]), Vector1::new(1.0));
    assert_same(stored.get_tables(&state).as_slice(), fresh.get_tables(&state).as_slice());
    assert_same(stored.forward_dynamics(&state, &u).as_slice(), fresh.forward_dynamics(&state, &u).as_slice());
    assert_eq!((inertia(&stored), today::Book::<f64>::BASE_PARAMS.len()), (3.5, fresh.base_params().len()));
    assert_same(&[Real::asinh(0.0), Real::acosh(1.0), Real::atanh(0.0)], &[0.0; 3]);
    assert_eq!(today::Hopper::<f64>::COORDS, ["lift"]);
}

#[test]
fn contacts() -> Result<(), Failure> {
    let touch = today::Touch::<f64>::default();
    let end = touch.scenario_skid().with_reactions().run()?.summary.end;
    let Reaction { force, point, is_closed, sticks, .. } = end.reactions[0];
    let _: [[f64; 3]; 2] = [force, point];
    let forces: Vector4<f64> = touch.get_forces(&end.state, &end.reactions);
    assert!(is_closed && sticks && today::Touch::<f64>::REACTIONS == ["ground"]);
    assert_same(forces.as_slice(), &[9.81, 0.0, 1.0, 1.0]);
    let stored = Touch::<f64>::default().scenario_skid().run()?;
    assert_same(stored.summary.end.state.q.as_slice(), end.state.q.as_slice());

    let solids = Solids::<f64>::default().scenario_drop().method(Method::Moreau).run()?;
    let fresh = loaded("solids").scenario("drop").unwrap().run()?;
    assert_same(solids.summary.end.state.q.as_slice(), fresh.summary.end.state.q.as_slice());
    Ok(())
}

#[test]
fn runs() {
    let reach = Reach::<f64>::default();
    let run = || Simulation::new(&reach, reach.neutral()).duration(0.1);
    let stored: Result<Trajectory<Reach>, Failure> = run().try_run(0.05, |_| Ok(Vector1::zeros()));
    assert!(stored.unwrap().csv(&reach).to_string().starts_with("t,waist,"));
    let summary = run().try_stream(0.05, |_| Ok::<_, Failure>(Vector1::zeros()), |_| ()).unwrap();
    let doubts: Vec<Doubt> = summary.doubts().collect();
    use Doubt::*;
    let all = [EnergyBalance(0.0, Method::Rk4), OnLevel(0), Beyond(0), Kink(0), Sliding(0), Inside(0), Effort(0)];
    assert!(all.iter().chain(&[StoppedShort, Memory]).all(|doubt| !doubts.contains(doubt) && doubt.to_string() != ""));
    let Failure { input, cause, .. } = run().control(|_| Vector1::new(f64::NAN)).run().unwrap_err();
    assert!(
        input == Some(0) && ![Cause::Sliding(0), Cause::Jammed(0), Cause::Inside(0), Cause::Painleve].contains(&cause)
    );
}

#[test]
fn kinematics() {
    let arm = Reach::<f64>::default();
    let (tool, q): (Link, _) = (arm.link("tool").unwrap(), Vector1::new(0.3));
    let pose: Isometry3<f64> = arm.pose(tool, &q);
    let _: [<Reach as Kinematics>::J; 3] =
        [arm.world_jacobian(tool, &q), arm.body_jacobian(tool, &q), arm.space_jacobian(tool, &q)];
    let Limits { lower, upper, speed, effort, .. } = arm.limits();
    let _: ([Vector1<f64>; 4], Vec<&str>) = ([lower, upper, speed, effort], arm.link_names().collect());
    assert_same(arm.reach_pose(tool, &pose, &Vector1::zeros()).unwrap().as_slice(), &[0.3]);
    let Unreached { q, distance, angle, .. } = arm.reach_point(tool, [9.0; 3], &q).unwrap_err();
    let _: (Vector1<f64>, [f64; 2]) = (q, [distance, angle]);
}

#[test]
fn plans() -> Result<(), Unplanned<f64>> {
    let mut planner: Planner<today::Reach, 0> = today::Reach::default().plan_turn();
    let Solved { cost, iterations, violation, .. } = planner.solve()?;
    let _: (usize, f64) = (iterations, violation);
    assert_same(&[Reach::<f64>::default().plan_turn().solve()?.cost], &[cost]);
    assert_same(&[loaded("reach").plan("turn").unwrap().solve()?.cost], &[cost]);

    let (model, start) = (*planner.model(), *planner.states().next().unwrap());
    let _: (Vec<&Vector1<f64>>, Vec<SMatrix<f64, 1, 2>>) = (planner.inputs().collect(), planner.gains().collect());
    let _: (Vector1<f64>, Option<Vector1<f64>>) = (planner.feedback(&start), planner.tick(&start));
    Simulation::new(&model, start).control_by(0.1, planner.clone()).duration(0.2).run().unwrap();
    planner.set_model(model);
    planner.set_start(start);
    planner.set_steps(2);
    planner.set_duration(0.01);
    match planner.solve().unwrap_err() {
        Unplanned::Unmet(Miss { number, text, t, by, .. })
        | Unplanned::Unsettled(Some(Miss { number, text, t, by, .. })) => {
            let _: (usize, &str, [f64; 2]) = (number, text, [t, by]);
        }
        other => panic!("{:?}", [other, Unplanned::Undefined(0.0)]),
    }
    Ok(())
}

#[test]
fn fits() -> Result<(), analysis::Error> {
    let reach = Reach::<f64>::default();
    let LinearModel { imbalance, .. } = LinearModel::new(&reach, &reach.neutral(), &Vector1::zeros(), &[])?;
    let run = Simulation::new(&reach, State::new([0.0], [1.0])).duration(1.0).interval(0.05).run().unwrap();
    let log = Log::new(run.samples.iter().map(|sample| (sample.state, sample.u)));
    let Fit { channels, stopped_short, has_converged, repairs, .. } =
        analysis::fit_observed(&reach, &log, &[0], || ControlFlow::Continue(()))?;
    let _: (Vec<usize>, [bool; 2]) = (channels, [stopped_short, has_converged]);
    assert!(imbalance == 0.0 && repairs.is_empty());
    let _ = |repair: Repair| match repair {
        Repair::Unwrapped { channel, jumps: count, .. } | Repair::Missing { channel, count, .. } => channel + count,
        Repair::Wild { channel, count, t: _, .. } | Repair::MissingInput { input: channel, count, .. } => {
            channel + count
        }
        Repair::Unmeasured { channel, .. } | Repair::NoisyInput { input: channel, noise: _, .. } => channel,
        Repair::Gaps { count, .. } | Repair::WildEfforts { count, .. } => count,
        _ => 0,
    };
    Ok(())
}

#[test]
fn loaded_models() -> Result<(), Error> {
    let mut options = Options::default();
    let _: (&mut Vec<(String, Vec<f64>)>, [&mut bool; 3]) =
        (&mut options.defaults, [&mut options.floating, &mut options.inertial_params, &mut options.centre_of_mass]);
    let _: [&mut Option<f64>; 3] = [&mut options.friction, &mut options.limits, &mut options.geometry_tolerance];
    let _: [&mut Vec<String>; 3] = [&mut options.joint_params, &mut options.frames, &mut options.wrenches];
    options.locks = vec![("waist".into(), 0.1)];
    options.rotor_inertias = vec![(None, 0.1)];
    assert_eq!(Mechanism::load("models/arm.urdf", &options)?.coords(), ["shoulder", "elbow", "wrist"]);

    let model = Mechanism::from_text("coords x; params k = 1; kinetic x_dot^2 / 2; potential k * x^2 / 2;")?;
    let model = model.with_param("k", &[4.0])?;
    let _: (String, [Vec<String>; 3]) = (model.warnings(), [model.states(), model.inputs(), model.params()]);
    let _: DVector<f64> = model.forward_dynamics(&model.neutral(), &model.zero_input());
    let _: Error = model.explain(simulate(&model, model.neutral(), -1.0).unwrap_err());

    let mut function: Function = model.function("forward_dynamics")?.clone();
    assert_eq!(Vec::from_iter(function.results()), [("qdd", (1, 1))]);
    let arguments @ Arguments { t, q, qd, z, u, qdd, probe, .. } = Arguments::new(&[1.0], &[0.0]);
    let _: (f64, [&[f64]; 6]) = (t, [q, qd, z, u, qdd, probe]);
    let mut result = [0.0];
    let called: Result<(), WrongLength> = function.call(&arguments, &mut result);
    assert_eq!((called, result), (Ok(()), [-4.0]));
    Ok(())
}
