//! A file of params: one JSON object, with a number for each scalar and a list for each array.

use std::path::Path;

use anyhow::{Context, Result};
use lagrange_loaded::Mechanism;
use lagrange_runtime::Model;
use serde_json::{Map, Value};

pub fn read(path: &Path) -> Result<Vec<(String, Vec<f64>)>> {
    let shown = path.display();
    let bytes = std::fs::read(path).with_context(|| format!("cannot read `{shown}`"))?;
    let fields: Map<String, Value> = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
        .with_context(|| format!("`{shown}` is no file of params, such as {{\"m\": 2, \"l\": [1, 0.5]}}"))?;
    let param = |(name, value): (String, Value)| {
        let values = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        let numbers: Option<Vec<f64>> = values.iter().map(Value::as_f64).collect();
        let numbers =
            numbers.with_context(|| format!("in `{shown}`, `{name}` must be a number or a list of numbers"))?;
        Ok((name, numbers))
    };
    fields.into_iter().map(param).collect()
}

/// All params of a model.
pub fn text(model: &Mechanism) -> String {
    let params = model.param_vector();
    let mut values = params.iter().copied();
    let groups = model.interface().params.iter().map(|group| {
        let value = match group.length {
            Some(length) => values.by_ref().take(length).collect(),
            None => Value::from(values.next()),
        };
        (group.name.clone(), value)
    });
    format!("{:#}\n", Value::from_iter(groups))
}
