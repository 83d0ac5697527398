//! The user's text, places in it, and the messages that point there.

mod diagnostic;

use std::path::{Path, PathBuf};

pub use diagnostic::{Diagnostic, Severity, did_you_mean};

/// A range of bytes in one of the [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { end: last.end.max(self.end), ..self }
    }
}

#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
}

/// Every text that went into a model. The first is the model itself.
#[derive(Clone, Default)]
pub struct Sources(pub Vec<Source>);

impl Sources {
    /// Adds a text, with its line ends made alike, and gives its number.
    pub fn add(&mut self, path: &Path, text: &str) -> usize {
        self.0.push(Source { path: path.into(), text: text.replace("\r\n", "\n").replace('\r', "\n") });
        self.0.len() - 1
    }
}
