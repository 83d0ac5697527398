//! `lagrange new`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

const TEMPLATE: &str = include_str!("template.lag");

/// Start a model from a template
#[derive(Args)]
#[command(after_help = "Example:\n  lagrange new pendulum.lag")]
pub struct New {
    /// The file to make. It must not exist. `-` is standard output
    file: PathBuf,
}

impl New {
    pub fn run(self) -> Result<()> {
        if self.file == Path::new("-") {
            return crate::terminal::print(TEMPLATE);
        }
        let path = if self.file.extension().is_some() { self.file } else { self.file.with_extension("lag") };
        let written = std::fs::File::create_new(&path).and_then(|mut file| file.write_all(TEMPLATE.as_bytes()));
        written.with_context(|| format!("cannot make `{}`", path.display()))?;
        crate::terminal::tell(&format!(
            "Made {0}. Try `lagrange show {0}` and `lagrange sim {0} --html run.html`.",
            path.display()
        ));
        Ok(())
    }
}
