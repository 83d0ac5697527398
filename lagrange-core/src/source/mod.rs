//! The user's text, places in it, and the messages that point there.

mod diagnostic;
mod hints;
mod text;

pub use diagnostic::{Diagnostic, Severity};
pub use hints::{did_you_mean, listed};
pub use text::{Source, Sources, Span};
