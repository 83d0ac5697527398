//! The `lagrange` program: flags, files and pictures around the generator and the runtime.
//!
//! Results go to standard output and messages to standard error. A fault in the model or in a run
//! exits with 1, and one in the flags with 2.

#![forbid(unsafe_code)]

mod commands;
mod model;
mod output;
mod params;
mod report;
mod run;
mod table;
mod terminal;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

use self::commands::Program;

fn main() -> ExitCode {
    let Err(error) = Program::parse().command.run() else {
        return ExitCode::SUCCESS;
    };
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    match error.downcast_ref::<lagrange_core::Error>() {
        Some(located) => terminal::tell(&located.render(terminal::has_colour())),
        None => terminal::tell(&format!("error: {error:#}")),
    }
    ExitCode::FAILURE
}
