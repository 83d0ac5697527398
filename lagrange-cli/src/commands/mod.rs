//! One module for each command.

mod animate;
mod check;
mod eval;
mod generate;
mod new;
mod show;
mod sim;
mod sweep;

use anyhow::Result;
use clap::{CommandFactory, Subcommand};

#[derive(Subcommand)]
pub enum Command {
    New(new::New),
    Check(check::Check),
    Show(show::Show),
    Eval(eval::Eval),
    Gen(generate::Gen),
    Sim(sim::Sim),
    Sweep(sweep::Sweep),
    Animate(animate::Animate),
    /// Print the completions for a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::New(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Show(command) => command.run(),
            Self::Eval(command) => command.run(),
            Self::Gen(command) => command.run(),
            Self::Sim(command) => command.run(),
            Self::Sweep(command) => command.run(),
            Self::Animate(command) => command.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::Program::command(), "lagrange", &mut script);
                crate::terminal::print(&String::from_utf8_lossy(&script))
            }
        }
    }
}
