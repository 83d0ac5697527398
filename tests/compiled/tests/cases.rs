//! Each reference case, on the interpreter, on the compiler for loaded models, and on generated Rust.

mod suite;

use std::sync::Arc;

use lagrange::nalgebra::DMatrix;
use lagrange::prelude::*;
use lagrange::{Controller, Dense, Sample};
use lagrange_core::internal::Role;
use lagrange_jit::Compiler;
use lagrange_loaded::Mechanism;
use suite::Case;

trait Entries {
    fn entries(self) -> Vec<f64>;
}

impl Entries for f64 {
    fn entries(self) -> Vec<f64> {
        vec![self]
    }
}

impl<const R: usize, const C: usize> Entries for SMatrix<f64, R, C> {
    fn entries(self) -> Vec<f64> {
        self.as_slice().to_vec()
    }
}

/// What a model has beside its traits: a function for each output, then `dqdd_dp`.
type Extra<M> = fn(&M, &StateOf<M>, &<M as Model>::U) -> Vec<f64>;

impl Case {
    fn check_model<M: Linearize<T = f64>>(&self, model: &M, extra: impl Fn(usize, &M, &StateOf<M>, &M::U) -> Vec<f64>) {
        self.check(|point| {
            let (model, state, u) = self.point(model, point);
            check_inverse(&model, &state, &u);
            let linear = model.linearize(&state, &u);
            let own = [
                ("W", model.get_W(&state).flat().to_vec()),
                ("RHS", model.get_RHS(&state, &u).flat().to_vec()),
                ("qdd", model.forward_dynamics(&state, &u).flat().to_vec()),
                ("energy", vec![model.energy(&state, &u)]),
                ("z_dot", model.z_dot(&state, &u).flat().to_vec()),
                ("lambda", model.multipliers(&state, &u).flat().to_vec()),
                ("residuals", model.constraints(&state).residuals.flat().to_vec()),
                ("linearized_qdd", linear.qdd.flat().to_vec()),
                ("dqdd_dq", linear.dqdd_dq.flat().to_vec()),
                ("dqdd_dqd", linear.dqdd_dqd.flat().to_vec()),
                ("dqdd_du", linear.dqdd_du.flat().to_vec()),
            ];
            let interface = self.loaded.interface();
            let names = interface.outputs.iter().map(|output| format!("get_{}", output.name)).chain(["dqdd_dp".into()]);
            let extras = names.enumerate().map(|(at, name)| (name, extra(at, &model, &state, &u)));
            own.into_iter().map(|(key, entries)| (key.into(), entries)).chain(extras).collect()
        });
    }

    fn check_loaded(&self, model: &Mechanism) {
        let outputs = model.interface().outputs.len();
        let role = |at| if at < outputs { Role::Output(at) } else { Role::ParamDerivatives };
        self.check_model(model, |at, model, state, u| model.values(role(at), state, u).data.into());
        self.check_runs(|at| model.scenario(&model.interface().scenarios[at].name).unwrap());
    }

    /// Meets every sample of each run. `scenario` gives the run of the scenario with a number.
    fn check_runs<M: Dynamics<T = f64>, C: Controller<M>>(&self, scenario: impl Fn(usize) -> Simulation<M, C>) {
        for run in self.json["runs"].as_array().into_iter().flatten() {
            let at = self.loaded.interface().scenarios.iter().position(|scenario| run["scenario"] == scenario.name);
            let times = run["t"].as_array().unwrap();
            let tolerance = run["tolerance"].as_f64().unwrap_or(1e-5);
            let trajectory = scenario(at.unwrap()).interval(times[1].as_f64().unwrap()).run().unwrap();
            let samples = Vec::from_iter(trajectory.samples.iter().filter(|sample| sample.event.is_none()));
            assert_eq!(samples.len(), times.len(), "the samples of {}", run["scenario"]);
            for (at, Sample { state, .. }) in samples.into_iter().enumerate() {
                let parts =
                    [("t", &[state.t][..]), ("q", state.q.flat()), ("qd", state.qd.flat()), ("z", state.z.flat())];
                for (key, got) in parts.into_iter().filter(|(key, _)| run.get(key).is_some()) {
                    self.compare(&format!("{key} at {} s", times[at]), got, &run[key][at], tolerance, 1.0);
                }
            }
        }
    }

    /// Single precision gives W and RHS to its own rounding.
    fn check_single<M: Dynamics<T = f32>>(&self, model: &M) {
        let point = &self.json["points"][0];
        let (model, state, u) = self.point(model, point);
        for (key, got) in [("W", model.get_W(&state).flat()), ("RHS", model.get_RHS(&state, &u).flat())] {
            if let Some(want) = point["expect"].get(key) {
                self.compare(key, &got.iter().map(|&entry| entry.into()).collect::<Vec<f64>>(), want, 1e-4, 1.0);
            }
        }
    }
}

/// `required_force` is W q̈ − RHS, and `inverse_dynamics` the same without inputs.
fn check_inverse<M: Dynamics<T = f64>>(model: &M, state: &StateOf<M>, u: &M::U) {
    let mut qdd = state.qd.clone();
    let n = model.layout().velocities;
    qdd.flat_mut().iter_mut().zip(1..).for_each(|(entry, at)| *entry = f64::from(at).sin());
    let column = |entries: &M::V| DMatrix::from_column_slice(n, 1, entries.flat());
    let inertial = DMatrix::from_column_slice(n, n, model.get_W(state).flat()) * column(&qdd);
    for (force, u) in
        [(model.required_force(state, &qdd, u), u), (model.inverse_dynamics(state, &qdd), &model.zero_input())]
    {
        let rhs = column(&model.get_RHS(state, u));
        assert!((column(&force) - &inertial + &rhs).amax() <= 1e-12 * (inertial.amax() + rhs.amax()));
    }
}

macro_rules! case {
    ($module:ident, $model:ident, $path:literal, [$($output:expr),*], [$($scenario:expr),*]) => {
        mod $module {
            use lagrange_cases::$module::$model;

            use super::*;

            #[test]
            fn interpreted() {
                let case = Case::new($path);
                case.check_loaded(&Mechanism::new(case.loaded.clone()).unwrap());
            }

            #[test]
            fn compiled_at_run_time() {
                let case = Case::new($path);
                let model = Mechanism::with_engine(case.loaded.clone(), Some(Arc::new(Compiler::AT_ONCE))).unwrap();
                case.check_loaded(&model);
                assert!(model.callable(Role::ForwardDynamics).unwrap().is_compiled());
            }

            #[test]
            fn compiled() {
                let case = Case::new($path);
                let model = $model::<f64>::default();
                let extras: &[Extra<$model>] = &[$($output,)* |model, state, u| model.dqdd_dp(state, u).entries()];
                let scenarios: &[fn(&$model) -> Simulation<$model>] = &[$($scenario),*];
                // Unoptimised, the largest case needs more than a test thread's stack.
                std::thread::scope(|scope| {
                    let check = || {
                        case.check_model(&model, |at, model, state, u| extras[at](model, state, u));
                        case.check_runs(|at| scenarios[at](&model));
                        case.check_single(&$model::<f32>::default());
                    };
                    std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, check).unwrap();
                });
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/cases.rs"));
