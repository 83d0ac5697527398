//! How a statement fails.

use crate::source::{Diagnostic, Span};

/// Why a statement has no result. `None` if the cause is an earlier fault, which is reported already.
pub struct Fault(pub Option<Box<Diagnostic>>);

impl From<Diagnostic> for Fault {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(Some(Box::new(diagnostic)))
    }
}

pub type Outcome<T> = Result<T, Fault>;

pub fn fail<T>(span: Span, message: impl Into<String>, help: impl Into<String>) -> Outcome<T> {
    Err(Diagnostic::error(span, message).help(help).into())
}
