//! The `lagrange` program: flags, files and pictures around the generator and the runtime.
//!
//! Results go to standard output and messages to standard error. A fault in the model or in a run
//! exits with 1, and one in the flags with 2.
//!
//! It is a library only for the Python package, which installs the program and shows its pictures. That changes without notice.

#![forbid(unsafe_code)]

mod commands;
mod model;
mod output;
mod params;
mod report;
mod run;
mod table;
mod terminal;

use std::ffi::OsString;
use std::io::ErrorKind;

use clap::Parser;

use self::commands::Program;
pub use self::commands::c_warnings;
pub use self::report::{Recording, Story, Trace, html, picture};

const SUCCESS: u8 = 0;
const FAULT: u8 = 1;
const WRONG_FLAGS: u8 = 2;

/// Runs the program, whose own name is the first argument, and gives its exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let program = match Program::try_parse_from(arguments) {
        Ok(program) => program,
        Err(answer) => {
            // The help comes this way too. Where it cannot be printed, nothing is left to be done.
            let _ = answer.print();
            return if answer.use_stderr() { WRONG_FLAGS } else { SUCCESS };
        }
    };
    let Err(error) = program.command.run() else {
        return SUCCESS;
    };
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return SUCCESS;
    }
    match error.downcast_ref::<lagrange_core::Error>() {
        Some(located) => terminal::tell(&located.render(terminal::has_colour())),
        None => terminal::tell(&format!("error: {error:#}")),
    }
    FAULT
}
