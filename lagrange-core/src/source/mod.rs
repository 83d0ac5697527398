//! The user's text, places in it, and the messages that point there.

mod diagnostic;
mod text;

pub use diagnostic::{Diagnostic, Severity, did_you_mean};
pub use text::{Source, Sources, Span};
