//! A reference case, and the comparison that every back end must pass.

use std::collections::BTreeMap;
use std::path::Path;

use lagrange::nalgebra::DMatrix;
use lagrange::prelude::*;
use lagrange::{Dense, Float};
use lagrange_core::internal::{Derive, Kind, Loaded, Options};
use serde_json::Value;

/// What a back end gives at one point: the keys of a case, and `get_NAME` for each output.
pub type Answers = BTreeMap<String, Vec<f64>>;

pub struct Case {
    pub loaded: Loaded,
    pub json: Value,
    /// For each of our coordinates, its place in the case.
    order: Option<Vec<usize>>,
}

fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().map_or(Vec::from_iter(value.as_f64()), |items| items.iter().flat_map(numbers).collect())
}

impl Case {
    pub fn new(path: &str) -> Self {
        let mut options = Options::default();
        options.derives = vec![Derive::Linearize, Derive::ParamDerivatives];
        let loaded = Loaded::from_file(Path::new(path), &options).unwrap();
        let json: Value =
            serde_json::from_slice(&std::fs::read(Path::new(path).with_extension("json")).unwrap()).unwrap();
        let place = |theirs: &[Value], name: &String| theirs.iter().position(|other| other == name).unwrap();
        let names = loaded.interface().names(Kind::Position);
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

    pub fn compare(&self, what: &str, got: &[f64], want: &Value, tolerance: f64, least: f64) {
        let want = self.entries(want);
        let allowed = tolerance * want.iter().fold(least, |most, entry| most.max(entry.abs()));
        let is_close =
            got.len() == want.len() && got.iter().zip(&want).all(|(got, want)| (got - want).abs() <= allowed);
        assert!(is_close, "{what} is {got:?}, but should be {want:?}");
    }

    pub fn point<M: Model<T: Float>>(&self, model: &M, point: &Value) -> (M, StateOf<M>, M::U) {
        let mut params = model.param_vector();
        let names = self.loaded.interface().names(Kind::Param);
        let convert = <M::T as lagrange::Real>::lit;
        for (name, value) in point["set"].as_object().into_iter().flatten() {
            let is_named = |at: &usize| names[*at] == *name || names[*at].starts_with(&format!("{name}["));
            (0..names.len()).filter(is_named).for_each(|at| params.flat_mut()[at] = convert(value.as_f64().unwrap()));
        }
        let mut state = model.neutral().at(convert(point["t"].as_f64().unwrap_or(0.0)));
        let mut u = model.zero_input();
        for (key, entries) in
            [("q", state.q.flat_mut()), ("qd", state.qd.flat_mut()), ("z", state.z.flat_mut()), ("u", u.flat_mut())]
        {
            entries.iter_mut().zip(self.entries(&point[key])).for_each(|(entry, value)| *entry = convert(value));
        }
        (model.with_param_vector(&params), state, u)
    }

    pub fn check(&self, answer: impl Fn(&Value) -> Answers) {
        self.check_within(self.json["tolerance"].as_f64().unwrap_or(1e-9), 1e-3, answer);
    }

    /// The tolerance is relative to the largest entry of each array, or to `least` if that is more.
    pub fn check_within(&self, tolerance: f64, least: f64, answer: impl Fn(&Value) -> Answers) {
        let kinds =
            [("coords", Kind::Position), ("inputs", Kind::Input), ("params", Kind::Param), ("states", Kind::State)];
        for point in self.json["points"].as_array().unwrap() {
            let answers = answer(point);
            let compare = |key: &str, want| self.compare(key, &answers[key], want, tolerance, least);
            for (key, want) in point["expect"].as_object().unwrap() {
                match (key.as_str(), kinds.iter().find(|kind| kind.0 == key)) {
                    (_, Some(kind)) => assert_eq!(Value::from(self.loaded.interface().names(kind.1)), *want),
                    ("outputs", _) => {
                        want.as_object().unwrap().iter().for_each(|(name, want)| compare(&format!("get_{name}"), want))
                    }
                    ("qdd", _) => ["qdd", "linearized_qdd"].into_iter().for_each(|key| compare(key, want)),
                    _ => compare(key, want),
                }
            }
        }
    }
}
