//! The texts of a model, and places in them.

use std::path::{Path, PathBuf};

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
    /// The files that were read.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|source| source.path.as_path()).filter(|path| path.is_file())
    }

    pub fn line_of(&self, span: Span) -> usize {
        self.0[span.file].text[..span.start].matches('\n').count() + 1
    }

    /// Adds a text, with its line ends made alike, and gives its number.
    pub fn add(&mut self, path: &Path, text: &str) -> usize {
        self.0.push(Source { path: path.into(), text: text.replace("\r\n", "\n").replace('\r', "\n") });
        self.0.len() - 1
    }
}
