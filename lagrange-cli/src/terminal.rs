//! Standard output and standard error.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use lagrange_loaded::Mechanism;
use lagrange_loaded::internal::Warning;

pub fn has_colour() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Prints a message, if there is one. Where even that fails, nothing is left to be done.
pub fn tell(message: &str) {
    if !message.is_empty() {
        let _ = writeln!(io::stderr(), "{message}");
    }
}

pub fn warn(model: &Mechanism, warnings: impl IntoIterator<Item = Warning>) {
    warnings.into_iter().for_each(|warning| tell(&warning.render(model, has_colour())));
}

/// Prints a result.
pub fn print(text: &str) -> Result<()> {
    Ok(writeln!(io::stdout().lock(), "{}", text.trim_end_matches('\n'))?)
}
