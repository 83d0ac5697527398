//! The `lagrange` program: flags, files and pictures around the generator and the runtime.
//!
//! Results go to standard output and messages to standard error. A fault in the model or in a run
//! exits with 1, and one in the flags with 2.

#![forbid(unsafe_code)]

mod commands;
mod doubts;
mod model;
mod output;
mod report;
mod run;
mod table;
mod terminal;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;
use lagrange_core::internal::within_limits;

const EXAMPLES: &str = "\
Examples:
  lagrange new pendulum.lag
  lagrange show pendulum.lag
  lagrange sim pendulum.lag --html pendulum.html
  lagrange eval robot.urdf --q 0,1.2,-0.4 --json
  lagrange gen pendulum.lag -o src/pendulum.rs";

/// From energies, bodies or a robot file to equations of motion, code and pictures.
#[derive(Parser)]
#[command(name = "lagrange", version, after_help = EXAMPLES)]
struct Program {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let outcome = within_limits(|| Program::parse().command.run());
    let Err(error) = outcome.unwrap_or_else(|excess| Err(excess.into())) else {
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
