//! `lagrange show`

use anyhow::Result;
use clap::{Args, ValueEnum};
use lagrange_core::internal::{Format, Showing};

use crate::model::ModelFlags;

#[derive(Clone, Copy, ValueEnum)]
enum Spelling {
    Text,
    Latex,
}

/// Print the derived equations
#[derive(Args)]
#[command(after_help = "Without a flag it prints W, RHS and the other matrices that generated code computes.

Examples:
  lagrange show arm_2r.lag --equations --format latex
  lagrange show bead_on_hoop.lag --about theta=0
  lagrange show heavy_top.lag --routhian phi,psi")]
pub struct Show {
    /// The energies T, V and L
    #[arg(long)]
    energies: bool,
    /// Lagrange's equations, one for each coordinate
    #[arg(long)]
    equations: bool,
    /// The accelerations, the multipliers, and the outputs that use them
    #[arg(long)]
    solved: bool,
    /// The momenta, H and Hamilton's equations
    #[arg(long)]
    hamiltonian: bool,
    /// The Routhian and the effective potential, for some cyclic coordinates
    #[arg(long, value_delimiter = ',', value_name = "COORDS")]
    routhian: Vec<String>,
    /// The matrices of small motions about a rest. Values may hold params, and what is not given is zero
    #[arg(long, value_name = "NAME=VALUE,…")]
    about: Vec<String>,
    /// How to spell them
    #[arg(long, default_value = "text")]
    format: Spelling,
    #[command(flatten)]
    model: ModelFlags,
}

impl Show {
    pub fn run(self) -> Result<()> {
        let format = match self.format {
            Spelling::Text => Format::Text,
            Spelling::Latex => Format::Latex,
        };
        let Self { energies, equations, solved, hamiltonian, routhian, about, model, .. } = self;
        let about = (!about.is_empty()).then(|| about.join(","));
        let showing = Showing { energies, equations, solved, hamiltonian, routhian, about };
        crate::terminal::print(&model.load(&[])?.show(&showing, format)?)
    }
}
