//! What the tests share: loading a model, reading a case, and comparing.

use std::path::{Path, PathBuf};

use lagrange::nalgebra::{DMatrix, DVector};
use lagrange::prelude::*;
use lagrange_core::internal::{Loaded, Options};
use lagrange_loaded::Mechanism;
use serde_json::Value;

pub type Matrix = DMatrix<f64>;
pub type Vector = DVector<f64>;
pub type AnyState = StateOf<Mechanism>;

pub fn try_load(text: &str) -> Result<Loaded, String> {
    Loaded::from_text(text, Path::new("tests/cases"), Some("Test".into())).map_err(|error| error.to_string())
}

pub fn load(text: &str) -> Loaded {
    try_load(text).unwrap_or_else(|error| panic!("{error}"))
}

pub fn mechanism(loaded: &Loaded) -> Mechanism {
    Mechanism::new(loaded.clone()).unwrap()
}

pub fn interpret(text: &str) -> Mechanism {
    Mechanism::new(load(text)).unwrap()
}

pub fn load_file(path: impl AsRef<Path>) -> Loaded {
    Loaded::from_file(path.as_ref(), &Options::default()).unwrap()
}

pub fn interpret_file(path: impl AsRef<Path>) -> Mechanism {
    Mechanism::new(load_file(path)).unwrap()
}

/// The files of a folder that have an extension, in order.
pub fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|own| own == extension));
    paths.sort();
    paths
}

pub fn case(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(format!("tests/cases/{name}.json")).unwrap()).unwrap()
}

/// A number, a list or rows.
pub fn matrix(value: &Value) -> Matrix {
    let Some(rows) = value.as_array() else { return Matrix::repeat(1, 1, value.as_f64().unwrap()) };
    Matrix::from_rows(&rows.iter().map(|row| matrix(row).column(0).transpose()).collect::<Vec<_>>())
}

/// Numbers between −1 and 1 that follow from the seed.
pub fn scatter(length: usize, seed: usize) -> Vector {
    Vector::from_fn(length, |at, _| ((at + 3 + 17 * seed).pow(2) as f64).sin())
}

pub fn any_state(model: &Mechanism, seed: usize) -> AnyState {
    model.displaced(&model.neutral(), &scatter(model.layout().tangent(), seed)).at(0.3)
}

/// Relative to the largest entry, or to 1 if that is more.
#[track_caller]
pub fn assert_close(got: &[f64], want: &[f64], tolerance: f64) {
    let allowed = tolerance * want.iter().fold(1.0, |most: f64, entry| most.max(entry.abs()));
    let is_close = got.len() == want.len() && got.iter().zip(want).all(|(got, want)| (got - want).abs() <= allowed);
    assert!(is_close, "got  {got:?}\nwant {want:?}");
}

/// The Jacobian at zero, by central differences of order four.
pub fn differences(inputs: usize, step: f64, function: impl Fn(&Vector) -> Vector) -> Matrix {
    let column = |at| {
        let value = |times: f64| function(&Vector::from_fn(inputs, |i, _| if i == at { times * step } else { 0.0 }));
        ((value(1.0) - value(-1.0)) * 8.0 - value(2.0) + value(-2.0)) / (12.0 * step)
    };
    let columns: Vec<Vector> = (0..inputs).map(column).collect();
    if columns.is_empty() { Matrix::zeros(0, 0) } else { Matrix::from_columns(&columns) }
}
