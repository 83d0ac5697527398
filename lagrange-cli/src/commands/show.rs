//! `lagrange show`

use anyhow::Result;
use clap::{Args, ValueEnum};
use lagrange_core::internal::Format;

use crate::model::ModelFlags;

#[derive(Clone, Copy, ValueEnum)]
enum Spelling {
    Text,
    Latex,
}

/// Print the derived equations
#[derive(Args)]
#[command(after_help = "Example:\n  lagrange show arm_2r.lag --format latex")]
pub struct Show {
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
        crate::terminal::print(&self.model.load(&[])?.show(format)?)
    }
}
