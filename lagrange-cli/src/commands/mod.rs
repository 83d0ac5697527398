//! One module for each command.

mod analyse;
mod animate;
mod check;
mod costs;
mod eval;
mod fit;
mod generate;
mod ik;
mod linearize;
mod new;
mod plan;
mod response;
mod show;
mod sim;
mod sweep;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

pub use self::generate::c_warnings;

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
pub struct Program {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    New(new::New),
    Check(check::Check),
    Show(show::Show),
    Eval(eval::Eval),
    Gen(generate::Gen),
    Sim(sim::Sim),
    Plan(plan::Plan),
    Sweep(sweep::Sweep),
    Animate(animate::Animate),
    Trim(analyse::Trim),
    Linearize(linearize::Linearize),
    Response(response::Response),
    Lqr(analyse::Lqr),
    Fit(fit::Fit),
    Ik(ik::Ik),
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
            Self::Plan(command) => command.run(),
            Self::Sweep(command) => command.run(),
            Self::Animate(command) => command.run(),
            Self::Trim(command) => command.run(),
            Self::Linearize(command) => command.run(),
            Self::Response(command) => command.run(),
            Self::Lqr(command) => command.run(),
            Self::Fit(command) => command.run(),
            Self::Ik(command) => command.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Program::command(), "lagrange", &mut script);
                crate::terminal::print(&String::from_utf8_lossy(&script))
            }
        }
    }
}
