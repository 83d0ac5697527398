//! A message about a place in the user's text, and how it is printed.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::text::{Sources, Span};

/// A line is cut to about this many bytes on each side of the place.
const CONTEXT: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Worth knowing, and shown by `check` alone.
    Note,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    /// The likely fix.
    pub help: Option<String>,
    /// What it has in common with others that differ only in where they apply.
    pub topic: Option<String>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, span, message: message.into(), help: None, topic: None }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    pub fn note(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Note, ..Self::error(span, message) }
    }

    /// A warning that `what` has no effect on `owner`.
    pub fn unapplied(span: Span, what: String, owner: &str) -> Self {
        Self { topic: Some(what.clone()), ..Self::warning(span, format!("{what}, and is not applied to {owner}")) }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn maybe_help(self, help: Option<String>) -> Self {
        Self { help: help.or(self.help), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The message with `FILE:LINE:COLUMN` and the line, as rustc prints one.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let source = &sources.0[self.span.file];
        let text = source.text.as_str();
        let path = source.path.display().to_string();
        let start = text.floor_char_boundary(self.span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = text[start..].find('\n').map_or(text.len(), |at| start + at);
        let end = text.floor_char_boundary(self.span.end.clamp(start, line_end).min(start + CONTEXT));
        let line = &text[line_start..text.floor_char_boundary(line_end.min(end + CONTEXT))];

        let level = match self.severity {
            Severity::Note => Level::NOTE,
            Severity::Warning => Level::WARNING,
            Severity::Error => Level::ERROR,
        };
        let snippet = Snippet::source(line)
            .path(&path)
            .line_start(text[..line_start].matches('\n').count() + 1)
            .annotation(AnnotationKind::Primary.span(start - line_start..end - line_start));
        let message = shortened(&self.message);
        let mut group = Group::with_title(level.primary_title(&message)).element(snippet);
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(shortened(help)));
        }
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

/// Messages quote the user's text, which can be of any length.
fn shortened(text: &str) -> String {
    match text.char_indices().nth(CONTEXT) {
        Some((at, _)) => format!("{}…", &text[..at]),
        None => text.into(),
    }
}
