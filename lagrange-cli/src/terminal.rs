//! Standard output and standard error.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;

pub fn has_colour() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Prints a message, if there is one. Where even that fails, nothing is left to be done.
pub fn tell(message: &str) {
    if !message.is_empty() {
        let _ = writeln!(io::stderr(), "{message}");
    }
}

/// Prints a result.
pub fn print(text: &str) -> Result<()> {
    Ok(writeln!(io::stdout().lock(), "{}", text.trim_end_matches('\n'))?)
}
