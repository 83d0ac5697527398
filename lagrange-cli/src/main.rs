//! The `lagrange` program.

use std::process::ExitCode;

fn main() -> ExitCode {
    lagrange_cli::run(std::env::args_os()).into()
}
