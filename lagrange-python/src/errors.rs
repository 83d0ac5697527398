//! Errors and warnings on their way to Python.

use std::panic::{AssertUnwindSafe, catch_unwind};

use lagrange_loaded::internal::Warning;
use lagrange_loaded::{Error, Mechanism};
use pyo3::prelude::*;

mod python {
    pyo3::import_exception!(lagrange_rs._errors, Error);
}

pub fn raised(error: Error) -> PyErr {
    python::Error::new_err(error.to_string())
}

/// For an error that has no place in a model.
pub fn plain(error: impl std::fmt::Display) -> Error {
    Error::plain(format!("{error:#}"))
}

/// A broken invariant of ours becomes an error too. PyO3's own would pass `except Exception`.
#[inline]
pub fn guarded<R>(work: impl FnOnce() -> Result<R, Error>) -> PyResult<R> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::plain(format!("lagrange has a bug: {}", text.unwrap_or("it panicked"))))
    });
    outcome.map_err(raised)
}

/// The warnings that arise while Python cannot be called.
#[derive(Default)]
pub struct Warnings(pub Vec<String>);

impl Warnings {
    pub fn add(&mut self, model: &Mechanism, warnings: impl IntoIterator<Item = Warning>) {
        self.0.extend(warnings.into_iter().map(|warning| warning.render(model, false)));
    }
}

/// Does work without the GIL. Its warnings come before its error.
pub fn detached<R: Send>(py: Python, work: impl FnOnce(&mut Warnings) -> Result<R, Error> + Send) -> PyResult<R> {
    let mut warnings = Warnings::default();
    let outcome = py.detach(|| guarded(|| work(&mut warnings)));
    for text in warnings.0.into_iter().filter(|text| !text.is_empty()) {
        py.import("lagrange_rs._errors")?.call_method1("warn", (text,))?;
    }
    outcome
}
