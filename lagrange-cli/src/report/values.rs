//! Results as one JSON object, which also prints as text.

use anyhow::Result;
use lagrange_loaded::internal::Shape;
use lagrange_runtime::nalgebra::DMatrix;
use serde_json::{Map, Value, json};

use crate::terminal;

pub fn rows(matrix: &DMatrix<f64>) -> Value {
    matrix.row_iter().map(|row| row.iter().copied().collect::<Value>()).collect()
}

/// A number, a flat list or rows, from entries by columns.
pub fn shaped(shape: Shape, entries: &[f64]) -> Value {
    match shape {
        Shape::Scalar => json!(entries[0]),
        Shape::Vector(_) => json!(entries),
        Shape::Matrix(height, width) => rows(&DMatrix::from_column_slice(height, width, entries)),
    }
}

pub fn by_name(names: &[String], values: &[f64]) -> Value {
    names.iter().cloned().zip(values.iter().copied()).collect()
}

/// `digits` significant digits, without the zeros at the end.
pub fn rounded(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse::<f64>().unwrap_or(number) + 0.0
}

pub fn number_text(number: f64) -> String {
    format!("{:?}", rounded(number, 10)).trim_end_matches(".0").into()
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => "NaN".into(),
        Value::String(text) => text.replace(char::is_control, " "),
        Value::Number(number) if number.is_f64() => number_text(number.as_f64().unwrap_or_default()),
        Value::Array(items) if items.first().is_some_and(Value::is_array) => {
            items.iter().map(|item| format!("({})", cell(item))).collect::<Vec<_>>().join(" ")
        }
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(", "),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| format!("{key} = {}", cell(value))).collect::<Vec<_>>().join(", ")
        }
        other => other.to_string(),
    }
}

fn text(fields: &Map<String, Value>, indent: &str) -> String {
    let field = |(key, value): (&String, &Value)| {
        let key = key.replace(char::is_control, " ");
        match value {
            Value::Object(inner) if inner.is_empty() => String::new(),
            Value::Array(items) if items.iter().all(|item| item.as_array().is_some_and(Vec::is_empty)) => String::new(),
            Value::Object(inner) => format!("{indent}{key}:\n{}", text(inner, &format!("{indent}  "))),
            Value::Array(rows) if rows[0].is_array() => {
                let cells: Vec<Vec<String>> =
                    rows.iter().map(|row| row.as_array().into_iter().flatten().map(cell).collect()).collect();
                let width = cells.iter().flatten().map(String::len).max().unwrap_or(0) + 2;
                let line = |row: &Vec<String>| {
                    format!("{indent}{}\n", row.iter().map(|cell| format!("{cell:>width$}")).collect::<String>())
                };
                format!("{indent}{key}:\n{}", cells.iter().map(line).collect::<String>())
            }
            Value::Array(items) if items[0].is_object() => {
                format!(
                    "{indent}{key}:\n{}",
                    items.iter().map(|item| format!("{indent}  {}\n", cell(item))).collect::<String>()
                )
            }
            _ => format!("{indent}{key}: {}\n", cell(value)),
        }
    };
    fields.iter().map(field).collect()
}

pub fn print(report: &Value, as_json: bool) -> Result<()> {
    match report.as_object().filter(|_| !as_json) {
        Some(fields) => terminal::print(&text(fields, "")),
        None => terminal::print(&report.to_string()),
    }
}
