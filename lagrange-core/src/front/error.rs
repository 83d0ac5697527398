//! Why a model could not be built, or run.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use crate::limits::{self, Excess};
use crate::source::{Diagnostic, Severity, Sources};

/// Why a model could not be built. Its text gives each fault's file, line and column, and the likely fix.
#[derive(Clone)]
pub struct Error(pub(super) Failure);

#[derive(Clone)]
pub(super) enum Failure {
    Plain { message: String, help: Option<String> },
    Located(Arc<Sources>, Vec<Diagnostic>),
}

impl Error {
    #[doc(hidden)]
    pub fn plain(message: impl Into<String>) -> Self {
        Self(Failure::Plain { message: message.into(), help: None })
    }

    #[doc(hidden)]
    pub fn advised(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self(Failure::Plain { message: message.into(), help: Some(help.into()) })
    }

    #[doc(hidden)]
    pub fn located(sources: &Arc<Sources>, diagnostics: Vec<Diagnostic>) -> Self {
        Self(Failure::Located(sources.clone(), diagnostics))
    }

    /// What the first fault is, without its place and its fix.
    #[doc(hidden)]
    pub fn headline(&self) -> &str {
        match &self.0 {
            Failure::Plain { message, .. } => message,
            Failure::Located(_, diagnostics) => {
                diagnostics.iter().find(|diagnostic| diagnostic.is_error()).map_or("", |error| &error.message)
            }
        }
    }

    #[doc(hidden)]
    pub fn render(&self, colour: bool) -> String {
        match &self.0 {
            Failure::Plain { message, help } => format!("error: {}", with_help(message, help.as_deref())),
            Failure::Located(sources, diagnostics) => render(sources, diagnostics, Severity::Warning, colour),
        }
    }
}

pub fn with_help(message: &str, help: Option<&str>) -> String {
    help.map_or(message.into(), |help| format!("{message}\nhelp: {help}"))
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// The same text, since `?` in `main` prints this one.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}

/// Runs work that derives equations, and gives an error if they outgrow a limit.
pub fn within_limits<R>(work: impl FnOnce() -> R) -> Result<R, Error> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast::<Excess>() {
        Ok(excess) => Error::advised(excess.0, "ask for fewer derivatives, or lock some joints"),
        Err(panic) => resume_unwind(panic),
    })
}

/// The gravest messages, in the order of the text.
pub fn render(sources: &Sources, diagnostics: &[Diagnostic], least: Severity, colour: bool) -> String {
    let mut shown: Vec<&Diagnostic> = diagnostics.iter().filter(|diagnostic| diagnostic.severity >= least).collect();
    shown.sort_by_key(|diagnostic| std::cmp::Reverse(diagnostic.severity));
    let rest = shown.split_off(shown.len().min(limits::MESSAGES)).len();
    let messages = shown.iter().map(|diagnostic| diagnostic.render(sources, colour));
    messages.chain((rest > 0).then(|| format!("and {rest} more"))).collect::<Vec<_>>().join("\n\n")
}
