//! Each reference case, on the interpreter and on generated Rust.

use std::path::Path;

use lagrange::nalgebra::DMatrix;
use lagrange::prelude::*;
use lagrange::{Dense, Float};
use lagrange_core::internal::{Interpreted, Kind, Loaded, Options, Role};
use serde_json::Value;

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

struct Case {
    loaded: Loaded,
    json: Value,
    /// For each of our coordinates, its place in the case.
    order: Option<Vec<usize>>,
}

fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().map_or(Vec::from_iter(value.as_f64()), |items| items.iter().flat_map(numbers).collect())
}

impl Case {
    fn new(path: &str) -> Self {
        let loaded = Loaded::from_file(Path::new(path), &Options::default()).unwrap();
        let json: Value =
            serde_json::from_slice(&std::fs::read(Path::new(path).with_extension("json")).unwrap()).unwrap();
        let place = |theirs: &[Value], name: &String| theirs.iter().position(|other| other == name).unwrap();
        let names = loaded.equations.model.names(Kind::Position);
        let order = json["coords"].as_array().map(|theirs| names.iter().map(|name| place(theirs, name)).collect());
        Self { loaded, json, order }
    }

    /// An expected value in our order of joints, by columns.
    fn entries(&self, value: &Value) -> Vec<f64> {
        let flat = numbers(value);
        let rows = value.as_array().map_or(1, Vec::len).max(1);
        let mut matrix = DMatrix::from_row_slice(rows.min(flat.len()), flat.len() / rows, &flat);
        if let Some(order) = self.order.as_ref().filter(|_| value.is_array() && !flat.is_empty()) {
            matrix = matrix.select_rows(order);
            matrix = if value[0].is_array() { matrix.select_columns(order) } else { matrix };
        }
        matrix.as_slice().to_vec()
    }

    fn compare(&self, what: &str, got: &[f64], want: &Value, tolerance: f64, least: f64) {
        let want = self.entries(want);
        let allowed = tolerance * want.iter().fold(least, |most, entry| most.max(entry.abs()));
        let is_close =
            got.len() == want.len() && got.iter().zip(&want).all(|(got, want)| (got - want).abs() <= allowed);
        assert!(is_close, "{what} is {got:?}, but should be {want:?}");
    }

    fn point<M: Model<T: Float>>(&self, model: &M, point: &Value) -> (M, StateOf<M>, M::U) {
        let (mut params, names) = (model.param_vector(), self.loaded.equations.model.names(Kind::Param));
        let convert = <M::T as lagrange::Real>::lit;
        for (name, value) in point["set"].as_object().into_iter().flatten() {
            let is_named = |at: &usize| names[*at] == *name || names[*at].starts_with(&format!("{name}["));
            (0..names.len()).filter(is_named).for_each(|at| params.flat_mut()[at] = convert(value.as_f64().unwrap()));
        }
        let (mut state, mut u) = (model.neutral().at(convert(point["t"].as_f64().unwrap_or(0.0))), model.zero_input());
        for (key, entries) in
            [("q", state.q.flat_mut()), ("qd", state.qd.flat_mut()), ("z", state.z.flat_mut()), ("u", u.flat_mut())]
        {
            entries.iter_mut().zip(self.entries(&point[key])).for_each(|(entry, value)| *entry = convert(value));
        }
        (model.with_param_vector(&params), state, u)
    }

    fn check<M: Linearize<T = f64>>(&self, model: &M, extra: impl Fn(usize, &M, &StateOf<M>, &M::U) -> Vec<f64>) {
        let (outputs, tolerance) =
            (&self.loaded.equations.model.outputs, self.json["tolerance"].as_f64().unwrap_or(1e-9));
        for point in self.json["points"].as_array().unwrap() {
            let (model, state, u) = self.point(model, point);
            let linear = model.linearize(&state, &u);
            for (key, want) in point["expect"].as_object().unwrap() {
                let got = match key.as_str() {
                    "W" => model.get_W(&state).flat().to_vec(),
                    "RHS" => model.get_RHS(&state, &u).flat().to_vec(),
                    "qdd" => {
                        self.compare("linearize's qdd", linear.qdd.flat(), want, tolerance, 1e-3);
                        model.forward_dynamics(&state, &u).flat().to_vec()
                    }
                    "energy" => vec![model.energy(&state, &u)],
                    "z_dot" => model.z_dot(&state, &u).flat().to_vec(),
                    "lambda" => model.multipliers(&state, &u).flat().to_vec(),
                    "residuals" => model.constraints(&state).residuals.flat().to_vec(),
                    "dqdd_dq" => linear.dqdd_dq.flat().to_vec(),
                    "dqdd_dqd" => linear.dqdd_dqd.flat().to_vec(),
                    "dqdd_du" => linear.dqdd_du.flat().to_vec(),
                    "dqdd_dp" => extra(outputs.len(), &model, &state, &u),
                    "outputs" => {
                        for (name, want) in want.as_object().unwrap() {
                            let at = outputs.iter().position(|output| output.name == *name).unwrap();
                            self.compare(name, &extra(at, &model, &state, &u), want, tolerance, 1e-3);
                        }
                        continue;
                    }
                    _ => {
                        let kinds = [
                            ("coords", Kind::Position),
                            ("inputs", Kind::Input),
                            ("params", Kind::Param),
                            ("states", Kind::State),
                        ];
                        let kind = kinds.into_iter().find(|kind| kind.0 == key).unwrap().1;
                        assert_eq!(Value::from(self.loaded.equations.model.names(kind)), *want);
                        continue;
                    }
                };
                self.compare(key, &got, want, tolerance, 1e-3);
            }
            check_inverse(&model, &state, &u);
        }
    }

    fn check_runs<M: Dynamics<T = f64>>(&self, model: &M, scenarios: &[fn(&M) -> Simulation<M>]) {
        for run in self.json["runs"].as_array().into_iter().flatten() {
            let at = self.loaded.equations.model.scenarios.iter().position(|scenario| run["scenario"] == scenario.name);
            let end = scenarios[at.unwrap()](model).stream(|_| ()).unwrap().end.state;
            for (key, got) in [("t", &[end.t][..]), ("q", end.q.flat()), ("qd", end.qd.flat()), ("z", end.z.flat())] {
                if let Some(samples) = run[key].as_array() {
                    self.compare(key, got, samples.last().unwrap(), run["tolerance"].as_f64().unwrap_or(1e-5), 1.0);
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
    let (mut qdd, n) = (state.qd.clone(), model.layout().velocities);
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
                let outputs = case.loaded.equations.model.outputs.len();
                let role = |at| if at < outputs { Role::Output(at) } else { Role::ParamDerivatives };
                case.check(&Interpreted::new(&case.loaded.equations), |at, model, state, u| model.values(role(at), state, u).data.into());
            }

            #[test]
            fn compiled() {
                let (case, model) = (Case::new($path), $model::<f64>::default());
                let extras: &[Extra<$model>] = &[$($output,)* |model, state, u| model.dqdd_dp(state, u).entries()];
                // Unoptimised, the largest case needs more than a test thread's stack.
                std::thread::scope(|scope| {
                    let check = || {
                        case.check(&model, |at, model, state, u| extras[at](model, state, u));
                        case.check_runs(&model, &[$($scenario),*]);
                        case.check_single(&$model::<f32>::default());
                    };
                    std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, check).unwrap();
                });
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/cases.rs"));
