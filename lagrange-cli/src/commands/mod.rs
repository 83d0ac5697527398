//! One module for each command.

mod analyse;
mod animate;
mod check;
mod costs;
mod eval;
mod fit;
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
    Trim(analyse::Trim),
    Linearize(analyse::Linearize),
    Lqr(analyse::Lqr),
    Fit(fit::Fit),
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
            Self::Trim(command) => command.run(),
            Self::Linearize(command) => command.run(),
            Self::Lqr(command) => command.run(),
            Self::Fit(command) => command.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::Program::command(), "lagrange", &mut script);
                crate::terminal::print(&String::from_utf8_lossy(&script))
            }
        }
    }
}
